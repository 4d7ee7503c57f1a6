//! Assembles each pass's WGSL from built-in files and the user's, and validates it without a GPU.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wgpu::naga;

use super::PassKind;
use super::params::{self, ParamNames};
use crate::assets::files::FileSystem;
use crate::base::diagnostic::{Diagnostic, Result, SourceText, Span};
use crate::engine::look::{Group, Look};

const MAX_SHADER_BYTES: u64 = 1 << 20;
const MAX_PARAMS: usize = 256;

/// Pairs the name of each file in `shaders/` with its text.
macro_rules! built_in {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("../../../shaders/", $name)))),+] };
}

/// The names and texts of the hooks, whose interfaces users may rely on.
///
/// `inkloop new` copies these texts, and a copy counts as unedited only while it equals them. So
/// even a changed comment makes the copies in existing projects take the slower, hooked path.
pub const HOOKS: [(&str, &str); 4] =
    built_in!("brush.wgsl", "basecoat.wgsl", "paper.wgsl", "post.wgsl");
/// The other files. Users may replace these too, but they may change in any release.
const INTERNALS: [(&str, &str); 26] = built_in!(
    "pigment.wgsl",
    "guide_encoding.wgsl",
    "guide.wgsl",
    "painting.wgsl",
    "paint_reference.wgsl",
    "wash.wgsl",
    "dabs.wgsl",
    "dab_marks.wgsl",
    "common.wgsl",
    "lighting.wgsl",
    "paper_bake.wgsl",
    "surface.wgsl",
    "page.wgsl",
    "stroke.wgsl",
    "post_pass.wgsl",
    "screen_geometry.wgsl",
    "depth.wgsl",
    "cubemap_resample.wgsl",
    "screen_mask.wgsl",
    "filter.wgsl",
    "projection.wgsl",
    "warp.wgsl",
    "stereo_composite.wgsl",
    "hue.wgsl",
    "trail.wgsl",
    "effects.wgsl"
);

/// The former and the present name of each internal file that has been renamed.
const RENAMED: [(&str, &str); 7] = [
    ("finish.wgsl", "post_pass.wgsl"),
    ("gather.wgsl", "cubemap_resample.wgsl"),
    ("rim.wgsl", "screen_mask.wgsl"),
    ("sheet.wgsl", "paper_bake.wgsl"),
    ("throw.wgsl", "projection.wgsl"),
    ("venue.wgsl", "screen_geometry.wgsl"),
    ("weave.wgsl", "stereo_composite.wgsl"),
];

/// The text of each of the user's files, by file name.
pub type ShaderTexts = BTreeMap<String, String>;

/// A validated set of shaders. The default is the built-in set.
#[derive(Clone, Default)]
pub struct Shaders {
    /// The user's files, by the name of the built-in file that each one replaces.
    user_files: BTreeMap<&'static str, Arc<SourceText>>,
    pub(super) params: ParamNames,
}

/// The name and text of every file that the user may replace.
fn built_in_files() -> impl Iterator<Item = (&'static str, &'static str)> {
    HOOKS.into_iter().chain(INTERNALS)
}

fn built_in_text(file_name: &str) -> &'static str {
    built_in_files()
        .find(|(name, _)| *name == file_name)
        .map_or("", |(_, text)| text)
}

/// The present name of a built-in file, if `file_name` is its former name.
fn renamed_to(file_name: &str) -> Option<&'static str> {
    let (_, present) = RENAMED.iter().find(|(former, _)| *former == file_name)?;
    Some(present)
}

/// The warning about a WGSL file in the user's folder that replaces no built-in file.
fn unused_file_warning(file_name: &str) -> Diagnostic {
    match renamed_to(file_name) {
        Some(present) => Diagnostic::warning(format!(
            "the built-in shader of this name is now `{present}`, so this file is not used"
        ))
        .hint(format!(
            "copy inkloop's `shaders/{present}` into this folder, and make your changes there"
        )),
        None => Diagnostic::warning("no built-in shader has this name, so it is not used")
            .suggest(file_name, built_in_files().map(|(name, _)| name)),
    }
}

impl Shaders {
    /// Every path in `folder` at which a file would replace a built-in one.
    pub fn replaceable_paths(folder: &Path) -> impl Iterator<Item = PathBuf> {
        built_in_files().map(|(name, _)| folder.join(name))
    }

    /// Loads a new set from `folder`, with a warning for each WGSL file that replaces nothing.
    ///
    /// It is an error if one of this set's files has been deleted.
    pub fn reloaded(
        &self,
        files: &dyn FileSystem,
        folder: &Path,
    ) -> Result<(Self, Vec<Diagnostic>)> {
        let listing = std::fs::read_dir(folder).map_err(|error| {
            Diagnostic::error(format!("cannot read the folder: {error}")).in_file(folder)
        })?;
        let mut unused_names: BTreeSet<String> = listing
            .flatten()
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect();

        let mut user_files = BTreeMap::new();
        for (name, _) in built_in_files() {
            if unused_names.remove(name) || self.user_files.contains_key(name) {
                let source = files.read_source(&folder.join(name), MAX_SHADER_BYTES)?;
                user_files.insert(name, source);
            }
        }
        let shaders = Self::from_user_files(user_files)?;

        let mut warnings = Vec::new();
        for name in &unused_names {
            let is_hidden = name.starts_with('.');
            if name.to_lowercase().ends_with(".wgsl") && !is_hidden {
                warnings.push(unused_file_warning(name).in_file(&folder.join(name)));
            }
        }
        Ok((shaders, warnings))
    }

    /// The user's files, in the form in which a take stores them.
    pub fn texts(&self) -> ShaderTexts {
        self.user_files
            .iter()
            .map(|(&name, source)| (name.into(), source.text.clone()))
            .collect()
    }

    /// Rebuilds a set from [`Self::texts`]. Files with unknown names are ignored.
    ///
    /// An older take may hold a file under its former name.
    pub fn from_texts(texts: &ShaderTexts) -> Result<Self> {
        let mut user_files = BTreeMap::new();
        for (stored_name, text) in texts {
            let present = renamed_to(stored_name).unwrap_or(stored_name);
            if let Some((name, _)) = built_in_files().find(|(name, _)| *name == present) {
                user_files.insert(name, SourceText::new(name, text));
            }
        }
        Self::from_user_files(user_files)
    }

    /// Collects the parameters that the files use, and validates the shaders.
    fn from_user_files(user_files: BTreeMap<&'static str, Arc<SourceText>>) -> Result<Self> {
        let mut shaders = Self {
            user_files,
            params: ParamNames::default(),
        };
        for span in shaders.param_uses() {
            let name = &span.source.text[span.bytes.clone()];
            shaders.params.0.insert(name.into());
            if shaders.params.0.len() > MAX_PARAMS {
                let message = format!("the hooks may use at most {MAX_PARAMS} parameters");
                return Err(Diagnostic::error(message).at(&span));
            }
        }
        for kind in PassKind::ALL {
            if shaders.is_compiled_eagerly(kind) && !shaders.is_built_in(kind) {
                shaders.validate(kind)?;
            }
        }
        Ok(shaders)
    }

    /// The span of each parameter name in the user's files.
    fn param_uses(&self) -> Vec<Span> {
        let mut spans = Vec::new();
        for source in self.user_files.values() {
            for bytes in params::uses(&source.text) {
                spans.push(Span::new(source, bytes));
            }
        }
        spans
    }

    /// An error for each parameter that a hook reads and no script declares, at its first use.
    pub fn undeclared_params(&self, look: &Look) -> Vec<Diagnostic> {
        let declared = look.names(Group::Param);
        let declared_names = || declared.iter().map(|name| &***name);
        let mut seen = BTreeSet::new();
        let mut errors = Vec::new();
        for span in self.param_uses() {
            let name = &span.source.text[span.bytes.clone()];
            let is_first_use = seen.insert(name.to_owned());
            if is_first_use && !declared_names().any(|declared| declared == name) {
                let error = Diagnostic::error(format!("no script declares the parameter `{name}`"))
                    .at(&span)
                    .hint(format!(
                        "declare it in a script with param({name:?}).value(1)"
                    ))
                    .suggest(name, declared_names());
                errors.push(error);
            }
        }
        errors
    }

    /// The user's version of a file if there is one, and otherwise the built-in version.
    fn file_text(&self, name: &str) -> &str {
        match self.user_files.get(name) {
            Some(source) => &source.text,
            None => built_in_text(name),
        }
    }

    /// The generated WGSL that comes before a pass's files. Only scene passes have parameters.
    fn prelude(&self, kind: PassKind) -> String {
        if kind.files().contains(&"common.wgsl") {
            self.params.declarations()
        } else {
            String::new()
        }
    }

    /// The complete source of a pass's shader.
    pub(super) fn wgsl(&self, kind: PassKind) -> String {
        let names = kind.files().iter();
        let texts: Vec<&str> = names.map(|name| self.file_text(name)).collect();
        self.prelude(kind) + texts.join("\n").as_str()
    }

    /// Whether every file of a pass has its built-in text. An unedited copy counts as built in.
    pub(super) fn is_built_in(&self, kind: PassKind) -> bool {
        kind.files()
            .iter()
            .all(|name| self.file_text(name) == built_in_text(name))
    }

    /// Whether a pass is validated and compiled when the shaders are loaded, and not at first use.
    pub(super) fn is_compiled_eagerly(&self, kind: PassKind) -> bool {
        // These have the same source as another pass, which is checked.
        let shares_source = matches!(
            kind,
            PassKind::Overlay | PassKind::Decal | PassKind::Translucent | PassKind::GuideResample
        );
        !shares_source && (kind.is_core() || !self.is_built_in(kind))
    }

    fn validate(&self, kind: PassKind) -> Result<()> {
        let wgsl = self.wgsl(kind);
        let module = naga::front::wgsl::parse_str(&wgsl).map_err(|error| {
            let spans = error.labels().map(|(span, _)| span);
            self.locate_error(kind, error.message(), spans)
        })?;

        let mut validator = naga::valid::Validator::new(
            naga::valid::ValidationFlags::all(),
            naga::valid::Capabilities::default(),
        );
        let Err(error) = validator.validate(&module) else {
            return Ok(());
        };
        let mut root_cause: &(dyn std::error::Error + 'static) = error.as_inner();
        while let Some(cause) = root_cause.source() {
            root_cause = cause;
        }
        // naga lists spans from the function down to the expression, and the narrowest is best.
        let spans: Vec<_> = error.spans().map(|(span, _)| *span).collect();
        let message = super::shader_errors::describe(root_cause, &module);
        Err(self.locate_error(kind, &message, spans.into_iter().rev()))
    }

    /// Makes a diagnostic at the first of `spans` that lies in one of the user's files.
    ///
    /// If none does, it points at the first function of the pass's last user file, which is the
    /// hook if the user has replaced that.
    pub(super) fn locate_error(
        &self,
        kind: PassKind,
        message: &str,
        spans: impl Iterator<Item = naga::Span>,
    ) -> Diagnostic {
        let error = Diagnostic::error(message);
        for range in spans.filter_map(|span| span.to_range()) {
            if let Some(span) = self.span_in_user_file(kind, range) {
                return error.at(&span);
            }
        }

        let mut names = kind.files().iter().rev();
        let Some((name, source)) = names.find_map(|name| self.user_files.get_key_value(name))
        else {
            return error;
        };
        let first_function = source.text.find("fn ").unwrap_or_default();
        let error = error.at(&Span::word_at(source, first_function));
        match hook_signature(name) {
            Some(signature) => error.hint(format!("this file must define `{signature}`")),
            None => error,
        }
    }

    /// Maps a byte range of [`Self::wgsl`] back to a user's file, if it starts in one.
    fn span_in_user_file(&self, kind: PassKind, range: Range<usize>) -> Option<Span> {
        let mut file_start = self.prelude(kind).len();
        for name in kind.files() {
            // A newline follows each file.
            let file_end = file_start + self.file_text(name).len() + 1;
            if (file_start..file_end).contains(&range.start) {
                let bytes = range.start - file_start..range.end - file_start;
                return Some(Span::new(self.user_files.get(name)?, bytes));
            }
            file_start = file_end;
        }
        None
    }
}

/// The signature of the function that a hook's file must define, or `None` for other files.
fn hook_signature(file_name: &str) -> Option<&'static str> {
    let (_, text) = HOOKS.into_iter().find(|(name, _)| *name == file_name)?;
    let line = text.lines().find(|line| line.starts_with("fn "))?;
    Some(line.trim_end_matches(" {"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(name: &str, text: &str) -> Result<(Shaders, Vec<Diagnostic>)> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), text).unwrap();
        Shaders::default().reloaded(&crate::assets::files::Disk, folder.path())
    }

    #[test]
    fn the_built_in_shaders_are_valid_and_a_stray_file_is_pointed_out() {
        let (shaders, warnings) = load("brsh.wgsl", "").unwrap();
        assert!(
            PassKind::ALL
                .into_iter()
                .all(|pass| shaders.is_built_in(pass))
        );
        for pass in PassKind::ALL {
            shaders.validate(pass).unwrap();
        }
        assert!(
            warnings[0]
                .to_string()
                .contains("did you mean `brush.wgsl`")
        );
    }

    #[test]
    fn a_former_name_is_pointed_out_in_a_folder_and_still_read_from_a_take() {
        for (former, present) in RENAMED {
            let edited = format!("{}// edited", built_in_text(present));
            let (shaders, warnings) = load(former, &edited).unwrap();
            assert!(shaders.texts().is_empty());
            assert!(warnings[0].to_string().contains(present));

            let stored = ShaderTexts::from([(former.into(), edited.clone())]);
            let replayed = Shaders::from_texts(&stored).unwrap();
            assert_eq!(replayed.texts()[present], edited);
        }
    }

    #[test]
    fn errors_point_into_the_users_file() {
        for (text, expected) in [
            (
                "fn post(in: PostInput) -> vec4f {\n    return in.colour;\n}",
                "post.wgsl:2:15: error",
            ),
            (
                "fn post(in: PostInput) -> vec4f {\n    return in.color;\n",
                "post.wgsl:3:1: error",
            ),
            (
                "\nfn post(in: PostInput) -> vec4f {\n    return in.color + in.uv;\n}",
                "post.wgsl:3:",
            ),
            (
                "fn post(uv: vec2f) -> vec4f { return vec4f(); }",
                "must define `fn post(in: PostInput) -> vec4f`",
            ),
            ("", "post.wgsl:1:1: error"),
            (
                "fn post(in: PostInput) -> vec4f { return in.color + in.uv; }",
                "`+` cannot combine `vec4<f32>` and `vec2<f32>`",
            ),
            (
                "fn post(in: PostInput) -> vec4f { let a = 1; }",
                "must end by returning a `vec4<f32>`",
            ),
            (
                "fn post(in: PostInput) -> vec4f { if in.uv.x {} return in.color; }",
                "condition here is not",
            ),
        ] {
            let message = load("post.wgsl", text).err().unwrap().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
}
