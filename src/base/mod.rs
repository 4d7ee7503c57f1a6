//! What every other folder may use: diagnostics, seeded randomness, progress reports, and what
//! differs between operating systems.

pub mod bits;
pub mod diagnostic;
pub mod panics;
pub mod platform;
pub mod polygon;
pub mod polyline;
pub mod progress;
pub mod random;
pub mod raw_text;
pub mod timing;
