//! Turns a `Drawing` into pixels on the GPU, or into vector graphics.

pub mod gpu;
pub mod layers;
pub mod vector;
