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
    /// Another brush, which supplies every setting that this brush does not set. Later changes are inherited too.
    like: Option<Name> = ParamKind::Name(Group::Brush),
    /// The width of the stroke.
    width: f32 = number(&[2.0], 0.0, 400.0, "points"),
    /// The colour of the pigment.
    color: Color = ParamKind::Color("black"),
    /// How much of the colour of the surface under the stroke replaces `color`.
    tint: f32 = fraction(&[0.0]),
    /// Darkens the colour that `tint` takes from the surface. At 1 it is black.
    darken: f32 = fraction(&[0.0]),
    /// Turns the hue of the colour that `tint` takes from the surface. 120 takes red to green.
    hue: f64 = number(&[0.0], -ANY, ANY, "degrees").example("-20"),
    /// Multiplies the saturation of the colour that `tint` takes from the surface. At 0 it is grey.
    saturation: f32 = number(&[1.0], 0.0, 4.0, ""),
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
    /// How much the pressure rises and falls along the stroke.
    swell: f32 = fraction(&[0.0]),
    /// The pressure from the start of a stroke to its end.
    pressure: Option<Profile> = ParamKind::Profile { low: 0.0, high: 10.0 },
    /// How strongly the pressure affects the width and the alpha. Hatching lightens in the same proportion.
    response: [f64; 2] = several(&["width", "alpha"], &[1.0, 0.0], 0.0, 2.0),
    /// The fraction of each repeat that is inked, from the repeat's start. Below 1 the line is dashed.
    dash: f32 = fraction(&[1.0]),
    /// How many dashes, and copies of the texture, one repeat holds.
    dashes: f32 = number(&[1.0], 1.0, 255.0, ""),
    /// Softens the stroke's edges: the fraction of the width over which the pigment fades out.
    softness: f32 = fraction(&[0.0]),
    /// A texture for the pigment. A picture runs left to right along the stroke. A picture one pixel wide or high is a cross-section.
    texture: Option<BrushTexture> = ParamKind::Picture(TEXTURES),
    /// How much the paper's grain breaks up the pigment. Values over 1 sharpen the grain.
    grain: f32 = number(&[1.0], 0.0, 8.0, ""),
    /// The sheet that gives this brush its grain. With false, the page's sheet.
    paper: Option<Name> = ParamKind::Name(Group::Sheet),
    /// Lists of points that the pen follows in one repeat, in place of the plain line. `along` is in repeats, and `[]` lifts the pen.
    offsets: Option<PointLists> = ParamKind::Offsets,
    /// Which list of `offsets` each brush path draws: the first, a random one, or a new list made from all of them.
    synthesis: Synthesis = ParamKind::Choice(Synthesis::WORDS),
    /// Squigglevision: redraws the line `speed` times a second. `randomness`, from 0 to 1, varies the order and the timing.
    squiggle: [f64; 2] = several(&["speed", "randomness"], &[0.0, 0.3], 0.0, 120.0),
    /// Breaks each repeat into this many separate strokes, unless the brush has `offsets`. 0 draws an unbroken line.
    pieces: f32 = number(&[0.0], 0.0, 64.0, ""),
    /// How far the ends of the `pieces` miss the line.
    stray: f32 = number(&[0.0], 0.0, 200.0, "points"),
    /// Pulls each piece straight, like a construction line. If `pieces` is 0, there is one piece per 120 points of `period`.
    straighten: f32 = fraction(&[0.0]),
    /// How far each stroke runs on past its ends.
    overshoot: f32 = number(&[0.0], 0.0, 1000.0, "points"),
    /// Lines shorter than this length fade, and vanish at half this length.
    shortest: f32 = number(&[0.0], 0.0, 5000.0, "points"),
    /// How far lines merge and thin out where they crowd, from 0 to 1. Hatching with this brush gives way there.
    simplify: f32 = fraction(&[0.0]),
    /// The modifiers that vary the stroke along its length, applied in this order.
    modifiers: Vec<Name> = ParamKind::Names(Group::Modifier, 8),
    /// Brushes that draw the same lines underneath this brush. Their own `under` and `over` are ignored.
    under: Vec<Name> = ParamKind::Names(Group::Brush, 4),
    /// Brushes that draw the same lines on top of this brush.
    over: Vec<Name> = ParamKind::Names(Group::Brush, 4),
    /// Picks a different random wiggle, swell, noise and set of pieces.
    seed: f32 = number(&[0.0], 0.0, 1e6, ""),
    /// The named coherence settings that keep the brush's pattern steady. With false, `coherence()`.
    coherence: Option<Name> = ParamKind::Name(Group::Coherence),
    /// The level of detail: how the brush responds to the object's size on screen. With false, `lod()`.
    lod: Option<Name> = ParamKind::Name(Group::Lod),
    /// From 0 to 1, the brush's lines are gradually drawn. From 1 to 2, they are gradually removed.
    reveal: f32 = number(&[1.0], 0.0, 2.0, ""),
});

parameters!(Modifier in Modifier {
    /// The input, which runs from 0 to 1: start to end, near to far, straight to bent, along to across `angle`, dark to lit, or noise.
    by: Input = ParamKind::Choice(Input::WORDS),
    /// The range of the input that `width`, `alpha`, `offset` and `color` are spread over.
    range: [f64; 2] = ParamKind::Numbers(Numbers { components: &["from", "to"], default: &[0.0, 1.0], low: -1000.0, high: 1000.0, unit: "", alone_sets: &[], example: "" }),
    /// For `by("direction")`: the angle of the nib's edge, anticlockwise from horizontal.
    angle: f32 = number(&[45.0], -ANY, ANY, "degrees").example("30"),
    /// For `by("noise")`: the distance from one high or low of the noise to the next.
    length: f32 = number(&[40.0], 1.0, 10000.0, "points"),
    /// Multiplies the width.
    width: Option<Profile> = ParamKind::Profile { low: 0.0, high: 20.0 },
    /// Multiplies the alpha.
    alpha: Option<Profile> = ParamKind::Profile { low: 0.0, high: 20.0 },
    /// Moves the stroke sideways, in points. On a silhouette, positive is outwards.
    offset: Option<Profile> = ParamKind::Profile { low: -200.0, high: 200.0 },
    /// Colours that replace the brush's colour. Each colour's alpha sets how much it replaces.
    color: Option<Ramp> = ParamKind::Ramp,
});

parameters!(Coherence in Coherence {
    /// How the pattern is fitted to the previous frame's pattern. "off" uses plain arc length.
    fit: Fit = ParamKind::Choice(Fit::WORDS),
    /// How strongly the pattern keeps an even length on screen, rather than sticking to the model.
    scale: f32 = number(&[0.008], 0.0, 10000.0, ""),
    /// How strongly local stretching is smoothed out.
    bend: f32 = number(&[0.5], 0.0, 10000.0, ""),
    /// How strongly two patterns that meet on one line are pulled into step, so that they can merge.
    heal: f32 = number(&[1.5], 0.0, 10000.0, ""),
    /// Extra `scale` for a line that moves at 600 points a second. The extra grows with the square of the speed.
    motion: f32 = number(&[0.0], 0.0, 10000.0, ""),
    /// How a sample of the previous frame's silhouette finds its position on the new silhouette.
    propagate: Propagation = ParamKind::Choice(Propagation::WORDS),
    /// Whether a sample searches in one direction only, when the nearest pixel has no line.
    accelerated: bool = ParamKind::Flag(false),
    /// How several patterns share one line.
    cover: Cover = ParamKind::Choice(Cover::WORDS),
    /// "all" finds every silhouette. "stochastic" searches only from a few random faces and the previous frame's silhouettes.
    contours: Contours = ParamKind::Choice(Contours::WORDS),
    /// The method that finds the hidden parts of lines.
    visibility: Visibility = ParamKind::Choice(Visibility::WORDS),
});

parameters!(Lod in Lod {
    /// Multiplies the brush's width.
    width: f32 = number(&[1.0], 0.0, 1000.0, ""),
    /// Multiplies the brush's alpha.
    alpha: f32 = number(&[1.0], 0.0, 1000.0, ""),
    /// Multiplies the wiggle, the offsets and the overshoot.
    offset: f32 = number(&[1.0], 0.0, 1000.0, ""),
    /// Multiplies the period of lines. A closure that returns `size` keeps the number of repeats, and 1 keeps their length.
    period: f32 = number(&[1.0], 0.001, 1000.0, ""),
    /// Whether `size` is measured at each point of a line, instead of once for the object. Suits deep scenes.
    local: bool = ParamKind::Flag(false),
    /// For lines fixed to the model: "2d" spaces the pattern evenly on screen, and "3d" evenly in space, so that it foreshortens.
    arc: ArcLength = ParamKind::Choice(ArcLength::WORDS),
});

parameters!(Hatching in Hatching {
    /// The brush for the hatching's strokes. With false, the defaults of `brush()`.
    brush: Option<Name> = ParamKind::Name(Group::Brush),
    /// The layout: parallel rows, strokes that wrap around the form where it bends most, or stippled dots.
    lay: Lay = ParamKind::Choice(Lay::WORDS),
    /// The distance between strokes on screen.
    spacing: f32 = number(&[9.0], 2.0, 500.0, "points"),
    /// The direction of the first layer in the opening view, anticlockwise from horizontal.
    angle: f32 = number(&[45.0], -ANY, ANY, "degrees").example("60"),
    /// A fixed tone, in layers: 1 covers the object once. With false, the tone follows the light.
    tone: Option<f32> = number(&[], 0.0, 4.0, "layers"),
    /// A picture, a film, a numbered sequence or "camera" that fills the page, and gives the tone in place of the light.
    picture: Option<PathBuf> = ParamKind::File,
    /// The number of layers in the deepest shade, when the tone follows the light.
    layers: f32 = number(&[2.0], 0.0, 4.0, "layers"),
    /// The surface gets no hatching where it is at least this bright.
    highlight: f32 = fraction(&[0.8]),
    /// The angle between one layer and the next.
    cross: f32 = number(&[55.0], -ANY, ANY, "degrees").example("90"),
    /// The usual length of a stroke in the opening view. More than 1,000 counts as 1,000.
    length: f32 = number(&[110.0], 10.0, 100000.0, "points"),
    /// How far strokes stray from their rows, as a fraction of the spacing.
    jitter: f32 = fraction(&[0.15]),
});

parameters!(SketchStyle in Sketch {
    /// The brush for the sketch's strokes. With false, the brush that they were drawn with, or would be drawn with by hand.
    brush: Option<Name> = ParamKind::Name(Group::Brush),
    /// Multiplies the width of the strokes. 0 hides the sketch.
    weight: f32 = number(&[1.0], 0.0, 100.0, ""),
    /// How much the strokes narrow when the object is smaller on screen than when you drew them.
    shrink: f32 = fraction(&[0.9]),
    /// How much the strokes widen when the object is larger on screen than when you drew them.
    grow: f32 = fraction(&[0.1]),
    /// At 1, strokes keep their width where the surface turns away. At 0, they lie flat on the surface.
    upright: f32 = fraction(&[1.0]),
    /// As the object recedes, strokes closer together than this distance fade, and the rest widen. 0 keeps every stroke.
    thin: f32 = number(&[5.0], 0.0, 200.0, "points"),
    /// Whether the strokes get the brush's wiggle, pieces and overshoot. Always on if the brush has `squiggle`.
    loose: bool = ParamKind::Flag(false),
    /// Copies marks or tone over the whole surface. Strokes drawn over a line are copied to the object's other lines of that kind.
    spread: bool = ParamKind::Flag(false),
    /// Whether marks and tone thin out where the light falls.
    shaded: bool = ParamKind::Flag(false),
    /// Whether the sketch slides around its object to stay on the same side in the view, like shade or a highlight.
    mobile: bool = ParamKind::Flag(false),
    /// The first level of detail appears when the object reaches this fraction of the size that the level is meant for.
    smallest: f32 = number(&[0.1], 0.0, 1.0, ""),
    /// Whether each level of detail replaces the previous level, instead of adding to it.
    replace: bool = ParamKind::Flag(false),
    /// How far the size must pass a level's threshold before the level appears or disappears, as a fraction of the threshold.
    hysteresis: f32 = number(&[0.08], 0.0, 0.4, ""),
    /// How long a level of detail takes to appear or disappear.
    transition: f32 = number(&[0.5], 0.0, 60.0, "seconds"),
    /// The object that a script draws on, with `strokes` or with `over` and `offsets`.
    on: Option<Name> = ParamKind::Name(Group::Object),
    /// Surface strokes through these positions, in the mesh's own units. `[]` starts a new stroke. Each list is a level of detail.
    strokes: Option<PointLists> = ParamKind::Positions,
    /// Whether `strokes` are structured hatching, which looks equally dark at any distance.
    structured: bool = ParamKind::Flag(false),
    /// The object's size that each level of `strokes` is meant for. With false, 1, 2, 4 and so on.
    sizes: Option<Profile> = ParamKind::Profile { low: 0.01, high: 1000.0 },
    /// Draws over the crease, border or other fixed line nearest to this position, in the mesh's own units.
    over: Option<DVec3> = xyz(&[], "", &[]).example("1, 1, 0"),
    /// The strokes on the line that `over` picks. `along` runs from 0 to 1 along that line, and `[]` lifts the pen.
    offsets: Option<PointLists> = ParamKind::Offsets,
});
