//! Lifts the pen wherever a decal covers the surface under a stroke.
//!
//! The depth buffer cannot do that, since a stroke floats a little over its surface, and so over a
//! decal too. A stroke is given no width there, and is not split, so that it keeps its pattern.

use glam::{FloatExt, Vec2};

use crate::engine::camera::ObjectView;
use crate::engine::marks::MarkPoint;
use crate::engine::marks::stroke_set::StrokeVertex;
use crate::engine::mesh::Face;
use crate::engine::scene::DecalsOn;

/// A stroke loses its width over this length before a decal's edge, in points. No two of its
/// points come closer than half of that, or the direction between them would be rounding error.
const TAPER_PT: f32 = 1.0;

/// Blanks the covered parts of the stroke at the end of `marks`, which has a point for each of its
/// `vertices`. Points are added at the decals' edges.
pub fn blank_covered(
    marks: &mut Vec<MarkPoint>,
    vertices: &[StrokeVertex],
    faces: &[Face],
    decals: DecalsOn,
    view: &ObjectView,
) {
    if !faces.iter().any(|&face| decals.may_cover(face)) {
        return;
    }
    let stroke = marks.split_off(marks.len() - vertices.len());
    marks.push(stroke[0]);
    let mut spans = Vec::new();
    for (index, &[from, to]) in stroke.array_windows().enumerate() {
        let ends = [vertices[index].position, vertices[index + 1].position];
        let face = if decals.may_cover(faces[index]) {
            faces[index]
        } else {
            faces[index + 1]
        };
        spans.clear();
        decals.visit_over(face, ends, |_, span| spans.push(span));

        let taper = TAPER_PT / from.screen.distance(to.screen);
        let mut next = to;
        let mut last_fraction = 0.0;
        for (fraction, is_covered) in breakpoints(&mut spans, taper) {
            let is_at_start = fraction - last_fraction < taper / 2.0;
            let is_at_end = 1.0 - fraction < taper / 2.0;
            if is_covered
                && is_at_start
                && let Some(last) = marks.last_mut()
            {
                last.weight = 0.0;
            }
            if is_covered && is_at_end {
                next.weight = 0.0;
            }
            if !is_at_start && !is_at_end {
                let screen = view.project(ends[0].lerp(ends[1], fraction)).screen;
                let mut point = between(from, to, fraction, screen);
                if is_covered {
                    point.weight = 0.0;
                }
                marks.push(point);
                last_fraction = fraction;
            }
        }
        marks.push(next);
    }
}

/// The fractions of a segment at which its width must change, in ascending order, each with whether
/// it is covered. `spans` are the covered parts, which may overlap.
fn breakpoints(spans: &mut Vec<[f32; 2]>, taper: f32) -> impl Iterator<Item = (f32, bool)> {
    spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
    // Spans are merged if the stroke could not regain its width between them.
    spans.dedup_by(|next, kept| {
        let is_joined = next[0] < kept[1] + 2.0 * taper;
        if is_joined {
            kept[1] = kept[1].max(next[1]);
        }
        is_joined
    });
    spans.iter().flat_map(move |&[from, to]| {
        [
            (from - taper, false),
            (from, true),
            (to, true),
            (to + taper, false),
        ]
    })
}

/// The point at `fraction` of the way from one point of a stroke to the next. Perspective puts
/// it at `screen`.
fn between(from: MarkPoint, to: MarkPoint, fraction: f32, screen: Vec2) -> MarkPoint {
    MarkPoint {
        screen,
        depth: from.depth.lerp(to.depth, fraction),
        tilt: from.tilt.lerp(to.tilt, fraction),
        brightness: from.brightness.lerp(to.brightness, fraction),
        t: from.t.lerp(to.t, fraction),
        offset: from.offset.lerp(to.offset, fraction),
        weight: from.weight.lerp(to.weight, fraction),
        ..from
    }
}
