//! Wide views: a sphere around the viewer, spread out flat. `venue.wgsl` has the twins of its two maps.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Quat, Vec2, Vec3, vec2, vec3};

use super::{HEIGHT_POINTS, MARGIN_POINTS};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spread {
    /// A domemaster, which is an equidistant fisheye. The angles are in radians.
    Dome { aperture: f32, tilt: f32 },
    /// Longitude and latitude.
    Panorama,
}

/// Vectors are in the eye's axes, and the sphere has a radius of 1.
#[derive(Clone, Copy, Debug)]
pub struct Chart {
    pub spread: Spread,
    /// The eye's place inside the sphere.
    pub viewer: Vec3,
    /// Brings the middle of the chart to −Z.
    pub turn: Quat,
    /// Where that middle is in the picture, and the points in a radian.
    pub centre: Vec2,
    pub scale: f32,
    /// Longitudes are given within half a turn of this one.
    pub(super) meridian: f32,
}

impl Spread {
    pub fn aspect(self) -> f32 {
        if self == Self::Panorama { 2.0 } else { 1.0 }
    }
}

impl Chart {
    pub fn new(spread: Spread, viewer: Vec3) -> Self {
        let (height, turn) = match spread {
            Spread::Dome { aperture, tilt } => (aperture, Quat::from_rotation_x(tilt - FRAC_PI_2)),
            Spread::Panorama => (PI, Quat::IDENTITY),
        };
        let centre = vec2(spread.aspect(), 1.0) * HEIGHT_POINTS / 2.0;
        Self {
            spread,
            viewer,
            turn,
            centre,
            scale: HEIGHT_POINTS / height,
            meridian: 0.0,
        }
    }

    pub(super) fn aspect(&self) -> f32 {
        self.spread.aspect()
    }

    /// A panorama that is cut open opposite `place`. What is there stays in one piece, and may run over an edge.
    pub(super) fn around(self, place: Vec3) -> Self {
        Self {
            meridian: place.x.atan2(-place.z),
            ..self
        }
    }

    /// The width after which the picture repeats, if it does.
    pub fn period(&self) -> Option<f32> {
        (self.spread == Spread::Panorama).then_some(TAU * self.scale)
    }

    /// Where the eye sees a unit `direction`, in points.
    pub fn place(&self, direction: Vec3) -> Vec2 {
        let along = self.viewer.dot(direction);
        let reach = (along * along + 1.0 - self.viewer.length_squared()).sqrt() - along;
        let on = self.turn * (self.viewer + reach * direction);
        let angles = match self.spread {
            Spread::Dome { .. } => {
                on.truncate().normalize_or_zero() * on.truncate().length().atan2(-on.z)
            }
            Spread::Panorama => {
                let longitude = on.x.atan2(-on.z);
                let turns = ((longitude - self.meridian) / TAU).round();
                vec2(longitude - TAU * turns, on.y.atan2(on.x.hypot(on.z)))
            }
        };
        self.centre + self.scale * angles * vec2(1.0, -1.0)
    }

    /// The inverse of [`Self::place`].
    pub fn direction(&self, place: Vec2) -> Vec3 {
        let angles = (place - self.centre) * vec2(1.0, -1.0) / self.scale;
        let on = match self.spread {
            Spread::Dome { .. } => {
                (angles.normalize_or_zero() * angles.length().sin()).extend(-angles.length().cos())
            }
            Spread::Panorama => vec3(
                angles.x.sin() * angles.y.cos(),
                angles.y.sin(),
                -angles.x.cos() * angles.y.cos(),
            ),
        };
        (self.turn.inverse() * on - self.viewer).normalize()
    }

    /// Whether a place is on the sphere's picture, and not in a domemaster's corner.
    pub fn holds(&self, place: Vec2) -> bool {
        match self.spread {
            Spread::Dome { aperture, .. } => {
                place.distance(self.centre) <= self.scale * aperture / 2.0
            }
            Spread::Panorama => true,
        }
    }

    /// A fisheye spreads the one point behind it over a whole circle.
    pub(super) fn is_torn_at(&self, place: Vec2) -> bool {
        const NEARLY_BEHIND: f32 = 0.985 * PI;
        self.spread != Spread::Panorama && place.distance(self.centre) > self.scale * NEARLY_BEHIND
    }

    /// Whether any of a sphere can be in the picture or its margin.
    pub(super) fn may_show(&self, centre: Vec3, radius: f32) -> bool {
        let (Spread::Dome { aperture, .. }, (direction, distance)) =
            (self.spread, centre.normalize_and_length())
        else {
            return true;
        };
        // From off the centre, an angle covers at most this many times as much of the sphere.
        let spreading = (1.0 + self.viewer.length()) / (1.0 - self.viewer.length_squared()).sqrt();
        let reach =
            self.scale * (aperture / 2.0 + spreading * (radius / distance).asin()) + MARGIN_POINTS;
        radius >= distance || self.place(direction).distance(self.centre) <= reach
    }
}
