//! Whole frames by each method: tables 6.4 to 6.6, and figures 6.4 and 6.5.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::sync::Arc;

use anyhow::anyhow;
use image::{RgbaImage, imageops};

use super::chart::{self, Chart};
use super::staging::{PIXEL, STEREO, Staging, UNSPLIT, UNWARPED, VERTEX};
use super::table::Table;
use super::{Lab, cubes};
use crate::engine::display::sequential::{self, Sampling};
use crate::engine::drawing::Drawing;
use crate::engine::mesh::Mesh;
use crate::export;
use crate::render::gpu::{Renderer, Shaders};

/// In place of the thesis's teapot.
pub const BOUNCING: &str = r#"add("teacup").scale(0.6).rotation(25, 40 * time, 0).position(0.5 * sine(0.13), 0.4 * sine(0.17), -0.3 + 0.2 * sine(0.07));"#;
const BLOCK: &str =
    r#"add("cube").scale(0.75).rotation(20, 25 + 2 * time, 0).position(0, 0, -0.8);"#;
const FLOATING: &str = r#"for i in 0..12 {
    add("cube " + i, "cube").scale(0.15).spin(11 + i, 23 - i, 0)
        .position(0.7 * sin(0.3 * time + 2.4 * i), 0.6 * sin(0.2 * time + 1.7 * i), -0.3 + 0.75 * sin(0.25 * time + i));
}"#;
/// Where the warp bends most.
const LARGE_CUBE: &str =
    r#"add("cube").scale(0.5).rotation(-18, 32, 0).position(0.12, 0.38, -0.5);"#;

/// The share of the pixels that differ plainly.
pub fn percent_unlike(a: &RgbaImage, b: &RgbaImage) -> f64 {
    const PLAINLY: u8 = 48;
    let unlike = a
        .pixels()
        .zip(b.pixels())
        .filter(|(a, b)| (0..4).any(|part| a[part].abs_diff(b[part]) > PLAINLY));
    100.0 * unlike.count() as f64 / a.pixels().len() as f64
}

fn recast(drawing: &mut Drawing, mesh: &Arc<Mesh>) {
    drawing
        .surfaces
        .iter_mut()
        .for_each(|surface| surface.posed.mesh = mesh.clone());
}

/// Divides cubes as listing 5.5 says. Each division is made once, which the thesis did on every frame.
#[derive(Default)]
struct Listing(BTreeMap<u32, Arc<Mesh>>);

impl Listing {
    fn recast(&mut self, drawing: &mut Drawing, width: u32) {
        let radius = drawing.world.radius as f32;
        for surface in &mut drawing.surfaces {
            let edge = radius * surface.posed.rest_radius() * 2.0 / 3_f32.sqrt();
            let added = cubes::added_by_listing(
                edge,
                radius * surface.posed.centre().distance(drawing.seat.head),
                width,
            );
            surface.posed.mesh = self
                .0
                .entry(added)
                .or_insert_with(|| cubes::divided(added))
                .clone();
        }
    }
}

impl Lab {
    pub(super) fn by_size(&self) -> anyhow::Result<String> {
        let title = "Table 6.4 and figure 6.5. Frames a second of a teacup in stereo";
        let mut table = Table::new(
            title,
            &self.adapter(),
            &[
                "Side",
                "Sequential",
                "Pixel",
                "Vertex",
                "Pixel / sequential",
            ],
        );
        for side in self.sides() {
            let rate = |method: &str| {
                self.rate_of(&Staging::new(&[BOUNCING, STEREO, method], side)?, |_| ())
            };
            let (sequential, pixel, vertex) =
                (self.sequential_rate(side)?, rate(PIXEL)?, rate(VERTEX)?);
            table
                .rows
                .push((side, vec![sequential, pixel, vertex, pixel / sequential]));
        }
        if let Some(folder) = &self.folder {
            let chart = Chart {
                title: format!("Frames a second, on {}", self.adapter()),
                across: "Side in pixels",
                base: 2.0,
                curves: [0, 1, 2].map(|column| table.curve(column)).into(),
            };
            export::save_svg(&chart::svg(&[chart]), &folder.join("figure-6.5.svg"), None)?;
        }
        Ok(format!("{}\n{}", table.text(), table.crossover([1, 2])))
    }

    /// Each eye's picture is read back, and one core warps them and takes their rows in turn.
    fn sequential_rate(&self, side: u32) -> anyhow::Result<f64> {
        let (plain, warped) = (
            Staging::new(&[BOUNCING, r#"stereo("windows");"#, UNWARPED], side)?,
            Staging::new(&[BOUNCING, STEREO], side)?,
        );
        let throws: Vec<_> = warped
            .drawings(0)
            .iter()
            .map(|drawing| warped.throw(drawing))
            .collect::<Result<_, _>>()?;
        let mut renderer = self.renderer()?;
        self.rate(|frame| {
            let mut eyes = Vec::new();
            for (drawing, throw) in plain.drawings(frame).into_iter().zip(&throws) {
                eyes.push(sequential::warp(
                    throw,
                    &plain.picture(&mut renderer, &[drawing])?,
                    [side; 2],
                    Sampling::Nearest,
                ));
            }
            black_box(RgbaImage::from_fn(side, side, |x, y| {
                eyes[y as usize % 2][(x, y)]
            }));
            Ok(())
        })
    }

    pub(super) fn by_vertices(&self) -> anyhow::Result<String> {
        let side = self.usual_side();
        let title = format!("Table 6.5. Frames a second of cubes in stereo at {side}x{side}");
        let mut table = Table::new(
            &title,
            &self.adapter(),
            &["Vertices", "Pixel", "Vertex", "Vertex / pixel"],
        );
        for count in self.vertex_counts() {
            let block = cubes::lattice(count);
            let rate = |method: &str| {
                self.rate_of(&Staging::new(&[BLOCK, STEREO, method], side)?, |drawing| {
                    recast(drawing, &block)
                })
            };
            let (pixel, vertex) = (rate(PIXEL)?, rate(VERTEX)?);
            table
                .rows
                .push((count, vec![pixel, vertex, vertex / pixel]));
        }
        Ok(format!("{}\n{}", table.text(), table.crossover([0, 1])))
    }

    pub(super) fn by_splitting(&self) -> anyhow::Result<String> {
        let title = "Table 6.6. Frames a second of twelve floating cubes in stereo";
        let mut table = Table::new(
            title,
            &self.adapter(),
            &["Side", "Pixel", "Vertex", "Listing 5.5", "Most it adds"],
        );
        for side in self.sides() {
            let (staged, mut listing) = (
                |method: &str| Staging::new(&[FLOATING, STEREO, method], side),
                Listing::default(),
            );
            let (pixel, vertex) = (
                self.rate_of(&staged(PIXEL)?, |_| ())?,
                self.rate_of(&staged(VERTEX)?, |_| ())?,
            );
            let unsplit = staged(UNSPLIT)?;
            // One round of the cubes' motion makes the meshes that the timed frames will need.
            (0..26).for_each(|frame| listing.recast(&mut unsplit.drawings(frame)[0], side));
            let most = listing.0.keys().max().copied().unwrap_or_default();
            let listed = self.rate_of(&unsplit, |drawing| listing.recast(drawing, side))?;
            table
                .rows
                .push((side, vec![pixel, vertex, listed, most.into()]));
        }
        Ok(format!(
            "{}\n{}{}",
            table.text(),
            table.crossover([0, 1]),
            table.crossover([1, 2])
        ))
    }

    /// The sheet has the original, the pixel method, each division, and last our own splitting.
    pub(super) fn one_cube(&self) -> anyhow::Result<String> {
        let mut renderer = Renderer::offscreen(&self.gpu, &Shaders::default())
            .map_err(|error| anyhow!("{error}"))?;
        let side = self.usual_side();
        let mut draw = |method: &str, added: u32| {
            let staging = Staging::new(&[LARGE_CUBE, method], side)?;
            let mut drawings = staging.drawings(0);
            recast(&mut drawings[0], &cubes::divided(added));
            staging.picture(&mut renderer, &drawings)
        };
        let mut pictures = vec![draw(UNWARPED, 0)?, draw(PIXEL, 0)?];
        let title = format!(
            "Figure 6.4. Percent of {side}x{side} pixels that are unlike the pixel method's"
        );
        let mut table = Table::new(
            &title,
            &self.adapter(),
            &["Vertices added to an edge", "Unlike"],
        );
        for added in [0, 1, 2, 4, 8] {
            pictures.push(draw(UNSPLIT, added)?);
            table.rows.push((
                added,
                vec![percent_unlike(&pictures[1], &pictures[pictures.len() - 1])],
            ));
        }
        let split = draw(VERTEX, 0)?;
        let text = format!(
            "{}\nSplit by the error on screen: {:.3}.\n",
            table.text(),
            percent_unlike(&pictures[1], &split)
        );
        if let Some(folder) = &self.folder {
            export::save_png(
                &sheet(pictures.iter().chain([&split]), side),
                &folder.join("figure-6.4.png"),
                None,
            )?;
        }
        Ok(text)
    }
}

/// Two rows of four.
fn sheet<'a>(pictures: impl Iterator<Item = &'a RgbaImage>, side: u32) -> RgbaImage {
    let step = side + side / 64;
    let mut sheet = RgbaImage::from_pixel(3 * step + side, step + side, [u8::MAX; 4].into());
    for (number, picture) in (0..).zip(pictures) {
        imageops::replace(
            &mut sheet,
            picture,
            (number % 4 * step).into(),
            (number / 4 * step).into(),
        );
    }
    sheet
}
