//! The console's inspectors for one line, and for the last seconds.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::symbols::Marker;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Axis, Block, Borders, Chart, Dataset, GraphType, Paragraph, Wrap};

use super::colors;
use super::settings_browser::origin;
use crate::app::protocol::inspector_data::{CHART_SECONDS, ChartSample, PickedPath};
use crate::app::protocol::status::Status;
use crate::base::diagnostic::printable;
use crate::engine::coherence::ShortId;
use crate::engine::coherence::report::EnergyTerm;
use crate::engine::inspect::{PathDetails, Steadiness};
use crate::engine::look::{Group, Look, LookNode, SettingKey};
use crate::engine::pipeline::Timings;
use crate::export::trace::milliseconds;

const KEYS: &str =
    " F2 line  F3 charts  F4 settings  F5 back  F6 pause  F7 step  F8 pop  F9 replay ";
/// From this many columns on there is room for two plots.
const WIDE: u16 = 120;
/// The width of the table of the terms of the fit's energy.
const ENERGY_COLUMNS: u16 = 39;

/// One curve or cloud of points in a plot.
struct PlotSeries<'a> {
    /// The name in the legend. An empty one is left out.
    name: &'a str,
    color: Color,
    graph: GraphType,
    points: Vec<(f64, f64)>,
}

impl<'a> PlotSeries<'a> {
    fn line(name: &'a str, color: Color, points: Vec<(f64, f64)>) -> Self {
        Self {
            name,
            color,
            graph: GraphType::Line,
            points,
        }
    }

    fn scatter(name: &'a str, color: Color, points: Vec<(f64, f64)>) -> Self {
        Self {
            name,
            color,
            graph: GraphType::Scatter,
            points,
        }
    }
}

type Measure = fn(&Steadiness) -> f64;
type StageTime = fn(&Timings) -> std::time::Duration;

/// Draws a panel's frame with its title and keys, and returns the area inside.
pub fn framed(title: &str, keys: &str, frame: &mut Frame, area: Rect) -> Rect {
    let block = Block::new()
        .borders(Borders::TOP | Borders::BOTTOM)
        .title(format!(" {} ", printable(title)).bold())
        .title_bottom(keys.dim());
    frame.render_widget(&block, area);
    block.inner(area)
}

/// Draws a plot over the range `x`. The y axis includes 0, and spans at least `min_y_range`.
fn plot(
    title: String,
    series: &[PlotSeries],
    x: [f64; 2],
    min_y_range: f64,
    frame: &mut Frame,
    area: Rect,
) {
    let mut low = 0.0_f64;
    let mut high = 0.0_f64;
    let mut heading = vec![Span::from(title).bold()];
    let mut datasets = Vec::new();
    for PlotSeries {
        name,
        color,
        graph,
        points,
    } in series
    {
        for &(_, y) in points {
            low = low.min(y);
            high = high.max(y);
        }
        if !name.is_empty() {
            heading.push(format!(" {name}").fg(*color));
        }
        datasets.push(
            Dataset::default()
                .marker(Marker::Braille)
                .graph_type(*graph)
                .fg(*color)
                .data(points),
        );
    }
    let axis = |bounds: [f64; 2]| {
        let digits = if bounds[1] - bounds[0] < 10.0 { 1 } else { 0 };
        let labels = bounds.map(|bound| format!("{bound:.digits$}").dim());
        Axis::default().bounds(bounds).labels(labels).dim()
    };
    let chart = Chart::new(datasets)
        .block(Block::new().title(Line::from(heading)))
        .x_axis(axis(x))
        .y_axis(axis([low, high.max(low + min_y_range)]));
    frame.render_widget(chart, area);
}

/// Draws the panel of the picked path: its fit, its energy, its history and its settings.
pub fn draw_line(status: &Status, frame: &mut Frame, area: Rect) {
    let data = status.render.inspector_data.as_ref();
    let Some(PickedPath {
        id,
        details,
        history,
    }) = data.and_then(|data| data.picked.as_ref())
    else {
        let hint = "Press I in the window and click a line, F8 to go to the last pop, or F10 to pick the next path.";
        let area = framed("no line is picked", KEYS, frame, area);
        return frame.render_widget(Paragraph::new(hint).wrap(Wrap { trim: true }), area);
    };
    let id = ShortId(*id);
    let mut events = vec![Line::from("history".bold())];
    for (time, words) in history {
        events.push(Line::from_iter([
            format!("{time:.2} s ").dim(),
            words.into(),
        ]));
    }
    let events = Paragraph::new(events);
    let Some(details) = details else {
        let area = framed(
            &format!("path {id} is not in this frame"),
            KEYS,
            frame,
            area,
        );
        return frame.render_widget(events, area);
    };
    let PathDetails {
        object,
        kind,
        brush,
        length,
        repeats,
        ..
    } = details;
    let hidden = if details.is_hidden { "hidden " } else { "" };
    let title = format!(
        "path {id}: {hidden}{} of {object:?} in {brush:?}, {length:.0} points, {repeats:.1} repeats",
        kind.setting()
    );
    let [upper, lower] =
        Layout::vertical([Constraint::Fill(1); 2]).areas(framed(&title, KEYS, frame, area));
    let [plots, energies] =
        Layout::horizontal([Constraint::Fill(1), Constraint::Length(ENERGY_COLUMNS)])
            .spacing(2)
            .areas(upper);
    let [left, right] = Layout::horizontal([Constraint::Fill(1); 2])
        .spacing(1)
        .areas(lower);
    draw_fit(details, frame, plots, area.width >= WIDE);
    frame.render_widget(Paragraph::new(energy_rows(details)), energies);
    frame.render_widget(events, left);
    frame.render_widget(
        Paragraph::new(setting_rows(details, &status.worker.show.look)),
        right,
    );
}

/// Plots the fit of the parameterization to its votes, as in figure 4.10. With the even slope taken
/// out, a point's height is its distortion. A wide panel has the plain plot too.
fn draw_fit(details: &PathDetails, frame: &mut Frame, area: Rect, is_wide: bool) {
    let both = [("T(s)", 0.0), ("T(s) − ρs", details.rate)];
    let plots = if is_wide { &both[..] } else { &both[1..] };
    let areas = Layout::horizontal(vec![Constraint::Fill(1); plots.len()])
        .spacing(2)
        .split(area);
    for (&(title, slope), &area) in plots.iter().zip(areas.iter()) {
        let levelled = |points: &[(f64, f64)]| {
            points
                .iter()
                .map(|&(s, t)| (s, t - details.knots[0].1 - slope * s))
                .collect()
        };
        let series = [
            PlotSeries::line("fit", colors::BLUE, levelled(&details.knots)),
            PlotSeries::scatter("votes", colors::ORANGE, levelled(&details.votes)),
            PlotSeries::scatter("rejected", colors::RED, levelled(&details.rejected)),
        ];
        let lengths = [0.0, details.length.into()];
        plot(title.into(), &series, lengths, 2.0, frame, area);
    }
}

/// The table of the terms of the fit's energy (Kalnins, equation 4.8).
fn energy_rows(details: &PathDetails) -> Vec<Line<'static>> {
    let Some(terms) = details.terms else {
        return vec![
            "eq. 4.8".bold().into(),
            "It was not fitted to votes.".into(),
        ];
    };
    let mut rows = vec!["eq. 4.8    set    used  energy  product".bold().into()];
    for &EnergyTerm {
        name,
        setting,
        weight,
        energy,
    } in terms.iter()
    {
        let product = weight * energy;
        rows.push(
            format!("{name:<6}{setting:>8.3}{weight:>8.3}{energy:>8.3}{product:>9.4}").into(),
        );
    }
    let total: f64 = terms.iter().map(|term| term.weight * term.energy).sum();
    rows.push(format!("{:<30}{total:>9.4}", "E").into());
    let frame_ms = details.relax_frames * 1000.0 / 60.0;
    rows.push(
        format!("used: scaled to this {frame_ms:.0} ms frame")
            .dim()
            .into(),
    );
    let counts = format!(
        "{} votes, {} rejected, {} knots",
        details.votes.len(),
        details.rejected.len(),
        details.knots.len()
    );
    rows.push(counts.dim().into());
    rows
}

/// The settings that decide a path's pattern. Those that a file or the console has made come first.
fn setting_rows(details: &PathDetails, look: &Look) -> Vec<Line<'static>> {
    let brush = LookNode::named(Group::Brush, &details.brush);
    let coherence = LookNode {
        group: Group::Coherence,
        name: look.setting(&brush.key("coherence")).value.text().cloned(),
    };
    let line_brush = LookNode::named(Group::Object, &details.object).key(if details.is_hidden {
        "hidden"
    } else {
        details.kind.setting()
    });
    let mut keys: Vec<SettingKey> = coherence
        .keys()
        .chain(brush.keys())
        .chain([line_brush])
        .collect();
    keys.retain(|key| key.node.group == Group::Coherence || look.setting(key).span.is_some());
    keys.sort_by_key(|key| look.setting(key).span.is_none());
    let row = |key: &SettingKey| {
        let call = printable(&format!(
            "{}({})",
            key.param().name,
            look.setting(key).value
        ));
        Line::from_iter([
            format!("{call:<21.21} ").into(),
            origin(look.setting(key)).dim(),
        ])
    };
    [Line::from("settings".bold())]
        .into_iter()
        .chain(keys.iter().map(row))
        .collect()
}

/// Draws the panel of the last seconds: slide, pops, the number of paths, and the time of each
/// stage.
pub fn draw_charts(status: &Status, frame: &mut Frame, area: Rect) {
    let samples: &[ChartSample] = match &status.render.inspector_data {
        Some(data) => &data.samples,
        None => &[],
    };
    let total: Steadiness = samples.iter().filter_map(|sample| sample.steadiness).sum();
    let area = framed(
        &format!("silhouettes, {CHART_SECONDS} s: {total}"),
        KEYS,
        frame,
        area,
    );
    let halves = Layout::vertical([Constraint::Fill(1); 2])
        .areas::<2>(area)
        .map(|half| {
            Layout::horizontal([Constraint::Fill(1); 2])
                .spacing(2)
                .areas::<2>(half)
        });
    let over_time = |value: &dyn Fn(&ChartSample) -> Option<f64>| {
        samples
            .iter()
            .filter_map(|sample| Some((-f64::from(sample.age), value(sample)?)))
            .collect::<Vec<_>>()
    };
    let measures: [(&str, Measure); 3] = [
        ("slide, px", Steadiness::mean_slide_px),
        ("pops, %", Steadiness::pop_percent),
        ("paths", Steadiness::mean_brush_paths),
    ];
    let seconds = [-f64::from(CHART_SECONDS), 0.0];
    for ((title, measure), &area) in measures.into_iter().zip(halves.as_flattened()) {
        let points = over_time(&|sample| sample.steadiness.as_ref().map(measure));
        let title = format!("{title}: {:.2}", points.last().map_or(0.0, |point| point.1));
        plot(
            title,
            &[PlotSeries::line("", colors::BLUE, points)],
            seconds,
            0.5,
            frame,
            area,
        );
    }
    let stages: [(&str, Color, StageTime); 5] = [
        ("pose", colors::GREY, |timings| timings.pose),
        ("paths", colors::BLUE, |timings| timings.paths),
        ("coherence", colors::ORANGE, |timings| timings.coherence),
        ("marks", colors::PURPLE, |timings| {
            timings.hatching + timings.sketches
        }),
        ("ink", colors::GREEN, |timings| timings.strokes),
    ];
    let series = stages.map(|(name, color, time)| {
        let points = over_time(&|sample| Some(milliseconds(time(&sample.timings))));
        PlotSeries::line(name, color, points)
    });
    plot("ms:".into(), &series, seconds, 1.0, frame, halves[1][1]);
}
