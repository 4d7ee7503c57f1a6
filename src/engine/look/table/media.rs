//! The parameters of paint, paper and the page.

use super::*;

choices!(Shading { Flat = "flat", Smooth = "smooth", Textured = "textured", Toon = "toon", CoolWarm = "cool-warm" });
choices!(Follows { Light = "light", View = "view" });
choices!(Pattern {
    Rough = "rough", Smooth = "smooth", ColdPress = "cold-press", Laid = "laid", Canvas = "canvas", Rice = "rice",
    Slate = "slate", Grid = "grid", Dots = "dots"
});

/// The most basecoats on one surface.
pub const MAX_COATS: usize = 4;

parameters!(Basecoat in Basecoat {
    /// The kind of shading: one colour, an even gradient, the model's own colours, bands of tone, or Gooch's cool-to-warm.
    shading: Shading = ParamKind::Choice(Shading::WORDS),
    /// The coat's base colour. With false, the object's `color`, or no colour if the coat has a `ramp`.
    color: Option<Color> = ParamKind::ColorOrOff,
    /// Colours glazed over the base colour, from dark to lit. "toon" and "flat" shading step through them, and other kinds blend them.
    ramp: Option<Ramp> = ParamKind::Ramp,
    /// What the tones follow. With "view" they run from the outline to where the surface faces the eye.
    by: Follows = ParamKind::Choice(Follows::WORDS),
    /// Shifts the coat's tones as if the whole surface were this much darker.
    shift: f32 = number(&[0.0], -1.0, 1.0, ""),
    /// How much pigment the coat lays down.
    alpha: f32 = fraction(&[1.0]),
    /// How much the paper's grain roughens the edges between tones.
    bleed: f32 = fraction(&[0.03]),
    /// How unevenly the pigment pools, as in a wash. The blotches stay on the surface.
    mottle: f32 = fraction(&[0.0]),
    /// How much the paper's grain breaks up the pigment. Values over 1 sharpen the grain.
    grain: f32 = number(&[1.0], 0.0, 8.0, ""),
    /// The sheet that gives this coat its grain. With false, the page's sheet.
    paper: Option<Name> = ParamKind::Name(Group::Sheet),
});

parameters!(Sheet in Sheet {
    /// The kind of paper surface to generate.
    pattern: Pattern = ParamKind::Choice(Pattern::WORDS),
    /// A scan of paper, or a film, to use instead of `pattern`. Light areas are the peaks, and one pixel covers one point.
    picture: Option<PathBuf> = ParamKind::File,
    /// Enlarges the grain.
    scale: f32 = number(&[1.0], 0.1, 50.0, ""),
    /// Multiplies the difference between peaks and valleys.
    contrast: f32 = number(&[1.0], 0.0, 20.0, ""),
    /// Raises the whole surface, so that it catches more pigment.
    brightness: f32 = number(&[0.0], -1.0, 1.0, ""),
    /// How strongly the light shows the bumps on the page.
    relief: f32 = number(&[1.0], 0.0, 10.0, ""),
    /// How much lighter the peaks are than the valleys. A negative value makes the peaks darker.
    tone: f32 = number(&[0.0], -10.0, 10.0, ""),
    /// Whether the sheet moves and zooms with each object that is drawn on it. The grain keeps its size.
    pinned: bool = ParamKind::Flag(false),
});

parameters!(Page in Page {
    /// The brush for what you draw in the window. With false, the object's own brush for that kind of stroke.
    pen: Option<Name> = ParamKind::Name(Group::Brush),
    /// The colour of the page.
    background: Color = ParamKind::Color("white"),
    /// A picture, a film, a numbered sequence or "camera" over the background colour, cropped to fill the page.
    backdrop: Option<PathBuf> = ParamKind::File,
    /// Colours that are laid over the background, from the bottom of the picture to its top.
    sky: Option<Ramp> = ParamKind::Ramp,
    /// The paint of the sky and the background.
    sky_paint: Option<Name> = ParamKind::Name(Group::Paint),
    /// The width of a ragged border that paint leaves bare.
    margin: f32 = number(&[0.0], 0.0, 500.0, "points"),
    /// The sheet under strokes and surfaces. Called alone, `paper` also selects the sheet: `paper("laid").contrast(2)`.
    paper: Option<Name> = ParamKind::Name(Group::Sheet),
});

parameters!(HookParam in Param {
    /// A number that a shader hook reads as `params.NAME`, an `f32`.
    value: f32 = number(&[0.0], -ANY, ANY, "").example("0.5 + 0.5 * sine(1)"),
    /// A colour that a shader hook reads as `param_colors.NAME`, a `vec4f`.
    color: Color = ParamKind::Color("black"),
});
