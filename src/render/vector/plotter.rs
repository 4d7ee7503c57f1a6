//! Centre lines in millimetres, in an order that keeps the pen's travel short.

use glam::Vec2;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::spines::{self, Bead, Spine};
use super::{layer, opening, painted, path_through, sight};
use crate::engine::drawing::Drawing;

/// A pen has one width and one tone. It is lifted where a stroke has less ink than this, in points of width.
const LEAST_INK: f32 = 0.25;
/// In millimetres: the shortest line, and how far one may be moved to save points.
const SHORTEST: f32 = 0.3;
const TOLERANCE: f32 = 0.02;

/// Both in millimetres.
#[derive(Clone, Copy)]
pub struct Plot {
    pub paper: Vec2,
    pub margin: f32,
}

pub fn plot(drawing: &Drawing, Plot { paper, margin }: Plot) -> String {
    let extent = drawing.eye.extent;
    let scale = ((paper - 2.0 * margin) / extent).min_element();
    let mut svg = opening(
        &format!(r#"width="{}mm" height="{}mm""#, paper.x, paper.y),
        paper,
    );
    for (number, (brush, spines)) in (1..).zip(spines::by_brush(drawing, &sight(drawing))) {
        let on_paper = |line: Vec<Vec2>| {
            line.into_iter()
                .map(|point| paper / 2.0 + (point - extent / 2.0) * scale)
                .collect::<Vec<_>>()
        };
        let is_long = |line: &Vec<Vec2>| {
            line.windows(2)
                .map(|pair| pair[0].distance(pair[1]))
                .sum::<f32>()
                >= SHORTEST
        };
        let lines = spines
            .iter()
            .flat_map(|spine| pen_down(spine, extent))
            .map(on_paper)
            .filter(is_long)
            .collect();
        let beads = || spines.iter().flat_map(|spine| &spine.beads);
        let width =
            2.0 * scale * beads().map(|bead| bead.radius).sum::<f32>() / beads().count() as f32;
        let pen = format!(
            r#"fill="none" {} stroke-width="{width:.2}""#,
            painted(
                "stroke",
                glam::Vec4::from(spines[0].medium.color).with_w(1.0)
            )
        );
        let paths: String = in_order(lines)
            .iter()
            .map(|line| format!("<path d=\"{}\" {pen}/>\n", path_through(line, TOLERANCE)))
            .collect();
        layer(&mut svg, number, &brush, &paths);
    }
    svg + "</svg>\n"
}

/// The stretches that have enough ink, cut at the edge of the picture.
fn pen_down(spine: &Spine, extent: Vec2) -> Vec<Vec<Vec2>> {
    let has_ink = |pair: &[Bead]| {
        pair.iter()
            .any(|bead| 2.0 * bead.radius * bead.color.w >= LEAST_INK)
    };
    let mut lines: Vec<Vec<Vec2>> = Vec::new();
    for [from, to] in spine
        .beads
        .windows(2)
        .filter(|pair| has_ink(pair))
        .filter_map(|pair| clipped(pair[0].position, pair[1].position, extent))
    {
        match lines.last_mut() {
            Some(line) if line[line.len() - 1].abs_diff_eq(from, 1e-3) => line.push(to),
            _ => lines.push(vec![from, to]),
        }
    }
    lines
}

/// Liang and Barsky's method.
fn clipped(from: Vec2, to: Vec2, extent: Vec2) -> Option<[Vec2; 2]> {
    let [low, high] = [Vec2::ZERO, extent].map(|bound| (bound - from) / (to - from));
    let (start, end) = (
        low.min(high).max_element().max(0.0),
        low.max(high).min_element().min(1.0),
    );
    (start < end).then(|| [start, end].map(|share| from.lerp(to, share)))
}

/// Always goes on to the nearest end of a line that is left, and draws that line from there.
fn in_order(mut lines: Vec<Vec<Vec2>>) -> Vec<Vec<Vec2>> {
    let end = |line: &[Vec2], index: usize, is_last: bool| {
        GeomWithData::new(
            line[if is_last { line.len() - 1 } else { 0 }].to_array(),
            (index, is_last),
        )
    };
    let mut ends = RTree::bulk_load(
        lines
            .iter()
            .enumerate()
            .flat_map(|(index, line)| [false, true].map(|is_last| end(line, index, is_last)))
            .collect(),
    );
    let (mut ordered, mut pen) = (Vec::new(), Vec2::ZERO);
    while let Some(GeomWithData {
        data: (index, is_last),
        ..
    }) = ends.pop_nearest_neighbor(pen.to_array())
    {
        let mut line = std::mem::take(&mut lines[index]);
        ends.remove(&end(&line, index, !is_last));
        if is_last {
            line.reverse();
        }
        pen = line[line.len() - 1];
        ordered.push(line);
    }
    ordered
}
