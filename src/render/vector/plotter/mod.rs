//! A drawing for a pen plotter: centre lines in millimetres.
//!
//! `overdraw` drops what the pen has drawn already, and `route` joins and orders the rest.

mod overdraw;
mod route;

use std::fmt;

use glam::{Vec2, Vec4};

use super::centerlines::{self, BrushLayer, Centerline, CenterlinePoint};
use super::document::{VectorDocument, VectorGroup, VectorLayer, VectorPath, VectorPen};
use super::visibility::VisibilityBuffer;
use crate::base::polyline::simplify;
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::drawing::Drawing;
use overdraw::InkedSegments;

/// The pen is lifted where a stroke's width in points, times its alpha, is less than this.
///
/// A pen has only one width and one tone, so it cannot draw anything fainter.
const MIN_INK_POINTS: f32 = 0.25;
/// Shorter lines are left out.
const MIN_LENGTH_MM: f32 = 0.3;
/// How far simplification may move a line.
const TOLERANCE_MM: f32 = 0.02;
/// Two segments whose ends are this close are parts of one polyline.
const JOIN_DISTANCE_POINTS: f32 = 1e-3;
/// Brushes whose colours differ by less than this in every channel count as one ink.
const SAME_INK: f32 = 0.1;

type PenPath = Vec<Vec2>;

/// The sheet that a plot is fitted to.
#[derive(Clone, Copy)]
pub struct PlotterSheet {
    /// The width and height, in millimetres.
    pub paper: Vec2,
    /// The blank border on each side, in millimetres.
    pub margin: f32,
}

impl PlotterSheet {
    /// The height on the sheet of a picture with this aspect ratio.
    pub fn picture_height_mm(self, aspect: f32) -> f32 {
        let room = self.paper - 2.0 * self.margin;
        room.y.min(room.x / aspect)
    }
}

/// How much work a plot is.
#[derive(Clone, Copy, Default)]
pub struct PlotStatistics {
    drawn_mm: f64,
    /// The distance between the lines, which the pen moves while it is up.
    travel_mm: f64,
    pen_lifts: usize,
}

impl PlotStatistics {
    fn add_layer(&mut self, polylines: &[PenPath]) {
        self.pen_lifts += polylines.len();
        for polyline in polylines {
            self.drawn_mm += f64::from(length_of(polyline));
        }
        for [before, after] in polylines.array_windows() {
            self.travel_mm += f64::from(before[before.len() - 1].distance(after[0]));
        }
    }
}

impl fmt::Display for PlotStatistics {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "the pen draws {:.2} m, is lifted {} times, and travels {:.2} m between lines",
            self.drawn_mm / 1e3,
            self.pen_lifts,
            self.travel_mm / 1e3
        )
    }
}

/// Renders a document in millimetres with a layer for each brush, and adds its lines to `statistics`.
/// The picture is centred on the sheet.
pub fn plot(
    drawing: &Drawing,
    sheet: PlotterSheet,
    statistics: &mut PlotStatistics,
) -> VectorDocument {
    let extent = drawing.eye.extent;
    let mm_per_point = sheet.picture_height_mm(extent.x / extent.y) / HEIGHT_POINTS;
    let visibility = VisibilityBuffer::new(drawing, HEIGHT_POINTS as u32);
    let brushes = centerlines::by_brush(drawing, &visibility);
    let pens: Vec<VectorPen> = brushes.iter().map(|it| pen_of(it, mm_per_point)).collect();

    let on_sheet = |brush: &BrushLayer| -> Vec<PenPath> {
        let lines = brush.lines.iter();
        let mut polylines: Vec<PenPath> = lines
            .flat_map(|line| pen_down_polylines(line, extent))
            .collect();
        for point in polylines.iter_mut().flatten() {
            *point = sheet.paper / 2.0 + (*point - extent / 2.0) * mm_per_point;
        }
        polylines
            .iter()
            .map(|it| simplify(it, TOLERANCE_MM))
            .collect()
    };
    let all_polylines = without_overdraw(brushes.iter().map(on_sheet).collect(), &pens);

    let mut layers = Vec::new();
    for ((brush, pen), polylines) in brushes.iter().zip(pens).zip(all_polylines) {
        let mut joined = route::join(polylines);
        joined.retain(|polyline| length_of(polyline) >= MIN_LENGTH_MM);
        let ordered = route::order(joined);
        statistics.add_layer(&ordered);
        let paths = ordered.into_iter().map(|it| VectorPath::stroked(it, pen));
        let group = VectorGroup {
            title: None,
            paths: paths.collect(),
        };
        layers.push(VectorLayer::new(&brush.brush, vec![group]));
    }
    VectorDocument {
        extent: sheet.paper,
        layers,
    }
}

/// Drops from each layer what has been drawn in the same ink. The widest pen draws first.
fn without_overdraw(mut layers: Vec<Vec<PenPath>>, pens: &[VectorPen]) -> Vec<Vec<PenPath>> {
    let mut order: Vec<usize> = (0..pens.len()).collect();
    order.sort_by(|&a, &b| pens[b].width.total_cmp(&pens[a].width));
    let mut inks: Vec<(Vec4, InkedSegments)> = Vec::new();
    for index in order {
        let color = pens[index].color;
        let known = inks
            .iter()
            .position(|(ink, _)| ink.abs_diff_eq(color, SAME_INK));
        let ink = known.unwrap_or_else(|| {
            inks.push((color, InkedSegments::default()));
            inks.len() - 1
        });
        let (_, inked) = &mut inks[ink];
        layers[index] = inked.draw_new_parts(std::mem::take(&mut layers[index]));
    }
    layers
}

fn length_of(polyline: &[Vec2]) -> f32 {
    polyline.array_windows().map(|[a, b]| a.distance(*b)).sum()
}

/// The pen for a brush: its opaque colour, and the mean width of its lines.
fn pen_of(brush: &BrushLayer, mm_per_point: f32) -> VectorPen {
    let points = || brush.lines.iter().flat_map(|line| &line.points);
    let radius_sum: f32 = points().map(|point| point.radius).sum();
    VectorPen {
        color: Vec4::from(brush.lines[0].medium.color).with_w(1.0),
        width: 2.0 * mm_per_point * radius_sum / points().count() as f32,
    }
}

/// The parts of `line` that have enough ink, clipped to the picture.
fn pen_down_polylines(line: &Centerline, extent: Vec2) -> Vec<Vec<Vec2>> {
    let has_ink = |point: &CenterlinePoint| 2.0 * point.radius * point.color.w >= MIN_INK_POINTS;
    let mut polylines: Vec<Vec<Vec2>> = Vec::new();
    for [a, b] in line.points.array_windows() {
        if !has_ink(a) && !has_ink(b) {
            continue;
        }
        let Some([from, to]) = clip_segment(a.position, b.position, extent) else {
            continue;
        };
        match polylines.last_mut() {
            Some(last) if last[last.len() - 1].abs_diff_eq(from, JOIN_DISTANCE_POINTS) => {
                last.push(to)
            }
            _ => polylines.push(vec![from, to]),
        }
    }
    polylines
}

/// Clips a segment to the rectangle from the origin to `extent`, by the Liang–Barsky algorithm.
fn clip_segment(from: Vec2, to: Vec2, extent: Vec2) -> Option<[Vec2; 2]> {
    // The fractions of the segment at which it crosses the lower and the upper bound on each axis.
    let at_low = (Vec2::ZERO - from) / (to - from);
    let at_high = (extent - from) / (to - from);
    let enter = at_low.min(at_high).max_element().max(0.0);
    let exit = at_low.max(at_high).min_element().min(1.0);
    (enter < exit).then(|| [from.lerp(to, enter), from.lerp(to, exit)])
}
