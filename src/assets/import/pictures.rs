//! Decodes pictures, and shrinks those that are larger than they need be.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbaImage};

use crate::base::diagnostic::{Diagnostic, Result};

/// Textures are shrunk to this many pixels a side: they only tint a wash.
const TEXTURE_SIDE: u32 = 1024;

/// A texture is taken as its pixels are stored, as glTF demands.
pub fn decode(bytes: &[u8], format: Option<ImageFormat>) -> Result<RgbaImage> {
    decode_within(bytes, format, TEXTURE_SIDE).map(|(picture, _)| picture.into_rgba8())
}

/// Shrinks the picture to `side`, and says which way up it is meant to be. The bytes tell the format.
/// TGA's do not, so it has to be given.
pub fn decode_within(
    bytes: &[u8],
    format: Option<ImageFormat>,
    side: u32,
) -> Result<(DynamicImage, Orientation)> {
    let mut reader = ImageReader::new(Cursor::new(bytes));
    format
        .into_iter()
        .for_each(|format| reader.set_format(format));
    let decoded = reader
        .with_guessed_format()
        .map_err(Into::into)
        .and_then(ImageReader::into_decoder)
        .and_then(|mut decoder| {
            image::Limits::default().reserve(decoder.total_bytes())?;
            let orientation = decoder.orientation()?;
            Ok((DynamicImage::from_decoder(decoder)?, orientation))
        });
    match decoded.map_err(|error| Diagnostic::error(error.to_string()))? {
        (empty, _) if empty.width().min(empty.height()) == 0 => {
            Err(Diagnostic::error("it has no pixels"))
        }
        (large, orientation) if large.width().max(large.height()) > side => {
            Ok((large.thumbnail(side, side), orientation))
        }
        small => Ok(small),
    }
}
