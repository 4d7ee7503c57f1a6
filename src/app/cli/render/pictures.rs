//! Draws one frame of `render` in the format of `--out`, and writes it.

use std::path::Path;
use std::time::Instant;

use glam::UVec2;
use image::RgbaImage;

use super::flags::RenderArgs;
use super::mattes;
use crate::app::cli::CliError;
use crate::engine::drawing::Drawing;
use crate::engine::scene::Scene;
use crate::export::print::{self, BandedPng};
use crate::export::{self, PictureFormat, layers};
use crate::render::gpu::{self, GpuRenderer, MAX_SIDE, OutputParams, TILE_SIDE, TiledPicture};
use crate::render::layers::LayeredPicture;
use crate::render::vector::{self, PlotStatistics};

/// A picture with more samples than this is drawn in tiles if it can be, since that takes less memory.
const MAX_UNTILED_SAMPLES: u64 = 4096 * 4096;

/// One frame that is to be written.
pub struct PictureJob<'a> {
    pub flags: &'a RenderArgs,
    pub number: u64,
    /// The drawings, by pane and then by eye.
    pub panes: &'a [Vec<Drawing>],
    pub path: &'a Path,
    pub fingerprint: Option<&'a str>,
}

impl PictureJob<'_> {
    fn drawing(&self) -> &Drawing {
        &self.panes[0][0]
    }

    /// Refuses a warped or stereo picture, which `output` cannot hold.
    fn require_plain(&self, output: &str) -> Result<(), CliError> {
        Ok(vector::check(self.drawing(), output).map_err(|error| error.in_file(self.path))?)
    }

    /// Writes an SVG or a PDF. A plot is added to `statistics`.
    pub fn write_vectors(&self, statistics: &mut PlotStatistics) -> Result<(), CliError> {
        let size = self.flags.size();
        let print = &self.flags.print;
        let picture = || vector::picture(self.drawing(), size[1]);
        if self.flags.writes(PictureFormat::Pdf) {
            self.require_plain("a PDF")?;
            return Ok(print::save_pdf(
                &picture(),
                print.page_mm(size),
                self.path,
                self.fingerprint,
            )?);
        }
        self.require_plain("an SVG")?;
        let svg = match (self.flags.plot(), print.size_mm(size)) {
            (Some(sheet), _) => {
                vector::plot(self.drawing(), sheet, statistics).to_svg(sheet.paper, "mm")
            }
            (None, Some(size_mm)) => picture().to_svg(size_mm, "mm"),
            (None, None) => picture().to_svg(UVec2::from(size).as_vec2(), ""),
        };
        Ok(export::save_svg(&svg, self.path, self.fingerprint)?)
    }

    /// Writes a PNG, a JPEG or an EXR. Returns the instant at which the picture had been drawn.
    pub fn write_pixels(
        &self,
        renderer: &mut GpuRenderer,
        scene: &Scene,
    ) -> Result<Instant, CliError> {
        if self.is_tiled()? {
            self.write_tiles(renderer)?;
            return Ok(Instant::now());
        }
        let picture = rasterize(renderer, self.flags, self.number, self.panes)?;
        let ready = Instant::now();
        if self.flags.writes(PictureFormat::Exr) {
            let layered = self.split_into_layers(picture, renderer, scene)?;
            layers::save_exr(&layered, self.path, self.fingerprint)?;
            return Ok(ready);
        }
        // The picture comes last, so that `--resume` can take it for a sign that its layers are there.
        if self.flags.has_layers() {
            let layered = self.split_into_layers(picture.clone(), renderer, scene)?;
            layers::save_pngs(&layered, self.path, self.fingerprint)?;
        }
        if self.flags.writes(PictureFormat::Jpeg) {
            let dpi = self.flags.print.dpi(self.flags.size());
            export::save_jpeg(&picture, dpi, self.path, self.fingerprint)?;
        } else if self.banded_png().height_mm.is_some() {
            self.banded_png()
                .save([Ok(picture)].into_iter(), self.path, self.fingerprint)?;
        } else {
            export::save_png(&picture, self.path, self.fingerprint)?;
        }
        Ok(ready)
    }

    fn supersampled_size(&self) -> [u32; 2] {
        self.flags.size().map(|side| side * self.flags.supersample)
    }

    /// It is an error if the picture is too large to draw at once, and cannot be tiled.
    fn is_tiled(&self) -> Result<bool, CliError> {
        let [width, height] = self.supersampled_size();
        let tiling = gpu::check_tiling(self.drawing());
        if width.max(height) > MAX_SIDE {
            tiling.map_err(|error| error.in_file(self.path))?;
            return Ok(true);
        }
        // A post hook may read the picture anywhere.
        let may_have_hook = self.flags.sources.shaders.is_some();
        // A pinned sheet has only as many texels as one tile.
        let mut sheets = self.drawing().stocks.iter().flat_map(|stock| &stock.sheet);
        let is_pinned = sheets.any(|sheet| sheet.pinned);
        let is_large = u64::from(width) * u64::from(height) > MAX_UNTILED_SAMPLES;
        Ok(is_large && self.flags.can_tile() && tiling.is_ok() && !may_have_hook && !is_pinned)
    }

    fn banded_png(&self) -> BandedPng {
        let size = self.flags.size();
        BandedPng {
            size,
            height_mm: self.flags.print.size_mm(size).map(|size| size.y),
        }
    }

    fn write_tiles(&self, renderer: &mut GpuRenderer) -> anyhow::Result<()> {
        let rows = TiledPicture::new(
            renderer,
            self.drawing(),
            self.supersampled_size(),
            TILE_SIDE,
        )?;
        let bands = rows.map(|row| Ok(export::downsample(row?, self.flags.supersample)));
        self.banded_png().save(bands, self.path, self.fingerprint)
    }

    fn split_into_layers(
        &self,
        picture: RgbaImage,
        renderer: &mut GpuRenderer,
        scene: &Scene,
    ) -> Result<LayeredPicture, CliError> {
        self.require_plain("a picture with layers")?;
        // In a take, the objects change from frame to frame.
        let mattes = mattes::choose(&self.flags.matte, scene)?;
        let mut draw = |drawing: &Drawing| {
            let supersampled = renderer.render_image(&[drawing], self.supersampled_size())?;
            Ok(export::downsample(supersampled, self.flags.supersample))
        };
        Ok(LayeredPicture::new(
            self.drawing(),
            picture,
            &mattes,
            &mut draw,
        )?)
    }
}

/// Draws each pane's eyes with supersampling, and puts the panes side by side.
pub fn rasterize(
    renderer: &mut GpuRenderer,
    flags: &RenderArgs,
    frame: u64,
    panes: &[Vec<Drawing>],
) -> anyhow::Result<RgbaImage> {
    let supersampled_size = flags.pane_size().map(|side| side * flags.supersample);
    let mut pictures = Vec::with_capacity(panes.len());
    for (pane, eyes) in panes.iter().enumerate() {
        let delivery = OutputParams {
            supersampling: flags.supersample,
            frame,
            pane,
            ..supersampled_size.into()
        };
        let supersampled = renderer.render_image(&Vec::from_iter(eyes), delivery)?;
        pictures.push(export::downsample(supersampled, flags.supersample));
    }
    Ok(export::side_by_side(pictures, flags.size()[0]))
}
