//! Times whole frames with each warping method: tables 6.4 to 6.6, and figures 6.4 and 6.5.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::sync::Arc;

use anyhow::anyhow;
use image::{RgbaImage, imageops};

use super::chart::{self, LogLogChart};
use super::scene::{ExperimentScene, PIXEL, STEREO, UNSPLIT, UNWARPED, VERTEX};
use super::table::ResultTable;
use super::{ExperimentRunner, cubes};
use crate::engine::display::sequential::{self, Sampling};
use crate::engine::drawing::Drawing;
use crate::engine::mesh::Mesh;
use crate::export;
use crate::render::gpu::{GpuRenderer, Shaders};

/// A scene that stands in for the thesis's teapot.
pub const BOUNCING_TEACUP: &str = r#"add("teacup").scale(0.6).rotation(25, 40 * time, 0).position(0.5 * sine(0.13), 0.4 * sine(0.17), -0.3 + 0.2 * sine(0.07));"#;
const BLOCK: &str =
    r#"add("cube").scale(0.75).rotation(20, 25 + 2 * time, 0).position(0, 0, -0.8);"#;
const FLOATING_CUBES: &str = r#"for i in 0..12 {
    add("cube " + i, "cube").scale(0.15).spin(11 + i, 23 - i, 0)
        .position(0.7 * sin(0.3 * time + 2.4 * i), 0.6 * sin(0.2 * time + 1.7 * i), -0.3 + 0.75 * sin(0.25 * time + i));
}"#;
/// A cube where the warp bends most.
const LARGE_CUBE: &str =
    r#"add("cube").scale(0.5).rotation(-18, 32, 0).position(0.12, 0.38, -0.5);"#;

/// The number of frames in one round of the motion of [`FLOATING_CUBES`].
const FLOATING_PERIOD_FRAMES: u64 = 26;

/// The percentage of pixels that clearly differ between two pictures.
pub fn percent_different(a: &RgbaImage, b: &RgbaImage) -> f64 {
    /// The largest difference in a channel that is not counted.
    const TOLERANCE: u8 = 48;
    let different = a
        .pixels()
        .zip(b.pixels())
        .filter(|(a, b)| (0..4).any(|channel| a[channel].abs_diff(b[channel]) > TOLERANCE))
        .count();
    100.0 * different as f64 / a.pixels().len() as f64
}

fn replace_meshes(drawing: &mut Drawing, mesh: &Arc<Mesh>) {
    for surface in &mut drawing.surfaces {
        surface.posed.mesh = mesh.clone();
    }
}

/// Subdivides cubes as listing 5.5 says. Each subdivision is made once, whereas the thesis made
/// them again for every frame.
#[derive(Default)]
struct CubeSubdivider {
    /// The cubes made so far, by the number of vertices added to each edge.
    meshes: BTreeMap<u32, Arc<Mesh>>,
}

impl CubeSubdivider {
    /// Gives each cube in `drawing` the mesh that its size and distance call for.
    fn subdivide(&mut self, drawing: &mut Drawing, width_px: u32) {
        let world_radius = drawing.world.radius as f32;
        for surface in &mut drawing.surfaces {
            let cube = &mut surface.posed;
            // A cube's edge is 2/√3 times the radius of its bounding sphere.
            let edge_length = world_radius * cube.rest_radius() * 2.0 / 3_f32.sqrt();
            let distance = world_radius * cube.centre().distance(drawing.eye_setup.head);
            let added = cubes::vertices_added_by_listing(edge_length, distance, width_px);
            let mesh = self.meshes.entry(added);
            cube.mesh = mesh.or_insert_with(|| cubes::subdivided(added)).clone();
        }
    }
}

impl ExperimentRunner {
    /// Table 6.4 and figure 6.5.
    pub(super) fn compare_by_size(&self) -> anyhow::Result<String> {
        let title = "Table 6.4 and figure 6.5. Frames a second of a teacup in stereo";
        let headings = [
            "Side",
            "Sequential",
            "Pixel",
            "Vertex",
            "Pixel / sequential",
        ];
        let mut table = ResultTable::new(title, &self.adapter_name(), &headings);
        for side in self.sides() {
            let rate = |method: &str| {
                let scene = ExperimentScene::new(&[BOUNCING_TEACUP, STEREO, method], side)?;
                self.gpu_frame_rate(&scene, |_| ())
            };
            let sequential = self.sequential_frame_rate(side)?;
            let pixel = rate(PIXEL)?;
            let vertex = rate(VERTEX)?;
            table.add_row(side, &[sequential, pixel, vertex, pixel / sequential]);
        }
        if let Some(folder) = &self.picture_folder {
            let chart = LogLogChart {
                title: format!("Frames a second, on {}", self.adapter_name()),
                x_label: "Side in pixels",
                x_base: 2.0,
                curves: [0, 1, 2].map(|column| table.curve(column)).into(),
            };
            export::save_svg(&chart::svg(&[chart]), &folder.join("figure-6.5.svg"), None)?;
        }
        Ok(format!("{}\n{}", table.text(), table.crossover([1, 2])))
    }

    /// The rate of the sequential method: each eye's picture is read back, and one core warps the
    /// two and interleaves their rows.
    fn sequential_frame_rate(&self, side: u32) -> anyhow::Result<f64> {
        let plain_code = [BOUNCING_TEACUP, r#"stereo("windows");"#, UNWARPED];
        let plain = ExperimentScene::new(&plain_code, side)?;
        let warped = ExperimentScene::new(&[BOUNCING_TEACUP, STEREO], side)?;
        let mut warps = Vec::new();
        for drawing in warped.drawings(0) {
            warps.push(warped.pixel_warp(&drawing)?);
        }
        let mut renderer = self.live_renderer()?;
        self.frame_rate(|frame| {
            let mut eyes = Vec::new();
            for (drawing, warp) in plain.drawings(frame).into_iter().zip(&warps) {
                let source = plain.picture(&mut renderer, &[drawing])?;
                eyes.push(sequential::warp(
                    warp,
                    &source,
                    [side; 2],
                    Sampling::Nearest,
                ));
            }
            let interleaved = RgbaImage::from_fn(side, side, |x, y| eyes[y as usize % 2][(x, y)]);
            black_box(interleaved);
            Ok(())
        })
    }

    /// Table 6.5.
    pub(super) fn compare_by_vertices(&self) -> anyhow::Result<String> {
        let side = self.fixed_side();
        let title = format!("Table 6.5. Frames a second of cubes in stereo at {side}x{side}");
        let headings = ["Vertices", "Pixel", "Vertex", "Vertex / pixel"];
        let mut table = ResultTable::new(&title, &self.adapter_name(), &headings);
        for count in self.vertex_counts() {
            let block = cubes::lattice(count);
            let rate = |method: &str| {
                let scene = ExperimentScene::new(&[BLOCK, STEREO, method], side)?;
                self.gpu_frame_rate(&scene, |drawing| replace_meshes(drawing, &block))
            };
            let pixel = rate(PIXEL)?;
            let vertex = rate(VERTEX)?;
            table.add_row(count, &[pixel, vertex, vertex / pixel]);
        }
        Ok(format!("{}\n{}", table.text(), table.crossover([0, 1])))
    }

    /// Table 6.6.
    pub(super) fn compare_subdivision(&self) -> anyhow::Result<String> {
        let title = "Table 6.6. Frames a second of twelve floating cubes in stereo";
        let headings = ["Side", "Pixel", "Vertex", "Listing 5.5", "Most it adds"];
        let mut table = ResultTable::new(title, &self.adapter_name(), &headings);
        for side in self.sides() {
            let scene =
                |method: &str| ExperimentScene::new(&[FLOATING_CUBES, STEREO, method], side);
            let pixel = self.gpu_frame_rate(&scene(PIXEL)?, |_| ())?;
            let vertex = self.gpu_frame_rate(&scene(VERTEX)?, |_| ())?;

            let unsplit = scene(UNSPLIT)?;
            let mut subdivider = CubeSubdivider::default();
            // One round of the cubes' motion makes the meshes that the timed frames will need.
            for frame in 0..FLOATING_PERIOD_FRAMES {
                subdivider.subdivide(&mut unsplit.drawings(frame)[0], side);
            }
            let most_added = subdivider.meshes.keys().max().copied().unwrap_or_default();
            let listing =
                self.gpu_frame_rate(&unsplit, |drawing| subdivider.subdivide(drawing, side))?;
            table.add_row(side, &[pixel, vertex, listing, most_added.into()]);
        }
        Ok(format!(
            "{}\n{}{}",
            table.text(),
            table.crossover([0, 1]),
            table.crossover([1, 2])
        ))
    }

    /// Figure 6.4. Its pictures are the unwarped cube, the pixel method, each fixed subdivision,
    /// and last inkloop's own adaptive splitting.
    pub(super) fn compare_one_cube(&self) -> anyhow::Result<String> {
        let mut renderer = GpuRenderer::offscreen(&self.gpu, &Shaders::default())
            .map_err(|error| anyhow!("{error}"))?;
        let side = self.fixed_side();
        let mut draw = |method: &str, added: u32| {
            let scene = ExperimentScene::new(&[LARGE_CUBE, method], side)?;
            let mut drawings = scene.drawings(0);
            replace_meshes(&mut drawings[0], &cubes::subdivided(added));
            scene.picture(&mut renderer, &drawings)
        };
        let unwarped = draw(UNWARPED, 0)?;
        let reference = draw(PIXEL, 0)?;

        let title = format!(
            "Figure 6.4. Percent of {side}x{side} pixels that differ from the pixel method's"
        );
        let headings = ["Vertices added to an edge", "Unlike"];
        let mut table = ResultTable::new(&title, &self.adapter_name(), &headings);
        let mut subdivided = Vec::new();
        for added in [0, 1, 2, 4, 8] {
            let picture = draw(UNSPLIT, added)?;
            table.add_row(added, &[percent_different(&reference, &picture)]);
            subdivided.push(picture);
        }
        let adaptive = draw(VERTEX, 0)?;
        let text = format!(
            "{}\nSplit by the error on screen: {:.3}.\n",
            table.text(),
            percent_different(&reference, &adaptive)
        );

        if let Some(folder) = &self.picture_folder {
            let mut pictures = vec![unwarped, reference];
            pictures.extend(subdivided);
            pictures.push(adaptive);
            let sheet = contact_sheet(&pictures, side);
            export::save_png(&sheet, &folder.join("figure-6.4.png"), None)?;
        }
        Ok(text)
    }
}

/// Lays eight square pictures out in two rows of four, with white gaps.
fn contact_sheet(pictures: &[RgbaImage], side: u32) -> RgbaImage {
    const COLUMNS: u32 = 4;
    let gap = side / 64;
    let pitch = side + gap;
    let white = [u8::MAX; 4].into();
    let mut sheet = RgbaImage::from_pixel(COLUMNS * pitch - gap, 2 * pitch - gap, white);
    for (number, picture) in (0..).zip(pictures) {
        let x = number % COLUMNS * pitch;
        let y = number / COLUMNS * pitch;
        imageops::replace(&mut sheet, picture, x.into(), y.into());
    }
    sheet
}
