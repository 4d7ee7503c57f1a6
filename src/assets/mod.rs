//! Reading and writing files, and the importers for models, pictures and sound.

pub mod atomic_write;
pub mod cache;
pub mod checksum;
pub mod ffmpeg;
pub mod file_stamp;
pub mod files;
pub mod import;
pub mod output_paths;
pub mod sound_file;
pub mod video;
