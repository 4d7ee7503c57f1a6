//! The scene file format: versioned RON whose fields are the parameters of the look's table.

use std::fmt;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::file_value::FieldValue;
use crate::base::diagnostic::{Diagnostic, Result, SourceText, Span};
use crate::engine::look::{
    Camera, Group, Light, LookNode, Object, Page, Screen, SettingKey, SettingsLayer, Stereo, Style,
    Value,
};

/// The only version of the scene format that this build reads.
pub const VERSION: u32 = 1;

/// The contents of a scene file.
pub struct SceneFile {
    pub layer: SettingsLayer,
    /// The scripts that belong to the scene, with their paths as written.
    pub scripts: Vec<PathBuf>,
}

/// A scene file's version. It is read first and alone, so that a newer file is refused for its
/// version and not for its fields.
#[derive(serde::Deserialize)]
#[serde(rename = "Scene")]
struct SceneHeader {
    version: u32,
}

/// A scene file as it is stored.
#[derive(serde::Deserialize)]
#[serde(rename = "Scene", deny_unknown_fields)]
struct SceneDocument {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(default)]
    objects: Vec<ParamStruct<Object>>,
    #[serde(default)]
    lights: Vec<ParamStruct<Light>>,
    camera: Option<ParamStruct<Camera>>,
    page: Option<ParamStruct<Page>>,
    screen: Option<ParamStruct<Screen>>,
    stereo: Option<ParamStruct<Stereo>>,
    #[serde(default)]
    scripts: Vec<PathBuf>,
}

/// Parses a scene file into a layer of settings. The paths of models are relative to `folder`.
pub fn parse(source: &Arc<SourceText>, folder: &Path) -> Result<SceneFile> {
    let SceneHeader { version } = parse_ron(source)?;
    if version != VERSION {
        let error = Diagnostic::error(format!(
            "this is a scene of version {version}, and this inkloop reads version {VERSION}"
        ));
        let offset = source.text.find("version").unwrap_or_default();
        return Err(error.at(&Span::word_at(source, offset)));
    }
    let document: SceneDocument = parse_ron(source)?;

    let mut nodes: Vec<NodeFields> = Vec::new();
    nodes.extend(document.objects.into_iter().map(|object| object.fields));
    nodes.extend(document.lights.into_iter().map(|light| light.fields));
    nodes.extend(document.camera.map(|camera| camera.fields));
    nodes.extend(document.page.map(|page| page.fields));
    nodes.extend(document.screen.map(|screen| screen.fields));
    nodes.extend(document.stereo.map(|stereo| stereo.fields));

    let mut layer = SettingsLayer::default();
    for fields in nodes {
        fields.add_to(&mut layer, source, folder)?;
    }
    Ok(SceneFile {
        layer,
        scripts: document.scripts,
    })
}

/// The dialect of RON that scenes and sketches are written in.
pub(super) fn ron_options() -> ron::Options {
    ron::Options::default().with_default_extension(ron::extensions::Extensions::IMPLICIT_SOME)
}

/// Deserializes a RON file. An error points at its place in the source.
pub(super) fn parse_ron<T: de::DeserializeOwned>(source: &Arc<SourceText>) -> Result<T> {
    ron_options()
        .from_str(&source.text)
        .map_err(|error| to_diagnostic(&error, source))
}

fn to_diagnostic(error: &ron::error::SpannedError, source: &Arc<SourceText>) -> Diagnostic {
    let start = source.offset(error.span.start.line, error.span.start.col);
    let end = source.offset(error.span.end.line, error.span.end.col);
    // RON's span may begin with white space, which is not worth underlining.
    let text = &source.text[start..end.max(start)];
    let leading_space = text.len() - text.trim_start().len();
    let span = Span::new(source, start + leading_space..end);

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
}

/// The fields of one object, light, camera or other node. It is also the visitor that reads them.
struct NodeFields {
    group: Group,
    name: Option<String>,
    /// Each value, with the index of its parameter in the group.
    values: Vec<(usize, Value)>,
}

impl NodeFields {
    fn add_to(
        self,
        layer: &mut SettingsLayer,
        source: &Arc<SourceText>,
        folder: &Path,
    ) -> Result<()> {
        let node = LookNode {
            group: self.group,
            name: self.name.as_deref().map(Into::into),
        };
        // Serde keeps no positions, so later errors search for their text from the name on.
        let name = self.name.as_deref().unwrap_or_default();
        let find_name_from =
            |offset: usize| Span::new(source, offset..offset).narrowed_to_string(name);
        let span = find_name_from(0);
        if layer.named.contains_key(&node) {
            let second = find_name_from(span.bytes.end);
            return Err(Diagnostic::error(format!("{node} is in the scene twice")).at(&second));
        }
        layer
            .record_name(&node, Some(span.clone()))
            .map_err(|error| error.at(&span))?;
        for (index, value) in self.values {
            let key = SettingKey {
                node: node.clone(),
                index,
            };
            layer.set(key, value, Some(span.clone()), folder)?;
        }
        Ok(())
    }

    /// The index of the parameter that a field names. It must exist, and not have been given yet.
    fn new_param_index<E: de::Error>(&self, field: &str) -> std::result::Result<usize, E> {
        let params = self.group.params();
        let Some(index) = self.group.index_of(field) else {
            let known = params.iter().map(|param| param.name).chain(["name"]);
            let error =
                Diagnostic::error(format!("no {} has a field `{field}`", self.group.call()));
            return Err(E::custom(error.suggest(field, known).summary()));
        };
        if self.values.iter().any(|(given, _)| *given == index) {
            return Err(E::duplicate_field(params[index].name));
        }
        Ok(index)
    }

    fn check_required_fields<E: de::Error>(&self) -> std::result::Result<(), E> {
        let params = self.group.params();
        let has_geometry = self
            .values
            .iter()
            .any(|(index, _)| matches!(params[*index].name, "shape" | "model"));
        match self.group {
            Group::Object | Group::Light if self.name.is_none() => Err(E::missing_field("name")),
            Group::Object if !has_geometry => {
                Err(E::custom("an object needs a `shape` or a `model`"))
            }
            _ => Ok(()),
        }
    }
}

/// A RON struct whose fields are the parameters of `S`.
struct ParamStruct<S> {
    fields: NodeFields,
    style: PhantomData<S>,
}

impl<'de, S: Style> Deserialize<'de> for ParamStruct<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let struct_name = match S::GROUP {
            Group::Object => "Object",
            Group::Light => "Light",
            Group::Camera => "Camera",
            Group::Screen => "Screen",
            Group::Stereo => "Stereo",
            _ => "Page",
        };
        let visitor = NodeFields {
            group: S::GROUP,
            name: None,
            values: Vec::new(),
        };
        Ok(Self {
            fields: deserializer.deserialize_struct(struct_name, &[], visitor)?,
            style: PhantomData,
        })
    }
}

#[derive(serde::Deserialize)]
#[serde(field_identifier)]
enum FieldName {
    #[serde(rename = "name")]
    Name,
    Other(String),
}

impl<'de> Visitor<'de> for NodeFields {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "the fields of one {} in round brackets",
            self.group.call()
        )
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        while let Some(field) = map.next_key()? {
            let field = match field {
                FieldName::Name if self.group.has_names() => {
                    self.name = Some(map.next_value()?);
                    continue;
                }
                FieldName::Name => "name".into(),
                FieldName::Other(field) => field,
            };
            let index = self.new_param_index::<A::Error>(&field)?;
            let FieldValue(value) = map.next_value()?;
            // The value is checked here, while the deserializer still knows its position.
            if let Err(error) = self.group.params()[index].accept(value.clone()) {
                return Err(de::Error::custom(error.summary()));
            }
            self.values.push((index, value));
        }
        self.check_required_fields::<A::Error>()?;
        Ok(self)
    }
}
