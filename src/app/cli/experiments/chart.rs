//! Line charts with two logarithmic axes, as SVG.

use glam::{DVec2, dvec2};

/// The colours of the curves, from the weakest to the strongest.
const CURVE_COLORS: [&str; 3] = ["#777777", "#c2452d", "#1f5fa8"];
const GRID_COLOR: &str = "#dddddd";
const CHARTS_PER_ROW: usize = 2;

// The layout of one chart, in pixels from its top left.
const WIDTH: usize = 640;
const HEIGHT: usize = 400;
const PLOT_BOTTOM_LEFT: DVec2 = dvec2(60.0, 350.0);
const PLOT_TOP_RIGHT: DVec2 = dvec2(530.0, 45.0);
const TITLE_POSITION: DVec2 = dvec2(20.0, 18.0);
const X_LABEL_POSITION: DVec2 = dvec2(295.0, 387.0);
const X_TICK_OFFSET: DVec2 = dvec2(0.0, 15.0);
const Y_TICK_OFFSET: DVec2 = dvec2(-8.0, 0.0);

/// A chart whose y axis is in powers of 10, and whose x axis is in powers of `x_base`.
pub struct LogLogChart {
    pub title: String,
    pub x_label: &'static str,
    /// The factor from one vertical grid line to the next.
    pub x_base: f64,
    /// Up to three curves. The last gets the strongest colour.
    pub curves: Vec<ChartCurve>,
}

/// A line through measured points, with its name for the legend.
pub struct ChartCurve {
    pub name: &'static str,
    pub points: Vec<DVec2>,
}

/// A `<text>` element, centred vertically on `position`.
fn svg_text(position: DVec2, anchor: &str, color: &str, text: &str) -> String {
    const BASELINE_OFFSET: f64 = 4.0;
    let text = quick_xml::escape::escape(text);
    let x = position.x;
    let y = position.y + BASELINE_OFFSET;
    format!("<text x='{x:.0}' y='{y:.0}' text-anchor='{anchor}' fill='{color}'>{text}</text>\n")
}

fn svg_polyline(points: &[DVec2], color: &str, width: f64) -> String {
    let points: String = points
        .iter()
        .map(|point| format!("{:.1},{:.1} ", point.x, point.y))
        .collect();
    format!("<polyline points='{points}' fill='none' stroke='{color}' stroke-width='{width}'/>\n")
}

fn svg_dot(DVec2 { x, y }: DVec2, color: &str) -> String {
    format!("<circle cx='{x:.1}' cy='{y:.1}' r='3.5' fill='{color}'/>\n")
}

/// The label of a grid line, such as `512`, `10k` or `1M`.
fn tick_label(value: f64) -> String {
    for (unit, suffix) in [(1e6, "M"), (1e3, "k")] {
        if value % unit == 0.0 {
            return format!("{}{suffix}", value / unit);
        }
    }
    value.to_string()
}

impl LogLogChart {
    /// The logarithms of a curve's points. Points that are not above zero are left out.
    fn log_points(&self, curve: &ChartCurve) -> Vec<DVec2> {
        curve
            .points
            .iter()
            .map(|point| dvec2(point.x.log(self.x_base), point.y.log10()))
            .filter(|point| point.is_finite())
            .collect()
    }

    /// The whole exponents at the bottom left and at the top right of the plot.
    fn exponent_range(&self) -> [DVec2; 2] {
        /// A point that is only this far past a grid line is not worth another one.
        const LEEWAY: f64 = 0.02;
        let points = || self.curves.iter().flat_map(|curve| self.log_points(curve));
        let lowest = points().reduce(DVec2::min).unwrap_or_default();
        let low = (lowest + LEEWAY).floor();
        let highest = points().fold(low, DVec2::max);
        let high = (highest - LEEWAY).ceil().max(low + 1.0);
        [low, high]
    }

    /// The chart's SVG elements: its labels, its grid, and its curves with their legend.
    fn elements(&self) -> String {
        let [low, high] = self.exponent_range();
        let to_pixels = |exponents: DVec2| {
            let fraction = (exponents - low) / (high - low);
            PLOT_BOTTOM_LEFT + fraction * (PLOT_TOP_RIGHT - PLOT_BOTTOM_LEFT)
        };
        let mut svg = svg_text(TITLE_POSITION, "start", "black", &self.title);
        svg += &svg_text(X_LABEL_POSITION, "middle", "black", self.x_label);

        for exponent in low.x as i32..=high.x as i32 {
            let ends = [low.y, high.y].map(|y| to_pixels(dvec2(exponent.into(), y)));
            let label = tick_label(self.x_base.powi(exponent));
            svg += &svg_polyline(&ends, GRID_COLOR, 1.0);
            svg += &svg_text(ends[0] + X_TICK_OFFSET, "middle", "black", &label);
        }
        for exponent in low.y as i32..=high.y as i32 {
            let ends = [low.x, high.x].map(|x| to_pixels(dvec2(x, exponent.into())));
            let label = tick_label(10_f64.powi(exponent));
            svg += &svg_polyline(&ends, GRID_COLOR, 1.0);
            svg += &svg_text(ends[0] + Y_TICK_OFFSET, "end", "black", &label);
        }

        let colors = &CURVE_COLORS[CURVE_COLORS.len() - self.curves.len()..];
        for (row, (curve, color)) in self.curves.iter().zip(colors).enumerate() {
            let legend_position = PLOT_TOP_RIGHT + dvec2(15.0, 10.0 + 20.0 * row as f64);
            let points: Vec<DVec2> = self.log_points(curve).into_iter().map(to_pixels).collect();
            svg += &svg_polyline(&points, color, 2.5);
            svg += &svg_text(legend_position, "start", color, curve.name);
            for point in points {
                svg += &svg_dot(point, color);
            }
        }
        svg
    }
}

/// An SVG picture of the charts, two to a row.
pub fn svg(charts: &[LogLogChart]) -> String {
    let mut groups = String::new();
    for (index, chart) in charts.iter().enumerate() {
        let x = index % CHARTS_PER_ROW * WIDTH;
        let y = index / CHARTS_PER_ROW * HEIGHT;
        let elements = chart.elements();
        groups += &format!("<g transform='translate({x} {y})'>\n{elements}</g>\n");
    }
    let width = charts.len().min(CHARTS_PER_ROW) * WIDTH;
    let height = charts.len().div_ceil(CHARTS_PER_ROW) * HEIGHT;
    let size = format!("width='{width}' height='{height}'");
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' {size} font-family='sans-serif' font-size='13'>\n\
         <rect {size} fill='white'/>\n{groups}</svg>\n"
    )
}
