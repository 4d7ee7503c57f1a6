//! Sketches: the strokes that the user has drawn on the models, and their file format.
//!
//! Positions are on the mesh at rest, in its own units. They do not depend on how its faces are
//! numbered, so they can be placed on a model that has changed.
//!
//! The names of the fields and variants here are part of the format.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::file::{parse_ron, ron_options};
use crate::base::diagnostic::{Diagnostic, Result, SourceText, Span};
use crate::base::random;
use crate::engine::look::{
    Group, LineKind, LookNode, Number, PointLists, SettingKey, SettingsLayer, Value,
};

const VERSION: u32 = 1;
/// Numbers past this would overflow on their way to the screen.
const MAX_NUMBER: f64 = 1e18;
const MAX_LINE_POSITIONS: usize = 256;
const MAX_PRESSURE: f64 = 10.0;

/// One point of a sketched stroke.
///
/// On a surface it is x, y, z and the pressure. Against a line it is the position along the line,
/// the offsets in points to the right of that position and ahead of it, and the pressure.
pub type SketchPoint = [f64; 4];

/// How a sketch's strokes are attached and reused.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum SketchKind {
    /// Marks, or free-form hatching, with drawn levels of detail (Kalnins §5.2 and §5.3.2).
    Detail,
    /// Roughly parallel strokes that keep their tone (§5.3.1).
    Structured,
    /// Strokes over creases and other fixed lines (§4.2.1).
    Lines,
    /// A stroke pattern that every line of one kind repeats (§4.3.2).
    Prototype,
}

/// A group of strokes on one object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sketch {
    pub name: String,
    /// The name of the object that the strokes are on.
    pub on: String,
    pub kind: SketchKind,
    pub brush: String,
    /// The settings made with keys in the window. Each belongs to `sketch(name)`, or else to
    /// `brush(name)`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: Settings,
    pub parts: Vec<SketchPart>,
}

/// One part of a sketch: a level of detail, the strokes over one line in one view, or one variant of a
/// prototype.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "Part", deny_unknown_fields)]
pub struct SketchPart {
    pub seen: IntendedView,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<SketchedLine>,
    pub strokes: Vec<Vec<SketchPoint>>,
}

/// The view that a part is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "Seen", deny_unknown_fields)]
pub struct IntendedView {
    /// Points on screen for each of the mesh's units.
    pub scale: f64,
    /// The eye's position or, with w = 0, its direction.
    pub eye: [f64; 4],
}

/// The line that strokes were drawn against.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "Line", deny_unknown_fields)]
pub struct SketchedLine {
    pub kind: LineKind,
    /// Positions evenly spaced from the line's start to its end. A baseline has none.
    pub places: Vec<[f64; 3]>,
    /// The length on screen, in points.
    pub length: f64,
    /// Points on screen for each unit along the line, where it was drawn over.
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

/// Values by the name of their parameter.
pub type Settings = BTreeMap<String, PlainValue>;

/// All the sketches of one file. Cloning it is cheap.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sketchbook {
    pub sketches: Vec<Arc<Sketch>>,
    /// Copies of the user's own brushes, for use when no script defines them.
    pub brushes: BTreeMap<String, Settings>,
}

/// A sketch file's version, which is read before the rest.
#[derive(Deserialize)]
#[serde(rename = "Sketches")]
struct SketchesHeader {
    version: u32,
}

/// A sketch file as it is stored. `S` is a sketch when reading, and a reference when writing.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Sketches", deny_unknown_fields)]
struct SketchesDocument<S> {
    version: u32,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    brushes: BTreeMap<String, Settings>,
    sketches: Vec<S>,
}

/// A hash of a stroke's points, which identifies it whatever is drawn or erased around it. It is
/// never 0.
pub fn stroke_id(stroke: &[SketchPoint]) -> u32 {
    let mut hash = 0;
    for number in stroke.as_flattened() {
        hash = random::mix(hash, number.to_bits());
    }
    hash as u32 | 1
}

impl SketchKind {
    /// Whether the strokes are drawn against lines. Such a sketch is also a brush of the same name.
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
            Self::Lists(lists) => Value::Lists(PointLists(lists.as_slice().into())),
        }
    }
}

/// The key of `param` on the first of `groups` that has it.
fn key_in(groups: &[Group], name: &str, param: &str) -> Result<SettingKey> {
    for &group in groups {
        if let Some(index) = group.index_of(param) {
            let node = LookNode::named(group, name);
            return Ok(SettingKey { node, index });
        }
    }
    Err(Diagnostic::error(format!("there is no setting `{param}`")))
}

/// Checks `settings` and puts them in `layer`, each under `name` in the first of `groups` that has
/// its parameter.
pub fn store_settings(
    settings: &Settings,
    groups: &[Group],
    name: &str,
    layer: &mut SettingsLayer,
) -> Result<()> {
    for (param, plain) in settings {
        let key = key_in(groups, name, param)?;
        layer.set(key, plain.value(), None, Path::new(""))?;
    }
    Ok(())
}

impl SketchPart {
    /// The first reason why this part is not valid in a sketch of that kind, if there is one.
    fn problem(&self, kind: SketchKind) -> Option<&'static str> {
        let line_positions = self.line.as_ref().map_or(&[][..], |line| &line.places);
        let stroke_numbers = self.strokes.iter().flat_map(|stroke| stroke.as_flattened());
        let mut numbers = stroke_numbers
            .chain(&self.seen.eye)
            .chain(line_positions.as_flattened());
        if !numbers.all(|number| number.abs() < MAX_NUMBER) {
            return Some("its numbers must be finite, and under 1e18");
        }

        let line_sizes = self
            .line
            .iter()
            .flat_map(|line| [line.length, line.pace, line.lod[0], line.lod[1]]);
        let mut sizes = line_sizes.chain([self.seen.scale]);
        if !sizes.all(|size| (MAX_NUMBER.recip()..MAX_NUMBER).contains(&size)) {
            return Some("each `scale`, `length`, `pace` and `lod` must be over 0, and under 1e18");
        }

        let has_valid_pressure =
            |[.., pressure]: &SketchPoint| (0.0..=MAX_PRESSURE).contains(pressure);
        let is_valid =
            |stroke: &Vec<SketchPoint>| stroke.len() >= 2 && stroke.iter().all(has_valid_pressure);
        if self.strokes.is_empty() || !self.strokes.iter().all(is_valid) {
            return Some(
                "each part needs strokes of two points or more, with pressures from 0 to 10",
            );
        }
        if self.line.is_some() != kind.is_on_lines() {
            return Some(
                "each part has a `line` if the kind is Lines or Prototype, and otherwise none",
            );
        }
        if kind == SketchKind::Lines && !(2..=MAX_LINE_POSITIONS).contains(&line_positions.len()) {
            return Some("each line needs 2 to 256 places");
        }
        None
    }
}

impl Sketch {
    /// The brushes that draw this sketch. One that is on lines also has a brush of its own name.
    pub fn brushes(&self) -> Vec<LookNode> {
        let mut brushes = vec![LookNode::named(Group::Brush, &self.brush)];
        if self.kind.is_on_lines() {
            brushes.push(LookNode::named(Group::Brush, &self.name));
        }
        brushes
    }

    /// The groups of parameters that the sketch's settings may belong to, in order of precedence.
    pub fn groups(&self) -> &'static [Group] {
        if self.kind.is_on_lines() {
            &[Group::Sketch, Group::Brush]
        } else {
            &[Group::Sketch]
        }
    }

    /// The key under which the sketch's value for `param` is stored.
    pub fn key(&self, param: &str) -> Result<SettingKey> {
        key_in(self.groups(), &self.name, param)
    }

    /// The kind of line that the sketch was drawn against, if any.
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
            .map(|stroke| stroke_id(stroke))
    }

    fn check(&self) -> Result<()> {
        let mut layer = SettingsLayer::default();
        layer.record_name(&LookNode::named(Group::Sketch, &self.name), None)?;
        store_settings(&self.settings, self.groups(), &self.name, &mut layer)?;
        if self.parts.is_empty() {
            return Err(Diagnostic::error("there are no parts"));
        }
        match self.parts.iter().find_map(|part| part.problem(self.kind)) {
            Some(problem) => Err(Diagnostic::error(problem)),
            None => Ok(()),
        }
    }
}

impl Sketchbook {
    /// Parses and checks a sketch file.
    pub fn parse(source: &Arc<SourceText>) -> Result<Self> {
        let SketchesHeader { version } = parse_ron(source)?;
        if version != VERSION {
            let error = Diagnostic::error(format!(
                "these are sketches of version {version}, and this inkloop reads version {VERSION}"
            ));
            let offset = source.text.find("version:").unwrap_or_default();
            return Err(error.at(&Span::word_at(source, offset)));
        }
        let SketchesDocument::<Sketch> {
            brushes, sketches, ..
        } = parse_ron(source)?;
        let book = Self {
            sketches: sketches.into_iter().map(Arc::new).collect(),
            brushes,
        };
        book.check(source)?;
        Ok(book)
    }

    /// Checks every brush and sketch. An error points at the name in `source`.
    pub fn check(&self, source: &Arc<SourceText>) -> Result<()> {
        let error_in = |what: &str, name: &str, problem: &str| {
            let span = Span::new(source, 0..0).narrowed_to_string(name);
            Diagnostic::error(format!("in the {what} {name:?}, {problem}")).at(&span)
        };
        for (name, settings) in &self.brushes {
            store_settings(
                settings,
                &[Group::Brush],
                name,
                &mut SettingsLayer::default(),
            )
            .map_err(|error| error_in("brush", name, &error.summary()))?;
        }
        let mut names = BTreeSet::new();
        for sketch in &self.sketches {
            sketch
                .check()
                .map_err(|error| error_in("sketch", &sketch.name, &error.summary()))?;
            if !names.insert(&sketch.name) {
                return Err(error_in(
                    "sketch",
                    &sketch.name,
                    "this name is in the file twice",
                ));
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

    /// The text of the file, with each stroke on a line of its own.
    pub fn text(&self) -> String {
        let sketches = self.sketches.iter().map(|sketch| &**sketch).collect();
        let document = SketchesDocument {
            version: VERSION,
            brushes: self.brushes.clone(),
            sketches,
        };
        let config = ron::ser::PrettyConfig::new()
            .depth_limit(6)
            .compact_maps(true);
        let text = ron_options()
            .to_string_pretty(&document, config)
            .expect("RON can hold a sketch");
        text + "\n"
    }
}
