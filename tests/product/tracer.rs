//! A ray tracer for the screens. It shares no code with the product, and no method: it finds a screen by bisection.

use std::f64::consts::PI;

use glam::{DQuat, DVec2, DVec3, EulerRot, Vec3Swizzles, dvec2, dvec3};
use image::RgbaImage;

/// Whether each of red, green and blue is on.
pub type Color = [bool; 3];
pub const BLACK: Color = [false; 3];
const WHITE: Color = [true; 3];

pub struct Cube {
    centre: DVec3,
    half: f64,
    turn: DQuat,
}

impl Cube {
    pub fn new(centre: [f64; 3], half: f64, [x, y]: [f64; 2]) -> Self {
        Self {
            centre: centre.into(),
            half,
            turn: DQuat::from_euler(EulerRot::XYZ, x, y, 0.0),
        }
    }

    fn color(face: usize) -> Color {
        std::array::from_fn(|channel| (channel == face % 3) == (face < 3))
    }

    /// Anticlockwise from outside.
    fn corners(&self, face: usize) -> [DVec3; 4] {
        let ([out, right, up], sign) = (
            [0, 1, 2].map(|i| DVec3::AXES[(face + i) % 3]),
            if face < 3 { 1.0 } else { -1.0 },
        );
        [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
            .map(|(x, y)| self.centre + self.turn * (sign * (out + x * right) + y * up) * self.half)
    }

    /// Twelve triangles.
    pub fn obj(&self) -> String {
        let face = |face: usize| {
            let [red, green, blue] = Self::color(face).map(u8::from);
            let vertices = self
                .corners(face)
                .map(|it| format!("v {} {} {} {red} {green} {blue}\n", it.x, it.y, it.z));
            vertices.concat() + "f -4 -3 -2\nf -4 -2 -1\n"
        };
        (0..6).map(face).collect()
    }

    fn hit(&self, origin: DVec3, direction: DVec3) -> Option<(f64, Color)> {
        let (origin, direction) = (
            self.turn.inverse() * (origin - self.centre),
            self.turn.inverse() * direction,
        );
        let (a, b) = (
            (-self.half - origin) / direction,
            (self.half - origin) / direction,
        );
        let (entry, axis) = (a.min(b).max_element(), a.min(b).max_position());
        (entry > 0.0 && entry < a.max(b).min_element()).then(|| {
            (
                entry,
                Self::color(axis + 3 * usize::from(direction[axis] > 0.0)),
            )
        })
    }

    /// The edges that a viewer sees, in the plane of the opening.
    pub fn edges(&self, viewer: DVec3) -> Vec<[DVec2; 2]> {
        let faces = (0..6)
            .map(|face| self.corners(face))
            .filter(|[a, b, c, _]| (b - a).cross(c - a).dot(viewer - a) > 0.0);
        faces
            .flat_map(|it| {
                (0..4).map(move |i| [it[i], it[(i + 1) % 4]].map(|end| in_opening(viewer, end)))
            })
            .collect()
    }
}

pub fn in_opening(viewer: DVec3, point: DVec3) -> DVec2 {
    viewer.lerp(point, viewer.z / (viewer.z - point.z)).xy()
}

/// On a white page.
pub fn seen(cubes: &[Cube], viewer: DVec3, direction: DVec3) -> Color {
    cubes
        .iter()
        .filter_map(|cube| cube.hit(viewer, direction))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(WHITE, |hit| hit.1)
}

pub fn inked(edges: &[[DVec2; 2]], radius: f64, at: DVec2) -> Color {
    let distance = |&[a, b]: &[DVec2; 2]| {
        at.distance(a.lerp(
            b,
            ((at - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0),
        ))
    };
    [edges.iter().all(|edge| distance(edge) > radius); 3]
}

pub fn is_in_concave(point: DVec3) -> bool {
    point.y >= -1.0 && point.with_y(point.y.max(0.0)).length() <= 1.0
}

/// Where the projector's ray through a place in the square of the opening leaves a volume.
pub fn landing(is_inside: impl Fn(DVec3) -> bool, projector: DVec3, at: DVec2) -> Option<DVec3> {
    let (mut inside, mut outside) = (
        at.extend(0.0),
        at.extend(0.0) + 4.0 * (at.extend(0.0) - projector).normalize(),
    );
    is_inside(inside).then(|| {
        for _ in 0..24 {
            let middle = inside.midpoint(outside);
            *(if is_inside(middle) {
                &mut inside
            } else {
                &mut outside
            }) = middle;
        }
        inside
    })
}

/// The direction at a place in a fisheye that looks along −Z.
pub fn fisheye(aperture: f64, at: DVec2) -> Option<DVec3> {
    let angle = at.length() * aperture.to_radians() / 2.0;
    (at.length() <= 1.0).then(|| (at.normalize_or_zero() * angle.sin()).extend(-angle.cos()))
}

pub fn panorama(at: DVec2) -> DVec3 {
    let (longitude, latitude) = (at.x * PI, at.y * PI / 2.0);
    dvec3(
        longitude.sin() * latitude.cos(),
        latitude.sin(),
        -longitude.cos() * latitude.cos(),
    )
}

/// In pixels, up to 4: how far the worst pixel is from a place where the tracer has its colour. `trace` takes
/// places from −1 to 1, with y up.
pub fn worst_error(picture: &RgbaImage, trace: impl Fn(DVec2) -> Color) -> f64 {
    let size = dvec2(picture.width().into(), picture.height().into());
    let at = |pixel: DVec2| trace((2.0 * pixel / size - 1.0) * dvec2(1.0, -1.0));
    let error = |centre: DVec2, channel: usize, is_on: bool| {
        let ring = |radius: f64| {
            (0..24).map(move |i| centre + radius * DVec2::from_angle(f64::from(i) * PI / 12.0))
        };
        (1..80)
            .map(|step| 0.05 * f64::from(step))
            .find(|&radius| ring(radius).any(|near| at(near)[channel] == is_on))
            .unwrap_or(4.0)
    };
    let mut worst = 0.0_f64;
    for (x, y, pixel) in picture.enumerate_pixels() {
        let centre = dvec2(x.into(), y.into()) + 0.5;
        for (channel, traced) in at(centre).into_iter().enumerate() {
            if worst < 4.0 && traced != (pixel[channel] > 127) {
                worst = worst.max(error(centre, channel, !traced));
            }
        }
    }
    worst
}
