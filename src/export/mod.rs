//! Writes pictures, films, models, traces and offline solutions to files.
//!
//! Every output goes through [`OutputFile`], which writes atomically, and replaces only files that
//! inkloop wrote and nobody has edited.

pub mod film;
mod frame_pattern;
mod gif;
mod label;
pub mod model;
pub mod mp4;
mod output_file;
pub mod picture;
pub mod solution;
pub mod trace;

pub use frame_pattern::OutputPattern;
pub use label::{OutputKind, PictureFormat};
pub use output_file::{OutputFile, check_replaceable};
pub use picture::{
    downsample, save_jpeg, save_png, save_screenshot, save_svg, side_by_side, svg_file,
};
