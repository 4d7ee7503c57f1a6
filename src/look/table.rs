//! Every parameter, declared once. Script calls, scene fields, completion, `:help` and the
//! reference page all come from here.

use std::path::PathBuf;

use glam::{DVec3, Vec2};

use super::param::{Choice, FromValue, Numbers, choices, parameters};
use super::{Color, Content, Kind, Moment, Name, Param, Pick, Setting, Style, Value};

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

/// Numbers of which the first may be given alone.
const fn deformer(parts: &'static [&'static str], default: &'static [f64]) -> Kind {
    let (alone_sets, _) = [true, false, false].split_at(parts.len());
    Kind::Numbers(Numbers { parts, default, low: -ANY, high: ANY, unit: "", alone_sets })
}

choices!(Fit { Optimize = "optimize", Phase = "phase", Interpolate = "interpolate", Off = "off" });
choices!(Propagation { Epipolar = "epipolar", Closest = "closest" });
choices!(Cover { Trimmed = "trimmed" });
choices!(Basecoat { Flat = "flat", Toon = "toon" });
choices!(Paper { Rough = "rough" });
choices!(Up { Y = "y", Z = "z", X = "x", MinusY = "-y", MinusZ = "-z", MinusX = "-x" });
choices!(Axis { Y = "y", X = "x", Z = "z" });
choices!(Repeat { Loop = "loop", Once = "once", Bounce = "bounce" });
choices!(Ease { Smooth = "smooth", Linear = "linear", Step = "step" });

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
    /// Makes the object a model, named relative to the file that says so. A run of # stands for the numbers of a sequence.
    model: Option<PathBuf> = Kind::File,
    /// How many teeth the shape "gear" has.
    teeth: f32 = number(&[crate::mesh::shapes::USUAL_TEETH as f64], 6.0, 200.0, ""),
    /// The model's axis that points up. With false it is "y". `up("z")` alone sets it for all objects.
    up: Option<Up> = Kind::ChoiceOrOff(Up::WORDS),
    /// The animation that plays. Numbers count from 0 and go round, true plays all at once, and false none.
    clip: Option<Pick> = Kind::Pick { of: Content::Clip, starts_on: true },
    /// A second animation, which `blend` mixes in. With false, the model's rest pose.
    blend_clip: Option<Pick> = Kind::Pick { of: Content::Clip, starts_on: false },
    /// The share of `blend_clip` in the pose.
    blend: f64 = share(&[0.0]),
    /// What a clip does at its end.
    repeat: Repeat = Kind::Choice(Repeat::WORDS),
    /// How fast clips play.
    speed: f64 = number(&[1.0], -1000.0, 1000.0, ""),
    /// The time in the clip. With false it is `time` times `speed`.
    scrub: Option<f64> = number(&[], -ANY, ANY, "seconds"),
    /// Levels of Loop subdivision, which keeps creases.
    subdivide: f32 = number(&[0.0], 0.0, 6.0, "levels"),
    /// Edges that bend by more than this are creases. With false it is 44, or 80 on a coarse mesh.
    crease_angle: Option<f32> = number(&[], 1.0, 180.0, "degrees"),
    /// Whether the object is in the scene. `.remove()` turns this off.
    present: bool = Kind::Flag(true),
    /// Moves the object from where its model has it.
    position: DVec3 = xyz(&[0.0; 3], "", &[]),
    /// Turns the object about its centre: around X, then Y, then Z. One number turns it around Y.
    rotation: [f64; 3] = xyz(&[0.0; 3], "degrees", &[false, true, false]),
    /// Keeps the object turning about its centre. One number spins it around Y.
    spin: [f64; 3] = xyz(&[0.0; 3], "degrees a second", &[false, true, false]),
    /// Scales the object about its centre. One number scales it evenly.
    scale: DVec3 = xyz(&[1.0; 3], "", &[true; 3]),
    /// The axis along which the deformers work. Its low end stays put.
    axis: Axis = Kind::Choice(Axis::WORDS),
    /// Shortens the object by this share and widens it, which keeps its volume. Below 0 it stretches.
    squash: f32 = number(&[0.0], -10.0, 0.95, ""),
    /// Turns the far end around the axis.
    twist: f32 = number(&[0.0], -3600.0, 3600.0, "degrees"),
    /// Sends a sideways wave along it. Its height is in radii, its length in the object's lengths, and its phase in waves.
    wave: [f64; 3] = deformer(&["height", "length", "phase"], &[0.0, 1.0, 0.0]),
    /// Bends it into an arc of so many degrees. The direction is in degrees around the axis; for "y", 0 is towards +X.
    bend: [f64; 2] = deformer(&["angle", "direction"], &[0.0; 2]),
    /// Makes it lumpy. Height and size are in radii, and the lumps drift as the phase grows.
    noise: [f64; 3] = deformer(&["height", "size", "phase"], &[0.0, 0.5, 0.0]),
    /// The brush for silhouettes.
    silhouette: Option<Name> = Kind::Name(Group::Brush),
    /// The brush for creases. With false, a crease on the outline is a silhouette.
    crease: Option<Name> = Kind::Name(Group::Brush),
    /// The brush for the open edges of the surface.
    border: Option<Name> = Kind::Name(Group::Brush),
    /// The brush for the polylines in a model's file.
    polyline: Option<Name> = Kind::Name(Group::Brush),
    /// The hatching on the surface.
    hatch: Option<Name> = Kind::Name(Group::Hatching),
    /// The paint under the strokes: one colour, or bands from `color` to `shade`.
    basecoat: Option<Basecoat> = Kind::ChoiceOrOff(Basecoat::WORDS),
    /// The basecoat's colour. The paper shows through a translucent one.
    color: Color = Kind::Color("white"),
    /// The share of the model's own colours and textures in `color`. A `color` from a higher layer turns it off.
    tint: f32 = share(&[0.0]),
    /// The colour that is glazed over a toon basecoat, away from the light.
    shade: Color = Kind::Color("#4a557a50"),
    /// The number of tones in a toon basecoat.
    bands: f32 = number(&[2.0], 2.0, 16.0, ""),
});

/// An object's parameters come in runs: those of a whole model, those that its parts have too,
/// those that place and deform it, and those that say how it is drawn.
pub const FIRST_PART_SETTING: &str = "subdivide";
pub const FIRST_PLACING: &str = "position";
pub const FIRST_OBJECT_STYLE: &str = "silhouette";

parameters!(Patch in Patch {
    /// The basecoat's colour on these faces. With false, as the object says.
    color: Option<Color> = Kind::ColorOrOff,
});

parameters!(Light in Light {
    /// Where the light comes from. (0, 0) is the camera, or +Z for a fixed light.
    orbit: Vec2 = direction(&[-45.0, 40.0]),
    /// Its brightness. 0 turns it off.
    intensity: f32 = number(&[1.0], 0.0, 10.0, ""),
    /// Whether it stays put in the scene, instead of moving with the camera.
    fixed: bool = Kind::Flag(false),
    /// Shines from where a light in a model's file does, instead of `orbit`. With true, from all of them.
    from_model: Option<Pick> = Kind::Pick { of: Content::Light, starts_on: false },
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
    /// The place that it looks at and orbits. With false, the scene's centre.
    target: Option<DVec3> = xyz(&[], "", &[]),
    /// Its place in the models' units, instead of `orbit` and `distance`.
    position: Option<DVec3> = xyz(&[], "", &[]),
    /// Whether it looks along parallel rays. The view is as high as it would be at the target.
    orthographic: bool = Kind::Flag(false),
    /// Looks through a camera in a model's file, with that camera's place and lens. True is the first.
    from_model: Option<Pick> = Kind::Pick { of: Content::Camera, starts_on: false },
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
    Patch,
    Brush,
    Hatching,
    Coherence,
    Lod,
    Camera,
    Light,
    Page,
}

impl Group {
    pub const ALL: [Self; 9] = [
        Self::Object,
        Self::Patch,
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
            Self::Object => (
                "object",
                "One object, or as \"model/part\" one part of a model. `all()` selects every object.",
                Object::PARAMS,
            ),
            Self::Patch => (
                "patch",
                "The faces of the models that have this material, or are in this OBJ group.",
                Patch::PARAMS,
            ),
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
