//! The lines that curvature gives. Each fades in as it clears its threshold, so none blinks.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::curve::{Curve, Lie, linked};
use super::isoline::{self, Crossing};
use crate::engine::camera::ObjectView;
use crate::engine::mesh::{Curvature, Face, HalfEdge, Height, Mesh, Site};

/// Where a line starts to show and where it is whole, at `detail(1)`. For a suggestive contour that
/// is a derivative of curvature, in inverse square radii. For the others it is a curvature.
const SUGGESTIVE: [f32; 2] = [6.0, 40.0];
const RIDGE: [f32; 2] = [4.0, 8.0];
const APPARENT_RIDGE: [f32; 2] = [8.0, 18.0];
/// Apparent ridges fade out between these cosines of the angle to the eye, and leave the outline to the silhouette.
const GRAZING: [f32; 2] = [0.12, 0.3];
/// A short ridge is likely to be noise. It fades in between these lengths, in radii.
const RIDGE_LENGTH: [f32; 2] = [0.05, 0.14];
/// The other lines end within this cosine of the outline.
const EDGE_ON: f32 = 0.03;
const WEDGES_PER_TASK: usize = 4096;

/// Below 0 under the threshold, and 1 from where the line is whole.
fn faded(value: f32, [from, to]: [f32; 2]) -> f32 {
    ((value - from) / (to - from)).min(1.0)
}

/// The way to the eye along the surface, and the cosine of the angle between the normal and the eye.
fn sighted(mesh: &Mesh, wedge: usize, normal: Vec3, view: &ObjectView) -> (Vec3, f32) {
    let to_eye = view
        .way_to_eye(mesh.wedge_position(wedge))
        .normalize_or_zero();
    let facing = normal.dot(to_eye);
    ((to_eye - facing * normal).normalize_or_zero(), facing)
}

fn at_each_wedge<T: Send>(
    mesh: &Mesh,
    view: &ObjectView,
    field: impl Fn(&Curvature, Vec3, f32) -> T + Sync,
) -> Vec<T> {
    let at = |(wedge, curvature): (usize, &Curvature)| {
        let (toward, facing) = sighted(mesh, wedge, curvature.normal, view);
        field(curvature, toward, facing)
    };
    mesh.curvatures()
        .par_iter()
        .enumerate()
        .with_min_len(WEDGES_PER_TASK)
        .map(at)
        .collect()
}

/// The zeros of the radial curvature where it rises towards the eye (DeCarlo and others, 2003). The
/// derivative is that of the whole field, so it holds the torsion term.
pub fn suggestive_contours(mesh: &Mesh, view: &ObjectView, detail: f32) -> Vec<Curve> {
    let radial = at_each_wedge(mesh, view, |curvature, toward, _| {
        toward.dot(curvature.turn(toward))
    });
    let (gradients, is_two_sided) = (mesh.gradients(&radial), mesh.shows_inside(view.eye));
    let wedge = |corner: HalfEdge| mesh.wedges.of_corner[corner.index()] as usize;
    // The rise counts for less where the surface faces the eye, since there the way to the eye swings about.
    let stability = |corner: HalfEdge| {
        let (toward, facing) = sighted(
            mesh,
            wedge(corner),
            mesh.curvatures()[wedge(corner)].normal,
            view,
        );
        Vec3::new(
            gradients[wedge(corner)].dot(toward) * (1.0 - facing * facing),
            facing,
            0.0,
        )
    };
    let strength = |crossing: &Crossing| {
        let Vec3 {
            x: rise, y: facing, ..
        } = crossing.blend(stability);
        // From the back of an open surface, every curvature has the other sign.
        let side = if is_two_sided { facing.signum() } else { 1.0 };
        let (rise, facing) = (side * rise, side * facing);
        faded(detail * rise / facing.max(GRAZING[1]), SUGGESTIVE).min(facing / EDGE_ON)
    };
    let is_crossed = |face: &Face| {
        (1..3).contains(
            &mesh
                .wedges_of(*face)
                .iter()
                .filter(|&&at| radial[at] < 0.0)
                .count(),
        )
    };
    let faces: Vec<Face> = mesh.topology.faces().filter(is_crossed).collect();
    let curve = |line: &isoline::Isoline| Curve {
        points: line
            .crossings
            .iter()
            .map(|at| (at.position(mesh), Site::Face(at.edge.face())))
            .collect(),
        strengths: line.crossings.iter().map(strength).collect(),
        closed: line.closed,
        lie: Lie::Flat,
    };
    isoline::trace(mesh, &faces, |corner| radial[wedge(corner)])
        .iter()
        .map(curve)
        .flat_map(Curve::strong_parts)
        .collect()
}

/// `which` is 0 for ridges and 1 for valleys. A ridge of an open surface is a valley from behind.
pub fn ridges(mesh: &Mesh, view: &ObjectView, which: usize, detail: f32) -> Vec<Curve> {
    if !mesh.shows_inside(view.eye) {
        return outer_ridges(mesh, which, detail);
    }
    let seen_from = |(side, which): (f32, usize)| {
        outer_ridges(mesh, which, detail)
            .into_iter()
            .flat_map(move |mut curve| {
                for (&(position, site), strength) in curve.points.iter().zip(&mut curve.strengths) {
                    let facing = mesh
                        .normal_at(mesh.locate(site, position))
                        .dot(view.way_to_eye(position).normalize_or_zero());
                    *strength = strength.min(side * facing / EDGE_ON);
                }
                curve.strong_parts()
            })
    };
    [(1.0, which), (-1.0, 1 - which)]
        .into_iter()
        .flat_map(seen_from)
        .collect()
}

/// They are found at rest, and go along with the skin.
fn outer_ridges(mesh: &Mesh, which: usize, detail: f32) -> Vec<Curve> {
    let cuts = &mesh.rest().ridges_and_valleys()[which];
    let mut curves = linked(cuts, |curvature| faded(detail * curvature, RIDGE));
    curves.retain_mut(|curve| {
        let length: f32 = curve
            .points
            .windows(2)
            .map(|pair| pair[0].0.distance(pair[1].0))
            .sum();
        let share = faded(detail.sqrt() * length, RIDGE_LENGTH);
        curve
            .strengths
            .iter_mut()
            .for_each(|strength| *strength *= share);
        share > 0.0
    });
    for (position, site) in curves
        .iter_mut()
        .filter(|_| mesh.is_deformed())
        .flat_map(|curve| &mut curve.points)
    {
        *position = mesh.position(mesh.rest().locate(*site, *position));
    }
    curves
}

/// The crests of the view-dependent curvature (Judd and others, 2007).
pub fn apparent_ridges(mesh: &Mesh, view: &ObjectView, detail: f32) -> Vec<Curve> {
    let height = |curvature: &Curvature, toward: Vec3, facing: f32| {
        // The steps on the surface that make unit steps on screen, and how the normal turns with each.
        let steps = [
            toward / facing.abs().max(GRAZING[0] / 2.0),
            curvature.normal.cross(toward),
        ];
        let [a, b] = steps.map(|step| curvature.turn(step));
        let spread = Vec2::new((a.length_squared() - b.length_squared()) / 2.0, a.dot(b));
        let value = (a.length_squared().midpoint(b.length_squared()) + spread.length()).sqrt();
        let way = Vec2::from_angle(spread.to_angle() / 2.0);
        let strength = faded(detail * value, APPARENT_RIDGE).min(faded(facing.abs(), GRAZING));
        Height {
            value,
            across: way.x * steps[0] + way.y * steps[1],
            strength,
        }
    };
    linked(
        &mesh.crests(&at_each_wedge(mesh, view, height), 0.0),
        |strength| strength,
    )
}
