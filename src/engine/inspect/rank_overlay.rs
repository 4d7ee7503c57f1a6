//! The overlay that shows why simplification keeps or thins each line.

use super::Inspection;
use super::canvas::{BLACK, BLUE, GREEN, GREY, OverlayCanvas, Rgba8, gradient};

/// From the lowest rank to the highest.
const RANK_GRADIENT: [Rgba8; 4] = [GREY, GREEN, BLUE, BLACK];
/// From a sparse place to one that lines would cover.
const DENSITY_GRADIENT: [Rgba8; 3] = [[255, 220, 60, 0], [255, 190, 40, 60], [240, 50, 30, 90]];
/// The densities at the two ends of that gradient.
const DENSITY_RANGE: [f32; 2] = [0.2, 0.6];
/// The radii of a line's band of density and of the line itself, in points.
const BAND_RADIUS: f32 = 5.0;
const LINE_RADIUS: f32 = 1.0;

/// Draws each line in the colour of its rank, over a band in the colour of the density around it.
pub fn draw_rank(inspection: &Inspection, canvas: &mut OverlayCanvas) {
    let mut parts = Vec::new();
    for lines in &inspection.view.lines {
        let Some(weights) = &lines.weights else {
            continue;
        };
        for (index, path) in lines.track.paths().enumerate() {
            let weights = weights.of_path(index);
            let step = path.length() / weights.len() as f32;
            for (number, weight) in weights.iter().enumerate() {
                let from = number as f32 * step;
                parts.push((path, [from, from + step], weight));
            }
        }
    }
    let [sparse, dense] = DENSITY_RANGE;
    for &(path, range, weight) in parts.iter().filter(|(.., it)| it.density > sparse) {
        let fraction = (weight.density - sparse) / (dense - sparse);
        canvas.path_range(
            path,
            range,
            0,
            BAND_RADIUS,
            gradient(&DENSITY_GRADIENT, fraction),
        );
    }
    for &(path, range, weight) in &parts {
        canvas.path_range(
            path,
            range,
            0,
            LINE_RADIUS,
            gradient(&RANK_GRADIENT, weight.rank),
        );
    }
    if parts.is_empty() {
        canvas.add_legend("rank: no line has a brush that simplifies", &[]);
        return;
    }
    let [.., [red, green, blue, _]] = DENSITY_GRADIENT;
    canvas.add_legend(
        "rank:",
        &[
            (BLACK, "outline"),
            (BLUE, "depth jump"),
            (GREEN, "crease"),
            (GREY, "detail"),
            ([red, green, blue, u8::MAX], "crowded"),
        ],
    );
}
