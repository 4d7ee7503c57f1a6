//! Decides whether the CPU or the GPU deforms the large meshes.

use std::sync::Arc;
use std::time::Duration;

use crate::base::diagnostic::Diagnostic;
use crate::engine::scene::DeformBackend;
use crate::render::gpu::{AdapterChooser, GpuDeformer};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Deform {
    /// Times both, and keeps the faster
    Auto,
    Cpu,
    Gpu,
}

pub struct Offload {
    wish: Deform,
    /// It is made ready on another thread, once there is work for it.
    shaper: Option<Arc<GpuDeformer>>,
    chooser: AdapterChooser,
    uses_gpu: bool,
}

impl Offload {
    pub fn new(wish: Deform) -> Self {
        Self {
            wish,
            shaper: None,
            chooser: AdapterChooser::default(),
            uses_gpu: false,
        }
    }

    /// For the next frame.
    pub fn shaper(&self) -> Option<Arc<dyn DeformBackend>> {
        Some(self.shaper.clone().filter(|_| self.uses_gpu)?)
    }

    pub fn tidy(&self) {
        self.shaper.iter().for_each(|shaper| shaper.tidy());
    }

    /// A frame deformed `load` triangles of large meshes, and `took` so long for its paths. A failure is told once.
    pub fn note(&mut self, load: usize, took: Duration) -> Option<Diagnostic> {
        if load == 0 || self.wish == Deform::Cpu {
            return None;
        }
        let shaper = self
            .shaper
            .get_or_insert_with(|| prepared_meanwhile(Arc::default()));
        if let Some(warning) = shaper.warning() {
            *self = Self::new(Deform::Cpu);
            return Some(warning);
        }
        if shaper.is_prepared() {
            if self.chooser.verdict().is_none() {
                self.chooser.note(took);
            }
            self.uses_gpu = self.chooser.takes_second(&[load]) || self.wish == Deform::Gpu;
        }
        None
    }
}

pub fn prepared_meanwhile(shaper: Arc<GpuDeformer>) -> Arc<GpuDeformer> {
    let shared = shaper.clone();
    super::spawn("shaper", move || shared.prepare());
    shaper
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of the two does each frame, if they take so many milliseconds.
    fn play(offload: &mut Offload, load: usize, costs: [u64; 2]) -> String {
        let frame = |_| {
            let way = usize::from(offload.shaper().is_some());
            assert_eq!(offload.note(load, Duration::from_millis(costs[way])), None);
            offload.shaper.iter().for_each(|shaper| shaper.prepare());
            ['c', 'g'][way]
        };
        (0..14).map(frame).collect()
    }

    #[test]
    fn the_faster_of_the_two_keeps_the_work_unless_one_is_named() {
        let mut offload = Offload::new(Deform::Auto);
        assert_eq!(play(&mut offload, 0, [9, 5]), "c".repeat(14));
        assert!(offload.shaper.is_none(), "no device is opened for nothing");
        assert!(play(&mut offload, 100_000, [9, 5]).ends_with("gggggggg"));
        assert_eq!(play(&mut offload, 900_000, [50, 90]), "gccccggggccccc");
        assert_eq!(play(&mut offload, 100_000, [9, 5]), "cccccggggggggg");
        assert!(play(&mut Offload::new(Deform::Gpu), 100_000, [5, 9]).ends_with(&"g".repeat(12)));
        assert_eq!(
            play(&mut Offload::new(Deform::Cpu), 100_000, [9, 5]),
            "c".repeat(14)
        );
    }
}
