//! The parameters of brushes, and of what they refer to.

use super::*;

choices!(Fit { Optimize = "optimize", Phase = "phase", Interpolate = "interpolate", Off = "off" });
choices!(Propagation { Epipolar = "epipolar", Closest = "closest" });
choices!(Cover { Trimmed = "trimmed", OneToOne = "one-to-one", Majority = "majority", Mixed = "mixed" });
choices!(Contours { All = "all", Stochastic = "stochastic" });
choices!(Visibility { Rays = "rays", IdImage = "id-image" });
choices!(Synthesis { Stamp = "stamp", Shuffle = "shuffle", Markov = "markov" });
choices!(Lay { Rows = "rows", Curvature = "curvature", Dots = "dots" });
choices!(ArcLength { OnScreen = "2d", InSpace = "3d" });
choices!(Input {
    Along = "along", Depth = "depth", Curvature = "curvature", Direction = "direction", Light = "light", Noise = "noise"
});

/// The names of the built-in brush textures.
pub const TEXTURES: &[&str] = &["double", "wash", "dry", "bristle", "ragged", "arrow"];

parameters!(Brush in Brush {
    /// Inherits, live, whatever this brush does not set itself.
    like: Option<Name> = ParamKind::Name(Group::Brush),
    /// The width of the stroke.
    width: f32 = number(&[2.0], 0.0, 400.0, "points"),
    /// The colour of the pigment.
    color: Color = ParamKind::Color("black"),
    /// How much pigment the stroke lays down.
    alpha: f32 = fraction(&[1.0]),
    /// The length over which each end narrows to a point.
    taper: f32 = number(&[0.0], 0.0, 2000.0, "points"),
    /// The length over which each end fades out.
    fade: f32 = number(&[0.0], 0.0, 2000.0, "points"),
    /// The length of one repeat of the pattern: wiggle, swell, dashes, texture, offsets and pieces.
    period: f32 = number(&[60.0], 1.0, 10000.0, "points"),
    /// The largest sideways offset.
    wiggle: f32 = number(&[0.0], 0.0, 200.0, "points"),
    /// How much the pressure swells and eases along the stroke.
    swell: f32 = fraction(&[0.0]),
    /// The pressure from the start of a stroke to its end.
    pressure: Option<Profile> = ParamKind::Profile { low: 0.0, high: 10.0 },
    /// How far the width and the alpha follow the pressure. Hatching lightens in the same proportion.
    response: [f64; 2] = several(&["width", "alpha"], &[1.0, 0.0], 0.0, 2.0),
    /// The share of each repeat that is inked, from its start. Below 1 the line is dashed.
    dash: f32 = fraction(&[1.0]),
    /// How many dashes, and copies of the texture, one repeat holds.
    dashes: f32 = number(&[1.0], 1.0, 255.0, ""),
    /// The share of the width over which the pigment fades to the edge.
    softness: f32 = fraction(&[0.0]),
    /// The pigment across and along the stroke. A picture runs from left to right, and one a pixel wide or high is a cross-section.
    texture: Option<BrushTexture> = ParamKind::Picture(TEXTURES),
    /// How much the paper's tooth breaks up the pigment. Over 1, the tooth is sharpened.
    grain: f32 = number(&[1.0], 0.0, 8.0, ""),
    /// The sheet whose tooth it meets. With false, the page's.
    paper: Option<Name> = ParamKind::Name(Group::Sheet),
    /// Examples of what is drawn in one repeat, in place of the plain line. `along` is in repeats, and `[]` lifts the pen.
    offsets: Option<PointLists> = ParamKind::Offsets,
    /// What each brush path draws: the first example, any one of them, or a new line made of them all.
    synthesis: Synthesis = ParamKind::Choice(Synthesis::WORDS),
    /// Squigglevision: redraws the line so many times a second. Randomness, from 0 to 1, upsets the order and the timing.
    squiggle: [f64; 2] = several(&["speed", "randomness"], &[0.0, 0.3], 0.0, 120.0),
    /// Draws each repeat as so many separate strokes, unless there are `offsets`. 0 is one unbroken line.
    pieces: f32 = number(&[0.0], 0.0, 64.0, ""),
    /// How far the ends of those pieces miss the line.
    stray: f32 = number(&[0.0], 0.0, 200.0, "points"),
    /// Pulls each piece straight, as a construction line. With no `pieces`, there is one for every 120 points of `period`.
    straighten: f32 = fraction(&[0.0]),
    /// How far each stroke runs on past its ends.
    overshoot: f32 = number(&[0.0], 0.0, 1000.0, "points"),
    /// Shorter lines fade, and at half this length they are gone.
    shortest: f32 = number(&[0.0], 0.0, 5000.0, "points"),
    /// What varies the stroke from place to place, in this order.
    modifiers: Vec<Name> = ParamKind::Names(Group::Modifier, 8),
    /// Brushes that draw the same lines first. Their own `under` and `over` are not drawn.
    under: Vec<Name> = ParamKind::Names(Group::Brush, 4),
    /// Brushes that draw the same lines afterwards.
    over: Vec<Name> = ParamKind::Names(Group::Brush, 4),
    /// Picks another wiggle, swell, noise and set of pieces.
    seed: f32 = number(&[0.0], 0.0, 1e6, ""),
    /// The weights that keep its pattern steady. With false, those of `coherence()`.
    coherence: Option<Name> = ParamKind::Name(Group::Coherence),
    /// How it responds to the object's size on screen. With false, as `lod()` says.
    lod: Option<Name> = ParamKind::Name(Group::Lod),
    /// From 0 to 1 its lines draw themselves on, and from 1 to 2 off again.
    reveal: f32 = number(&[1.0], 0.0, 2.0, ""),
});

parameters!(Modifier in Modifier {
    /// The input, from 0 to 1: start to end, near to far, straight to bent, along `angle` to across it, dark to lit, or noise.
    by: Input = ParamKind::Choice(Input::WORDS),
    /// The part of the input that the profiles are spread over.
    range: [f64; 2] = ParamKind::Numbers(Numbers { components: &["from", "to"], default: &[0.0, 1.0], low: -1000.0, high: 1000.0, unit: "", alone_sets: &[], example: "" }),
    /// For "direction": the edge of the nib, anticlockwise from horizontal.
    angle: f32 = number(&[45.0], -ANY, ANY, "degrees").example("30"),
    /// For "noise": the length from one high or low to the next.
    length: f32 = number(&[40.0], 1.0, 10000.0, "points"),
    /// Multiplies the width.
    width: Option<Profile> = ParamKind::Profile { low: 0.0, high: 20.0 },
    /// Multiplies the alpha.
    alpha: Option<Profile> = ParamKind::Profile { low: 0.0, high: 20.0 },
    /// Moves the stroke sideways, in points. On a silhouette, more is outwards.
    offset: Option<Profile> = ParamKind::Profile { low: -200.0, high: 200.0 },
    /// Takes the place of the brush's colour, as far as each colour's alpha says.
    color: Option<Ramp> = ParamKind::Ramp,
});

parameters!(Coherence in Coherence {
    /// How the pattern is fitted to the last frame's. "off" is plain arc length.
    fit: Fit = ParamKind::Choice(Fit::WORDS),
    /// How strongly the pattern keeps an even length on screen, rather than sticking to the model.
    scale: f32 = number(&[0.008], 0.0, 10000.0, ""),
    /// How strongly local stretching is smoothed out.
    bend: f32 = number(&[0.5], 0.0, 10000.0, ""),
    /// How strongly two patterns that meet on one line are drawn into one.
    heal: f32 = number(&[1.5], 0.0, 10000.0, ""),
    /// What is added to `scale` where a line moves by 600 points a second. It grows with the square of the speed.
    motion: f32 = number(&[0.0], 0.0, 10000.0, ""),
    /// How a place on the last frame's silhouette finds its place on this one's.
    propagate: Propagation = ParamKind::Choice(Propagation::WORDS),
    /// Whether that search goes in one direction only, once the nearest pixel has no line.
    accelerated: bool = ParamKind::Flag(false),
    /// How several patterns share one line.
    cover: Cover = ParamKind::Choice(Cover::WORDS),
    /// Finds every silhouette, or those through a few random faces and the last frame's.
    contours: Contours = ParamKind::Choice(Contours::WORDS),
    /// What decides where a line is hidden.
    visibility: Visibility = ParamKind::Choice(Visibility::WORDS),
});

parameters!(Lod in Lod {
    /// Multiplies the brush's width.
    width: f32 = number(&[1.0], 0.0, 1000.0, ""),
    /// Multiplies its alpha.
    alpha: f32 = number(&[1.0], 0.0, 1000.0, ""),
    /// Multiplies the wiggle, the offsets and the overshoot.
    offset: f32 = number(&[1.0], 0.0, 1000.0, ""),
    /// Multiplies the period of lines: `|size| size` keeps the number of repeats, and 1 their length.
    period: f32 = number(&[1.0], 0.001, 1000.0, ""),
    /// Whether `size` is taken at each place on a line, and not once for the object. It suits deep scenes.
    local: bool = ParamKind::Flag(false),
    /// Where the pattern is even on lines that are fixed to the model: on screen, or in space, so that it foreshortens.
    arc: ArcLength = ParamKind::Choice(ArcLength::WORDS),
});

parameters!(Hatching in Hatching {
    /// The brush of its strokes. With false, the defaults of `brush()`.
    brush: Option<Name> = ParamKind::Name(Group::Brush),
    /// Parallel rows, strokes that wrap around the form where it bends most, or stippling.
    lay: Lay = ParamKind::Choice(Lay::WORDS),
    /// The distance between strokes on screen.
    spacing: f32 = number(&[9.0], 2.0, 500.0, "points"),
    /// The direction of the first layer in the opening view, anticlockwise from horizontal.
    angle: f32 = number(&[45.0], -ANY, ANY, "degrees").example("60"),
    /// A fixed tone, in layers: 1 covers the object once. With false, the tone follows the light.
    tone: Option<f32> = number(&[], 0.0, 4.0, "layers"),
    /// The tone of the deepest shade, when it follows the light.
    layers: f32 = number(&[2.0], 0.0, 4.0, "layers"),
    /// The brightness from which the surface is left bare.
    highlight: f32 = fraction(&[0.8]),
    /// The turn from each layer to the next.
    cross: f32 = number(&[55.0], -ANY, ANY, "degrees").example("90"),
    /// The usual length of a stroke in the opening view.
    length: f32 = number(&[110.0], 10.0, 100000.0, "points"),
    /// How far strokes stray from their rows, as a share of the spacing.
    jitter: f32 = fraction(&[0.15]),
});

parameters!(SketchStyle in Sketch {
    /// The brush of its strokes. With false, the one that it was drawn with, or would be.
    brush: Option<Name> = ParamKind::Name(Group::Brush),
    /// Multiplies the width. 0 hides it.
    weight: f32 = number(&[1.0], 0.0, 100.0, ""),
    /// How far the width follows the object's size, where that is smaller than when it was drawn.
    shrink: f32 = fraction(&[0.9]),
    /// The same where it is larger.
    grow: f32 = fraction(&[0.1]),
    /// At 1 the strokes keep their width where the surface turns away, and at 0 they lie flat on it.
    upright: f32 = fraction(&[1.0]),
    /// As the object recedes, strokes that come closer than this fade, and the others widen. 0 keeps them all.
    thin: f32 = number(&[5.0], 0.0, 200.0, "points"),
    /// Whether it takes on its brush's wiggle, pieces and overshoot. With a brush that squiggles it always does.
    loose: bool = ParamKind::Flag(false),
    /// Spreads marks or tone over the whole surface, and what was drawn for lines over all of their kind on its object.
    spread: bool = ParamKind::Flag(false),
    /// Whether marks and tone thin out where the light falls.
    shaded: bool = ParamKind::Flag(false),
    /// Whether it moves round its object to stay on the side where it was drawn, as shade or a highlight would.
    mobile: bool = ParamKind::Flag(false),
    /// The first level of detail shows from this share of the size that it is meant for.
    smallest: f32 = number(&[0.1], 0.0, 1.0, ""),
    /// Whether each level of detail takes the place of the one before, instead of adding to it.
    replace: bool = ParamKind::Flag(false),
    /// How far past its threshold the size must go before a level comes or goes, as a share of that threshold.
    hysteresis: f32 = number(&[0.08], 0.0, 0.4, ""),
    /// How long a level takes to come or go.
    transition: f32 = number(&[0.5], 0.0, 60.0, "seconds"),
    /// The object that a script draws on, with `strokes` or with `over` and `offsets`.
    on: Option<Name> = ParamKind::Name(Group::Object),
    /// Strokes through these places, in the mesh's own units, and laid on its surface. `[]` starts another, and each list is a level.
    strokes: Option<PointLists> = ParamKind::Places,
    /// Whether those are structured hatching, which keeps its tone.
    structured: bool = ParamKind::Flag(false),
    /// The size that each of those levels is meant for. With false they double from 1.
    sizes: Option<Profile> = ParamKind::Profile { low: 0.01, high: 1000.0 },
    /// Draws over the crease, border or other fixed line that is nearest to this place, in the mesh's own units.
    over: Option<DVec3> = xyz(&[], "", &[]).example("1, 1, 0"),
    /// The strokes over that line. `along` runs from 0 at its start to 1 at its end, and `[]` lifts the pen.
    offsets: Option<PointLists> = ParamKind::Offsets,
});
