//! Flattens the fills and the strokes of a drawing into polygons, and merges them.

use glam::DVec2;
use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::float::simplify::SimplifyShape;
use i_overlay::float::single::SingleFloatOverlay;
use kurbo::{PathEl, Point};
use rstar::primitives::Line;
use rstar::{RTree, RTreeObject};
use usvg::tiny_skia_path::{self, PathSegment};
use usvg::{Node, Transform};

use crate::base::diagnostic::{Diagnostic, Result};

/// The most crossings of two sides. Each becomes a point, and n sides can have n² / 2 of them.
const MAX_CROSSINGS: usize = 200_000;
/// The most pairs of sides whose bounding boxes overlap.
const MAX_NEARBY_PAIRS: usize = 30_000_000;
const MAX_POINTS: usize = 200_000;
/// How often a drawing may change between dark shapes and white ones that cut into them.
const MAX_LAYERS: usize = 200;
/// How far a polygon may stray from its curve, as a fraction of the height of the letters or the drawing.
const TOLERANCE: f64 = 6e-4;
/// A colour is white if all its channels are above this.
const WHITE_LEVEL: u8 = 240;

/// Closed rings of points.
pub type RingList = Vec<Vec<[f64; 2]>>;

/// The area that one fill or stroke covers.
struct PaintedArea {
    /// Outer rings run anticlockwise, and holes clockwise.
    rings: RingList,
    is_white: bool,
}

fn rings_of(areas: &[PaintedArea]) -> RingList {
    areas.iter().flat_map(|area| area.rings.clone()).collect()
}

/// The regions that a drawing covers. White shapes cut into the others, unless all are white.
pub fn outlines(tree: &usvg::Tree, height: f64) -> Result<Vec<RingList>> {
    let mut collector = AreaCollector {
        tolerance: (TOLERANCE * height).max(f64::from(f32::EPSILON)),
        sides: SideIndex::default(),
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
        let rings = rings_of(layer);
        let rule = if layer[0].is_white && layers.len() > 1 {
            OverlayRule::Difference
        } else {
            OverlayRule::Union
        };
        regions = regions.overlay(&rings, rule, FillRule::NonZero);
    }
    Ok(regions)
}

/// The sides of all rings so far. It refuses a drawing that would take too long to merge.
#[derive(Default)]
struct SideIndex {
    sides: RTree<Line<[f64; 2]>>,
    nearby_pairs: usize,
    crossings: usize,
}

impl SideIndex {
    fn add(&mut self, rings: &RingList) -> Result<()> {
        let point_count: usize = rings.iter().map(Vec::len).sum();
        if self.sides.size() + point_count > MAX_POINTS {
            return Err(Diagnostic::error(format!(
                "an outline may have at most {MAX_POINTS} points"
            )));
        }
        for ring in rings {
            for (&from, &to) in ring.iter().zip(ring.iter().cycle().skip(1)) {
                self.add_side(Line::new(from, to))?;
            }
        }
        Ok(())
    }

    fn add_side(&mut self, side: Line<[f64; 2]>) -> Result<()> {
        for other in self.sides.locate_in_envelope_intersecting(side.envelope()) {
            self.nearby_pairs += 1;
            self.crossings += usize::from(separates(&side, other) && separates(other, &side));
        }
        if self.crossings > MAX_CROSSINGS || self.nearby_pairs > MAX_NEARBY_PAIRS {
            return Err(Diagnostic::error(format!(
                "the outlines are too tangled: they may cross at most {MAX_CROSSINGS} times, and have at most {MAX_NEARBY_PAIRS} pairs of sides near each other"
            )));
        }
        self.sides.insert(side);
        Ok(())
    }
}

/// Whether the ends of `other` lie on opposite sides of the line through `side`.
fn separates(side: &Line<[f64; 2]>, other: &Line<[f64; 2]>) -> bool {
    let start = DVec2::from(side.from);
    let along = DVec2::from(side.to) - start;
    let [from, to] = [other.from, other.to].map(|end| along.perp_dot(DVec2::from(end) - start));
    from * to < 0.0
}

/// Gathers the painted areas of a drawing, from the bottom up.
struct AreaCollector {
    tolerance: f64,
    sides: SideIndex,
    areas: Vec<PaintedArea>,
}

impl AreaCollector {
    fn add_group(&mut self, group: &usvg::Group, outer: Transform) -> Result<()> {
        if group.opacity().get() == 0.0 {
            return Ok(());
        }
        let transform = outer.pre_concat(group.transform());
        let first_area = self.areas.len();
        for node in group.children() {
            match node {
                Node::Group(inner) => self.add_group(inner, transform)?,
                Node::Text(text) => self.add_group(text.flattened(), transform)?,
                Node::Path(path) if path.is_visible() => self.add_path(path, transform)?,
                Node::Path(_) | Node::Image(_) => {}
            }
        }
        for clip in std::iter::successors(group.clip_path(), |clip| clip.clip_path()) {
            self.clip_areas(first_area, clip, transform)?;
        }
        Ok(())
    }

    /// Cuts the areas from `first_area` on down to what `clip` covers.
    fn clip_areas(
        &mut self,
        first_area: usize,
        clip: &usvg::ClipPath,
        transform: Transform,
    ) -> Result<()> {
        let first_clip_area = self.areas.len();
        self.add_group(clip.root(), transform.pre_concat(clip.transform()))?;
        let window: RingList = self
            .areas
            .drain(first_clip_area..)
            .flat_map(|area| area.rings)
            .collect();
        // The areas of one colour are clipped together, so that the work does not grow with their number.
        let unclipped = self.areas.split_off(first_area);
        for layer in unclipped.chunk_by(|a, b| a.is_white == b.is_white) {
            let clipped =
                rings_of(layer).overlay(&window, OverlayRule::Intersect, FillRule::NonZero);
            self.areas.push(PaintedArea {
                rings: clipped.concat(),
                is_white: layer[0].is_white,
            });
        }
        Ok(())
    }

    fn add_path(&mut self, path: &usvg::Path, transform: Transform) -> Result<()> {
        if let Some(fill) = path.fill().filter(|fill| fill.opacity().get() > 0.0) {
            let rule = match fill.rule() {
                usvg::FillRule::NonZero => FillRule::NonZero,
                usvg::FillRule::EvenOdd => FillRule::EvenOdd,
            };
            self.add_area(path.data(), transform, rule, fill.paint())?;
        }
        if let Some(stroke) = path.stroke().filter(|stroke| stroke.opacity().get() > 0.0)
            && let Some(outline) = stroke_outline(path.data(), stroke)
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
        self.sides.add(&rings)?;
        self.areas.push(PaintedArea {
            rings: rings.simplify_shape(rule).concat(),
            is_white: matches!(paint, usvg::Paint::Color(it) if it.red.min(it.green).min(it.blue) > WHITE_LEVEL),
        });
        Ok(())
    }
}

fn stroke_outline(
    path: &tiny_skia_path::Path,
    stroke: &usvg::Stroke,
) -> Option<tiny_skia_path::Path> {
    /// Strokes are outlined as finely as for a picture at this many times their size.
    const PRECISION: f32 = 16.0;
    let stroke = stroke.to_tiny_skia();
    match &stroke.dash {
        Some(dash) => path.dash(dash, PRECISION)?.stroke(&stroke, PRECISION),
        None => path.stroke(&stroke, PRECISION),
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
