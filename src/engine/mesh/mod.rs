//! Triangle meshes: repair, topology, normals, feature edges, and the structures that make them fast.

mod chains;
mod clusters;
mod crossings;
mod curvature;
mod features;
mod geometry;
mod normals;
mod order;
mod points;
mod rays;
mod repair;
mod ridges;
mod routes;
pub mod shapes;
mod subdivide;
mod topology;

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use glam::{DVec3, Vec3, Vec4};

pub use chains::{Chain, Turning, link};
pub use clusters::ContourCandidates;
pub use crossings::Cut;
pub use curvature::Curvature;
pub use geometry::{FacePaint, Geometry, Sphere, bounding_box};
pub use order::CLUSTER_FACES;
pub use points::{Site, SurfacePoint};
pub use rays::{BOX_MARGIN, Branch, OccluderCache};
pub use repair::Repairs;
pub use ridges::Height;
pub use subdivide::Stencils;
pub use topology::{DisjointSets, Face, HalfEdge, Topology};

use subdivide::Level;

/// The most triangles that a model may have, with its instances and subdivision.
pub const MAX_TRIANGLES: usize = 12_000_000;

/// How a mesh is made of its geometry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshOptions {
    pub subdivisions: u32,
    /// In degrees, or chosen to suit.
    pub crease_angle: Option<f32>,
    pub chain_angle: Option<f32>,
    /// Runs of places in the source's units, along the edges to mark and along the creases to smooth.
    pub marks: Vec<Vec<DVec3>>,
    pub unmarks: Vec<Vec<DVec3>>,
}

/// A repaired mesh in one pose. At rest it fits the unit sphere, so that tolerances need no unit.
pub struct Mesh {
    /// Tells this mesh from every other in the process, for caches. All its poses share it.
    pub id: u64,
    /// What the unit sphere stands for, in the units of the source.
    pub fit: Sphere,
    /// Holds this pose.
    pub bounds: Sphere,
    pub topology: Topology,
    pub features: Arc<features::Features>,
    pub wedges: normals::Wedges,
    pub rays: rays::Bvh,
    /// One for each face, or none at all.
    pub paint: Arc<[FacePaint]>,
    is_closed: bool,
    rest: Option<Arc<Mesh>>,
    sharp: Arc<[bool]>,
    clusters: clusters::Clusters,
    broad_normals: OnceLock<Vec<Vec3>>,
    curvatures: OnceLock<Vec<Curvature>>,
    self_crossings: OnceLock<Vec<Cut>>,
    ridges_and_valleys: OnceLock<[Vec<Cut>; 2]>,
}

/// How the vertices of a mesh follow from those of its source.
pub struct Descent {
    /// The source's vertices that the repair kept.
    pub origins: Vec<u32>,
    /// Where those lie at rest, before any subdivision.
    pub cage: Arc<[Vec3]>,
    pub levels: Vec<Stencils>,
}

/// All that a pose changes, as something other than [`Mesh::deformed`] has worked it out.
pub struct Deformation {
    pub positions: Vec<Vec3>,
    /// The tangent plane of each wedge.
    pub planes: Vec<Vec4>,
    pub branches: Vec<Branch>,
    pub suspects: Vec<ContourCandidates>,
}

/// The steps of [`Mesh::build`], which take about equally long.
pub const BUILDING_STEPS: [&str; 3] = ["repairing", "finding creases", "indexing"];

impl Mesh {
    pub fn new(source: Geometry, finish: MeshOptions) -> Self {
        let fit = source.sphere();
        Self::build(source, fit, &finish, &|_| ()).0
    }

    /// `starting` is told the index of each of the [`BUILDING_STEPS`].
    pub fn build(
        source: Geometry,
        fit: Sphere,
        finish: &MeshOptions,
        starting: &dyn Fn(usize),
    ) -> (Self, Repairs, Descent) {
        starting(0);
        let mut draft = repair::repair(source, fit);
        starting(1);
        let origins = draft.reorder(&order::compact_order(&draft.positions, &draft.corners));
        let topology = Topology::new(draft.positions, draft.corners, draft.wires.into());
        let (cage, mut sharp) = (
            topology.positions.clone(),
            features::find_sharp(&topology, finish.crease_angle),
        );
        for edge in routes::edges_through(&topology, &fitted(&finish.unmarks, fit), |edge| {
            sharp[edge.index()]
        }) {
            topology
                .twin(edge)
                .into_iter()
                .chain([edge])
                .for_each(|side| sharp[side.index()] = false);
        }
        let (mut level, mut levels) = (
            Level {
                topology,
                sharp,
                paint: draft.paint,
            },
            Vec::new(),
        );
        for _ in 0..finish.subdivisions {
            let (finer, stencils) = subdivide::subdivide(&level);
            level = finer;
            levels.push(stencils);
        }
        starting(2);
        (
            Self::indexed(level, fit, finish),
            draft.repairs,
            Descent {
                origins,
                cage,
                levels,
            },
        )
    }

    fn indexed(
        Level {
            topology,
            sharp,
            paint,
        }: Level,
        fit: Sphere,
        finish: &MeshOptions,
    ) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (wedges, rays) = rayon::join(
            || normals::Wedges::new(&topology, &sharp),
            || rays::Bvh::new(&topology),
        );
        let marked = routes::edges_through(&topology, &fitted(&finish.marks, fit), |_| true);
        let turning = finish.chain_angle.map_or(Turning::IfForced, Turning::UpTo);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            bounds: bounds_of(&topology),
            features: features::Features::new(&topology, &sharp, &paint, &marked, turning).into(),
            clusters: clusters::Clusters::new(&topology, &wedges),
            is_closed: topology.is_closed(),
            paint: paint.into(),
            sharp: sharp.into(),
            rest: None,
            broad_normals: OnceLock::new(),
            curvatures: OnceLock::new(),
            self_crossings: OnceLock::new(),
            ridges_and_valleys: OnceLock::new(),
            fit,
            topology,
            wedges,
            rays,
        }
    }

    /// This mesh, which is at rest, with its vertices moved.
    pub fn deformed(self: &Arc<Self>, positions: Arc<[Vec3]>) -> Self {
        let topology = self.topology.moved_to(positions);
        let (wedges, (rays, bounds)) = rayon::join(
            || self.wedges.moved(&self.topology, &topology),
            || (self.rays.refitted(&topology), bounds_of(&topology)),
        );
        self.pose(topology, bounds, wedges, rays, Vec::new())
    }

    pub fn with_deformation(self: &Arc<Self>, given: Deformation) -> Self {
        let topology = self.topology.moved_to(given.positions.into());
        let rays = self.rays.with_branches(given.branches);
        let (bounds, wedges) = (bounds_of(&topology), self.wedges.with_planes(given.planes));
        self.pose(topology, bounds, wedges, rays, given.suspects)
    }

    fn pose(
        self: &Arc<Self>,
        topology: Topology,
        bounds: Sphere,
        wedges: normals::Wedges,
        rays: rays::Bvh,
        suspects: Vec<ContourCandidates>,
    ) -> Self {
        Self {
            id: self.id,
            fit: self.fit,
            bounds,
            features: self.features.clone(),
            clusters: self.clusters.without_cones(suspects),
            is_closed: self.is_closed,
            paint: self.paint.clone(),
            sharp: self.sharp.clone(),
            rest: Some(self.clone()),
            broad_normals: OnceLock::new(),
            curvatures: OnceLock::new(),
            self_crossings: OnceLock::new(),
            ridges_and_valleys: OnceLock::new(),
            topology,
            wedges,
            rays,
        }
    }

    pub fn rest(&self) -> &Self {
        self.rest.as_deref().unwrap_or(self)
    }

    pub fn is_deformed(&self) -> bool {
        self.rest.is_some()
    }

    /// Whether the backs of faces can be seen from `eye`: the mesh is open, or the eye is inside it.
    pub fn shows_inside(&self, eye: Vec4) -> bool {
        /// No model is likely to have an edge along this.
        const ASKEW: Vec3 = Vec3::new(0.431, 0.787, 0.441);
        let crossings = Cell::new(0);
        if self.is_closed && eye.w > 0.0 {
            self.ray_hits(eye.truncate(), ASKEW, f32::MAX, |_, _| {
                crossings.replace(crossings.get() + 1) < 0
            });
        }
        !self.is_closed || crossings.get() % 2 == 1
    }

    /// The same edge in the neighbouring face, if the surface is smooth across it.
    pub fn smooth_twin(&self, edge: HalfEdge) -> Option<HalfEdge> {
        self.topology
            .twin(edge)
            .filter(|_| !self.sharp[edge.index()])
    }

    /// g = n·(eye − p) at the corner where `edge` starts (Kalnins, equation 4.2). The eye is
    /// homogeneous: with w = 0 it is a direction.
    pub fn facing(&self, edge: HalfEdge, eye: Vec4) -> f32 {
        let terms = self.wedges.plane(edge) * eye;
        (terms.x + terms.z) + (terms.y + terms.w)
    }

    /// Every face, in order, whose corners disagree about facing `eye`.
    pub fn faces_on_contour(&self, eye: Vec4) -> Vec<Face> {
        self.clusters.faces_on_contour(&self.wedges, eye)
    }

    /// Whether a ray hits a face, within `reach` times its direction, that `counts(face, t)`.
    pub fn ray_hits(
        &self,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        counts: impl Fn(Face, f32) -> bool,
    ) -> bool {
        self.rays.hits(
            &self.topology,
            [origin, direction],
            reach,
            &OccluderCache::default(),
            &counts,
        )
    }

    /// The first face that a ray hits farther away than `skip`, and how far away.
    pub fn first_hit(&self, origin: Vec3, direction: Vec3, skip: f32) -> Option<(Face, f32)> {
        let first = Cell::new(None);
        self.ray_hits(origin, direction, f32::MAX, |face, t| {
            if t > skip && first.get().is_none_or(|(_, nearest)| t < nearest) {
                first.set(Some((face, t)));
            }
            false
        });
        first.get()
    }

    /// The index of the patch that a place lies on. A wire lies on none.
    pub fn patch_at(&self, site: Site) -> Option<usize> {
        let Site::Face(face) = site else { return None };
        Some(
            self.paint
                .get(face.0 as usize)
                .map_or(0, |paint| paint.patch as usize),
        )
    }

    /// The normal at the corner where `edge` starts, without the noise of a scan.
    pub fn broad_normal(&self, edge: HalfEdge) -> Vec3 {
        self.broad_normals()[self.wedges.of_corner[edge.index()] as usize]
    }

    /// One broad normal for each wedge.
    pub fn broad_normals(&self) -> &[Vec3] {
        cached::<Vec<_>>(&self.broad_normals, || match &self.rest {
            Some(rest) => self
                .wedges
                .carried(rest.broad_normals(), &rest.topology, &self.topology),
            None => self.wedges.broadened(&self.topology),
        })
    }
}

/// The work is done outside the cell's lock, and so maybe twice: a thread that waits for its parallel
/// tasks takes up others meanwhile, and one of those may ask for the same cell.
fn cached<T>(cell: &OnceLock<T>, work: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let found = work();
        cell.get_or_init(|| found)
    })
}

fn fitted(runs: &[Vec<DVec3>], fit: Sphere) -> Vec<Vec<Vec3>> {
    runs.iter()
        .map(|run| run.iter().map(|&place| fit.fitted(place)).collect())
        .collect()
}

/// The places of the bits that are set, from the lowest.
fn set_bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        place
    })
}

fn bounds_of(topology: &Topology) -> Sphere {
    Sphere::around(
        topology
            .positions
            .iter()
            .map(|position| position.as_dvec3()),
    )
}

#[cfg(test)]
mod tests;
