//! The sketchbook while it is being drawn in, and the edits that change it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{SketchToggle, brushes};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Group, LookNode, Name, SettingsLayer};
use crate::engine::marks::LEVEL_THRESHOLD;
use crate::engine::pipeline::Show;
use crate::engine::scene::sketches::{
    IntendedView, Settings, Sketch, SketchKind, SketchPart, Sketchbook, stroke_id,
};

/// A change to the sketches, made by a gesture in the window or by a command. Takes store these.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SketchEdit {
    /// Adds the strokes of `part` to a sketch on the object `on`.
    Draw {
        on: Name,
        kind: SketchKind,
        part: SketchPart,
    },
    /// Ends the open part. A level of detail is then meant for this view.
    EndPart(Option<IntendedView>),
    /// Ends the current sketch, so that the next stroke starts another.
    Finish,
    /// Makes a sketch the current one, or none.
    Pick(Option<String>),
    /// Erases strokes, by their identities.
    Erase(Vec<u32>),
    /// Removes a whole sketch: the current one, unless one is named.
    Remove(Option<String>),
    /// Renames the current sketch.
    Rename(String),
    Toggle(SketchToggle),
}

/// Where the next stroke goes.
#[derive(Clone, Copy, Default, PartialEq)]
enum StrokeTarget {
    #[default]
    NewSketch,
    /// A new part of the current sketch.
    NewPart,
    /// The part of the current sketch with this index.
    Part(usize),
    /// The finest level of the current sketch that shows at the size at which the stroke is drawn.
    VisibleLevel,
}

/// A sketchbook, with the place at which drawing goes on.
#[derive(Clone, Default)]
pub struct SketchBuffer {
    pub book: Sketchbook,
    /// The copies of brushes that the book had when it was read.
    pub stored_brushes: Arc<BTreeMap<String, Settings>>,
    /// Whether the book holds the strokes of the journal that was offered.
    pub has_recovered: bool,
    /// The name of the current sketch.
    current: Option<String>,
    target: StrokeTarget,
}

impl SketchBuffer {
    pub fn new(book: Sketchbook) -> Self {
        Self {
            stored_brushes: book.brushes.clone().into(),
            book,
            ..Self::default()
        }
    }

    /// The sketch that was last drawn in or picked.
    pub fn current(&self) -> Option<&Arc<Sketch>> {
        let index = self.book.index_of(self.current.as_ref()?)?;
        self.book.sketches.get(index)
    }

    /// Like [`Self::current`], with an error for the user if there is none.
    pub fn require_current(&self) -> Result<&Sketch> {
        Ok(&self.book.sketches[self.find(None)?])
    }

    fn current_mut(&mut self) -> Result<&mut Sketch> {
        let index = self.find(None)?;
        Ok(Arc::make_mut(&mut self.book.sketches[index]))
    }

    /// The index of the sketch with this `name`, or else of the current one.
    fn find(&self, name: Option<&String>) -> Result<usize> {
        let Some(name) = name.or(self.current.as_ref()) else {
            let error = Diagnostic::error("no sketch is picked");
            return Err(error.hint("draw one, or click on one in the window"));
        };
        self.book.index_of(name).ok_or_else(|| {
            Diagnostic::error(format!("no drawn sketch is named {name:?}"))
                .hint(":sketches lists them")
                .suggest(name, self.book.sketches.iter().map(|sketch| &*sketch.name))
        })
    }

    /// Makes the next stroke start another sketch.
    pub fn close(&mut self) {
        self.target = StrokeTarget::NewSketch;
    }

    /// Applies `edit`, and returns what it did in words. `console` is the console's layer.
    pub fn apply(
        &mut self,
        edit: SketchEdit,
        show: &Show,
        console: &SettingsLayer,
    ) -> Result<String> {
        match edit {
            SketchEdit::Draw { on, kind, part } => Ok(self.draw(&on, kind, part, show, console)),
            SketchEdit::EndPart(view) => self.end_part(view),
            SketchEdit::Finish => {
                self.close();
                Ok(format!("finishing {:?}", self.current_mut()?.name))
            }
            SketchEdit::Pick(name) => Ok(self.pick(name)),
            SketchEdit::Erase(strokes) => Ok(self.erase(&strokes)),
            SketchEdit::Remove(name) => {
                let removed = self.book.sketches.remove(self.find(name.as_ref())?);
                self.current.take_if(|current| *current == removed.name);
                Ok(format!("erasing {:?}", removed.name))
            }
            SketchEdit::Rename(name) => self.rename(name, show),
            SketchEdit::Toggle(toggle) => toggle.apply(self.current_mut()?, &show.look),
        }
    }

    /// Adds the strokes of `drawn`. Another object, kind or brush starts another sketch.
    fn draw(
        &mut self,
        object: &str,
        kind: SketchKind,
        mut drawn: SketchPart,
        show: &Show,
        console: &SettingsLayer,
    ) -> String {
        let line_kind = drawn.line.as_ref().map(|line| line.kind);
        let brush = brushes::for_new_stroke(&show.look, &self.book, object, kind, line_kind);
        brushes::record_lod(&mut drawn, &brush, object, show);
        brushes::store_copy(&mut self.book, &brush, &show.look);

        let continued = self.find(None).ok().filter(|&index| {
            let sketch = &self.book.sketches[index];
            sketch.on == object
                && sketch.kind == kind
                && sketch.line_kind() == line_kind
                && sketch.brush == brush
        });
        let sketch_index = match continued {
            Some(index) if self.target != StrokeTarget::NewSketch => index,
            _ => {
                let sketch = Sketch {
                    name: self.free_name(kind, show, console),
                    on: object.into(),
                    kind,
                    brush,
                    settings: Settings::new(),
                    parts: Vec::new(),
                };
                self.book.sketches.push(sketch.into());
                self.book.sketches.len() - 1
            }
        };

        let sketch = Arc::make_mut(&mut self.book.sketches[sketch_index]);
        let part_index = match self.target.part_for(&drawn, sketch) {
            Some(index) => {
                sketch.parts[index].strokes.extend(drawn.strokes);
                index
            }
            None => {
                sketch.parts.push(drawn);
                sketch.parts.len() - 1
            }
        };
        self.current = Some(sketch.name.clone());
        self.target = StrokeTarget::Part(part_index);
        format!("a stroke of {:?}", sketch.name)
    }

    /// A name for a new sketch. A file may restyle a sketch before it is drawn, so a name that
    /// only a file mentions is free.
    fn free_name(&self, kind: SketchKind, show: &Show, console: &SettingsLayer) -> String {
        let stem = match kind {
            SketchKind::Detail => "marks",
            SketchKind::Structured => "tone",
            SketchKind::Lines => "lines",
            SketchKind::Prototype => "prototype",
        };
        let is_free = |name: &String| {
            let node = LookNode::named(Group::Sketch, name);
            !self.is_taken(name, show) && !console.named.contains_key(&node)
        };
        (1..)
            .map(|number| format!("{stem} {number}"))
            .find(is_free)
            .unwrap_or_default()
    }

    /// Whether a drawn or a scripted sketch has this name.
    fn is_taken(&self, name: &str, show: &Show) -> bool {
        self.book.index_of(name).is_some()
            || show
                .sketches
                .iter()
                .any(|placed| placed.sketch.name == name)
    }

    /// Ends the open part. If that is a level of marks or tone, it is meant for `view` from then on.
    fn end_part(&mut self, view: Option<IntendedView>) -> Result<String> {
        let target = self.target;
        let sketch = self.current_mut()?;
        let mut fixed_level = None;
        if let StrokeTarget::Part(index) = target
            && !sketch.kind.is_on_lines()
            && let Some(view) = view
            && let Some(level) = sketch.parts.get_mut(index)
        {
            level.seen = view;
            fixed_level = Some(index + 1);
        }
        let name = &sketch.name;
        let next_part = sketch.parts.len() + 1;
        let summary = match (sketch.kind, fixed_level) {
            (SketchKind::Structured, Some(_)) => {
                format!("fixing the spacing of {name:?} as it is now")
            }
            (_, Some(level)) => format!("fixing level {level} of {name:?} at this size"),
            (SketchKind::Detail, None) => format!("starting level {next_part} of {name:?}"),
            (SketchKind::Prototype, None) => format!("starting variant {next_part} of {name:?}"),
            _ => format!("finishing {name:?}"),
        };
        self.target = match sketch.kind {
            SketchKind::Detail | SketchKind::Prototype => StrokeTarget::NewPart,
            SketchKind::Structured | SketchKind::Lines => StrokeTarget::NewSketch,
        };
        Ok(summary)
    }

    fn pick(&mut self, name: Option<String>) -> String {
        self.current = name;
        self.target = match self.current() {
            Some(sketch) if sketch.kind != SketchKind::Prototype => StrokeTarget::VisibleLevel,
            // What is drawn on a picked contour takes the place of its prototype.
            _ => StrokeTarget::NewSketch,
        };
        match self.current() {
            Some(sketch) => super::describe(sketch),
            None => String::new(),
        }
    }

    /// Erases strokes, and then the parts and sketches that are left empty.
    fn erase(&mut self, identities: &[u32]) -> String {
        let mut changed_names = Vec::new();
        for sketch in &mut self.book.sketches {
            if !sketch
                .identities()
                .any(|stroke| identities.contains(&stroke))
            {
                continue;
            }
            let Sketch { name, parts, .. } = Arc::make_mut(sketch);
            for part in parts.iter_mut() {
                part.strokes
                    .retain(|stroke| !identities.contains(&stroke_id(stroke)));
            }
            let part_count = parts.len();
            parts.retain(|part| !part.strokes.is_empty());
            // The index of the open part may be stale.
            if parts.len() < part_count
                && self.current.as_ref() == Some(name)
                && self.target != StrokeTarget::NewSketch
            {
                self.target = StrokeTarget::NewPart;
            }
            changed_names.push(format!("{name:?}"));
        }
        self.book.sketches.retain(|sketch| !sketch.parts.is_empty());
        if self.current().is_none() {
            self.current = None;
        }
        if changed_names.is_empty() {
            return String::new();
        }
        format!("erasing in {}", changed_names.join(" and "))
    }

    fn rename(&mut self, name: String, show: &Show) -> Result<String> {
        // A layer refuses a name that is not valid.
        SettingsLayer::default().record_name(&LookNode::named(Group::Sketch, &name), None)?;
        // A sketch on lines is a brush of the same name too.
        let is_a_brush = brushes::is_defined(&name, &show.look);
        if self.is_taken(&name, show) || (is_a_brush && self.current_mut()?.kind.is_on_lines()) {
            return Err(Diagnostic::error(format!("the name {name:?} is taken")));
        }
        let old = std::mem::replace(&mut self.current_mut()?.name, name.clone());
        self.current = Some(name.clone());
        Ok(format!("renaming {old:?} to {name:?}"))
    }
}

impl StrokeTarget {
    /// The index of the part of `sketch` that `drawn` adds to. `None` if it starts a part.
    fn part_for(self, drawn: &SketchPart, sketch: &Sketch) -> Option<usize> {
        match self {
            Self::Part(index) => {
                let open = sketch.parts.get(index)?;
                (!are_on_different_lines(open, drawn)).then_some(index)
            }
            Self::VisibleLevel if !sketch.kind.is_on_lines() => {
                visible_level(&sketch.parts, drawn.seen.scale)
            }
            _ => None,
        }
    }
}

fn are_on_different_lines(a: &SketchPart, b: &SketchPart) -> bool {
    match (&a.line, &b.line) {
        (Some(a), Some(b)) => a.places != b.places || a.length != b.length || a.lod != b.lod,
        _ => false,
    }
}

/// The index of the finest of `levels` that shows at `scale`, or else of the coarsest.
fn visible_level(levels: &[SketchPart], scale: f64) -> Option<usize> {
    let scale_of = |index: usize| levels[index].seen.scale;
    let by_scale = |a: &usize, b: &usize| scale_of(*a).total_cmp(&scale_of(*b));
    (0..levels.len())
        .filter(|&index| f64::from(LEVEL_THRESHOLD) * scale_of(index) <= scale)
        .max_by(by_scale)
        .or_else(|| (0..levels.len()).min_by(by_scale))
}
