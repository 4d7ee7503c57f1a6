//! GIF encoding, with one palette for the whole film.
//!
//! A palette for each frame would make still paper flicker.

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::Context;
use color_quant::NeuQuant;
use gif::{DisposalMethod, Encoder, Extension, Frame, Repeat};
use image::RgbaImage;
use rayon::prelude::*;

use super::label;

/// The possible frame rates. A frame lasts a whole number of hundredths of a second, up to 65,535.
pub const FPS_RANGE: RangeInclusive<f64> = 0.01..=100.0;
/// The palette index of a pixel that is transparent, or unchanged from the frame before.
const TRANSPARENT_INDEX: u8 = 255;
/// The most frames that the palette is trained on.
const MAX_TRAINING_FRAMES: usize = 16;
/// The training pixels are repeated until there are at least this many.
const MIN_TRAINING_PIXELS: usize = 200_000;

/// A bin of the colour histogram.
struct ColorBin {
    /// The first colour that fell into the bin.
    color: [u8; 4],
    opaque_pixel_count: usize,
}

/// Encodes a looping GIF from PNG files of this `size`, and calls `on_frame` after each one.
pub fn encode(
    frames: &[PathBuf],
    size: [u32; 2],
    fps: f64,
    out: impl Write,
    on_frame: &dyn Fn(),
) -> anyhow::Result<()> {
    let palette = train_palette(frames)?;
    let [width, height] = size.map(|side| side as u16);
    // There is one transparent index. An opaque film can use it for the pixels that do not change.
    let is_opaque = !frames.par_iter().any(|frame| has_transparency(frame));
    let dispose = if is_opaque {
        DisposalMethod::Keep
    } else {
        DisposalMethod::Background
    };
    // Rounding each start time, and not each duration, keeps the mean rate exact.
    let start_centiseconds = |number: usize| (100.0 * number as f64 / fps).round();

    let mut encoder = Encoder::new(out, width, height, &palette.color_map_rgb())?;
    encoder.write_raw_extension(Extension::Comment.into(), &[label::PROGRAM.as_bytes()])?;
    encoder.set_repeat(Repeat::Infinite)?;

    let mut previous_indices = Vec::new();
    for (number, frame) in frames.iter().enumerate() {
        let picture = read_frame(frame)?;
        anyhow::ensure!(
            <[u32; 2]>::from(picture.dimensions()) == size,
            "{} is not the same size as the other frames",
            frame.display()
        );
        let indices: Vec<u8> = picture
            .par_chunks_exact(4)
            .map(|pixel| palette_index(&palette, pixel))
            .collect();
        let mut pixels = indices.clone();
        if is_opaque {
            for (pixel, previous) in pixels.iter_mut().zip(&previous_indices) {
                if pixel == previous {
                    *pixel = TRANSPARENT_INDEX;
                }
            }
        }
        encoder.write_frame(&Frame {
            delay: (start_centiseconds(number + 1) - start_centiseconds(number)) as u16,
            dispose,
            ..Frame::from_indexed_pixels(width, height, pixels, Some(TRANSPARENT_INDEX))
        })?;
        previous_indices = indices;
        on_frame();
    }
    encoder.into_inner()?.flush()?;
    Ok(())
}

fn read_frame(path: &Path) -> anyhow::Result<RgbaImage> {
    let picture = image::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(picture.into_rgba8())
}

fn is_transparent(pixel: &[u8]) -> bool {
    pixel[3] < 128
}

fn has_transparency(frame: &Path) -> bool {
    read_frame(frame).is_ok_and(|picture| picture.chunks_exact(4).any(is_transparent))
}

fn palette_index(palette: &NeuQuant, pixel: &[u8]) -> u8 {
    if is_transparent(pixel) {
        TRANSPARENT_INDEX
    } else {
        palette.index_of(&[pixel[0], pixel[1], pixel[2], u8::MAX]) as u8
    }
}

/// Trains a NeuQuant palette on evenly spaced frames.
///
/// Each colour is weighted by the square root of its area, or else paper would crowd out ink.
fn train_palette(frames: &[PathBuf]) -> anyhow::Result<NeuQuant> {
    // The key has seven bits for each channel.
    let mut histogram = BTreeMap::<[u8; 3], ColorBin>::new();
    let frame_stride = frames.len().div_ceil(MAX_TRAINING_FRAMES);
    for frame in frames.iter().step_by(frame_stride) {
        for pixel in read_frame(frame)?.pixels() {
            let [red, green, blue, _] = pixel.0;
            let key = [red, green, blue].map(|channel| channel >> 1);
            let bin = histogram.entry(key).or_insert(ColorBin {
                color: [red, green, blue, u8::MAX],
                opaque_pixel_count: 0,
            });
            if !is_transparent(&pixel.0) {
                bin.opaque_pixel_count += 1;
            }
        }
    }

    let mut pixels = Vec::new();
    for bin in histogram.into_values() {
        let weight = bin.opaque_pixel_count.isqrt().max(1);
        pixels.extend(std::iter::repeat_n(bin.color, weight));
    }
    let pixels = pixels.repeat(MIN_TRAINING_PIXELS.div_ceil(pixels.len()));
    let color_count = usize::from(TRANSPARENT_INDEX);
    Ok(NeuQuant::new(1, color_count, pixels.as_flattened()))
}
