//! Fixed lines, which do not depend on the view: creases, borders, marked edges and polylines.
//!
//! A position along a fixed line is given by a *parameter*: the fraction of the line's length at
//! rest. It therefore stays on the same spot as the mesh deforms.

use glam::Vec3;

use super::curve::{FoldKind, MeshCurve};
use super::visibility::VisibilityTester;
use crate::engine::camera::Eye;
use crate::engine::look::LineKind;
use crate::engine::mesh::{Chain, HalfEdge, Mesh, MeshPrimitive, OccluderCache};
use crate::engine::occlusion::SeenFaces;
use crate::engine::scene::Occluders;

/// One fixed line of a mesh, with its parameterization. It is valid for every pose of that mesh.
#[derive(Clone, Debug, PartialEq)]
pub struct FixedLine {
    pub kind: LineKind,
    /// The index among the mesh's lines of that kind.
    index: usize,
    pub closed: bool,
    /// The length at rest, in mesh radii.
    pub length: f32,
    /// The parameter of each point.
    parameters: Vec<f32>,
}

/// A span of a fixed line that something else draws.
#[derive(Clone, Copy)]
pub struct CoveredSpan<'a> {
    pub line: &'a FixedLine,
    /// The parameters of the two ends.
    pub span: [f32; 2],
    /// A margin around the span. A gap between two spans, or at an end of the line, is not drawn if
    /// their margins cover it.
    pub margin: f32,
}

/// The curves of all the fixed lines of one kind, but for those beside which no face is `seen`.
pub(super) fn curves(mesh: &Mesh, kind: LineKind, seen: SeenFaces) -> Vec<MeshCurve> {
    if kind == LineKind::Polyline {
        mesh.features
            .polylines
            .iter()
            .map(|chain| curve_along_wires(mesh, chain))
            .collect()
    } else {
        edge_chains(mesh, kind)
            .iter()
            .filter(|chain| chain.edges().any(|edge| seen.any_at(&mesh.topology, edge)))
            .map(|chain| curve_along_edges(mesh, chain))
            .collect()
    }
}

fn edge_chains(mesh: &Mesh, kind: LineKind) -> &[Chain] {
    match kind {
        LineKind::Crease => &mesh.features.creases,
        LineKind::Border => &mesh.features.borders,
        LineKind::Patch => &mesh.features.patch_borders,
        LineKind::Marked => &mesh.features.marked,
        LineKind::Section => &mesh.features.sections,
        _ => &[],
    }
}

pub(super) fn curve_along_edges(mesh: &Mesh, chain: &Chain) -> MeshCurve {
    let point = |corner: HalfEdge| {
        (
            mesh.topology.start(corner),
            MeshPrimitive::Face(corner.face()),
        )
    };
    let starts = chain.links.iter().map(|link| link.corners()[0]);
    // A loop ends on its very first corner, whose face is under the segment that would follow.
    let end = if chain.closed {
        chain.links.first().map(|link| link.corners()[0])
    } else {
        chain.links.last().map(|link| link.corners()[1])
    };
    let points = starts.chain(end).map(point).collect();
    MeshCurve::new(points, chain.closed, FoldKind::Sharp)
}

fn curve_along_wires(mesh: &Mesh, chain: &Chain<u32>) -> MeshCurve {
    let point = |wire: u32, is_end: bool| {
        let vertex = mesh.topology.wires[wire as usize][usize::from(is_end)];
        (
            mesh.topology.positions[vertex as usize],
            MeshPrimitive::Wire(wire),
        )
    };
    let starts = chain
        .links
        .iter()
        .map(|link| point(link.edge, link.reversed));
    let end = chain
        .links
        .last()
        .map(|link| point(link.edge, !link.reversed));
    MeshCurve::new(starts.chain(end).collect(), chain.closed, FoldKind::Sharp)
}

/// Removes the `covered` spans from `curves`, which are all of a mesh's lines of one kind.
pub(super) fn uncovered(
    curves: &[MeshCurve],
    kind: LineKind,
    covered: &[CoveredSpan],
) -> Vec<MeshCurve> {
    let mut remaining = Vec::new();
    for (index, curve) in curves.iter().enumerate() {
        let spans: Vec<&CoveredSpan> = covered
            .iter()
            .filter(|span| span.line.kind == kind && span.line.index == index)
            .collect();
        let Some(first) = spans.first() else {
            remaining.push(curve.clone());
            continue;
        };
        for gap in gaps_between(&spans, curve.closed) {
            remaining.push(first.line.part(curve, gap));
        }
    }
    remaining
}

/// The ranges of parameters that the spans of one line leave free.
fn gaps_between(covered: &[&CoveredSpan], closed: bool) -> Vec<[f32; 2]> {
    let mut spans: Vec<([f32; 2], f32)> = Vec::new();
    for &&CoveredSpan { span, margin, .. } in covered {
        let own_lap = span[0].floor();
        // On a loop, copies in the laps before and after cover what wraps around the seam.
        let laps: &[f32] = if closed {
            &[-1.0, 0.0, 1.0]
        } else {
            &[own_lap]
        };
        for lap in laps {
            spans.push((span.map(|end| end - own_lap + lap), margin));
        }
    }
    if !closed {
        // Empty spans at both ends bound the first and the last gap.
        spans.extend([([0.0; 2], 0.0), ([1.0; 2], 0.0)]);
    }
    spans.sort_by(|([a, _], _), ([b, _], _)| a.total_cmp(b));

    let mut gaps = Vec::new();
    let ([_, mut covered_to], mut last_margin) = spans[0];
    for ([from, to], margin) in spans {
        if from - covered_to > last_margin + margin && (0.0..1.0).contains(&covered_to) {
            gaps.push([covered_to, from]);
        }
        if to > covered_to {
            covered_to = to;
            last_margin = margin;
        }
    }
    gaps
}

impl FixedLine {
    /// Every fixed line of a mesh at rest, each with its curve in that pose.
    pub fn all(rest: &Mesh) -> impl Iterator<Item = (Self, MeshCurve)> {
        let lines_of_kind = |kind: LineKind| {
            curves(rest, kind, SeenFaces::ALL)
                .into_iter()
                .enumerate()
                .map(move |(index, curve)| (Self::new(kind, index, &curve), curve))
        };
        LineKind::FIXED
            .into_iter()
            .flat_map(lines_of_kind)
            .filter(|(line, _)| line.length > 0.0)
    }

    fn new(kind: LineKind, index: usize, curve: &MeshCurve) -> Self {
        let mut length = 0.0;
        let mut arc_lengths = vec![length];
        for pair in curve.points.windows(2) {
            let (start, _) = pair[0];
            let (end, _) = pair[1];
            length += start.distance(end);
            arc_lengths.push(length);
        }
        Self {
            kind,
            index,
            closed: curve.closed,
            length,
            parameters: arc_lengths.iter().map(|arc| arc / length).collect(),
        }
    }

    /// The line's curve on `mesh`, which may be any pose of the mesh that it was found on.
    pub fn curve(&self, mesh: &Mesh) -> MeshCurve {
        match self.kind {
            LineKind::Polyline => curve_along_wires(mesh, &mesh.features.polylines[self.index]),
            kind => curve_along_edges(mesh, &edge_chains(mesh, kind)[self.index]),
        }
    }

    /// Brings a parameter onto the line: it wraps around a loop, and is clamped otherwise.
    pub fn wrap(&self, parameter: f32) -> f32 {
        if self.closed {
            parameter - parameter.floor()
        } else {
            parameter.clamp(0.0, 1.0)
        }
    }

    fn segment_at(&self, parameter: f32) -> usize {
        let end = self.parameters.partition_point(|&start| start <= parameter);
        end.clamp(1, self.parameters.len() - 1) - 1
    }

    /// The position at `parameter` on `curve`, which is this line in some pose.
    pub fn position(&self, curve: &MeshCurve, parameter: f32) -> Vec3 {
        let (position, _) = self.point_at(curve, parameter);
        position
    }

    fn point_at(&self, curve: &MeshCurve, parameter: f32) -> (Vec3, MeshPrimitive) {
        let parameter = self.wrap(parameter);
        let i = self.segment_at(parameter);
        let width = (self.parameters[i + 1] - self.parameters[i]).max(f32::EPSILON);
        let fraction = (parameter - self.parameters[i]) / width;
        let (start, site) = curve.points[i];
        let (end, _) = curve.points[i + 1];
        (start.lerp(end, fraction), site)
    }

    /// The parameter of the closest point to `position` on `curve`, and the distance to that point.
    pub fn nearest(&self, curve: &MeshCurve, position: Vec3) -> (f32, f32) {
        let closest_on_segment = |(points, parameters): (&[(Vec3, MeshPrimitive)], &[f32])| {
            let (start, _) = points[0];
            let (end, _) = points[1];
            let along = end - start;
            let length_squared = along.length_squared().max(f32::MIN_POSITIVE);
            let fraction = ((position - start).dot(along) / length_squared).clamp(0.0, 1.0);
            let parameter = parameters[0] + fraction * (parameters[1] - parameters[0]);
            (parameter, position.distance(start + fraction * along))
        };
        let segments = curve.points.windows(2).zip(self.parameters.windows(2));
        segments
            .map(closest_on_segment)
            .min_by(|(_, a), (_, b)| a.total_cmp(b))
            .unwrap_or((0.0, f32::MAX))
    }

    /// The part of `curve` between two parameters. On a loop, `to` may lie in the next lap.
    fn part(&self, curve: &MeshCurve, [from, to]: [f32; 2]) -> MeshCurve {
        let mut points = vec![self.point_at(curve, from)];
        for lap in [0.0, 1.0] {
            for (parameter, &point) in self.parameters.iter().zip(&curve.points).skip(1) {
                let parameter = parameter + lap;
                if from < parameter && parameter < to {
                    points.push(point);
                }
            }
        }
        points.push(self.point_at(curve, to));
        MeshCurve::new(points, false, FoldKind::Sharp)
    }

    /// The ranges of parameters, in order, that `eye` sees on the occluder with the index `object`.
    pub fn visible_spans(&self, occluders: &Occluders, object: usize, eye: &Eye) -> Vec<[f32; 2]> {
        let posed = &occluders.objects[object];
        // Strengths are interpolated wherever a curve is cut, so they can carry the parameters.
        let curve = MeshCurve {
            strengths: self.parameters.clone(),
            closed: false,
            ..self.curve(&posed.mesh)
        };
        let view = eye.object_view(posed.scene_from_mesh);
        let tester = VisibilityTester::new(occluders, object, eye, view);
        let pieces = tester.visible_pieces(&curve, &OccluderCache::default());
        pieces
            .iter()
            .map(|piece| &piece.path.points)
            .map(|points| [0, points.len() - 1].map(|end| points[end].strength))
            .collect()
    }
}
