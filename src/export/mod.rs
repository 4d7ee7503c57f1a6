//! Pictures, films, traces and offline solutions as files.

pub mod film;
mod gif;
mod mp4;
pub mod solution;
pub mod svg;
pub mod trace;

use std::path::{Path, PathBuf};

use anyhow::Context;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{Rgba, RgbaImage};

use crate::draft;

/// Makes the folder that `path` is in.
pub fn make_folder_for(path: &Path) -> anyhow::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder).with_context(|| format!("{}: cannot make the folder", folder.display()))
}

pub fn cannot_write(path: &Path) -> String {
    format!("{}: cannot write it", path.display())
}

pub fn save_png(picture: &RgbaImage, path: &Path) -> anyhow::Result<()> {
    let mut bytes = Vec::new();
    picture.write_with_encoder(PngEncoder::new(&mut bytes))?;
    save(&bytes, path)
}

fn on_white(picture: &RgbaImage) -> RgbaImage {
    let mut flat = RgbaImage::from_pixel(picture.width(), picture.height(), Rgba([u8::MAX; 4]));
    image::imageops::overlay(&mut flat, picture, 0, 0);
    flat
}

/// What is transparent comes out on white.
pub fn save_jpeg(picture: &RgbaImage, path: &Path) -> anyhow::Result<()> {
    const QUALITY: u8 = 82;
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, QUALITY).encode_image(&on_white(picture))?;
    save(&bytes, path)
}

/// A file that exists is whole, so a run that was cut off can be resumed.
pub fn save(bytes: &[u8], path: &Path) -> anyhow::Result<()> {
    make_folder_for(path)?;
    draft::write_whole(&path.canonicalize().unwrap_or(path.into()), bytes).with_context(|| cannot_write(path))
}

/// Each pixel is the mean of `factor` by `factor`. Colours count by their alpha, or clear pixels would darken the edges.
pub fn reduced(picture: RgbaImage, factor: u32) -> RgbaImage {
    if factor == 1 {
        return picture;
    }
    let count = factor * factor;
    let mean = |x: u32, y: u32| {
        let pixels =
            (0..count).map(|i| picture.get_pixel(x * factor + i % factor, y * factor + i / factor).0);
        let sum: glam::UVec4 =
            pixels.map(|it| glam::U8Vec4::from(it).with_w(1).as_uvec4() * u32::from(it[3])).sum();
        Rgba(((sum + sum.w / 2) / sum.w.max(1)).with_w((sum.w + count / 2) / count).as_u8vec4().into())
    };
    RgbaImage::from_fn(picture.width() / factor, picture.height() / factor, mean)
}

/// From left to right, in a picture of this width.
pub fn side_by_side(mut panes: Vec<RgbaImage>, width: u32) -> RgbaImage {
    if panes.len() == 1 {
        return panes.remove(0);
    }
    let (mut whole, pane) =
        (RgbaImage::from_pixel(width, panes[0].height(), Rgba([0, 0, 0, u8::MAX])), panes[0].width());
    for (picture, x) in panes.iter().zip([0, width.saturating_sub(pane)]) {
        image::imageops::replace(&mut whole, picture, x.into(), 0);
    }
    whole
}

/// Like [`save_png`], but never replaces a file.
pub fn save_new_png(picture: &RgbaImage, path: &Path) -> anyhow::Result<()> {
    anyhow::ensure!(!path.exists(), "{}: this file exists; choose another name", path.display());
    save_png(picture, path)
}

/// Puts the frame's number, padded with zeros, in place of the last run of `#`.
pub fn numbered(pattern: &str, frame: u64) -> PathBuf {
    let Some((before, after)) = pattern.rsplit_once('#') else { return pattern.into() };
    let start = before.trim_end_matches('#');
    format!("{start}{frame:0width$}{after}", width = before.len() - start.len() + 1).into()
}

/// The first of `stem.extension`, `stem-2.extension` and so on that does not exist.
pub fn unused_name(stem: &str, extension: &str) -> PathBuf {
    let name = |number: u32| {
        if number == 1 { format!("{stem}.{extension}") } else { format!("{stem}-{number}.{extension}") }
    };
    (1..).map(name).map(PathBuf::from).find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
}
