//! The table of overlays, and those of the lines and the marks.

use glam::{DVec2, Vec2, vec2};
use image::{Rgba, RgbaImage};

use super::canvas::*;
use super::{Address, Inspection, voting};
use crate::base::random;
use crate::engine::drawing::Drawing;
use crate::engine::lines::{self, IdImage, Path, Query};
use crate::engine::look::{Color, Inspect, LineKind};
use crate::engine::marks::MarkPoint;
use crate::engine::scene::asset::{Texture, Wrap};
use crate::engine::scene::{Occluders, Role};

const HALO: Ink = [20, 150, 255, 105];
const ID_GREEN: Ink = [40, 220, 70, 255];
const LEVEL_INKS: [Ink; 6] = [BLACK, BLUE, GREEN, ORANGE, RED, PURPLE];
/// The ID image is shown with this many pixels on its longer side.
const ID_SIDE: f32 = 1280.0;

pub struct Overlay {
    /// That of its setting on `inspect()`.
    pub name: &'static str,
    /// In the window.
    pub key: &'static str,
    pub is_on: fn(&Inspect) -> bool,
    draw: fn(&Inspection, &mut Canvas),
}

macro_rules! overlay {
    ($name:ident, $key:literal, $draw:expr) => {
        Overlay {
            name: stringify!($name),
            key: $key,
            is_on: |settings| settings.$name,
            draw: $draw,
        }
    };
}

/// In the order of drawing: bands first, and then what lies on them.
pub const OVERLAYS: [Overlay; 13] = [
    overlay!(ids, "1", id_lines),
    overlay!(levels, "2", levels),
    overlay!(loops, "3", loops),
    overlay!(stretches, "4", stretches),
    overlay!(paths, "5", voting::paths),
    overlay!(stretch, "6", voting::stretch),
    overlay!(slide, "7", voting::slide),
    overlay!(samples, "8", voting::samples),
    overlay!(groups, "9", voting::groups),
    overlay!(votes, "0", voting::votes),
    overlay!(rejected, "X", voting::rejected),
    overlay!(knots, "K", voting::knots),
    overlay!(healing, "H", voting::healing),
];

pub fn is_any_on(settings: &Inspect) -> bool {
    OVERLAYS.iter().any(|overlay| (overlay.is_on)(settings))
}

/// What is drawn over a frame.
#[derive(Clone, Copy)]
pub struct OverlayInputs<'a> {
    pub settings: &'a Inspect,
    /// The id of a brush path to highlight.
    pub picked: Option<u64>,
    pub caption: Option<&'a str>,
    /// A terminal has too few dots for words.
    pub has_words: bool,
}

impl OverlayInputs<'_> {
    fn loupe(&self, extent: Vec2) -> Loupe {
        let [factor, x, y] = self.settings.zoom;
        let centre = if factor > 1.0 {
            DVec2::new(x, y).as_vec2()
        } else {
            Vec2::splat(0.5)
        };
        Loupe {
            centre: centre * extent,
            factor: factor.max(1.0) as f32,
            extent,
        }
    }

    /// The place in the frame that is shown at `shown`, and the length there of a point.
    pub fn source(&self, shown: Vec2, extent: Vec2) -> (Vec2, f32) {
        (
            self.loupe(extent).source(shown),
            self.loupe(extent).factor.recip(),
        )
    }
}

impl Inspection {
    /// A `drawing` of the frame with its overlays, unless there are none.
    pub fn dressed(&self, drawing: &Drawing, dressing: OverlayInputs) -> Option<Drawing> {
        let (settings, loupe) = (
            dressing.settings,
            dressing.loupe(self.view.drawing.eye.extent),
        );
        if !is_any_on(settings)
            && loupe.factor == 1.0
            && dressing.picked.is_none()
            && dressing.caption.is_none()
        {
            return None;
        }
        let (mut drawing, is_opaque) = (drawing.clone(), drawing.ground.background.0[3] == 1.0);
        if settings.ids {
            show_ids(&mut drawing, loupe);
        }
        loupe.enlarge(&mut drawing);
        let mut canvas = Canvas::on(&mut drawing, loupe);
        if is_any_on(settings) && !settings.ids && is_opaque {
            canvas.veil();
        }
        if let Some((_, strand, it)) = dressing
            .picked
            .and_then(|id| Address::of(id, &self.view))
            .map(|it| it.within(&self.view))
        {
            canvas.band(&strand.path, [it.from, it.to], 0, 8.0, HALO);
        }
        OVERLAYS
            .iter()
            .filter(|overlay| (overlay.is_on)(settings))
            .for_each(|overlay| (overlay.draw)(self, &mut canvas));
        if dressing.has_words {
            dressing
                .caption
                .into_iter()
                .for_each(|words| canvas.caption(words));
            canvas.draw_legend(dressing.caption.is_some().into());
        }
        Some(drawing)
    }

    /// Every line that is drawn, before any test of visibility, and whether it is a silhouette that folds away.
    fn untested(&self, is_wanted: impl Fn(LineKind) -> bool) -> Vec<Vec<(Path, bool)>> {
        let Drawing { surfaces, eye, .. } = &self.view.drawing;
        let occluders = Occluders::new(
            surfaces
                .iter()
                .map(|surface| (surface.posed.clone(), Role::default())),
        );
        let found = self
            .view
            .lines
            .iter()
            .filter(|lines| is_wanted(lines.kind) && !lines.is_hidden)
            .filter_map(|lines| {
                let object = surfaces
                    .iter()
                    .position(|surface| surface.object == lines.object)?;
                Some(lines::untested(
                    &occluders,
                    eye,
                    Query::plain(object, lines.kind),
                ))
            });
        found.collect()
    }
}

/// Figure 4.6: each face in a red of its own, in place of the surfaces and the strokes.
fn show_ids(drawing: &mut Drawing, loupe: Loupe) {
    let objects: Vec<_> = drawing
        .surfaces
        .drain(..)
        .map(|surface| surface.posed)
        .collect();
    let (ids, size) = (
        IdImage::new(&drawing.eye, &objects),
        (loupe.extent * ID_SIDE / loupe.extent.max_element())
            .ceil()
            .as_uvec2(),
    );
    let pixel = |x: u32, y: u32| {
        let id =
            ids.at(loupe.source((vec2(x as f32, y as f32) + 0.5) / size.as_vec2() * loupe.extent));
        id.map_or(Rgba([0, 0, 0, 255]), |(object, face)| {
            Rgba(
                [
                    90.0 + 140.0 * random::unit(face.0.into(), 0),
                    0.0,
                    90.0 * (0.618 * object as f32).fract(),
                    255.0,
                ]
                .map(|part| part as u8),
            )
        })
    };
    drawing.ground.backdrop = Some(Texture {
        picture: RgbaImage::from_fn(size.x, size.y, pixel).into(),
        wraps: [Wrap::Clamp; 2],
    });
    drawing.ground.background = Color([0.0, 0.0, 0.0, 1.0]);
    drawing
        .stocks
        .iter_mut()
        .for_each(|stock| *stock = Default::default());
    drawing.strokes.clear();
}

fn id_lines(inspection: &Inspection, canvas: &mut Canvas) {
    for lines in &inspection.view.lines {
        for strand in &lines.track.strands {
            let shade = 130 + (random::mix(strand.brush_paths[0].id, 0) % 126) as u8;
            canvas.path(
                &strand.path,
                1.3,
                if lines.is_hidden {
                    [60, 90, shade, 255]
                } else {
                    [30, shade, 60, 255]
                },
            );
        }
    }
    canvas.explain(
        "ID image:",
        &[
            ([180, 0, 0, 255], "faces"),
            (ID_GREEN, "visible lines"),
            ([60, 90, 220, 255], "hidden lines"),
        ],
    );
}

fn loops(inspection: &Inspection, canvas: &mut Canvas) {
    for paths in inspection.untested(|kind| kind == LineKind::Silhouette) {
        for (is_inner, ink) in [(true, ORANGE), (false, BLUE)] {
            paths
                .iter()
                .filter(|it| it.1 == is_inner)
                .for_each(|(path, _)| canvas.path(path, 1.4, ink));
        }
        // A stretch that folds away lies between two cusps, unless a border or a crease ends it.
        let ends = |path: &Path| [0.0, path.length()].map(|s| path.at(s).screen);
        let outer: Vec<Vec2> = paths
            .iter()
            .filter(|(path, is_inner)| !is_inner && !path.closed)
            .flat_map(|(path, _)| ends(path))
            .collect();
        let inner = paths
            .iter()
            .filter(|(path, is_inner)| *is_inner && !path.closed)
            .flat_map(|(path, _)| ends(path));
        inner
            .filter(|end| outer.iter().any(|other| other.distance(*end) < 4.0))
            .for_each(|cusp| canvas.dot(cusp, 2.4, RED));
    }
    canvas.explain(
        "loops:",
        &[
            (BLUE, "folds towards the eye"),
            (ORANGE, "folds away"),
            (RED, "cusp"),
        ],
    );
}

fn stretches(inspection: &Inspection, canvas: &mut Canvas) {
    inspection
        .untested(|_| true)
        .iter()
        .flatten()
        .for_each(|(path, _)| canvas.path(path, 1.2, PURPLE));
    let visible = inspection
        .view
        .lines
        .iter()
        .filter(|lines| !lines.is_hidden)
        .flat_map(|lines| lines.track.paths());
    visible
        .clone()
        .for_each(|path| canvas.path(path, 2.4, GREEN));
    let gaps = visible
        .flat_map(|path| path.points.array_windows())
        .filter(|[from, _]| from.site.is_none());
    gaps.for_each(|[from, to]| canvas.line([from.screen, to.screen], 2.4, ORANGE));
    canvas.explain(
        "stretches:",
        &[
            (GREEN, "visible"),
            (PURPLE, "hidden or dropped"),
            (ORANGE, "bridged"),
        ],
    );
}

fn levels(inspection: &Inspection, canvas: &mut Canvas) {
    let view = &inspection.view;
    let batches = view.hatching.iter().chain(
        view.sketches
            .iter()
            .filter(|it| !it.is_on_top)
            .flat_map(|it| &it.batches),
    );
    for stroke in batches.flat_map(|batch| batch.split_inclusive(|mark| mark.is_last)) {
        let point = |mark: &MarkPoint| {
            (
                mark.screen,
                1.2 * mark.weight.min(1.5),
                view.drawing.eye.buffer_depth(mark.depth),
            )
        };
        canvas.mark(
            stroke.iter().map(point),
            LEVEL_INKS[usize::from(stroke[0].level) % LEVEL_INKS.len()],
        );
    }
    let names = ["1", "2", "3", "4", "5", "6, and round again"];
    canvas.explain(
        "levels of detail:",
        &std::array::from_fn::<_, 6, _>(|level| (LEVEL_INKS[level], names[level])),
    );
}
