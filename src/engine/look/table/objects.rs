//! The parameters of objects, their patches, the lights and the camera.

use super::*;

choices!(Up { Y = "y", Z = "z", X = "x", MinusY = "-y", MinusZ = "-z", MinusX = "-x" });
choices!(Axis { Y = "y", X = "x", Z = "z" });
choices!(Repeat { Loop = "loop", Once = "once", Bounce = "bounce" });
choices!(Ease { Smooth = "smooth", Linear = "linear", Step = "step" });

parameters!(Object in Object {
    /// Makes the object a generated shape.
    shape: Option<Name> = ParamKind::ChoiceOrOff(crate::engine::mesh::shapes::NAMES),
    /// Makes the object a model, named relative to the file that says so. A run of # stands for the numbers of a sequence.
    model: Option<PathBuf> = ParamKind::File,
    /// How many teeth the shape "gear" has.
    teeth: f32 = number(&[crate::engine::mesh::shapes::DEFAULT_TEETH as f64], 6.0, 200.0, ""),
    /// The model's axis that points up. With false it is "y". `up("z")` alone sets it for all objects.
    up: Option<Up> = ParamKind::ChoiceOrOff(Up::WORDS),
    /// The animation that plays. Numbers count from 0 and go round, true plays all at once, and false none.
    clip: Option<ItemSelector> = ParamKind::Pick { of: ModelItemKind::Clip, starts_on: true },
    /// A second animation, which `blend` mixes in. With false, the model's rest pose.
    blend_clip: Option<ItemSelector> = ParamKind::Pick { of: ModelItemKind::Clip, starts_on: false },
    /// The share of `blend_clip` in the pose.
    blend: f64 = fraction(&[0.0]),
    /// What a clip does at its end.
    repeat: Repeat = ParamKind::Choice(Repeat::WORDS),
    /// How fast clips play.
    speed: f64 = number(&[1.0], -1000.0, 1000.0, ""),
    /// The time in the clip. With false it is `time` times `speed`.
    scrub: Option<f64> = number(&[], -ANY, ANY, "seconds").example("1 + sine(0.25)"),
    /// Makes so many copies in a row along X, so far apart in the models' units.
    row: [f64; 2] = unbounded(&["count", "spacing"], &[1.0, 2.5]).example("5, 2.5"),
    /// Makes so many copies in a ring around Y, each facing outwards.
    ring: [f64; 2] = unbounded(&["count", "radius"], &[1.0, 3.0]).example("8, 3"),
    /// Makes copies in a grid, with its columns along X, its rows along Y and its layers along Z.
    grid: [f64; 4] = unbounded(&["columns", "rows", "layers", "spacing"], &[1.0, 1.0, 1.0, 2.5]).example("5, 5, 1, 3"),
    /// Levels of Loop subdivision, which keeps creases.
    subdivide: f32 = number(&[0.0], 0.0, 6.0, "levels"),
    /// Edges that bend by more than this are creases. With false it is 44, or 80 on a coarse mesh.
    crease_angle: Option<f32> = number(&[], 1.0, 180.0, "degrees"),
    /// Creases and borders are one line only through turns of up to this. With false, wherever just two edges meet.
    chain_angle: Option<f32> = number(&[], 0.0, 180.0, "degrees"),
    /// Marks the edges on the shortest way through these places, which are in the mesh's own units. `[]` starts another line.
    mark: Option<PointLists> = ParamKind::Places,
    /// Makes the creases on the shortest way through these places smooth.
    unmark: Option<PointLists> = ParamKind::Places,
    /// Whether the object is in the scene. `.remove()` turns this off.
    present: bool = ParamKind::Flag(true),
    /// Moves the object from where its model has it.
    position: DVec3 = xyz(&[0.0; 3], "", &[]).example("2, 0, -1"),
    /// Turns the object about its centre: around X, then Y, then Z. One number turns it around Y.
    rotation: [f64; 3] = xyz(&[0.0; 3], "degrees", &[false, true, false]).example("0, 45, 0"),
    /// Keeps the object turning about its centre. One number spins it around Y.
    spin: [f64; 3] = xyz(&[0.0; 3], "degrees a second", &[false, true, false]).example("0, 30, 0"),
    /// Scales the object about its centre. One number scales it evenly.
    scale: DVec3 = xyz(&[1.0; 3], "", &[true; 3]).example("1, 2, 1"),
    /// The axis along which the deformers work. Its low end stays put.
    axis: Axis = ParamKind::Choice(Axis::WORDS),
    /// Shortens the object by this share and widens it, which keeps its volume. Below 0 it stretches.
    squash: f32 = number(&[0.0], -10.0, 0.95, ""),
    /// Turns the far end around the axis.
    twist: f32 = number(&[0.0], -3600.0, 3600.0, "degrees"),
    /// Sends a sideways wave along it. Its height is in radii, its length in the object's lengths, and its phase in waves.
    wave: [f64; 3] = unbounded(&["height", "length", "phase"], &[0.0, 1.0, 0.0]).example("0.1, 0.5, time"),
    /// Bends it into an arc of so many degrees. The direction is in degrees around the axis; for "y", 0 is towards +X.
    bend: [f64; 2] = unbounded(&["angle", "direction"], &[0.0; 2]).example("60, 90"),
    /// Makes it lumpy. Height and size are in radii, and the lumps drift as the phase grows.
    noise: [f64; 3] = unbounded(&["height", "size", "phase"], &[0.0, 0.5, 0.0]).example("0.08, 0.4, time / 3"),
    /// The brush for silhouettes.
    silhouette: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for creases. With false, a crease on the outline is a silhouette.
    crease: Option<Name> = ParamKind::Name(Group::Brush),
    /// Whether the silhouette is drawn over the creases that lie on the outline, although they have a brush.
    whole_outline: bool = ParamKind::Flag(false),
    /// The brush for the open edges of the surface.
    border: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for the polylines in a model's file.
    polyline: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for the edges that `mark` picks.
    marked: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for the edges between materials or groups.
    patch_border: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for the lines where it cuts through other objects, or through itself.
    intersection: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for suggestive contours: where a slight turn would show a silhouette.
    suggestive: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for the crests of rounded ridges.
    ridge: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for the floors of valleys.
    valley: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for apparent ridges: where the surface turns fastest, as the eye sees it.
    apparent_ridge: Option<Name> = ParamKind::Name(Group::Brush),
    /// More shows fainter suggestive contours, ridges and valleys.
    detail: f32 = number(&[1.0], 0.01, 100.0, ""),
    /// The brush for the outlines of the shadows that fall on it, from the lights that cast them or else from all.
    shadow_outline: Option<Name> = ParamKind::Name(Group::Brush),
    /// Makes it see-through: this brush draws its hidden lines, unless an opaque object hides them.
    hidden: Option<Name> = ParamKind::Name(Group::Brush),
    /// The hatching on the surface.
    hatch: Option<Name> = ParamKind::Name(Group::Hatching),
    /// The coats of paint under the strokes, from the lowest up.
    basecoat: Vec<Name> = ParamKind::Names(Group::Basecoat, MAX_COATS),
    /// The basecoat's colour. The paper shows through a translucent one.
    color: Color = ParamKind::Color("white"),
    /// The share of the model's own colours and textures in `color`. A `color` from a higher layer turns it off.
    tint: f32 = fraction(&[0.0]),
    /// The colour that is glazed over a toon basecoat, away from the light.
    shade: Color = ParamKind::Color("#4a557a50"),
    /// The number of tones in a toon basecoat.
    bands: f32 = number(&[2.0], 2.0, 16.0, ""),
});

// An object's parameters come in four runs. The first run belongs to a whole model only.

/// The first of the parameters that a model's parts have too.
pub const FIRST_PART_SETTING: &str = "subdivide";
/// The first of the parameters that place and deform an object.
pub const FIRST_TRANSFORM_SETTING: &str = "position";
/// The first of the parameters that say how an object is drawn.
pub const FIRST_OBJECT_STYLE: &str = "silhouette";

parameters!(Patch in Patch {
    /// The colour of these faces. With false, this and each setting below is as the object says.
    color: Option<Color> = ParamKind::ColorOrOff,
    /// Their basecoats.
    basecoat: Vec<Name> = ParamKind::Names(Group::Basecoat, MAX_COATS),
    /// Their hatching.
    hatch: Option<Name> = ParamKind::Name(Group::Hatching),
    /// The brush for silhouettes while they run over these faces. Brushes fade into each other.
    silhouette: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for their creases.
    crease: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for their open edges.
    border: Option<Name> = ParamKind::Name(Group::Brush),
    /// The brush for their suggestive contours.
    suggestive: Option<Name> = ParamKind::Name(Group::Brush),
});

parameters!(Light in Light {
    /// Where the light comes from. (0, 0) is the camera, or +Z for a fixed light.
    orbit: Vec2 = direction(&[-45.0, 40.0]).example("60, 30"),
    /// Its brightness. 0 turns it off.
    intensity: f32 = number(&[1.0], 0.0, 10.0, ""),
    /// Whether it stays put in the scene, instead of moving with the camera.
    fixed: bool = ParamKind::Flag(false),
    /// Makes it a point light at this place, in the models' units, instead of `orbit`.
    position: Option<DVec3> = xyz(&[], "", &[]).example("2, 4, 3"),
    /// The distance at which a point light is half as bright. With false it does not weaken.
    reach: Option<f32> = number(&[], 0.001, 10000.0, "radii"),
    /// Whether it casts shadows, which basecoats and hatching follow.
    shadows: bool = ParamKind::Flag(false),
    /// Shines from where a light in a model's file does, instead of `orbit`. With true, from all of them.
    from_model: Option<ItemSelector> = ParamKind::Pick { of: ModelItemKind::Light, starts_on: false },
});

parameters!(Camera in Camera {
    /// Its place around the scene's centre. Y is up, and (0, 0) looks from +Z.
    orbit: Vec2 = direction(&[30.0, 15.0]).example("time * 20, 15"),
    /// Its distance from that centre. With false, it frames the scene.
    distance: Option<f32> = number(&[], 0.01, 10000.0, "radii"),
    /// The vertical field of view.
    fov: f32 = number(&[35.0], 0.1, 170.0, "degrees"),
    /// Shifts the view right and up.
    pan: [f64; 2] = ParamKind::Numbers(Numbers { components: &["right", "up"], default: &[0.0; 2], low: -1000.0, high: 1000.0, unit: "radii", alone_sets: &[], example: "" }),
    /// The place that it looks at and orbits. With false, the scene's centre.
    target: Option<DVec3> = xyz(&[], "", &[]).example("0, 1, 0"),
    /// Its place in the models' units, instead of `orbit` and `distance`.
    position: Option<DVec3> = xyz(&[], "", &[]).example("0, 2, 8"),
    /// Whether it looks along parallel rays. The view is as high as it would be at the target.
    orthographic: bool = ParamKind::Flag(false),
    /// Looks through a camera in a model's file, with that camera's place and lens. True is the first.
    from_model: Option<ItemSelector> = ParamKind::Pick { of: ModelItemKind::Camera, starts_on: false },
});
