//! Finds where a part of a mesh meets a part of another colour to which it is not connected: where
//! it sinks in, as an eye does, or where its rim rests on the other, as a road marking's does.

use glam::{Mat3, Vec3};

use super::contrast::MIN_CONTRAST;
use super::{ColorEdgeLink, ColorEdgeSeat, ColorSegment, PaintedMesh};
use crate::engine::mesh::{Face, HalfEdge, Mesh};
use crate::engine::scene::surface_color::weights_within;

/// An edge rests on a face that is within this fraction of the radius of the edge's own part.
const RESTING_GAP: f32 = 2e-3;
/// The same for the smallest parts, in the mesh's radii.
const MIN_RESTING_GAP: f32 = 1e-5;

/// The segments where parts cut through each other. Each lies on the smaller part.
pub fn find(painted: PaintedMesh) -> Vec<ColorSegment> {
    let mesh = painted.mesh;
    if mesh.components.groups.count < 2 {
        return Vec::new();
    }
    let mut segments = Vec::new();
    for (cut, other) in mesh.crossings(|own, other| is_on_smaller_part(mesh, own, other)) {
        // These are left to `resting_contrast`.
        if is_on_hard_edge(mesh, cut.face, cut.ends) || is_on_hard_edge(mesh, other, cut.ends) {
            continue;
        }
        let middle = cut.ends[0].midpoint(cut.ends[1]);
        let [own_color, other_color] = [cut.face, other].map(|it| painted.color_near(it, middle));
        let link = ColorEdgeLink {
            face: cut.face,
            seat: ColorEdgeSeat::Contact,
            contrast: own_color.distance(other_color),
        };
        if link.contrast >= MIN_CONTRAST {
            segments.push(ColorSegment::exact(link, cut.ends));
        }
    }
    segments
}

/// The contrast between a hard or open edge and the other parts that it rests on, or 0 if any of it
/// is in the air.
pub fn resting_contrast(painted: PaintedMesh, edge: HalfEdge) -> f32 {
    let mesh = painted.mesh;
    if mesh.components.groups.count < 2 || mesh.smooth_twin(edge).is_some() {
        return 0.0;
    }
    let mut contrast = f32::MAX;
    for fraction in [0.5, 0.1, 0.9] {
        let position = mesh.topology.start(edge) + fraction * mesh.topology.vector(edge);
        contrast = contrast.min(contrast_at(painted, edge, position).unwrap_or(0.0));
        if contrast < MIN_CONTRAST {
            return 0.0;
        }
    }
    contrast
}

/// The least contrast with the faces of other parts that touch a point of `edge`, if any do.
fn contrast_at(painted: PaintedMesh, edge: HalfEdge, position: Vec3) -> Option<f32> {
    /// Bounds the work where very many faces are piled up.
    const MAX_FACES: usize = 256;
    let mesh = painted.mesh;
    let topology = &mesh.topology;
    let gap = resting_gap(mesh, edge.face());
    let mut least: Option<f32> = None;
    let mut visited = 0;
    let bounds = [position - gap, position + gap];
    mesh.bvh.any_near_box(bounds, &mut |other| {
        visited += 1;
        if mesh.components.are_connected(edge.face(), other) {
            return visited > MAX_FACES;
        }
        let [a, b, c] = topology.triangle(other);
        let nearest = Mat3::from_cols(a, b, c) * weights_within(mesh, other, position);
        // Where two rims meet, the line is the smaller part's.
        let is_left_to_other = || {
            is_on_smaller_part(mesh, other, edge.face())
                && is_on_hard_edge(mesh, other, [position; 2])
        };
        if nearest.distance(position) <= gap && !is_left_to_other() {
            // Of a solid's two faces at the edge, the one that lies flat on the other is not seen.
            let flatness = |face: Face| topology.normal(face).dot(topology.normal(other)).abs();
            let seen = match topology.twin(edge) {
                Some(twin) if flatness(twin.face()) < flatness(edge.face()) => twin.face(),
                _ => edge.face(),
            };
            let [own_color, other_color] = [seen, other].map(|it| painted.color_near(it, position));
            let contrast = own_color.distance(other_color);
            least = Some(least.map_or(contrast, |least| least.min(contrast)));
        }
        visited > MAX_FACES
    });
    least
}

fn resting_gap(mesh: &Mesh, face: Face) -> f32 {
    (RESTING_GAP * mesh.components.radius_at(face)).max(MIN_RESTING_GAP)
}

/// A strict order of the parts, by their radius and then by their number.
fn is_on_smaller_part(mesh: &Mesh, face: Face, other: Face) -> bool {
    let components = &mesh.components;
    let rank = |face: Face| (components.radius_at(face), components.groups.of(face));
    rank(face) < rank(other)
}

/// Whether a segment lies along a hard or open edge of `face`.
fn is_on_hard_edge(mesh: &Mesh, face: Face, ends: [Vec3; 2]) -> bool {
    let gap = resting_gap(mesh, face);
    face.edges().into_iter().any(|edge| {
        let along = mesh.topology.vector(edge).normalize_or_zero();
        let is_near = |end: &Vec3| along.cross(*end - mesh.topology.start(edge)).length() <= gap;
        mesh.smooth_twin(edge).is_none() && ends.iter().all(is_near)
    })
}
