//! The table of the inspectors' overlays, and the function that draws them over a frame.

use glam::{DVec2, Vec2};

use super::canvas::{InspectorZoom, OverlayCanvas, Rgba8};
use super::{Inspection, coherence_overlays, find_brush_path, line_overlays, rank_overlay};
use crate::engine::drawing::Drawing;
use crate::engine::look::Inspect;

/// The colour of the halo around the selected brush path.
const HALO_COLOR: Rgba8 = [20, 150, 255, 105];
/// The radius of that halo, in points.
const HALO_RADIUS: f32 = 8.0;

/// An overlay that the user can switch on.
pub struct InspectorOverlay {
    /// The name of its setting on `inspect()`.
    pub name: &'static str,
    /// The key that switches it in the window.
    pub key: &'static str,
    pub is_on: fn(&Inspect) -> bool,
    draw: fn(&Inspection, &mut OverlayCanvas),
}

macro_rules! overlay {
    ($name:ident, $key:literal, $draw:expr) => {
        InspectorOverlay {
            name: stringify!($name),
            key: $key,
            is_on: |settings| settings.$name,
            draw: $draw,
        }
    };
}

/// All overlays, in the order of drawing: wide bands first, and then what lies on top of them.
pub const OVERLAYS: [InspectorOverlay; 14] = [
    overlay!(ids, "1", line_overlays::draw_id_lines),
    overlay!(levels, "2", line_overlays::draw_detail_levels),
    overlay!(rank, "J", rank_overlay::draw_rank),
    overlay!(loops, "3", line_overlays::draw_silhouette_loops),
    overlay!(stretches, "4", line_overlays::draw_visibility),
    overlay!(paths, "5", coherence_overlays::draw_brush_paths),
    overlay!(stretch, "6", coherence_overlays::draw_stretch),
    overlay!(slide, "7", coherence_overlays::draw_slide),
    overlay!(samples, "8", coherence_overlays::draw_samples),
    overlay!(groups, "9", coherence_overlays::draw_groups),
    overlay!(votes, "0", coherence_overlays::draw_votes),
    overlay!(rejected, "X", coherence_overlays::draw_rejected),
    overlay!(knots, "K", coherence_overlays::draw_knots),
    overlay!(healing, "H", coherence_overlays::draw_healing),
];

/// Whether `settings` switch on any overlay.
pub fn is_any_on(settings: &Inspect) -> bool {
    OVERLAYS.iter().any(|overlay| (overlay.is_on)(settings))
}

/// What to draw over a frame.
#[derive(Clone, Copy)]
pub struct OverlayInputs<'a> {
    pub settings: &'a Inspect,
    /// The id of a brush path to highlight.
    pub picked: Option<u64>,
    pub caption: Option<&'a str>,
    /// Whether to draw the caption and the legend. A terminal's resolution is too low for them.
    pub has_text: bool,
}

impl OverlayInputs<'_> {
    /// The zoom for a picture whose size is `extent` points.
    fn zoom(&self, extent: Vec2) -> InspectorZoom {
        let [factor, x, y] = self.settings.zoom;
        let relative_centre = if factor > 1.0 {
            DVec2::new(x, y).as_vec2()
        } else {
            Vec2::splat(0.5)
        };
        InspectorZoom {
            centre: relative_centre * extent,
            factor: factor.max(1.0) as f32,
            extent,
        }
    }

    /// Undoes the zoom. Returns the position in the frame that appears at `displayed`, and the
    /// length in the frame of one displayed point.
    pub fn undo_zoom(&self, displayed: Vec2, extent: Vec2) -> (Vec2, f32) {
        let zoom = self.zoom(extent);
        (zoom.frame_from_display(displayed), zoom.factor.recip())
    }
}

impl Inspection {
    /// A copy of this frame's `drawing` with the zoom, the overlays and the text that `inputs` ask
    /// for.
    ///
    /// Returns `None` if they ask for nothing.
    pub fn with_overlays(&self, drawing: &Drawing, inputs: OverlayInputs) -> Option<Drawing> {
        let settings = inputs.settings;
        let zoom = inputs.zoom(self.view.drawing.eye.extent);
        let has_overlays = is_any_on(settings);
        if !has_overlays
            && zoom.factor == 1.0
            && inputs.picked.is_none()
            && inputs.caption.is_none()
        {
            return None;
        }
        let is_opaque = drawing.page.color.0[3] == 1.0;
        let mut drawing = drawing.clone();
        if settings.ids {
            line_overlays::replace_with_id_image(&mut drawing, zoom);
        }
        zoom.apply(&mut drawing);

        let mut canvas = OverlayCanvas::on(&mut drawing, zoom);
        if has_overlays && !settings.ids && is_opaque {
            canvas.fade_picture();
        }
        if let Some(id) = inputs.picked
            && let Some(picked) = find_brush_path(&self.view, id)
        {
            let range = [picked.brush_path.from, picked.brush_path.to];
            canvas.path_range(&picked.patterned.path, range, 0, HALO_RADIUS, HALO_COLOR);
        }
        for overlay in &OVERLAYS {
            if (overlay.is_on)(settings) {
                (overlay.draw)(self, &mut canvas);
            }
        }
        if inputs.has_text {
            if let Some(caption) = inputs.caption {
                canvas.caption(caption);
            }
            let caption_rows = usize::from(inputs.caption.is_some());
            canvas.draw_legend(caption_rows);
        }
        Some(drawing)
    }
}
