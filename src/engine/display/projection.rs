//! The projection warp: one ray–screen intersection, which serves both of Chelliah's methods and
//! the simulator.
//!
//! Two pictures are related through the screen: a uv in one gives a ray, the ray meets the screen,
//! and that point has a uv in the other.

use glam::{Mat3, Vec2, Vec3, vec2, vec3};

use super::surface::{ScreenHit, ScreenShape};
use crate::engine::camera::{HEIGHT_POINTS, WideProjection};

/// A pinhole camera in display space: a projector or an eye.
#[derive(Clone, Copy)]
pub struct Pinhole {
    pub origin: Vec3,
    /// Takes (u, v, 1) to the direction of the ray through that uv.
    pub ray_from_uv: Mat3,
    pub uv_from_ray: Mat3,
}

/// How a picture is mapped onto a screen.
#[derive(Clone, Copy)]
pub enum ScreenMapping {
    Pinhole(Pinhole),
    /// A fisheye or a panorama, from the centre of a sphere.
    Chart(WideProjection),
}

/// How a warp changes brightness, according to the projector's irradiance on the screen.
#[derive(Clone, Copy, PartialEq)]
pub enum LightCorrection {
    /// Brightness is left as it is.
    Plain,
    /// Dims what gets more light than `dimmest`, by their ratio to the power `evenness` (§7.3.1).
    Evened { dimmest: f32, evenness: f32 },
    /// Shows the screen as an observer sees it, with the irradiance `brightest` as white.
    Observed { brightest: f32 },
}

/// A warp that makes the picture of `lens` from a source picture that lies on the screen.
#[derive(Clone)]
pub struct ProjectionWarp {
    pub shape: ScreenShape,
    /// The projector or, in the simulator, the observer.
    pub lens: Pinhole,
    pub source: ScreenMapping,
    pub light: LightCorrection,
}

impl Pinhole {
    fn new(origin: Vec3, ray_from_uv: Mat3) -> Self {
        Self {
            origin,
            ray_from_uv,
            uv_from_ray: ray_from_uv.inverse(),
        }
    }

    /// A pinhole whose picture spans a rectangle about `centre`, parallel to the plane z = 0.
    pub fn through_rectangle(origin: Vec3, centre: Vec3, half_size: Vec2) -> Self {
        let top_left = centre + vec3(-half_size.x, half_size.y, 0.0);
        let across = 2.0 * half_size.x * Vec3::X;
        let down = -2.0 * half_size.y * Vec3::Y;
        Self::new(origin, Mat3::from_cols(across, down, top_left - origin))
    }

    /// A pinhole that looks at `target` with Y up. `slopes` are the tangents of its half-angles.
    pub fn look_at(origin: Vec3, target: Vec3, slopes: Vec2) -> Self {
        let back = (origin - target).normalize_or(Vec3::Z);
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        let rotation = Mat3::from_cols(right, back.cross(right), back);
        let unrotated = Self::through_rectangle(Vec3::ZERO, Vec3::NEG_Z, slopes);
        Self::new(origin, rotation * unrotated.ray_from_uv)
    }

    /// The same pinhole, with each uv of its picture moved by a homography.
    pub fn with_homography(&self, homography: Mat3) -> Self {
        Self::new(self.origin, self.ray_from_uv * homography.inverse())
    }

    /// The direction, not normalized, of the ray through a uv.
    pub fn ray(&self, uv: Vec2) -> Vec3 {
        self.ray_from_uv * uv.extend(1.0)
    }

    /// The uv at which a point appears.
    pub fn project(&self, point: Vec3) -> Vec2 {
        let homogeneous = self.uv_from_ray * (point - self.origin);
        homogeneous.truncate() / homogeneous.z
    }

    /// The light that a projector puts on a unit of area. A pixel's cone is cos³θ as wide as one on
    /// the axis, so this is cos(incidence) / (r² cos³θ).
    fn irradiance(&self, hit: ScreenHit) -> f32 {
        let to_hit = hit.point - self.origin;
        hit.normal.dot(to_hit).abs() / to_hit.z.abs().powi(3)
    }

    /// The irradiance that `fraction` of the pixels on the screen stay under.
    pub fn irradiance_quantile(&self, shape: &ScreenShape, fraction: f32) -> f32 {
        const GRID_SIDE: u16 = 24;
        let side = f32::from(GRID_SIDE);
        let mut samples = Vec::new();
        for row in 0..GRID_SIDE {
            for column in 0..GRID_SIDE {
                let uv = (vec2(column.into(), row.into()) + 0.5) / side;
                if let Some(hit) = shape.hit(self.origin, self.ray(uv)) {
                    samples.push(self.irradiance(hit));
                }
            }
        }
        samples.sort_by(f32::total_cmp);

        // A single sample would jump as the projector moves, so a tent filter averages its
        // neighbours.
        let target_rank = fraction * samples.len() as f32;
        let mut weighted_sum = 0.0;
        let mut total_weight = 0.0;
        for (rank, sample) in samples.iter().enumerate() {
            let weight = (1.0 - (rank as f32 - target_rank).abs() / side).max(0.0);
            weighted_sum += weight * sample;
            total_weight += weight;
        }
        if total_weight > 0.0 {
            weighted_sum / total_weight
        } else {
            1.0
        }
    }
}

impl ScreenMapping {
    /// The uv of the picture at a point on the screen. `None` outside a chart.
    fn uv_at(&self, point: Vec3) -> Option<Vec2> {
        match self {
            Self::Pinhole(pinhole) => Some(pinhole.project(point)),
            Self::Chart(chart) => {
                let in_points = chart.project(point);
                let size = vec2(chart.kind.aspect(), 1.0) * HEIGHT_POINTS;
                chart.contains(in_points).then(|| in_points / size)
            }
        }
    }
}

pub fn is_in_picture(uv: Vec2) -> bool {
    uv.min_element() >= 0.0 && uv.max_element() <= 1.0
}

impl ProjectionWarp {
    /// Whether this is the simulator's warp.
    pub fn is_observed(&self) -> bool {
        matches!(self.light, LightCorrection::Observed { .. })
    }

    /// The pixel method (§4.1), an inverse mapping: the uv in the source that a uv in the result
    /// shows. `None` where the result is black.
    pub fn source_uv(&self, uv: Vec2) -> Option<Vec2> {
        let direction = self.lens.ray(uv);
        let hit = if self.is_observed() {
            self.shape.hit_in_cutaway(self.lens.origin, direction)?
        } else {
            self.shape.hit(self.lens.origin, direction)?
        };
        let source = self.source.uv_at(hit.point)?;
        is_in_picture(source).then_some(source)
    }

    /// The vertex method (§4.2), a forward mapping: the uv in the result to which a uv in the
    /// source goes. Only a cylindrical screen moves it.
    pub fn result_uv(&self, uv: Vec2) -> Vec2 {
        match (&self.shape, &self.source) {
            (ScreenShape::Cylinder(screen), ScreenMapping::Pinhole(viewer)) => {
                let on_screen = screen.hit_or_opening_plane(viewer.origin, viewer.ray(uv));
                self.lens.project(on_screen)
            }
            _ => uv,
        }
    }
}
