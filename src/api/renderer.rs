//! The library's renderer, which draws frames on a device of its own or on the caller's.

use std::fmt;
use std::path::Path;

use image::RgbaImage;
use wgpu::TextureFormat::{Bgra8Unorm, Rgba8Unorm};

use super::{Error, Frame};
use crate::base::diagnostic::Diagnostic;
use crate::export::{self, OutputKind, PictureFormat};
use crate::render::gpu::{self, Gpu, OFFSCREEN_FORMAT, Pipelines, Shaders};

/// Draws frames with wgpu.
///
/// It keeps the meshes, papers and trails of what it last drew, so give each
/// [`Player`](super::Player) its own renderer.
pub struct Renderer {
    inner: gpu::GpuRenderer,
    format: wgpu::TextureFormat,
}

/// A frame's pixels.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture(RgbaImage);

impl Renderer {
    /// Creates a renderer with a device of its own, for [`Self::picture`]. It needs no display, and
    /// a software rasterizer will do.
    ///
    /// # Errors
    ///
    /// If there is no graphics adapter.
    pub fn headless() -> Result<Self, Error> {
        let gpu = Gpu::open(&Gpu::instance(), None).map_err(Error::from_message)?;
        Self::with_gpu(&gpu, OFFSCREEN_FORMAT)
    }

    /// Creates a renderer that draws on your device, into textures of this `format`.
    ///
    /// The device needs no features, and [`wgpu::Limits::default`]. Its error handlers are left
    /// alone.
    ///
    /// # Errors
    ///
    /// Unless the format is `Rgba8Unorm` or `Bgra8Unorm`, or if the device's limits are too low.
    pub fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        format: wgpu::TextureFormat,
    ) -> Result<Self, Error> {
        if !matches!(format, Rgba8Unorm | Bgra8Unorm) {
            let message = format!("the format must be Rgba8Unorm or Bgra8Unorm, not {format:?}");
            let hint = "an sRGB texture can list one of them in its `view_formats`";
            return Err(Error::from_diagnostic(
                Diagnostic::error(message).hint(hint),
            ));
        }
        Self::with_gpu(&Gpu::borrowed(device, queue), format)
    }

    fn with_gpu(gpu: &Gpu, format: wgpu::TextureFormat) -> Result<Self, Error> {
        let created = catch_gpu_errors(gpu, || {
            let pipelines = Pipelines::new(gpu, format, true, &Shaders::default())?;
            Ok(gpu::GpuRenderer::new(gpu, pipelines))
        })?;
        Ok(Self {
            inner: created.map_err(Error::from_diagnostic)?,
            format,
        })
    }

    /// Replaces all of `target` by the frame. It submits to the queue, and does not wait for the
    /// GPU.
    ///
    /// The colours are sRGB, with premultiplied alpha. The page is opaque unless a script says
    /// `background("transparent")`.
    ///
    /// # Errors
    ///
    /// Unless `target` shows a whole 2D texture of the frame's size, in the renderer's format, with
    /// one sample and the usage `RENDER_ATTACHMENT`. Also if the frame is too much for the device.
    pub fn draw(&mut self, frame: &Frame, target: &wgpu::TextureView) -> Result<(), Error> {
        self.check_target(frame, target.texture())
            .map_err(Error::from_message)?;
        let gpu = self.inner.gpu().clone();
        catch_gpu_errors(&gpu, || {
            self.inner.draw(&frame.drawings(), frame.delivery(), target)
        })
    }

    /// Draws the frame, waits for the GPU, and reads the pixels back.
    ///
    /// # Errors
    ///
    /// If the frame is too much for the device, or the device is lost.
    pub fn picture(&mut self, frame: &Frame) -> Result<Picture, Error> {
        let gpu = self.inner.gpu().clone();
        let drawn = catch_gpu_errors(&gpu, || {
            self.inner.render_image(&frame.drawings(), frame.delivery())
        })?;
        drawn.map(Picture).map_err(Error::from_message)
    }

    /// Checks a target texture. wgpu would accept a wrong size, and would describe the other
    /// mistakes in terms of passes that the caller never made.
    fn check_target(&self, frame: &Frame, target: &wgpu::Texture) -> Result<(), String> {
        let [width, height] = frame.size();
        if [target.width(), target.height()] != frame.size() {
            return Err(format!(
                "the frame is {width}x{height}, but the target is {}x{}",
                target.width(),
                target.height()
            ));
        }
        if target.format().remove_srgb_suffix() != self.format {
            return Err(format!(
                "the renderer draws {:?}, but the target is {:?}",
                self.format,
                target.format()
            ));
        }
        let usage = target.usage();
        if !usage.contains(wgpu::TextureUsages::RENDER_ATTACHMENT) {
            return Err("the target needs the usage RENDER_ATTACHMENT".into());
        }
        let samples = target.sample_count();
        if samples > 1 {
            return Err(format!("the target must have one sample, not {samples}"));
        }
        Ok(())
    }
}

/// Runs `work`, and returns any wgpu error that it causes. An uncaught error would go to the
/// device's handler, and the default handler panics.
fn catch_gpu_errors<T>(gpu: &Gpu, work: impl FnOnce() -> T) -> Result<T, Error> {
    gpu.catch_errors(work)
        .map_err(|error| Error::from_message(format!("the GPU could not draw: {error}")))
}

impl fmt::Debug for Renderer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Renderer")
            .field("format", &self.format)
            .finish_non_exhaustive()
    }
}

impl Picture {
    /// The width and the height in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.0.dimensions().into()
    }

    /// The pixels, four bytes each, row by row from the top left. The colours are sRGB, and not
    /// premultiplied.
    pub fn rgba(&self) -> &[u8] {
        &self.0
    }

    /// Writes the picture as a PNG file, and makes the folder if there is none.
    ///
    /// # Errors
    ///
    /// If the file cannot be written, or if one is there already that is not a PNG written by
    /// inkloop.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        export::check_replaceable(path, OutputKind::Picture(PictureFormat::Png))
            .map_err(Error::from_diagnostic)?;
        export::save_png(&self.0, path, None).map_err(|error| {
            let message = format!("cannot write it: {}", error.root_cause());
            Error::from_diagnostic(Diagnostic::error(message).in_file(path))
        })
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Picture")
            .field("size", &self.size())
            .finish_non_exhaustive()
    }
}
