//! Renders a drawing as layers for compositing.
//!
//! The layers of colour come from pictures that the GPU draws (`colors`). Depth, normals, shadows and
//! the surfaces' part of the mattes come from the CPU's rasterizer (`geometry`).

mod colors;
mod geometry;

use std::collections::BTreeSet;

use glam::UVec2;
use image::{GrayImage, Luma, RgbaImage};

pub use colors::{BlendSpace, COLOR_LAYERS, ColorLayers};
pub use geometry::PixelSurface;

use crate::engine::drawing::{Drawing, Medium};
use crate::engine::look::Name;

/// The most pixels of a picture with layers. It allows for 8K, and takes about 3 GB.
pub const MAX_LAYERED_PIXELS: u64 = 36_000_000;

/// A function that renders a drawing at the picture's size.
pub type Rasterize<'a> = dyn FnMut(&Drawing) -> anyhow::Result<RgbaImage> + 'a;

/// The objects that one matte covers.
pub struct MatteRequest {
    pub name: Name,
    pub objects: BTreeSet<Name>,
}

/// A picture with all its layers.
pub struct LayeredPicture {
    pub colors: ColorLayers,
    /// What each pixel's centre shows, row by row.
    pub surfaces: Vec<Option<PixelSurface>>,
    /// The least and the greatest depth that the scene's bounding sphere has, in the world's units.
    pub depth_range: [f32; 2],
    pub mattes: Vec<(Name, GrayImage)>,
}

impl LayeredPicture {
    /// `picture` is the finished picture of `drawing`, whose display must be plain.
    pub fn new(
        drawing: &Drawing,
        picture: RgbaImage,
        mattes: &[MatteRequest],
        rasterize: &mut Rasterize,
    ) -> anyhow::Result<Self> {
        let size = UVec2::from(picture.dimensions());
        let drawing = without_history(drawing);
        let colors = ColorLayers::new(&drawing, picture, rasterize)?;

        let mut finished_mattes = Vec::new();
        let coverages = geometry::coverages(&drawing, size, mattes);
        for (request, coverage) in mattes.iter().zip(coverages) {
            let is_own = |medium: &Medium| request.objects.contains(&medium.object);
            let own_ink = rasterize(&only_strokes(&drawing, is_own))?;
            // A surface shows where no ink lies over it, and the objects' own ink counts everywhere.
            let matte = GrayImage::from_fn(size.x, size.y, |x, y| {
                let bare = f32::from(coverage[(x, y)][0]) * (1.0 - colors.ink_alpha(x, y));
                Luma([own_ink[(x, y)][3].saturating_add(bare.round() as u8)])
            });
            finished_mattes.push((request.name.clone(), matte));
        }
        Ok(Self {
            colors,
            surfaces: geometry::surface_samples(&drawing, size),
            depth_range: geometry::depth_range(&drawing),
            mattes: finished_mattes,
        })
    }

    pub fn size(&self) -> UVec2 {
        self.colors.picture().dimensions().into()
    }
}

/// The drawing without what earlier frames and the stage add to it. That ends up in the top layer.
fn without_history(drawing: &Drawing) -> Drawing {
    let mut drawing = drawing.clone();
    drawing.post_process.dissolve = None;
    drawing.post_process.caption = None;
    if let Some(effects) = &mut drawing.post_process.effects {
        effects.trail = 0.0;
    }
    drawing
}

/// The drawing with nothing but some of its strokes, on a transparent page.
fn only_strokes(drawing: &Drawing, is_kept: impl Fn(&Medium) -> bool) -> Drawing {
    let mut drawing = drawing.clone();
    drawing.clear_page();
    drawing.make_holdouts();
    drawing.retain_strokes(is_kept);
    drawing
}
