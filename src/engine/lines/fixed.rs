//! Single lines that are fixed to a mesh, and places along them.
//!
//! A place is a share of the line's length at rest, so it stays on the same spot as the mesh deforms.

use glam::Vec3;

use super::curve::{Curve, Lie};
use super::{LineKind, Occluders, extract};
use crate::engine::camera::Eye;
use crate::engine::mesh::{Chain, Mesh};

#[derive(Clone, Debug, PartialEq)]
pub struct FixedLine {
    pub kind: LineKind,
    /// Among the mesh's lines of that kind.
    index: usize,
    pub closed: bool,
    /// At rest, in radii.
    pub length: f32,
    /// The place of each of its points.
    places: Vec<f32>,
}

/// A stretch of a line that something else draws.
#[derive(Clone, Copy)]
pub struct Covered<'a> {
    pub line: &'a FixedLine,
    pub span: [f32; 2],
    /// What is left between two stretches, or at an end, is dropped if it is within this of them.
    pub reach: f32,
}

fn chains(mesh: &Mesh, kind: LineKind) -> &[Chain] {
    match kind {
        LineKind::Crease => &mesh.features.creases,
        LineKind::Border => &mesh.features.borders,
        LineKind::Patch => &mesh.features.patch_borders,
        LineKind::Marked => &mesh.features.marked,
        _ => &[],
    }
}

pub(super) fn curves(mesh: &Mesh, kind: LineKind) -> Vec<Curve> {
    match kind {
        LineKind::Polyline => mesh
            .features
            .polylines
            .iter()
            .map(|chain| extract::polyline(mesh, chain))
            .collect(),
        _ => chains(mesh, kind)
            .iter()
            .map(|chain| extract::chain(mesh, chain))
            .collect(),
    }
}

/// What `covered` leaves of the `curves` of one kind.
pub(super) fn uncovered(curves: &[Curve], kind: LineKind, covered: &[Covered]) -> Vec<Curve> {
    let rest = |(index, curve): (usize, &Curve)| {
        let own: Vec<&Covered> = covered
            .iter()
            .filter(|it| (it.line.kind, it.line.index) == (kind, index))
            .collect();
        own.first().map_or_else(
            || vec![curve.clone()],
            |first| {
                gaps(&own, curve.closed)
                    .into_iter()
                    .map(|gap| first.line.part(curve, gap))
                    .collect()
            },
        )
    };
    curves.iter().enumerate().flat_map(rest).collect()
}

fn gaps(covered: &[&Covered], closed: bool) -> Vec<[f32; 2]> {
    let mut spans: Vec<([f32; 2], f32)> = Vec::new();
    for &&Covered { span, reach, .. } in covered {
        let laps = if closed {
            vec![-1.0, 0.0, 1.0]
        } else {
            vec![span[0].floor()]
        };
        spans.extend(
            laps.into_iter()
                .map(|lap| (span.map(|end| end - span[0].floor() + lap), reach)),
        );
    }
    if !closed {
        spans.extend([([0.0; 2], 0.0), ([1.0; 2], 0.0)]);
    }
    spans.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
    let (mut gaps, (mut end, mut end_reach)) = (Vec::new(), (spans[0].0[1], spans[0].1));
    for ([from, to], reach) in spans {
        if from - end > end_reach + reach && (0.0..1.0).contains(&end) {
            gaps.push([end, from]);
        }
        if to > end {
            (end, end_reach) = (to, reach);
        }
    }
    gaps
}

impl FixedLine {
    /// `rest` is a mesh at rest. Each comes with its curve there.
    pub fn all(rest: &Mesh) -> impl Iterator<Item = (Self, Curve)> {
        let of_kind = |kind: LineKind| {
            curves(rest, kind)
                .into_iter()
                .enumerate()
                .map(move |(index, curve)| (Self::new(kind, index, &curve), curve))
        };
        LineKind::FIXED
            .into_iter()
            .flat_map(of_kind)
            .filter(|(line, _)| line.length > 0.0)
    }

    fn new(kind: LineKind, index: usize, curve: &Curve) -> Self {
        let mut arcs = vec![0.0];
        curve
            .points
            .windows(2)
            .for_each(|pair| arcs.push(arcs[arcs.len() - 1] + pair[0].0.distance(pair[1].0)));
        let length = arcs[arcs.len() - 1];
        Self {
            kind,
            index,
            closed: curve.closed,
            length,
            places: arcs.iter().map(|arc| arc / length).collect(),
        }
    }

    /// On any pose of its mesh.
    pub fn curve(&self, mesh: &Mesh) -> Curve {
        match self.kind {
            LineKind::Polyline => extract::polyline(mesh, &mesh.features.polylines[self.index]),
            kind => extract::chain(mesh, &chains(mesh, kind)[self.index]),
        }
    }

    /// Round a loop, or at most at an end.
    pub fn wrap(&self, place: f32) -> f32 {
        if self.closed {
            place - place.floor()
        } else {
            place.clamp(0.0, 1.0)
        }
    }

    fn segment_at(&self, place: f32) -> usize {
        self.places
            .partition_point(|&start| start <= place)
            .clamp(1, self.places.len() - 1)
            - 1
    }

    pub fn position(&self, curve: &Curve, place: f32) -> Vec3 {
        let place = self.wrap(place);
        let i = self.segment_at(place);
        let share =
            (place - self.places[i]) / (self.places[i + 1] - self.places[i]).max(f32::EPSILON);
        curve.points[i].0.lerp(curve.points[i + 1].0, share)
    }

    /// The place nearest to `position`, and how far away it is.
    pub fn nearest(&self, curve: &Curve, position: Vec3) -> (f32, f32) {
        let on_segment = |(pair, places): (&[(Vec3, _)], &[f32])| {
            let (from, side) = (pair[0].0, pair[1].0 - pair[0].0);
            let share = ((position - from).dot(side)
                / side.length_squared().max(f32::MIN_POSITIVE))
            .clamp(0.0, 1.0);
            (
                places[0] + share * (places[1] - places[0]),
                position.distance(from + share * side),
            )
        };
        let found = curve
            .points
            .windows(2)
            .zip(self.places.windows(2))
            .map(on_segment);
        found
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap_or((0.0, f32::MAX))
    }

    /// On a loop, `to` may lie in the next lap.
    fn part(&self, curve: &Curve, [from, to]: [f32; 2]) -> Curve {
        let point = |place: f32| {
            (
                self.position(curve, place),
                curve.points[self.segment_at(self.wrap(place))].1,
            )
        };
        let corners = [0.0, 1.0].into_iter().flat_map(|lap| {
            self.places
                .iter()
                .zip(&curve.points)
                .skip(1)
                .map(move |(place, point)| (place + lap, *point))
        });
        let inner = corners
            .filter(|(place, _)| from < *place && *place < to)
            .map(|(_, point)| point);
        Curve::new(
            [point(from)]
                .into_iter()
                .chain(inner)
                .chain([point(to)])
                .collect(),
            false,
            Lie::Flat,
        )
    }

    /// The spans of it that `eye` sees on occluder number `object`, in order.
    pub fn visible_spans(&self, occluders: &Occluders, object: usize, eye: &Eye) -> Vec<[f32; 2]> {
        let posed = &occluders.objects[object];
        // Strengths are interpolated wherever a curve is cut, so they can carry the places.
        let curve = Curve {
            strengths: self.places.clone(),
            closed: false,
            ..self.curve(&posed.mesh)
        };
        let pieces = occluders
            .sight(object, eye, eye.seeing(posed.scene_from_mesh))
            .visible_pieces(&curve, &Default::default());
        pieces
            .iter()
            .map(|piece| [0, piece.points.len() - 1].map(|end| piece.points[end].strength))
            .collect()
    }
}
