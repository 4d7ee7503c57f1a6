//! The library's frame, with its views and their brush paths.

use std::fmt;
use std::sync::Arc;

use glam::UVec2;

use super::{Error, FinishedStroke};
use crate::engine::drawing::Drawing;
use crate::engine::inspect::{Inspection, OverlayInputs};
use crate::engine::look::{Inspect, LineKind};
use crate::engine::pipeline;
use crate::export;
use crate::export::trace::{self, TracedCamera, TracedPath};
use crate::render::gpu::OutputParams;
use crate::render::vector;

/// Everything that is drawn at one time, before rasterization. It borrows nothing, so another
/// thread can draw it.
#[derive(Debug)]
pub struct Frame {
    number: u64,
    size: [u32; 2],
    views: Vec<View>,
}

/// What one eye sees in a [`Frame`].
pub struct View {
    inner: Arc<pipeline::EyeView>,
    /// The drawing with the inspectors' overlays, if a script has turned any on.
    with_overlays: Option<Drawing>,
    size: [u32; 2],
}

/// A stretch of line under one pattern, before any offset or wiggle. It is an entry of the trace's
/// `paths`.
///
/// `screen`, `world` and `t` have one entry for each point, and are linear in between. A closed
/// path repeats its first point.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BrushPath {
    /// An identifier that stays the same from frame to frame, for as long as the path exists.
    pub id: u64,
    /// The name of the object that the path is on.
    pub object: String,
    /// The kind of line, such as `"silhouette"`, `"crease"` or `"border"`. More kinds may come.
    pub kind: &'static str,
    /// Whether it is a hidden line, which only `.hidden(brush)` asks for.
    pub hidden: bool,
    /// The length of one repeat of the pattern, in the units of `t`.
    pub period: f64,
    /// The points in pixels from the top left of the view.
    pub screen: Vec<[f32; 2]>,
    /// The points in world space, in the units of the files.
    pub world: Vec<[f64; 3]>,
    /// Each point's position in the pattern, in pixels of the undistorted pattern. What is drawn
    /// as a function of `t` modulo `period` stays in place on a line that moves.
    pub t: Vec<f64>,
}

impl Frame {
    pub(super) fn new(
        views: Vec<pipeline::EyeView>,
        overlays: &Inspect,
        number: u64,
        size: [u32; 2],
    ) -> Self {
        let view = |eye: &Inspection| {
            let overlay_inputs = OverlayInputs {
                settings: overlays,
                picked: None,
                caption: None,
                has_text: true,
            };
            View {
                inner: eye.view.clone(),
                with_overlays: eye.with_overlays(&eye.view.drawing, overlay_inputs),
                size: eye.view.drawing.eye_setup.unwarped_size(size),
            }
        };
        Self {
            number,
            size,
            views: Inspection::of_eyes(views, size).eyes().map(view).collect(),
        }
    }

    /// The size of the picture in pixels, as it was asked for.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The views: one, or in stereo the left eye's and then the right eye's.
    pub fn views(&self) -> &[View] {
        &self.views
    }

    /// The frame as the text of an SVG file. It needs no GPU.
    ///
    /// # Errors
    ///
    /// If the picture is warped, or in stereo.
    pub fn to_svg(&self) -> Result<String, Error> {
        let drawing = self.views[0].drawing();
        vector::check(drawing, "an SVG").map_err(Error::from_diagnostic)?;
        let document = vector::picture(drawing, self.size[1]);
        Ok(export::svg_file(
            &document.to_svg(UVec2::from(self.size).as_vec2(), ""),
        ))
    }

    pub(super) fn drawings(&self) -> Vec<&Drawing> {
        self.views.iter().map(View::drawing).collect()
    }

    pub(super) fn delivery(&self) -> OutputParams {
        OutputParams {
            frame: self.number,
            ..self.size.into()
        }
    }
}

impl View {
    /// The size in pixels of this eye's picture, before any warp. On a flat screen without stereo
    /// it is the frame's size.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Where the eye is, in the units of the files.
    pub fn eye(&self) -> [f64; 3] {
        TracedCamera::of(&self.inner.drawing).eye
    }

    /// The matrix from the world to wgpu's clip space, column by column. A dome or a panorama
    /// has none.
    pub fn view_projection(&self) -> Option<[f64; 16]> {
        TracedCamera::of(&self.inner.drawing).view_projection
    }

    /// The brush paths of the view's lines. Hatching and sketched marks are not among them.
    pub fn paths(&self) -> Vec<BrushPath> {
        trace::paths(&self.inner, self.size[1])
            .into_iter()
            .map(BrushPath::from_traced)
            .collect()
    }

    /// The finished strokes of the lines and the hatching, brush by brush in the order of drawing. It
    /// needs no GPU.
    ///
    /// # Errors
    ///
    /// If the picture is warped, or in stereo.
    pub fn strokes(&self) -> Result<Vec<FinishedStroke>, Error> {
        let drawing = &self.inner.drawing;
        vector::check(drawing, "a list of strokes").map_err(Error::from_diagnostic)?;
        Ok(vector::finished_strokes(drawing, self.size[1]))
    }

    fn drawing(&self) -> &Drawing {
        self.with_overlays.as_ref().unwrap_or(&self.inner.drawing)
    }
}

impl fmt::Debug for View {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("View")
            .field("size", &self.size)
            .finish_non_exhaustive()
    }
}

impl BrushPath {
    fn from_traced(path: TracedPath) -> Self {
        // The names are those of the trace, which calls the other kinds by their settings.
        let kind = match path.kind {
            LineKind::Patch => "patch",
            LineKind::Shadow => "shadow",
            kind => kind.setting(),
        };
        Self {
            id: path.id,
            object: path.object.into(),
            kind,
            hidden: path.hidden,
            period: path.period,
            screen: path.screen,
            world: path.world,
            t: path.t,
        }
    }
}
