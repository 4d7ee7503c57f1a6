//! Shadow maps. They are drawn on the CPU, because hatching and SVG follow them as basecoats do.

use glam::{UVec2, Vec2, Vec3, Vec4, Vec4Swizzles, vec2};

use crate::engine::camera::{Eye, HEIGHT_POINTS};
use crate::engine::lighting::Raster;
use crate::engine::scene::Occluders;

/// In texels, for a light's only view. Each of six has half of it.
const SIDE: u32 = 1280;
/// A place is tested this many texels off its surface, and as many towards the light.
const BIAS_TEXELS: f32 = 2.0;

pub struct ShadowMap {
    /// In the order of [`Eye::of_light`].
    pub views: Vec<(Eye, Raster<()>)>,
    /// The bias, where a view's w is 1.
    pub bias: f32,
}

impl ShadowMap {
    pub fn new(source: Vec4, occluders: &Occluders) -> Self {
        let eyes = Eye::of_light(source, occluders.sphere());
        let side = if eyes.len() == 1 { SIDE } else { SIDE / 2 };
        let bias = BIAS_TEXELS * eyes[0].point_size(1.0) * HEIGHT_POINTS / side as f32;
        let view = |eye: Eye| {
            (
                eye,
                Raster::new(&eye, UVec2::splat(side), &occluders.objects, |_, _| ()),
            )
        };
        Self {
            views: eyes.into_iter().map(view).collect(),
            bias,
        }
    }

    /// The share of the light that gets to a place, filtered by a quadratic B-spline.
    pub fn light_at(&self, position: Vec3, normal: Vec3, to_lamp: Vec3) -> f32 {
        let axis = to_lamp.abs().max_position();
        let (eye, raster) =
            &self.views[(2 * axis + usize::from(to_lamp[axis] > 0.0)) % self.views.len()];
        let bias = self.bias * (eye.clip_from_scene * position.extend(1.0)).w;
        let clip = eye.clip_from_scene * (position + bias * (normal + to_lamp)).extend(1.0);
        let texel = (clip.xy() / clip.w * vec2(0.5, -0.5) + 0.5) * raster.size.as_vec2();
        let within: Vec2 = texel - texel.floor();
        let [before, after] = [1.0 - within, within].map(|share| share * share / 2.0);
        let weights = [before, 1.0 - before - after, after];
        let tap = |[x, y]: [usize; 2]| {
            let is_lit = raster.at(texel + vec2(x as f32, y as f32) - 1.0).0 >= clip.z / clip.w;
            weights[x].x * weights[y].y * f32::from(is_lit)
        };
        (0..9).map(|index| tap([index % 3, index / 3])).sum()
    }
}
