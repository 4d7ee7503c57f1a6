//! Triangle meshes: repair, topology, normals, feature edges, and acceleration structures.
//!
//! [`Mesh::build`] turns a file's [`Geometry`] into a [`Mesh`] at rest, and [`Mesh::deformed`]
//! makes other poses of it. A mesh at rest is scaled to fit the unit sphere, so the lengths in this
//! module are in *radii* of that sphere.

pub mod built_in;
mod bvh;
mod chains;
mod chunks;
mod clipping;
mod clusters;
mod coarse_faces;
mod components;
mod creases;
mod curvature;
mod edge_paths;
mod face_order;
mod features;
mod flat_surfaces;
mod generated;
mod geometry;
mod intersection_cache;
mod intersections;
mod normals;
mod patch_map;
mod repair;
mod ridges;
mod section;
mod shading_normals;
mod smooth_regions;
mod stencils;
mod subdivide;
mod surface_overlaps;
mod surface_point;
mod topology;
mod triangulate;
mod union_find;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use glam::{Affine3A, DVec3, Mat3, Vec3, Vec4};

pub use bvh::{BOX_MARGIN, BvhBranch, OccluderCache};
pub use chains::{Chain, Turning, link_edges};
pub use chunks::{CHUNK_FACES, ChunkIndices};
pub use clipping::clip_polygon;
pub use clusters::ContourCandidates;
pub use coarse_faces::CoarseFace;
pub use creases::{BevelEdge, EdgeKind};
pub use curvature::Curvature;
pub use face_order::CLUSTER_FACES;
pub use features::Features;
pub use flat_surfaces::{FlatSurfaces, ROUNDING};
pub use generated::{GeneratedMesh, MeshLifetime};
pub use geometry::{FacePaint, Geometry, PackedNormal, Sphere, bounding_box};
pub use intersections::FaceSegment;
pub use patch_map::{PatchMap, PatchSet};
pub use repair::{FrontSide, Repairs};
pub use ridges::CrestSample;
pub use section::{CapOptions, MeshSection};
pub use smooth_regions::SmoothRegions;
pub use stencils::Stencils;
pub use surface_overlaps::{FaceOverlap, MAX_DRIFT, OverlapSide, PlacedSurfaces, SurfaceRank};
pub use surface_point::MeshPrimitive;
pub use topology::{Face, HalfEdge, Topology};
pub use triangulate::{MAX_CORNERS, Triangulator};
pub use union_find::DisjointSets;

use bvh::Bvh;
use clusters::Clusters;
use components::Components;
use creases::{FileNormals, Sharpness};
use normals::Wedges;
use shading_normals::GivenNormal;
use subdivide::SubdivisionLevel;

/// The most triangles that a model may have, with its instances and subdivision.
pub const MAX_TRIANGLES: usize = 12_000_000;

/// The settings that turn a [`Geometry`] into a [`Mesh`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshOptions {
    /// Levels of Loop subdivision.
    pub subdivisions: u32,
    /// The dihedral angle in degrees above which an edge is a crease. `None` leaves that to the
    /// file's normals and the geometry.
    pub crease_angle: Option<f32>,
    /// The uneven scale that the mesh is shown with, which changes its angles.
    pub stretch: Option<Mat3>,
    /// The widest turn in degrees that a chain of feature edges takes. `None` means
    /// [`Turning::IfForced`].
    pub chain_angle: Option<f32>,
    /// Waypoints, in the source's units, of the edge paths to mark.
    pub marks: Vec<Vec<DVec3>>,
    /// Waypoints, in the source's units, of the creases to make smooth.
    pub unmarks: Vec<Vec<DVec3>>,
    /// The alpha below which textured faces are cut away, before the mesh is built. `None` leaves it
    /// to their materials.
    pub cutoff: Option<f32>,
}

/// A repaired mesh in one pose. At rest it fits the unit sphere, so that tolerances need no unit.
pub struct Mesh {
    /// Identifies this mesh within the process, for caches. All its poses share the id.
    pub id: u64,
    /// The sphere, in the source's units, that was mapped to the unit sphere.
    pub source_sphere: Sphere,
    /// The bounding sphere of this pose.
    pub bounds: Sphere,
    /// Whether other frames show the same thing with other faces, as with a melting solid or a fluid.
    /// Lines and marks then keep their place by position, and not by face.
    pub is_remeshed: bool,
    /// How long a generated mesh is used. `None` for one that was repaired, as a file's is.
    generated_for: Option<MeshLifetime>,
    /// How far a scrolling landscape has moved through the mesh. A point of the land keeps its position
    /// plus this.
    pub drift: DVec3,
    pub topology: Topology,
    pub features: Arc<Features>,
    pub components: Arc<Components>,
    /// The faces on which a smooth contour may stray from the outline, the worst first.
    pub coarse_faces: Arc<[CoarseFace]>,
    pub wedges: Wedges,
    pub bvh: Bvh,
    /// The texture coordinates, colours and patch of each face. Empty if the source has none.
    pub paint: Arc<[FacePaint]>,
    /// Each pair of a patch and a front side that some face has, in ascending order.
    pub patches: Arc<[(u32, FrontSide)]>,
    /// For each face, the side that was its front in the source.
    pub fronts: Arc<[FrontSide]>,
    is_closed: bool,
    /// The rest pose, or `None` if this mesh is at rest.
    rest: Option<Arc<Mesh>>,
    /// Indexed by half edge.
    edge_kinds: Arc<[EdgeKind]>,
    /// The start of the smoothed normals. Only the rest pose has them.
    given_normals: Vec<GivenNormal>,
    clusters: Clusters,
    cache: MeshCache,
}

/// What a mesh works out on first use.
#[derive(Default)]
struct MeshCache {
    chunk_boxes: OnceLock<Vec<[Vec3; 2]>>,
    face_planes: OnceLock<Vec<Vec4>>,
    broad_normals: OnceLock<Vec<Vec3>>,
    curvatures: OnceLock<Vec<Curvature>>,
    intersections: intersection_cache::IntersectionCache,
    /// Only the rest pose fills this and the next three.
    chunk_indices: OnceLock<Arc<[ChunkIndices]>>,
    smooth_regions: OnceLock<SmoothRegions>,
    flat_surfaces: OnceLock<FlatSurfaces>,
    own_overlaps: OnceLock<Vec<FaceOverlap>>,
    self_intersections: OnceLock<Vec<FaceSegment>>,
    ridges_and_valleys: OnceLock<[Vec<FaceSegment>; 2]>,
}

/// The mapping from the source's vertices to the mesh's, through repair and subdivision.
pub struct VertexMapping {
    /// For each vertex of the cage, its index in the source.
    pub source_vertices: Vec<u32>,
    /// The rest positions of the control mesh: repaired, but not subdivided.
    pub cage: Arc<[Vec3]>,
    /// The stencils of each level of subdivision, from the coarsest.
    pub levels: Vec<Stencils>,
}

/// Everything that a pose changes, as computed on the GPU in place of [`Mesh::deformed`].
pub struct Deformation {
    pub positions: Vec<Vec3>,
    /// The tangent plane of each wedge.
    pub planes: Vec<Vec4>,
    /// The refitted branches of the BVH.
    pub branches: Vec<BvhBranch>,
    /// The clusters that may hold the contour, for each eye that was known in advance.
    pub contour_candidates: Vec<ContourCandidates>,
}

/// The steps of [`Mesh::build`], which take about equally long.
pub const BUILD_STEPS: [&str; 3] = ["repairing", "finding creases", "indexing"];

impl Mesh {
    /// Builds a mesh that is fitted to its own bounding sphere.
    pub fn new(source: Geometry, options: MeshOptions) -> Self {
        let fit = source.bounding_sphere();
        let (mesh, ..) = Self::build(source, fit, &options, &|_| ());
        mesh
    }

    /// Repairs, subdivides and indexes `source`, scaled so that `fit` becomes the unit sphere.
    ///
    /// `on_step` is called with the index of each of the [`BUILD_STEPS`] as that step starts.
    pub fn build(
        source: Geometry,
        fit: Sphere,
        options: &MeshOptions,
        on_step: &dyn Fn(usize),
    ) -> (Self, Repairs, VertexMapping) {
        on_step(0);
        let mut repaired = repair::repair(source, fit);

        on_step(1);
        let order = face_order::compact_order(&repaired.positions, &repaired.corners);
        let origins = repaired.reorder(&order);
        let topology = Topology::new(repaired.positions, repaired.corners, repaired.wires.into());
        let cage = topology.positions.clone();
        let sharpness = judge_sharpness(&topology, &repaired.paint, fit, options);

        let mut level = SubdivisionLevel {
            topology,
            sharpness,
            paint: repaired.paint,
            fronts: repaired.fronts,
        };
        let mut levels = Vec::new();
        for _ in 0..options.subdivisions {
            let (finer, stencils) = subdivide::subdivide(&level);
            level = finer;
            levels.push(stencils);
        }

        on_step(2);
        let mesh = Self::at_rest(level, fit, options);
        (
            mesh,
            repaired.repairs,
            VertexMapping {
                source_vertices: origins,
                cage,
                levels,
            },
        )
    }

    fn new_id() -> u64 {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        NEXT_ID.fetch_add(1, Ordering::Relaxed)
    }

    /// Computes the normals, feature lines and acceleration structures of the finest level.
    fn at_rest(level: SubdivisionLevel, fit: Sphere, options: &MeshOptions) -> Self {
        let SubdivisionLevel {
            topology,
            fronts,
            sharpness,
            mut paint,
        } = level;
        let (wedges, bvh) = rayon::join(
            || Wedges::new(&topology, &sharpness.edges),
            || Bvh::new(&topology, MeshLifetime::Lasting),
        );
        let file_normals = FileNormals {
            topology: &topology,
            paint: &paint,
        };
        let given_normals =
            shading_normals::given_normals(&wedges, &file_normals, &sharpness.shading);
        if paint.iter().all(FacePaint::is_blank) {
            paint = Vec::new();
        }
        let marks = to_unit_sphere(&options.marks, fit);
        let marked = edge_paths::edges_through(&topology, &marks, |_| true);
        let shown = topology.stretched(options.stretch);
        let turning = options.chain_angle.map_or(Turning::IfForced, Turning::UpTo);
        Self {
            id: Self::new_id(),
            is_remeshed: false,
            generated_for: None,
            drift: DVec3::ZERO,
            bounds: bounding_sphere(&topology),
            features: Features::new(&shown, &sharpness, &paint, &marked, turning).into(),
            components: Components::new(&topology).into(),
            coarse_faces: coarse_faces::find(&topology, &wedges, &sharpness.edges).into(),
            clusters: Clusters::new(&topology, &wedges, MeshLifetime::Lasting),
            is_closed: topology.is_closed(),
            patches: used_patches(&paint, &fronts),
            paint: paint.into(),
            fronts: fronts.into(),
            edge_kinds: sharpness.edges.into(),
            given_normals,
            rest: None,
            cache: MeshCache::default(),
            source_sphere: fit,
            topology,
            wedges,
            bvh,
        }
    }

    /// A pose of this mesh with its vertices at `positions`. `self` must be at rest.
    pub fn deformed(self: &Arc<Self>, positions: Arc<[Vec3]>) -> Self {
        let topology = self.topology.with_positions(positions);
        let (wedges, (bvh, bounds)) = rayon::join(
            || self.wedges.posed(&self.topology, &topology),
            || (self.bvh.refitted(&topology), bounding_sphere(&topology)),
        );
        self.assemble_pose(topology, bounds, wedges, bvh, Vec::new())
    }

    /// A pose of this mesh that the GPU has computed. `self` must be at rest.
    pub fn with_deformation(self: &Arc<Self>, deformation: Deformation) -> Self {
        let topology = self.topology.with_positions(deformation.positions.into());
        let bvh = self.bvh.with_branches(deformation.branches);
        let bounds = bounding_sphere(&topology);
        let wedges = self.wedges.with_planes(deformation.planes);
        self.assemble_pose(
            topology,
            bounds,
            wedges,
            bvh,
            deformation.contour_candidates,
        )
    }

    fn assemble_pose(
        self: &Arc<Self>,
        topology: Topology,
        bounds: Sphere,
        wedges: Wedges,
        bvh: Bvh,
        contour_candidates: Vec<ContourCandidates>,
    ) -> Self {
        Self {
            id: self.id,
            is_remeshed: self.is_remeshed,
            generated_for: self.generated_for,
            drift: self.drift,
            source_sphere: self.source_sphere,
            bounds,
            features: self.features.clone(),
            clusters: self.clusters.without_cones(contour_candidates),
            is_closed: self.is_closed,
            paint: self.paint.clone(),
            patches: self.patches.clone(),
            fronts: self.fronts.clone(),
            edge_kinds: self.edge_kinds.clone(),
            given_normals: Vec::new(),
            components: self.components.clone(),
            coarse_faces: self.coarse_faces.clone(),
            rest: Some(self.clone()),
            cache: MeshCache::default(),
            topology,
            wedges,
            bvh,
        }
    }

    /// The rest pose, which is `self` unless this mesh is deformed.
    pub fn rest(&self) -> &Self {
        self.rest.as_deref().unwrap_or(self)
    }

    pub fn is_deformed(&self) -> bool {
        self.rest.is_some()
    }

    /// Whether the mesh is used for one frame only, so that it is not searched for decals.
    pub fn is_transient(&self) -> bool {
        self.generated_for == Some(MeshLifetime::OneFrame)
    }

    /// Whether back faces can be seen from the homogeneous `eye`: the mesh is open, or the eye is
    /// inside it.
    pub fn shows_back_faces(&self, eye: Vec4) -> bool {
        /// A direction along which no model is likely to have an edge.
        const OBLIQUE: Vec3 = Vec3::new(0.431, 0.787, 0.441);
        if !self.is_closed {
            return true;
        }
        // The even-odd rule. An eye at infinity is always outside.
        let crossings = Cell::new(0);
        if eye.w > 0.0 {
            self.any_hit(eye.truncate(), OBLIQUE, f32::MAX, |_, _| {
                crossings.set(crossings.get() + 1);
                false
            });
        }
        crossings.get() % 2 == 1
    }

    pub fn edge_kind(&self, edge: HalfEdge) -> EdgeKind {
        self.edge_kinds[edge.index()]
    }

    /// The bevel that `edge` runs along, if any.
    pub fn bevel_at(&self, edge: HalfEdge) -> Option<&BevelEdge> {
        self.features.bevels.get(&self.topology.lower_half(edge))
    }

    /// The twin of `edge`, if the surface is smooth across that edge.
    #[inline]
    pub fn smooth_twin(&self, edge: HalfEdge) -> Option<HalfEdge> {
        let twin = self.topology.twin(edge)?;
        (self.edge_kind(edge) == EdgeKind::Smooth).then_some(twin)
    }

    /// The contour function g = n·(eye − p) at the corner where `edge` starts (Kalnins, equation
    /// 4.2). It is positive where the surface faces the eye.
    ///
    /// The eye is homogeneous: with w = 0 it is a direction.
    pub fn contour_function(&self, edge: HalfEdge, eye: Vec4) -> f32 {
        let terms = self.wedges.plane(edge) * eye;
        // `ClusterGroup::contour_faces` adds in the same order, since the two must round alike.
        (terms.x + terms.z) + (terms.y + terms.w)
    }

    /// Every face, in order, that has both a front-facing and a back-facing corner for `eye`.
    pub fn faces_on_contour(&self, eye: Vec4) -> Vec<Face> {
        self.clusters.faces_on_contour(&self.wedges, eye)
    }

    /// Whether the ray `origin + t * direction` hits a face, with 0 < t < `t_max`, for which
    /// `accept(face, t)` holds. Hits come in no order, and the first accepted one ends the search.
    pub fn any_hit(
        &self,
        origin: Vec3,
        direction: Vec3,
        t_max: f32,
        accept: impl Fn(Face, f32) -> bool,
    ) -> bool {
        let cache = OccluderCache::default();
        self.bvh
            .any_hit(&self.topology, [origin, direction], t_max, &cache, &accept)
    }

    /// The closest face that a ray hits beyond `t_min`, and the ray's parameter t there.
    pub fn closest_hit(&self, origin: Vec3, direction: Vec3, t_min: f32) -> Option<(Face, f32)> {
        self.closest_hit_where(origin, direction, |_, t| t > t_min)
    }

    /// The closest hit of a ray for which `accept(face, t)` holds.
    pub fn closest_hit_where(
        &self,
        origin: Vec3,
        direction: Vec3,
        accept: impl Fn(Face, f32) -> bool,
    ) -> Option<(Face, f32)> {
        let closest = Cell::new(None);
        self.any_hit(origin, direction, f32::MAX, |face, t| {
            if closest.get().is_none_or(|(_, closest_t)| t < closest_t) && accept(face, t) {
                closest.set(Some((face, t)));
            }
            false
        });
        closest.get()
    }

    /// The index of the patch that a face belongs to. A wire belongs to none.
    pub fn patch_at(&self, primitive: MeshPrimitive) -> Option<usize> {
        let face = primitive.face()?;
        let paint = self.paint.get(face.0 as usize);
        Some(paint.map_or(0, |paint| paint.patch as usize))
    }

    /// The bounding box of each chunk of faces, in this pose.
    pub fn chunk_boxes(&self) -> &[[Vec3; 2]] {
        cached::<Vec<_>>(&self.cache.chunk_boxes, || chunks::boxes(&self.topology))
    }

    pub fn chunk_indices(&self) -> &[ChunkIndices] {
        self.shared_chunk_indices()
    }

    fn shared_chunk_indices(&self) -> &Arc<[ChunkIndices]> {
        let rest = self.rest();
        cached(&rest.cache.chunk_indices, || {
            ChunkIndices::of_all(&rest.topology).into()
        })
    }

    /// The [`Topology::plane`] of each face, in this pose.
    pub fn face_planes(&self) -> &[Vec4] {
        let topology = &self.topology;
        cached::<Vec<_>>(&self.cache.face_planes, || {
            topology.faces().map(|face| topology.plane(face)).collect()
        })
    }

    pub fn smooth_regions(&self) -> &SmoothRegions {
        let rest = self.rest();
        cached(&rest.cache.smooth_regions, || SmoothRegions::new(rest))
    }

    /// The flat surfaces that the mesh has at rest.
    pub fn flat_surfaces(&self) -> &FlatSurfaces {
        let rest = self.rest();
        cached(&rest.cache.flat_surfaces, || FlatSurfaces::new(rest))
    }

    /// The faces that lie on a larger surface of this same mesh at rest, in mesh space.
    pub fn own_overlaps(&self) -> &[FaceOverlap] {
        if self.is_transient() {
            return &[];
        }
        let rest = self.rest();
        cached::<Vec<_>>(&rest.cache.own_overlaps, || {
            let surfaces = PlacedSurfaces::new(rest, Affine3A::IDENTITY, 0);
            surfaces.overlaps_among(&surfaces.candidates_on(&surfaces), &surfaces)
        })
    }

    /// The smoothed normal at the corner where `edge` starts.
    #[inline]
    pub fn smoothed_normal(&self, edge: HalfEdge) -> Vec3 {
        self.smoothed_normals()[self.wedges.of_corner[edge.index()] as usize]
    }

    /// Each wedge's normal for shading: the file's if it has one, and without the noise of a scan.
    #[inline]
    pub fn smoothed_normals(&self) -> &[Vec3] {
        match self.cache.broad_normals.get() {
            Some(normals) => normals,
            None => self.find_smoothed_normals(),
        }
    }

    fn find_smoothed_normals(&self) -> &[Vec3] {
        cached::<Vec<_>>(&self.cache.broad_normals, || match &self.rest {
            _ if self.generated_for.is_some() => self.wedges.unit_normals(),
            Some(rest) => {
                self.wedges
                    .carried(rest.smoothed_normals(), &rest.topology, &self.topology)
            }
            None => shading_normals::smoothed(
                &self.topology,
                &self.wedges,
                &self.components,
                &self.given_normals,
            ),
        })
    }
}

/// Decides which edges are hard, and then smooths those that the user has unmarked.
fn judge_sharpness(
    topology: &Topology,
    paint: &[FacePaint],
    fit: Sphere,
    options: &MeshOptions,
) -> Sharpness {
    // Whoever subdivides a mesh wants it rounder than its normals and flat faces say.
    let mut sharpness = if options.crease_angle.is_some() || options.subdivisions > 0 {
        Sharpness::by_angle(topology, options.crease_angle, options.stretch)
    } else {
        Sharpness::automatic(topology, paint, options.stretch)
    };
    let unmarks = to_unit_sphere(&options.unmarks, fit);
    let has_line = |edge: HalfEdge| sharpness.has_line(topology, edge);
    for edge in edge_paths::edges_through(topology, &unmarks, has_line) {
        sharpness.make_smooth(topology, edge);
    }
    sharpness
}

/// Like [`OnceLock::get_or_init`], but runs `compute` outside the lock, and so maybe twice.
///
/// Holding the lock could deadlock: a rayon thread that waits for its parallel tasks takes up
/// others meanwhile, and one of those may ask for the same cell.
fn cached<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> T) -> &T {
    if let Some(value) = cell.get() {
        return value;
    }
    let value = compute();
    cell.get_or_init(|| value)
}

/// The value of [`Mesh::patches`]. A mesh without paint is all patch 0.
fn used_patches(paint: &[FacePaint], fronts: &[FrontSide]) -> Arc<[(u32, FrontSide)]> {
    let mut used = BTreeSet::new();
    for (face, &front) in fronts.iter().enumerate() {
        used.insert((paint.get(face).map_or(0, |paint| paint.patch), front));
    }
    used.into_iter().collect()
}

/// Converts polylines from the source's units to the mesh's.
fn to_unit_sphere(polylines: &[Vec<DVec3>], fit: Sphere) -> Vec<Vec<Vec3>> {
    let convert = |points: &Vec<DVec3>| points.iter().map(|&point| fit.to_unit(point)).collect();
    polylines.iter().map(convert).collect()
}

fn bounding_sphere(topology: &Topology) -> Sphere {
    Sphere::around(topology.positions.iter().map(|point| point.as_dvec3()))
}

#[cfg(test)]
mod tests;
