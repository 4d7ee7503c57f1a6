//! How materials change an object's own lines.
//!
//! Glass has light lines. A soft sheet has none, and neither has a one-sided face from behind. A
//! line between two faces is as strong as the stronger of them.

use glam::Vec3;

use super::curve::{FoldKind, MeshCurve};
use super::{LineQuery, fixed};
use crate::engine::camera::ObjectView;
use crate::engine::look::{LineKind, Transparency};
use crate::engine::mesh::{Chain, EdgeKind, Face, HalfEdge, MeshPrimitive};
use crate::engine::scene::PosedMesh;

/// The strength of the lines on glass, which gives them about half of their brush's width.
pub const GLASS_STRENGTH: f32 = 0.28;

/// Weighs the lines of one object by the materials that they lie on.
pub struct MaterialWeights<'a> {
    posed: &'a PosedMesh,
    view: &'a ObjectView,
    kind: LineKind,
    glass_strength: f32,
    /// Whether the back of a one-sided face has no lines.
    culls: bool,
}

impl<'a> MaterialWeights<'a> {
    pub fn for_visible_lines(posed: &'a PosedMesh, view: &'a ObjectView, query: LineQuery) -> Self {
        Self {
            posed,
            view,
            kind: query.kind,
            glass_strength: query.glass_strength,
            // A contour has a seen face on one side, whichever way the surface is turned. A cut shows
            // from any side.
            culls: !matches!(query.kind, LineKind::Silhouette | LineKind::Section),
        }
    }

    /// The far side of a one-sided solid keeps its hidden lines.
    pub fn for_hidden_lines(posed: &'a PosedMesh, view: &'a ObjectView, query: LineQuery) -> Self {
        Self {
            culls: false,
            ..Self::for_visible_lines(posed, view, query)
        }
    }

    /// The parts of `curves` that are drawn, with their strengths. Borders gain the edges where one
    /// material gives way to a clearer one.
    pub fn apply(&self, curves: Vec<MeshCurve>) -> Vec<MeshCurve> {
        if self.posed.materials.are_all_solid() {
            return curves;
        }
        let mut weighed = Vec::with_capacity(curves.len());
        let mut weights = Vec::new();
        for curve in curves {
            self.weigh_segments(&curve, &mut weights);
            if weights.iter().all(|&weight| weight == 1.0) {
                weighed.push(curve);
            } else {
                push_weighted_runs(&curve, &weights, &mut weighed);
            }
        }
        if self.kind == LineKind::Border {
            for chain in &self.posed.mesh.features.patch_borders {
                self.add_material_borders(chain, &mut weighed);
            }
        }
        weighed
    }

    /// Replaces `weights` with the weight of each segment of `curve`.
    fn weigh_segments(&self, curve: &MeshCurve, weights: &mut Vec<f32>) {
        let segment_weight = |&[(start, site), (end, _)]: &[(Vec3, MeshPrimitive); 2]| {
            let Some(face) = site.face() else {
                return 1.0;
            };
            let own = self.face_weight(face);
            if own == 1.0 || curve.fold != FoldKind::Sharp {
                return own;
            }
            let edge = self.edge_between(face, [start, end]);
            edge.map_or(own, |edge| self.edge_weight(edge))
        };
        weights.clear();
        weights.extend(curve.points.array_windows().map(segment_weight));
    }

    /// Adds the edges between patches that have another weight on each side, and no crease line. A
    /// pane that is welded into a wall has no other outline.
    fn add_material_borders(&self, chain: &Chain, weighed: &mut Vec<MeshCurve>) {
        let mesh = &self.posed.mesh;
        let weight = |edge: HalfEdge| {
            let twin = mesh.topology.twin(edge)?;
            let [own, other] = [edge, twin].map(|side| self.posed.material(side.face()));
            let differs = own.transparency != other.transparency
                || (own.sides != other.sides
                    && self.face_weight(edge.face()) != self.face_weight(twin.face()));
            let has_line = mesh.edge_kind(edge) == EdgeKind::Crease;
            (differs && !has_line).then(|| self.edge_weight(edge))
        };
        let links = chain.links.iter();
        let weights: Vec<f32> = links.map(|link| weight(link.edge).unwrap_or(0.0)).collect();
        if weights.iter().any(|&weight| weight > 0.0) {
            push_weighted_runs(&fixed::curve_along_edges(mesh, chain), &weights, weighed);
        }
    }

    fn face_weight(&self, face: Face) -> f32 {
        let [corner, ..] = self.posed.mesh.topology.triangle(face);
        if self.culls && !self.posed.is_seen(face, self.view.vector_to_eye(corner)) {
            return 0.0;
        }
        match self.posed.material(face).transparency {
            Transparency::Opaque => 1.0,
            Transparency::Glass => self.glass_strength,
            Transparency::Soft => 0.0,
        }
    }

    /// The greatest weight of the faces that meet at an edge.
    fn edge_weight(&self, edge: HalfEdge) -> f32 {
        let topology = &self.posed.mesh.topology;
        let twin = topology.twin(edge);
        let others = twin.iter().chain(topology.non_manifold_fan(edge));
        let weights = others.map(|other| self.face_weight(other.face()));
        weights.fold(self.face_weight(edge.face()), f32::max)
    }

    /// The edge of `face` that a segment runs along, if any.
    fn edge_between(&self, face: Face, ends: [Vec3; 2]) -> Option<HalfEdge> {
        /// A point is on an edge if it is nearer than this fraction of the edge's length.
        const ON_EDGE: f32 = 1e-3;
        let topology = &self.posed.mesh.topology;
        let edge = topology.edge_along(face, ends);
        let along = topology.vector(edge);
        let is_on_edge = |end: &Vec3| {
            along.cross(*end - topology.start(edge)).length() < ON_EDGE * along.length_squared()
        };
        ends.iter().all(is_on_edge).then_some(edge)
    }
}

/// Adds a curve for each run of segments of one weight above 0, with its strength scaled by it.
fn push_weighted_runs(curve: &MeshCurve, weights: &[f32], curves: &mut Vec<MeshCurve>) {
    let mut first = 0;
    for run in weights.chunk_by(|a, b| a == b) {
        let points = first..=first + run.len();
        first += run.len();
        if run[0] > 0.0 {
            curves.push(MeshCurve {
                strengths: points.clone().map(|i| run[0] * curve.strength(i)).collect(),
                points: curve.points[points].to_vec(),
                closed: curve.closed && run.len() == weights.len(),
                ..*curve
            });
        }
    }
}
