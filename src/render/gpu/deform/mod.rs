//! Skins, subdivides and deforms large meshes in compute shaders, refits their BVHs, and finds
//! the faces that may hold their contours.
//!
//! This work has a device of its own, so that it never waits behind a picture, and survives the loss
//! of the window's device.

pub(super) mod kernels;
pub(super) mod mesh;

use std::collections::HashMap;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use parking_lot::Mutex;

use super::Gpu;
use crate::base::diagnostic::Diagnostic;
use crate::base::panics::catch_panic;
use crate::engine::mesh::Deformation;
use crate::engine::scene::{DeformBackend, DeformPlan};
use kernels::DeformKernels;
use mesh::DeformBuffers;

/// A mesh's buffers are freed once it has not been deformed for this long.
const MAX_IDLE_TIME: Duration = Duration::from_secs(10);

#[derive(PartialEq, Eq, Hash)]
struct DeformCacheKey {
    mesh_id: u64,
    /// Whether the plan starts from a control cage, which is then skinned or subdivided.
    starts_from_cage: bool,
}

struct DeformCacheEntry {
    buffers: DeformBuffers,
    last_used: Instant,
}

/// Deforms meshes on the GPU.
///
/// It opens its device on first use. After any failure it declines all work, and the CPU takes over.
#[derive(Default)]
pub struct GpuDeformer {
    /// Holds `None` if the device could not be opened.
    kernels: OnceLock<Option<DeformKernels>>,
    cache: Mutex<HashMap<DeformCacheKey, DeformCacheEntry>>,
    failure: OnceLock<String>,
}

impl GpuDeformer {
    /// Opens the device ahead of its first use. This may take a second.
    pub fn prepare(&self) {
        self.kernels();
    }

    /// Whether the attempt to open the device is over, successful or not.
    pub fn is_prepared(&self) -> bool {
        self.kernels.get().is_some()
    }

    /// The message of the first failure.
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    /// The first failure as a warning, for callers that continue on the CPU.
    pub fn warning(&self) -> Option<Diagnostic> {
        self.failure()
            .map(|cause| Diagnostic::warning(cause).hint("the CPU deforms the meshes instead"))
    }

    /// Frees the buffers of meshes that have not been deformed recently.
    pub fn evict_idle(&self) {
        self.cache
            .lock()
            .retain(|_, entry| entry.last_used.elapsed() < MAX_IDLE_TIME);
    }

    /// Opens the device if needed. Returns `None` after any failure.
    fn kernels(&self) -> Option<&DeformKernels> {
        let open = || DeformKernels::new(Gpu::open(&Gpu::instance(), None)?);
        let kernels = self.kernels.get_or_init(|| self.catch_failure(open));
        if self.failure().is_some() {
            return None;
        }
        kernels.as_ref()
    }

    /// Runs `work`, and records its error or panic as this deformer's failure.
    fn catch_failure<T>(&self, work: impl FnOnce() -> anyhow::Result<T>) -> Option<T> {
        let error = match catch_panic(work) {
            Some(Ok(value)) => return Some(value),
            Some(Err(error)) => error,
            None => anyhow!("the graphics device was lost"),
        };
        let message = format!("the GPU cannot deform meshes: {error:#}");
        _ = self.failure.set(message);
        None
    }
}

impl DeformBackend for GpuDeformer {
    fn deform(&self, plan: &DeformPlan) -> Option<Deformation> {
        let kernels = self.kernels()?;
        let gpu = &kernels.gpu;
        self.evict_idle();
        // Nothing under this lock may use rayon. The thread could steal a task that deforms another
        // mesh, and would then deadlock.
        let mut cache = self.cache.lock();
        self.catch_failure(|| {
            let key = DeformCacheKey {
                mesh_id: plan.rest.id,
                starts_from_cage: !plan.influences.is_empty() || !plan.subdivisions.is_empty(),
            };
            let buffers = match cache.remove(&key) {
                Some(entry) => entry.buffers,
                None => gpu.catch_errors(|| DeformBuffers::new(gpu, plan))?,
            };
            let deformation = gpu.catch_errors(|| buffers.deform(kernels, plan))??;
            let last_used = Instant::now();
            cache.insert(key, DeformCacheEntry { buffers, last_used });
            Ok(deformation)
        })
    }
}

#[cfg(test)]
mod tests;
