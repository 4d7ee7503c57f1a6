//! Draws a picture that is too large for the GPU, one tile at a time.
//!
//! The shaders keep working in the pixels and points of the whole picture, and only the last step to
//! the target is shifted. A tile has an apron that is drawn and dropped, for the passes that read
//! nearby pixels. What paint needs from farther away comes from a small *overview* of the whole.

use glam::{Mat4, UVec2, Vec2, Vec4, uvec2, vec2};
use image::{GenericImageView, RgbaImage, imageops};

use super::{GpuRenderer, MAX_SIDE};
use crate::base::diagnostic::Diagnostic;
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::drawing::Drawing;

/// The longest side of a picture that is drawn in tiles. It bounds the memory of one row of them.
pub const MAX_TILED_SIDE: u32 = 40_000;
/// The side of a tile without its apron. Every supersampling factor up to 8 divides it.
pub const TILE_SIDE: u32 = 1680;
const MAX_APRON_PX: u32 = 1024;

/// The part of a picture that the renderer's target holds.
#[derive(Clone, Copy, Default)]
pub enum PictureRegion {
    #[default]
    Whole,
    /// The whole picture, ahead of its tiles.
    Overview,
    Tile(PictureTile),
}

/// A rectangle of a picture, in pixels.
#[derive(Clone, Copy)]
pub struct PictureTile {
    pub origin: UVec2,
    pub size: UVec2,
    pub picture_size: UVec2,
}

impl PictureRegion {
    pub fn tile(self) -> Option<PictureTile> {
        match self {
            Self::Tile(tile) => Some(tile),
            _ => None,
        }
    }
}

impl PictureTile {
    /// The origin and the size, as fractions of the picture's width and height.
    pub fn in_uv(self) -> Vec4 {
        let [origin, size] =
            [self.origin, self.size].map(|it| it.as_vec2() / self.picture_size.as_vec2());
        origin.extend(size.x).extend(size.y)
    }

    /// The matrix from the whole picture's clip space to the tile's.
    pub fn clip_transform(self) -> Mat4 {
        let picture_size = self.picture_size.as_vec2();
        let centre = self.origin.as_vec2() + self.size.as_vec2() / 2.0;
        let centre_in_clip = (2.0 * centre / picture_size - 1.0) * vec2(1.0, -1.0);
        let zoom: Vec2 = picture_size / self.size.as_vec2();
        Mat4::from_scale(zoom.extend(1.0)) * Mat4::from_translation(-centre_in_clip.extend(0.0))
    }
}

/// Refuses a drawing in which a pixel may depend on any other.
pub fn check_tiling(drawing: &Drawing) -> Result<(), Diagnostic> {
    let post_process = &drawing.post_process;
    let has_kaleidoscope = post_process
        .effects
        .as_ref()
        .is_some_and(|it| it.kaleidoscope.round() > 0.0);
    let obstacle = if !drawing.eye_setup.display.is_plain() {
        "a warp or stereo"
    } else if has_kaleidoscope {
        "a kaleidoscope"
    } else if post_process.has_trail() || post_process.dissolve.is_some() {
        "a trail or a dissolve"
    } else {
        return Ok(());
    };
    Err(Diagnostic::error(format!(
        "a picture with {obstacle} cannot be drawn in tiles"
    ))
    .hint(format!(
        "keep each side, times the --supersample factor, within {MAX_SIDE} pixels"
    )))
}

/// How far from a pixel the passes may read, in points.
fn reach_points(drawing: &Drawing) -> f32 {
    /// It also gives a post hook some room.
    const LEAST: f32 = 12.0;
    let mut reach: f32 = 0.0;
    for style in &drawing.painting.styles {
        let smudge = if style.smudge > 0.0 {
            3.0 * style.size
        } else {
            0.0
        };
        reach = reach.max(4.0 * style.wobble + smudge);
    }
    let effects = drawing.post_process.effects.as_ref();
    LEAST + reach + effects.map_or(0.0, |it| it.mosaic + it.fringe.abs())
}

/// The rows of tiles of one picture, from the top.
pub struct TiledPicture<'a> {
    renderer: &'a mut GpuRenderer,
    drawing: &'a Drawing,
    size: UVec2,
    tile_side: u32,
    apron: u32,
    /// The top of the next row.
    top: u32,
}

impl<'a> TiledPicture<'a> {
    /// `drawing` must have passed [`check_tiling`].
    pub fn new(
        renderer: &'a mut GpuRenderer,
        drawing: &'a Drawing,
        size: [u32; 2],
        tile_side: u32,
    ) -> anyhow::Result<Self> {
        let size = UVec2::from(size);
        if !drawing.painting.is_empty() {
            let longest_side = size.max_element() as f32;
            let scale = (HEIGHT_POINTS / size.y as f32)
                .min(MAX_SIDE as f32 / longest_side)
                .min(1.0);
            let overview_size = (scale * size.as_vec2()).round().as_uvec2().max(UVec2::ONE);
            renderer.render_region(drawing, overview_size, PictureRegion::Overview)?;
        }
        let apron = (reach_points(drawing) * size.y as f32 / HEIGHT_POINTS).ceil() as u32;
        // Derivatives are taken within blocks of 2 by 2 pixels, which tiles should share.
        let apron = apron.next_multiple_of(2).min(MAX_APRON_PX);
        Ok(Self {
            renderer,
            drawing,
            size,
            tile_side,
            apron,
            top: 0,
        })
    }

    fn draw_row(&mut self, top: u32) -> anyhow::Result<RgbaImage> {
        let height = self.tile_side.min(self.size.y - top);
        let mut row = RgbaImage::new(self.size.x, height);
        // All tiles have one size and lie within the picture, so that its edges are theirs.
        let size = self.size.min(UVec2::splat(self.tile_side + 2 * self.apron));
        for left in (0..self.size.x).step_by(self.tile_side as usize) {
            let corner = uvec2(left, top);
            let origin = corner
                .saturating_sub(UVec2::splat(self.apron))
                .min(self.size - size);
            let tile = PictureTile {
                origin,
                size,
                picture_size: self.size,
            };
            let picture =
                self.renderer
                    .render_region(self.drawing, size, PictureRegion::Tile(tile))?;
            let within = corner - origin;
            let width = self.tile_side.min(self.size.x - left);
            imageops::replace(
                &mut row,
                &*picture.view(within.x, within.y, width, height),
                left.into(),
                0,
            );
        }
        Ok(row)
    }
}

impl Iterator for TiledPicture<'_> {
    type Item = anyhow::Result<RgbaImage>;

    fn next(&mut self) -> Option<Self::Item> {
        let top = self.top;
        self.top += self.tile_side;
        (top < self.size.y).then(|| self.draw_row(top))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::gpu::{Gpu, Shaders};
    use crate::testing::{first_frame, show};

    #[test]
    fn tiles_add_up_to_the_whole_picture() {
        let size = [640, 360];
        let gpu = Gpu::open(&Gpu::instance(), None).unwrap();
        let mut renderer = GpuRenderer::offscreen(&gpu, &Shaders::default()).unwrap();
        for style in [
            r#"preset("pencil"); light("key").shadows(true)"#,
            r#"preset("watercolour")"#,
            r#"preset("oil")"#,
            r#"preset("ink"); all().paint("smudge"); effects().vignette(0.8).fringe(9).mosaic(12)"#,
            r#"preset("charcoal"); paper("rough"); sheet("rough").scale(12)"#,
        ] {
            let view = first_frame(&show(&format!(
                r#"add("teacup").color("teal"); camera().distance(2); {style}"#
            )));
            let whole = renderer.render_image(&[&view.drawing], size).unwrap();
            let rows = TiledPicture::new(&mut renderer, &view.drawing, size, 128).unwrap();
            let tiled: Vec<u8> = rows.flat_map(|row| row.unwrap().into_raw()).collect();

            assert_eq!(tiled.len(), whole.len());
            let differing = tiled
                .iter()
                .zip(&*whole)
                .filter(|(a, b)| a.abs_diff(**b) > 8)
                .count();
            assert!(
                differing < whole.len() / 2000,
                "{style}: {differing} bytes differ"
            );
        }
    }
}
