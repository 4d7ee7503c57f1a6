//! Every parameter, declared once. Script calls, scene fields, completion, `:help` and the
//! reference page all come from here.

use std::path::PathBuf;

use glam::{Vec2, Vec3};

use super::param::{FromValue, Numbers, choices, parameters};
use super::{Color, Kind, Moment, Name, Param, Setting, Style, Value};

const ANY: f64 = 1e15;

const fn number(default: &'static [f64], low: f64, high: f64, unit: &'static str) -> Kind {
    Kind::Numbers(Numbers { parts: &["number"], default, low, high, unit, alone_sets: &[] })
}

const fn share(default: &'static [f64]) -> Kind {
    number(default, 0.0, 1.0, "")
}

const fn xyz(default: &'static [f64], unit: &'static str, alone_sets: &'static [bool]) -> Kind {
    Kind::Numbers(Numbers { parts: &["x", "y", "z"], default, low: -ANY, high: ANY, unit, alone_sets })
}

const fn direction(default: &'static [f64]) -> Kind {
    let parts = &["azimuth", "elevation"];
    Kind::Numbers(Numbers {
        parts,
        default,
        low: -ANY,
        high: ANY,
        unit: "degrees",
        alone_sets: &[true, false],
    })
}

choices!(Fit { Optimize = "optimize", Phase = "phase", Interpolate = "interpolate", Off = "off" });
choices!(Propagation { Epipolar = "epipolar", Closest = "closest" });
choices!(Cover { Trimmed = "trimmed" });
choices!(Basecoat { Flat = "flat", Toon = "toon" });
choices!(Paper { Rough = "rough" });

parameters!(Brush in Brush {
    /// Inherits, live, whatever this brush does not set itself.
    like: Option<Name> = Kind::Name(Group::Brush),
    /// The width of the stroke.
    width: f32 = number(&[2.0], 0.0, 400.0, "points"),
    /// The colour of the pigment.
    color: Color = Kind::Color("black"),
    /// How much pigment the stroke lays down.
    alpha: f32 = share(&[1.0]),
    /// The length over which each end narrows to a point.
    taper: f32 = number(&[0.0], 0.0, 2000.0, "points"),
    /// The length of one repeat of the wiggle, the pressure and the dashes.
    period: f32 = number(&[60.0], 1.0, 10000.0, "points"),
    /// The largest sideways offset.
    wiggle: f32 = number(&[0.0], 0.0, 200.0, "points"),
    /// How much the width swells and thins along the stroke.
    swell: f32 = share(&[0.0]),
    /// The share of each repeat that is inked, from its start. Below 1 the line is dashed.
    dash: f32 = share(&[1.0]),
    /// How many dashes one repeat holds.
    dashes: f32 = number(&[1.0], 1.0, 255.0, ""),
    /// The share of the width over which the pigment fades to the edge.
    softness: f32 = share(&[0.0]),
    /// How much the paper's tooth breaks up the pigment.
    grain: f32 = share(&[1.0]),
    /// Picks another wiggle and swell.
    seed: f32 = number(&[0.0], 0.0, 1e6, ""),
    /// The weights that keep its pattern steady. With false, those of `coherence()`.
    coherence: Option<Name> = Kind::Name(Group::Coherence),
    /// How it responds to the object's size on screen. With false, as `lod()` says.
    lod: Option<Name> = Kind::Name(Group::Lod),
});

parameters!(Coherence in Coherence {
    /// How the pattern is fitted to the last frame's. "off" is plain arc length.
    fit: Fit = Kind::Choice(Fit::WORDS),
    /// How strongly the pattern keeps an even length on screen, rather than sticking to the model.
    scale: f32 = number(&[0.008], 0.0, 10000.0, ""),
    /// How strongly local stretching is smoothed out.
    bend: f32 = number(&[0.5], 0.0, 10000.0, ""),
    /// How strongly two patterns that meet on one line are drawn into one.
    heal: f32 = number(&[1.5], 0.0, 10000.0, ""),
    /// How a place on the last frame's silhouette finds its place on this one's.
    propagate: Propagation = Kind::Choice(Propagation::WORDS),
    /// How several patterns share one line.
    cover: Cover = Kind::Choice(Cover::WORDS),
});

parameters!(Lod in Lod {
    /// Multiplies the brush's width.
    width: f32 = number(&[1.0], 0.0, 1000.0, ""),
    /// Multiplies the wiggle.
    offset: f32 = number(&[1.0], 0.0, 1000.0, ""),
    /// Multiplies the period of lines: `|size| size` keeps the number of repeats, and 1 their length.
    period: f32 = number(&[1.0], 0.001, 1000.0, ""),
});

parameters!(Hatching in Hatching {
    /// The brush of its strokes. With false, the defaults of `brush()`.
    brush: Option<Name> = Kind::Name(Group::Brush),
    /// The distance between strokes on screen.
    spacing: f32 = number(&[9.0], 2.0, 500.0, "points"),
    /// The direction of the first layer in the opening view, anticlockwise from horizontal.
    angle: f32 = number(&[45.0], -ANY, ANY, "degrees"),
    /// A fixed tone, in layers: 1 covers the object once. With false, the tone follows the light.
    tone: Option<f32> = number(&[], 0.0, 4.0, "layers"),
    /// The tone of the deepest shade, when it follows the light.
    layers: f32 = number(&[2.0], 0.0, 4.0, "layers"),
    /// The brightness from which the surface is left bare.
    highlight: f32 = share(&[0.8]),
    /// The turn from each layer to the next.
    cross: f32 = number(&[55.0], -ANY, ANY, "degrees"),
    /// The usual length of a stroke in the opening view.
    length: f32 = number(&[110.0], 10.0, 100000.0, "points"),
    /// How far strokes stray from their rows, as a share of the spacing.
    jitter: f32 = share(&[0.15]),
});

parameters!(Object in Object {
    /// Makes the object a generated shape.
    shape: Option<Name> = Kind::ChoiceOrOff(crate::mesh::shapes::NAMES),
    /// Makes the object a model, named relative to the file that says so.
    model: Option<PathBuf> = Kind::File,
    /// Levels of Loop subdivision, which keeps creases.
    subdivide: f32 = number(&[0.0], 0.0, 6.0, "levels"),
    /// Edges that bend by more than this are creases. With false it is 44, or 80 on a coarse mesh.
    crease_angle: Option<f32> = number(&[], 1.0, 180.0, "degrees"),
    /// Whether the object is in the scene. `.remove()` turns this off.
    present: bool = Kind::Flag(true),
    /// Moves the object from where its model has it.
    position: Vec3 = xyz(&[0.0; 3], "", &[]),
    /// Turns the object about its centre: around X, then Y, then Z. One number turns it around Y.
    rotation: [f64; 3] = xyz(&[0.0; 3], "degrees", &[false, true, false]),
    /// Keeps the object turning about its centre. One number spins it around Y.
    spin: [f64; 3] = xyz(&[0.0; 3], "degrees a second", &[false, true, false]),
    /// Scales the object about its centre. One number scales it evenly.
    scale: Vec3 = xyz(&[1.0; 3], "", &[true; 3]),
    /// The brush for silhouettes.
    silhouette: Option<Name> = Kind::Name(Group::Brush),
    /// The brush for creases. With false, a crease on the outline is a silhouette.
    crease: Option<Name> = Kind::Name(Group::Brush),
    /// The brush for the open edges of the surface.
    border: Option<Name> = Kind::Name(Group::Brush),
    /// The hatching on the surface.
    hatch: Option<Name> = Kind::Name(Group::Hatching),
    /// The paint under the strokes: one colour, or bands from `color` to `shade`.
    basecoat: Option<Basecoat> = Kind::ChoiceOrOff(Basecoat::WORDS),
    /// The basecoat's colour. The paper shows through a translucent one.
    color: Color = Kind::Color("white"),
    /// The colour that is glazed over a toon basecoat, away from the light.
    shade: Color = Kind::Color("#4a557a50"),
    /// The number of tones in a toon basecoat.
    bands: f32 = number(&[2.0], 2.0, 16.0, ""),
});

/// The first of an object's parameters that say how it is drawn, rather than what it is.
pub const FIRST_OBJECT_STYLE: &str = "silhouette";

parameters!(Light in Light {
    /// Where the light comes from. (0, 0) is the camera, or +Z for a fixed light.
    orbit: Vec2 = direction(&[-45.0, 40.0]),
    /// Its brightness. 0 turns it off.
    intensity: f32 = number(&[1.0], 0.0, 10.0, ""),
    /// Whether it stays put in the scene, instead of moving with the camera.
    fixed: bool = Kind::Flag(false),
});

parameters!(Camera in Camera {
    /// Its place around the scene's centre. Y is up, and (0, 0) looks from +Z.
    orbit: Vec2 = direction(&[30.0, 15.0]),
    /// Its distance from that centre. With false, it frames the scene.
    distance: Option<f32> = number(&[], 0.01, 10000.0, "radii"),
    /// The vertical field of view.
    fov: f32 = number(&[35.0], 0.1, 170.0, "degrees"),
    /// Shifts the view right and up.
    pan: [f64; 2] = Kind::Numbers(Numbers { parts: &["right", "up"], default: &[0.0; 2], low: -1000.0, high: 1000.0, unit: "radii", alone_sets: &[] }),
});

parameters!(Page in Page {
    /// The colour of the page.
    background: Color = Kind::Color("white"),
    /// The paper under strokes and surfaces.
    paper: Option<Paper> = Kind::ChoiceOrOff(Paper::WORDS),
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Object,
    Brush,
    Hatching,
    Coherence,
    Lod,
    Camera,
    Light,
    Page,
}

impl Group {
    pub const ALL: [Self; 8] = [
        Self::Object,
        Self::Brush,
        Self::Hatching,
        Self::Coherence,
        Self::Lod,
        Self::Camera,
        Self::Light,
        Self::Page,
    ];

    /// The script call that selects its nodes, what they are, and their parameters.
    fn declaration(self) -> (&'static str, &'static str, &'static [Param]) {
        match self {
            Self::Object => ("object", "One object. `all()` selects every one.", Object::PARAMS),
            Self::Brush => {
                ("brush", "A kind of stroke. A new name starts as a plain black line.", Brush::PARAMS)
            }
            Self::Hatching => {
                ("hatching", "Rows of strokes that lie on a surface and shade it.", Hatching::PARAMS)
            }
            Self::Coherence => {
                ("coherence", "How a brush's pattern is carried from frame to frame.", Coherence::PARAMS)
            }
            Self::Lod => {
                ("lod", "How a brush responds to size on screen, usually by closures of `size`.", Lod::PARAMS)
            }
            Self::Camera => ("camera", "The camera. The mouse adds an offset to it.", Camera::PARAMS),
            Self::Light => ("light", "A directional light. The built-in one is \"key\".", Light::PARAMS),
            Self::Page => (
                "page",
                "What everything is drawn on. Its calls also work alone: `paper(\"rough\")`.",
                Page::PARAMS,
            ),
        }
    }

    pub fn called(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|group| group.call() == word)
    }

    pub fn call(self) -> &'static str {
        self.declaration().0
    }

    pub fn help(self) -> &'static str {
        self.declaration().1
    }

    pub fn params(self) -> &'static [Param] {
        self.declaration().2
    }

    pub fn index_of(self, param: &str) -> Option<usize> {
        self.params().iter().position(|known| known.name == param)
    }

    pub fn has_names(self) -> bool {
        !matches!(self, Self::Camera | Self::Page)
    }
}
