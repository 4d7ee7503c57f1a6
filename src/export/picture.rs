//! Saving still pictures, and the image operations that come before that.

use std::io::Write;
use std::path::Path;

use anyhow::Context;
use glam::{UVec4, uvec4};
use image::codecs::jpeg::{JpegEncoder, PixelDensity};
use image::codecs::png::PngEncoder;
use image::{Rgba, RgbaImage};

use super::picture_label::XML_DECLARATION;
use super::{OutputFile, OutputKind, PictureFormat};
use crate::assets::output_paths::cannot_write;

const JPEG_QUALITY: u8 = 82;

/// Writes a PNG. A frame of a sequence is labelled with the `fingerprint` of its inputs.
pub fn save_png(picture: &RgbaImage, path: &Path, fingerprint: Option<&str>) -> anyhow::Result<()> {
    save_labelled(encode_png(picture)?, PictureFormat::Png, path, fingerprint)
}

/// Writes a JPEG, labelled as by [`save_png`]. Transparent parts come out on white.
pub fn save_jpeg(
    picture: &RgbaImage,
    dpi: Option<u16>,
    path: &Path,
    fingerprint: Option<&str>,
) -> anyhow::Result<()> {
    let opaque = flatten_on_white(picture);
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY);
    if let Some(dpi) = dpi {
        encoder.set_pixel_density(PixelDensity::dpi(dpi));
    }
    encoder.encode_image(&opaque)?;
    save_labelled(bytes, PictureFormat::Jpeg, path, fingerprint)
}

/// Writes an `<svg>` element as a file, labelled as by [`save_png`].
pub fn save_svg(element: &str, path: &Path, fingerprint: Option<&str>) -> anyhow::Result<()> {
    save_labelled(encode_svg(element), PictureFormat::Svg, path, fingerprint)
}

/// The text of the file that [`save_svg`] would write.
pub fn svg_file(element: &str) -> String {
    let mut bytes = encode_svg(element);
    PictureFormat::Svg.add_label(&mut bytes, None);
    String::from_utf8(bytes).expect("a label is ASCII")
}

/// Writes a JPEG if `path` has that extension, and otherwise a PNG. It never replaces a file.
pub fn save_screenshot(picture: &RgbaImage, path: &Path) -> anyhow::Result<()> {
    anyhow::ensure!(
        !path.exists(),
        "{}: this file exists; choose another name",
        path.display()
    );
    match crate::assets::import::extension(path).as_str() {
        "jpg" | "jpeg" => save_jpeg(picture, None, path, None),
        _ => save_png(picture, path, None),
    }
}

pub(crate) fn encode_png(picture: &RgbaImage) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    picture.write_with_encoder(PngEncoder::new(&mut bytes))?;
    Ok(bytes)
}

fn encode_svg(element: &str) -> Vec<u8> {
    [XML_DECLARATION, element].concat().into_bytes()
}

pub(super) fn save_labelled(
    mut bytes: Vec<u8>,
    format: PictureFormat,
    path: &Path,
    fingerprint: Option<&str>,
) -> anyhow::Result<()> {
    format.add_label(&mut bytes, fingerprint);
    let mut output = OutputFile::create(path, OutputKind::Picture(format))?;
    output
        .write_all(&bytes)
        .with_context(|| cannot_write(path))?;
    output.finish()
}

/// Composites a picture over white, for a format that has no alpha.
pub(super) fn flatten_on_white(picture: &RgbaImage) -> RgbaImage {
    let white = Rgba([u8::MAX; 4]);
    let mut opaque = RgbaImage::from_pixel(picture.width(), picture.height(), white);
    image::imageops::overlay(&mut opaque, picture, 0, 0);
    opaque
}

/// Downsamples a supersampled picture with a box filter of `factor` by `factor` pixels.
pub fn downsample(picture: RgbaImage, factor: u32) -> RgbaImage {
    if factor == 1 {
        return picture;
    }
    let width = picture.width() / factor;
    let height = picture.height() / factor;
    RgbaImage::from_fn(width, height, |x, y| {
        block_mean(&picture, x * factor, y * factor, factor)
    })
}

/// The rounded mean of a square block of pixels.
///
/// Colours are weighted by their alpha, or else transparent pixels would darken the edges.
fn block_mean(picture: &RgbaImage, left: u32, top: u32, side: u32) -> Rgba<u8> {
    let mut sum = UVec4::ZERO;
    for y in top..top + side {
        for x in left..left + side {
            let [red, green, blue, alpha] = picture.get_pixel(x, y).0.map(u32::from);
            sum += uvec4(red, green, blue, 1) * alpha;
        }
    }
    let alpha_sum = sum.w;
    let pixel_count = side * side;
    let color = (sum + alpha_sum / 2) / alpha_sum.max(1);
    let alpha = (alpha_sum + pixel_count / 2) / pixel_count;
    Rgba(color.with_w(alpha).as_u8vec4().into())
}

/// Puts two panes at the left and right edges of a black picture. A single pane is returned as it is.
pub fn side_by_side(mut panes: Vec<RgbaImage>, width: u32) -> RgbaImage {
    if panes.len() == 1 {
        return panes.remove(0);
    }
    let (pane_width, height) = panes[0].dimensions();
    let mut combined = RgbaImage::from_pixel(width, height, Rgba([0, 0, 0, u8::MAX]));
    let left_edges = [0, width.saturating_sub(pane_width)];
    for (pane, left) in panes.iter().zip(left_edges) {
        image::imageops::replace(&mut combined, pane, left.into(), 0);
    }
    combined
}
