//! Turns text and SVG files into flat regions, which shapes extrude.
//!
//! `usvg` does the parsing, and for text also the shaping and the ordering of right-to-left scripts.

use std::path::Path;

use glam::{DAffine2, DVec2};
use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::float::simplify::SimplifyShape;
use i_overlay::float::single::SingleFloatOverlay;
use kurbo::{PathEl, Point};
use usvg::tiny_skia_path::{self, PathSegment};
use usvg::{FontData, FontKey, FontResolver, ImageHrefResolver, Node, Resolvers, Transform};

use super::ImportContext;
use crate::assets::files::read_bytes;
use crate::base::diagnostic::{Diagnostic, Result, SourceText};
use crate::engine::shapes::FlatRegion;

const MAX_TEXT_CHARS: usize = 2000;
const MAX_SVG_BYTES: u64 = 8 << 20;
const MAX_FONT_BYTES: u64 = 64 << 20;
const MAX_POINTS: usize = 200_000;
/// How often a drawing may change between dark shapes and white ones that cut into them.
const MAX_LAYERS: usize = 200;
/// How far a polygon may stray from its curve, as a fraction of the height of the letters or the drawing.
const TOLERANCE: f64 = 6e-4;
/// Text is set at this size, and then scaled.
const FONT_SIZE: f64 = 100.0;
const LINE_SPACING: f64 = 1.2;
/// The height of capitals in a font that has no H, as a fraction of its size.
const USUAL_CAP_HEIGHT: f64 = 0.72;
/// A colour is white if all its channels are above this.
const WHITE_LEVEL: u8 = 240;

/// Closed rings of points.
type RingList = Vec<Vec<[f64; 2]>>;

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

/// The area that one fill or stroke covers.
struct PaintedArea {
    /// Outer rings run anticlockwise, and holes clockwise.
    rings: RingList,
    is_white: bool,
}

/// The regions that a drawing covers. White shapes cut into the others, unless all are white.
fn outlines(tree: &usvg::Tree, height: f64) -> Result<Vec<RingList>> {
    let mut collector = AreaCollector {
        tolerance: (TOLERANCE * height).max(f64::from(f32::EPSILON)),
        point_count: 0,
        areas: Vec::new(),
    };
    collector.add_group(tree.root(), Transform::identity())?;
    let layers: Vec<&[PaintedArea]> = collector
        .areas
        .chunk_by(|a, b| a.is_white == b.is_white)
        .collect();
    if layers.len() > MAX_LAYERS {
        return Err(Diagnostic::error(format!(
            "a drawing may change between white and other colours at most {MAX_LAYERS} times"
        )));
    }
    let mut regions: Vec<RingList> = Vec::new();
    for layer in &layers {
        let rings: RingList = layer.iter().flat_map(|area| area.rings.clone()).collect();
        let rule = if layer[0].is_white && layers.len() > 1 {
            OverlayRule::Difference
        } else {
            OverlayRule::Union
        };
        regions = regions.overlay(&rings, rule, FillRule::NonZero);
    }
    Ok(regions)
}

/// Gathers the painted areas of a drawing, from the bottom up.
struct AreaCollector {
    tolerance: f64,
    point_count: usize,
    areas: Vec<PaintedArea>,
}

impl AreaCollector {
    fn add_group(&mut self, group: &usvg::Group, outer: Transform) -> Result<()> {
        if group.opacity().get() == 0.0 {
            return Ok(());
        }
        let transform = outer.pre_concat(group.transform());
        for node in group.children() {
            match node {
                Node::Group(inner) => self.add_group(inner, transform)?,
                Node::Text(text) => self.add_group(text.flattened(), transform)?,
                Node::Path(path) if path.is_visible() => self.add_path(path, transform)?,
                Node::Path(_) | Node::Image(_) => {}
            }
        }
        Ok(())
    }

    fn add_path(&mut self, path: &usvg::Path, transform: Transform) -> Result<()> {
        /// Strokes are outlined as finely as for a picture at this many times their size.
        const STROKE_PRECISION: f32 = 16.0;
        if let Some(fill) = path.fill().filter(|fill| fill.opacity().get() > 0.0) {
            let rule = match fill.rule() {
                usvg::FillRule::NonZero => FillRule::NonZero,
                usvg::FillRule::EvenOdd => FillRule::EvenOdd,
            };
            self.add_area(path.data(), transform, rule, fill.paint())?;
        }
        if let Some(stroke) = path.stroke().filter(|stroke| stroke.opacity().get() > 0.0)
            && let Some(outline) = path.data().stroke(&stroke.to_tiny_skia(), STROKE_PRECISION)
        {
            self.add_area(&outline, transform, FillRule::NonZero, stroke.paint())?;
        }
        Ok(())
    }

    fn add_area(
        &mut self,
        path: &tiny_skia_path::Path,
        transform: Transform,
        rule: FillRule,
        paint: &usvg::Paint,
    ) -> Result<()> {
        let Some(path) = path.clone().transform(transform) else {
            return Ok(());
        };
        let rings = flatten(&path, self.tolerance);
        self.point_count += rings.iter().map(Vec::len).sum::<usize>();
        if self.point_count > MAX_POINTS {
            return Err(Diagnostic::error(format!(
                "an outline may have at most {MAX_POINTS} points"
            )));
        }
        self.areas.push(PaintedArea {
            rings: rings.simplify_shape(rule).concat(),
            is_white: matches!(paint, usvg::Paint::Color(it) if it.red.min(it.green).min(it.blue) > WHITE_LEVEL),
        });
        Ok(())
    }
}

fn flatten(path: &tiny_skia_path::Path, tolerance: f64) -> RingList {
    let point = |it: tiny_skia_path::Point| Point::new(it.x.into(), it.y.into());
    let elements = path.segments().map(|segment| match segment {
        PathSegment::MoveTo(to) => PathEl::MoveTo(point(to)),
        PathSegment::LineTo(to) => PathEl::LineTo(point(to)),
        PathSegment::QuadTo(control, to) => PathEl::QuadTo(point(control), point(to)),
        PathSegment::CubicTo(first, second, to) => {
            PathEl::CurveTo(point(first), point(second), point(to))
        }
        PathSegment::Close => PathEl::ClosePath,
    });
    let mut rings = RingList::new();
    kurbo::flatten(elements, tolerance, |element| {
        match (element, rings.last_mut()) {
            (PathEl::MoveTo(to), _) => rings.push(vec![[to.x, to.y]]),
            (PathEl::LineTo(to), Some(ring)) => ring.push([to.x, to.y]),
            _ => {}
        }
    });
    rings
}
