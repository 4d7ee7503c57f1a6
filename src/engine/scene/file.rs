//! The scene file format: versioned RON whose fields are the parameters of the look's table.

use std::fmt;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::file_value::FieldValue;
use crate::base::diagnostic::{Diagnostic, Result, SourceText, Span};
use crate::engine::look::{
    Camera, Group, Light, LookNode, Name, Object, Page, PatchStyle, Screen, SettingKey,
    SettingsLayer, Stereo, Style, Value,
};

/// The only version of the scene format that this build reads.
pub const VERSION: u32 = 1;

/// The contents of a scene file.
pub struct SceneFile {
    pub layer: SettingsLayer,
    /// The scripts that belong to the scene, with their paths as written.
    pub scripts: Vec<PathBuf>,
    /// The fields that `layer` lacks until a script engine has evaluated them.
    pub code_fields: Vec<CodeField>,
}

/// A field that is written as an expression of the script language, such as a shape.
pub struct CodeField {
    pub key: SettingKey,
    pub code: Name,
    /// Where the field is in the file.
    pub span: Span,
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
    groups: Vec<SelectionStruct<Object>>,
    #[serde(default)]
    selections: Vec<SelectionStruct<Object>>,
    #[serde(default)]
    patches: Vec<SelectionStruct<PatchStyle>>,
    #[serde(default)]
    shots: Vec<SelectionStruct<Camera>>,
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
    nodes.extend(document.groups.into_iter().map(|it| it.fields.into_group()));
    nodes.extend(document.selections.into_iter().map(|it| it.fields));
    nodes.extend(document.patches.into_iter().map(|patch| patch.fields));
    nodes.extend(document.shots.into_iter().map(|shot| shot.fields));
    nodes.extend(document.lights.into_iter().map(|light| light.fields));
    nodes.extend(document.camera.map(|camera| camera.fields));
    nodes.extend(document.page.map(|page| page.fields));
    nodes.extend(document.screen.map(|screen| screen.fields));
    nodes.extend(document.stereo.map(|stereo| stereo.fields));

    let mut layer = SettingsLayer::default();
    let mut code_fields = Vec::new();
    for fields in nodes {
        code_fields.extend(fields.add_to(&mut layer, source, folder)?);
    }
    Ok(SceneFile {
        layer,
        scripts: document.scripts,
        code_fields,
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
    node: LookNode,
    /// Whether the node needs a name and nothing else, as in a [`SelectionStruct`].
    is_selection: bool,
    /// Each value, with the index of its parameter in the group.
    values: Vec<(usize, Value)>,
}

impl NodeFields {
    fn into_group(mut self) -> Self {
        let index = self.node.key("group").index;
        self.values.push((index, Value::Flag(true)));
        self
    }

    /// Reads the field `name`. That of a selection of objects or patches may be a list.
    fn read_name<'de, A: MapAccess<'de>>(
        &mut self,
        map: &mut A,
    ) -> std::result::Result<(), A::Error> {
        let group = self.node.group;
        if !(self.is_selection && group.has_selectors()) {
            self.node = LookNode::named(group, &map.next_value::<String>()?);
            return Ok(());
        }
        let FieldValue(names) = map.next_value()?;
        if names.texts().is_empty() {
            return Err(de::Error::custom(
                "a name must be a string, or a list of strings",
            ));
        }
        self.node = LookNode::list(group, names.texts().to_vec())
            .map_err(|error| de::Error::custom(error.summary()))?;
        Ok(())
    }

    /// Adds the plain fields to `layer`, and returns the others.
    fn add_to(
        self,
        layer: &mut SettingsLayer,
        source: &Arc<SourceText>,
        folder: &Path,
    ) -> Result<Vec<CodeField>> {
        let node = self.node;
        // Serde keeps no positions, so later errors search for their text from the name on.
        let name = node.members().next().unwrap_or_default();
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
        let mut code_fields = Vec::new();
        for (index, value) in self.values {
            let key = SettingKey {
                node: node.clone(),
                index,
            };
            match value {
                Value::Text(code) if key.param().reads_as_code(&code) => {
                    let from_name = span.bytes.start;
                    let found = source.text[from_name..].find(&format!("{}:", key.param().name));
                    let span = Span::word_at(source, from_name + found.unwrap_or(0));
                    code_fields.push(CodeField { key, code, span });
                }
                value => layer.set(key, value, Some(span.clone()), folder)?,
            }
        }
        Ok(code_fields)
    }

    /// The index of the parameter that a field names. It must exist, and not have been given yet.
    fn new_param_index<E: de::Error>(&self, field: &str) -> std::result::Result<usize, E> {
        let params = self.node.group.params();
        let Some(index) = self.node.group.index_of(field) else {
            let known = params.iter().map(|param| param.name).chain(["name"]);
            let error = Diagnostic::error(format!(
                "no {} has a field `{field}`",
                self.node.group.call()
            ));
            return Err(E::custom(error.suggest(field, known).summary()));
        };
        if self.values.iter().any(|(given, _)| *given == index) {
            return Err(E::duplicate_field(params[index].name));
        }
        Ok(index)
    }

    fn takes_name(&self) -> bool {
        self.is_selection || self.node.group.has_names()
    }

    fn check_required_fields<E: de::Error>(&self) -> std::result::Result<(), E> {
        let params = self.node.group.params();
        let has_geometry = self
            .values
            .iter()
            .any(|(index, _)| matches!(params[*index].name, "shape" | "model"));
        match self.node.group {
            _ if self.takes_name() && self.node.name.is_none() => Err(E::missing_field("name")),
            Group::Object if !has_geometry && !self.is_selection => {
                Err(E::custom("an object needs a `shape` or a `model`"))
            }
            _ => Ok(()),
        }
    }
}

/// A RON struct whose fields are the parameters of `S`.
struct ParamStruct<S, const IS_SELECTION: bool = false> {
    fields: NodeFields,
    style: PhantomData<S>,
}

/// A [`ParamStruct`] that brings no geometry and has a name: a group, a shot, or a selection of
/// objects or patches.
type SelectionStruct<S> = ParamStruct<S, true>;

impl<'de, S: Style, const IS_SELECTION: bool> Deserialize<'de> for ParamStruct<S, IS_SELECTION> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let struct_name = match S::GROUP {
            Group::Object => "Object",
            Group::Patch => "Patch",
            Group::Light => "Light",
            Group::Camera => "Camera",
            Group::Screen => "Screen",
            Group::Stereo => "Stereo",
            _ => "Page",
        };
        let visitor = NodeFields {
            node: LookNode::defaults(S::GROUP),
            is_selection: IS_SELECTION,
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
            self.node.group.call()
        )
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        while let Some(field) = map.next_key()? {
            let field = match field {
                FieldName::Name if self.takes_name() => {
                    self.read_name(&mut map)?;
                    continue;
                }
                FieldName::Name => "name".into(),
                FieldName::Other(field) => field,
            };
            let index = self.new_param_index::<A::Error>(&field)?;
            let FieldValue(value) = map.next_value()?;
            // The value is checked here, while the deserializer still knows its position.
            let param = &self.node.group.params()[index];
            let is_code = value.text().is_some_and(|text| param.reads_as_code(text));
            if !is_code && let Err(error) = param.accept(value.clone()) {
                return Err(de::Error::custom(error.summary()));
            }
            self.values.push((index, value));
        }
        self.check_required_fields::<A::Error>()?;
        Ok(self)
    }
}
