//! Frames in, pixels out: on a device of our own, or on the caller's.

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
/// It keeps the meshes, papers and trails of what it last drew, so give each [`Player`](super::Player) its own.
pub struct Renderer {
    inner: gpu::Renderer,
    format: wgpu::TextureFormat,
}

/// A frame's pixels.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture(RgbaImage);

impl Renderer {
    /// One with a device of its own, for [`Self::picture`]. It needs no display, and a software rasterizer will do.
    ///
    /// # Errors
    ///
    /// If there is no graphics adapter.
    pub fn headless() -> Result<Self, Error> {
        Self::on(
            &Gpu::open(&Gpu::instance(), None).map_err(Error::saying)?,
            OFFSCREEN_FORMAT,
        )
    }

    /// One that draws on your device, into textures of this `format`.
    ///
    /// The device needs no features, and [`wgpu::Limits::default`]. Its error handlers are left alone.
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
            let error = Diagnostic::error(format!(
                "the format must be Rgba8Unorm or Bgra8Unorm, not {format:?}"
            ));
            return Err(Error::one(error.hint(
                "an sRGB texture can list one of them in its `view_formats`",
            )));
        }
        Self::on(&Gpu::borrowed(device, queue), format)
    }

    fn on(gpu: &Gpu, format: wgpu::TextureFormat) -> Result<Self, Error> {
        let make = || {
            Pipelines::new(gpu, format, true, &Shaders::default())
                .map(|it| gpu::Renderer::new(gpu, it))
        };
        Ok(Self {
            inner: guarded(gpu, make)?.map_err(Error::one)?,
            format,
        })
    }

    /// Replaces all of `target` by the frame. It submits to the queue, and does not wait for the GPU.
    ///
    /// The colours are sRGB, with premultiplied alpha. The page is opaque unless a script says
    /// `background("transparent")`.
    ///
    /// # Errors
    ///
    /// Unless `target` shows a whole 2D texture of the frame's size, in the renderer's format, with one
    /// sample and the usage `RENDER_ATTACHMENT`. Also if the frame is too much for the device.
    pub fn draw(&mut self, frame: &Frame, target: &wgpu::TextureView) -> Result<(), Error> {
        self.check(frame, target.texture()).map_err(Error::saying)?;
        let gpu = self.inner.gpu().clone();
        guarded(&gpu, || {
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
        let drawn = guarded(&gpu, || {
            self.inner.picture(&frame.drawings(), frame.delivery())
        })?;
        drawn.map(Picture).map_err(Error::saying)
    }

    /// wgpu would let a wrong size pass, and tell of the rest in terms of passes that the caller never made.
    fn check(&self, frame: &Frame, target: &wgpu::Texture) -> Result<(), String> {
        let ([width, height], has) = (frame.size(), [target.width(), target.height()]);
        if has != frame.size() {
            Err(format!(
                "the frame is {width}x{height}, but the target is {}x{}",
                has[0], has[1]
            ))
        } else if target.format().remove_srgb_suffix() != self.format {
            Err(format!(
                "the renderer draws {:?}, but the target is {:?}",
                self.format,
                target.format()
            ))
        } else if !target
            .usage()
            .contains(wgpu::TextureUsages::RENDER_ATTACHMENT)
        {
            Err("the target needs the usage RENDER_ATTACHMENT".into())
        } else if target.sample_count() > 1 {
            Err(format!(
                "the target must have one sample, not {}",
                target.sample_count()
            ))
        } else {
            Ok(())
        }
    }
}

/// An error that nothing catches goes to the device's handler, and the default one panics.
fn guarded<T>(gpu: &Gpu, work: impl FnOnce() -> T) -> Result<T, Error> {
    gpu.catching(work)
        .map_err(|error| Error::saying(format!("the GPU could not draw: {error}")))
}

impl fmt::Debug for Renderer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Renderer")
            .field("format", &self.format)
            .finish_non_exhaustive()
    }
}

impl Picture {
    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.0.dimensions().into()
    }

    /// Four bytes to a pixel, row by row from the top left. The colours are sRGB, and not premultiplied.
    pub fn rgba(&self) -> &[u8] {
        &self.0
    }

    /// Writes it as a PNG file, and makes the folder if there is none.
    ///
    /// # Errors
    ///
    /// If the file cannot be written, or if one is there already that is not a PNG written by inkloop.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        export::check_replaceable(path, OutputKind::Picture(PictureFormat::Png))
            .map_err(Error::one)?;
        export::save_png(&self.0, path, None).map_err(|error| {
            Error::one(
                Diagnostic::error(format!("cannot write it: {}", error.root_cause())).in_file(path),
            )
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
