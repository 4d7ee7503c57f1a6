//! Pictures, films, traces and offline solutions as files.

pub mod film;
mod gif;
mod label;
pub mod mp4;
mod numbering;
mod output_file;
pub mod solution;
pub mod trace;

use crate::assets::output_paths::{cannot_write, make_folder_for};
use std::io::Write;
use std::path::Path;

use anyhow::Context;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{Rgba, RgbaImage};

pub use label::{OutputKind, PictureFormat};
pub use numbering::FramePattern;
pub use output_file::{OutputFile, check_replaceable};

/// Writes a PNG. A frame of a sequence is labelled with the `fingerprint` of what it was made from.
pub fn save_png(picture: &RgbaImage, path: &Path, fingerprint: Option<&str>) -> anyhow::Result<()> {
    save_picture(encode_png(picture)?, PictureFormat::Png, path, fingerprint)
}

fn encode_png(picture: &RgbaImage) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    picture.write_with_encoder(PngEncoder::new(&mut bytes))?;
    Ok(bytes)
}

fn save_picture(
    mut bytes: Vec<u8>,
    format: PictureFormat,
    path: &Path,
    fingerprint: Option<&str>,
) -> anyhow::Result<()> {
    format.insert_label(&mut bytes, fingerprint);
    let mut output = OutputFile::create(path, OutputKind::Picture(format))?;
    output
        .write_all(&bytes)
        .with_context(|| cannot_write(path))?;
    output.finish()
}

fn on_white(picture: &RgbaImage) -> RgbaImage {
    let mut flat = RgbaImage::from_pixel(picture.width(), picture.height(), Rgba([u8::MAX; 4]));
    image::imageops::overlay(&mut flat, picture, 0, 0);
    flat
}

/// Like [`save_png`], for a JPEG. What is transparent comes out on white.
pub fn save_jpeg(
    picture: &RgbaImage,
    path: &Path,
    fingerprint: Option<&str>,
) -> anyhow::Result<()> {
    const QUALITY: u8 = 82;
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, QUALITY).encode_image(&on_white(picture))?;
    save_picture(bytes, PictureFormat::Jpeg, path, fingerprint)
}

/// Like [`save_png`], for the root element of an SVG.
pub fn save_svg(element: &str, path: &Path, fingerprint: Option<&str>) -> anyhow::Result<()> {
    save_picture(
        [label::XML_DECLARATION, element].concat().into(),
        PictureFormat::Svg,
        path,
        fingerprint,
    )
}

/// The text of the file that [`save_svg`] would write.
pub fn svg_file(element: &str) -> String {
    let mut bytes = [label::XML_DECLARATION, element].concat().into_bytes();
    PictureFormat::Svg.insert_label(&mut bytes, None);
    String::from_utf8(bytes).expect("a label is ASCII")
}

/// Each pixel is the mean of `factor` by `factor`. Colours count by their alpha, or clear pixels would darken the edges.
pub fn reduced(picture: RgbaImage, factor: u32) -> RgbaImage {
    if factor == 1 {
        return picture;
    }
    let count = factor * factor;
    let mean = |x: u32, y: u32| {
        let pixels = (0..count).map(|i| {
            picture
                .get_pixel(x * factor + i % factor, y * factor + i / factor)
                .0
        });
        let sum: glam::UVec4 = pixels
            .map(|it| glam::U8Vec4::from(it).with_w(1).as_uvec4() * u32::from(it[3]))
            .sum();
        Rgba(
            ((sum + sum.w / 2) / sum.w.max(1))
                .with_w((sum.w + count / 2) / count)
                .as_u8vec4()
                .into(),
        )
    };
    RgbaImage::from_fn(picture.width() / factor, picture.height() / factor, mean)
}

/// From left to right, in a picture of this width.
pub fn side_by_side(mut panes: Vec<RgbaImage>, width: u32) -> RgbaImage {
    if panes.len() == 1 {
        return panes.remove(0);
    }
    let (mut whole, pane) = (
        RgbaImage::from_pixel(width, panes[0].height(), Rgba([0, 0, 0, u8::MAX])),
        panes[0].width(),
    );
    for (picture, x) in panes.iter().zip([0, width.saturating_sub(pane)]) {
        image::imageops::replace(&mut whole, picture, x.into(), 0);
    }
    whole
}

/// Writes a JPEG if `path` is named as one, and otherwise a PNG. It never replaces a file.
pub fn save_screenshot(picture: &RgbaImage, path: &Path) -> anyhow::Result<()> {
    anyhow::ensure!(
        !path.exists(),
        "{}: this file exists; choose another name",
        path.display()
    );
    match crate::assets::import::extension(path).as_str() {
        "jpg" | "jpeg" => save_jpeg(picture, path, None),
        _ => save_png(picture, path, None),
    }
}
