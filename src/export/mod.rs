//! Pictures and traces as files.

pub mod svg;
pub mod trace;

use std::path::{Path, PathBuf};

use anyhow::Context;
use image::codecs::jpeg::JpegEncoder;
use image::{ImageFormat, RgbaImage};

/// Makes the folder that `path` is in.
pub fn make_folder_for(path: &Path) -> anyhow::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder).with_context(|| format!("{}: cannot make the folder", folder.display()))
}

pub fn save_png(picture: &RgbaImage, path: &Path) -> anyhow::Result<()> {
    make_folder_for(path)?;
    picture
        .save_with_format(path, ImageFormat::Png)
        .with_context(|| format!("{}: cannot write it", path.display()))
}

/// What is transparent comes out on white.
pub fn save_jpeg(picture: &RgbaImage, path: &Path) -> anyhow::Result<()> {
    const QUALITY: u8 = 82;
    let mut flat = RgbaImage::from_pixel(picture.width(), picture.height(), image::Rgba([u8::MAX; 4]));
    image::imageops::overlay(&mut flat, picture, 0, 0);
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, QUALITY).encode_image(&flat)?;
    save(&bytes, path)
}

pub fn save(bytes: &[u8], path: &Path) -> anyhow::Result<()> {
    make_folder_for(path)?;
    std::fs::write(path, bytes).with_context(|| format!("{}: cannot write it", path.display()))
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
