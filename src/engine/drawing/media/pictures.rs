//! Turns the user's own pictures into textures: for a brush, a sheet of paper, a backdrop, an object or
//! the tone of a hatching. Each may be still or moving.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use image::{Pixel, Rgba, RgbaImage, imageops};

use super::swatches;
use crate::base::diagnostic::Diagnostic;
use crate::engine::look::Group;
use crate::engine::scene::asset::{PatchTexture, TextureWrap};

/// The standard deviation of a paper scan's heights, once it is normalized.
const HEIGHT_DEVIATION: f32 = 0.22;

/// The textures that a look names, by file and use.
pub type Pictures = BTreeMap<(PathBuf, PictureUse), PictureSource>;

/// Where the texture of a picture comes from.
#[derive(Clone)]
pub enum PictureSource {
    Still(PatchTexture),
    Moving(Arc<dyn MovingPicture>),
}

/// A film, a numbered sequence or a camera.
pub trait MovingPicture: Send + Sync {
    /// The picture at `time`, in seconds.
    fn frame(&self, time: f64, timing: FrameTiming) -> VideoFrame;

    /// Whether it is a camera that is open just now.
    fn is_open_camera(&self) -> bool {
        false
    }
}

/// Whether a frame waits for its own picture of a film.
#[derive(Clone, Copy, PartialEq)]
pub enum FrameTiming {
    Exact,
    /// It takes the nearest picture that has been decoded.
    Prompt,
}

/// What a [`MovingPicture`] has for one moment.
#[derive(Clone, Default)]
pub struct VideoFrame {
    /// The last good picture, if there has been one.
    pub texture: Option<PatchTexture>,
    pub problem: Option<Diagnostic>,
}

/// What a picture is used as.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PictureUse {
    Stroke,
    Sheet,
    Backdrop,
    Surface,
    Tone,
}

impl PictureUse {
    /// Every use, with the group and the setting that name its files.
    pub const ALL: [(Self, Group, &str); 5] = [
        (Self::Stroke, Group::Brush, "texture"),
        (Self::Sheet, Group::Sheet, "picture"),
        (Self::Backdrop, Group::Page, "backdrop"),
        (Self::Surface, Group::Object, "picture"),
        (Self::Tone, Group::Hatching, "picture"),
    ];

    /// The size in pixels to which larger pictures are shrunk.
    pub fn largest_side(self) -> u32 {
        match self {
            Self::Stroke => 2048,
            Self::Sheet | Self::Backdrop | Self::Surface => 4096,
            // Strokes are too far apart to show finer detail, which would only make them flicker.
            Self::Tone => 320,
        }
    }

    /// Converts a decoded picture to the texture that this use needs.
    pub fn prepare(self, picture: RgbaImage) -> PatchTexture {
        match self {
            Self::Stroke => swatches::brush_texture(pigment_map(picture)),
            Self::Sheet => PatchTexture {
                picture: height_map(&picture).into(),
                wraps: [TextureWrap::Mirror; 2],
            },
            Self::Surface => PatchTexture {
                picture: picture.into(),
                wraps: [TextureWrap::Repeat; 2],
            },
            Self::Backdrop | Self::Tone => PatchTexture {
                picture: picture.into(),
                wraps: [TextureWrap::Clamp; 2],
            },
        }
    }
}

/// From 0 to 255.
fn luma(pixel: &Rgba<u8>) -> f32 {
    pixel.to_luma().0[0].into()
}

/// The texels of a brush. The pigment is the picture's alpha or, if it is opaque, its darkness.
fn pigment_map(mut picture: RgbaImage) -> RgbaImage {
    let is_opaque = picture.pixels().all(|pixel| pixel[3] == u8::MAX);
    for pixel in picture.pixels_mut() {
        let pigment = if is_opaque {
            255.0 - luma(pixel)
        } else {
            f32::from(pixel[3])
        };
        *pixel = swatches::flat_texel(pigment / 255.0);
    }
    // A single row is a profile across the stroke.
    if picture.height() == 1 {
        imageops::rotate90(&picture)
    } else {
        picture
    }
}

/// The heights of a scanned paper. Their mean is a half, so that the paper keeps the tone of what
/// is drawn on it.
fn height_map(scan: &RgbaImage) -> RgbaImage {
    let mean_of = |measure: &dyn Fn(f32) -> f32| {
        let values = scan.pixels().map(|pixel| f64::from(measure(luma(pixel))));
        (values.sum::<f64>() / scan.pixels().len() as f64) as f32
    };
    let mean = mean_of(&|value| value);
    let variance = mean_of(&|value| (value - mean).powi(2));
    let deviation = variance.sqrt().max(1.0);
    RgbaImage::from_fn(scan.width(), scan.height(), |x, y| {
        let height = 0.5 + HEIGHT_DEVIATION * (luma(scan.get_pixel(x, y)) - mean) / deviation;
        Rgba([(255.0 * height).round() as u8; 4])
    })
}
