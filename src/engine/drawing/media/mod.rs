//! Paper, paint and the textures of brushes (Kalnins §2.3 and §3.3), as a `Drawing` holds them.

mod basecoat;
mod painting;
mod paper;
mod pictures;
pub mod swatches;

pub use basecoat::{Coat, PatchPaint};
pub use painting::{Dab, DabKind, MAX_PAINT_STYLES, Painting};
pub use paper::{MAX_STOCKS, Paper, PaperPin, PaperStock};
pub use pictures::{FrameTiming, MovingPicture, PictureSource, PictureUse, Pictures, VideoFrame};
