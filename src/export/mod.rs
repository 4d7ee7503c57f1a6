//! Writes pictures, layers, films, models, strokes, traces and offline solutions to files.
//!
//! Every output goes through [`OutputFile`], which writes atomically, and replaces only files that
//! inkloop wrote and nobody has edited.

pub mod film;
mod frame_pattern;
mod gif;
mod label;
pub mod layers;
pub mod model;
pub mod mp4;
mod output_file;
pub mod picture;
mod picture_label;
pub mod print;
pub mod solution;
pub mod strokes;
pub mod trace;

pub use frame_pattern::OutputPattern;
pub use label::OutputKind;
pub use output_file::{OutputFile, check_replaceable};
pub use picture::{
    downsample, save_jpeg, save_png, save_screenshot, save_svg, side_by_side, svg_file,
};
pub use picture_label::PictureFormat;
