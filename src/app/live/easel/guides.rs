//! What the easel draws over the picture: the selection, the baseline, and strokes that are still wet.

use glam::{Vec3, vec2};

use super::picking::{LineOn, Picked, Sight};
use super::{BAND, SketchEditor, Tool, baseline_middle};
use crate::engine::drawing::Drawing;
use crate::engine::look::{LineKind, Name};
use crate::engine::marks::MarkPoint;
use crate::engine::marks::guide::Guide;
use crate::engine::scene::sketches::{SketchKind, SketchPoint};
use crate::engine::stroke::Overlay;

/// In points.
const HALO: f32 = 7.0;
const WET_RADIUS: f32 = 1.8;
const ERASER_RADIUS: f32 = 6.0;
pub(super) const HALO_COLOR: [u8; 4] = [20, 150, 255, 105];
const WET_COLOR: [u8; 4] = [230, 60, 90, 255];
const ERASER_COLOR: [u8; 4] = [230, 60, 90, 110];
const BAND_COLOR: [u8; 4] = [255, 255, 255, 215];
const TAKE_COLORS: [[u8; 4]; 2] = [[30, 32, 42, 60], [30, 32, 42, 255]];

impl SketchEditor {
    pub(super) fn dressed(&self, shown: &Drawing) -> Option<Drawing> {
        let sight = self
            .sight
            .as_ref()
            .filter(|_| self.is_attended() || !self.drying.is_empty())?;
        let mut drawing = shown.clone();
        let mut overlay = Overlay::on(&mut drawing);
        self.picked
            .iter()
            .for_each(|picked| highlight(picked, sight, &mut overlay));
        self.baseline
            .iter()
            .for_each(|lines| draw_baseline(lines, sight, &mut overlay));
        let wet = |touch: &Vec3| (touch.with_z(WET_RADIUS * touch.z), [0.0; 2]);
        self.drying
            .iter()
            .for_each(|path| overlay.stroke(&path.iter().map(wet).collect::<Vec<_>>(), WET_COLOR));
        match (self.tool, self.smoothed(&self.path)) {
            (Tool::Navigate | Tool::Inspect, _) => {}
            (Tool::Erase, path) => overlay.line(
                path.iter().map(|touch| touch.truncate()),
                ERASER_RADIUS,
                ERASER_COLOR,
            ),
            (_, path) => overlay.stroke(&path.iter().map(wet).collect::<Vec<_>>(), WET_COLOR),
        }
        if self.is_plain() {
            self.draw_keys(&mut overlay);
        }
        Some(drawing)
    }
}

fn highlight(picked: &Picked, sight: &Sight, overlay: &mut Overlay) {
    match picked {
        Picked::Line(line) => highlight_line(line, sight, overlay),
        Picked::Object(object) => highlight_line(
            &LineOn {
                object: object.clone(),
                kind: LineKind::Silhouette,
                fixed: None,
            },
            sight,
            overlay,
        ),
        Picked::Sketch { name, .. } => highlight_sketch(name, sight, overlay),
    }
}

fn highlight_line(line: &LineOn, sight: &Sight, overlay: &mut Overlay) {
    for guide in sight.guides(line) {
        for run in guide.feet.chunk_by(|_, next| next.follows) {
            overlay.line(run.iter().map(|foot| foot.screen), HALO, HALO_COLOR);
        }
    }
}

fn highlight_sketch(name: &str, sight: &Sight, overlay: &mut Overlay) {
    let eye = &sight.view.drawing.eye;
    for spines in sight
        .view
        .sketches
        .iter()
        .filter(|spines| spines.sketch.name == name)
    {
        let point = |mark: &MarkPoint| {
            let depths = [
                eye.buffer_depth(mark.depth),
                eye.buffer_depth_per_unit(mark.depth) * mark.tilt,
            ];
            (
                mark.screen.extend(HALO * (2.0 * mark.weight).min(1.0)),
                if spines.is_on_top { [0.0; 2] } else { depths },
            )
        };
        for stroke in spines
            .batches
            .iter()
            .flat_map(|batch| batch.split_inclusive(|mark| mark.is_last))
        {
            overlay.stroke(&stroke.iter().map(point).collect::<Vec<_>>(), HALO_COLOR);
        }
    }
}

/// With the takes that were drawn on it. All but the last are pale.
fn draw_baseline((object, kind): &(Name, LineKind), sight: &Sight, overlay: &mut Overlay) {
    let middle = baseline_middle(sight);
    let ends = [0.0, 2.0].map(|share| middle * vec2(share, 1.0));
    overlay.line(
        [ends[0] - vec2(BAND, 0.0), ends[1] + vec2(BAND, 0.0)],
        BAND,
        BAND_COLOR,
    );
    overlay.line(ends, HALO / 3.0, HALO_COLOR);
    let prototype = sight.show.current.iter().filter(|it| {
        (it.kind, &*it.on, it.line_kind()) == (SketchKind::Prototype, object, Some(*kind))
    });
    for (parts, (index, take)) in prototype.flat_map(|sketch| {
        sketch
            .parts
            .iter()
            .enumerate()
            .map(|take| (sketch.parts.len(), take))
    }) {
        let point = |point: &SketchPoint| {
            (
                Guide::on_baseline(middle, point).extend(WET_RADIUS * point[3] as f32),
                [0.0; 2],
            )
        };
        for stroke in take.strokes.iter().filter(|_| {
            take.line
                .as_ref()
                .is_some_and(|line| line.places.is_empty())
        }) {
            overlay.stroke(
                &stroke.iter().map(point).collect::<Vec<_>>(),
                TAKE_COLORS[usize::from(index + 1 == parts)],
            );
        }
    }
}
