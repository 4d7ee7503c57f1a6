//! Turns text and SVG files into flat regions, which shapes extrude.
//!
//! `usvg` does the parsing, and for text also the shaping and the ordering of right-to-left scripts.

mod areas;
mod text;

use std::path::Path;

use glam::{DAffine2, DVec2};
use usvg::{FontData, FontKey, FontResolver, ImageHrefResolver, Resolvers};

pub use text::of_text;

use super::ImportContext;
use crate::assets::files::read_bytes;
use crate::base::diagnostic::{Diagnostic, Result, SourceText};
use crate::engine::shapes::FlatRegion;
use areas::{RingList, outlines};

const MAX_SVG_BYTES: u64 = 8 << 20;

/// Sets all text in one font.
struct OneFont(FontData);

impl FontResolver for OneFont {
    fn select_font(&self, _: &usvg::Font) -> Option<FontKey> {
        Some(FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &usvg::Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, _: FontKey) -> Option<FontData> {
        Some(self.0.clone())
    }
}

impl OneFont {
    fn bundled() -> Self {
        Self(FontData::new(dejavu::sans::bold(), 0))
    }

    /// Parses an SVG document. Pictures in it are skipped, so it cannot make any other file be read.
    fn parse(&self, svg: &str) -> Result<usvg::Tree> {
        let resolvers = Resolvers {
            image_href: ImageHrefResolver {
                resolve_data: Box::new(|_, _, _, _| None),
                resolve_string: Box::new(|_, _, _| None),
            },
            font: self,
        };
        usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers)
            .map_err(|error| Diagnostic::error(format!("this is not a valid SVG file: {error}")))
    }
}

/// All that an SVG file fills or strokes, centred on the origin and one unit high.
pub fn of_svg(path: &Path, context: &mut ImportContext) -> Result<Vec<FlatRegion>> {
    context.watch(path);
    let source = SourceText::decode(path, &read_bytes(path, MAX_SVG_BYTES)?);
    let read = || {
        let tree = OneFont::bundled().parse(source.text.trim_start())?;
        let regions = outlines(
            &tree,
            tree.root()
                .abs_stroke_bounding_box()
                .map_or(1.0, |it| it.height().into()),
        )?;
        let points = regions
            .iter()
            .flatten()
            .flatten()
            .map(|&point| DVec2::from(point));
        let Some(low) = points.clone().reduce(DVec2::min) else {
            return Err(Diagnostic::error(
                "the drawing has no filled or stroked shapes, so there is nothing to extrude",
            ));
        };
        let high = points.fold(low, DVec2::max);
        Ok(placed(regions, low.midpoint(high), high.y - low.y))
    };
    read().map_err(|error| error.in_file(path))
}

/// Moves `centre` to the origin, scales `height` to 1, and turns SVG's y upwards.
fn placed(regions: Vec<RingList>, centre: DVec2, height: f64) -> Vec<FlatRegion> {
    let transform =
        DAffine2::from_scale(DVec2::new(1.0, -1.0) / height) * DAffine2::from_translation(-centre);
    // The flip would make each ring run the other way round, so it is reversed.
    let place_ring = |ring: &Vec<[f64; 2]>| {
        ring.iter()
            .rev()
            .map(|&it| transform.transform_point2(it.into()))
            .collect()
    };
    regions
        .iter()
        .map(|region| region.iter().map(place_ring).collect())
        .collect()
}

#[cfg(test)]
mod tests;
