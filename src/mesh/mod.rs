//! Triangle meshes: topology, normals, feature edges, and the structures that make them fast.

mod clusters;
mod features;
mod normals;
mod rays;
pub mod shapes;
mod subdivide;
mod topology;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{DVec3, Vec3};

pub use features::Chain;
pub use topology::{Face, HalfEdge, Topology};

/// The most triangles that a model may have, subdivision included.
pub const MAX_TRIANGLES: usize = 8_000_000;

/// Triangles as a file or a generator gives them, in its own units.
#[derive(Clone, Debug, Default)]
pub struct Triangles {
    pub positions: Vec<DVec3>,
    pub corners: Vec<[u32; 3]>,
}

impl Triangles {
    pub fn area(&self) -> f64 {
        self.corners.iter().map(|&corners| self.doubled_area(corners) / 2.0).sum()
    }

    fn doubled_area(&self, corners: [u32; 3]) -> f64 {
        let [a, b, c] = corners.map(|vertex| self.positions[vertex as usize]);
        (b - a).cross(c - a).length()
    }
}

/// A place on a mesh that follows it when it moves.
#[derive(Clone, Copy, Debug)]
pub struct SurfacePoint {
    face: Face,
    weights: Vec3,
    /// Above the face: contours are lifted a little off it.
    height: f32,
}

/// A welded mesh, moved and scaled to fit the unit sphere so that tolerances need no unit.
pub struct Mesh {
    /// Tells this mesh from every other in the process, for caches.
    pub id: u64,
    pub topology: Topology,
    /// Centre of the bounding box, in the units of the source.
    pub centre: Vec3,
    /// Distance from `centre` to the farthest vertex, in the units of the source.
    pub radius: f32,
    pub creases: Vec<Chain>,
    pub borders: Vec<Chain>,
    pub wedges: normals::Wedges,
    sharp: Vec<bool>,
    clusters: clusters::Clusters,
    rays: rays::RayTree,
    broad_normals: OnceLock<Vec<Vec3>>,
}

impl Mesh {
    /// Returns `None` if no triangle has any area. `crease_angle` is in degrees, or chosen to suit.
    pub fn new(source: &Triangles, subdivisions: u32, crease_angle: Option<f32>) -> Option<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (mut topology, centre, radius) = Topology::welded(source)?;
        topology.face_outwards();
        let mut sharp = features::find_sharp(&topology, crease_angle);
        for _ in 0..subdivisions {
            (topology, sharp) = subdivide::subdivide(&topology, &sharp);
        }
        let order = clusters::compact_order(&topology);
        let sharp: Vec<bool> =
            order.iter().flat_map(|face| face.edges().map(|edge| sharp[edge.index()])).collect();
        let topology = topology.reordered(&order);
        let wedges = normals::Wedges::new(&topology, &sharp);
        let (clusters, rays) =
            rayon::join(|| clusters::Clusters::new(&topology, &wedges), || rays::RayTree::new(&topology));
        Some(Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            creases: features::crease_chains(&topology, &sharp),
            borders: features::border_chains(&topology),
            centre: centre.as_vec3(),
            radius: radius as f32,
            broad_normals: OnceLock::new(),
            topology,
            wedges,
            sharp,
            clusters,
            rays,
        })
    }

    /// The same edge in the neighbouring face, if the surface is smooth across it.
    pub fn smooth_twin(&self, edge: HalfEdge) -> Option<HalfEdge> {
        self.topology.twin(edge).filter(|_| !self.sharp[edge.index()])
    }

    /// g = n·(eye − p) at the corner where `edge` starts (Kalnins, equation 4.2).
    pub fn facing(&self, edge: HalfEdge, eye: Vec3) -> f32 {
        let normal = self.wedges.normal(edge);
        // The same operations in the same order as in `Clusters`, so that the signs agree.
        normal.x * eye.x + normal.y * eye.y + normal.z * eye.z - normal.dot(self.topology.start(edge))
    }

    /// Every face, in order, whose corners disagree about facing `eye`.
    pub fn faces_on_contour(&self, eye: Vec3) -> Vec<Face> {
        self.clusters.faces_on_contour(eye)
    }

    /// Whether a ray hits a face, within `reach` times its direction, that `counts(face, t)`.
    pub fn ray_hits(
        &self,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        counts: impl Fn(Face, f32) -> bool,
    ) -> bool {
        self.rays.hits(origin, direction, reach, counts)
    }

    /// The normal at the corner where `edge` starts, without the noise of a scan.
    pub fn broad_normal(&self, edge: HalfEdge) -> Vec3 {
        self.broad_normals()[self.wedges.of_corner[edge.index()] as usize]
    }

    /// One broad normal for each wedge.
    pub fn broad_normals(&self) -> &[Vec3] {
        self.broad_normals.get_or_init(|| self.wedges.broadened(&self.topology))
    }

    /// `position`, in terms of `face`.
    pub fn locate(&self, face: Face, position: Vec3) -> SurfacePoint {
        let [a, b, c] = self.topology.triangle(face).map(|corner| corner.as_dvec3() - position.as_dvec3());
        let normal = (b - a).cross(c - a);
        let areas = DVec3::new(b.cross(c).dot(normal), c.cross(a).dot(normal), a.cross(b).dot(normal));
        let weights = (areas / areas.element_sum()).as_vec3();
        let height = -a.dot(normal.normalize_or_zero()) as f32;
        SurfacePoint { face, height, weights: if weights.is_finite() { weights } else { Vec3::X } }
    }

    pub fn position(&self, point: SurfacePoint) -> Vec3 {
        let [a, b, c] = self.topology.triangle(point.face);
        a * point.weights.x
            + b * point.weights.y
            + c * point.weights.z
            + point.height * self.topology.normal(point.face)
    }
}

#[cfg(test)]
mod tests;
