//! What a performer needs at a glance: the keys, the beat, what is waiting, the cues, the meters and the objects.
//! A wide console has them in a sidebar, and a narrow one in two rows.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Padding, Paragraph};

use super::colors;
use super::meters;
use crate::app::protocol::status::{RenderStatus, Status};
use crate::app::protocol::status_line::beats;
use crate::base::diagnostic::printable;
use crate::engine::look::{Group, Look, LookNode, Name};

pub const SIDEBAR_COLUMNS: u16 = 40;

/// Keys and what they do, the most useful first. `^` stands for Ctrl.
pub type KeyHints = &'static [(&'static str, &'static str)];

pub const PROMPT_KEYS: KeyHints = &[
    ("^P", "commands"),
    ("Shift+Tab", "editor"),
    ("^R", "history"),
    ("F4", "settings"),
    ("^T", "tap"),
    ("^G", "back"),
    ("^O", "blackout"),
    ("^Q", "freeze"),
    ("F6", "pause"),
    ("F1", "meters"),
    ("F2", "line"),
    ("F3", "charts"),
    ("^N", "tutorial"),
];
pub const EDITOR_KEYS: KeyHints = &[
    ("^R", "run"),
    ("^D", "mute"),
    ("Alt+↑↓", "nudge"),
    ("^S", "save"),
    ("^Z", "undo"),
    ("^F", "find"),
    ("Esc", "prompt"),
    ("^W", "next file"),
    ("^K", "knob"),
    ("F12", "hide"),
    ("^P", "commands"),
    ("^G", "back"),
    ("^O", "blackout"),
    ("^T", "tap"),
];

/// As many whole `items` as fit in so many columns, with `gap` between them.
fn fitted(
    items: impl IntoIterator<Item = Vec<Span<'static>>>,
    gap: &'static str,
    columns: usize,
) -> Line<'static> {
    let mut line = Line::default();
    for item in items {
        let gap = Span::from(if line.spans.is_empty() { " " } else { gap });
        if line.width() + gap.width() + item.iter().map(Span::width).sum::<usize>() > columns {
            break;
        }
        line.push_span(gap.dim());
        line.spans.extend(item);
    }
    line
}

pub fn key_bar(keys: KeyHints, columns: usize) -> Line<'static> {
    let hint = |&(key, action): &(&'static str, &str)| {
        vec![key.fg(colors::BLUE).bold(), format!(" {action}").into()]
    };
    fitted(keys.iter().map(hint), "  ", columns)
}

fn tempo(render: &RenderStatus) -> Vec<Span<'static>> {
    let Some(clock) = render.clock else {
        return Vec::new();
    };
    let bar = (clock.beat / clock.meter).floor();
    vec![
        format!("{:.1} bpm ", clock.tempo).bold(),
        beats(clock).fg(colors::BLUE),
        format!(" bar {bar:.0}").into(),
    ]
}

fn waiting(render: &RenderStatus) -> Option<Vec<Span<'static>>> {
    let change = render.waiting.as_ref()?;
    Some(vec![
        format!("in {:.1} beats ", change.beats_left)
            .fg(colors::ORANGE)
            .bold(),
        printable(&change.code).into(),
    ])
}

/// Each cue with its key, as it is pressed in the console.
fn cues(look: &Look) -> Vec<Vec<Span<'static>>> {
    let with_key = |cue: &Name| {
        let key = look
            .setting(&LookNode::named(Group::Cue, cue).key("key"))
            .value
            .text();
        let key = key
            .map(|key| format!("Alt+{} ", printable(key)))
            .unwrap_or_default();
        vec![key.fg(colors::BLUE).bold(), printable(cue).into()]
    };
    look.defined_names(Group::Cue).map(with_key).collect()
}

/// The objects that are in the scene. Copies and parts count as one.
fn objects(look: &Look) -> Vec<&Name> {
    let is_present = |name: &&Name| {
        !look
            .setting(&LookNode::named(Group::Object, name).key("present"))
            .value
            .is_off()
    };
    look.defined_names(Group::Object)
        .filter(is_present)
        .collect()
}

/// The two rows of a narrow console.
pub fn strip(status: &Status, columns: usize) -> Vec<Line<'static>> {
    const LEVELS: [&str; 8] = ["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
    let render = &status.render;
    let look = &status.worker.show.look;
    let mut first = fitted([tempo(render)], "", columns);
    if let Some(change) = waiting(render) {
        first.spans.extend([" │ ".dim()].into_iter().chain(change));
    } else {
        let cues = fitted(cues(look), "  ", columns.saturating_sub(first.width() + 2));
        if !cues.spans.is_empty() {
            first.push_span(" │".dim());
        }
        first.spans.extend(cues.spans);
    }

    let meter = |name: &Name| {
        let value = render.feeds.get(name).copied().unwrap_or(0.0);
        vec![
            format!("{} ", printable(name)).into(),
            LEVELS[(value.abs().min(1.0) * 7.0).round() as usize].fg(colors::BLUE),
        ]
    };
    let mut second = fitted(render.feeds_read.iter().map(meter), "  ", columns / 2);
    let names = objects(look);
    let names = names
        .iter()
        .take(columns)
        .map(|name| printable(name))
        .collect::<Vec<_>>()
        .join(", ");
    if !second.spans.is_empty() {
        second.push_span(" │".dim());
    }
    second.push_span(" objects ".bold());
    second.push_span(names);
    vec![first, second]
}

pub fn draw_sidebar(status: &Status, frame: &mut Frame, area: Rect) {
    let block = Block::new()
        .borders(Borders::LEFT)
        .padding(Padding::left(1));
    let block = block.border_style(Style::new().dim());
    let inner = block.inner(area);
    frame.render_widget(block, area);

    let render = &status.render;
    let look = &status.worker.show.look;
    let height = usize::from(inner.height);
    let mut rows = vec![
        Line::from(tempo(render)),
        waiting(render).map(Line::from).unwrap_or_default(),
    ];
    let meter =
        |name: &Name| meters::meter(name, render.feeds.get(name).copied().unwrap_or(0.0), true);
    let sections: [(&str, Vec<Line>, &str); 3] = [
        (
            "cues",
            cues(look).into_iter().map(Line::from).collect(),
            "cue(\"drop\", || ...).key(\"1\")",
        ),
        (
            "meters",
            render.feeds_read.iter().map(meter).collect(),
            "use bass, cc(1) or tidal(\"bd\")",
        ),
        (
            "objects",
            objects(look)
                .iter()
                .map(|name| printable(name).into())
                .collect(),
            "add(\"s\", ball(1))",
        ),
    ];
    let count = sections.len();
    for (index, (title, mut items, hint)) in sections.into_iter().enumerate() {
        // Each section may take its share of what is left, less its title and the gap after it.
        let room = (height.saturating_sub(rows.len()) / (count - index))
            .saturating_sub(2)
            .max(1);
        if items.len() > room {
            let more = items.len() - room + 1;
            items.truncate(room - 1);
            items.push(format!("and {more} more").dim().into());
        }
        if items.is_empty() {
            items.push(hint.dim().into());
        }
        rows.push(title.bold().into());
        rows.append(&mut items);
        rows.push(Line::default());
    }
    frame.render_widget(Paragraph::new(rows), inner);
}
