//! The console's inspectors for one line, and for the last seconds.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::symbols::Marker;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Axis, Block, Borders, Chart, Dataset, GraphType, Paragraph, Wrap};

use super::browser::origin;
use crate::app::live::Status;
use crate::app::live::findings::{CHART_SECONDS, Moment, Picked};
use crate::base::diagnostic::printable;
use crate::engine::coherence::account::Term;
use crate::engine::inspect::{PathDetails, Steadiness};
use crate::engine::look::{Group, Key, Look, Node};
use crate::engine::pipeline::Timings;
use crate::export::trace::milliseconds;

const KEYS: &str =
    " F2 line  F3 charts  F4 settings  F5 back  F6 pause  F7 step  F8 pop  F9 replay ";
/// From this many columns on there is room for two plots.
const WIDE: u16 = 120;
/// The width of the table of equation 4.8.
const ENERGY_COLUMNS: u16 = 39;

/// A name, a colour, whether the points are joined, and the points.
type Series<'a> = (&'a str, Color, bool, Vec<(f64, f64)>);

type Measure = fn(&Steadiness) -> f64;
type Stage = fn(&Timings) -> std::time::Duration;

/// Draws the title and the keys, and returns what is left.
pub fn framed(title: &str, keys: &str, frame: &mut Frame, area: Rect) -> Rect {
    let block = Block::new()
        .borders(Borders::TOP | Borders::BOTTOM)
        .title(format!(" {} ", printable(title)).bold())
        .title_bottom(keys.dim());
    frame.render_widget(&block, area);
    block.inner(area)
}

/// `least` is the smallest range of y that is shown.
fn plot(title: String, series: &[Series], x: [f64; 2], least: f64, frame: &mut Frame, area: Rect) {
    let values = series
        .iter()
        .flat_map(|series| &series.3)
        .map(|point| point.1);
    let (low, high) = (
        values.clone().fold(0.0, f64::min),
        values.fold(0.0, f64::max),
    );
    let y = [low, high.max(low + least)];
    let axis = |bounds: [f64; 2]| {
        let digits = if bounds[1] - bounds[0] < 10.0 { 1 } else { 0 };
        Axis::default()
            .bounds(bounds)
            .labels(bounds.map(|bound| format!("{bound:.digits$}").dim()))
            .dim()
    };
    let datasets = series.iter().map(|(_, color, is_joined, points)| {
        Dataset::default()
            .marker(Marker::Braille)
            .graph_type(if *is_joined {
                GraphType::Line
            } else {
                GraphType::Scatter
            })
            .fg(*color)
            .data(points)
    });
    let names = series
        .iter()
        .filter(|series| !series.0.is_empty())
        .map(|(name, color, ..)| format!(" {name}").fg(*color));
    let heading = Line::from_iter([Span::from(title).bold()].into_iter().chain(names));
    frame.render_widget(
        Chart::new(datasets.collect())
            .block(Block::new().title(heading))
            .x_axis(axis(x))
            .y_axis(axis(y)),
        area,
    );
}

pub fn draw_line(board: &Status, frame: &mut Frame, area: Rect) {
    let Some(Picked {
        id,
        dossier,
        history,
    }) = board.findings.as_ref().and_then(|it| it.picked.as_ref())
    else {
        let hint = "Press I in the window and click a line. Or F8 goes to the last pop, and F10 takes each path in turn.";
        let area = framed("no line is picked", KEYS, frame, area);
        return frame.render_widget(Paragraph::new(hint).wrap(Wrap { trim: true }), area);
    };
    let events = history
        .iter()
        .map(|(time, words)| Line::from_iter([format!("{time:.2} s ").dim(), words.into()]));
    let events = Paragraph::new(
        [Line::from("history".bold())]
            .into_iter()
            .chain(events)
            .collect::<Vec<_>>(),
    );
    let Some(dossier) = dossier else {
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
    } = dossier;
    let hidden = if dossier.is_hidden { "hidden " } else { "" };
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
    draw_fit(dossier, frame, plots, area.width >= WIDE);
    frame.render_widget(Paragraph::new(energy_rows(dossier)), energies);
    frame.render_widget(events, left);
    frame.render_widget(
        Paragraph::new(setting_rows(dossier, &board.show.look)),
        right,
    );
}

/// Figure 4.10. With the even slope taken out, a point's height is its distortion.
fn draw_fit(dossier: &PathDetails, frame: &mut Frame, area: Rect, is_wide: bool) {
    let both = [("T(s)", 0.0), ("T(s) − ρs", dossier.rate)];
    let shown = &both[usize::from(!is_wide)..];
    for (&(title, slope), &area) in shown.iter().zip(
        Layout::horizontal(vec![Constraint::Fill(1); shown.len()])
            .spacing(2)
            .split(area)
            .iter(),
    ) {
        let levelled = |points: &[(f64, f64)]| {
            points
                .iter()
                .map(|&(s, t)| (s, t - dossier.knots[0].1 - slope * s))
                .collect()
        };
        let series = [
            ("fit", Color::Cyan, true, levelled(&dossier.knots)),
            ("votes", Color::Yellow, false, levelled(&dossier.votes)),
            ("rejected", Color::Red, false, levelled(&dossier.rejected)),
        ];
        plot(
            title.into(),
            &series,
            [0.0, dossier.length.into()],
            2.0,
            frame,
            area,
        );
    }
}

fn energy_rows(dossier: &PathDetails) -> Vec<Line<'static>> {
    let Some(terms) = dossier.terms else {
        return vec![
            "eq. 4.8".bold().into(),
            "It was not fitted to votes.".into(),
        ];
    };
    let rows = terms.iter().map(
        |&Term {
             name,
             setting,
             weight,
             energy,
         }| {
            format!(
                "{name:<6}{setting:>8.3}{weight:>8.3}{energy:>8.3}{:>9.4}",
                weight * energy
            )
            .into()
        },
    );
    let total = format!(
        "{:<30}{:>9.4}",
        "E",
        terms
            .iter()
            .map(|term| term.weight * term.energy)
            .sum::<f64>()
    );
    let explanation = format!(
        "used: scaled to this {:.0} ms frame",
        dossier.frames * 1000.0 / 60.0
    );
    let counts = format!(
        "{} votes, {} rejected, {} knots",
        dossier.votes.len(),
        dossier.rejected.len(),
        dossier.knots.len()
    );
    ["eq. 4.8    set    used  energy  product".bold().into()]
        .into_iter()
        .chain(rows)
        .chain([total.into(), explanation.dim().into(), counts.dim().into()])
        .collect()
}

/// What decides its pattern. Settings that a file or the console has made come first.
fn setting_rows(dossier: &PathDetails, look: &Look) -> Vec<Line<'static>> {
    let brush = Node::named(Group::Brush, &dossier.brush);
    let coherence = Node {
        group: Group::Coherence,
        name: look.setting(&brush.key("coherence")).value.text().cloned(),
    };
    let wearing = Node::named(Group::Object, &dossier.object).key(if dossier.is_hidden {
        "hidden"
    } else {
        dossier.kind.setting()
    });
    let mut keys: Vec<Key> = coherence
        .keys()
        .chain(brush.keys())
        .chain([wearing])
        .collect();
    keys.retain(|key| key.node.group == Group::Coherence || look.setting(key).span.is_some());
    keys.sort_by_key(|key| look.setting(key).span.is_none());
    let row = |key: &Key| {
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

pub fn draw_charts(board: &Status, frame: &mut Frame, area: Rect) {
    let moments: &[Moment] = board
        .findings
        .as_ref()
        .map_or(&[], |findings| &findings.moments);
    let total: Steadiness = moments.iter().filter_map(|moment| moment.steadiness).sum();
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
    let over_time = |value: &dyn Fn(&Moment) -> Option<f64>| {
        moments
            .iter()
            .filter_map(|it| Some((-f64::from(it.age), value(it)?)))
            .collect::<Vec<_>>()
    };
    let measures: [(&str, Measure); 3] = [
        ("slide, px", Steadiness::slide),
        ("pops, %", Steadiness::pop_percent),
        ("paths", Steadiness::paths),
    ];
    let seconds = [-f64::from(CHART_SECONDS), 0.0];
    for ((title, measure), &area) in measures.into_iter().zip(halves.as_flattened()) {
        let points = over_time(&|moment| moment.steadiness.as_ref().map(measure));
        let title = format!("{title}: {:.2}", points.last().map_or(0.0, |point| point.1));
        plot(
            title,
            &[("", Color::Cyan, true, points)],
            seconds,
            0.5,
            frame,
            area,
        );
    }
    let stages: [(&str, Color, Stage); 5] = [
        ("pose", Color::Blue, |it| it.pose),
        ("paths", Color::Cyan, |it| it.paths),
        ("coherence", Color::Yellow, |it| it.coherence),
        ("marks", Color::Magenta, |it| it.hatching + it.sketches),
        ("ink", Color::Green, |it| it.strokes),
    ];
    let series = stages.map(|(name, color, time)| {
        (
            name,
            color,
            true,
            over_time(&|moment| Some(milliseconds(time(&moment.timings)))),
        )
    });
    plot("ms:".into(), &series, seconds, 1.0, frame, halves[1][1]);
}
