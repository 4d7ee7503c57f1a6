//! Files for print: PDFs, and PNGs that have a size on paper or are too large to hold in memory.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::Path;

use anyhow::Context;
use glam::Vec2;
use image::RgbaImage;

use super::picture::save_labelled;
use super::picture_label::label_text;
use super::{OutputFile, OutputKind, PictureFormat};
use crate::assets::atomic_write::folder_of;
use crate::assets::output_paths::cannot_write;
use crate::render::vector::VectorDocument;

pub fn save_pdf(
    document: &VectorDocument,
    page_mm: Vec2,
    path: &Path,
    fingerprint: Option<&str>,
) -> anyhow::Result<()> {
    /// 14,400 units of 1/72 inch, which is the limit in annex C of ISO 32000-1.
    const MAX_SIDE_MM: f32 = 5080.0;
    anyhow::ensure!(
        page_mm.max_element() <= MAX_SIDE_MM,
        "{}: a PDF's page may be at most {MAX_SIDE_MM} mm on a side; choose a smaller paper, or write an SVG",
        path.display()
    );
    let bytes = document.to_pdf(page_mm, &label_text(0, fingerprint));
    save_labelled(bytes, PictureFormat::Pdf, path, fingerprint)
}

/// A PNG that is encoded from horizontal bands, of which only one is in memory at a time.
pub struct BandedPng {
    pub size: [u32; 2],
    /// The height on paper, if it has one.
    pub height_mm: Option<f32>,
}

impl BandedPng {
    /// `bands` come from the top, and have the picture's width.
    pub fn save(
        &self,
        bands: impl Iterator<Item = anyhow::Result<RgbaImage>>,
        path: &Path,
        fingerprint: Option<&str>,
    ) -> anyhow::Result<()> {
        let output = OutputFile::create(path, OutputKind::Picture(PictureFormat::Png))?;
        let write = |mut output: OutputFile| -> anyhow::Result<OutputFile> {
            // The label comes first and holds a checksum of the rest, so the rest is encoded ahead.
            let mut encoded = tempfile::tempfile_in(folder_of(path))?;
            self.encode(bands, &encoded)?;
            copy_with_label(&mut encoded, &mut output, fingerprint)?;
            Ok(output)
        };
        write(output).with_context(|| cannot_write(path))?.finish()
    }

    fn encode(
        &self,
        bands: impl Iterator<Item = anyhow::Result<RgbaImage>>,
        file: &File,
    ) -> anyhow::Result<()> {
        let [width, height] = self.size;
        let mut buffered = BufWriter::new(file);
        let mut encoder = png::Encoder::new(&mut buffered, width, height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_pixel_dims(self.height_mm.map(|height_mm| {
            let per_metre = (1e3 * height as f32 / height_mm).round() as u32;
            png::PixelDimensions {
                xppu: per_metre,
                yppu: per_metre,
                unit: png::Unit::Meter,
            }
        }));
        let mut writer = encoder.write_header()?;
        let mut rows = writer.stream_writer()?;
        for band in bands {
            rows.write_all(&band?)?;
        }
        rows.finish()?;
        writer.finish()?;
        Ok(buffered.flush()?)
    }
}

fn copy_with_label(
    png: &mut File,
    output: &mut impl Write,
    fingerprint: Option<&str>,
) -> io::Result<()> {
    const CHUNK_BYTES: usize = 1 << 16;
    png.rewind()?;
    let mut hasher = crc32fast::Hasher::new();
    let mut chunk = vec![0; CHUNK_BYTES];
    while let count @ 1.. = png.read(&mut chunk)? {
        hasher.update(&chunk[..count]);
    }
    png.rewind()?;
    let header_bytes = PictureFormat::Png.insertion_offset().unwrap_or_default();
    io::copy(&mut png.take(header_bytes as u64), output)?;
    output.write_all(&PictureFormat::Png.wrap(&label_text(hasher.finalize(), fingerprint)))?;
    io::copy(png, output)?;
    Ok(())
}
