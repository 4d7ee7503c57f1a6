//! Wide views: the fisheye and the equirectangular projection of a sphere around the viewer.
//!
//! `screen_geometry.wgsl` has the same two projections, and must agree with this file.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Quat, Vec2, Vec3, vec2, vec3};

use super::{HEIGHT_POINTS, MARGIN_POINTS};

/// The kind of projection that a wide view uses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WideKind {
    /// A domemaster, which is an equidistant fisheye. The angles are in radians.
    Dome { aperture: f32, tilt: f32 },
    /// An equirectangular panorama: longitude across, and latitude up.
    Panorama,
}

/// A projection of the unit sphere around the viewer onto the picture. Vectors are in the eye's
/// axes.
#[derive(Clone, Copy, Debug)]
pub struct WideProjection {
    pub kind: WideKind,
    /// The eye's position inside the sphere.
    pub viewer: Vec3,
    /// The rotation that brings the middle of the projection to −Z.
    pub rotation: Quat,
    /// The middle of the projection in the picture, in points.
    pub centre: Vec2,
    /// The points in one radian.
    pub points_per_radian: f32,
    /// The central meridian: longitudes are given within half a turn of it.
    pub(super) meridian: f32,
}

impl WideKind {
    /// The picture's width over its height.
    pub fn aspect(self) -> f32 {
        if self == Self::Panorama { 2.0 } else { 1.0 }
    }
}

impl WideProjection {
    pub fn new(spread: WideKind, viewer: Vec3) -> Self {
        let (height_radians, turn) = match spread {
            WideKind::Dome { aperture, tilt } => {
                (aperture, Quat::from_rotation_x(tilt - FRAC_PI_2))
            }
            WideKind::Panorama => (PI, Quat::IDENTITY),
        };
        let centre = vec2(spread.aspect(), 1.0) * HEIGHT_POINTS / 2.0;
        Self {
            kind: spread,
            viewer,
            rotation: turn,
            centre,
            points_per_radian: HEIGHT_POINTS / height_radians,
            meridian: 0.0,
        }
    }

    pub(super) fn aspect(&self) -> f32 {
        self.kind.aspect()
    }

    /// The same projection with a panorama's seam opposite `position`. An object there stays in one
    /// piece, and may run over the picture's edge.
    pub(super) fn centred_on(self, position: Vec3) -> Self {
        Self {
            meridian: position.x.atan2(-position.z),
            ..self
        }
    }

    /// The width after which the picture repeats, if it does.
    pub fn period(&self) -> Option<f32> {
        (self.kind == WideKind::Panorama).then_some(TAU * self.points_per_radian)
    }

    /// Where the eye sees a unit `direction`, in points.
    pub fn project(&self, direction: Vec3) -> Vec2 {
        // Intersect the ray from the viewer with the unit sphere.
        let along = self.viewer.dot(direction);
        let distance = (along * along + 1.0 - self.viewer.length_squared()).sqrt() - along;
        let on_sphere = self.rotation * (self.viewer + distance * direction);
        let angles = match self.kind {
            WideKind::Dome { .. } => {
                let sideways = on_sphere.truncate();
                let polar_angle = sideways.length().atan2(-on_sphere.z);
                sideways.normalize_or_zero() * polar_angle
            }
            WideKind::Panorama => {
                let longitude = on_sphere.x.atan2(-on_sphere.z);
                let latitude = on_sphere.y.atan2(on_sphere.x.hypot(on_sphere.z));
                let turns = ((longitude - self.meridian) / TAU).round();
                vec2(longitude - TAU * turns, latitude)
            }
        };
        self.centre + self.points_per_radian * angles * vec2(1.0, -1.0)
    }

    /// The unit direction that is seen at `screen`. It is the inverse of [`Self::project`].
    pub fn unproject(&self, screen: Vec2) -> Vec3 {
        let angles = (screen - self.centre) * vec2(1.0, -1.0) / self.points_per_radian;
        let on_sphere = match self.kind {
            WideKind::Dome { .. } => {
                let polar_angle = angles.length();
                (angles.normalize_or_zero() * polar_angle.sin()).extend(-polar_angle.cos())
            }
            WideKind::Panorama => vec3(
                angles.x.sin() * angles.y.cos(),
                angles.y.sin(),
                -angles.x.cos() * angles.y.cos(),
            ),
        };
        (self.rotation.inverse() * on_sphere - self.viewer).normalize()
    }

    /// Whether `screen` lies on the sphere's image, and not in a domemaster's corner.
    pub fn contains(&self, screen: Vec2) -> bool {
        match self.kind {
            WideKind::Dome { aperture, .. } => {
                screen.distance(self.centre) <= self.points_per_radian * aperture / 2.0
            }
            WideKind::Panorama => true,
        }
    }

    /// Whether `screen` is near a fisheye's singularity: the one point behind it is spread over a
    /// whole circle.
    pub(super) fn is_singular_at(&self, screen: Vec2) -> bool {
        const NEARLY_BEHIND: f32 = 0.985 * PI;
        self.kind != WideKind::Panorama
            && screen.distance(self.centre) > self.points_per_radian * NEARLY_BEHIND
    }

    /// Whether any of a sphere can be in the picture or its margin.
    pub(super) fn may_show_sphere(&self, centre: Vec3, radius: f32) -> bool {
        let WideKind::Dome { aperture, .. } = self.kind else {
            return true;
        };
        let (direction, distance) = centre.normalize_and_length();
        // From off the centre, an angle covers at most this many times as much of the sphere.
        let max_stretch =
            (1.0 + self.viewer.length()) / (1.0 - self.viewer.length_squared()).sqrt();
        let angular_radius = (radius / distance).asin();
        let limit_points = self.points_per_radian * (aperture / 2.0 + max_stretch * angular_radius)
            + MARGIN_POINTS;
        radius >= distance || self.project(direction).distance(self.centre) <= limit_points
    }
}
