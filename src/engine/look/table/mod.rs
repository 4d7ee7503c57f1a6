//! Every parameter, declared once. Script calls, scene fields, completion, `:help` and the
//! reference page all come from here.
//!
//! The doc comments inside `parameters!` are the help that users see.

mod focus;
mod inspect;
mod media;
mod objects;
mod paint;
mod screens;
mod stage;
mod strokes;

use std::path::PathBuf;

use glam::{DVec3, Vec2};

pub use focus::*;
pub use inspect::*;
pub use media::*;
pub use objects::*;
pub use paint::*;
pub use screens::*;
pub use stage::*;
pub use strokes::*;

use super::param::{ANY, Numbers};
use super::style::{Choice, FromValue, choices, parameters};
use super::{
    BrushTexture, Color, Formula, ItemSelector, ModelItemKind, Moment, Name, ObjectShape, Param,
    ParamKind, PointLists, Profile, Ramp, Setting, Shape, Style, Value,
};

/// One number. With an empty `default`, the setting starts as `false`.
const fn number(default: &'static [f64], low: f64, high: f64, unit: &'static str) -> ParamKind {
    ParamKind::Numbers(Numbers {
        components: &["number"],
        default,
        low,
        high,
        unit,
        alone_sets: &[],
        example: "",
    })
}

/// One number from 0 to 1.
const fn fraction(default: &'static [f64]) -> ParamKind {
    number(default, 0.0, 1.0, "")
}

/// An unbounded vector. It needs a [`ParamKind::example`].
const fn xyz(
    default: &'static [f64],
    unit: &'static str,
    alone_sets: &'static [bool],
) -> ParamKind {
    ParamKind::Numbers(Numbers {
        components: &["x", "y", "z"],
        default,
        low: -ANY,
        high: ANY,
        unit,
        alone_sets,
        example: "",
    })
}

/// An azimuth and an elevation. They need a [`ParamKind::example`].
const fn direction(default: &'static [f64]) -> ParamKind {
    ParamKind::Numbers(Numbers {
        components: &["azimuth", "elevation"],
        default,
        low: -ANY,
        high: ANY,
        unit: "degrees",
        alone_sets: &[true, false],
        example: "",
    })
}

/// Numbers of which the first may be given alone.
const fn several(
    parts: &'static [&'static str],
    default: &'static [f64],
    low: f64,
    high: f64,
) -> ParamKind {
    let (alone_sets, _) = [true, false, false, false].split_at(parts.len());
    ParamKind::Numbers(Numbers {
        components: parts,
        default,
        low,
        high,
        unit: "",
        alone_sets,
        example: "",
    })
}

/// Unbounded numbers of which the first may be given alone. They need a [`ParamKind::example`].
const fn unbounded(parts: &'static [&'static str], default: &'static [f64]) -> ParamKind {
    several(parts, default, -ANY, ANY)
}

/// A kind of node, with its own list of parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Object,
    Patch,
    Brush,
    Modifier,
    Hatching,
    Sketch,
    Coherence,
    Lod,
    Focus,
    Basecoat,
    Paint,
    Sheet,
    Camera,
    Light,
    Page,
    Param,
    Inspect,
    Screen,
    Stereo,
    Stage,
    Sound,
    Cue,
    Effects,
}

impl Group {
    pub const ALL: [Self; 23] = [
        Self::Object,
        Self::Patch,
        Self::Brush,
        Self::Modifier,
        Self::Hatching,
        Self::Sketch,
        Self::Coherence,
        Self::Lod,
        Self::Focus,
        Self::Basecoat,
        Self::Paint,
        Self::Sheet,
        Self::Camera,
        Self::Light,
        Self::Page,
        Self::Param,
        Self::Inspect,
        Self::Screen,
        Self::Stereo,
        Self::Stage,
        Self::Sound,
        Self::Cue,
        Self::Effects,
    ];

    /// The group's script call, its help, and its parameters.
    fn declaration(self) -> (&'static str, &'static str, &'static [Param]) {
        match self {
            Self::Object => (
                "object",
                "Selects an object, or a part or a node of a model as \"model/part\". Also takes a pattern with * and ?, or a list. `all()` selects every object.",
                Object::PARAMS,
            ),
            Self::Patch => (
                "patch",
                "Selects the faces that have the named material, or are in the named OBJ group. Also takes a pattern with * and ?, or a list.",
                PatchStyle::PARAMS,
            ),
            Self::Brush => (
                "brush",
                "A kind of stroke. A new name starts as a plain black line.",
                Brush::PARAMS,
            ),
            Self::Modifier => (
                "modifier",
                "Varies a brush's width, alpha, offset or colour with an input such as depth.",
                Modifier::PARAMS,
            ),
            Self::Sketch => (
                "sketch",
                "A group of strokes on a surface or its lines, drawn in the window or by a script.",
                SketchStyle::PARAMS,
            ),
            Self::Basecoat => (
                "basecoat",
                "One coat of paint on a surface.",
                Basecoat::PARAMS,
            ),
            Self::Paint => (
                "paint",
                "How the colours and the light on a surface are painted: as washes, in brush strokes or in printed dots.",
                PaintStyle::PARAMS,
            ),
            Self::Sheet => ("sheet", "A kind of paper.", Sheet::PARAMS),
            Self::Param => (
                "param",
                "A number or a colour for the shader hooks.",
                HookParam::PARAMS,
            ),
            Self::Inspect => (
                "inspect",
                "Overlays that show the stages of the pipeline.",
                Inspect::PARAMS,
            ),
            Self::Screen => (
                "screen",
                "The screen that shows the picture. `screen(\"dome\")` chooses its kind.",
                Screen::PARAMS,
            ),
            Self::Stereo => (
                "stereo",
                "A picture for each eye. `stereo(\"anaglyph\")` chooses the mode.",
                Stereo::PARAMS,
            ),
            Self::Stage => (
                "stage",
                "Settings for a performance: the beat, the timing of changes, and OSC.",
                Stage::PARAMS,
            ),
            Self::Sound => (
                "sound",
                "The sound source for signals such as `level`, `bass` and `onset`.",
                Sound::PARAMS,
            ),
            Self::Cue => (
                "cue",
                "Code to run later, by key, MIDI or OSC: `cue(name, || { ... })`.",
                Cue::PARAMS,
            ),
            Self::Effects => (
                "effects",
                "Trails, feedback, and changes to the finished picture.",
                Effects::PARAMS,
            ),
            Self::Hatching => (
                "hatching",
                "Rows of strokes that lie on a surface and shade it.",
                Hatching::PARAMS,
            ),
            Self::Coherence => (
                "coherence",
                "How a brush's pattern is carried from frame to frame.",
                Coherence::PARAMS,
            ),
            Self::Lod => (
                "lod",
                "How a brush responds to size on screen, usually by closures of `size`.",
                Lod::PARAMS,
            ),
            Self::Focus => (
                "focus",
                "Keeps the detail around an object, a position or the camera, and lets the rest fall away.",
                Focus::PARAMS,
            ),
            Self::Camera => (
                "camera",
                "The camera. Mouse moves are added on top of these settings. Each `shot(name)` has the same settings.",
                Camera::PARAMS,
            ),
            Self::Light => (
                "light",
                "A directional or point light. The built-in light is \"key\".",
                Light::PARAMS,
            ),
            Self::Page => (
                "page",
                "The page behind the drawing. Its settings also work as plain calls: `paper(\"rough\")`.",
                Page::PARAMS,
            ),
        }
    }

    /// The group whose script call is `word`.
    pub fn called(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|group| group.call() == word)
    }

    /// The script call that selects this group's nodes, such as `brush`.
    pub fn call(self) -> &'static str {
        let (call, _, _) = self.declaration();
        call
    }

    pub fn help(self) -> &'static str {
        let (_, help, _) = self.declaration();
        help
    }

    pub fn params(self) -> &'static [Param] {
        let (_, _, params) = self.declaration();
        params
    }

    /// The index of the parameter with this name.
    pub fn index_of(self, param: &str) -> Option<usize> {
        self.params().iter().position(|known| known.name == param)
    }

    /// Whether the group's call takes a name. The others have just one node, except for the camera,
    /// whose named nodes `shot` selects.
    pub fn has_names(self) -> bool {
        !matches!(
            self,
            Self::Camera
                | Self::Focus
                | Self::Page
                | Self::Inspect
                | Self::Screen
                | Self::Stereo
                | Self::Stage
                | Self::Sound
                | Self::Effects
        )
    }
}
