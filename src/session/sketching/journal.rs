//! The journal's format: a whole sketchbook, and then a line for each stroke that was added to it since.

use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Result, Source, Span};
use crate::scene::sketches::{Part, Sketch, SketchPoint, Sketchbook};

/// The indices of a sketch and of its part, and the stroke.
type Entry = (usize, usize, Vec<SketchPoint>);

/// No line of a sketchbook starts so.
const MARK: &str = "\n+";

/// A last line that has no end was being written, and is left out.
pub fn parse(source: &Arc<Source>) -> Result<Sketchbook> {
    let end = source.text.find(MARK).map_or(source.text.len(), |at| at + 1);
    let mut book =
        Sketchbook::parse(&Source::decode(Path::new(&source.name), &source.text.as_bytes()[..end]))?;
    let mut offset = end;
    for line in source.text[end..].split_inclusive('\n').filter(|line| line.ends_with('\n')) {
        let entry: Option<Entry> = line.strip_prefix('+').and_then(|entry| ron::from_str(entry).ok());
        let added = entry.and_then(|(sketch, part, stroke)| {
            Arc::make_mut(book.sketches.get_mut(sketch)?)
                .parts
                .get_mut(part)
                .map(|part| part.strokes.push(stroke))
        });
        added.ok_or_else(|| {
            Diagnostic::error("this line is no stroke of these sketches").at(&Span::word_at(source, offset))
        })?;
        offset += line.len();
    }
    book.check(source).map(|()| book)
}

/// The lines that turn a journal of `before` into one of `after`, if that only has more strokes.
pub fn additions(before: &Sketchbook, after: &Sketchbook) -> Option<String> {
    let mut lines = Some(String::new())
        .filter(|_| before.brushes == after.brushes && before.sketches.len() == after.sketches.len())?;
    let pairs = before.sketches.iter().zip(&after.sketches).enumerate();
    for (sketch, (old, new)) in pairs.filter(|(_, (old, new))| !Arc::ptr_eq(old, new)) {
        let outline = |Sketch { name, on, kind, brush, settings, parts }: &Sketch| {
            (name.clone(), on.clone(), *kind, brush.clone(), settings.clone(), parts.len())
        };
        (outline(old) == outline(new)).then_some(())?;
        for (part, (old, Part { seen, line, strokes })) in old.parts.iter().zip(&new.parts).enumerate() {
            let added =
                strokes.strip_prefix(&old.strokes[..]).filter(|_| (seen, line) == (&old.seen, &old.line))?;
            for stroke in added {
                lines += &format!("+{}\n", ron::to_string(&(sketch, part, stroke)).ok()?);
            }
        }
    }
    Some(lines)
}
