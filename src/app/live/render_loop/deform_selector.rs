//! Decides whether the CPU or the GPU deforms the large meshes.

use std::sync::Arc;
use std::time::Duration;

use crate::app::live::spawn;
use crate::base::diagnostic::Diagnostic;
use crate::engine::scene::DeformBackend;
use crate::render::gpu::{GpuDeformer, MethodChooser};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Deform {
    /// Times both, and keeps the faster
    Auto,
    Cpu,
    Gpu,
}

/// Chooses the backend that deforms large meshes, by timing both.
pub struct DeformSelector {
    choice: Deform,
    /// Prepared on another thread, once there is work for it.
    gpu_deformer: Option<Arc<GpuDeformer>>,
    chooser: MethodChooser,
    uses_gpu: bool,
}

impl DeformSelector {
    pub fn new(choice: Deform) -> Self {
        Self {
            choice,
            gpu_deformer: None,
            chooser: MethodChooser::default(),
            uses_gpu: false,
        }
    }

    /// The backend for the next frame. `None` keeps the work on the CPU.
    pub fn backend(&self) -> Option<Arc<dyn DeformBackend>> {
        match &self.gpu_deformer {
            Some(deformer) if self.uses_gpu => Some(deformer.clone()),
            _ => None,
        }
    }

    pub fn free_unused(&self) {
        if let Some(deformer) = &self.gpu_deformer {
            deformer.evict_idle();
        }
    }

    /// Records that a frame deformed so many `triangles` of large meshes, and how long its paths
    /// `took`. If the GPU has failed, it returns a warning, once, and stays on the CPU.
    pub fn record_frame(&mut self, triangles: usize, took: Duration) -> Option<Diagnostic> {
        if triangles == 0 || self.choice == Deform::Cpu {
            return None;
        }
        let deformer = self.gpu_deformer.get_or_insert_with(start_gpu_deformer);
        if let Some(warning) = deformer.warning() {
            *self = Self::new(Deform::Cpu);
            return Some(warning);
        }
        if deformer.is_prepared() {
            if self.chooser.best_times().is_none() {
                self.chooser.record_time(took);
            }
            self.uses_gpu = self.chooser.prefers_second(&[triangles]) || self.choice == Deform::Gpu;
        }
        None
    }
}

/// Returns a deformer whose device is being opened on another thread.
pub fn start_gpu_deformer() -> Arc<GpuDeformer> {
    let deformer: Arc<GpuDeformer> = Arc::default();
    let shared = deformer.clone();
    spawn("deformer", move || shared.prepare());
    deformer
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of the two does each frame, if they take so many milliseconds.
    fn play(selector: &mut DeformSelector, load: usize, costs: [u64; 2]) -> String {
        let frame = |_| {
            let way = usize::from(selector.backend().is_some());
            assert_eq!(
                selector.record_frame(load, Duration::from_millis(costs[way])),
                None
            );
            selector
                .gpu_deformer
                .iter()
                .for_each(|gpu_deformer| gpu_deformer.prepare());
            ['c', 'g'][way]
        };
        (0..14).map(frame).collect()
    }

    #[test]
    fn the_faster_of_the_two_keeps_the_work_unless_one_is_named() {
        let mut selector = DeformSelector::new(Deform::Auto);
        assert_eq!(play(&mut selector, 0, [9, 5]), "c".repeat(14));
        assert!(
            selector.gpu_deformer.is_none(),
            "no device is opened for nothing"
        );
        assert!(play(&mut selector, 100_000, [9, 5]).ends_with("gggggggg"));
        assert_eq!(play(&mut selector, 900_000, [50, 90]), "gccccggggccccc");
        assert_eq!(play(&mut selector, 100_000, [9, 5]), "cccccggggggggg");
        assert!(
            play(&mut DeformSelector::new(Deform::Gpu), 100_000, [5, 9]).ends_with(&"g".repeat(12))
        );
        assert_eq!(
            play(&mut DeformSelector::new(Deform::Cpu), 100_000, [9, 5]),
            "c".repeat(14)
        );
    }
}
