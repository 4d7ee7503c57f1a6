//! Scatters places over a surface, and keeps them there as the surface changes.

use std::f64::consts::TAU;

use glam::{DAffine3, DMat3, DQuat, DVec3, FloatExt, Vec3};

use super::displace::vertex_normals;
use crate::base::random;
use crate::engine::mesh::{GeneratedMesh, Mesh, MeshLifetime, MeshPrimitive, Sphere, bounding_box};

/// On a scrolling landscape, copies grow in over this fraction of its size from its edge.
const RIM_FRACTION: f64 = 0.06;

/// One point on the surface as it first was.
struct ScatterSeat {
    face: usize,
    /// The barycentric coordinates in that face.
    weights: DVec3,
    position: DVec3,
}

/// The points that one `scatter` has chosen.
pub struct ScatterSeats {
    count: usize,
    /// Empty if the surface had no area.
    seats: Vec<ScatterSeat>,
    /// The faces and the drift of the surface that they were chosen on.
    corners: Vec<[u32; 3]>,
    drift: DVec3,
}

fn interpolate(values: &[DVec3], face: [u32; 3], weights: DVec3) -> DVec3 {
    let [a, b, c] = face.map(|vertex| values[vertex as usize]);
    DMat3::from_cols(a, b, c) * weights
}

impl ScatterSeats {
    /// Picks one point in each of `count` equal shares of the area. Faces are in a spatial order, so the
    /// points are spread more evenly than independent ones would be.
    pub fn new(mesh: &GeneratedMesh, count: usize) -> Self {
        let mut total = 0.0;
        let mut add_area = |face: &[u32; 3]| {
            let [a, b, c] = face.map(|vertex| mesh.positions[vertex as usize]);
            // `max` turns the NaN of a face in a hole into 0.
            total += (b - a).cross(c - a).length().max(0.0);
            total
        };
        let cumulative_areas: Vec<f64> = mesh.corners.iter().map(&mut add_area).collect();
        let seat = |index: usize| {
            let chance = |salt: u64| f64::from(random::unit(index as u64, salt));
            let area = total * (index as f64 + chance(0)) / count as f64;
            let face = cumulative_areas
                .partition_point(|&it| it < area)
                .min(mesh.corners.len() - 1);
            // The square root makes the point uniform in the triangle.
            let outward = chance(1).sqrt();
            let weights = DVec3::new(
                1.0 - outward,
                outward * chance(2),
                outward * (1.0 - chance(2)),
            );
            ScatterSeat {
                face,
                weights,
                position: interpolate(&mesh.positions, mesh.corners[face], weights),
            }
        };
        Self {
            count,
            seats: if total > 0.0 {
                (0..count).map(seat).collect()
            } else {
                Vec::new()
            },
            corners: mesh.corners.clone(),
            drift: mesh.drift,
        }
    }

    /// The places on the surface as it is now. `lean` turns them from upright to the normal.
    pub fn places_on(&self, mesh: &GeneratedMesh, lean: f64) -> Vec<DAffine3> {
        let place = |index: usize, position: DVec3, normal: DVec3, scale: f64| {
            let up = DVec3::Y
                .lerp(normal.normalize_or_zero(), lean)
                .normalize_or(DVec3::Y);
            let spin = DQuat::from_rotation_y(TAU * f64::from(random::unit(index as u64, 3)));
            let rotation = DQuat::from_rotation_arc(DVec3::Y, up) * spin;
            DAffine3::from_scale_rotation_translation(DVec3::splat(scale), rotation, position)
        };
        let mut places = vec![DAffine3::ZERO; self.count];
        if mesh.corners == self.corners && mesh.drift == self.drift {
            let normals = vertex_normals(&mesh.positions, &mesh.corners);
            for (index, seat) in self.seats.iter().enumerate() {
                let at_seat =
                    |values: &[DVec3]| interpolate(values, mesh.corners[seat.face], seat.weights);
                places[index] = place(index, at_seat(&mesh.positions), at_seat(&normals), 1.0);
            }
            return places;
        }
        if !mesh.positions.iter().all(|position| position.is_finite()) {
            return places;
        }

        // The faces have changed, so each seat is found again by its position.
        let fit = Sphere::around(mesh.positions.iter().copied());
        let indexed = Mesh::generated(mesh, fit, MeshLifetime::OneFrame);
        let [low, high] = bounding_box(mesh.positions.iter().copied());
        let scrolled = mesh.drift - self.drift;
        for (index, seat) in self.seats.iter().enumerate() {
            let mut scale = 1.0;
            let found = if scrolled == DVec3::ZERO {
                indexed.closest_point(fit.to_unit(seat.position), 2.0)
            } else {
                // A seat that leaves the land on one side comes back on the other.
                let fractions = ((seat.position - scrolled - low) / (high - low))
                    .fract_gl()
                    .with_y(0.5);
                scale = fractions
                    .min(1.0 - fractions)
                    .min_element()
                    .smoothstep(0.0, RIM_FRACTION);
                let above = fit.to_unit(low + fractions * (high - low)) + 2.0 * Vec3::Y;
                let hit = indexed.closest_hit(above, Vec3::NEG_Y, 0.0);
                hit.map(|(face, distance)| (face, above - distance * Vec3::Y))
            };
            if let Some((face, point)) = found {
                let normal = indexed.normal_at(indexed.locate(MeshPrimitive::Face(face), point));
                places[index] = place(
                    index,
                    fit.centre + fit.radius * point.as_dvec3(),
                    normal.as_dvec3(),
                    scale,
                );
            }
        }
        places
    }
}
