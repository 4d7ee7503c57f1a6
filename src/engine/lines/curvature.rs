//! Lines defined by curvature: suggestive contours, ridges and valleys, and apparent ridges.
//!
//! Each fades in as it clears its threshold, so that none blinks. A fade is a pair of values: where
//! the line starts to show, and where it has full strength, both at `detail(1)`.

use std::convert::identity;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::curve::{FoldKind, MeshCurve, link_cuts};
use super::isoline::{self, Crossing, Isoline};
use crate::engine::camera::ObjectView;
use crate::engine::mesh::{CrestSample, Curvature, Face, HalfEdge, Mesh, MeshPrimitive};

/// The fade of suggestive contours, by the derivative of radial curvature in inverse square radii.
const SUGGESTIVE_FADE: [f32; 2] = [6.0, 40.0];
/// The fade of ridges and valleys, by curvature.
const RIDGE_FADE: [f32; 2] = [4.0, 8.0];
/// The fade of ridges and valleys by their length in radii. A short ridge is likely to be noise.
const RIDGE_LENGTH_FADE: [f32; 2] = [0.05, 0.14];
/// The fade of apparent ridges, by view-dependent curvature.
const APPARENT_RIDGE_FADE: [f32; 2] = [8.0, 18.0];
/// The fade of apparent ridges by n·v, which leaves the outline to the silhouette.
const GRAZING_FADE: [f32; 2] = [0.12, 0.3];
/// The other lines fade out where n·v falls under this, just inside the outline.
const OUTLINE_COSINE: f32 = 0.03;
const WEDGES_PER_TASK: usize = 4096;

/// A linear ramp that is 0 at `start`, negative before that, and 1 from `full` on.
fn ramp(value: f32, [start, full]: [f32; 2]) -> f32 {
    ((value - start) / (full - start)).min(1.0)
}

/// The direction to the eye, relative to the surface at one point.
#[derive(Clone, Copy)]
struct SurfaceView {
    /// The unit projection on the tangent plane: the w of DeCarlo and others.
    radial: Vec3,
    n_dot_v: f32,
}

impl SurfaceView {
    fn new(mesh: &Mesh, wedge: usize, normal: Vec3, view: &ObjectView) -> Self {
        let to_eye = view
            .vector_to_eye(mesh.wedge_position(wedge))
            .normalize_or_zero();
        let n_dot_v = normal.dot(to_eye);
        Self {
            radial: (to_eye - n_dot_v * normal).normalize_or_zero(),
            n_dot_v,
        }
    }
}

/// Evaluates a view-dependent field at every wedge of the mesh.
fn map_wedges<T: Send>(
    mesh: &Mesh,
    view: &ObjectView,
    field: impl Fn(&Curvature, SurfaceView) -> T + Sync,
) -> Vec<T> {
    mesh.curvatures()
        .par_iter()
        .enumerate()
        .with_min_len(WEDGES_PER_TASK)
        .map(|(wedge, curvature)| {
            field(
                curvature,
                SurfaceView::new(mesh, wedge, curvature.normal, view),
            )
        })
        .collect()
}

/// Suggestive contours (DeCarlo and others, 2003): the zeros of the radial curvature at which it
/// rises towards the eye.
///
/// The derivative is that of the whole field, so it includes the torsion term.
pub fn suggestive_contours(mesh: &Mesh, view: &ObjectView, detail: f32) -> Vec<MeshCurve> {
    let radial_curvatures = map_wedges(mesh, view, |curvature, SurfaceView { radial, .. }| {
        radial.dot(curvature.normal_change(radial))
    });
    let gradients = mesh.gradients(&radial_curvatures);
    let is_two_sided = mesh.shows_back_faces(view.eye);
    let wedge_of = |corner: HalfEdge| mesh.wedges.of_corner[corner.index()] as usize;

    // The two values share a vector, so that a crossing interpolates both at once.
    let derivative_and_cosine = |corner: HalfEdge| {
        let wedge = wedge_of(corner);
        let normal = mesh.curvatures()[wedge].normal;
        let SurfaceView { radial, n_dot_v } = SurfaceView::new(mesh, wedge, normal, view);
        // Where the surface faces the eye the radial direction is unstable, so it counts for less.
        let derivative = gradients[wedge].dot(radial) * (1.0 - n_dot_v * n_dot_v);
        Vec3::new(derivative, n_dot_v, 0.0)
    };
    let strength_at = |crossing: &Crossing| {
        let [derivative, n_dot_v, _] = crossing.interpolate(derivative_and_cosine).to_array();
        // From the back of an open surface, every curvature has the other sign.
        let sign = if is_two_sided { n_dot_v.signum() } else { 1.0 };
        let derivative = sign * derivative;
        let n_dot_v = sign * n_dot_v;
        let salience = detail * derivative / n_dot_v.max(GRAZING_FADE[1]);
        ramp(salience, SUGGESTIVE_FADE).min(n_dot_v / OUTLINE_COSINE)
    };
    let point_at = |crossing: &Crossing| {
        (
            crossing.position(mesh),
            MeshPrimitive::Face(crossing.edge.face()),
        )
    };
    let to_curve = |line: &Isoline| MeshCurve {
        points: line.crossings.iter().map(point_at).collect(),
        strengths: line.crossings.iter().map(strength_at).collect(),
        closed: line.closed,
        fold: FoldKind::Flat,
    };

    let changes_sign = |face: &Face| {
        let wedges = mesh.wedges_of(*face);
        let negative_count = wedges
            .iter()
            .filter(|&&wedge| radial_curvatures[wedge] < 0.0)
            .count();
        matches!(negative_count, 1 | 2)
    };
    let faces: Vec<Face> = mesh.topology.faces().filter(changes_sign).collect();
    let isolines = isoline::trace(mesh, &faces, |corner| radial_curvatures[wedge_of(corner)]);
    isolines
        .iter()
        .map(to_curve)
        .flat_map(MeshCurve::positive_parts)
        .collect()
}

/// Which extremum of curvature to draw. The value is the index into a mesh's ridges and valleys.
#[derive(Clone, Copy)]
pub enum RidgeKind {
    Ridge = 0,
    Valley = 1,
}

impl RidgeKind {
    fn opposite(self) -> Self {
        match self {
            Self::Ridge => Self::Valley,
            Self::Valley => Self::Ridge,
        }
    }
}

/// The ridges or the valleys that the eye sees. From behind, an open surface's ridge is a valley.
pub fn ridges(mesh: &Mesh, view: &ObjectView, kind: RidgeKind, detail: f32) -> Vec<MeshCurve> {
    if !mesh.shows_back_faces(view.eye) {
        return front_ridges(mesh, kind, detail);
    }
    let mut curves = Vec::new();
    for (side, front_kind) in [(1.0, kind), (-1.0, kind.opposite())] {
        for mut curve in front_ridges(mesh, front_kind, detail) {
            for (&(position, site), strength) in curve.points.iter().zip(&mut curve.strengths) {
                let normal = mesh.normal_at(mesh.locate(site, position));
                let n_dot_v = normal.dot(view.vector_to_eye(position).normalize_or_zero());
                *strength = strength.min(side * n_dot_v / OUTLINE_COSINE);
            }
            curves.extend(curve.positive_parts());
        }
    }
    curves
}

/// The ridges or the valleys of the surface's front. They are found at rest, and follow the mesh as
/// it deforms.
fn front_ridges(mesh: &Mesh, kind: RidgeKind, detail: f32) -> Vec<MeshCurve> {
    let cuts = &mesh.rest().ridges_and_valleys()[kind as usize];
    let mut curves = link_cuts(cuts, |curvature| ramp(detail * curvature, RIDGE_FADE));
    curves.retain_mut(|curve| {
        let fade = ramp(detail.sqrt() * curve.length(), RIDGE_LENGTH_FADE);
        for strength in &mut curve.strengths {
            *strength *= fade;
        }
        fade > 0.0
    });
    if mesh.is_deformed() {
        for (position, site) in curves.iter_mut().flat_map(|curve| &mut curve.points) {
            *position = mesh.position(mesh.rest().locate(*site, *position));
        }
    }
    curves
}

/// Apparent ridges (Judd and others, 2007): the maxima of the view-dependent curvature.
pub fn apparent_ridges(mesh: &Mesh, view: &ObjectView, detail: f32) -> Vec<MeshCurve> {
    let field = map_wedges(mesh, view, |curvature, surface| {
        view_dependent_curvature(curvature, surface, detail)
    });
    link_cuts(&mesh.crests(&field, 0.0), identity)
}

/// The greatest rate at which the normal turns for a step on screen, and the direction of that
/// step.
fn view_dependent_curvature(
    curvature: &Curvature,
    surface: SurfaceView,
    detail: f32,
) -> CrestSample {
    let SurfaceView { radial, n_dot_v } = surface;
    // The steps on the surface that make unit steps on screen, and how the normal turns with each.
    let steps = [
        radial / n_dot_v.abs().max(GRAZING_FADE[0] / 2.0),
        curvature.normal.cross(radial),
    ];
    let [a, b] = steps.map(|step| curvature.normal_change(step));

    // The largest singular value of the matrix [a b], from the eigenvalues of its 2×2 Gram matrix.
    let mean = a.length_squared().midpoint(b.length_squared());
    let anisotropy = Vec2::new((a.length_squared() - b.length_squared()) / 2.0, a.dot(b));
    let value = (mean + anisotropy.length()).sqrt();
    let direction = Vec2::from_angle(anisotropy.to_angle() / 2.0);

    let strength = ramp(detail * value, APPARENT_RIDGE_FADE).min(ramp(n_dot_v.abs(), GRAZING_FADE));
    CrestSample {
        value,
        across: direction.x * steps[0] + direction.y * steps[1],
        strength,
    }
}
