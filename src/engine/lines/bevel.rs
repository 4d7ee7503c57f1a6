//! Draws a bevel that is narrow on screen as one line.
//!
//! The line runs along the bevel's middle edge, and the creases beside it fade out. Where the bevel
//! is on the outline, the middle line fades too, and the silhouette takes its place.

use glam::{FloatExt, Vec3};

use super::curve::MeshCurve;
use crate::engine::camera::ObjectView;
use crate::engine::mesh::{BevelEdge, EdgeKind, Face, HalfEdge, MeshPrimitive};
use crate::engine::scene::PosedMesh;

/// The creases of a bevel merge into one as their spacing shrinks through this range, in points.
const MERGE_SPACING: [f32; 2] = [8.0, 13.0];
/// A rounded bevel loses its line as its width grows through this range, in points. It then reads
/// as a curved surface.
const ROUND_WIDTH: [f32; 2] = [30.0, 50.0];
/// The middle line fades as a flank's cosine to the eye falls from this value to 0.
const FLANK_FADE_COSINE: f32 = 0.15;
/// Neighbouring edges whose strengths differ by more than this do not share one at their vertex.
const MAX_STRENGTH_STEP: f32 = 0.1;
/// The fraction of an edge over which it changes from a neighbour's strength to its own.
const STEP_FRACTION: f32 = 0.05;

/// Gives the strength of the crease lines on one object's bevels.
pub struct BevelFade<'a> {
    pub posed: &'a PosedMesh,
    pub view: &'a ObjectView,
}

impl BevelFade<'_> {
    /// The fraction of the crease brush that `edge` gets. It is 1 for any edge that is on no bevel.
    pub fn strength(&self, edge: HalfEdge) -> f32 {
        let mesh = &self.posed.mesh;
        let Some(bevel) = mesh.bevel_at(edge) else {
            return 1.0;
        };
        let middle = mesh.topology.start(edge) + mesh.topology.vector(edge) / 2.0;
        let width = self.width_points(bevel, middle);
        let as_middle = if bevel.is_middle {
            self.facing(bevel, middle)
        } else {
            0.0
        };
        if mesh.edge_kind(edge) == EdgeKind::Crease {
            as_middle.lerp(1.0, ramp(width / bevel.room, MERGE_SPACING))
        } else {
            as_middle.lerp(0.0, ramp(width, ROUND_WIDTH))
        }
    }

    fn width_points(&self, bevel: &BevelEdge, position: Vec3) -> f32 {
        let width = self
            .posed
            .scene_from_mesh
            .transform_vector3(bevel.across)
            .length();
        width / self.view.project(position).point_size.abs()
    }

    /// 1 if the eye sees the same side of both flanks, falling to 0 as one of them turns away.
    fn facing(&self, bevel: &BevelEdge, position: Vec3) -> f32 {
        let to_eye = self.view.vector_to_eye(position).normalize_or_zero();
        let [a, b] = bevel
            .flanks
            .map(|face: Face| self.posed.mesh.topology.normal(face).dot(to_eye));
        if a * b > 0.0 {
            ramp(a.abs().min(b.abs()), [0.0, FLANK_FADE_COSINE])
        } else {
            0.0
        }
    }

    /// The parts of the crease `curves` that are drawn, with their strengths.
    pub fn drawn_parts(&self, curves: Vec<MeshCurve>) -> Vec<MeshCurve> {
        let of_segment = |&[(start, site), (end, _)]: &[(Vec3, MeshPrimitive); 2]| {
            let topology = &self.posed.mesh.topology;
            let edge = site
                .face()
                .map(|face| topology.edge_along(face, [start, end]));
            edge.map_or(1.0, |edge| self.strength(edge))
        };
        let mut parts = Vec::with_capacity(curves.len());
        let mut strengths: Vec<f32> = Vec::new();
        for curve in curves {
            strengths.clear();
            strengths.extend(curve.points.array_windows().map(of_segment));
            if strengths.iter().all(|&strength| strength == 1.0) {
                parts.push(curve);
            } else if strengths.iter().any(|&strength| strength > 0.0) {
                parts.extend(Self::faded(&curve, &strengths).positive_parts());
            }
        }
        parts
    }

    /// The curve with a strength at each point, given the strength of each of its segments.
    fn faded(curve: &MeshCurve, own: &[f32]) -> MeshCurve {
        // A vertex has the lower strength of its two segments.
        let last = own.len() - 1;
        let at_vertex = |index: usize| match index {
            _ if index > 0 && index <= last => own[index - 1].min(own[index]),
            _ if curve.closed => own[0].min(own[last]),
            _ => own[index.min(last)],
        };

        let mut faded = MeshCurve::new(Vec::new(), curve.closed, curve.fold);
        for (index, &[(start, site), (end, _)]) in curve.points.array_windows().enumerate() {
            faded.points.push((start, site));
            faded.strengths.push(at_vertex(index));
            for (vertex, fraction) in [(index, STEP_FRACTION), (index + 1, 1.0 - STEP_FRACTION)] {
                if own[index] - at_vertex(vertex) > MAX_STRENGTH_STEP {
                    faded.points.push((start.lerp(end, fraction), site));
                    faded.strengths.push(own[index]);
                }
            }
        }
        faded.points.push(curve.points[last + 1]);
        faded.strengths.push(at_vertex(last + 1));
        faded
    }
}

/// 0 up to `low`, 1 from `high` on, and linear in between.
fn ramp(value: f32, [low, high]: [f32; 2]) -> f32 {
    f32::inverse_lerp(low, high, value).clamp(0.0, 1.0)
}
