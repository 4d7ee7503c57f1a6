//! Tools for Poisson-disk sampling of a mesh: uniform random points, and a spatial hash that keeps
//! them apart.

use foldhash::HashMap;
use glam::{IVec3, Mat3, Vec3, Vec3Swizzles};

use super::stroke_set::StrokeVertex;
use crate::base::random;
use crate::engine::mesh::{Face, Mesh, MeshPrimitive, clip_polygon};

/// A tangent frame with the columns east, north and `normal`, which must be of unit length.
///
/// North is towards `up`, which is a coordinate axis.
pub fn tangent_frame(up: Vec3, normal: Vec3) -> Mat3 {
    /// Where the surface faces this nearly up or down, north is towards another axis.
    const POLE_COSINE: f32 = 0.97;
    let is_clear_of_poles = normal.dot(up).abs() < POLE_COSINE;
    let pole = if is_clear_of_poles { up } else { -up.zxy() };
    let east = pole.cross(normal).normalize_or_zero();
    Mat3::from_cols(east, normal.cross(east), normal)
}

/// A point in a face.
#[derive(Clone, Copy)]
pub struct FaceSample {
    pub face: Face,
    pub position: Vec3,
}

/// Picks random points on a mesh, or on a part of it, uniformly by area.
pub struct AreaSampler<'a> {
    mesh: &'a Mesh,
    /// Each is a face, or a part of one.
    triangles: Vec<(Face, [Vec3; 3])>,
    /// For each triangle, its area plus that of all those before it.
    cumulative_areas: Vec<f64>,
}

impl<'a> AreaSampler<'a> {
    /// Samples the whole mesh. Areas are measured after `view_from_mesh`.
    pub fn new(mesh: &'a Mesh, view_from_mesh: Mat3) -> Self {
        let whole = |face: Face| (face, mesh.topology.triangle(face));
        Self::of_triangles(
            mesh,
            view_from_mesh,
            mesh.topology.faces().map(whole).collect(),
        )
    }

    /// Samples the parts of `faces` that are inside a box.
    pub fn within(
        mesh: &'a Mesh,
        view_from_mesh: Mat3,
        faces: &[Face],
        [low, high]: [Vec3; 2],
    ) -> Self {
        let mut triangles = Vec::with_capacity(faces.len());
        for &face in faces {
            let corners = mesh.topology.triangle(face);
            if corners
                .iter()
                .all(|it| it.cmpge(low).all() && it.cmplt(high).all())
            {
                triangles.push((face, corners));
                continue;
            }
            let mut polygon = Vec::from(corners.map(|corner| corner.extend(1.0).as_dvec4()));
            for axis in 0..3 {
                polygon = clip_polygon(&polygon, |point| point[axis] - f64::from(low[axis]));
                polygon = clip_polygon(&polygon, |point| f64::from(high[axis]) - point[axis]);
            }
            for i in 2..polygon.len() {
                let fan = [0, i - 1, i].map(|corner| polygon[corner].truncate().as_vec3());
                triangles.push((face, fan));
            }
        }
        Self::of_triangles(mesh, view_from_mesh, triangles)
    }

    fn of_triangles(
        mesh: &'a Mesh,
        view_from_mesh: Mat3,
        triangles: Vec<(Face, [Vec3; 3])>,
    ) -> Self {
        let mut total = 0.0;
        let mut cumulative_areas = Vec::with_capacity(triangles.len());
        for &(_, [a, b, c]) in &triangles {
            let doubled_area = (view_from_mesh * (b - a)).cross(view_from_mesh * (c - a));
            total += f64::from(doubled_area.length()) / 2.0;
            cumulative_areas.push(total);
        }
        Self {
            mesh,
            triangles,
            cumulative_areas,
        }
    }

    pub fn area(&self) -> f32 {
        self.cumulative_areas.last().map_or(0.0, |&it| it as f32)
    }

    /// The random point for `seed`. There must be a face to sample.
    pub fn sample(&self, seed: u64) -> FaceSample {
        let areas = &self.cumulative_areas;
        let fraction = random::mix(seed, 0) as f64 / u64::MAX as f64;
        let index = areas.partition_point(|&area| area < fraction * areas[areas.len() - 1]);
        let (face, [a, b, c]) = self.triangles[index];
        // The square root makes the point uniform in the triangle.
        let outward = random::unit(seed, 1).sqrt();
        let position = a.lerp(b.lerp(c, random::unit(seed, 2)), outward);
        FaceSample { face, position }
    }

    /// The position and the smoothed normal at `sample`.
    pub fn vertex(&self, sample: FaceSample) -> StrokeVertex {
        let point = self
            .mesh
            .locate(MeshPrimitive::Face(sample.face), sample.position);
        let normal = self.mesh.normal_at(point);
        StrokeVertex::without_direction(sample.position, normal.normalize_or_zero())
    }
}

/// A spatial hash of the points that are taken, which tells whether a new point keeps its distance.
pub struct SpacingGrid {
    grid_from_mesh: Mat3,
    /// Twice the largest distance that is asked about, so that a query reads only eight cells.
    cell_size: f32,
    /// For each cell, the head of its linked list of `points`.
    cells: HashMap<u64, u32>,
    points: Vec<GridPoint>,
}

struct GridPoint {
    /// In cells.
    position: Vec3,
    normal: Vec3,
    next_in_cell: Option<u32>,
}

/// Packs 21 bits of each coordinate. Cells that are far apart may share a key, which only costs
/// time.
fn cell_key(cell: IVec3) -> u64 {
    const BITS: u32 = 21;
    let low_bits = |coordinate: i32| u64::from(coordinate as u32 & ((1 << BITS) - 1));
    (low_bits(cell.x) << (2 * BITS)) | (low_bits(cell.y) << BITS) | low_bits(cell.z)
}

impl SpacingGrid {
    /// A grid that holds `taken`. Distances are measured after `view_from_mesh`, up to
    /// `max_distance`.
    pub fn new<'a>(
        view_from_mesh: Mat3,
        max_distance: f32,
        taken: impl Iterator<Item = &'a StrokeVertex>,
    ) -> Self {
        let cell_size = 2.0 * max_distance;
        let mut grid = Self {
            grid_from_mesh: view_from_mesh / cell_size,
            cell_size,
            cells: HashMap::default(),
            points: Vec::new(),
        };
        for vertex in taken {
            grid.insert(vertex);
        }
        grid
    }

    pub fn insert(&mut self, vertex: &StrokeVertex) {
        let position = self.grid_from_mesh * vertex.position;
        let key = cell_key(position.floor().as_ivec3());
        let next_in_cell = self.cells.insert(key, self.points.len() as u32);
        self.points.push(GridPoint {
            position,
            normal: vertex.normal,
            next_in_cell,
        });
    }

    /// Whether no point lies within `distance` of `vertex`. Those on the other side of a thin wall,
    /// whose normals point away, do not count.
    pub fn is_clear(&self, vertex: &StrokeVertex, distance: f32) -> bool {
        let position = self.grid_from_mesh * vertex.position;
        let radius = distance / self.cell_size;
        let own_cell = position.floor().as_ivec3();
        let nearer_side = (position - position.floor() - 0.5).signum().as_ivec3();
        for corner in 0..8 {
            let offset = IVec3::new(corner & 1, (corner >> 1) & 1, corner >> 2);
            let key = cell_key(own_cell + nearer_side * offset);
            let mut next = self.cells.get(&key).copied();
            while let Some(index) = next {
                let other = &self.points[index as usize];
                let is_near = other.position.distance_squared(position) < radius * radius;
                if is_near && other.normal.dot(vertex.normal) > 0.0 {
                    return false;
                }
                next = other.next_in_cell;
            }
        }
        true
    }
}
