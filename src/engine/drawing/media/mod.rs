//! Paper, paint and the textures of brushes (Kalnins §2.3 and §3.3), as a `Drawing` holds them.

mod basecoat;
mod paper;
mod pictures;
pub mod swatches;

pub use basecoat::{Coat, Paint};
pub use paper::{MAX_STOCKS, Paper, PaperStock, Pin};
pub use pictures::{Pictures, Purpose};
