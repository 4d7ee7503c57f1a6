//! The scene format: versioned RON whose fields are the table's parameters.

use std::fmt;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::given::Given;
use crate::base::diagnostic::{Diagnostic, Result, Source, Span};
use crate::engine::look::{
    Camera, Group, Key, Layer, Light, Node, Object, Page, Screen, Stereo, Style, Value,
};

pub const VERSION: u32 = 1;

pub struct SceneFile {
    pub layer: Layer,
    /// Scripts that belong to the scene, as it names them.
    pub scripts: Vec<PathBuf>,
}

/// Read first and alone, so that a newer file is refused for its version and not for its fields.
#[derive(serde::Deserialize)]
#[serde(rename = "Scene")]
struct Header {
    version: u32,
}

#[derive(serde::Deserialize)]
#[serde(rename = "Scene", deny_unknown_fields)]
struct Document {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(default)]
    objects: Vec<Entry<Object>>,
    #[serde(default)]
    lights: Vec<Entry<Light>>,
    camera: Option<Entry<Camera>>,
    page: Option<Entry<Page>>,
    screen: Option<Entry<Screen>>,
    stereo: Option<Entry<Stereo>>,
    #[serde(default)]
    scripts: Vec<PathBuf>,
}

/// Models are relative to `folder`.
pub fn parse(source: &Arc<Source>, folder: &Path) -> Result<SceneFile> {
    let Header { version } = read(source)?;
    if version != VERSION {
        let error = Diagnostic::error(format!(
            "this is a scene of version {version}, and this inkloop reads version {VERSION}"
        ));
        return Err(error.at(&Span::word_at(
            source,
            source.text.find("version").unwrap_or_default(),
        )));
    }
    let document: Document = read(source)?;
    let mut layer = Layer::default();
    let objects = document.objects.into_iter().map(|entry| entry.0);
    let lights = document.lights.into_iter().map(|entry| entry.0);
    let singles = [
        document.camera.map(|entry| entry.0),
        document.page.map(|entry| entry.0),
        document.screen.map(|entry| entry.0),
        document.stereo.map(|entry| entry.0),
    ];
    for fields in objects.chain(lights).chain(singles.into_iter().flatten()) {
        fields.add_to(&mut layer, source, folder)?;
    }
    Ok(SceneFile {
        layer,
        scripts: document.scripts,
    })
}

pub(super) fn read<T: de::DeserializeOwned>(source: &Arc<Source>) -> Result<T> {
    let options =
        ron::Options::default().with_default_extension(ron::extensions::Extensions::IMPLICIT_SOME);
    options.from_str(&source.text).map_err(|error| {
        let [start, end] =
            [error.span.start, error.span.end].map(|at| source.offset(at.line, at.col));
        let start = end.max(start) - source.text[start..end.max(start)].trim_start().len();
        let span = Span::new(source, start..end);
        let diagnostic = Diagnostic::error(error.code.to_string()).at(&span);
        match &error.code {
            ron::Error::ExceededRecursionLimit => {
                Diagnostic::error("brackets are nested too deeply").at(&span)
            }
            ron::Error::NoSuchStructField {
                expected, found, ..
            } => diagnostic.suggest(found, expected.iter().copied()),
            _ => diagnostic,
        }
    })
}

struct Fields {
    group: Group,
    name: Option<String>,
    values: Vec<(usize, Value)>,
}

impl Fields {
    fn add_to(self, layer: &mut Layer, source: &Arc<Source>, folder: &Path) -> Result<()> {
        let node = Node {
            group: self.group,
            name: self.name.as_deref().map(Into::into),
        };
        // Serde keeps no places, so errors that come later look for their text from the name on.
        let span =
            Span::new(source, 0..0).narrowed_to_string(self.name.as_deref().unwrap_or_default());
        if layer.named.contains_key(&node) {
            let second = Span::new(source, span.bytes.end..span.bytes.end)
                .narrowed_to_string(self.name.as_deref().unwrap_or_default());
            return Err(Diagnostic::error(format!("{node} is in the scene twice")).at(&second));
        }
        layer
            .name(&node, Some(span.clone()))
            .map_err(|error| error.at(&span))?;
        for (index, value) in self.values {
            layer.set(
                Key {
                    node: node.clone(),
                    index,
                },
                value,
                Some(span.clone()),
                folder,
            )?;
        }
        Ok(())
    }
}

/// A RON struct whose fields are the parameters of `S`.
struct Entry<S>(Fields, PhantomData<S>);

impl<'de, S: Style> Deserialize<'de> for Entry<S> {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> std::result::Result<Self, D::Error> {
        let name = match S::GROUP {
            Group::Object => "Object",
            Group::Light => "Light",
            Group::Camera => "Camera",
            Group::Screen => "Screen",
            Group::Stereo => "Stereo",
            _ => "Page",
        };
        Ok(Self(
            reader.deserialize_struct(
                name,
                &[],
                Fields {
                    group: S::GROUP,
                    name: None,
                    values: Vec::new(),
                },
            )?,
            PhantomData,
        ))
    }
}

#[derive(serde::Deserialize)]
#[serde(field_identifier)]
enum FieldName {
    #[serde(rename = "name")]
    Name,
    Other(String),
}

impl<'de> Visitor<'de> for Fields {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "the fields of one {} in round brackets",
            self.group.call()
        )
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        let fail = |error: Diagnostic| de::Error::custom(error.summary());
        let params = self.group.params();
        while let Some(field) = map.next_key()? {
            let field = match field {
                FieldName::Name if self.group.has_names() => {
                    self.name = Some(map.next_value()?);
                    continue;
                }
                FieldName::Name => "name".into(),
                FieldName::Other(field) => field,
            };
            let unknown =
                || Diagnostic::error(format!("no {} has a field `{field}`", self.group.call()));
            let known = params.iter().map(|param| param.name).chain(["name"]);
            let index = self
                .group
                .index_of(&field)
                .ok_or_else(|| fail(unknown().suggest(&field, known)))?;
            if self.values.iter().any(|(given, _)| *given == index) {
                return Err(de::Error::duplicate_field(params[index].name));
            }
            let value = map.next_value::<Given>()?.0;
            // Checked here, while the reader still knows the place.
            params[index].accept(value.clone()).map_err(fail)?;
            self.values.push((index, value));
        }
        let is_made = self
            .values
            .iter()
            .any(|(index, _)| matches!(params[*index].name, "shape" | "model"));
        match self.group {
            Group::Object | Group::Light if self.name.is_none() => {
                Err(de::Error::missing_field("name"))
            }
            Group::Object if !is_made => {
                Err(de::Error::custom("an object needs a `shape` or a `model`"))
            }
            _ => Ok(self),
        }
    }
}
