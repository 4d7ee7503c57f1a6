//! Shadow maps. They are drawn on the CPU, because hatching and SVG follow them as basecoats do.

use std::sync::Arc;

use glam::{UVec2, Vec3, Vec4Swizzles, vec2};
use rayon::prelude::*;

use super::Raster;
use super::shadow_views::{LightViews, RESOLUTION, ShadowRegion, cube_face};
use crate::engine::camera::{Eye, HEIGHT_POINTS};
use crate::engine::scene::{Occluders, PosedMesh};

/// Against shadow acne, a point is tested this many texels along its normal, and as many towards
/// the light.
const BIAS_TEXELS: f32 = 2.0;

/// The depth of the scene in each of the [`LightViews`] of one light.
pub struct ShadowMap {
    pub cascades: Vec<(ShadowRegion, Arc<ShadowImage>)>,
    pub whole: Vec<Arc<ShadowImage>>,
}

/// The depth of the scene in one view.
pub struct ShadowImage {
    pub eye: Eye,
    pub depths: Raster<()>,
    /// The bias as a length in the scene, where the view's clip-space w is 1.
    pub bias: f32,
}

/// The shadow images of one frame, and the objects that they show. A later frame reuses each whose
/// view is the same, unless an object has changed.
#[derive(Clone, Default)]
pub struct ShadowCache {
    objects: Arc<[PosedMesh]>,
    images: Vec<Arc<ShadowImage>>,
}

impl ShadowCache {
    /// The part of this cache that holds for `objects`.
    pub(super) fn for_objects(&self, objects: &[PosedMesh]) -> Self {
        let mut pairs = self.objects.iter().zip(objects);
        if self.objects.len() == objects.len() && pairs.all(|(old, new)| old.is_same_as(new)) {
            return self.clone();
        }
        Self {
            objects: objects.into(),
            images: Vec::new(),
        }
    }

    /// Replaces the images with those of `maps`.
    pub(super) fn keep<'a>(&mut self, maps: impl Iterator<Item = &'a ShadowMap>) {
        self.images = maps.flat_map(ShadowMap::images).cloned().collect();
    }

    fn get_or_draw(&self, eye: &Eye, side: u32, occluders: &Occluders) -> Arc<ShadowImage> {
        let has_view = |image: &&Arc<ShadowImage>| {
            image.eye.clip_from_scene == eye.clip_from_scene && image.depths.size.x == side
        };
        let known = self.images.iter().find(has_view).cloned();
        known.unwrap_or_else(|| ShadowImage::new(eye, side, occluders).into())
    }
}

impl ShadowMap {
    pub fn new(views: &LightViews, occluders: &Occluders, cache: &ShadowCache) -> Self {
        let is_cubemap = views.whole.len() > 1;
        let side = if is_cubemap {
            RESOLUTION / 2
        } else {
            RESOLUTION
        };
        let cascade =
            |(region, eye): &(_, Eye)| (*region, cache.get_or_draw(eye, RESOLUTION, occluders));
        let whole = |eye: &Eye| cache.get_or_draw(eye, side, occluders);
        Self {
            cascades: views.cascades.par_iter().map(cascade).collect(),
            whole: views.whole.par_iter().map(whole).collect(),
        }
    }

    /// The cascades from the finest, and then the images of the whole scene.
    pub fn images(&self) -> impl Iterator<Item = &Arc<ShadowImage>> {
        let cascades = self.cascades.iter().map(|(_, image)| image);
        cascades.chain(&self.whole)
    }

    /// The fraction of the light that reaches a point, by the finest images that hold it.
    pub fn visibility(&self, position: Vec3, normal: Vec3, to_light: Vec3) -> f32 {
        let mut lit = 0.0;
        let mut undecided = 1.0;
        for (region, image) in &self.cascades {
            let weight = undecided * region.weight(position);
            if weight > 0.0 {
                lit += weight * image.visibility(position, normal, to_light);
                undecided -= weight;
            }
            if undecided == 0.0 {
                return lit;
            }
        }
        let whole = &self.whole[cube_face(to_light) % self.whole.len()];
        lit + undecided * whole.visibility(position, normal, to_light)
    }
}

impl ShadowImage {
    fn new(eye: &Eye, side: u32, occluders: &Occluders) -> Self {
        Self {
            eye: *eye,
            depths: Raster::new(eye, UVec2::splat(side), &occluders.objects, |_, _| ()),
            bias: BIAS_TEXELS * eye.point_size(1.0) * HEIGHT_POINTS / side as f32,
        }
    }

    /// The fraction of the light that reaches a point. This is percentage-closer filtering (PCF)
    /// over 3×3 texels, weighted by a quadratic B-spline.
    fn visibility(&self, position: Vec3, normal: Vec3, to_light: Vec3) -> f32 {
        let Self { eye, depths, .. } = self;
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
