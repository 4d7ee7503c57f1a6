//! The journal's format: a whole sketchbook, the kept strokes that it lacks, and a line for each stroke added since.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use crate::base::diagnostic::{Diagnostic, Result, Source, Span};
use crate::engine::scene::sketches::{Part, Sketch, SketchPoint, Sketchbook};

/// The indices of a sketch and of its part, and the stroke.
type Entry = (usize, usize, Vec<SketchPoint>);

/// No line of a sketchbook starts so.
const MARKS: [&str; 2] = ["\n-", "\n+"];

pub struct Journal {
    pub book: Sketchbook,
    /// The identities of strokes that were in the file. They tell what was erased from what has been kept since.
    pub erased: BTreeSet<u32>,
}

impl Journal {
    /// A last line that has no end was being written, and is left out.
    pub fn parse(source: &Arc<Source>) -> Result<Self> {
        let first_mark = MARKS.iter().filter_map(|mark| source.text.find(mark)).min();
        let mut offset = first_mark.map_or(source.text.len(), |at| at + 1);
        let head = Source::decode(Path::new(&source.name), &source.text.as_bytes()[..offset]);
        let mut journal = Self {
            book: Sketchbook::parse(&head)?,
            erased: BTreeSet::new(),
        };
        for line in source.text[offset..]
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'))
        {
            journal.read_line(line).ok_or_else(|| {
                Diagnostic::error("this line is no stroke of these sketches")
                    .at(&Span::word_at(source, offset))
            })?;
            offset += line.len();
        }
        journal.book.check(source).map(|()| journal)
    }

    fn read_line(&mut self, line: &str) -> Option<()> {
        if let Some(identity) = line.strip_prefix('-') {
            return identity
                .trim()
                .parse()
                .ok()
                .map(|identity| _ = self.erased.insert(identity));
        }
        let (sketch, part, stroke): Entry = ron::from_str(line.strip_prefix('+')?).ok()?;
        let part = Arc::make_mut(self.book.sketches.get_mut(sketch)?)
            .parts
            .get_mut(part);
        part.map(|part| part.strokes.push(stroke))
    }

    /// Its sketches, and those of `present` that have a stroke which it never knew.
    pub fn merged_with(self, present: &Sketchbook) -> Sketchbook {
        let (known, mut book) = (&self.book.identities() | &self.erased, self.book);
        for sketch in &present.sketches {
            let strokes: BTreeSet<u32> = sketch.identities().collect();
            if strokes.is_subset(&known) {
                continue;
            }
            let is_outgrown = |&index: &usize| {
                book.sketches[index]
                    .identities()
                    .all(|it| strokes.contains(&it))
            };
            match book.index_of(&sketch.name).filter(is_outgrown) {
                Some(index) => book.sketches[index] = sketch.clone(),
                None => book.sketches.push(under_free_name(sketch, &book)),
            }
        }
        book.brushes = present
            .brushes
            .clone()
            .into_iter()
            .chain(book.brushes)
            .collect();
        book
    }
}

fn under_free_name(sketch: &Sketch, book: &Sketchbook) -> Arc<Sketch> {
    let mut names =
        std::iter::successors(Some(sketch.name.clone()), |name| Some(format!("{name}'")));
    let name = names
        .find(|name| book.index_of(name).is_none())
        .unwrap_or_default();
    Arc::new(Sketch {
        name,
        ..sketch.clone()
    })
}

/// A whole journal of `book`, while the file holds `kept`.
pub fn text(book: &Sketchbook, kept: &Sketchbook) -> String {
    let erased = &kept.identities() - &book.identities();
    erased.iter().fold(book.text(), |text, identity| {
        text + &*format!("-{identity}\n")
    })
}

/// The lines that turn a journal of `before` into one of `after`, if that only has more strokes.
pub fn additions(before: &Sketchbook, after: &Sketchbook) -> Option<String> {
    let mut lines = Some(String::new()).filter(|_| {
        before.brushes == after.brushes && before.sketches.len() == after.sketches.len()
    })?;
    let pairs = before.sketches.iter().zip(&after.sketches).enumerate();
    for (sketch, (old, new)) in pairs.filter(|(_, (old, new))| !Arc::ptr_eq(old, new)) {
        let outline = |Sketch {
                           name,
                           on,
                           kind,
                           brush,
                           settings,
                           parts,
                       }: &Sketch| {
            (
                name.clone(),
                on.clone(),
                *kind,
                brush.clone(),
                settings.clone(),
                parts.len(),
            )
        };
        (outline(old) == outline(new)).then_some(())?;
        for (
            part,
            (
                old,
                Part {
                    seen,
                    line,
                    strokes,
                },
            ),
        ) in old.parts.iter().zip(&new.parts).enumerate()
        {
            let added = strokes
                .strip_prefix(&old.strokes[..])
                .filter(|_| (seen, line) == (&old.seen, &old.line))?;
            for stroke in added {
                lines += &format!("+{}\n", ron::to_string(&(sketch, part, stroke)).ok()?);
            }
        }
    }
    Some(lines)
}
