//! The user's own pictures, made ready for what they are used as.

use std::collections::BTreeMap;
use std::path::PathBuf;

use image::{Pixel, Rgba, RgbaImage, imageops};

use super::swatches;
use crate::engine::look::Group;
use crate::engine::scene::asset::{Texture, Wrap};

/// The standard deviation of the heights of a scan, once it is normalized.
const SCAN_SPREAD: f32 = 0.22;

pub type Pictures = BTreeMap<(PathBuf, Purpose), Texture>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Stroke,
    Sheet,
    Backdrop,
}

impl Purpose {
    /// Each with the setting that names its files.
    pub const ALL: [(Self, Group, &str); 3] = [
        (Self::Stroke, Group::Brush, "texture"),
        (Self::Sheet, Group::Sheet, "picture"),
        (Self::Backdrop, Group::Page, "backdrop"),
    ];

    /// Larger pictures are shrunk to this many pixels a side.
    pub fn largest_side(self) -> u32 {
        if self == Self::Stroke { 2048 } else { 4096 }
    }

    pub fn prepare(self, picture: RgbaImage) -> Texture {
        match self {
            Self::Stroke => swatches::of_pigments(pigments(picture)),
            Self::Sheet => Texture {
                picture: heights(&picture).into(),
                wraps: [Wrap::Mirror; 2],
            },
            Self::Backdrop => Texture {
                picture: picture.into(),
                wraps: [Wrap::Clamp; 2],
            },
        }
    }
}

fn lightness(pixel: &Rgba<u8>) -> f32 {
    pixel.to_luma().0[0].into()
}

/// The pigment is the alpha or, in an opaque picture, the darkness.
fn pigments(mut picture: RgbaImage) -> RgbaImage {
    let is_opaque = picture.pixels().all(|pixel| pixel[3] == u8::MAX);
    for pixel in picture.pixels_mut() {
        *pixel = swatches::texel(
            if is_opaque {
                255.0 - lightness(pixel)
            } else {
                pixel[3].into()
            } / 255.0,
            0.5,
        );
    }
    if picture.height() == 1 {
        imageops::rotate90(&picture)
    } else {
        picture
    }
}

/// With a mean of a half, so that the paper keeps the tone of what is drawn on it.
fn heights(picture: &RgbaImage) -> RgbaImage {
    let mean_of = |value: &dyn Fn(f32) -> f32| {
        (picture
            .pixels()
            .map(|pixel| f64::from(value(lightness(pixel))))
            .sum::<f64>()
            / picture.pixels().len() as f64) as f32
    };
    let mean = mean_of(&|value| value);
    let spread = mean_of(&|value| (value - mean).powi(2)).sqrt().max(1.0);
    RgbaImage::from_fn(picture.width(), picture.height(), |x, y| {
        let height = 0.5 + SCAN_SPREAD * (lightness(picture.get_pixel(x, y)) - mean) / spread;
        Rgba([(255.0 * height).round() as u8; 4])
    })
}
