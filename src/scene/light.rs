//! From the settings of the lights to the one term that shades everything.

use glam::{DVec3, Vec3};

use super::Bounds;
use super::asset::Lamp;
use super::camera::orbit;
use super::pose::Placed;
use crate::look::{Group, Light, Look, Moment};
use crate::screen::Eye;

/// All the lights as one. Each wraps around to the far side, as I·(1 + n·l)/2, so that shade has
/// form too; such terms add up to a single one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LitFrom {
    pub direction: Vec3,
    pub ambient: f32,
}

impl LitFrom {
    pub fn brightness(&self, unit_normal: Vec3) -> f32 {
        self.ambient + self.direction.dot(unit_normal)
    }
}

pub fn lights(look: &Look, moment: Moment, eye: &Eye, in_models: &[Placed<Lamp>], bounds: Bounds) -> LitFrom {
    let add = |sum: LitFrom, light: Light| {
        let lamps = light.from_model.map_or(&[][..], |pick| pick.among(in_models, |lamp| Some(&lamp.name)));
        let scripted = orbit(light.orbit) * Vec3::Z;
        let direction = mean_direction(lamps, bounds.sphere.centre).unwrap_or(if light.fixed {
            scripted
        } else {
            eye.scene_from_eye.transform_vector3(scripted)
        });
        LitFrom {
            direction: sum.direction + direction * light.intensity / 2.0,
            ambient: sum.ambient + light.intensity / 2.0,
        }
    };
    look.defined_names(Group::Light).map(|name| look.read(Some(name), moment)).fold(LitFrom::default(), add)
}

/// Each lamp counts by how brightly it lights `centre`.
fn mean_direction(lamps: &[Placed<Lamp>], centre: DVec3) -> Option<Vec3> {
    let (mut sum, mut total) = (DVec3::ZERO, 0.0);
    for Placed { world_from_device, device, .. } in lamps {
        let (direction, lux) = if device.is_directional {
            (world_from_device.matrix3.z_axis, device.intensity)
        } else {
            let to_lamp = world_from_device.translation - centre;
            (to_lamp, device.intensity / to_lamp.length_squared())
        };
        (sum, total) = (sum + direction.normalize_or_zero() * lux, total + lux);
    }
    Some((sum / total).as_vec3()).filter(|mean| mean.is_finite())
}
