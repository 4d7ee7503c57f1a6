//! The format of the sketch journal, which is cheap to append to.
//!
//! It starts with a whole sketchbook. Then a line `-IDENTITY` names each stroke of the kept file that
//! has been erased, and a line `+(SKETCH, PART, STROKE)` holds each stroke that was added since.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use crate::base::diagnostic::{Diagnostic, Result, SourceText, Span};
use crate::engine::scene::sketches::{Sketch, SketchPoint, Sketchbook};

/// How the lines after the sketchbook start. No line of a sketchbook starts so.
const LINE_MARKS: [&str; 2] = ["\n-", "\n+"];

/// What a sketch journal holds.
pub struct SketchJournal {
    pub book: Sketchbook,
    /// The identities of erased strokes. They tell what was erased from what has been kept since.
    erased: BTreeSet<u32>,
}

impl SketchJournal {
    /// Parses a journal or a plain file of sketches. A last line that has no end was being written, and is left out.
    pub fn parse(source: &Arc<SourceText>) -> Result<Self> {
        let first_mark = LINE_MARKS
            .iter()
            .filter_map(|mark| source.text.find(mark))
            .min();
        let book_end = first_mark.map_or(source.text.len(), |newline| newline + 1);
        let head = SourceText::decode(Path::new(&source.name), &source.text.as_bytes()[..book_end]);
        let mut journal = Self {
            book: Sketchbook::parse(&head)?,
            erased: BTreeSet::new(),
        };
        let mut offset = book_end;
        for line in source.text[book_end..].split_inclusive('\n') {
            if line.ends_with('\n') && journal.apply_line(line).is_none() {
                let error =
                    Diagnostic::error("this line is not a valid stroke record for these sketches");
                return Err(error.at(&Span::word_at(source, offset)));
            }
            offset += line.len();
        }
        journal.book.check(source)?;
        Ok(journal)
    }

    /// Applies one `+` or `-` line. Returns `None` if it is malformed.
    fn apply_line(&mut self, line: &str) -> Option<()> {
        if let Some(identity) = line.strip_prefix('-') {
            self.erased.insert(identity.trim().parse().ok()?);
            return Some(());
        }
        let (sketch_index, part_index, stroke): (usize, usize, Vec<SketchPoint>) =
            ron::from_str(line.strip_prefix('+')?).ok()?;
        let sketch = Arc::make_mut(self.book.sketches.get_mut(sketch_index)?);
        sketch.parts.get_mut(part_index)?.strokes.push(stroke);
        Some(())
    }

    /// The journal's sketches, and those of `present` that have a stroke which the journal never knew.
    pub fn merged_with(self, present: &Sketchbook) -> Sketchbook {
        let known = &self.book.identities() | &self.erased;
        let mut book = self.book;
        for sketch in &present.sketches {
            let strokes: BTreeSet<u32> = sketch.identities().collect();
            if strokes.is_subset(&known) {
                continue;
            }
            // The journal's sketch of the same name gives way if it has nothing more.
            let outgrown = book.index_of(&sketch.name).filter(|&index| {
                let mut journaled = book.sketches[index].identities();
                journaled.all(|stroke| strokes.contains(&stroke))
            });
            match outgrown {
                Some(index) => book.sketches[index] = sketch.clone(),
                None => book.sketches.push(with_free_name(sketch, &book)),
            }
        }
        let journaled_brushes = std::mem::replace(&mut book.brushes, present.brushes.clone());
        book.brushes.extend(journaled_brushes);
        book
    }
}

/// A copy of `sketch`, with as many primes after its name as make that free in `book`.
fn with_free_name(sketch: &Sketch, book: &Sketchbook) -> Arc<Sketch> {
    let mut copy = sketch.clone();
    while book.index_of(&copy.name).is_some() {
        copy.name.push('\'');
    }
    Arc::new(copy)
}

/// A whole journal of `book`, while the file holds `kept`.
pub fn text(book: &Sketchbook, kept: &Sketchbook) -> String {
    let mut text = book.text();
    for erased in &kept.identities() - &book.identities() {
        text += &format!("-{erased}\n");
    }
    text
}

/// The lines that turn a journal of `before` into one of `after`. `None` if more than new strokes differ.
pub fn additions(before: &Sketchbook, after: &Sketchbook) -> Option<String> {
    if before.brushes != after.brushes || before.sketches.len() != after.sketches.len() {
        return None;
    }
    let mut lines = String::new();
    for (sketch_index, (old, new)) in before.sketches.iter().zip(&after.sketches).enumerate() {
        if Arc::ptr_eq(old, new) {
            continue;
        }
        if !is_same_but_for_strokes(old, new) {
            return None;
        }
        for (part_index, (old, new)) in old.parts.iter().zip(&new.parts).enumerate() {
            for stroke in new.strokes.strip_prefix(&old.strokes[..])? {
                let entry = ron::to_string(&(sketch_index, part_index, stroke)).ok()?;
                lines += &format!("+{entry}\n");
            }
        }
    }
    Some(lines)
}

fn is_same_but_for_strokes(old: &Sketch, new: &Sketch) -> bool {
    // The pattern lists every field, so that a new one cannot be forgotten.
    let Sketch {
        name,
        on,
        kind,
        brush,
        settings,
        parts,
    } = new;
    let mut part_pairs = old.parts.iter().zip(parts);
    old.name == *name
        && old.on == *on
        && old.kind == *kind
        && old.brush == *brush
        && old.settings == *settings
        && old.parts.len() == parts.len()
        && part_pairs.all(|(old, new)| old.seen == new.seen && old.line == new.line)
}
