//! A table of frame rates as a chart, with both axes logarithmic.

use glam::{DVec2, dvec2};

use super::table::Table;

const COLORS: [&str; 3] = ["#777777", "#c2452d", "#1f5fa8"];
/// The plot's bottom left and top right, in a picture of 640 by 400.
const CORNERS: [DVec2; 2] = [dvec2(60.0, 350.0), dvec2(530.0, 45.0)];

fn text(at: DVec2, anchor: &str, color: &str, words: &str) -> String {
    let words = quick_xml::escape::escape(words);
    format!(
        "<text x='{:.0}' y='{:.0}' text-anchor='{anchor}' fill='{color}'>{words}</text>\n",
        at.x,
        at.y + 4.0
    )
}

fn line(points: &[DVec2], color: &str, width: f64) -> String {
    let points: String = points.iter().map(|point| format!("{:.1},{:.1} ", point.x, point.y)).collect();
    format!("<polyline points='{points}' fill='none' stroke='{color}' stroke-width='{width}'/>\n")
}

/// Plots the first three columns, as SVG.
pub fn svg(table: &Table, title: &str) -> String {
    let logs = |column: usize| {
        table.rows.iter().map(move |(side, rates)| dvec2(f64::from(*side).log2(), rates[column].log10()))
    };
    let all = || (0..COLORS.len()).flat_map(logs);
    let low = all().fold(DVec2::MAX, DVec2::min).floor();
    let high = all().fold(DVec2::MIN, DVec2::max).ceil().max(low + 1.0);
    let place = |log: DVec2| CORNERS[0] + (log - low) / (high - low) * (CORNERS[1] - CORNERS[0]);
    let mut parts = vec![
        text(dvec2(20.0, 18.0), "start", "black", title),
        text(dvec2(295.0, 387.0), "middle", "black", "Side in pixels"),
    ];
    for power in low.x as i32..=high.x as i32 {
        let ends = [low.y, high.y].map(|y| place(dvec2(power.into(), y)));
        parts.extend([
            line(&ends, "#dddddd", 1.0),
            text(ends[0] + 15.0 * DVec2::Y, "middle", "black", &(1 << power).to_string()),
        ]);
    }
    for power in low.y as i32..=high.y as i32 {
        let ends = [low.x, high.x].map(|x| place(dvec2(x, power.into())));
        parts.extend([
            line(&ends, "#dddddd", 1.0),
            text(ends[0] - 8.0 * DVec2::X, "end", "black", &10_f64.powi(power).to_string()),
        ]);
    }
    for (column, color) in COLORS.into_iter().enumerate() {
        let legend = CORNERS[1] + dvec2(15.0, 10.0 + 20.0 * column as f64);
        parts.extend([
            line(&logs(column).map(place).collect::<Vec<_>>(), color, 2.5),
            text(legend, "start", color, table.headings[1 + column]),
        ]);
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='640' height='400' font-family='sans-serif' font-size='13'>\n\
         <rect width='640' height='400' fill='white'/>\n{}</svg>\n",
        parts.concat()
    )
}
