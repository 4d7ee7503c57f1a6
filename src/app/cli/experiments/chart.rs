//! Charts as SVG, with both axes logarithmic.

use glam::{DVec2, dvec2};

const COLORS: [&str; 3] = ["#777777", "#c2452d", "#1f5fa8"];
const SIZE: [usize; 2] = [640, 400];
/// The plot's bottom left and top right, in a picture of that size.
const CORNERS: [DVec2; 2] = [dvec2(60.0, 350.0), dvec2(530.0, 45.0)];

pub struct Chart {
    pub title: String,
    /// What the horizontal axis counts, and the factor from one of its rules to the next.
    pub across: &'static str,
    pub base: f64,
    /// Up to three, each with its name. The last gets the strongest colour.
    pub curves: Vec<(&'static str, Vec<DVec2>)>,
}

fn text(at: DVec2, anchor: &str, color: &str, words: &str) -> String {
    let words = quick_xml::escape::escape(words);
    format!(
        "<text x='{:.0}' y='{:.0}' text-anchor='{anchor}' fill='{color}'>{words}</text>\n",
        at.x,
        at.y + 4.0
    )
}

fn line(points: &[DVec2], color: &str, width: f64) -> String {
    let points: String = points
        .iter()
        .map(|point| format!("{:.1},{:.1} ", point.x, point.y))
        .collect();
    format!("<polyline points='{points}' fill='none' stroke='{color}' stroke-width='{width}'/>\n")
}

fn dot(at: DVec2, color: &str) -> String {
    format!(
        "<circle cx='{:.1}' cy='{:.1}' r='3.5' fill='{color}'/>\n",
        at.x, at.y
    )
}

fn label(value: f64) -> String {
    let unit = [(1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|(unit, _)| value % unit == 0.0);
    unit.map_or_else(
        || value.to_string(),
        |(unit, suffix)| format!("{}{suffix}", value / unit),
    )
}

impl Chart {
    /// What is not above zero has no place on these axes.
    fn logs(&self, points: &[DVec2]) -> Vec<DVec2> {
        let logs = points
            .iter()
            .map(|point| dvec2(point.x.log(self.base), point.y.log10()));
        logs.filter(|log| log.is_finite()).collect()
    }

    /// The powers at the bottom left and at the top right.
    fn range(&self) -> [DVec2; 2] {
        /// A point that is only so far past a rule is not worth another.
        const LEEWAY: f64 = 0.02;
        let all = || self.curves.iter().flat_map(|(_, points)| self.logs(points));
        let low = (all().reduce(DVec2::min).unwrap_or_default() + LEEWAY).floor();
        [
            low,
            (all().fold(low, DVec2::max) - LEEWAY).ceil().max(low + 1.0),
        ]
    }

    fn elements(&self) -> String {
        let [low, high] = self.range();
        let place =
            |log: DVec2| CORNERS[0] + (log - low) / (high - low) * (CORNERS[1] - CORNERS[0]);
        let rule = |ends: [DVec2; 2], aside: DVec2, anchor: &str, value: f64| {
            let ends = ends.map(place);
            [
                line(&ends, "#dddddd", 1.0),
                text(ends[0] + aside, anchor, "black", &label(value)),
            ]
        };
        let mut parts = vec![
            text(dvec2(20.0, 18.0), "start", "black", &self.title),
            text(dvec2(295.0, 387.0), "middle", "black", self.across),
        ];
        for power in low.x as i32..=high.x as i32 {
            let ends = [low.y, high.y].map(|y| dvec2(power.into(), y));
            parts.extend(rule(ends, 15.0 * DVec2::Y, "middle", self.base.powi(power)));
        }
        for power in low.y as i32..=high.y as i32 {
            let ends = [low.x, high.x].map(|x| dvec2(x, power.into()));
            parts.extend(rule(ends, -8.0 * DVec2::X, "end", 10_f64.powi(power)));
        }
        let colors = &COLORS[COLORS.len() - self.curves.len()..];
        for (row, ((name, points), color)) in self.curves.iter().zip(colors).enumerate() {
            let legend = CORNERS[1] + dvec2(15.0, 10.0 + 20.0 * row as f64);
            let places: Vec<DVec2> = self.logs(points).into_iter().map(place).collect();
            parts.extend([
                line(&places, color, 2.5),
                text(legend, "start", color, name),
            ]);
            parts.extend(places.iter().map(|&at| dot(at, color)));
        }
        parts.concat()
    }
}

/// Two to a row.
pub fn svg(charts: &[Chart]) -> String {
    let placed = |(index, chart): (usize, &Chart)| {
        let [x, y] = [index % 2 * SIZE[0], index / 2 * SIZE[1]];
        format!(
            "<g transform='translate({x} {y})'>\n{}</g>\n",
            chart.elements()
        )
    };
    let size = format!(
        "width='{}' height='{}'",
        charts.len().min(2) * SIZE[0],
        charts.len().div_ceil(2) * SIZE[1]
    );
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' {size} font-family='sans-serif' font-size='13'>\n\
         <rect {size} fill='white'/>\n{}</svg>\n",
        charts.iter().enumerate().map(placed).collect::<String>()
    )
}
