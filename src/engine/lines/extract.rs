//! Silhouettes, and the curves along the edges of a mesh.

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::crest::{self, ContourPoint};
use super::curve::{Curve, Lie};
use super::isoline::{self, Isoline};
use super::stochastic;
use crate::engine::camera::ObjectView;
use crate::engine::mesh::{Chain, Face, HalfEdge, Mesh, Site};

const POINTS_PER_TASK: usize = 256;

/// Smooth silhouettes (Kalnins §4.3.1), cut at their cusps. Each runs with the surface on its left.
/// With a `pool` of faces to start from, the search is stochastic.
pub fn smooth_contours(
    mesh: &Mesh,
    view: &ObjectView,
    is_see_through: bool,
    pool: Option<&[Face]>,
) -> Vec<Curve> {
    let faces = pool.map_or_else(
        || mesh.faces_on_contour(view.eye),
        |pool| stochastic::faces_on_contour(mesh, view.eye, pool),
    );
    let lines = isoline::trace(mesh, &faces, |corner| mesh.facing(corner, view.eye));
    let shows_inside = is_see_through || mesh.shows_inside(view.eye);
    lines
        .par_iter()
        .flat_map_iter(|line| split_at_cusps(mesh, line, view, shows_inside))
        .collect()
}

/// The part of a contour that lies in one face.
#[derive(Clone, Copy)]
struct Segment {
    /// That of the crossing at which it starts.
    index: usize,
    lie: Lie,
}

/// Inner folds are left out, unless the mesh `shows_inside`.
fn split_at_cusps(
    mesh: &Mesh,
    line: &Isoline,
    view: &ObjectView,
    shows_inside: bool,
) -> Vec<Curve> {
    let positions: Vec<Vec3> = line
        .crossings
        .iter()
        .map(|crossing| crossing.position(mesh))
        .collect();
    let segment = |index: usize| {
        let (from, to, face) = (
            positions[index],
            positions[index + 1],
            line.crossings[index].edge.face(),
        );
        // ∇g points to the left of the isoline, so this has the sign of ∇g·v.
        let is_outer = mesh
            .topology
            .area_vector(face)
            .cross(to - from)
            .dot(view.way_to_eye(from))
            >= 0.0;
        (from.distance_squared(to) >= f32::EPSILON * f32::EPSILON).then_some(Segment {
            index,
            lie: if is_outer { Lie::Fold } else { Lie::InnerFold },
        })
    };
    let mut segments = Vec::with_capacity(positions.len());
    segments.extend((0..positions.len() - 1).filter_map(segment));
    let closed = line.closed && enter_at_cusp(&mut segments);
    let curve = |run: &[Segment]| match run[0].lie {
        Lie::Fold => Some(lifted_fold(mesh, line, &positions, run, view)),
        _ => shows_inside.then(|| inner_fold(line, &positions, run)),
    };
    let runs = segments.chunk_by(|a, b| a.lie == b.lie);
    let curves: Vec<Curve> = if segments.len() < POINTS_PER_TASK {
        runs.filter_map(curve).collect()
    } else {
        runs.collect::<Vec<_>>()
            .into_par_iter()
            .filter_map(curve)
            .collect()
    };
    curves
        .into_iter()
        .map(|curve| Curve { closed, ..curve })
        .collect()
}

/// Undoes the cut at the arbitrary place where a loop was entered. Returns whether it has no cusp.
fn enter_at_cusp(segments: &mut [Segment]) -> bool {
    let after_last_cusp = segments
        .iter()
        .rposition(|segment| segment.lie != segments[0].lie)
        .map(|last| last + 1);
    segments.rotate_left(after_last_cusp.unwrap_or(0));
    after_last_cusp.is_none()
}

fn lifted_fold(
    mesh: &Mesh,
    line: &Isoline,
    positions: &[Vec3],
    run: &[Segment],
    view: &ObjectView,
) -> Curve {
    let point =
        |index: usize| ContourPoint::new(mesh, line.crossings[index], positions[index], view);
    let (mut from, mut points) = (point(run[0].index), Vec::with_capacity(run.len() + 1));
    let mut site = Site::Face(line.crossings[run[0].index].edge.face());
    for &Segment { index, .. } in run {
        let (to, face) = (point(index + 1), line.crossings[index].edge.face());
        site = Site::Face(face);
        points.push((from.lifted, site));
        crest::between(mesh, face, [&from, &to], view, |position| {
            points.push((position, site))
        });
        from = to;
    }
    points.push((from.lifted, site));
    Curve::new(points, false, Lie::Fold)
}

/// It runs against its isoline, so that it too has the surface on its left.
fn inner_fold(line: &Isoline, positions: &[Vec3], run: &[Segment]) -> Curve {
    let site = |segment: &Segment| Site::Face(line.crossings[segment.index].edge.face());
    let ends = run
        .iter()
        .rev()
        .map(|segment| (positions[segment.index + 1], site(segment)));
    Curve::new(
        ends.chain([(positions[run[0].index], site(&run[0]))])
            .collect(),
        false,
        Lie::InnerFold,
    )
}

impl Curve {
    fn extend_to(&mut self, position: Vec3, site: Site) {
        if let Some(last) = self.points.last_mut() {
            last.1 = site;
        }
        self.points.push((position, site));
    }
}

/// The stretches of creases that have a front face on one side and a back face on the other.
/// Each runs with the front face on its left, as smooth contours do.
pub fn crease_contours(mesh: &Mesh, view: &ObjectView) -> Vec<Curve> {
    let topology = &mesh.topology;
    let edges = mesh
        .features
        .creases
        .iter()
        .flat_map(|chain| &chain.links)
        .map(|link| link.edge);
    let sides = edges
        .filter_map(|edge| topology.twin(edge).map(|twin| [(edge, twin), (twin, edge)]))
        .flatten();
    let of_creases =
        sides.filter_map(|(front, back)| Some((front, outline_part(mesh, front, back, view.eye)?)));
    let of_junctions = topology
        .junctions
        .iter()
        .filter_map(|sides| junction_outline(mesh, sides, view));
    let mut curves: Vec<Curve> = Vec::new();
    for (front, shares) in of_creases.chain(of_junctions) {
        let ends = shares.map(|share| {
            topology
                .start(front)
                .lerp(topology.start(front.next()), share)
        });
        let [from, to] = ends.map(|end| (end, Site::Face(front.face())));
        match curves.last_mut() {
            Some(curve) if curve.points.last().is_some_and(|last| last.0 == from.0) => {
                curve.extend_to(to.0, to.1)
            }
            Some(curve) if curve.points[0].0 == to.0 => curve.points.insert(0, from),
            _ => curves.push(Curve::new(vec![from, to], false, Lie::Flat)),
        }
    }
    curves
}

/// An edge with many faces is on the outline if the eye sees them all on one side of it.
fn junction_outline(
    mesh: &Mesh,
    sides: &[HalfEdge],
    view: &ObjectView,
) -> Option<(HalfEdge, [f32; 2])> {
    let (topology, edge) = (&mesh.topology, sides[0]);
    let left = view
        .way_to_eye(topology.start(edge))
        .cross(topology.vector(edge));
    let is_left =
        |side: &HalfEdge| left.dot(topology.start(side.next().next()) - topology.start(edge)) > 0.0;
    let shares = if is_left(&edge) {
        [0.0, 1.0]
    } else {
        [1.0, 0.0]
    };
    sides
        .iter()
        .all(|side| is_left(side) == is_left(&edge))
        .then_some((edge, shares))
}

/// The shares of `front` between which its side faces the eye and the other side does not.
fn outline_part(mesh: &Mesh, front: HalfEdge, back: HalfEdge, eye: Vec4) -> Option<[f32; 2]> {
    let part = |start: HalfEdge, end: HalfEdge, faces_eye: bool| {
        let (a, b) = (mesh.facing(start, eye), mesh.facing(end, eye));
        match ((a >= 0.0) == faces_eye, (b >= 0.0) == faces_eye) {
            (true, true) => Some([0.0, 1.0]),
            (true, false) => Some([0.0, a / (a - b)]),
            (false, true) => Some([a / (a - b), 1.0]),
            (false, false) => None,
        }
    };
    let (near, far): ([f32; 2], [f32; 2]) = (
        part(front, front.next(), true)?,
        part(back.next(), back, false)?,
    );
    Some([near[0].max(far[0]), near[1].min(far[1])]).filter(|[from, to]| from < to)
}

pub fn chain(mesh: &Mesh, chain: &Chain) -> Curve {
    let point = |corner: HalfEdge| (mesh.topology.start(corner), Site::Face(corner.face()));
    let starts = chain.links.iter().map(|link| link.corners()[0]);
    let end = chain.links.last().map(|link| link.corners()[1]);
    Curve::new(
        starts.chain(end).map(point).collect(),
        chain.closed,
        Lie::Flat,
    )
}

pub fn polyline(mesh: &Mesh, chain: &Chain<u32>) -> Curve {
    let topology = &mesh.topology;
    let point = |wire: u32, is_end: bool| {
        (
            topology.positions[topology.wires[wire as usize][usize::from(is_end)] as usize],
            Site::Wire(wire),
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
    Curve::new(starts.chain(end).collect(), chain.closed, Lie::Flat)
}
