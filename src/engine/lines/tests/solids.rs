//! Hard-edged solids for the tests, and their text as OBJ files.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::fmt::Write;

use glam::{DVec3, dvec3};

use crate::base::random;

/// A solid as separate polygons, each wound counter-clockwise.
pub type Polygons = Vec<Vec<DVec3>>;

/// An OBJ file of `polygons`. `normal` gives a corner's normal from its polygon and its position.
pub fn obj_with_normals(
    polygons: &Polygons,
    normal: impl Fn(&[DVec3], DVec3) -> Option<DVec3>,
) -> String {
    let mut text = String::new();
    for polygon in polygons {
        let mut face = String::from("f");
        for (index, &corner) in polygon.iter().enumerate() {
            let back = polygon.len() - index;
            writeln!(text, "v {:.9} {:.9} {:.9}", corner.x, corner.y, corner.z).unwrap();
            write!(face, " -{back}").unwrap();
            if let Some(normal) = normal(polygon, corner) {
                writeln!(text, "vn {:.4} {:.4} {:.4}", normal.x, normal.y, normal.z).unwrap();
                write!(face, "//-{back}").unwrap();
            }
        }
        writeln!(text, "{face}").unwrap();
    }
    text
}

pub fn obj(polygons: &Polygons) -> String {
    obj_with_normals(polygons, |_, _| None)
}

pub fn face_normal(polygon: &[DVec3]) -> DVec3 {
    let sides = polygon.iter().zip(polygon.iter().cycle().skip(1));
    sides
        .map(|(a, b)| a.cross(*b))
        .sum::<DVec3>()
        .normalize_or_zero()
}

pub fn flat_shaded_obj(polygons: &Polygons) -> String {
    obj_with_normals(polygons, |polygon, _| Some(face_normal(polygon)))
}

/// The solid through horizontal `rings` of equally many points, from the bottom up, with two caps.
pub fn loft(rings: &[Vec<DVec3>]) -> Polygons {
    let mut polygons = vec![
        rings[0].iter().rev().copied().collect(),
        rings[rings.len() - 1].clone(),
    ];
    for [low, high] in rings.array_windows() {
        for i in 0..low.len() {
            let next = (i + 1) % low.len();
            polygons.push(vec![low[i], low[next], high[next], high[i]]);
        }
    }
    polygons
}

/// A solid of revolution. `profile` has the radius and the height of each ring.
pub fn lathe(sides: usize, profile: &[[f64; 2]]) -> Polygons {
    let ring = |&[radius, y]: &[f64; 2]| {
        let angles = (0..sides).map(|side| TAU * side as f64 / sides as f64);
        angles
            .map(|angle| dvec3(radius * angle.sin(), y, radius * angle.cos()))
            .collect()
    };
    loft(&profile.iter().map(ring).collect::<Vec<_>>())
}

pub fn cuboid(low: [f64; 3], high: [f64; 3]) -> Polygons {
    let ring = |y: f64| {
        let corners = [
            [low[0], high[2]],
            [high[0], high[2]],
            [high[0], low[2]],
            [low[0], low[2]],
        ];
        corners.map(|[x, z]| dvec3(x, y, z)).to_vec()
    };
    loft(&[ring(low[1]), ring(high[1])])
}

/// A box around the origin whose edges are rounded in `steps` strips. One step is a chamfer.
pub fn bevelled_box(half_size: DVec3, radius: f64, steps: usize) -> Polygons {
    let angle =
        |quarter: usize, step: usize| FRAC_PI_2 * (quarter as f64 + step as f64 / steps as f64);
    let mut rings = Vec::new();
    for (half, y_sign) in [(0, -1.0), (1, 1.0)] {
        for latitude in (0..=steps).map(|step| angle(half, step) - FRAC_PI_2) {
            let mut ring = Vec::new();
            for (quarter, [x_sign, z_sign]) in [[1.0, 1.0], [1.0, -1.0], [-1.0, -1.0], [-1.0, 1.0]]
                .into_iter()
                .enumerate()
            {
                let centre = dvec3(x_sign, y_sign, z_sign) * (half_size - radius);
                for longitude in (0..=steps).map(|step| angle(quarter, step)) {
                    let across = latitude.cos() * dvec3(longitude.sin(), 0.0, longitude.cos());
                    ring.push(centre + radius * across.with_y(latitude.sin()));
                }
            }
            rings.push(ring);
        }
    }
    loft(&rings)
}

/// A house whose ridge runs along X, at z = 0. Its eaves are at y = 1 and z = ±1.
pub fn house(pitch_degrees: f64) -> Polygons {
    let ridge = 1.0 + pitch_degrees.to_radians().tan();
    let gable = |x: f64| {
        let corners = [
            [0.0, 1.0],
            [0.0, -1.0],
            [1.0, -1.0],
            [ridge, 0.0],
            [1.0, 1.0],
        ];
        corners.map(|[y, z]| dvec3(x, y, z)).to_vec()
    };
    loft(&[gable(-1.5), gable(1.5)])
}

/// The convex hull of `count` random points in a cube, or near a sphere.
pub fn convex_hull(seed: u64, count: u64, is_round: bool) -> Polygons {
    let point = |index: u64| {
        let point =
            DVec3::from([0, 1, 2].map(|axis| random::signed(seed, 3 * index + axis).into()));
        if is_round {
            point.lerp(point.normalize(), 0.9)
        } else {
            point
        }
    };
    let mut faces = vec![
        [point(0), point(1), point(2)],
        [point(2), point(1), point(0)],
    ];
    for apex in (3..count).map(point) {
        let is_seen = |face: &mut [DVec3; 3]| face_normal(face).dot(apex - face[0]) > 0.0;
        let seen = faces.extract_if(.., is_seen);
        let edges: Vec<[DVec3; 2]> = seen
            .flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]])
            .collect();
        let horizon = edges.iter().filter(|&&[a, b]| !edges.contains(&[b, a]));
        faces.extend(horizon.map(|&[a, b]| [a, b, apex]));
    }
    faces.into_iter().map(Vec::from).collect()
}
