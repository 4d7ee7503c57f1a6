//! Decodes images, and downscales those that are larger than needed.

use std::io::Cursor;
use std::path::Path;

use image::imageops::{FilterType, resize};
use image::metadata::Orientation;
use image::{
    DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, Pixel, Rgba, RgbaImage,
};

use crate::assets::files::read_bytes;
use crate::base::diagnostic::{Diagnostic, Result};

/// The longest side of a texture after downscaling. Textures only tint a wash, so this is plenty.
const MAX_TEXTURE_SIDE_PX: u32 = 1024;

/// Decodes a model's texture. Its EXIF orientation is ignored, as glTF demands.
pub fn decode_texture(bytes: &[u8], format: Option<ImageFormat>) -> Result<RgbaImage> {
    let (image, _orientation) = decode_downscaled(bytes, format, MAX_TEXTURE_SIDE_PX)?;
    Ok(image.into_rgba8())
}

/// Reads a picture of the user's, the right way up and with no side longer than `largest_side`.
pub fn read_picture(path: &Path, largest_side: u32) -> Result<RgbaImage> {
    const MAX_PICTURE_BYTES: u64 = 1 << 27;
    let bytes = read_bytes(path, MAX_PICTURE_BYTES)?;
    let format = ImageFormat::from_path(path).ok();
    let (mut picture, orientation) =
        decode_downscaled(&bytes, format, largest_side).map_err(|error| {
            Diagnostic::error(format!("cannot read the picture: {}", error.summary()))
                .in_file(path)
                .hint("it can be PNG, JPEG, WebP, BMP or TGA, a GIF, or a film such as an MP4")
        })?;
    picture.apply_orientation(orientation);
    Ok(picture.into_rgba8())
}

/// A picture with the colours of `colors`, or else white, at the size of the larger of the two. Its
/// alpha is that of `alphas` or, if that is opaque throughout, the brightness of `alphas`.
pub fn with_alpha_from(colors: Option<&RgbaImage>, alphas: &RgbaImage) -> RgbaImage {
    let white = RgbaImage::from_pixel(1, 1, Rgba([u8::MAX; 4]));
    let colors = colors.unwrap_or(&white);
    let width = colors.width().max(alphas.width());
    let height = colors.height().max(alphas.height());
    let has_alpha = alphas.pixels().any(|pixel| pixel[3] < u8::MAX);
    let [mut combined, alphas] =
        [colors, alphas].map(|picture| resize(picture, width, height, FilterType::Triangle));
    for (pixel, source) in combined.pixels_mut().zip(alphas.pixels()) {
        pixel[3] = if has_alpha {
            source[3]
        } else {
            source.to_luma()[0]
        };
    }
    combined
}

/// Decodes an image, and downscales it to at most `max_side_px`. The orientation is returned, not
/// applied.
///
/// The format is detected from the bytes. `format` is the fallback for TGA, which has no signature.
pub fn decode_downscaled(
    bytes: &[u8],
    format: Option<ImageFormat>,
    max_side_px: u32,
) -> Result<(DynamicImage, Orientation)> {
    let (mut image, orientation) =
        decode_full_size(bytes, format).map_err(|error| Diagnostic::error(error.to_string()))?;
    if image.width() == 0 || image.height() == 0 {
        return Err(Diagnostic::error("it has no pixels"));
    }
    if image.width().max(image.height()) > max_side_px {
        image = image.thumbnail(max_side_px, max_side_px);
    }
    Ok((image, orientation))
}

fn decode_full_size(
    bytes: &[u8],
    format: Option<ImageFormat>,
) -> ImageResult<(DynamicImage, Orientation)> {
    let mut reader = ImageReader::new(Cursor::new(bytes));
    if let Some(format) = format {
        reader.set_format(format);
    }
    let mut decoder = reader.with_guessed_format()?.into_decoder()?;
    // Refuse a huge image before its pixels are allocated.
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    Ok((DynamicImage::from_decoder(decoder)?, orientation))
}
