//! The one ray intersection behind both of Chelliah's methods, and behind the simulator.
//!
//! Places in a picture are shares of its width and height, from the top left.

use glam::{Mat3, Vec2, Vec3, vec2, vec3};

use super::shape::{Hit, Shape};
use crate::engine::camera::{Chart, HEIGHT_POINTS};

/// A projector or an eye.
#[derive(Clone, Copy)]
pub struct Pinhole {
    pub origin: Vec3,
    /// Gives the direction of the ray through (u, v, 1).
    pub ray_from_place: Mat3,
    pub place_from_ray: Mat3,
}

/// How a picture lies on a screen.
#[derive(Clone, Copy)]
pub enum Mapping {
    Pinhole(Pinhole),
    /// From the centre of a sphere.
    Chart(Chart),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Light {
    Plain,
    /// Dims what gets more light than `dimmest`, to the power `evenness` (§7.3.1).
    Evened {
        dimmest: f32,
        evenness: f32,
    },
    /// As an observer sees the screen. `brightest` is shown as white.
    Observed {
        brightest: f32,
    },
}

/// Makes the picture of `lens` from one that lies on the screen.
#[derive(Clone)]
pub struct ProjectionWarp {
    pub shape: Shape,
    pub lens: Pinhole,
    pub source: Mapping,
    pub light: Light,
}

impl Pinhole {
    fn new(origin: Vec3, ray_from_place: Mat3) -> Self {
        Self {
            origin,
            ray_from_place,
            place_from_ray: ray_from_place.inverse(),
        }
    }

    /// Its picture spans an upright rectangle about `centre`.
    pub fn through(origin: Vec3, centre: Vec3, half: Vec2) -> Self {
        let top_left = centre + vec3(-half.x, half.y, 0.0);
        Self::new(
            origin,
            Mat3::from_cols(
                2.0 * half.x * Vec3::X,
                -2.0 * half.y * Vec3::Y,
                top_left - origin,
            ),
        )
    }

    /// Looks at `target` with Y up. `slopes` are the tangents of half its angles.
    pub fn aimed(origin: Vec3, target: Vec3, slopes: Vec2) -> Self {
        let back = (origin - target).normalize_or(Vec3::Z);
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        let ahead = Self::through(Vec3::ZERO, Vec3::NEG_Z, slopes);
        Self::new(
            origin,
            Mat3::from_cols(right, back.cross(right), back) * ahead.ray_from_place,
        )
    }

    /// The same, with each place of its picture moved by a homography.
    pub fn moved(&self, homography: Mat3) -> Self {
        Self::new(self.origin, self.ray_from_place * homography.inverse())
    }

    pub fn ray(&self, place: Vec2) -> Vec3 {
        self.ray_from_place * place.extend(1.0)
    }

    pub fn place(&self, point: Vec3) -> Vec2 {
        let place = self.place_from_ray * (point - self.origin);
        place.truncate() / place.z
    }

    /// The light that a projector puts on a unit of area. A pixel's cone is cos³θ as wide as one on
    /// the axis, so this is cos(incidence) / (r² cos³θ).
    fn irradiance(&self, hit: Hit) -> f32 {
        let way = hit.point - self.origin;
        hit.normal.dot(way).abs() / way.z.abs().powi(3)
    }

    /// The irradiance that `share` of the pixels on the screen stay under.
    pub fn irradiance_quantile(&self, shape: &Shape, share: f32) -> f32 {
        const SIDE: u16 = 24;
        let places = (0..SIDE * SIDE)
            .map(|i| (vec2((i % SIDE).into(), (i / SIDE).into()) + 0.5) / f32::from(SIDE));
        let hits = places.filter_map(|place| shape.hit(self.origin, self.ray(place)));
        let mut levels: Vec<f32> = hits.map(|hit| self.irradiance(hit)).collect();
        levels.sort_by(f32::total_cmp);
        // Between two samples, or it would jump as the projector moves.
        let middle = share * levels.len() as f32;
        let weights =
            (0..levels.len()).map(|i| (1.0 - (i as f32 - middle).abs() / f32::from(SIDE)).max(0.0));
        let (sum, total) = levels
            .iter()
            .zip(weights)
            .fold((0.0, 0.0), |(sum, total), (level, weight)| {
                (sum + weight * level, total + weight)
            });
        if total > 0.0 { sum / total } else { 1.0 }
    }
}

impl Mapping {
    fn place(&self, point: Vec3) -> Option<Vec2> {
        match self {
            Self::Pinhole(pinhole) => Some(pinhole.place(point)),
            Self::Chart(chart) => {
                let place = chart.place(point);
                chart
                    .holds(place)
                    .then(|| place / (vec2(chart.spread.aspect(), 1.0) * HEIGHT_POINTS))
            }
        }
    }
}

pub fn is_in_picture(place: &Vec2) -> bool {
    place.min_element() >= 0.0 && place.max_element() <= 1.0
}

impl ProjectionWarp {
    pub fn is_observed(&self) -> bool {
        matches!(self.light, Light::Observed { .. })
    }

    /// The pixel method (§4.1): the place in the source that a place in the result shows, unless that is black.
    pub fn source_of(&self, place: Vec2) -> Option<Vec2> {
        let (origin, ray) = (self.lens.origin, self.lens.ray(place));
        let hit = if self.is_observed() {
            self.shape.hit_in_cutaway(origin, ray)
        } else {
            self.shape.hit(origin, ray)
        };
        self.source.place(hit?.point).filter(is_in_picture)
    }

    /// The vertex method (§4.2): where a place in the source goes. Only a hollow screen moves it.
    pub fn result_of(&self, place: Vec2) -> Vec2 {
        match (&self.shape, &self.source) {
            (Shape::Hollow(hollow), Mapping::Pinhole(viewer)) => self
                .lens
                .place(hollow.landing(viewer.origin, viewer.ray(place))),
            _ => place,
        }
    }
}

/// The homography that takes a picture's corners to these: top left, top right, bottom right and
/// bottom left. `None` unless they make a convex shape.
pub fn homography(corners: [Vec2; 4]) -> Option<Mat3> {
    let turn = |i: usize| {
        (corners[(i + 1) % 4] - corners[i]).perp_dot(corners[(i + 2) % 4] - corners[(i + 1) % 4])
    };
    let [origin, right, far, down] = corners.map(|corner| corner.extend(1.0));
    // The weights make right + down − origin, the image of (1, 1, 1), equal to the far corner.
    let weights = Mat3::from_cols(right, down, -origin).inverse() * far;
    let origin = weights.z * origin;
    (0..4).all(|i| turn(i) > 1e-3).then(|| {
        Mat3::from_cols(
            weights.x * right - origin,
            weights.y * down - origin,
            origin,
        )
    })
}
