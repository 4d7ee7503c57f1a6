//! What the user has drawn on the models, and its file format.
//!
//! Places are those of a mesh at rest, in its own units. So they do not depend on how its faces are
//! numbered, and can be laid on a model that has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::file;
use crate::base::diagnostic::{Diagnostic, Result, Source, Span};
use crate::base::random;
use crate::engine::look::{Group, Key, Layer, LineKind, Lists, Node, Number, Value};

const VERSION: u32 = 1;
/// Numbers past this would overflow on their way to the screen.
const LARGEST_NUMBER: f64 = 1e18;
const MOST_LINE_PLACES: usize = 256;

/// On a surface: x, y, z and the pressure. Against a line: the place along it, the points to its
/// right and ahead from there, and the pressure.
pub type SketchPoint = [f64; 4];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum SketchKind {
    /// Marks, or free-form hatching, with drawn levels of detail (Kalnins §5.2 and §5.3.2).
    Detail,
    /// Roughly parallel strokes that keep their tone (§5.3.1).
    Structured,
    /// Strokes over creases and other fixed lines (§4.2.1).
    Lines,
    /// What every line of one kind repeats (§4.3.2).
    Prototype,
}

/// A group of strokes on one object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sketch {
    pub name: String,
    pub on: String,
    pub kind: SketchKind,
    pub brush: String,
    /// What keys in the window have set: on `sketch(name)`, or else on `brush(name)`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: Settings,
    pub parts: Vec<Part>,
}

/// A level of detail, the strokes over one line in one view, or one take of a prototype.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub seen: IntendedView,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<Line>,
    pub strokes: Vec<Vec<SketchPoint>>,
}

/// The view that a part is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IntendedView {
    /// Points on screen for each of the mesh's units.
    pub scale: f64,
    /// The eye's place or, with a last number of 0, its direction.
    pub eye: [f64; 4],
}

/// The line that strokes were drawn against.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Line {
    pub kind: LineKind,
    /// Evenly spaced from its start to its end. A baseline has none.
    pub places: Vec<[f64; 3]>,
    /// On screen, in points.
    pub length: f64,
    /// Points on screen for each unit along it, where it was drawn over.
    pub pace: f64,
    /// The factors on period and offsets that the brush had at that size.
    pub lod: [f64; 2],
}

/// A setting's value, without signals or closures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "a setting must be true, false, a string, or numbers or strings in brackets"
)]
pub enum PlainValue {
    Flag(bool),
    Text(String),
    Numbers(Vec<f64>),
    Texts(Vec<String>),
    Lists(Vec<Vec<Vec<f64>>>),
}

pub type Settings = BTreeMap<String, PlainValue>;

/// Cloning it is cheap.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sketchbook {
    pub sketches: Vec<Arc<Sketch>>,
    /// The user's own brushes as they were, for when no file defines them.
    pub brushes: BTreeMap<String, Settings>,
}

#[derive(Deserialize)]
#[serde(rename = "Sketches")]
struct Header {
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Sketches", deny_unknown_fields)]
struct Document<S> {
    version: u32,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    brushes: BTreeMap<String, Settings>,
    sketches: Vec<S>,
}

/// Tells a stroke from the others, whatever is drawn or erased around it. It is never 0.
pub fn identity(stroke: &[SketchPoint]) -> u32 {
    stroke
        .as_flattened()
        .iter()
        .fold(0, |seed, part| random::mix(seed, part.to_bits())) as u32
        | 1
}

impl SketchKind {
    /// Such a sketch is also a brush of the same name.
    pub fn is_on_lines(self) -> bool {
        matches!(self, Self::Lines | Self::Prototype)
    }
}

impl PlainValue {
    pub fn value(&self) -> Value {
        match self {
            Self::Flag(flag) => Value::Flag(*flag),
            Self::Text(text) => Value::Text(text.as_str().into()),
            Self::Numbers(numbers) => {
                Value::Numbers(numbers.iter().copied().map(Number::constant).collect())
            }
            Self::Texts(texts) => {
                Value::Texts(texts.iter().map(|text| text.as_str().into()).collect())
            }
            Self::Lists(lists) => Value::Lists(Lists(lists.as_slice().into())),
        }
    }
}

/// The key of `param` on the first of `groups` that has it.
fn key_in(groups: &[Group], name: &str, param: &str) -> Result<Key> {
    let key = |&group: &Group| {
        Some(Key {
            index: group.index_of(param)?,
            node: Node::named(group, name),
        })
    };
    groups
        .iter()
        .find_map(key)
        .ok_or_else(|| Diagnostic::error(format!("there is no setting `{param}`")))
}

/// Checks `settings`, and puts them in `layer`.
pub fn store(settings: &Settings, groups: &[Group], name: &str, layer: &mut Layer) -> Result<()> {
    settings.iter().try_for_each(|(param, plain)| {
        layer.set(
            key_in(groups, name, param)?,
            plain.value(),
            None,
            Path::new(""),
        )
    })
}

impl Part {
    fn fault(&self, kind: SketchKind) -> Option<&'static str> {
        let sizes = self
            .line
            .iter()
            .flat_map(|line| [line.length, line.pace, line.lod[0], line.lod[1]]);
        let mut sizes = sizes.chain([self.seen.scale]);
        let places = self.line.iter().flat_map(|line| line.places.as_flattened());
        let mut numbers = self
            .strokes
            .iter()
            .flatten()
            .flatten()
            .chain(&self.seen.eye)
            .chain(places);
        let is_bad = |stroke: &Vec<SketchPoint>| {
            stroke.len() < 2 || stroke.iter().any(|point| !(0.0..=10.0).contains(&point[3]))
        };
        let place_count = self.line.as_ref().map_or(0, |line| line.places.len());
        if !numbers.all(|number| number.abs() < LARGEST_NUMBER) {
            Some("its numbers must be finite, and under 1e18")
        } else if !sizes.all(|size| (LARGEST_NUMBER.recip()..LARGEST_NUMBER).contains(&size)) {
            Some("each `scale`, `length`, `pace` and `lod` must be over 0, and under 1e18")
        } else if self.strokes.is_empty() || self.strokes.iter().any(is_bad) {
            Some("each part needs strokes of two points or more, with pressures from 0 to 10")
        } else if self.line.is_some() != kind.is_on_lines() {
            Some("each part has a `line` if the kind is Lines or Prototype, and otherwise none")
        } else if kind == SketchKind::Lines && !(2..=MOST_LINE_PLACES).contains(&place_count) {
            Some("each line needs 2 to 256 places")
        } else {
            None
        }
    }
}

impl Sketch {
    pub fn groups(&self) -> &'static [Group] {
        if self.kind.is_on_lines() {
            &[Group::Sketch, Group::Brush]
        } else {
            &[Group::Sketch]
        }
    }

    pub fn key(&self, param: &str) -> Result<Key> {
        key_in(self.groups(), &self.name, param)
    }

    pub fn line_kind(&self) -> Option<LineKind> {
        Some(self.parts.first()?.line.as_ref()?.kind)
    }

    pub fn stroke_count(&self) -> usize {
        self.parts.iter().map(|part| part.strokes.len()).sum()
    }

    pub fn identities(&self) -> impl Iterator<Item = u32> {
        self.parts
            .iter()
            .flat_map(|part| &part.strokes)
            .map(|stroke| identity(stroke))
    }

    fn check(&self) -> Result<()> {
        let mut layer = Layer::default();
        layer.name(&Node::named(Group::Sketch, &self.name), None)?;
        store(&self.settings, self.groups(), &self.name, &mut layer)?;
        let fault = self.parts.iter().find_map(|part| part.fault(self.kind));
        fault
            .or(self.parts.is_empty().then_some("there are no parts"))
            .map_or(Ok(()), |it| Err(Diagnostic::error(it)))
    }
}

impl Sketchbook {
    pub fn parse(source: &Arc<Source>) -> Result<Self> {
        let Header { version } = file::read(source)?;
        if version != VERSION {
            let error = Diagnostic::error(format!(
                "these are sketches of version {version}, and this inkloop reads version {VERSION}"
            ));
            return Err(error.at(&Span::word_at(
                source,
                source.text.find("version:").unwrap_or_default(),
            )));
        }
        let Document::<Sketch> {
            brushes, sketches, ..
        } = file::read(source)?;
        let book = Self {
            sketches: sketches.into_iter().map(Arc::new).collect(),
            brushes,
        };
        book.check(source).map(|()| book)
    }

    pub fn check(&self, source: &Arc<Source>) -> Result<()> {
        let within = |what: &str, name: &str, fault: &str| {
            let place = Span::new(source, 0..0).narrowed_to_string(name);
            Diagnostic::error(format!("in the {what} {name:?}, {fault}")).at(&place)
        };
        for (name, settings) in &self.brushes {
            store(settings, &[Group::Brush], name, &mut Layer::default())
                .map_err(|error| within("brush", name, &error.summary()))?;
        }
        let mut names = BTreeSet::new();
        for sketch in &self.sketches {
            sketch
                .check()
                .map_err(|error| within("sketch", &sketch.name, &error.summary()))?;
            if !names.insert(&sketch.name) {
                return Err(within("sketch", &sketch.name, "it is in the file twice"));
            }
        }
        Ok(())
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.sketches.iter().position(|sketch| sketch.name == name)
    }

    pub fn identities(&self) -> BTreeSet<u32> {
        self.sketches
            .iter()
            .flat_map(|sketch| sketch.identities())
            .collect()
    }

    pub fn has_all_strokes_of(&self, other: &Self) -> bool {
        self.identities().is_superset(&other.identities())
    }

    /// A stroke a line.
    pub fn text(&self) -> String {
        let sketches = self.sketches.iter().map(|sketch| &**sketch).collect();
        let document = Document {
            version: VERSION,
            brushes: self.brushes.clone(),
            sketches,
        };
        let config = ron::ser::PrettyConfig::new()
            .depth_limit(6)
            .compact_maps(true);
        let options = ron::Options::default()
            .with_default_extension(ron::extensions::Extensions::IMPLICIT_SOME);
        options
            .to_string_pretty(&document, config)
            .expect("RON can hold a sketch")
            + "\n"
    }
}
