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
    /// One colour, an even gradient, the model's own colours, bands of tone, or Gooch's cool-to-warm.
    shading: Shading = ParamKind::Choice(Shading::WORDS),
    /// The paint's colour. With false, the object's, or none if there is a `ramp`.
    color: Option<Color> = ParamKind::ColorOrOff,
    /// Colours that are glazed over that, from dark to lit. "toon" and "flat" step through them, and the others blend them.
    ramp: Option<Ramp> = ParamKind::Ramp,
    /// What the tones follow. With "view" they run from the outline to where the surface faces the eye.
    by: Follows = ParamKind::Choice(Follows::WORDS),
    /// Makes every place count as this much darker.
    shift: f32 = number(&[0.0], -1.0, 1.0, ""),
    /// How much pigment the coat lays down.
    alpha: f32 = fraction(&[1.0]),
    /// How far the paper's tooth roughens the edges between tones.
    bleed: f32 = fraction(&[0.03]),
    /// How unevenly the pigment pools, as in a wash. The blotches stay on the surface.
    mottle: f32 = fraction(&[0.0]),
    /// How much the paper's tooth breaks up the pigment. Over 1, the tooth is sharpened.
    grain: f32 = number(&[1.0], 0.0, 8.0, ""),
    /// The sheet whose tooth it meets. With false, the page's.
    paper: Option<Name> = ParamKind::Name(Group::Sheet),
});

parameters!(Sheet in Sheet {
    /// The generated surface.
    pattern: Pattern = ParamKind::Choice(Pattern::WORDS),
    /// A scan that takes the place of the pattern. Its light parts are the peaks, and a pixel is a point.
    picture: Option<PathBuf> = ParamKind::File,
    /// Enlarges the grain.
    scale: f32 = number(&[1.0], 0.1, 50.0, ""),
    /// Multiplies the difference between peaks and valleys.
    contrast: f32 = number(&[1.0], 0.0, 20.0, ""),
    /// Raises the whole surface, so that it catches more pigment.
    brightness: f32 = number(&[0.0], -1.0, 1.0, ""),
    /// How strongly the light shows the bumps on the page.
    relief: f32 = number(&[1.0], 0.0, 10.0, ""),
    /// How much lighter the peaks are than the valleys. Below 0 they are darker.
    tone: f32 = number(&[0.0], -10.0, 10.0, ""),
    /// Whether it moves and zooms with each object that is drawn on it. The grain keeps its size.
    pinned: bool = ParamKind::Flag(false),
});

parameters!(Page in Page {
    /// The brush for what you draw in the window. With false, the one that the object has for such strokes.
    pen: Option<Name> = ParamKind::Name(Group::Brush),
    /// The colour of the page.
    background: Color = ParamKind::Color("white"),
    /// A picture over that colour. It fills the page, and is cropped to fit.
    backdrop: Option<PathBuf> = ParamKind::File,
    /// The sheet under strokes and surfaces. Alone, the call selects that sheet: `paper("laid").contrast(2)`.
    paper: Option<Name> = ParamKind::Name(Group::Sheet),
});

parameters!(HookParam in Param {
    /// What a hook reads as `params.NAME`, an `f32`.
    value: f32 = number(&[0.0], -ANY, ANY, "").example("0.5 + 0.5 * sine(1)"),
    /// What a hook reads as `param_colors.NAME`, a `vec4f`.
    color: Color = ParamKind::Color("black"),
});
