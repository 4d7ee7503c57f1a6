//! The warp alone: tables 6.2 and 6.3.

use std::hint::black_box;

use anyhow::ensure;
use image::RgbaImage;

use super::Lab;
use super::methods::{BOUNCING, percent_unlike};
use super::staging::{Staging, UNWARPED};
use super::table::Table;
use crate::engine::display::ProjectionWarp;
use crate::engine::display::sequential::{self, Sampling};
use crate::render::gpu::Kernel::{self, ByPixel, ByRow, Filtered};
use crate::render::gpu::Kernels;
use crate::render::gpu::Part::{Combined, Cylinder, Sphere};

const HEADINGS: [&str; 9] = [
    "Side",
    "Cylinder 1",
    "Sphere 1",
    "Cylinder 2",
    "Sphere 2",
    "Combined 1",
    "Combined 2",
    "Filtered",
    "Sequential",
];
/// Each makes a whole picture.
const LAYOUTS: [&[Kernel]; 5] = [
    &[ByRow(Cylinder), ByRow(Sphere)],
    &[ByPixel(Cylinder), ByPixel(Sphere)],
    &[ByRow(Combined)],
    &[ByPixel(Combined)],
    &[Filtered],
];
/// In percent of the pixels. It allows for rounding along the edges in the picture.
const MOST_UNLIKE: f64 = 0.5;

impl Lab {
    pub(super) fn kernels(&self) -> anyhow::Result<String> {
        let title =
            "Tables 6.2 and 6.3. Microseconds a warp, with (1) a row or (2) a pixel to a thread";
        let mut table = Table::new(title, &self.adapter(), &HEADINGS);
        for side in self.sides() {
            let (plain, warped) = (
                Staging::new(&[BOUNCING, UNWARPED], side)?,
                Staging::new(&[BOUNCING], side)?,
            );
            let source = plain.picture(&mut self.renderer()?, &plain.drawings(0))?;
            table.rows.push((
                side,
                self.microseconds(&warped.throw(&warped.drawings(0)[0])?, &source)?,
            ));
        }
        Ok(table.text())
    }

    /// A kernel's time only counts if its picture is the sequential version's.
    fn microseconds(&self, throw: &ProjectionWarp, source: &RgbaImage) -> anyhow::Result<Vec<f64>> {
        let reference = |sampling: Sampling| {
            sequential::warp(throw, source, source.dimensions().into(), sampling)
        };
        let (nearest, bilinear) = (reference(Sampling::Nearest), reference(Sampling::Bilinear));
        let mut seconds = Vec::new();
        for layout in LAYOUTS {
            let kernels = Kernels::new(&self.gpu, self.pipelines()?, throw.clone(), source);
            for &kernel in layout {
                seconds.push(kernels.time(kernel, self.patience / 4)?.as_secs_f64());
            }
            // Ours smooths the rim of the arch too, which is under two sides long.
            let (expected, rim) = if matches!(layout, [Filtered]) {
                (&bilinear, 200.0 / f64::from(source.width()))
            } else {
                (&nearest, 0.0)
            };
            let unlike = percent_unlike(&kernels.result()?, expected);
            ensure!(
                unlike <= MOST_UNLIKE + rim,
                "{unlike:.2}% of the pixels of \"{}\" are not the sequential version's",
                HEADINGS[seconds.len()]
            );
        }
        let warp = |_: u64| {
            black_box(reference(Sampling::Nearest));
            Ok(())
        };
        seconds.push(self.rate(warp)?.recip());
        Ok(seconds.iter().map(|seconds| 1e6 * seconds).collect())
    }
}
