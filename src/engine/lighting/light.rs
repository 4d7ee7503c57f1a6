//! From the settings of the lights to the brightness of a place. `lighting.wgsl` has the twin of that.

use std::sync::Arc;

use glam::{DVec3, Vec3, Vec4, Vec4Swizzles};

use super::shadow::ShadowMap;
use crate::base::diagnostic::Diagnostic;
use crate::engine::camera::Eye;
use crate::engine::look::{Group, Light, Look, Moment};
use crate::engine::scene::{Bounds, Occluders, Placed, asset, orbit};

/// Further point lights count as directional, and further lights cast no shadows.
pub const MAX_LAMPS: usize = 8;
const MAX_SHADOWS: usize = 4;
/// A place in shadow is lit as if its cosine to the light were no more than this, plus a share of its own.
const SHADOW_COSINE: f32 = -0.38;
const SHADOW_FORM: f32 = 0.25;
/// The light fully reaches a surface from this cosine on. A map cannot tell where it only grazes.
const TERMINATOR: f32 = 0.25;

/// One light in the scene.
#[derive(Clone)]
pub struct Lamp {
    /// Its place or, with w = 0, the unit direction to it.
    pub source: Vec4,
    pub intensity: f32,
    /// One over the distance at which it is half as bright.
    pub falloff: f32,
    pub casts_shadows: bool,
    pub shadows: Option<Arc<ShadowMap>>,
}

/// Each light wraps around to the far side, as I·(1 + n·l)/2, so that shade has form too. For plain
/// directional lights such terms add up to a single one.
#[derive(Clone, Default)]
pub struct Lighting {
    pub direction: Vec3,
    pub ambient: f32,
    /// The lights that are not in that sum.
    pub lamps: Vec<Lamp>,
}

impl Lighting {
    pub fn new(lamps: &[Lamp], occluders: &Occluders) -> Self {
        let mut lighting = Self::default();
        for lamp in lamps {
            let maps = lighting
                .lamps
                .iter()
                .filter(|lamp| lamp.shadows.is_some())
                .count();
            let casts = lamp.casts_shadows && maps < MAX_SHADOWS;
            if (casts || lamp.source.w != 0.0) && lighting.lamps.len() < MAX_LAMPS {
                let shadows = casts.then(|| ShadowMap::new(lamp.source, occluders).into());
                lighting.lamps.push(Lamp {
                    shadows,
                    ..lamp.clone()
                });
            } else {
                lighting.direction += lamp.source.xyz().normalize_or_zero() * lamp.intensity / 2.0;
                lighting.ambient += lamp.intensity / 2.0;
            }
        }
        lighting
    }

    /// A warning, if there are more of `lamps` than can cast shadows or have a position.
    pub fn over_limit(lamps: &[Lamp]) -> Option<Diagnostic> {
        let casting = lamps.iter().filter(|lamp| lamp.casts_shadows).count();
        let special = lamps
            .iter()
            .filter(|lamp| lamp.casts_shadows || lamp.source.w != 0.0)
            .count();
        let message = if casting > MAX_SHADOWS {
            format!(
                "{MAX_SHADOWS} lights can cast shadows, and {casting} ask to, so the others cast none"
            )
        } else if special > MAX_LAMPS {
            format!(
                "{MAX_LAMPS} lights can have a position or cast shadows, so the others shine as directional lights"
            )
        } else {
            return None;
        };
        Some(Diagnostic::warning(message))
    }

    pub fn brightness(&self, position: Vec3, unit_normal: Vec3) -> f32 {
        let lamps = self
            .lamps
            .iter()
            .map(|lamp| lamp.brightness(position, unit_normal));
        self.ambient + self.direction.dot(unit_normal) + lamps.sum::<f32>()
    }
}

impl Lamp {
    fn brightness(&self, position: Vec3, normal: Vec3) -> f32 {
        let (to_lamp, distance) =
            (self.source.xyz() - self.source.w * position).normalize_and_length();
        let mut cosine = normal.dot(to_lamp);
        if let Some(map) = &self.shadows {
            let risen = (cosine / TERMINATOR).clamp(0.0, 1.0);
            let lit = if risen > 0.0 {
                risen * map.light_at(position, normal, to_lamp)
            } else {
                0.0
            };
            cosine = glam::FloatExt::lerp(
                cosine.min(SHADOW_COSINE + SHADOW_FORM * cosine),
                cosine,
                lit,
            );
        }
        self.intensity * (1.0 + cosine) / 2.0 / (1.0 + (distance * self.falloff).powi(2))
    }
}

/// Those that are on, as yet without their shadow maps.
pub fn lamps(
    look: &Look,
    moment: Moment,
    eye: &Eye,
    in_models: &[Placed<asset::Lamp>],
    bounds: Bounds,
) -> Vec<Lamp> {
    let of_light = |light: Light| {
        let picked = light.from_model.as_ref().map_or(&[][..], |pick| {
            pick.among(in_models, |lamp| Some(&lamp.name))
        });
        let sources = sources_of(picked, bounds)
            .unwrap_or_else(|| vec![(scripted_source(&light, eye, bounds), 1.0)]);
        sources.into_iter().map(move |(source, share)| Lamp {
            source,
            intensity: light.intensity * share,
            falloff: light.reach.map_or(0.0, |reach| source.w / reach),
            casts_shadows: light.shadows,
            shadows: None,
        })
    };
    let lights = look
        .defined_names(Group::Light)
        .map(|name| look.read(Some(name), moment));
    lights
        .flat_map(of_light)
        .filter(|lamp| lamp.intensity > 0.0 && lamp.source.is_finite())
        .collect()
}

fn scripted_source(light: &Light, eye: &Eye, bounds: Bounds) -> Vec4 {
    let direction = orbit(light.orbit) * Vec3::Z;
    match light.position {
        Some(position) => bounds.sphere.fitted(position).extend(1.0),
        None if light.fixed => direction.extend(0.0),
        None => eye.scene_from_eye.transform_vector3(direction).extend(0.0),
    }
}

/// Each with its share of all the light that falls on the scene's centre.
fn sources_of(lamps: &[Placed<asset::Lamp>], bounds: Bounds) -> Option<Vec<(Vec4, f32)>> {
    let source = |Placed {
                      world_from_device,
                      device,
                      ..
                  }: &Placed<asset::Lamp>| {
        let (place, direction): (DVec3, _) = (
            world_from_device.translation,
            world_from_device.matrix3.z_axis,
        );
        if device.is_directional {
            (
                direction.normalize_or_zero().as_vec3().extend(0.0),
                device.intensity,
            )
        } else {
            let distance = place
                .distance(bounds.sphere.centre)
                .max(bounds.sphere.radius / 10.0);
            (
                bounds.sphere.fitted(place).extend(1.0),
                device.intensity / (distance * distance),
            )
        }
    };
    let sources: Vec<(Vec4, f64)> = lamps.iter().map(source).collect();
    let total: f64 = sources.iter().map(|(_, lux)| lux).sum();
    total.is_normal().then(|| {
        sources
            .into_iter()
            .map(|(source, lux)| (source, (lux / total) as f32))
            .collect()
    })
}
