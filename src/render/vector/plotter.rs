//! SVG for a pen plotter: centre lines in millimetres, ordered to keep the pen's travel short.

use glam::{Vec2, Vec4};
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::centerlines::{self, Centerline, CenterlinePoint};
use super::{rasterize_visibility, svg};
use crate::engine::drawing::Drawing;

/// The pen is lifted where a stroke's width in points, times its alpha, is less than this.
///
/// A pen has only one width and one tone, so it cannot draw anything fainter.
const MIN_INK_POINTS: f32 = 0.25;
/// Shorter lines are left out.
const MIN_LENGTH_MM: f32 = 0.3;
/// How far simplification may move a line.
const TOLERANCE_MM: f32 = 0.02;
/// Two segments whose ends are this close are drawn without lifting the pen.
const JOIN_DISTANCE_POINTS: f32 = 1e-3;

/// The sheet that a plot is fitted to.
#[derive(Clone, Copy)]
pub struct PlotterSheet {
    /// The width and height, in millimetres.
    pub paper: Vec2,
    /// The blank border on each side, in millimetres.
    pub margin: f32,
}

/// Renders an `<svg>` element with a layer for each brush, with the picture centred on the sheet.
pub fn plot(drawing: &Drawing, PlotterSheet { paper, margin }: PlotterSheet) -> String {
    let extent = drawing.eye.extent;
    let mm_per_point = ((paper - 2.0 * margin) / extent).min_element();
    let size_attributes = format!(r#"width="{}mm" height="{}mm""#, paper.x, paper.y);
    let mut document = svg::start_tag(&size_attributes, paper);

    let layers = centerlines::by_brush(drawing, &rasterize_visibility(drawing));
    for (number, layer) in (1..).zip(layers) {
        let mut polylines = Vec::new();
        for line in &layer.lines {
            for mut polyline in pen_down_polylines(line, extent) {
                for point in &mut polyline {
                    *point = paper / 2.0 + (*point - extent / 2.0) * mm_per_point;
                }
                if polyline_length(&polyline) >= MIN_LENGTH_MM {
                    polylines.push(polyline);
                }
            }
        }

        let pen = pen_attributes(&layer.lines, mm_per_point);
        let mut paths = String::new();
        for polyline in order_for_short_travel(polylines) {
            let data = svg::path_data(&polyline, TOLERANCE_MM);
            paths += &format!("<path d=\"{data}\" {pen}/>\n");
        }
        svg::push_layer(&mut document, number, &layer.brush, &paths);
    }
    document + svg::END_TAG
}

fn polyline_length(points: &[Vec2]) -> f32 {
    points.array_windows().map(|[a, b]| a.distance(*b)).sum()
}

/// The attributes of one brush's pen: its opaque colour, and the mean width of its `lines`.
fn pen_attributes(lines: &[Centerline], mm_per_point: f32) -> String {
    let points = || lines.iter().flat_map(|line| &line.points);
    let radius_sum: f32 = points().map(|point| point.radius).sum();
    let width_mm = 2.0 * mm_per_point * radius_sum / points().count() as f32;
    let color = Vec4::from(lines[0].medium.color).with_w(1.0);
    let stroke = svg::color_attributes("stroke", color);
    format!(r#"fill="none" {stroke} stroke-width="{width_mm:.2}""#)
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

/// An end of a polyline in the R-tree. Its data is the polyline's index, and whether it is the last
/// point.
type PolylineEnd = GeomWithData<[f32; 2], (usize, bool)>;

fn end_of(polyline: &[Vec2], index: usize, is_last: bool) -> PolylineEnd {
    let point = polyline[if is_last { polyline.len() - 1 } else { 0 }];
    GeomWithData::new(point.to_array(), (index, is_last))
}

/// Orders polylines greedily: the pen moves to the nearest undrawn end, and draws on from there.
fn order_for_short_travel(mut polylines: Vec<Vec<Vec2>>) -> Vec<Vec<Vec2>> {
    let mut ends = Vec::new();
    for (index, polyline) in polylines.iter().enumerate() {
        ends.push(end_of(polyline, index, false));
        ends.push(end_of(polyline, index, true));
    }
    let mut undrawn_ends = RTree::bulk_load(ends);

    let mut ordered = Vec::new();
    let mut pen_position = Vec2::ZERO;
    while let Some(nearest) = undrawn_ends.pop_nearest_neighbor(pen_position.to_array()) {
        let (index, is_last) = nearest.data;
        let mut polyline = std::mem::take(&mut polylines[index]);
        undrawn_ends.remove(&end_of(&polyline, index, !is_last));
        if is_last {
            polyline.reverse();
        }
        pen_position = polyline[polyline.len() - 1];
        ordered.push(polyline);
    }
    ordered
}
