//! Sets text in a font, as flat regions.

use std::path::Path;

use glam::DVec2;
use usvg::{FontData, Node};

use super::areas::outlines;
use super::{OneFont, placed};
use crate::assets::files::read_bytes;
use crate::assets::import::ImportContext;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::shapes::FlatRegion;

const MAX_TEXT_CHARS: usize = 2000;
const MAX_FONT_BYTES: u64 = 64 << 20;
/// Text is set at this size, and then scaled.
const FONT_SIZE: f64 = 100.0;
const LINE_SPACING: f64 = 1.2;
/// The height of capitals in a font that has no H, as a fraction of its size.
const USUAL_CAP_HEIGHT: f64 = 0.72;

impl OneFont {
    /// Sets lines of text, each centred on x = 0. The first has its baseline at y = 0.
    fn typeset(&self, text: &str) -> Result<usvg::Tree> {
        let mut svg = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" font-size="{FONT_SIZE}" text-anchor="middle">"#
        );
        for (number, line) in text.lines().enumerate() {
            let y = number as f64 * LINE_SPACING * FONT_SIZE;
            let line = line.replace(char::is_control, " ");
            svg += &format!(
                r#"<text y="{y}" xml:space="preserve">{}</text>"#,
                quick_xml::escape::escape(line)
            );
        }
        self.parse(&(svg + "</svg>"))
    }
}

/// The letters of `text`, centred on the origin, with capitals one unit high.
pub fn of_text(
    text: &str,
    font_file: Option<&Path>,
    context: &mut ImportContext,
) -> Result<Vec<FlatRegion>> {
    if text.chars().count() > MAX_TEXT_CHARS {
        return Err(Diagnostic::error(format!(
            "a text may have at most {MAX_TEXT_CHARS} characters"
        )));
    }
    let Some(path) = font_file else {
        return letters(text, &OneFont::bundled());
    };
    context.watch(path);
    let font = OneFont(FontData::new(read_bytes(path, MAX_FONT_BYTES)?, 0));
    letters(text, &font).map_err(|error| error.in_file(path))
}

fn letters(text: &str, font: &OneFont) -> Result<Vec<FlatRegion>> {
    let sample = font.typeset("H")?;
    if !sample.root().has_children() {
        return Err(Diagnostic::error("this is not a font that can be read")
            .hint("it can be TrueType or OpenType, but not WOFF"));
    }
    let cap_height = match first_missing(&sample) {
        None => outlines(&sample, FONT_SIZE)?
            .iter()
            .flatten()
            .flatten()
            .map(|[_, y]| -y)
            .reduce(f64::max),
        Some(_) => None,
    };
    let cap_height = cap_height.unwrap_or(USUAL_CAP_HEIGHT * FONT_SIZE);

    let tree = font.typeset(text)?;
    if let Some(missing) = first_missing(&tree) {
        return Err(
            Diagnostic::error(format!("the font has no letter for {missing:?}"))
                .hint("give the text a font that has it: text(...).font(\"file.ttf\")"),
        );
    }
    let last_baseline = text.lines().count().saturating_sub(1) as f64 * LINE_SPACING * FONT_SIZE;
    let centre = DVec2::new(0.0, (last_baseline - cap_height) / 2.0);
    Ok(placed(outlines(&tree, cap_height)?, centre, cap_height))
}

/// The first text that its font has no glyph for.
fn first_missing(tree: &usvg::Tree) -> Option<&str> {
    let spans = tree.root().children().iter().flat_map(|node| match node {
        Node::Text(text) => text.layouted(),
        _ => &[],
    });
    let mut glyphs = spans.flat_map(|span| &span.positioned_glyphs);
    glyphs
        .find(|glyph| glyph.id.0 == 0 && !glyph.text.trim().is_empty())
        .map(|glyph| glyph.text.as_str())
}
