//! Random places on a mesh, and a way to keep them apart. Lengths are in points of the opening view.

use foldhash::HashMap;
use glam::{IVec3, Mat3, Vec3, Vec3Swizzles};

use super::rows::RowPoint;
use crate::base::random;
use crate::engine::mesh::{Face, Mesh};

/// East, north and the normal, which is of unit length. North is towards `up`, which is an axis.
pub fn compass(up: Vec3, normal: Vec3) -> Mat3 {
    /// Where the surface faces this nearly up or down, by the cosine, north is towards another axis.
    const POLE: f32 = 0.97;
    let east = if normal.dot(up).abs() < POLE {
        up
    } else {
        -up.zxy()
    }
    .cross(normal)
    .normalize_or_zero();
    Mat3::from_cols(east, normal.cross(east), normal)
}

/// Picks places evenly by area.
pub struct Scatter<'a> {
    mesh: &'a Mesh,
    /// The area of the faces up to and with each.
    areas: Vec<f64>,
}

impl<'a> Scatter<'a> {
    pub fn new(mesh: &'a Mesh, view_from_mesh: Mat3) -> Self {
        let onward = |sum: &mut f64, face: Face| {
            let [a, b, c] = mesh
                .topology
                .triangle(face)
                .map(|corner| view_from_mesh * corner);
            *sum += f64::from((b - a).cross(c - a).length()) / 2.0;
            Some(*sum)
        };
        Self {
            mesh,
            areas: mesh.topology.faces().scan(0.0, onward).collect(),
        }
    }

    pub fn area(&self) -> f32 {
        self.areas.last().map_or(0.0, |&area| area as f32)
    }

    /// A face, and barycentric weights in it. The mesh must have faces.
    pub fn place(&self, seed: u64) -> (Face, Vec3) {
        let share = random::mix(seed, 0) as f64 / u64::MAX as f64;
        let face = self
            .areas
            .partition_point(|&area| area < share * self.areas[self.areas.len() - 1]);
        let (out, across) = (random::unit(seed, 1).sqrt(), random::unit(seed, 2));
        (
            Face(face as u32),
            Vec3::new(1.0 - out, out * (1.0 - across), out * across),
        )
    }

    pub fn point(&self, (face, weights): (Face, Vec3)) -> RowPoint {
        let blend = |[a, b, c]: [Vec3; 3]| Mat3::from_cols(a, b, c) * weights;
        let normal =
            blend(face.edges().map(|corner| self.mesh.broad_normal(corner))).normalize_or_zero();
        RowPoint {
            position: blend(self.mesh.topology.triangle(face)),
            normal,
            across: Vec3::ZERO,
        }
    }
}

/// The points that are taken.
pub struct Crowd {
    /// To cells, which are twice as wide as the largest distance that is asked about.
    grid_from_mesh: Mat3,
    cell_size: f32,
    /// The last point that came into each cell.
    cells: HashMap<u64, u32>,
    /// Each with its normal, and the point that came into its cell before.
    points: Vec<(Vec3, Vec3, Option<u32>)>,
}

/// Cells that are far apart may share a key, which only costs time.
fn key(cell: IVec3) -> u64 {
    cell.to_array().into_iter().fold(0, |key, part| {
        key << 21 | u64::from(part as u32 & 0x1f_ffff)
    })
}

impl Crowd {
    pub fn new<'a>(
        view_from_mesh: Mat3,
        reach: f32,
        taken: impl Iterator<Item = &'a RowPoint>,
    ) -> Self {
        let cell_size = 2.0 * reach;
        let mut crowd = Self {
            grid_from_mesh: view_from_mesh / cell_size,
            cell_size,
            cells: HashMap::default(),
            points: Vec::new(),
        };
        taken.for_each(|point| crowd.add(point));
        crowd
    }

    pub fn add(&mut self, point: &RowPoint) {
        let place = self.grid_from_mesh * point.position;
        let before = self
            .cells
            .insert(key(place.floor().as_ivec3()), self.points.len() as u32);
        self.points.push((place, point.normal, before));
    }

    /// What lies on the other side of a thin wall is not in the way.
    pub fn has_room(&self, point: &RowPoint, distance: f32) -> bool {
        let (place, reach) = (
            self.grid_from_mesh * point.position,
            distance / self.cell_size,
        );
        let (own, side) = (
            place.floor().as_ivec3(),
            (place - place.floor() - 0.5).signum().as_ivec3(),
        );
        let cells =
            (0..8).map(|corner| own + side * IVec3::new(corner & 1, corner >> 1 & 1, corner >> 2));
        let members = |cell: IVec3| {
            std::iter::successors(self.cells.get(&key(cell)).copied(), |&index| {
                self.points[index as usize].2
            })
        };
        let mut near = cells
            .flat_map(members)
            .map(|index| self.points[index as usize]);
        !near.any(|(other, normal, _)| {
            other.distance_squared(place) < reach * reach && normal.dot(point.normal) > 0.0
        })
    }
}
