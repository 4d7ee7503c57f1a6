//! The built-in models, which a script adds by name. Each fits the cube from −1 to 1, or nearly so,
//! with Y up.
//!
//! Stored sketches lie on these very faces, so a model must keep them. The shapes that scripts
//! describe with numbers are in [`engine::shapes`](crate::engine::shapes).

mod cactus;

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3, dvec2, dvec3};

use super::Geometry;

/// The names that [`generate`] knows.
pub const NAMES: &[&str] = &[
    "sphere", "torus", "knot", "cube", "cylinder", "cone", "teacup", "saucer", "cactus", "pot",
    "gear", "plane", "tin",
];

pub const DEFAULT_TEETH: usize = 16;

/// The steps around the axis of a surface of revolution. Its outline is then round to half a point.
const LATHE_STEPS: usize = 72;

pub fn generate(name: &str) -> Option<Geometry> {
    Some(match name {
        "sphere" => sphere(),
        "torus" => torus(0.7, 0.3, LATHE_STEPS, 32),
        "knot" => knot(),
        "cube" => cube(),
        "cylinder" => lathe(&subdivided_profile(&[
            (0.0, -1.0),
            (1.0, -1.0),
            (1.0, 1.0),
            (0.0, 1.0),
        ])),
        "cone" => lathe(&subdivided_profile(&[(0.0, -1.0), (1.0, -1.0), (0.0, 1.0)])),
        "teacup" => teacup(),
        "saucer" => saucer(),
        "cactus" => cactus::cactus(),
        "pot" => pot(),
        "gear" => gear(DEFAULT_TEETH),
        "plane" => plane(),
        "tin" => tin(),
        _ => return None,
    })
}

/// A grid of quads that wraps around in its columns, and also in its rows if `wraps_rows` is set.
/// `point` gets a row, and a column as an angle in radians.
fn quad_grid(
    rows: usize,
    columns: usize,
    wraps_rows: bool,
    point: impl Fn(usize, f64) -> DVec3,
) -> Geometry {
    let index = |row: usize, column: usize| ((row % rows) * columns + column % columns) as u32;
    let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)));
    let angle = |column: usize| TAU * column as f64 / columns as f64;
    let positions: Vec<DVec3> = cells
        .clone()
        .map(|(row, column)| point(row, angle(column)))
        .collect();
    let points_of = |triangle: [u32; 3]| triangle.map(|vertex| positions[vertex as usize]);
    let normal = |triangle: [u32; 3]| {
        let [a, b, c] = points_of(triangle);
        (b - a).cross(c - a)
    };

    let mut corners = Vec::new();
    for (row, column) in cells {
        if row + 1 == rows && !wraps_rows {
            break;
        }
        let a = index(row, column);
        let b = index(row, column + 1);
        let c = index(row + 1, column + 1);
        let d = index(row + 1, column);
        // A concave quad, such as the flank of a gear with few teeth, has only one diagonal inside
        // it.
        let would_fold = normal([a, b, c]).dot(normal([a, c, d])) < 0.0;
        let halves = if would_fold {
            [[a, b, d], [b, c, d]]
        } else {
            [[a, b, c], [a, c, d]]
        };
        for triangle in halves {
            // A quad that touches the axis is one triangle.
            let [p, q, r] = points_of(triangle);
            if p != q && q != r && r != p {
                corners.push(triangle);
            }
        }
    }
    Geometry {
        positions,
        corners,
        ..Geometry::default()
    }
}

/// Rotates a point of a profile, given as (radius, height), around Y.
fn revolve(profile: DVec2, angle: f64) -> DVec3 {
    dvec3(profile.x * angle.sin(), profile.y, profile.x * angle.cos())
}

/// The surface of revolution of a profile of (radius, height) around Y. The solid lies to the
/// profile's left.
fn lathe(profile: &[DVec2]) -> Geometry {
    quad_grid(profile.len(), LATHE_STEPS, false, |row, angle| {
        revolve(profile[row], angle)
    })
}

/// A profile of straight sides, cut into pieces that keep the triangles from being slivers.
fn subdivided_profile(corners: &[(f64, f64)]) -> Vec<DVec2> {
    const PIECES: usize = 6;
    let corners: Vec<DVec2> = corners.iter().map(|&corner| corner.into()).collect();
    let sides = corners
        .windows(2)
        .flat_map(|side| (0..PIECES).map(|i| side[0].lerp(side[1], i as f64 / PIECES as f64)));
    sides.chain(corners.last().copied()).collect()
}

/// Chaikin's corner cutting, which keeps the two ends.
fn chaikin(corners: &[(f64, f64)], passes: usize) -> Vec<DVec2> {
    let mut points: Vec<DVec2> = corners.iter().map(|&corner| corner.into()).collect();
    for _ in 0..passes {
        let cuts = points
            .windows(2)
            .flat_map(|side| [side[0].lerp(side[1], 0.25), side[0].lerp(side[1], 0.75)]);
        let inner: Vec<DVec2> = cuts.collect();
        points = [
            &points[..1],
            &inner[1..inner.len() - 1],
            &points[points.len() - 1..],
        ]
        .concat();
    }
    points
}

fn sphere() -> Geometry {
    const ROWS: usize = LATHE_STEPS / 2;
    // Measuring from the nearer pole makes the radius exactly 0 at both.
    let profile = |row: usize| {
        dvec2(
            (PI * row.min(ROWS - row) as f64 / ROWS as f64).sin(),
            -(PI * row as f64 / ROWS as f64).cos(),
        )
    };
    lathe(&(0..=ROWS).map(profile).collect::<Vec<_>>())
}

/// A torus around Y, with `around` steps along its ring and `across` steps around its tube.
pub fn torus(major: f64, minor: f64, around: usize, across: usize) -> Geometry {
    let profile = |row: usize| {
        dvec2(major, 0.0) + minor * DVec2::from_angle(TAU * row as f64 / across as f64)
    };
    quad_grid(across, around, true, |row, angle| {
        revolve(profile(row), angle)
    })
}

/// A point on a tube around a curve whose tangent is never along Z. `radii` are in and out of the
/// XY plane.
fn tube_point(centre: DVec3, tangent: DVec3, radii: DVec2, angle: f64) -> DVec3 {
    let side = DVec3::Z.cross(tangent).normalize();
    centre + radii.x * angle.cos() * side + radii.y * angle.sin() * tangent.normalize().cross(side)
}

/// A trefoil knot.
fn knot() -> Geometry {
    const ROWS: usize = 216;
    let curve = |t: f64| {
        dvec3(
            t.sin() + 2.0 * (2.0 * t).sin(),
            t.cos() - 2.0 * (2.0 * t).cos(),
            -1.2 * (3.0 * t).sin(),
        ) * 0.28
    };
    quad_grid(ROWS, 24, true, |row, angle| {
        let t = TAU * row as f64 / ROWS as f64;
        tube_point(
            curve(t),
            curve(t + 1e-4) - curve(t - 1e-4),
            DVec2::splat(0.17),
            angle,
        )
    })
}

fn cube() -> Geometry {
    let corner = |bits: u32| {
        dvec3(
            f64::from(bits & 1),
            f64::from(bits >> 1 & 1),
            f64::from(bits >> 2),
        ) * 2.0
            - 1.0
    };
    let quads = [
        [0, 4, 6, 2],
        [1, 3, 7, 5],
        [0, 1, 5, 4],
        [2, 6, 7, 3],
        [0, 2, 3, 1],
        [4, 5, 7, 6],
    ];
    Geometry {
        positions: (0..8).map(corner).collect(),
        corners: quads
            .iter()
            .flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]])
            .collect(),
        ..Geometry::default()
    }
}

/// A level square at height 0, with enough faces to be deformed.
fn plane() -> Geometry {
    const SIDE: u32 = 33;
    let coordinate = |index: u32| 2.0 * f64::from(index) / f64::from(SIDE - 1) - 1.0;
    let quads = (0..SIDE * (SIDE - 1)).filter(|first| first % SIDE + 1 < SIDE);
    Geometry {
        positions: (0..SIDE * SIDE)
            .map(|index| dvec3(coordinate(index % SIDE), 0.0, coordinate(index / SIDE)))
            .collect(),
        corners: quads
            .flat_map(|a| [[a, a + SIDE, a + 1], [a + 1, a + SIDE, a + SIDE + 1]])
            .collect(),
        ..Geometry::default()
    }
}

/// A bowl on a foot, with sharp edges at the foot and on both sides of the lip.
fn teacup() -> Geometry {
    let foot = [dvec2(0.0, -0.5), dvec2(0.2, -0.5), dvec2(0.38, -0.5)];
    let ankle = chaikin(&[(0.38, -0.47), (0.33, -0.45), (0.31, -0.41)], 2);
    let outside = chaikin(
        &[
            (0.35, -0.395),
            (0.6, -0.29),
            (0.73, 0.0),
            (0.75, 0.32),
            (0.83, 0.5),
        ],
        3,
    );
    let inside = chaikin(
        &[
            (0.785, 0.5),
            (0.71, 0.32),
            (0.69, 0.0),
            (0.56, -0.26),
            (0.25, -0.36),
            (0.0, -0.36),
        ],
        3,
    );
    let mut cup = lathe(&[&foot[..], &ankle, &outside, &inside].concat());
    let spine = chaikin(
        &[
            (0.725, 0.24),
            (0.86, 0.27),
            (1.0, 0.43),
            (1.24, 0.33),
            (1.2, 0.0),
            (0.86, -0.12),
            (0.72, -0.2),
            (0.627, -0.177),
        ],
        3,
    );
    // An extra row at each end closes the tube with a flat cap, which lies inside the wall.
    let handle = quad_grid(spine.len() + 2, 16, false, |row, angle| {
        let is_cap = row == 0 || row == spine.len() + 1;
        let girth = if is_cap { 0.0 } else { 1.0 };
        let row = row.clamp(1, spine.len()) - 1;
        let tangent = spine[(row + 1).min(spine.len() - 1)] - spine[row.saturating_sub(1)];
        tube_point(
            spine[row].extend(0.0),
            tangent.extend(0.0),
            girth * dvec2(0.042, 0.062),
            angle,
        )
    });
    cup.append(&handle);
    cup
}

/// A shallow dish whose well is at height 0.
fn saucer() -> Geometry {
    let foot = [dvec2(0.0, -0.07), dvec2(0.2, -0.07), dvec2(0.42, -0.07)];
    let under = chaikin(&[(0.43, -0.03), (0.75, -0.01), (1.0, 0.13)], 3);
    let over = chaikin(&[(0.985, 0.152), (0.74, 0.025), (0.38, 0.014)], 3);
    let well = [dvec2(0.372, 0.0), dvec2(0.2, 0.0), dvec2(0.0, 0.0)];
    lathe(&[&foot[..], &under, &over, &well].concat())
}

/// A flowerpot with a rim, filled to height 0.55.
fn pot() -> Geometry {
    let outside = [
        (0.0, -0.75),
        (0.62, -0.75),
        (0.87, 0.4),
        (1.0, 0.4),
        (1.0, 0.75),
    ];
    lathe(&subdivided_profile(
        &[&outside[..], &[(0.86, 0.75), (0.84, 0.55), (0.0, 0.55)]].concat(),
    ))
}

/// A tin with a sunken lid.
fn tin() -> Geometry {
    lathe(&subdivided_profile(&[
        (0.0, -1.0),
        (0.76, -1.0),
        (0.76, 1.0),
        (0.69, 1.0),
        (0.69, 0.92),
        (0.0, 0.92),
    ]))
}

/// A spur gear around Z with a tooth straight up. Its pitch circle has radius 1, so two gears mesh
/// when their scales are as their numbers of teeth.
pub fn gear(teeth: usize) -> Geometry {
    const HALF_THICKNESS: f64 = 0.16;
    /// The outline of one tooth: fractions of the pitch, and heights over the pitch circle in
    /// modules.
    const TOOTH: [(f64, f64); 6] = [
        (-0.3, -1.15),
        (-0.23, 0.0),
        (-0.11, 0.95),
        (0.11, 0.95),
        (0.23, 0.0),
        (0.3, -1.15),
    ];
    let module = 2.0 / teeth as f64;
    let root_radius = 1.0 + TOOTH[0].1 * module;
    // Rings of (fraction of the root radius, fraction of the thickness): a hub, a thin web and a
    // rim.
    let side = [
        (0.2, 1.4),
        (0.36, 1.4),
        (0.36, 0.45),
        (0.8, 0.45),
        (0.8, 1.0),
        (1.0, 1.0),
    ];
    let profile: Vec<(f64, f64)> = side
        .iter()
        .rev()
        .copied()
        .chain(side.map(|(ring, z)| (ring, -z)))
        .collect();
    let columns = teeth * TOOTH.len();
    quad_grid(profile.len(), columns, true, |row, angle| {
        let (ring, z) = profile[row];
        let column = (angle / TAU * columns as f64).round() as usize;
        let tooth = (column / TOOTH.len()) as f64;
        let slot = column % TOOTH.len();
        // The outermost rings follow the teeth, and the others are circles.
        let (along, radius) = match TOOTH[slot] {
            (along, height) if ring == 1.0 => (along, 1.0 + height * module),
            _ => (
                (slot as f64 + 0.5) / TOOTH.len() as f64 - 0.5,
                ring * root_radius,
            ),
        };
        let direction = DVec2::from_angle(TAU * (tooth + along) / teeth as f64).perp();
        (radius * direction).extend(z * HALF_THICKNESS)
    })
}
