//! The frame function and all that it needs. It reads no files, and knows no GPU, window or Rhai.
//!
//! Start at [`pipeline`]. `docs/architecture.md` lists these modules from the lowest to the highest.

pub mod audio;
pub mod camera;
pub mod coherence;
pub mod dabs;
pub mod display;
pub mod drawing;
pub mod inspect;
pub mod lighting;
pub mod lines;
pub mod look;
pub mod marks;
pub mod mesh;
pub mod occlusion;
pub mod pipeline;
pub mod scene;
pub mod shapes;
pub mod simplify;
pub mod stroke;
