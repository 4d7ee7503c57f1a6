//! The stages of the frame function. Each calls the engine module that holds its algorithms.
//!
//! | Stage | Makes |
//! | --- | --- |
//! | [`pose`] | The eyes, deformed meshes, styles and lighting, once for all eyes |
//! | [`lines`] | The paths of every styled kind of line, split into visible and hidden |
//! | [`coherence`] | A parameterization of those paths that follows the previous frame's |
//! | [`marks`] | The centre lines of hatching and sketches |
//! | [`simplify`] | A weight for each point of the lines and the hatching |
//! | [`strokes`] | Stroke geometry from lines and marks, in the order of drawing |
//! | [`drawing`] | The plain data that renderers read |

pub mod coherence;
pub mod drawing;
pub mod lines;
pub mod marks;
pub mod pose;
pub mod simplify;
pub mod strokes;
