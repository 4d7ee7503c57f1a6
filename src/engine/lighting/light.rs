//! The lights of a frame, and the diffuse shading model. `lighting.wgsl` does the same on the GPU.

use std::sync::Arc;

use glam::{FloatExt, Vec3, Vec4, Vec4Swizzles};

use super::shadow_map::{ShadowCache, ShadowMap};
use super::shadow_views::{self, LightViews, ShadowAudience};
use crate::base::diagnostic::Diagnostic;
use crate::engine::camera::Eye;
use crate::engine::look::{Group, Light, Look, Moment};
use crate::engine::scene::{Bounds, Occluders, PlacedDevice, asset, orbit};

/// The most lights that can have a position or cast shadows. Further ones shine as directional.
pub const MAX_LIGHTS: usize = 8;
/// The most lights that can cast shadows.
const MAX_SHADOWS: usize = 4;
/// With the maps of the whole scene, this many cascades fit a texture that every GPU can hold.
const MAX_CASCADES_OF_ALL_LIGHTS: usize = 12;
/// In shadow, n·l is capped at this value plus [`SHADOW_COSINE_SLOPE`] times itself.
const SHADOW_COSINE: f32 = -0.38;
/// The fraction of n·l that survives in shadow, so that form still shows there.
const SHADOW_COSINE_SLOPE: f32 = 0.25;
/// A shadow-casting light fades in up to this n·l. A shadow map is unreliable where it only grazes.
const TERMINATOR_COSINE: f32 = 0.25;

/// One point light or directional light in the scene.
#[derive(Clone)]
pub struct SceneLight {
    /// The light's position or, with w = 0, the unit direction to it.
    pub source: Vec4,
    pub intensity: f32,
    /// One over the distance at which the light is half as bright.
    pub falloff: f32,
    pub casts_shadows: bool,
    pub shadow_map: Option<Arc<ShadowMap>>,
}

/// All the light in one frame.
///
/// Shading is wrapped diffuse (half-Lambert), I·(1 + n·l)/2, so that the far side has form too.
/// That is linear in n, so all directional lights without shadows add up to `ambient +
/// direction·n`.
#[derive(Clone, Default)]
pub struct Lighting {
    /// The sum of I·l/2 over the directional lights without shadows.
    pub direction: Vec3,
    /// The sum of I/2 over the same lights.
    pub ambient: f32,
    /// The lights that are not in those sums.
    pub separate_lights: Vec<SceneLight>,
}

impl Lighting {
    /// Sums the lights that can be summed, and renders the shadow maps of the others. `cache` comes
    /// in as the previous frame's, and is left as this one's.
    pub fn new(
        lights: &[SceneLight],
        audience: ShadowAudience,
        occluders: &Occluders,
        cache: &mut ShadowCache,
    ) -> Self {
        let casting = lights.iter().filter(|light| light.casts_shadows).count();
        let mut regions = Vec::new();
        if casting == 0 {
            *cache = ShadowCache::default();
        } else {
            *cache = cache.for_objects(&occluders.objects);
            regions = shadow_views::regions(audience, occluders);
            regions.truncate(MAX_CASCADES_OF_ALL_LIGHTS / casting.min(MAX_SHADOWS));
        }
        let mut lighting = Self::default();
        let mut shadow_count = 0;
        for light in lights {
            let gets_shadow_map = light.casts_shadows && shadow_count < MAX_SHADOWS;
            let needs_own_term = gets_shadow_map || light.has_position();
            if needs_own_term && lighting.separate_lights.len() < MAX_LIGHTS {
                let shadows = gets_shadow_map.then(|| {
                    let views = LightViews::new(light.source, &regions, occluders);
                    Arc::new(ShadowMap::new(&views, occluders, cache))
                });
                shadow_count += usize::from(gets_shadow_map);
                lighting.separate_lights.push(SceneLight {
                    shadow_map: shadows,
                    ..light.clone()
                });
            } else {
                lighting.direction +=
                    light.source.xyz().normalize_or_zero() * light.intensity / 2.0;
                lighting.ambient += light.intensity / 2.0;
            }
        }
        cache.keep(lighting.shadow_maps());
        lighting
    }

    pub fn shadow_maps(&self) -> impl Iterator<Item = &ShadowMap> {
        let lights = self.separate_lights.iter();
        lights.filter_map(|light| light.shadow_map.as_deref())
    }

    /// A warning, if more of `lights` cast shadows or have a position than the limits allow.
    pub fn limit_warning(lights: &[SceneLight]) -> Option<Diagnostic> {
        let casting = lights.iter().filter(|light| light.casts_shadows).count();
        let unsummable = lights
            .iter()
            .filter(|light| light.casts_shadows || light.has_position())
            .count();
        let message = if casting > MAX_SHADOWS {
            format!(
                "only {MAX_SHADOWS} lights can cast shadows, but {casting} have shadows on, so the others cast none"
            )
        } else if unsummable > MAX_LIGHTS {
            format!(
                "only {MAX_LIGHTS} lights can have a position or cast shadows, so the others shine as directional lights"
            )
        } else {
            return None;
        };
        Some(Diagnostic::warning(message))
    }

    /// The brightness of a point on a surface, given in scene space.
    pub fn brightness(&self, position: Vec3, unit_normal: Vec3) -> f32 {
        let separate: f32 = self
            .separate_lights
            .iter()
            .map(|light| light.brightness(position, unit_normal))
            .sum();
        self.ambient + self.direction.dot(unit_normal) + separate
    }
}

impl SceneLight {
    fn has_position(&self) -> bool {
        self.source.w != 0.0
    }

    fn brightness(&self, position: Vec3, normal: Vec3) -> f32 {
        let (to_light, distance) =
            (self.source.xyz() - self.source.w * position).normalize_and_length();
        let mut cosine = normal.dot(to_light);
        if let Some(map) = &self.shadow_map {
            let terminator_fade = (cosine / TERMINATOR_COSINE).clamp(0.0, 1.0);
            let lit_fraction = if terminator_fade > 0.0 {
                terminator_fade * map.visibility(position, normal, to_light)
            } else {
                0.0
            };
            let shadowed_cosine = cosine.min(SHADOW_COSINE + SHADOW_COSINE_SLOPE * cosine);
            cosine = shadowed_cosine.lerp(cosine, lit_fraction);
        }
        let attenuation = 1.0 + (distance * self.falloff).powi(2);
        self.intensity * (1.0 + cosine) / 2.0 / attenuation
    }
}

/// The lights that are on at `moment`, as yet without their shadow maps.
///
/// A light of the look that selects several of `model_lights` becomes one light for each.
pub fn lights(
    look: &Look,
    moment: Moment,
    eye: &Eye,
    model_lights: &[PlacedDevice<asset::ModelLight>],
    bounds: Bounds,
) -> Vec<SceneLight> {
    let mut lights = Vec::new();
    for name in look.defined_names(Group::Light) {
        let settings: Light = look.read(Some(name), moment);
        let selected = match &settings.from_model {
            Some(pick) => pick.select(model_lights, |light| Some(&light.name)),
            None => &[],
        };
        let sources = model_sources(selected, bounds)
            .unwrap_or_else(|| vec![(scripted_source(&settings, eye, bounds), 1.0)]);
        for (source, fraction) in sources {
            let intensity = settings.intensity * fraction;
            if intensity > 0.0 && source.is_finite() {
                lights.push(SceneLight {
                    source,
                    intensity,
                    falloff: settings.reach.map_or(0.0, |reach| source.w / reach),
                    casts_shadows: settings.shadows,
                    shadow_map: None,
                });
            }
        }
    }
    lights
}

/// The position or direction that a light's settings give. A direction follows the eye unless
/// fixed.
fn scripted_source(settings: &Light, eye: &Eye, bounds: Bounds) -> Vec4 {
    let direction = orbit(settings.orbit) * Vec3::Z;
    match settings.position {
        Some(position) => bounds.sphere.to_unit(position).extend(1.0),
        None if settings.fixed => direction.extend(0.0),
        None => eye.scene_from_eye.transform_vector3(direction).extend(0.0),
    }
}

/// The position or direction of each of a model's lights, with its fraction of their illuminance at
/// the scene's centre. `None` if there are no lights.
fn model_sources(
    lights: &[PlacedDevice<asset::ModelLight>],
    bounds: Bounds,
) -> Option<Vec<(Vec4, f32)>> {
    let sources: Vec<(Vec4, f64)> = lights
        .iter()
        .map(|light| source_and_lux(light, bounds))
        .collect();
    let total_lux: f64 = sources.iter().map(|(_, lux)| lux).sum();
    if sources.is_empty() {
        return None;
    }
    if !total_lux.is_normal() {
        return Some(Vec::new());
    }
    let fractions = sources
        .into_iter()
        .map(|(source, lux)| (source, (lux / total_lux) as f32));
    Some(fractions.collect())
}

/// A model's light as a position or direction, with its illuminance at the scene's centre.
fn source_and_lux(light: &PlacedDevice<asset::ModelLight>, bounds: Bounds) -> (Vec4, f64) {
    let intensity = light.device.intensity;
    if light.device.is_directional {
        let to_light = light.world_from_device.matrix3.z_axis.normalize_or_zero();
        return (to_light.as_vec3().extend(0.0), intensity);
    }
    let position = light.world_from_device.translation;
    // The floor keeps a light at the very centre from drowning all the others.
    let distance = position
        .distance(bounds.sphere.centre)
        .max(bounds.sphere.radius / 10.0);
    let source = bounds.sphere.to_unit(position).extend(1.0);
    (source, intensity / (distance * distance))
}
