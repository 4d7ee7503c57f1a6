//! The WGSL of each pass, put together from built-in files and the user's, and validated without a GPU.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wgpu::naga;

use super::params::{self, ParamNames};
use crate::assets::files::FileSystem;
use crate::base::diagnostic::{Diagnostic, Result, Source, Span};
use crate::engine::look::{Group, Look};

const MAX_SHADER_BYTES: u64 = 1 << 20;
const MAX_PARAMS: usize = 256;

macro_rules! built_in {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("../../../shaders/", $name)))),+] };
}

/// The files that users may rely on.
pub const HOOKS: [(&str, &str); 4] =
    built_in!("brush.wgsl", "basecoat.wgsl", "paper.wgsl", "post.wgsl");
const INTERNALS: [(&str, &str); 18] = built_in!(
    "common.wgsl",
    "lighting.wgsl",
    "sheet.wgsl",
    "surface.wgsl",
    "page.wgsl",
    "stroke.wgsl",
    "finish.wgsl",
    "venue.wgsl",
    "depth.wgsl",
    "gather.wgsl",
    "rim.wgsl",
    "filter.wgsl",
    "throw.wgsl",
    "warp.wgsl",
    "weave.wgsl",
    "hue.wgsl",
    "trail.wgsl",
    "effects.wgsl"
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pass {
    Sheet,
    Surface,
    /// The same, without the back faces, which a closed mesh never shows.
    Solid,
    Page,
    Stroke,
    Finish,
    /// This and those after it are only for screens, stereo and the stage.
    Depth,
    Gather,
    Rim,
    Throw,
    /// The same, on a mesh.
    Wall,
    Warp,
    Weave,
    Trail,
    Effects,
    /// Strokes over a finished picture.
    Glass,
}

impl Pass {
    pub const ALL: [Self; 16] = [
        Self::Sheet,
        Self::Surface,
        Self::Solid,
        Self::Page,
        Self::Stroke,
        Self::Finish,
        Self::Depth,
        Self::Gather,
        Self::Rim,
        Self::Throw,
        Self::Wall,
        Self::Warp,
        Self::Weave,
        Self::Trail,
        Self::Effects,
        Self::Glass,
    ];

    pub fn is_for_screens(self) -> bool {
        self as usize >= Self::Depth as usize
    }

    /// The hook comes last, so that an unclosed bracket in it is reported there.
    fn files(self) -> &'static [&'static str] {
        match self {
            Self::Sheet => &["venue.wgsl", "common.wgsl", "sheet.wgsl", "paper.wgsl"],
            Self::Surface | Self::Solid => &[
                "venue.wgsl",
                "common.wgsl",
                "lighting.wgsl",
                "surface.wgsl",
                "basecoat.wgsl",
            ],
            Self::Page => &["venue.wgsl", "common.wgsl", "page.wgsl"],
            Self::Stroke | Self::Glass => {
                &["venue.wgsl", "common.wgsl", "stroke.wgsl", "brush.wgsl"]
            }
            Self::Finish => &["venue.wgsl", "common.wgsl", "finish.wgsl", "post.wgsl"],
            Self::Depth => &["venue.wgsl", "common.wgsl", "depth.wgsl"],
            Self::Gather => &["venue.wgsl", "common.wgsl", "gather.wgsl"],
            Self::Rim => &["venue.wgsl", "common.wgsl", "rim.wgsl"],
            Self::Throw | Self::Wall => &["venue.wgsl", "filter.wgsl", "throw.wgsl"],
            Self::Warp => &["venue.wgsl", "filter.wgsl", "warp.wgsl"],
            Self::Trail => &["venue.wgsl", "hue.wgsl", "trail.wgsl"],
            Self::Effects => &["venue.wgsl", "hue.wgsl", "effects.wgsl"],
            Self::Weave => &["venue.wgsl", "weave.wgsl"],
        }
    }
}

/// The user's files, by name.
pub type ShaderTexts = BTreeMap<String, String>;

/// A valid set of shaders. The default is the built-in one.
#[derive(Clone, Default)]
pub struct Shaders {
    replaced: BTreeMap<&'static str, Arc<Source>>,
    pub(super) params: ParamNames,
}

fn all_built_in() -> impl Iterator<Item = (&'static str, &'static str)> {
    HOOKS.into_iter().chain(INTERNALS)
}

impl Shaders {
    /// The files in `folder` that would be read, if they existed.
    pub fn candidates(folder: &Path) -> impl Iterator<Item = PathBuf> {
        all_built_in().map(|(name, _)| folder.join(name))
    }

    /// Reads the files of `folder`. One that this set had, and that is now gone, is an error.
    /// Also returns a warning for each WGSL file that replaces nothing.
    pub fn reloaded(
        &self,
        files: &dyn FileSystem,
        folder: &Path,
    ) -> Result<(Self, Vec<Diagnostic>)> {
        let listing = std::fs::read_dir(folder).map_err(|error| {
            Diagnostic::error(format!("cannot read the folder: {error}")).in_file(folder)
        })?;
        let mut found: BTreeSet<String> = listing
            .flatten()
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect();
        let mut shaders = Self::default();
        for (name, _) in all_built_in() {
            if found.remove(name) || self.replaced.contains_key(name) {
                shaders.replaced.insert(
                    name,
                    files.read_source(&folder.join(name), MAX_SHADER_BYTES)?,
                );
            }
        }
        shaders.complete()?;
        let unused = found
            .iter()
            .filter(|name| name.to_lowercase().ends_with(".wgsl") && !name.starts_with('.'))
            .map(|name| {
                let warning =
                    Diagnostic::warning("no built-in shader has this name, so it is not used")
                        .in_file(&folder.join(name));
                warning.suggest(name, all_built_in().map(|(name, _)| name))
            });
        Ok((shaders, unused.collect()))
    }

    pub fn texts(&self) -> ShaderTexts {
        self.replaced
            .iter()
            .map(|(&name, source)| (name.into(), source.text.clone()))
            .collect()
    }

    pub fn of_texts(texts: &ShaderTexts) -> Result<Self> {
        let replaced = all_built_in()
            .filter_map(|(name, _)| Some((name, Source::new(name, texts.get(name)?))))
            .collect();
        let mut shaders = Self {
            replaced,
            ..Self::default()
        };
        shaders.complete().map(|()| shaders)
    }

    /// Finds the parameters that the files use, and validates them.
    fn complete(&mut self) -> Result<()> {
        for place in Vec::from_iter(self.uses_of_params()) {
            self.params
                .0
                .insert(place.source.text[place.bytes.clone()].into());
            if self.params.0.len() > MAX_PARAMS {
                return Err(Diagnostic::error(format!(
                    "the hooks may use at most {MAX_PARAMS} parameters"
                ))
                .at(&place));
            }
        }
        Pass::ALL
            .into_iter()
            .filter(|&pass| self.needs_trying(pass))
            .try_for_each(|pass| self.validate(pass))
    }

    fn uses_of_params(&self) -> impl Iterator<Item = Span> {
        self.replaced.values().flat_map(|source| {
            params::uses(&source.text)
                .into_iter()
                .map(|bytes| Span::new(source, bytes))
        })
    }

    /// An error for each parameter that a hook reads and no script declares.
    pub fn undeclared(&self, look: &Look) -> Vec<Diagnostic> {
        let (declared, mut seen) = (look.names(Group::Param), BTreeSet::new());
        let fault = |place: Span| {
            let name = &place.source.text[place.bytes.clone()];
            (seen.insert(name.to_owned()) && !declared.iter().any(|known| ***known == *name)).then(
                || {
                    let error =
                        Diagnostic::error(format!("no script declares the parameter `{name}`"))
                            .at(&place);
                    error
                        .hint(format!("param({name:?}).value(1) does"))
                        .suggest(name, declared.iter().map(|known| &***known))
                },
            )
        };
        self.uses_of_params().filter_map(fault).collect()
    }

    fn file(&self, name: &str) -> &str {
        let built_in = || {
            all_built_in()
                .find(|(known, _)| *known == name)
                .map_or("", |(_, text)| text)
        };
        self.replaced
            .get(name)
            .map_or_else(built_in, |source| &source.text)
    }

    /// Only the passes that draw the scene have the hooks' parameters.
    fn declarations(&self, pass: Pass) -> String {
        if pass.files().contains(&"common.wgsl") {
            self.params.declarations()
        } else {
            String::new()
        }
    }

    pub(super) fn text(&self, pass: Pass) -> String {
        self.declarations(pass)
            + pass
                .files()
                .iter()
                .map(|name| self.file(name))
                .collect::<Vec<_>>()
                .join("\n")
                .as_str()
    }

    pub(super) fn is_built_in(&self, pass: Pass) -> bool {
        pass.files()
            .iter()
            .all(|name| self.file(name) == Self::default().file(name))
    }

    /// The passes for screens wait for their first use, unless the user has changed them. Glass has the strokes' text.
    pub(super) fn needs_trying(&self, pass: Pass) -> bool {
        pass != Pass::Glass && !(pass.is_for_screens() && self.is_built_in(pass))
    }

    fn validate(&self, pass: Pass) -> Result<()> {
        let text = self.text(pass);
        let module = naga::front::wgsl::parse_str(&text).map_err(|error| {
            self.blame(pass, error.message(), error.labels().map(|(span, _)| span))
        })?;
        let mut validator = naga::valid::Validator::new(
            naga::valid::ValidationFlags::all(),
            naga::valid::Capabilities::default(),
        );
        validator.validate(&module).map(drop).map_err(|error| {
            let causes =
                std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |cause| {
                    cause.source()
                });
            let message = causes.last().map(ToString::to_string).unwrap_or_default();
            // The spans run from the function to the expression.
            self.blame(
                pass,
                &message,
                error
                    .spans()
                    .map(|(span, _)| *span)
                    .collect::<Vec<_>>()
                    .into_iter()
                    .rev(),
            )
        })
    }

    /// An error at the first of `spans` that lies in a user's file, or else at the user's hook.
    pub(super) fn blame(
        &self,
        pass: Pass,
        message: &str,
        spans: impl Iterator<Item = naga::Span>,
    ) -> Diagnostic {
        let in_users_file = |range: std::ops::Range<usize>| {
            let mut offset = self.declarations(pass).len();
            pass.files().iter().find_map(|name| {
                let start = offset;
                offset += self.file(name).len() + 1;
                let source = self
                    .replaced
                    .get(name)
                    .filter(|_| (start..offset).contains(&range.start))?;
                Some(Span::new(source, range.start - start..range.end - start))
            })
        };
        let error = Diagnostic::error(message);
        if let Some(span) = spans
            .filter_map(|span| span.to_range())
            .find_map(in_users_file)
        {
            return error.at(&span);
        }
        let Some((name, source)) = pass
            .files()
            .iter()
            .rev()
            .find_map(|name| self.replaced.get_key_value(name))
        else {
            return error;
        };
        let error = error.at(&Span::word_at(
            source,
            source.text.find("fn ").unwrap_or_default(),
        ));
        match HOOKS
            .iter()
            .find(|(hook, _)| hook == name)
            .and_then(|(_, text)| text.lines().find(|line| line.starts_with("fn ")))
        {
            Some(signature) => error.hint(format!(
                "this file must define `{}`",
                signature.trim_end_matches(" {")
            )),
            None => error,
        }
    }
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
        assert!(Pass::ALL.into_iter().all(|pass| shaders.is_built_in(pass)));
        Pass::ALL
            .into_iter()
            .for_each(|pass| shaders.validate(pass).unwrap());
        assert!(
            warnings[0]
                .to_string()
                .contains("did you mean `brush.wgsl`")
        );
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
        ] {
            let message = load("post.wgsl", text).err().unwrap().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
}
