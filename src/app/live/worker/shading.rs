//! Compiles the user's shaders, and goes back to the last good ones when they take the device down.

use std::path::Path;
use std::time::{Duration, Instant};

use super::Worker;
use crate::app::live::RenderMessage;
use crate::app::live::board::Trouble;
use crate::assets::files::Disk;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::render::gpu::{Gpu, Pipelines, Renderer, Shaders, trial};
use crate::session::take::Line;

/// Shaders are blamed for a device that is lost this soon after they came.
const PROBATION: Duration = Duration::from_secs(5);

impl Worker {
    /// `pipelines` are the built-in ones, on the first device or on one that replaces it.
    pub(super) fn adopt_device(&mut self, gpu: Gpu, pipelines: Pipelines) {
        let is_first = self.compiler.replace((gpu, pipelines)).is_none();
        if is_first && self.playback.is_none() {
            self.reload_shaders();
            return;
        }
        let suspect = self
            .earlier_shaders
            .take()
            .filter(|(_, since)| !is_first && since.elapsed() < PROBATION);
        let blame = suspect
            .as_ref()
            .zip(self.shader_folder.as_ref())
            .map(|(_, folder)| {
                Diagnostic::error(
                "the device was lost just after these shaders came, so the ones before are back",
            )
            .in_file(folder)
            });
        let failure = self
            .install(suspect.map_or(self.shaders.clone(), |(earlier, _)| earlier))
            .err();
        self.earlier_shaders = None;
        if blame.is_some() || failure.is_some() {
            self.hub
                .report(Trouble::Shaders, blame.into_iter().chain(failure).collect());
        }
    }

    pub(super) fn reload_shaders(&mut self) -> bool {
        let Some(folder) = self.shader_folder.clone() else {
            return true;
        };
        let error = self.swap_shaders(&folder).err();
        let works = error.is_none();
        self.hub
            .report(Trouble::Shaders, error.into_iter().collect());
        works
    }

    fn swap_shaders(&mut self, folder: &Path) -> Result<()> {
        let (shaders, unused) = self.shaders.reloaded(&Disk, folder)?;
        if self.compiler.is_none() {
            return Ok(());
        }
        // The script that declares one may be the next file to be saved.
        let undeclared = shaders
            .undeclared(&self.session.show().look)
            .into_iter()
            .map(Diagnostic::into_warning);
        trial::check(&shaders, &self.shaders, folder)?;
        self.install(shaders)
            .map_err(|error| error.or_in_file(folder))?;
        unused
            .into_iter()
            .chain(undeclared)
            .for_each(|warning| self.hub.warn(&warning));
        Ok(())
    }

    pub(super) fn install(&mut self, shaders: Shaders) -> Result<()> {
        if let Some((gpu, pipelines)) = &mut self.compiler {
            let fresh = pipelines.with_shaders(gpu, &shaders)?;
            Renderer::warm_up(gpu, &fresh)
                .map_err(|error| Diagnostic::error(format!("{error:#}")))?;
            *pipelines = fresh.clone();
            self.hub.cue(RenderMessage::Pipelines(Box::new(fresh)));
        }
        if shaders.texts() != self.shaders.texts() {
            self.write(&Line::Shaders(shaders.texts()));
            self.earlier_shaders = Some((
                std::mem::replace(&mut self.shaders, shaders),
                Instant::now(),
            ));
        }
        Ok(())
    }
}
