//! Decals: faces that lie on a larger surface, such as a poster on a wall.
//!
//! A depth buffer cannot tell which of two surfaces in one plane is in front, so they would flicker.
//! The smaller one is made to win instead. [`SceneOverlaps`] finds such faces, and [`Decals`] holds
//! those that one eye sees. The GPU draws them again over the other surfaces, from the largest to
//! the smallest. Hatching and SVG fills ask which parts of a surface they cover.

mod search;

use std::time::Duration;

use glam::Vec3;
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::bvh2::{Bvh2, builder::build_bvh2};

pub use search::SceneOverlaps;

use super::PosedMesh;
use crate::engine::camera::Eye;
use crate::engine::mesh::{Face, FaceOverlap, OverlapSide, PlacedSurfaces, ROUNDING, SurfaceRank};

/// A flat surface in a frame: the index of its object, and its own index in that object's mesh.
type SurfaceKey = (usize, u32);

/// A face that covers part of a larger surface.
pub struct Decal {
    pub object: usize,
    pub face: Face,
    /// How far the face must be lifted off its plane to be in front of all that it covers, in the
    /// scene's units.
    pub lift: f32,
    rank: SurfaceRank,
    /// In the scene.
    corners: [Vec3; 3],
    /// The greatest distance to a surface that it covers.
    reach: f32,
    /// The surfaces that it covers.
    bases: Vec<SurfaceKey>,
}

impl Decal {
    fn new(object: usize, posed: &PosedMesh, face: Face, rank: SurfaceRank) -> Self {
        let corners = posed.mesh.topology.triangle(face);
        Self {
            object,
            face,
            lift: 0.0,
            rank,
            corners: corners.map(|corner| posed.scene_from_mesh.transform_point3(corner)),
            reach: 0.0,
            bases: Vec::new(),
        }
    }

    /// Records an overlap in scene space.
    fn add_base(&mut self, base_object: usize, overlap: &FaceOverlap) {
        let rounding = ROUNDING as f32 * overlap.magnitude;
        // A face that is just off its base is in front of it already.
        let depth_below = match overlap.side {
            OverlapSide::Flush => overlap.gap,
            OverlapSide::Ahead | OverlapSide::Behind => 0.0,
        };
        self.lift = self.lift.max(depth_below + rounding);
        self.reach = self.reach.max(overlap.gap + 2.0 * rounding);
        self.bases.push((base_object, overlap.base));
    }

    fn bounds(&self) -> Aabb {
        let [a, b, c] = self.corners;
        let low = a.min(b).min(c) - self.reach;
        let high = a.max(b).max(c) + self.reach;
        Aabb::new(low.into(), high.into())
    }

    /// The part of a segment that is under the face, as fractions of the segment.
    fn span_over(&self, ends: [Vec3; 2]) -> Option<[f32; 2]> {
        let [a, b, c] = self.corners;
        let normal = (b - a).cross(c - a).normalize_or_zero();
        let mut from = 0.0_f32;
        let mut to = 1.0_f32;
        for (start, end) in [(a, b), (b, c), (c, a)] {
            let inward = normal.cross(end - start);
            let [first, second] = ends.map(|point| inward.dot(point - start));
            let crossing = first / (first - second);
            match (first >= 0.0, second >= 0.0) {
                (true, true) => {}
                (true, false) => to = to.min(crossing),
                (false, true) => from = from.max(crossing),
                (false, false) => return None,
            }
        }
        (from < to).then_some([from, to])
    }
}

/// The decals that one eye sees.
#[derive(Default)]
pub struct Decals {
    /// From the lowest to the topmost.
    decals: Vec<Decal>,
    /// The surfaces that any decal covers, in ascending order.
    covered: Vec<SurfaceKey>,
    /// A BVH over `decals`.
    tree: Bvh2,
}

impl Decals {
    /// `overlaps` must have been found among these `objects`. `is_seen` tells by its index whether
    /// `eye` may see an object.
    pub fn new(
        objects: &[PosedMesh],
        overlaps: &SceneOverlaps,
        eye: &Eye,
        is_seen: impl Fn(usize) -> bool,
    ) -> Self {
        let mut decals = Vec::new();
        for (object, posed) in objects.iter().enumerate() {
            if is_seen(object) {
                add_seen_decals(object, posed, overlaps, eye, &mut decals);
            }
        }
        if decals.is_empty() {
            return Self::default();
        }
        decals.sort_by_key(|decal| decal.rank);

        let mut covered: Vec<SurfaceKey> = decals
            .iter()
            .flat_map(|decal| &decal.bases)
            .copied()
            .collect();
        covered.sort_unstable();
        covered.dedup();
        let boxes: Vec<Aabb> = decals.iter().map(Decal::bounds).collect();
        let tree = build_bvh2(
            &boxes,
            BvhBuildParams::fastest_build(),
            &mut Duration::default(),
        );
        Self {
            decals,
            covered,
            tree,
        }
    }

    /// All the decals, in the order in which they must be painted.
    pub fn bottom_to_top(&self) -> &[Decal] {
        &self.decals
    }

    /// The decals on the object at index `object`, or `None` if there are none.
    pub fn on<'a>(&'a self, object: usize, posed: &'a PosedMesh) -> Option<DecalsOn<'a>> {
        let first = self.covered.partition_point(|&(other, _)| other < object);
        let end = self.covered.partition_point(|&(other, _)| other <= object);
        (first < end).then(|| DecalsOn {
            all: self,
            object,
            posed,
            covered: &self.covered[first..end],
        })
    }
}

/// Adds the decals among the faces of one object that are turned so that `eye` sees them.
fn add_seen_decals(
    object: usize,
    posed: &PosedMesh,
    overlaps: &SceneOverlaps,
    eye: &Eye,
    decals: &mut Vec<Decal>,
) {
    let mesh = &posed.mesh;
    let mut with_bases: Vec<(usize, FaceOverlap)> = Vec::new();
    for overlap in mesh.own_overlaps() {
        let in_scene = FaceOverlap {
            gap: overlap.gap * posed.rest_radius(),
            magnitude: overlap.magnitude * posed.rest_radius()
                + posed.scene_from_mesh.translation.length(),
            ..*overlap
        };
        with_bases.push((object, in_scene));
    }
    for pair in &overlaps.by_object[object] {
        with_bases.extend(
            pair.overlaps
                .iter()
                .map(|&overlap| (pair.base_object, overlap)),
        );
    }
    if with_bases.is_empty() {
        return;
    }
    with_bases.sort_by_key(|(_, overlap)| overlap.face);

    let view = eye.object_view(posed.scene_from_mesh);
    let shows_back_faces = posed.shows_inside(eye);
    let surfaces = PlacedSurfaces::new(mesh, posed.scene_from_mesh, object);
    for of_face in with_bases.chunk_by(|(_, a), (_, b)| a.face == b.face) {
        let face = of_face[0].1.face;
        let to_eye = view.vector_to_eye(mesh.topology.triangle(face)[0]);
        let is_front = mesh.topology.area_vector(face).dot(to_eye) > 0.0;
        if !(is_front || shows_back_faces) || !posed.hides(face, to_eye) {
            continue;
        }
        let far_side = if is_front {
            OverlapSide::Behind
        } else {
            OverlapSide::Ahead
        };
        let mut decal = Decal::new(object, posed, face, surfaces.rank(face));
        for (base_object, overlap) in of_face {
            if overlap.side != far_side {
                decal.add_base(*base_object, overlap);
            }
        }
        if !decal.bases.is_empty() {
            decals.push(decal);
        }
    }
}

/// The decals on one object. Positions are in the space of its mesh.
#[derive(Clone, Copy)]
pub struct DecalsOn<'a> {
    all: &'a Decals,
    object: usize,
    posed: &'a PosedMesh,
    /// Its surfaces that any decal covers, in ascending order.
    covered: &'a [SurfaceKey],
}

impl<'a> DecalsOn<'a> {
    fn surface_of(&self, face: Face) -> SurfaceKey {
        (
            self.object,
            self.posed.mesh.flat_surfaces().surface_of(face),
        )
    }

    /// Whether any decal lies on the surface that `face` is part of.
    pub fn may_cover(&self, face: Face) -> bool {
        self.covered.binary_search(&self.surface_of(face)).is_ok()
    }

    /// Calls `visit` with each decal over a segment on the surface of `face`, and with the part of
    /// the segment that it covers, as two fractions. They come in no order.
    pub fn visit_over(
        &self,
        face: Face,
        ends: [Vec3; 2],
        mut visit: impl FnMut(&'a Decal, [f32; 2]),
    ) {
        if !self.may_cover(face) {
            return;
        }
        let surface = self.surface_of(face);
        let [start, end] = ends.map(|point| self.posed.scene_from_mesh.transform_point3(point));
        let bounds = Aabb::new(start.min(end).into(), start.max(end).into());
        self.all.tree.aabb_traverse(bounds, |tree, node| {
            let leaf = &tree.nodes[node as usize];
            for &index in
                &tree.primitive_indices[leaf.first_index as usize..][..leaf.prim_count as usize]
            {
                let decal = &self.all.decals[index as usize];
                if decal.bases.contains(&surface)
                    && let Some(span) = decal.span_over([start, end])
                {
                    visit(decal, span);
                }
            }
            true
        });
    }

    /// The topmost decal over a `position` on `face`.
    pub fn top_at(&self, face: Face, position: Vec3) -> Option<&'a Decal> {
        // A position that comes from a depth buffer may be well off the face.
        let topology = &self.posed.mesh.topology;
        let corner = topology.triangle(face)[0];
        let position = corner + (position - corner).reject_from_normalized(topology.normal(face));
        let mut top: Option<&Decal> = None;
        self.visit_over(face, [position; 2], |decal, _| {
            if top.is_none_or(|top| (decal.rank, decal.face) > (top.rank, top.face)) {
                top = Some(decal);
            }
        });
        top
    }
}
