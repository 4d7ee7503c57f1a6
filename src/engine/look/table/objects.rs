//! The parameters of objects, their patches, the lights and the camera.

use super::*;

choices!(Up { Y = "y", Z = "z", X = "x", MinusY = "-y", MinusZ = "-z", MinusX = "-x" });
choices!(Axis { Y = "y", X = "x", Z = "z" });
choices!(Repeat { Loop = "loop", Once = "once", Bounce = "bounce" });
choices!(Transparency { Opaque = "opaque", Glass = "glass", Soft = "soft" });
choices!(Sides { Both = "both", Front = "front", Back = "back" });
choices!(Pivot { Centre = "centre", Origin = "origin" });
choices!(Ease { Smooth = "smooth", Linear = "linear", Step = "step" });

choices!(NamedView { Top = "top", Bottom = "bottom", Front = "front", Back = "back", Left = "left", Right = "right", Isometric = "isometric" });

impl NamedView {
    /// The azimuth and the elevation, in degrees.
    pub fn orbit(self) -> Vec2 {
        /// The elevation of a cube's diagonal: atan(1 / √2).
        const ISOMETRIC_ELEVATION: f32 = 35.264_39;
        Vec2::from(match self {
            Self::Top => [0.0, 90.0],
            Self::Bottom => [0.0, -90.0],
            Self::Front => [0.0, 0.0],
            Self::Back => [180.0, 0.0],
            Self::Left => [-90.0, 0.0],
            Self::Right => [90.0, 0.0],
            Self::Isometric => [45.0, ISOMETRIC_ELEVATION],
        })
    }
}

impl Sides {
    /// Whether these sides include the front of a face or, if not `is_front`, its back.
    pub fn includes(self, is_front: bool) -> bool {
        self == Self::Both || is_front == (self == Self::Front)
    }
}

parameters!(Object in Object {
    /// Makes the object a shape from code, or a built-in one.
    shape: Option<ObjectShape> = ParamKind::Shape(crate::engine::mesh::built_in::NAMES),
    /// Loads a model file, relative to the script or scene. In a sequence's name, a run of # stands for the frame number.
    model: Option<PathBuf> = ParamKind::File,
    /// Whether this is a group: a transform with no shape. `group(name)` turns this on.
    group: bool = ParamKind::Flag(false),
    /// How many teeth the shape "gear" has.
    teeth: f32 = number(&[crate::engine::mesh::built_in::DEFAULT_TEETH as f64], 6.0, 200.0, ""),
    /// The model's axis that points up. With false, "y". Called alone, `up("z")` sets the axis for all objects.
    up: Option<Up> = ParamKind::ChoiceOrOff(Up::WORDS),
    /// The animation to play, by name or number. Numbers start at 0 and wrap around. True plays all clips, and false none.
    clip: Option<ItemSelector> = ParamKind::ModelItem { of: ModelItemKind::Clip, starts_on: true },
    /// A second animation, which `blend` mixes in. With false, the model's rest pose.
    blend_clip: Option<ItemSelector> = ParamKind::ModelItem { of: ModelItemKind::Clip, starts_on: false },
    /// How much of `blend_clip` is mixed into the pose.
    blend: f64 = fraction(&[0.0]),
    /// What a clip does at its end.
    repeat: Repeat = ParamKind::Choice(Repeat::WORDS),
    /// How fast clips play.
    speed: f64 = number(&[1.0], -1000.0, 1000.0, ""),
    /// Sets the playback time of the clip. With false, the clip is at `time` times `speed`.
    scrub: Option<f64> = number(&[], -ANY, ANY, "seconds").example("1 + sine(0.25)"),
    /// Makes `count` copies in a row along X, `spacing` apart in the models' units.
    row: [f64; 2] = unbounded(&["count", "spacing"], &[1.0, 2.5]).example("5, 2.5"),
    /// Makes `count` copies in a ring around Y, each facing outwards.
    ring: [f64; 2] = unbounded(&["count", "radius"], &[1.0, 3.0]).example("8, 3"),
    /// Makes copies in a grid, with its columns along X, its rows along Y and its layers along Z.
    grid: [f64; 4] = unbounded(&["columns", "rows", "layers", "spacing"], &[1.0, 1.0, 1.0, 2.5]).example("5, 5, 1, 3"),
    /// Makes a copy at each place in a set, such as `along(curve, 20)`, `scatter(shape, 100)` or `flock(50)`.
    places: Option<Shape> = ParamKind::Places,
    /// Smooths the mesh by this many levels of Loop subdivision. Creases stay sharp.
    subdivide: f32 = number(&[0.0], 0.0, 6.0, "levels"),
    /// Edges that bend by more than this angle are creases. With false, the file's normals and the geometry decide.
    crease_angle: Option<f32> = number(&[], 1.0, 180.0, "degrees"),
    /// Crease and border edges join into one line if they turn by at most this angle. With false, wherever only two edges meet.
    chain_angle: Option<f32> = number(&[], 0.0, 180.0, "degrees"),
    /// Marks the edges on the shortest path through these positions, in the mesh's own units. `[]` starts another path.
    mark: Option<PointLists> = ParamKind::Positions,
    /// Smooths away the creases on the shortest path through these positions.
    unmark: Option<PointLists> = ParamKind::Positions,
    /// Glass shows what is behind it, and has a light outline. A soft sheet is only paint. With false, as in the model's file.
    transparency: Option<Transparency> = ParamKind::ChoiceOrOff(Transparency::WORDS),
    /// The sides from which faces are seen, and from which they hide and cast shadows. With false, as in the model's file.
    sides: Option<Sides> = ParamKind::ChoiceOrOff(Sides::WORDS),
    /// How much the paint of glass or of a soft sheet covers. With false, it follows the model's alpha.
    opacity: Option<f32> = fraction(&[]),
    /// Cuts faces away where their texture's alpha is below this. 0 keeps them whole. With false, as in the model's file.
    cutout: Option<f32> = fraction(&[]),
    /// Whether the object is in the scene. `.remove()` turns this off.
    present: bool = ParamKind::Flag(true),
    /// The point about which the object turns and scales: the centre of its bounding box, or the origin of its model or node.
    pivot: Pivot = ParamKind::Choice(Pivot::WORDS),
    /// Moves the object from its original position in the model.
    position: DVec3 = xyz(&[0.0; 3], "", &[]).example("2, 0, -1"),
    /// Turns the object about its pivot: around X, then Y, then Z. One number turns it around Y.
    rotation: [f64; 3] = xyz(&[0.0; 3], "degrees", &[false, true, false]).example("0, 45, 0"),
    /// Keeps the object turning about its pivot. One number spins it around Y.
    spin: [f64; 3] = xyz(&[0.0; 3], "degrees a second", &[false, true, false]).example("0, 30, 0"),
    /// Scales the object about its pivot. One number scales it evenly.
    scale: DVec3 = xyz(&[1.0; 3], "", &[true; 3]).example("1, 2, 1"),
    /// Puts the object under a group or another object, or on a node or a joint as "model/joint". It then moves with that parent.
    parent: Option<Name> = ParamKind::Anchor,
    /// The axis for `squash`, `twist`, `wave` and `bend`. The object's low end on this axis stays still.
    axis: Axis = ParamKind::Choice(Axis::WORDS),
    /// Shortens the object by this fraction, and widens it to keep its volume. A negative value stretches the object.
    squash: f32 = number(&[0.0], -10.0, 0.95, ""),
    /// Twists the object by turning its far end around `axis`.
    twist: f32 = number(&[0.0], -3600.0, 3600.0, "degrees"),
    /// Sends a sideways wave along the object. `height` is in radii, `length` in object lengths, and `phase` in waves.
    wave: [f64; 3] = unbounded(&["height", "length", "phase"], &[0.0, 1.0, 0.0]).example("0.1, 0.5, time"),
    /// Bends the object into an arc of `angle` degrees. `direction` is in degrees around `axis`; for "y", 0 is towards +X.
    bend: [f64; 2] = unbounded(&["angle", "direction"], &[0.0; 2]).example("60, 90"),
    /// Makes the surface lumpy. `height` and `size` are in radii, and the lumps drift as `phase` grows.
    noise: [f64; 3] = unbounded(&["height", "size", "phase"], &[0.0, 0.5, 0.0]).example("0.08, 0.4, time / 3"),
    /// Moves the surface outwards by a formula of `x`, `y` and `z`, in the model's units. Three formulas move it along the axes.
    displace: Vec<Formula> = ParamKind::Displacement,
    /// The brush for silhouettes.
    silhouette: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for the outer outline of the selection, taken as one figure. It is drawn without tapers, so that it is closed.
    outline: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for creases. With false, a crease on the outline is drawn as a silhouette.
    crease: Option<Name> = ParamKind::Name(Group::Brush),
    /// Whether the silhouette is also drawn over creases on the outline, even when creases have their own brush.
    whole_outline: bool = ParamKind::Flag(false),
    /// The brush for the open edges of the surface.
    border: Option<Name> = ParamKind::Name(Group::Brush),
    /// Whether an edge is drawn where another part continues the surface in the same plane, as between the tiles of a road.
    seams: bool = ParamKind::Flag(true),
    /// The brush for curves, and for the polylines in a model's file.
    polyline: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for the edges that `mark` picks.
    marked: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for the edges between materials or groups.
    patch_border: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for the lines where the object cuts through another object or through itself.
    intersection: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for suggestive contours: where a slight turn would show a silhouette.
    suggestive: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for the crests of rounded ridges.
    ridge: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for the floors of valleys.
    valley: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for apparent ridges: where the surface turns fastest, as the eye sees it.
    apparent_ridge: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for edges of colour: where the model's texture, vertex colours or materials change sharply.
    color_edge: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for the lines along which the camera's `section` cuts the object.
    section: Option<Name> = ParamKind::Name(Group::Brush),
    /// The flat colour of the faces that close the object where it is cut. With false, they have its `color` and basecoats.
    section_color: Option<Color> = ParamKind::ColorOrOff,
    /// The hatching on the faces that close the object where it is cut.
    section_hatch: Option<Name> = ParamKind::Name(Group::Hatching),
    /// Higher values show more of the faint suggestive contours, ridges, valleys and edges of colour.
    detail: f32 = number(&[1.0], 0.01, 100.0, ""),
    /// Below 1 the object loses its lesser lines and gets lighter. Above 1 it is simplified less, and at 2 it keeps every line.
    emphasis: f32 = number(&[1.0], 0.0, 2.0, ""),
    /// The brush that outlines shadows on the object. Uses the lights that have `shadows` on, or all lights if none has.
    shadow_outline: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for hidden lines. Makes the object see-through, but lines behind an opaque object stay hidden.
    hidden: Option<Name> = ParamKind::Name(Group::Brush),
    /// The hatching on the surface.
    hatch: Option<Name> = ParamKind::Name(Group::Hatching),
    /// The coats of paint under the strokes, listed from bottom to top.
    basecoat: Vec<Name> = ParamKind::Names(Group::Basecoat, MAX_COATS),
    /// Paints the colours of the basecoats, and shades them, as washes, in brush strokes or in dots.
    paint: Option<Name> = ParamKind::Name(Group::Paint),
    /// Whether the object shows nothing but the shadows that fall on it, as a ground does that is not drawn.
    shadows_only: bool = ParamKind::Flag(false),
    /// The basecoat's colour. The paper shows through a translucent colour.
    color: Color = ParamKind::Color("white"),
    /// How much of the model's own colours and textures is mixed into `color`. Setting `color` in a higher layer turns the tint off.
    tint: f32 = fraction(&[0.0]),
    /// A picture, a film, a numbered sequence or "camera" that the basecoat shows in place of its colour.
    picture: Option<PathBuf> = ParamKind::File,
    /// How far the surface ignores the light: at 1 it has no shade and no hatching from the light. With false, only the model's emissive and unlit materials do.
    unlit: Option<f32> = fraction(&[]),
    /// The colour that is glazed over the unlit side of a toon basecoat.
    shade: Color = ParamKind::Color("#4a557a50"),
    /// The number of tones in a toon basecoat.
    bands: f32 = number(&[2.0], 2.0, 16.0, ""),
});

// An object's parameters come in four runs. The first run belongs to a whole model only.

/// The first of the parameters that a model's parts have too.
pub const FIRST_PART_SETTING: &str = "subdivide";
/// The first of the parameters that place and deform an object.
pub const FIRST_TRANSFORM_SETTING: &str = "position";
/// The first of those that deform it.
pub const FIRST_DEFORMER_SETTING: &str = "axis";
/// The first of the parameters that say how an object is drawn.
pub const FIRST_OBJECT_STYLE: &str = "silhouette";

parameters!(PatchStyle in Patch {
    /// Whether the patch's faces are in the scene. `.remove()` turns this off.
    present: bool = ParamKind::Flag(true),
    /// Whether the patch is opaque, glass or a soft sheet.
    transparency: Option<Transparency> = ParamKind::ChoiceOrOff(Transparency::WORDS),
    /// The sides from which the patch's faces are seen.
    sides: Option<Sides> = ParamKind::ChoiceOrOff(Sides::WORDS),
    /// How much the patch's paint covers, if it is glass or a soft sheet.
    opacity: Option<f32> = fraction(&[]),
    /// Cuts the patch's faces away where their texture's alpha is below this. 0 keeps them whole.
    cutout: Option<f32> = fraction(&[]),
    /// The colour of the patch's faces. With false, any setting of a patch follows the object's setting.
    color: Option<Color> = ParamKind::ColorOrOff,
    /// The coats of paint on the patch.
    basecoat: Vec<Name> = ParamKind::Names(Group::Basecoat, MAX_COATS),
    /// How the patch's colours are painted.
    paint: Option<Name> = ParamKind::Name(Group::Paint),
    /// How far the patch ignores the light: at 1 it has no shade and no hatching from the light.
    unlit: Option<f32> = fraction(&[]),
    /// The hatching on the patch.
    hatch: Option<Name> = ParamKind::Name(Group::Hatching),
    /// The brush for silhouettes on the patch. Brushes cross-fade where a line leaves the patch.
    silhouette: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for the patch's creases.
    crease: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for the patch's open edges.
    border: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for the patch's suggestive contours.
    suggestive: Option<Name> = ParamKind::Name(Group::Brush),
});

parameters!(Light in Light {
    /// The direction that the light comes from. (0, 0) is from the camera, or from +Z for a fixed light.
    orbit: Vec2 = direction(&[-45.0, 40.0]).example("60, 30"),
    /// The light's brightness. 0 turns the light off.
    intensity: f32 = number(&[1.0], 0.0, 10.0, ""),
    /// Whether the light stays still in the scene, instead of moving with the camera.
    fixed: bool = ParamKind::Flag(false),
    /// Makes the light a point light at this position, in the models' units. Overrides `orbit`.
    position: Option<DVec3> = xyz(&[], "", &[]).example("2, 4, 3"),
    /// The distance at which a point light is half as bright. With false, the light does not weaken.
    reach: Option<f32> = number(&[], 0.001, 10000.0, "radii"),
    /// Whether the light casts shadows on basecoats and hatching.
    shadows: bool = ParamKind::Flag(false),
    /// Takes the position of a light in a model's file, instead of `orbit`. True uses all of the file's lights.
    from_model: Option<ItemSelector> = ParamKind::ModelItem { of: ModelItemKind::Light, starts_on: false },
});

parameters!(Camera in Camera {
    /// The camera's angles around the scene's centre. Y is up, and (0, 0) looks from +Z.
    orbit: Vec2 = direction(&[30.0, 15.0]).example("time * 20, 15"),
    /// The camera's distance from the scene's centre. With false, the camera frames the scene.
    distance: Option<f32> = number(&[], 0.01, 10000.0, "radii"),
    /// The vertical field of view.
    fov: f32 = number(&[35.0], 0.1, 170.0, "degrees"),
    /// Shifts the view right and up.
    pan: [f64; 2] = ParamKind::Numbers(Numbers { components: &["right", "up"], default: &[0.0; 2], low: -1000.0, high: 1000.0, unit: "radii", alone_sets: &[], example: "" }),
    /// The point that the camera looks at and orbits. With false, the scene's centre.
    target: Option<DVec3> = xyz(&[], "", &[]).example("0, 1, 0"),
    /// The camera's position, in the models' units. Overrides `orbit` and `distance`.
    position: Option<DVec3> = xyz(&[], "", &[]).example("0, 2, 8"),
    /// Cuts away all that is nearer to the camera than this, in the models' units. With false, next to nothing is cut, or what a file's camera cuts.
    near: Option<f64> = number(&[], 0.0, ANY, "").example("0.5"),
    /// Turns perspective off. The view keeps the height that the perspective view has at the target.
    orthographic: bool = ParamKind::Flag(false),
    /// The height of the view in the models' units. It turns perspective off.
    height: Option<f64> = number(&[], 1e-9, ANY, "").example("12"),
    /// A standard view without perspective. It overrides `orbit`, `position` and `from_model`.
    view: Option<NamedView> = ParamKind::ChoiceOrOff(NamedView::WORDS),
    /// Lens shift: moves the picture's frame right and up, without turning the camera.
    shift: [f64; 2] = ParamKind::Numbers(Numbers { components: &["right", "up"], default: &[0.0; 2], low: -10.0, high: 10.0, unit: "picture heights", alone_sets: &[], example: "" }),
    /// Keeps vertical edges upright, by levelling the camera and shifting its lens towards the target.
    upright: bool = ParamKind::Flag(false),
    /// Cuts the scene with a plane through the point p, in the models' units, and removes the side that n points to.
    section: Option<[f64; 6]> = ParamKind::Numbers(Numbers { components: &["px", "py", "pz", "nx", "ny", "nz"], default: &[], low: -ANY, high: ANY, unit: "", alone_sets: &[], example: "0, 1.2, 0, 0, 1, 0" }),
    /// Uses the position and lens of a camera in a model's file. True picks the first camera.
    from_model: Option<ItemSelector> = ParamKind::ModelItem { of: ModelItemKind::Camera, starts_on: false },
    /// Keeps the camera on an object, a group, a part or a joint. Radii are then its radii, and `position` and `target` are offsets from it.
    follow: Option<Name> = ParamKind::Anchor,
    /// Turns the camera anticlockwise about its line of sight, so that the picture turns clockwise.
    roll: f64 = number(&[0.0], -ANY, ANY, "degrees").example("10 * sine(0.2)"),
    /// The time at which the camera cuts to a shot. The latest shot that has started is in use.
    start: f64 = number(&[0.0], 0.0, ANY, "seconds").example("1.5"),
    /// Whether a shot is used at all. `.remove()` turns this off.
    present: bool = ParamKind::Flag(true),
});
