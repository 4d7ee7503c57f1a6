//! What the user has drawn on the models, and its file format.
//!
//! Places are those of a mesh at rest, in its own units. So they do not depend on how its faces are
//! numbered, and can be laid on a model that has changed.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::file;
use crate::diagnostic::{Diagnostic, Result, Source, Span};

const VERSION: u32 = 1;

/// x, y, z and the pressure.
pub type SketchPoint = [f64; 4];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum SketchKind {
    /// Marks, or free-form hatching, with drawn levels of detail (Kalnins §5.2 and §5.3.2).
    Detail,
    /// Roughly parallel strokes that keep their tone (§5.3.1).
    Structured,
}

/// A group of strokes on one object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sketch {
    pub name: String,
    pub on: String,
    pub kind: SketchKind,
    pub brush: String,
    pub levels: Vec<Level>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Level {
    pub seen: Seen,
    pub strokes: Vec<Vec<SketchPoint>>,
}

/// The view that a level of detail is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Seen {
    /// Points on screen for each of the mesh's units.
    pub scale: f64,
    /// The eye's place or, with a last number of 0, its direction.
    pub eye: [f64; 4],
}

/// Cloning it is cheap.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sketchbook(pub Vec<Arc<Sketch>>);

#[derive(Deserialize)]
#[serde(rename = "Sketches")]
struct Header {
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Sketches", deny_unknown_fields)]
struct Document<S> {
    version: u32,
    sketches: Vec<S>,
}

impl Sketch {
    fn fault(&self) -> Option<&'static str> {
        let strokes = || self.levels.iter().flat_map(|level| &level.strokes);
        let views = self.levels.iter().flat_map(|level| level.seen.eye.iter().chain([&level.seen.scale]));
        if !strokes().flatten().flatten().chain(views).all(|number| number.is_finite()) {
            Some("its numbers must be finite")
        } else if self.levels.iter().any(|level| level.seen.scale <= 0.0) {
            Some("each `scale` must be over 0")
        } else if strokes()
            .any(|stroke| stroke.len() < 2 || stroke.iter().any(|point| !(0.0..=10.0).contains(&point[3])))
        {
            Some("each stroke needs two points or more, with pressures from 0 to 10")
        } else {
            None
        }
    }
}

impl Sketchbook {
    pub fn parse(source: &Arc<Source>) -> Result<Self> {
        let Header { version } = file::read(source)?;
        if version != VERSION {
            let error = Diagnostic::error(format!(
                "these are sketches of version {version}, and this inkloop reads version {VERSION}"
            ));
            return Err(error.at(&Span::word_at(source, source.text.find("version").unwrap_or_default())));
        }
        let (document, mut names): (Document<Sketch>, _) = (file::read(source)?, BTreeSet::new());
        for sketch in &document.sketches {
            if let Some(fault) =
                sketch.fault().or((!names.insert(&sketch.name)).then_some("it is in the file twice"))
            {
                let place = Span::new(source, 0..0).narrowed_to_string(&sketch.name);
                return Err(Diagnostic::error(format!("in the sketch {:?}, {fault}", sketch.name)).at(&place));
            }
        }
        Ok(Self(document.sketches.into_iter().map(Arc::new).collect()))
    }

    /// A stroke a line.
    pub fn text(&self) -> String {
        let document =
            Document { version: VERSION, sketches: self.0.iter().map(|sketch| &**sketch).collect() };
        ron::ser::to_string_pretty(&document, ron::ser::PrettyConfig::new().depth_limit(6))
            .expect("RON can hold a sketch")
            + "\n"
    }
}
