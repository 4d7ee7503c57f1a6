//! Silhouettes, and the curves along the edges of a mesh.

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::crest::{self, ContourPoint};
use super::curve::{Curve, Lie};
use super::isoline::{self, Isoline};
use super::stochastic;
use crate::mesh::{Chain, Face, HalfEdge, Mesh, Site};
use crate::screen::ObjectView;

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
    let mut curves: Vec<Curve> =
        lines.par_iter().flat_map_iter(|line| split_at_cusps(mesh, line, view)).collect();
    let shows_inside = is_see_through || mesh.shows_inside(view.eye);
    curves.retain(|curve| curve.lie == Lie::Fold || shows_inside);
    curves
}

fn split_at_cusps(mesh: &Mesh, line: &Isoline, view: &ObjectView) -> Vec<Curve> {
    let points: Vec<ContourPoint> = line
        .crossings
        .par_iter()
        .with_min_len(POINTS_PER_TASK)
        .map(|&crossing| ContourPoint::new(mesh, crossing, view))
        .collect();
    let mut curves: Vec<Curve> = Vec::new();
    for pair in points.windows(2) {
        let (from, to, face) = (pair[0].position, pair[1].position, pair[0].face);
        if from.distance_squared(to) < f32::EPSILON * f32::EPSILON {
            continue;
        }
        // ∇g points to the left of the isoline, so this has the sign of ∇g·v.
        let is_outer = mesh.topology.area_vector(face).cross(to - from).dot(view.way_to_eye(from)) >= 0.0;
        let site = Site::Face(face);
        let (lie, [from, to]) = if is_outer {
            (Lie::Fold, [pair[0].lifted, pair[1].lifted])
        } else {
            (Lie::InnerFold, [from, to])
        };
        if curves.last().is_none_or(|curve| curve.lie != lie) {
            curves.push(Curve::new(vec![(from, site)], false, lie));
        }
        let last = curves.len() - 1;
        if is_outer {
            crest::between(mesh, &pair[0], &pair[1], view)
                .for_each(|point| curves[last].extend_to(point, site));
        }
        curves[last].extend_to(to, site);
    }
    if line.closed {
        close_loop(&mut curves);
    }
    curves.iter_mut().filter(|curve| curve.lie == Lie::InnerFold).for_each(Curve::reverse);
    curves
}

/// Undoes the cut at the arbitrary place where a loop was entered.
fn close_loop(curves: &mut Vec<Curve>) {
    match &mut curves[..] {
        [only] => only.closed = true,
        [first, .., last] if first.lie == last.lie => {
            last.points.pop();
            last.points.append(&mut first.points);
            curves.swap_remove(0);
        }
        _ => {}
    }
}

impl Curve {
    fn extend_to(&mut self, position: Vec3, site: Site) {
        if let Some(last) = self.points.last_mut() {
            last.1 = site;
        }
        self.points.push((position, site));
    }

    fn reverse(&mut self) {
        self.points.reverse();
        for i in 1..self.points.len() {
            self.points[i - 1].1 = self.points[i].1;
        }
    }
}

/// The stretches of creases that have a front face on one side and a back face on the other.
/// Each runs with the front face on its left, as smooth contours do.
pub fn crease_contours(mesh: &Mesh, view: &ObjectView) -> Vec<Curve> {
    let topology = &mesh.topology;
    let edges = mesh.features.creases.iter().flat_map(|chain| &chain.links).map(|link| link.edge);
    let sides =
        edges.filter_map(|edge| topology.twin(edge).map(|twin| [(edge, twin), (twin, edge)])).flatten();
    let of_creases =
        sides.filter_map(|(front, back)| Some((front, outline_part(mesh, front, back, view.eye)?)));
    let of_junctions = topology.junctions.iter().filter_map(|sides| junction_outline(mesh, sides, view));
    let mut curves: Vec<Curve> = Vec::new();
    for (front, shares) in of_creases.chain(of_junctions) {
        let ends = shares.map(|share| topology.start(front).lerp(topology.start(front.next()), share));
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
fn junction_outline(mesh: &Mesh, sides: &[HalfEdge], view: &ObjectView) -> Option<(HalfEdge, [f32; 2])> {
    let (topology, edge) = (&mesh.topology, sides[0]);
    let left = view.way_to_eye(topology.start(edge)).cross(topology.vector(edge));
    let is_left = |side: &HalfEdge| left.dot(topology.start(side.next().next()) - topology.start(edge)) > 0.0;
    let shares = if is_left(&edge) { [0.0, 1.0] } else { [1.0, 0.0] };
    sides.iter().all(|side| is_left(side) == is_left(&edge)).then_some((edge, shares))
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
    let (near, far): ([f32; 2], [f32; 2]) =
        (part(front, front.next(), true)?, part(back.next(), back, false)?);
    Some([near[0].max(far[0]), near[1].min(far[1])]).filter(|[from, to]| from < to)
}

pub fn chain(mesh: &Mesh, chain: &Chain) -> Curve {
    let point = |corner: HalfEdge| (mesh.topology.start(corner), Site::Face(corner.face()));
    let starts = chain.links.iter().map(|link| link.corners()[0]);
    let end = chain.links.last().map(|link| link.corners()[1]);
    Curve::new(starts.chain(end).map(point).collect(), chain.closed, Lie::Flat)
}

pub fn polyline(mesh: &Mesh, chain: &Chain<u32>) -> Curve {
    let topology = &mesh.topology;
    let point = |wire: u32, is_end: bool| {
        (topology.positions[topology.wires[wire as usize][usize::from(is_end)] as usize], Site::Wire(wire))
    };
    let starts = chain.links.iter().map(|link| point(link.edge, link.reversed));
    let end = chain.links.last().map(|link| point(link.edge, !link.reversed));
    Curve::new(starts.chain(end).collect(), chain.closed, Lie::Flat)
}
