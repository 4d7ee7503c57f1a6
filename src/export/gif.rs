//! GIF, with one palette for the whole film: a palette for each frame would make still paper flicker.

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

/// A frame lasts a whole number of hundredths of a second, up to 65,535.
pub const RATES: RangeInclusive<f64> = 0.01..=100.0;
/// The last index stands for a pixel that is clear, or that stays as it was.
const CLEAR: u8 = 255;
/// The palette is learnt from up to so many frames, and from at least so many pixels.
const MOST_EXAMPLES: usize = 16;
const FEWEST_PIXELS: usize = 200_000;

fn read(path: &Path) -> anyhow::Result<RgbaImage> {
    Ok(image::open(path)
        .with_context(|| format!("cannot read {}", path.display()))?
        .into_rgba8())
}

fn is_clear(pixel: &[u8]) -> bool {
    pixel[3] < 128
}

/// A colour counts by the root of its area, or paper would crowd out ink.
fn palette(frames: &[PathBuf]) -> anyhow::Result<NeuQuant> {
    let mut areas = BTreeMap::<[u8; 3], ([u8; 4], usize)>::new();
    for frame in frames.iter().step_by(frames.len().div_ceil(MOST_EXAMPLES)) {
        for pixel in read(frame)?.pixels() {
            let ([red, green, blue, _], is_clear) = (pixel.0, is_clear(&pixel.0));
            areas
                .entry([red, green, blue].map(|part| part >> 1))
                .or_insert(([red, green, blue, u8::MAX], 0))
                .1 += usize::from(!is_clear);
        }
    }
    let pixels: Vec<[u8; 4]> = areas
        .into_values()
        .flat_map(|(color, area)| std::iter::repeat_n(color, area.isqrt().max(1)))
        .collect();
    let pixels = pixels.repeat(FEWEST_PIXELS.div_ceil(pixels.len()));
    Ok(NeuQuant::new(1, CLEAR.into(), pixels.as_flattened()))
}

/// `frames` are PNG files.
pub fn encode(
    frames: &[PathBuf],
    size: [u32; 2],
    fps: f64,
    out: impl Write,
    on_frame: &dyn Fn(),
) -> anyhow::Result<()> {
    let (palette, [width, height]) = (palette(frames)?, size.map(|side| side as u16));
    let has_clear = frames
        .par_iter()
        .any(|frame| read(frame).is_ok_and(|picture| picture.chunks_exact(4).any(is_clear)));
    let mut encoder = Encoder::new(out, width, height, &palette.color_map_rgb())?;
    encoder.write_raw_extension(Extension::Comment.into(), &[label::PROGRAM.as_bytes()])?;
    encoder.set_repeat(Repeat::Infinite)?;
    let index = |pixel: &[u8]| {
        if is_clear(pixel) {
            CLEAR
        } else {
            palette.index_of(&[pixel[0], pixel[1], pixel[2], u8::MAX]) as u8
        }
    };
    // Rounding the starts, and not the lengths, keeps the mean rate.
    let (start, mut shown) = (
        |number: usize| (100.0 * number as f64 / fps).round(),
        Vec::new(),
    );
    for (number, frame) in frames.iter().enumerate() {
        let picture = read(frame)?;
        anyhow::ensure!(
            <[u32; 2]>::from(picture.dimensions()) == size,
            "{} is of another size",
            frame.display()
        );
        let indices: Vec<u8> = picture.par_chunks_exact(4).map(index).collect();
        let changes = indices.iter().enumerate().map(|(i, index)| {
            if !has_clear && shown.get(i) == Some(index) {
                CLEAR
            } else {
                *index
            }
        });
        encoder.write_frame(&Frame {
            delay: (start(number + 1) - start(number)) as u16,
            dispose: if has_clear {
                DisposalMethod::Background
            } else {
                DisposalMethod::Keep
            },
            ..Frame::from_indexed_pixels(width, height, changes.collect::<Vec<_>>(), Some(CLEAR))
        })?;
        shown = indices;
        on_frame();
    }
    Ok(encoder.into_inner()?.flush()?)
}
