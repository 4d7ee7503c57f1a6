//! Marks that were drawn by hand (Kalnins §5.2).
//!
//! [`placed`] puts a stored sketch on a mesh at rest, once, with the help of [`structured`],
//! [`spread`] and [`thinning`]. Each frame, [`job`] chooses its levels of detail and projects them.
//! [`mobile`] moves a sketch with the eye, and [`oversketch`] handles strokes drawn over a line.

pub mod job;
mod mobile;
pub mod oversketch;
pub mod placed;
mod polyline;
mod spread;
pub mod structured;
mod thinning;
