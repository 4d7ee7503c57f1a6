//! Deforms large meshes in compute shaders, refits their ray trees, and finds their contours.
//!
//! It has a device of its own, so that it never waits behind a picture and outlasts the loss of the window's.

mod kernels;
mod resident;

use std::collections::HashMap;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use parking_lot::Mutex;

use super::Gpu;
use crate::base::diagnostic::Diagnostic;
use crate::base::panics::forgiving;
use crate::engine::mesh::Deformation;
use crate::engine::scene::{DeformBackend, DeformPlan};
use kernels::Kernels;
use resident::Resident;

/// A mesh leaves the GPU once it has not been shaped for this long.
const LONGEST_IDLE: Duration = Duration::from_secs(10);

/// The id of a mesh, and whether its plan starts from a cage that is skinned or subdivided.
type Key = (u64, bool);

/// It opens its device when it first needs it. After any failure it declines all work.
#[derive(Default)]
pub struct GpuDeformer {
    kernels: OnceLock<Option<Kernels>>,
    residents: Mutex<HashMap<Key, (Resident, Instant)>>,
    failure: OnceLock<String>,
}

impl GpuDeformer {
    /// Opens the device now, which may take a second.
    pub fn prepare(&self) {
        self.kernels();
    }

    pub fn is_prepared(&self) -> bool {
        self.kernels.get().is_some()
    }

    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    /// For those who go on after a failure.
    pub fn warning(&self) -> Option<Diagnostic> {
        self.failure()
            .map(|cause| Diagnostic::warning(cause).hint("the CPU does it"))
    }

    pub fn tidy(&self) {
        self.residents
            .lock()
            .retain(|_, (_, used)| used.elapsed() < LONGEST_IDLE);
    }

    fn kernels(&self) -> Option<&Kernels> {
        let open = || self.attempt(|| Kernels::new(Gpu::open(&Gpu::instance(), None)?));
        self.kernels
            .get_or_init(open)
            .as_ref()
            .filter(|_| self.failure().is_none())
    }

    fn attempt<T>(&self, work: impl FnOnce() -> anyhow::Result<T>) -> Option<T> {
        let result =
            forgiving(work).unwrap_or_else(|| Err(anyhow!("the graphics device was lost")));
        result
            .map_err(|error| {
                self.failure
                    .set(format!("the GPU cannot deform meshes: {error:#}"))
            })
            .ok()
    }
}

impl DeformBackend for GpuDeformer {
    fn shape(&self, plan: &DeformPlan) -> Option<Deformation> {
        let kernels = self.kernels()?;
        self.tidy();
        // Nothing under this lock may use rayon, or its thread could be handed another mesh and wait for itself.
        let mut residents = self.residents.lock();
        self.attempt(|| {
            let key = (
                plan.rest.id,
                !plan.influences.is_empty() || !plan.subdivisions.is_empty(),
            );
            let resident = match residents.remove(&key) {
                Some((resident, _)) => resident,
                None => kernels.gpu.catching(|| Resident::new(&kernels.gpu, plan))?,
            };
            let deformation = kernels.gpu.catching(|| resident.shape(kernels, plan))??;
            residents.insert(key, (resident, Instant::now()));
            Ok(deformation)
        })
    }
}

#[cfg(test)]
mod tests;
