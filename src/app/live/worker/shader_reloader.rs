//! Compiles the user's shaders, and goes back to the last good ones if they crash the device.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::journal_writer::JournalWriter;
use crate::app::live::Channels;
use crate::app::protocol::messages::RenderMessage;
use crate::app::protocol::status::ErrorSource;
use crate::assets::files::FileSystem;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::Look;
use crate::render::gpu::{Gpu, GpuRenderer, Pipelines, Shaders, shader_trial};
use crate::session::take::TakeLine;

/// Shaders are blamed for a device that is lost this soon after they were installed.
const PROBATION: Duration = Duration::from_secs(5);

/// The user's shaders, and the pipelines that were made from them.
pub struct ShaderReloader {
    channels: Arc<Channels>,
    folder: Option<PathBuf>,
    installed: Shaders,
    /// The shaders before the installed ones, and when they were replaced.
    previous: Option<(Shaders, Instant)>,
    /// `None` until the render loop has opened a device.
    device: Option<(Gpu, Pipelines)>,
}

impl ShaderReloader {
    pub fn new(folder: Option<PathBuf>, channels: Arc<Channels>) -> Self {
        Self {
            channels,
            folder,
            installed: Shaders::default(),
            previous: None,
            device: None,
        }
    }

    /// The files that may hold a shader, whether or not they exist.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.folder
            .iter()
            .flat_map(|folder| Shaders::replaceable_paths(folder))
    }

    /// Takes a device with the built-in `pipelines`. Returns whether it is the first.
    pub fn set_device(&mut self, gpu: Gpu, pipelines: Pipelines) -> bool {
        self.device.replace((gpu, pipelines)).is_none()
    }

    /// Compiles the installed shaders for a new device. If the last one `was_lost` just after they
    /// came, the previous shaders take their place.
    pub fn reinstall(&mut self, was_lost: bool, journal: &mut JournalWriter) {
        let mut errors = Vec::new();
        let mut shaders = self.installed.clone();
        if let Some((previous, replaced_at)) = self.previous.take()
            && was_lost
            && replaced_at.elapsed() < PROBATION
        {
            shaders = previous;
            if let Some(folder) = &self.folder {
                let blame = "the device was lost just after these shaders came into use, so the shaders from before are back";
                errors.push(Diagnostic::error(blame).in_file(folder));
            }
        }
        if let Err(error) = self.install(shaders, journal) {
            errors.push(error);
        }
        self.previous = None;
        if !errors.is_empty() {
            self.channels.set_errors(ErrorSource::Shaders, errors);
        }
    }

    /// Reads the folder again. Returns whether its shaders work.
    pub fn reload(
        &mut self,
        files: &dyn FileSystem,
        look: &Look,
        journal: &mut JournalWriter,
    ) -> bool {
        let Some(folder) = self.folder.clone() else {
            return true;
        };
        let error = self.load_folder(files, &folder, look, journal).err();
        let works = error.is_none();
        self.channels
            .set_errors(ErrorSource::Shaders, Vec::from_iter(error));
        works
    }

    fn load_folder(
        &mut self,
        files: &dyn FileSystem,
        folder: &Path,
        look: &Look,
        journal: &mut JournalWriter,
    ) -> Result<()> {
        let (shaders, unused) = self.installed.reloaded(files, folder)?;
        if self.device.is_none() {
            return Ok(());
        }
        let undeclared = shaders.undeclared_params(look);
        shader_trial::check(&shaders, &self.installed, folder)?;
        self.install(shaders, journal)
            .map_err(|error| error.or_in_file(folder))?;
        for warning in unused {
            self.channels.warn(&warning);
        }
        // Only a warning, since the script that declares one may be the next file to be saved.
        for error in undeclared {
            self.channels.warn(&error.into_warning());
        }
        Ok(())
    }

    /// Compiles `shaders`, sends their pipelines to the render loop, and journals them if they are
    /// new.
    pub fn install(&mut self, shaders: Shaders, journal: &mut JournalWriter) -> Result<()> {
        if let Some((gpu, pipelines)) = &mut self.device {
            let compiled = pipelines.with_shaders(gpu, &shaders)?;
            GpuRenderer::warm_up(gpu, &compiled)
                .map_err(|error| Diagnostic::error(format!("{error:#}")))?;
            *pipelines = compiled.clone();
            self.channels
                .send_to_render_loop(RenderMessage::Pipelines(Box::new(compiled)));
        }
        if shaders.texts() != self.installed.texts() {
            journal.write(&TakeLine::Shaders(shaders.texts()));
            let previous = std::mem::replace(&mut self.installed, shaders);
            self.previous = Some((previous, Instant::now()));
        }
        Ok(())
    }
}
