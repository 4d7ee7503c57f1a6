//! The sketchbook while it is being drawn in.

use std::sync::Arc;

use glam::DVec3;

use crate::diagnostic::{Diagnostic, Result};
use crate::look::{Group, Look, Name, Node};
use crate::scene::sketches::{Level, Seen, Sketch, SketchKind, SketchPoint, Sketchbook};

/// What a gesture in the window does.
pub enum Edit {
    Draw {
        on: Name,
        kind: SketchKind,
        seen: Seen,
        strokes: Vec<Vec<SketchPoint>>,
    },
    /// Ends the open level of detail, which is then meant for this view.
    Lock(Seen),
    Finish,
    /// The stroke nearest to a place, within `reach`. Both are in the mesh's units.
    Erase {
        on: Name,
        at: DVec3,
        reach: f64,
    },
}

#[derive(Clone, Default)]
pub struct Pad {
    pub book: Sketchbook,
    /// Whether strokes still go into the last sketch, and into its last level.
    is_open: bool,
    is_level_open: bool,
}

/// The brush that new strokes get.
pub fn pen_of(look: &Look) -> String {
    look.setting(&Node::defaults(Group::Page).key("pen")).value.text().map_or("ink", |name| name).into()
}

impl Pad {
    pub fn of(book: Sketchbook) -> Self {
        Self { book, ..Self::default() }
    }

    /// Returns what it did, in words.
    pub fn apply(&mut self, edit: Edit, look: &Look) -> Result<String> {
        match (edit, self.book.0.last_mut().filter(|_| self.is_open)) {
            (Edit::Draw { on, kind, seen, strokes }, _) => {
                Ok(self.draw(&on, kind, Level { seen, strokes }, look))
            }
            (Edit::Erase { on, at, reach }, _) => self.erase(&on, at, reach),
            (_, None) => Err(Diagnostic::error("no sketch is being drawn")),
            (Edit::Lock(seen), Some(sketch)) => {
                let sketch = Arc::make_mut(sketch);
                sketch.levels.last_mut().into_iter().for_each(|level| level.seen = seen);
                (self.is_open, self.is_level_open) = (sketch.kind == SketchKind::Detail, false);
                Ok(format!("fixing level {} of {:?} at this size", sketch.levels.len(), sketch.name))
            }
            (Edit::Finish, Some(sketch)) => {
                self.is_open = false;
                Ok(format!("finishing {:?}", sketch.name))
            }
        }
    }

    /// Another object, kind or brush starts another sketch.
    fn draw(&mut self, on: &str, kind: SketchKind, drawn: Level, look: &Look) -> String {
        let brush = pen_of(look);
        if !self
            .book
            .0
            .last()
            .is_some_and(|last| self.is_open && (&*last.on, last.kind, &last.brush) == (on, kind, &brush))
        {
            let (taken, what) =
                (look.names(Group::Sketch), if kind == SketchKind::Detail { "marks" } else { "tone" });
            let name = (1..)
                .map(|number| format!("{what} {number}"))
                .find(|name| taken.iter().all(|taken| ***taken != **name));
            self.book.0.push(
                Sketch { name: name.unwrap_or_default(), on: on.into(), kind, brush, levels: Vec::new() }
                    .into(),
            );
        }
        let last = self.book.0.len() - 1;
        let sketch = Arc::make_mut(&mut self.book.0[last]);
        match sketch.levels.last_mut().filter(|_| self.is_level_open) {
            Some(level) => level.strokes.extend(drawn.strokes),
            None => sketch.levels.push(drawn),
        }
        (self.is_open, self.is_level_open) = (true, true);
        format!("a stroke of {:?}", sketch.name)
    }

    fn erase(&mut self, on: &str, at: DVec3, reach: f64) -> Result<String> {
        let distance = |stroke: &Vec<SketchPoint>| {
            stroke.iter().map(|point| DVec3::from_slice(point).distance(at)).fold(f64::MAX, f64::min)
        };
        let sketches = self.book.0.iter().enumerate().filter(|(_, sketch)| sketch.on == on);
        let levels = sketches
            .flat_map(|(i, sketch)| sketch.levels.iter().enumerate().map(move |(j, level)| (i, j, level)));
        let strokes = levels.flat_map(|(i, j, level)| {
            level.strokes.iter().enumerate().map(move |(k, stroke)| (distance(stroke), [i, j, k]))
        });
        let nearest = strokes.filter(|(distance, _)| *distance <= reach).min_by(|a, b| a.0.total_cmp(&b.0));
        let (_, [i, j, k]) = nearest.ok_or_else(|| Diagnostic::error("there is no drawn stroke there"))?;
        let sketch = Arc::make_mut(&mut self.book.0[i]);
        sketch.levels[j].strokes.remove(k);
        sketch.levels.retain(|level| !level.strokes.is_empty());
        let done = format!("erasing a stroke of {:?}", sketch.name);
        let count = self.book.0.len();
        self.book.0.retain(|sketch| !sketch.levels.is_empty());
        self.is_open &= self.book.0.len() == count;
        Ok(done)
    }
}
