//! The entry point for `tests/fuzz`.

use std::path::Path;

use crate::assets::import;
use crate::base::diagnostic::{Result, SourceText};
use crate::engine::scene::sketches::Sketchbook;
use crate::engine::scene::{Model, file as scene_file};
use crate::script::{blocks, lexer};
use crate::session::take::TakeSummary;

/// Passes a file to the reader for its extension. An error is formatted and discarded, so that a panic
/// in formatting is found too.
pub fn read(path: &Path) {
    if let Err(error) = try_to_read(path) {
        drop(error.to_string());
    }
}

fn try_to_read(path: &Path) -> Result<()> {
    let source = || SourceText::decode(path, &std::fs::read(path).unwrap_or_default());
    match import::extension(path).as_str() {
        "svg" => drop(import::outlines::of_svg(path, &mut Default::default())?),
        "data" => drop(import::warp::read(path)?),
        "take" => drop(TakeSummary::of(path)?),
        "ron" => drop(scene_file::parse(&source(), Path::new(""))?),
        "sketches" => drop(Sketchbook::parse(&source())?),
        "rhai" => {
            let text = &source().text;
            lexer::needs_more(text);
            blocks::with_block_run(&blocks::with_mute_toggled(text), text, 2);
        }
        _ => {
            let asset = import::read(path, &mut Default::default())?;
            Model::new(asset, &Default::default(), &Default::default())?.pose_every_clip();
        }
    }
    Ok(())
}
