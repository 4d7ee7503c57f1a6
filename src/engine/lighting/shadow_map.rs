//! Shadow maps. They are drawn on the CPU, because hatching and SVG follow them as basecoats do.

use glam::{UVec2, Vec3, Vec4, Vec4Swizzles, vec2};

use super::Raster;
use crate::engine::camera::{Eye, HEIGHT_POINTS};
use crate::engine::scene::Occluders;

/// The side of a single shadow map, in texels. Each face of a cubemap has half of it.
const RESOLUTION: u32 = 1280;
/// Against shadow acne, a point is tested this many texels along its normal, and as many towards
/// the light.
const BIAS_TEXELS: f32 = 2.0;

/// The depth of the scene as one light sees it: a single map, or a cubemap for a nearby point
/// light.
pub struct ShadowMap {
    /// One view, or the six faces of a cubemap in the order of [`Eye::shadow_views`].
    pub views: Vec<(Eye, Raster<()>)>,
    /// The bias as a length in the scene, where a view's clip-space w is 1.
    pub bias: f32,
}

impl ShadowMap {
    /// Renders the map for a light whose `source` is a position or, with w = 0, a direction.
    pub fn new(source: Vec4, occluders: &Occluders) -> Self {
        let eyes = Eye::shadow_views(source, occluders.bounding_sphere());
        let side = if eyes.len() == 1 {
            RESOLUTION
        } else {
            RESOLUTION / 2
        };
        let bias = BIAS_TEXELS * eyes[0].point_size(1.0) * HEIGHT_POINTS / side as f32;
        let render = |eye: Eye| {
            let depths = Raster::new(&eye, UVec2::splat(side), &occluders.objects, |_, _| ());
            (eye, depths)
        };
        Self {
            views: eyes.into_iter().map(render).collect(),
            bias,
        }
    }

    /// The fraction of the light that reaches a point. This is percentage-closer filtering (PCF)
    /// over 3×3 texels, weighted by a quadratic B-spline.
    pub fn visibility(&self, position: Vec3, normal: Vec3, to_light: Vec3) -> f32 {
        let major_axis = to_light.abs().max_position();
        let cube_face = 2 * major_axis + usize::from(to_light[major_axis] > 0.0);
        let (eye, depths) = &self.views[cube_face % self.views.len()];

        let bias = self.bias * (eye.clip_from_scene * position.extend(1.0)).w;
        let biased = position + bias * (normal + to_light);
        let clip = eye.clip_from_scene * biased.extend(1.0);
        let depth = clip.z / clip.w;
        let texel = (clip.xy() / clip.w * vec2(0.5, -0.5) + 0.5) * depths.size.as_vec2();

        let fraction = texel - texel.floor();
        let [before, after] = [1.0 - fraction, fraction].map(|t| t * t / 2.0);
        let weights = [before, 1.0 - before - after, after];
        let tap = |x: usize, y: usize| {
            let (nearest_depth, ()) = depths.at(texel + vec2(x as f32, y as f32) - 1.0);
            weights[x].x * weights[y].y * f32::from(nearest_depth <= depth)
        };
        (0..9).map(|index| tap(index % 3, index / 3)).sum()
    }
}
