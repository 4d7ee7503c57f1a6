//! The sketchbook while it is being drawn in.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::pens;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Group, Layer, Name, Node};
use crate::engine::marks::SHOWING_SHARE;
use crate::engine::pipeline::Show;
use crate::engine::scene::sketches::{
    IntendedView, Part, PlainValue, Settings, Sketch, SketchKind, Sketchbook, identity,
};

/// Squigglevision's speed and randomness, when a key turns it on.
const SQUIGGLE: [f64; 2] = [8.0, 0.3];

/// What a gesture in the window, or a command, does.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Draw {
        on: Name,
        kind: SketchKind,
        part: Part,
    },
    /// Ends the open part. A level of detail is then meant for this view.
    EndPart(Option<IntendedView>),
    Finish,
    /// Makes a sketch the current one, or none.
    Pick(Option<String>),
    /// Strokes, by their identities.
    Erase(Vec<u32>),
    /// A whole sketch: the current one, unless it is named.
    Remove(Option<String>),
    Rename(String),
    Toggle(Toggle),
}

#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Toggle {
    Mobile,
    /// For lines, it steps through the kinds of synthesis too.
    Spread,
    Squiggle,
}

/// Where in the current sketch the next stroke goes.
#[derive(Clone, Copy, Default, PartialEq)]
enum Opening {
    /// It starts another sketch.
    #[default]
    Closed,
    NewPart,
    Part(usize),
    /// Into the closest level that shows.
    Showing,
}

#[derive(Clone, Default)]
pub struct SketchBuffer {
    pub book: Sketchbook,
    /// The brushes that the book had when it was read.
    pub remembered: Arc<BTreeMap<String, Settings>>,
    /// Whether it holds what the offered journal does.
    pub has_recovered: bool,
    current: Option<String>,
    opening: Opening,
}

impl SketchBuffer {
    pub fn of(book: Sketchbook) -> Self {
        Self {
            remembered: book.brushes.clone().into(),
            book,
            ..Self::default()
        }
    }

    pub fn current(&self) -> Option<&Arc<Sketch>> {
        self.book
            .sketches
            .get(self.book.index_of(self.current.as_ref()?)?)
    }

    pub fn close(&mut self) {
        self.opening = Opening::Closed;
    }

    /// The current one, unless it is named.
    pub fn index_of(&self, name: Option<&String>) -> Result<usize> {
        let name = name.or(self.current.as_ref());
        name.and_then(|name| self.book.index_of(name))
            .ok_or_else(|| match name {
                Some(name) => Diagnostic::error(format!("no drawn sketch is named {name:?}"))
                    .hint(":sketches lists them")
                    .suggest(name, self.book.sketches.iter().map(|sketch| &*sketch.name)),
                None => Diagnostic::error("no sketch is picked")
                    .hint("draw one, or click on one in the window"),
            })
    }

    fn current_mut(&mut self) -> Result<&mut Sketch> {
        self.index_of(None)
            .map(|index| Arc::make_mut(&mut self.book.sketches[index]))
    }

    /// Returns what it did, in words. `console` is the console's layer.
    pub fn apply(&mut self, edit: Edit, show: &Show, console: &Layer) -> Result<String> {
        match edit {
            Edit::Draw { on, kind, part } => Ok(self.draw(&on, kind, part, show, console)),
            Edit::EndPart(seen) => self.end_part(seen),
            Edit::Finish => {
                self.close();
                Ok(format!("finishing {:?}", self.current_mut()?.name))
            }
            Edit::Pick(name) => {
                self.current = name;
                // What is drawn on a picked contour takes the place of its prototype.
                let takes_more = self
                    .current()
                    .is_some_and(|sketch| sketch.kind != SketchKind::Prototype);
                self.opening = if takes_more {
                    Opening::Showing
                } else {
                    Opening::Closed
                };
                Ok(self
                    .current()
                    .map(|sketch| super::describe(sketch))
                    .unwrap_or_default())
            }
            Edit::Erase(strokes) => Ok(self.erase(&strokes)),
            Edit::Remove(name) => {
                let removed = self.book.sketches.remove(self.index_of(name.as_ref())?);
                self.current.take_if(|current| *current == removed.name);
                Ok(format!("erasing {:?}", removed.name))
            }
            Edit::Rename(name) => self.rename(name, show),
            Edit::Toggle(toggle) => self.toggle(toggle, show),
        }
    }

    /// Another object, kind or brush starts another sketch.
    fn draw(
        &mut self,
        on: &str,
        kind: SketchKind,
        mut drawn: Part,
        show: &Show,
        console: &Layer,
    ) -> String {
        let line_kind = drawn.line.as_ref().map(|line| line.kind);
        let brush = pens::pen_for(&show.look, &self.book, on, kind, line_kind);
        pens::note_lod(&mut drawn, &brush, on, show);
        pens::remember(&mut self.book, &brush, &show.look);
        let goes_on = |it: &&Arc<Sketch>| {
            (&*it.on, it.kind, it.line_kind(), &it.brush) == (on, kind, line_kind, &brush)
        };
        let open = self
            .current()
            .filter(goes_on)
            .filter(|_| self.opening != Opening::Closed);
        let index = open
            .and_then(|sketch| self.book.index_of(&sketch.name))
            .unwrap_or_else(|| {
                let name = self.free_name(kind, show, console);
                let sketch = Sketch {
                    name,
                    on: on.into(),
                    kind,
                    brush,
                    settings: Settings::new(),
                    parts: Vec::new(),
                };
                self.book.sketches.push(sketch.into());
                self.book.sketches.len() - 1
            });
        let sketch = Arc::make_mut(&mut self.book.sketches[index]);
        let part = match part_for(&drawn, sketch, self.opening) {
            Some(part) => {
                sketch.parts[part].strokes.extend(drawn.strokes);
                part
            }
            None => {
                sketch.parts.push(drawn);
                sketch.parts.len() - 1
            }
        };
        (self.current, self.opening) = (Some(sketch.name.clone()), Opening::Part(part));
        format!("a stroke of {:?}", sketch.name)
    }

    /// A file may restyle a sketch before it is drawn, so a name that it only mentions is free.
    fn free_name(&self, kind: SketchKind, show: &Show, console: &Layer) -> String {
        let what = match kind {
            SketchKind::Detail => "marks",
            SketchKind::Structured => "tone",
            SketchKind::Lines => "lines",
            SketchKind::Prototype => "prototype",
        };
        let is_free = |name: &String| {
            !self.is_taken(name, show)
                && !console
                    .named
                    .contains_key(&Node::named(Group::Sketch, name))
        };
        (1..)
            .map(|number| format!("{what} {number}"))
            .find(is_free)
            .unwrap_or_default()
    }

    fn is_taken(&self, name: &str, show: &Show) -> bool {
        self.book.index_of(name).is_some()
            || show.sketches.iter().any(|laid| laid.sketch.name == name)
    }

    fn end_part(&mut self, seen: Option<IntendedView>) -> Result<String> {
        let open = if let Opening::Part(index) = self.opening {
            Some(index)
        } else {
            None
        };
        let sketch = self.current_mut()?;
        let (name, count, kind) = (sketch.name.clone(), sketch.parts.len(), sketch.kind);
        let level = open
            .and_then(|index| sketch.parts.get_mut(index))
            .zip(seen)
            .filter(|_| !kind.is_on_lines());
        let is_fixed = level.map(|(level, seen)| level.seen = seen).is_some();
        self.opening = if matches!(kind, SketchKind::Detail | SketchKind::Prototype) {
            Opening::NewPart
        } else {
            Opening::Closed
        };
        Ok(match (kind, open.filter(|_| is_fixed)) {
            (SketchKind::Structured, Some(_)) => {
                format!("fixing the spacing of {name:?} as it is now")
            }
            (_, Some(index)) => format!("fixing level {} of {name:?} at this size", index + 1),
            (SketchKind::Detail, _) => format!("starting level {} of {name:?}", count + 1),
            (SketchKind::Prototype, _) => format!("starting take {} of {name:?}", count + 1),
            _ => format!("finishing {name:?}"),
        })
    }

    fn erase(&mut self, erased: &[u32]) -> String {
        let mut names = Vec::new();
        for sketch in &mut self.book.sketches {
            if sketch.identities().any(|stroke| erased.contains(&stroke)) {
                let Sketch { name, parts, .. } = Arc::make_mut(sketch);
                parts.iter_mut().for_each(|part| {
                    part.strokes
                        .retain(|stroke| !erased.contains(&identity(stroke)))
                });
                let count = parts.len();
                parts.retain(|part| !part.strokes.is_empty());
                if parts.len() < count
                    && self.current.as_ref() == Some(name)
                    && self.opening != Opening::Closed
                {
                    self.opening = Opening::NewPart;
                }
                names.push(format!("{name:?}"));
            }
        }
        self.book.sketches.retain(|sketch| !sketch.parts.is_empty());
        self.current = self.current().map(|sketch| sketch.name.clone());
        if names.is_empty() {
            String::new()
        } else {
            format!("erasing in {}", names.join(" and "))
        }
    }

    fn rename(&mut self, name: String, show: &Show) -> Result<String> {
        Layer::default().name(&Node::named(Group::Sketch, &name), None)?;
        let is_a_brush = show
            .look
            .defined_names(Group::Brush)
            .any(|brush| **brush == *name);
        if self.is_taken(&name, show) || (is_a_brush && self.current_mut()?.kind.is_on_lines()) {
            return Err(Diagnostic::error(format!("the name {name:?} is taken")));
        }
        let old = std::mem::replace(&mut self.current_mut()?.name, name.clone());
        self.current = Some(name.clone());
        Ok(format!("renaming {old:?} to {name:?}"))
    }

    fn toggle(&mut self, toggle: Toggle, show: &Show) -> Result<String> {
        let sketch = self.current_mut()?;
        let now = |param: &str| {
            sketch
                .key(param)
                .map(|key| show.look.setting(&key).value.to_string())
                .unwrap_or_default()
        };
        let (flag, synthesis) = (
            |param: &'static str, is_on: bool| (param, PlainValue::Flag(is_on)),
            |word: &str| ("synthesis", PlainValue::Text(word.into())),
        );
        let changes = match (
            toggle,
            sketch.kind,
            now("spread") == "true",
            now("synthesis").trim_matches('"'),
        ) {
            (Toggle::Mobile, kind, ..) if !kind.is_on_lines() => {
                vec![flag("mobile", now("mobile") != "true")]
            }
            (Toggle::Spread, kind, is_spread, _) if !kind.is_on_lines() => {
                vec![flag("spread", !is_spread)]
            }
            (Toggle::Spread, _, false, _) => vec![flag("spread", true), synthesis("stamp")],
            (Toggle::Spread, SketchKind::Lines, _, "markov") => vec![flag("spread", false)],
            (Toggle::Spread, SketchKind::Prototype, _, "markov") => vec![synthesis("stamp")],
            (Toggle::Spread, SketchKind::Prototype, _, "stamp") => vec![synthesis("shuffle")],
            (Toggle::Spread, ..) => vec![synthesis("markov")],
            (Toggle::Squiggle, kind, ..) if kind.is_on_lines() => {
                let speed = if now("squiggle").starts_with("0,") {
                    SQUIGGLE[0]
                } else {
                    0.0
                };
                vec![("squiggle", PlainValue::Numbers(vec![speed, SQUIGGLE[1]]))]
            }
            _ => {
                return Err(Diagnostic::error(format!(
                    "that key is not for a sketch like {:?}",
                    sketch.name
                )));
            }
        };
        let mut calls = Vec::new();
        for (param, plain) in changes {
            let key = sketch.key(param)?;
            if let Some(span) = &show.look.setting(&key).span {
                return Err(Diagnostic::error(format!(
                    "this call decides `{param}`, so the key cannot"
                ))
                .at(span));
            }
            calls.push(format!("{}.{param}({})", key.node, plain.value()));
            sketch.settings.insert(param.into(), plain);
        }
        Ok(calls.join("; "))
    }
}

/// The part of `sketch` that `drawn` adds to, if it does not start one.
fn part_for(drawn: &Part, sketch: &Sketch, opening: Opening) -> Option<usize> {
    let same_line = |part: &Part| {
        let (own, other) = (part.line.as_ref()?, drawn.line.as_ref()?);
        Some((&own.places, own.length, own.lod) == (&other.places, other.length, other.lod))
    };
    let parts = sketch.parts.iter().enumerate();
    match opening {
        Opening::Part(index) => sketch
            .parts
            .get(index)
            .filter(|part| same_line(part) != Some(false))
            .map(|_| index),
        Opening::Showing if !sketch.kind.is_on_lines() => {
            let shown = parts.clone().filter(|(_, level)| {
                f64::from(SHOWING_SHARE) * level.seen.scale <= drawn.seen.scale
            });
            let by_scale =
                |a: &(usize, &Part), b: &(usize, &Part)| a.1.seen.scale.total_cmp(&b.1.seen.scale);
            shown
                .max_by(by_scale)
                .or(parts.min_by(by_scale))
                .map(|(index, _)| index)
        }
        _ => None,
    }
}
