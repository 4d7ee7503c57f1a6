//! Times the warp alone, with each layout of its compute kernels: tables 6.2 and 6.3.

use std::hint::black_box;

use anyhow::ensure;
use image::RgbaImage;

use super::ExperimentRunner;
use super::methods::{BOUNCING_TEACUP, percent_different};
use super::scene::{ExperimentScene, UNWARPED};
use super::table::ResultTable;
use crate::engine::display::ProjectionWarp;
use crate::engine::display::sequential::{self, Sampling};
use crate::render::gpu::ScreenPart::{Combined, Cylinder, Sphere};
use crate::render::gpu::WarpBenchmark;
use crate::render::gpu::WarpKernel::{self, ByPixel, ByRow, Filtered};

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
/// The sequences of kernels that each make a whole picture, in the order of [`HEADINGS`].
const LAYOUTS: [&[WarpKernel]; 5] = [
    &[ByRow(Cylinder), ByRow(Sphere)],
    &[ByPixel(Cylinder), ByPixel(Sphere)],
    &[ByRow(Combined)],
    &[ByPixel(Combined)],
    &[Filtered],
];
/// The percentage of pixels that may differ from the sequential version's. It allows for rounding
/// along the edges in the picture.
const MAX_PERCENT_DIFFERENT: f64 = 0.5;

impl ExperimentRunner {
    pub(super) fn compare_kernels(&self) -> anyhow::Result<String> {
        let title =
            "Tables 6.2 and 6.3. Microseconds a warp, with (1) a row or (2) a pixel to a thread";
        let mut table = ResultTable::new(title, &self.adapter_name(), &HEADINGS);
        for side in self.sides() {
            let plain = ExperimentScene::new(&[BOUNCING_TEACUP, UNWARPED], side)?;
            let warped = ExperimentScene::new(&[BOUNCING_TEACUP], side)?;
            let source = plain.picture(&mut self.live_renderer()?, &plain.drawings(0))?;
            let warp = warped.pixel_warp(&warped.drawings(0)[0])?;
            table.add_row(side, &self.time_warps_us(&warp, &source)?);
        }
        Ok(table.text())
    }

    /// The microseconds of each kernel, and then of the sequential version. It is an error if a
    /// layout's picture differs from the sequential version's.
    fn time_warps_us(&self, warp: &ProjectionWarp, source: &RgbaImage) -> anyhow::Result<Vec<f64>> {
        let reference = |sampling: Sampling| {
            sequential::warp(warp, source, source.dimensions().into(), sampling)
        };
        let nearest = reference(Sampling::Nearest);
        let bilinear = reference(Sampling::Bilinear);
        let mut seconds = Vec::new();
        for layout in LAYOUTS {
            let kernels = WarpBenchmark::new(&self.gpu, self.pipelines()?, warp.clone(), source);
            for &kernel in layout {
                seconds.push(kernels.time(kernel, self.measuring_time / 4)?.as_secs_f64());
            }
            // The filtered kernel also smooths the rim of the arch, which is under two sides long.
            let (expected, rim_percent) = if matches!(layout, [Filtered]) {
                (&bilinear, 200.0 / f64::from(source.width()))
            } else {
                (&nearest, 0.0)
            };
            let percent = percent_different(&kernels.result()?, expected);
            ensure!(
                percent <= MAX_PERCENT_DIFFERENT + rim_percent,
                "{percent:.2}% of the pixels of \"{}\" are not the sequential version's",
                HEADINGS[seconds.len()]
            );
        }
        let warp_on_cpu = |_frame: u64| {
            black_box(reference(Sampling::Nearest));
            Ok(())
        };
        seconds.push(self.frame_rate(warp_on_cpu)?.recip());
        Ok(seconds.iter().map(|seconds| 1e6 * seconds).collect())
    }
}
