//! Hatching in parallel rows: the isolines of a linear field on the mesh at rest, cut into strokes.
//!
//! The main [`field`] rises across the strokes as the opening view saw them. At its poles, where the
//! surface faces along it, its isolines would be rings or missing. There a second field takes over:
//! depth in the opening view. The tracing is in `f64`, because one face can be millions of points wide.
//!
//! A mesh that lasts has its rows laid [`in_cell`]s, which are kept. One that is remeshed has them
//! laid [`in_view`], for one frame. Both ways give the same [`strokes`].

mod field;
mod in_cell;
mod in_view;
mod strokes;
mod walk;

pub use in_cell::{RowGround, across_at, lay};
pub use in_view::RowsInView;
