//! Cut-outs, glass, soft sheets and one-sided faces: in pixels, in SVG and in the trace.

use std::fs;
use std::path::Path;
use std::process::Command;

use glam::{Mat4, Vec2, Vec3, Vec3Swizzles, vec2, vec3};
use image::{Rgba, RgbaImage};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::seeing::render;
use crate::{inkloop, report_on, run};

const SIDE_PX: u32 = 300;
/// Plain lines over the models' own colours. The view is from +Z, and is 4 units high at z = 0.
const PLAIN: &str = r#"blank(); brush("pen").width(8).period(60);
    all().silhouette("pen").crease("pen").border("pen").basecoat("flat").tint(1);
    camera().position(0, 0, 10).target(0, 0, 0).fov(22.62);"#;
const HATCHED: &str = r#"brush("fine").width(8); hatching("h").brush("fine").spacing(24).tone(1);
    all().hatch("h");"#;
/// Shadows are black, and the light comes from the upper right.
const SHADOWED: &str = r#"all().basecoat("toon").shade("black");
    light("key").fixed(true).orbit(45, 0).shadows(true);"#;

const WHITE: [u8; 3] = [255; 3];
const BLACK: [u8; 3] = [0; 3];
const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

/// Four corners, anticlockwise as seen from the front, from the bottom left of its texture.
type Quad = [Vec3; 4];

/// A square that faces +Z.
fn card(centre: Vec3, half_side: f32) -> Quad {
    [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
        .map(|corner| centre + half_side * Vec2::from(corner).extend(0.0))
}

fn turned_over([a, b, c, d]: Quad) -> Quad {
    [a, d, c, b]
}

/// The faces of a cube around the origin, with their fronts outwards. The first faces +Z.
fn cube(half_side: f32) -> Vec<Quad> {
    let front = card(half_side * Vec3::Z, half_side);
    let mut faces = Vec::new();
    for face in [front, front.map(Vec3::yzx), front.map(Vec3::zxy)] {
        faces.extend([face, turned_over(face.map(|corner| -corner))]);
    }
    faces
}

fn inside_out(faces: Vec<Quad>) -> Vec<Quad> {
    faces.into_iter().map(turned_over).collect()
}

/// A one-sided material.
fn painted(name: &str, color: [u8; 3], alpha: f32) -> Value {
    let [red, green, blue] = color.map(|channel| f32::from(channel) / 255.0);
    json!({"name": name, "pbrMetallicRoughness": {"baseColorFactor": [red, green, blue, alpha]}})
}

fn with(mut material: Value, key: &str, value: Value) -> Value {
    material[key] = value;
    material
}

/// A white picture whose alpha is a function of the texture coordinates.
fn alpha_picture(side: u32, alpha: impl Fn(Vec2) -> f32) -> RgbaImage {
    RgbaImage::from_fn(side, side, |x, y| {
        let uv = (vec2(x as f32, y as f32) + 0.5) / side as f32;
        Rgba([255, 255, 255, (255.0 * alpha(uv)) as u8])
    })
}

/// On a card of side 2, an ellipse with the radii 0.5 and 0.9.
fn ellipse(uv: Vec2) -> f32 {
    f32::from(((uv - 0.5) / vec2(0.25, 0.45)).length() < 1.0)
}

/// A glTF file in a folder of its own, with a node for each mesh.
struct Diorama {
    folder: TempDir,
    root: Value,
}

impl Diorama {
    fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            root: json!({"asset": {"version": "2.0"}}),
        }
    }

    /// A red square of side 1.6, behind the origin.
    fn with_crate() -> Self {
        let mut scene = Self::new();
        scene.add(&[card(-0.01 * Vec3::Z, 0.8)], painted("crate", RED, 1.0));
        scene
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let mut items = self.root[list].as_array().cloned().unwrap_or_default();
        items.push(item);
        let index = items.len() - 1;
        self.root[list] = items.into();
        index
    }

    fn accessor(&mut self, kind: &str, count: usize, numbers: &[f32]) -> usize {
        let name = format!(
            "{}.bin",
            self.root["buffers"].as_array().map_or(0, Vec::len)
        );
        let bytes: &[u8] = bytemuck::cast_slice(numbers);
        fs::write(self.folder.path().join(&name), bytes).unwrap();
        let buffer = self.push("buffers", json!({"uri": name, "byteLength": bytes.len()}));
        let view = self.push(
            "bufferViews",
            json!({"buffer": buffer, "byteLength": bytes.len()}),
        );
        let accessor =
            json!({"bufferView": view, "componentType": 5126, "type": kind, "count": count});
        self.push("accessors", accessor)
    }

    /// An accessor with a value for each corner of the two triangles of each quad.
    fn attribute<const N: usize>(&mut self, quads: &[[[f32; N]; 4]]) -> usize {
        let corners = quads
            .iter()
            .flat_map(|quad| [0, 1, 2, 0, 2, 3].map(|i| quad[i]));
        let numbers: Vec<f32> = corners.flatten().collect();
        self.accessor(&format!("VEC{N}"), numbers.len() / N, &numbers)
    }

    fn primitive(&mut self, quads: &[Quad], material: Value) -> Value {
        let positions: Vec<_> = quads.iter().map(|quad| quad.map(Vec3::into)).collect();
        let uvs = vec![[[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]]; quads.len()];
        json!({
            "attributes": {"POSITION": self.attribute::<3>(&positions), "TEXCOORD_0": self.attribute(&uvs)},
            "material": self.push("materials", material),
        })
    }

    /// Adds a mesh and a node that is named after its material, and returns their index.
    fn add(&mut self, quads: &[Quad], material: Value) -> usize {
        let name = material["name"].clone();
        let primitive = self.primitive(quads, material);
        let mesh = self.push("meshes", json!({"primitives": [primitive]}));
        self.push("nodes", json!({"name": name, "mesh": mesh}))
    }

    /// A two-sided green material called "leaf", with this alpha.
    fn leaf(&mut self, mode: &str, picture: &RgbaImage) -> Value {
        picture.save(self.folder.path().join("leaf.png")).unwrap();
        let image = self.push("images", json!({"uri": "leaf.png"}));
        let texture = self.push("textures", json!({"source": image}));
        let mut material = with(painted("leaf", GREEN, 1.0), "alphaMode", mode.into());
        material["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": texture});
        with(material, "doubleSided", true.into())
    }

    fn write(&self) -> &Path {
        fs::write(self.folder.path().join("m.gltf"), self.root.to_string()).unwrap();
        self.folder.path()
    }

    fn shot(&self, code: &str) -> Shot {
        Shot::new(self.write(), "m.gltf", code)
    }
}

/// One frame, as the GPU draws it, as librsvg draws its SVG, and as its trace lists it.
struct Shot {
    pictures: [RgbaImage; 2],
    record: Value,
}

impl Shot {
    fn new(folder: &Path, model: &str, code: &str) -> Self {
        let size = format!("{SIDE_PX}x{SIDE_PX}");
        let arguments = [model, "-e", PLAIN, "-e", code, "--size", &size];
        let (pixels, record) = render(folder, &arguments).remove(0);
        inkloop(
            folder,
            &[&["render", "--out", "p.svg"], &arguments[..]].concat(),
        )
        .ok();
        run(Command::new("rsvg-convert")
            .args(["p.svg", "-o", "svg.png"])
            .current_dir(folder))
        .ok();
        let vectors = image::open(folder.join("svg.png")).unwrap().into_rgba8();
        Self {
            pictures: [pixels, vectors],
            record,
        }
    }

    fn project(&self, position: Vec3) -> Vec2 {
        let numbers = self.record["camera"]["view_projection"].clone();
        let clip = serde_json::from_value::<Mat4>(numbers).unwrap() * position.extend(1.0);
        (vec2(clip.x, -clip.y) / clip.w + 1.0) * SIDE_PX as f32 / 2.0
    }

    #[track_caller]
    fn assert_color(&self, position: Vec3, expected: [u8; 3]) {
        self.assert_color_within(position, expected, 12);
    }

    #[track_caller]
    fn assert_color_within(&self, position: Vec3, expected: [u8; 3], tolerance: u8) {
        let pixel = self.project(position).as_uvec2();
        for (picture, name) in self.pictures.iter().zip(["PNG", "SVG"]) {
            let color = picture[(pixel.x, pixel.y)];
            let is_near = (0..3).all(|i| color[i].abs_diff(expected[i]) <= tolerance);
            assert!(is_near, "the {name} has {color:?} at {position}");
        }
    }

    /// For each picture, the fraction of the square of 21 pixels around `position` that is ink.
    fn ink_around(&self, position: Vec3) -> [f32; 2] {
        let corner = self.project(position).as_uvec2() - 10;
        self.pictures.each_ref().map(|picture| {
            let square = image::imageops::crop_imm(picture, corner.x, corner.y, 21, 21).to_image();
            let darkness = |&Rgba([red, green, blue, _]): &Rgba<u8>| {
                1.0 - f32::from(red.max(green).max(blue)) / 255.0
            };
            square.pixels().map(darkness).sum::<f32>() / (21.0 * 21.0)
        })
    }

    /// The points in pixels of each path of the objects whose names end in `object`.
    fn paths(&self, object: &str) -> Vec<Vec<Vec2>> {
        let paths = self.record["paths"].as_array().unwrap().iter();
        paths
            .filter(|path| path["object"].as_str().unwrap().ends_with(object))
            .map(|path| serde_json::from_value(path["screen"].clone()).unwrap())
            .collect()
    }

    fn has_line_at(&self, position: Vec3) -> bool {
        let pixel = self.project(position);
        let is_near = |&[from, to]: &[Vec2; 2]| {
            let fraction = (pixel - from).dot(to - from) / from.distance_squared(to);
            pixel.distance(from.lerp(to, fraction.clamp(0.0, 1.0))) < 2.0
        };
        let paths = self.paths("");
        paths.iter().any(|path| path.array_windows().any(is_near))
    }
}

/// Checks an elliptical green leaf at the origin, in front of the red crate.
#[track_caller]
fn assert_leaf_before_crate(shot: &Shot) {
    shot.assert_color(Vec3::ZERO, GREEN);
    shot.assert_color(vec3(0.65, 0.5, 0.0), RED);
    shot.assert_color(vec3(0.92, 0.92, 0.0), WHITE);
    for degrees in (0..360).step_by(15) {
        let on_ellipse = Vec2::from_angle((degrees as f32).to_radians()) * vec2(0.5, 0.9);
        assert!(shot.has_line_at(on_ellipse.extend(0.0)), "{degrees}");
    }
    assert!(!shot.has_line_at(vec3(1.0, 0.0, 0.0)), "the card's edge");
    assert!(shot.has_line_at(vec3(0.8, 0.0, 0.0)), "the crate's edge");
    assert!(!shot.has_line_at(vec3(0.0, 0.8, 0.0)), "behind the leaf");
}

fn leaf_before_crate(mode: &str) -> Diorama {
    let mut scene = Diorama::with_crate();
    let leaf = scene.leaf(mode, &alpha_picture(128, ellipse));
    scene.add(&[card(0.05 * Vec3::Z, 1.0)], leaf);
    scene
}

#[test]
fn a_leaf_is_outlined_and_hides_by_its_cut_shape() {
    for mode in ["MASK", "BLEND"] {
        let scene = leaf_before_crate(mode);
        let shot = scene.shot("");
        assert_leaf_before_crate(&shot);
        assert_eq!(shot.paths("leaf").len(), 1, "one ring, with no seam in it");

        let report = report_on(scene.write(), &["m.gltf"]);
        let leaf = &report["objects"][1];
        assert_eq!(leaf["triangles"], 2, "as read");
        assert!((leaf["area"].as_f64().unwrap() - 4.0).abs() < 1e-6);
    }
    let opaque = leaf_before_crate("OPAQUE").shot("");
    opaque.assert_color(vec3(0.65, 0.5, 0.0), GREEN);
}

#[test]
fn cutting_follows_wrap_modes_and_texture_transforms() {
    // A ring with an island in its hole, and a band that runs off the picture's edges.
    let pattern = |uv: Vec2| {
        let radius = uv.distance(vec2(0.4, 0.35));
        radius < 0.08 || (0.18..0.3).contains(&radius) || (0.75..0.9).contains(&uv.y)
    };
    type Wrap = fn(f32) -> f32;
    let wraps: [(u32, Wrap); 3] = [
        (10497, |t| t.rem_euclid(1.0)),
        (33648, |t| 1.0 - (t.rem_euclid(2.0) - 1.0).abs()),
        (33071, |t| t.clamp(0.001, 0.999)),
    ];
    for (code, wrap) in wraps {
        let mut scene = Diorama::new();
        let mut leaf = scene.leaf("MASK", &alpha_picture(100, |uv| f32::from(pattern(uv))));
        let transform = json!({"offset": [1.5, -1.5], "scale": [-2.5, 2.5], "rotation": 0.3});
        leaf["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] =
            json!({"KHR_texture_transform": transform});
        scene.root["samplers"] = json!([{"wrapS": code, "wrapT": code}]);
        scene.root["textures"][0]["sampler"] = 0.into();
        scene.add(&[card(Vec3::ZERO, 1.9)], leaf);
        let shot = scene.shot("all().border(false);");

        let is_opaque = |position: Vec2| {
            let scaled = (position * vec2(1.0, -1.0) / 3.8 + 0.5) * vec2(-2.5, 2.5);
            pattern((Vec2::from_angle(-0.3).rotate(scaled) + vec2(1.5, -1.5)).map(wrap))
        };
        let mut counts = [0; 2];
        for index in 0..60 * 60 {
            let position = vec2((index % 60) as f32, (index / 60) as f32) * 0.06 - 1.77;
            let expected = is_opaque(position);
            let around = (0..8).map(|i| position + 0.04 * Vec2::from_angle(i as f32 * 0.785));
            if around.into_iter().all(|near| is_opaque(near) == expected) {
                let color = if expected { GREEN } else { WHITE };
                shot.assert_color_within(position.extend(0.0), color, 100);
                counts[usize::from(expected)] += 1;
            }
        }
        assert!(counts.iter().all(|&count| count > 50), "{counts:?}");
    }
}

#[test]
fn a_texture_that_wraps_leaves_no_strip_along_the_top_of_a_card() {
    let mut scene = Diorama::new();
    let grass = scene.leaf("MASK", &alpha_picture(32, |uv| f32::from(uv.y > 0.5)));
    scene.add(
        &[card(Vec3::ZERO, 1.0)],
        with(grass, "alphaCutoff", 0.2.into()),
    );
    let shot = scene.shot("");
    assert!(shot.has_line_at(Vec3::NEG_Y));
    assert!(shot.paths("").concat().iter().all(|point| point.y > 145.0));
}

#[test]
fn a_cut_out_follows_its_morph_targets_and_its_joints() {
    // Either one moves the card's top edge to the right by 1.
    for is_skinned in [false, true] {
        let mut scene = Diorama::new();
        let leaf = scene.leaf("MASK", &alpha_picture(128, ellipse));
        scene.add(&[card(Vec3::ZERO, 1.0)], leaf);
        if is_skinned {
            let [low, high] = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0]];
            let weights = scene.attribute(&[[low, low, high, high]]);
            let joints = scene.attribute(&[[high; 4]]);
            let attributes = &mut scene.root["meshes"][0]["primitives"][0]["attributes"];
            attributes["WEIGHTS_0"] = weights.into();
            attributes["JOINTS_0"] = joints.into();
            let still = scene.push("nodes", json!({}));
            let moved = scene.push("nodes", json!({"translation": [1, 0, 0]}));
            scene.root["skins"] = json!([{"joints": [still, moved]}]);
            scene.root["nodes"][0]["skin"] = 0.into();
        } else {
            let [low, high] = [[0.0; 3], [1.0, 0.0, 0.0]];
            let offsets = scene.attribute(&[[low, low, high, high]]);
            scene.root["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": offsets}]);
            scene.root["meshes"][0]["weights"] = json!([1]);
        }
        let shot = scene.shot("");
        for [x, y] in [[0.95, 0.9], [0.05, -0.9], [0.0, 0.0], [1.0, 0.0]] {
            assert!(shot.has_line_at(vec3(x, y, 0.0)), "{is_skinned} {x} {y}");
        }
        assert_eq!(shot.paths("").len(), 1);
    }
}

#[test]
fn an_alpha_with_endless_edges_is_painted_and_reported() {
    let mut scene = Diorama::with_crate();
    let mut gauze = scene.leaf("MASK", &alpha_picture(32, |uv| f32::from(uv.x < 0.5)));
    gauze["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] =
        json!({"KHR_texture_transform": {"scale": [1e7, 1e7]}});
    scene.add(&[card(Vec3::Z, 1.0)], gauze);
    let ran = inkloop(scene.write(), &["check", "m.gltf"]);
    assert!(
        ran.err.contains("\"leaf\" has too many edges"),
        "{}",
        ran.err
    );
    assert!(scene.shot("").has_line_at(vec3(0.8, 0.0, 0.0)));
}

#[test]
fn cut_outs_cast_their_shape_and_glass_casts_no_shadow() {
    let mut scene = Diorama::new();
    scene.add(&[card(Vec3::ZERO, 2.0)], painted("wall", WHITE, 1.0));
    let leaf = scene.leaf("MASK", &alpha_picture(128, ellipse));
    // Its shadow falls 2 to the left of it.
    scene.add(&[card(vec3(1.0, 0.0, 2.0), 1.0)], leaf);
    let outlined = format!(r#"{SHADOWED} all().shadow_outline("pen");"#);
    let shot = scene.shot(&outlined);
    shot.assert_color(vec3(-1.0, 0.0, 0.0), BLACK);
    shot.assert_color(vec3(-1.7, 0.7, 0.0), WHITE);
    assert!(shot.has_line_at(vec3(-1.5, 0.0, 0.0)));

    let shot = scene.shot(&format!(
        r#"{outlined} patch("leaf").transparency("glass");"#
    ));
    shot.assert_color(vec3(-1.0, 0.0, 0.0), WHITE);
    assert!(!shot.has_line_at(vec3(-1.5, 0.0, 0.0)));
}

/// Checks that the red crate shows through a blue pane whose right edge is at `edge`.
#[track_caller]
fn assert_crate_behind_glass(shot: &Shot, edge: Vec3) {
    shot.assert_color_within(Vec3::ZERO, [195, 0, 60], 40);
    shot.assert_color_within(vec3(1.1, 0.0, 0.0), [195, 195, 255], 40);
    assert!(shot.has_line_at(vec3(0.8, 0.0, 0.0)));
    assert!(shot.has_line_at(edge));
}

fn showcase(glass: Value) -> Diorama {
    let mut scene = Diorama::with_crate();
    scene.add(&cube(1.4), glass);
    scene
}

#[test]
fn glass_shows_what_is_behind_it_and_has_a_light_outline_and_no_hatching() {
    let blended = with(painted("glass", BLUE, 0.2), "alphaMode", "BLEND".into());
    let transmission = json!({"KHR_materials_transmission": {"transmissionFactor": 1}});
    let transmissive = with(painted("glass", BLUE, 1.0), "extensions", transmission);
    for glass in [blended, transmissive] {
        let scene = showcase(glass);
        let edge = vec3(1.4, 0.0, 1.4);
        assert_crate_behind_glass(&scene.shot(""), edge);

        let lines = scene.shot("all().basecoat(false);");
        let [light, full] = [edge, vec3(0.8, 0.0, 0.0)].map(|it| lines.ink_around(it));
        let hatched = scene.shot(&format!("all().basecoat(false); {HATCHED}"));
        for picture in 0..2 {
            assert!((0.3..0.7).contains(&(light[picture] / full[picture])));
            assert!(hatched.ink_around(Vec3::ZERO)[picture] > 0.15);
            assert!(hatched.ink_around(vec3(1.2, 0.0, 0.0))[picture] < 0.01);
        }
    }
}

#[test]
fn a_pane_that_is_welded_into_a_wall_is_outlined_and_not_hatched() {
    let mut scene = Diorama::new();
    scene.add(&[card(Vec3::NEG_X, 1.0)], painted("wall", RED, 1.0));
    let glass = with(painted("glass", WHITE, 0.2), "alphaMode", "BLEND".into());
    let pane = scene.primitive(&[card(Vec3::X, 1.0)], glass);
    let primitives = scene.root["meshes"][0]["primitives"].as_array_mut();
    primitives.unwrap().push(pane);
    let shot = scene.shot(HATCHED);
    assert!(shot.has_line_at(Vec3::ZERO));
    assert!(shot.ink_around(Vec3::NEG_X)[0] > 0.15);
    assert!(shot.ink_around(Vec3::X)[0] < 0.01);
}

#[test]
fn one_blended_material_can_hold_a_body_and_its_windows() {
    let mut scene = Diorama::with_crate();
    let atlas = alpha_picture(64, |uv| if uv.x < 0.5 { 1.0 } else { 0.2 });
    let material = scene.leaf("BLEND", &atlas);
    let cards = [-0.8, 0.8].map(|x| card(vec3(x, 0.0, 0.05), 0.5));
    scene.add(&cards, material);
    let uvs = [0.1, 0.6].map(|u| [[u, 1.0], [u + 0.3, 1.0], [u + 0.3, 0.0], [u, 0.0]]);
    let uvs = scene.attribute(&uvs);
    scene.root["meshes"][1]["primitives"][0]["attributes"]["TEXCOORD_0"] = uvs.into();
    let shot = scene.shot("");
    assert!(!shot.has_line_at(vec3(-0.8, 0.0, 0.0)));
    assert!(shot.has_line_at(vec3(0.8, 0.0, 0.0)));
    assert!(shot.has_line_at(vec3(1.3, 0.0, 0.05)));
}

#[test]
fn a_soft_sheet_is_only_paint() {
    // The alpha falls from 1 on the left to 0 on the right, in a texture or on the vertices.
    for is_textured in [true, false] {
        let mut scene = Diorama::with_crate();
        let material = if is_textured {
            scene.leaf("BLEND", &alpha_picture(64, |uv| 1.0 - uv.x))
        } else {
            with(painted("leaf", GREEN, 1.0), "alphaMode", "BLEND".into())
        };
        scene.add(&[card(0.05 * Vec3::Z, 1.5)], material);
        if !is_textured {
            let colors = scene.attribute(&[[1.0, 0.0, 0.0, 1.0].map(|it| [1.0, 1.0, 1.0, it])]);
            scene.root["meshes"][1]["primitives"][0]["attributes"]["COLOR_0"] = colors.into();
        }
        let shot = scene.shot("");
        assert!(shot.paths("leaf").is_empty());
        assert!(shot.has_line_at(vec3(-0.8, 0.0, 0.0)));
        shot.assert_color(Vec3::ZERO, [128, 128, 0]);
        shot.assert_color(vec3(-1.0, 1.2, 0.0), [42, 255, 42]);
    }
}

#[test]
fn a_painted_shadow_shows_on_the_floor_that_it_lies_in() {
    let mut scene = Diorama::with_crate();
    let blot = scene.leaf("BLEND", &alpha_picture(64, |uv| 1.0 - uv.x));
    scene.add(&[card(-0.01 * Vec3::Z, 0.6)], blot);
    for position in ["3, 2, 9", "-7, 3, 6"] {
        let shot = scene.shot(&format!("camera().position({position});"));
        for step in -5..=5 {
            shot.assert_color_within(vec3(0.0, 0.1 * step as f32, -0.01), [128, 128, 0], 20);
        }
    }
}

#[test]
fn an_inverted_hull_does_not_cover_its_figure() {
    for scale in [1, -1] {
        let mut scene = Diorama::new();
        scene.add(&cube(1.0), painted("figure", RED, 1.0));
        scene.add(&inside_out(cube(1.4)), painted("hull", BLUE, 1.0));
        for node in 0..2 {
            scene.root["nodes"][node]["scale"] = json!([scale, 1, 1]);
        }
        let shot = scene.shot("");
        shot.assert_color(Vec3::Z, RED);
        shot.assert_color(vec3(1.2, 0.0, 1.0), BLUE);
        assert!(shot.has_line_at(vec3(1.0, 0.0, 1.0)));
    }
}

#[test]
fn a_dollhouse_shows_its_room_through_the_near_walls_and_is_lit_through_them() {
    let mut scene = Diorama::new();
    scene.add(&inside_out(cube(1.0)), painted("room", WHITE, 1.0));
    scene.add(&cube(0.3), painted("table", RED, 1.0));
    let corner_view = "camera().position(5, 4, 8);";
    let shot = scene.shot(corner_view);
    shot.assert_color(vec3(0.0, 0.0, 0.3), RED);
    assert!(shot.has_line_at(vec3(0.0, -0.3, 0.3)), "the table");
    assert!(shot.has_line_at(vec3(-1.0, 0.7, -1.0)), "the far corner");
    assert!(shot.has_line_at(vec3(0.0, -1.0, 1.0)), "the floor's edge");
    assert!(!shot.has_line_at(vec3(1.0, -0.7, 1.0)), "the near corner");

    let lit = scene.shot(&format!("{corner_view} {SHADOWED}"));
    lit.assert_color(vec3(0.3, 0.7, -1.0), WHITE);
    lit.assert_color(vec3(-0.85, 0.0, -1.0), BLACK);

    // Only the far walls are hatched, so nothing is drawn over the table.
    let hatched = scene.shot(&format!(r#"{HATCHED} object("m/table").hatch(false);"#));
    assert!(hatched.ink_around(Vec3::ZERO).iter().all(|&ink| ink < 0.01));
    let on_far_wall = hatched.ink_around(vec3(0.65, 0.0, -1.0));
    assert!(on_far_wall.iter().all(|&ink| ink > 0.15));
}

#[test]
fn a_one_sided_sheet_is_gone_from_behind_unless_it_has_a_back() {
    let front = card(0.05 * Vec3::Z, 1.0);
    let mut scene = Diorama::with_crate();
    scene.add(&[turned_over(front)], painted("sheet", GREEN, 1.0));
    let shot = scene.shot("");
    shot.assert_color(Vec3::ZERO, RED);
    assert!(shot.paths("sheet").is_empty());

    // Repair merges faces that lie back to back, whichever diagonal each has.
    let [a, b, c, d] = front;
    for other_side in [front, [b, c, d, a]] {
        let mut scene = Diorama::with_crate();
        scene.add(
            &[turned_over(front), other_side],
            painted("sheet", GREEN, 1.0),
        );
        scene.shot("").assert_color(Vec3::ZERO, GREEN);
        let from_behind = scene.shot("camera().position(0, 0, -10);");
        from_behind.assert_color(Vec3::ZERO, GREEN);
    }
}

#[test]
fn a_one_sided_solid_keeps_its_hidden_lines() {
    let mut scene = Diorama::new();
    scene.add(&cube(1.0), painted("box", RED, 1.0));
    let far_edge = vec3(1.0, 0.0, -1.0);
    assert!(!scene.shot("").has_line_at(far_edge));
    assert!(scene.shot(r#"all().hidden("pen");"#).has_line_at(far_edge));
}

#[test]
fn scripts_override_the_material_of_an_object_or_of_a_patch() {
    let opaque = showcase(painted("glass", BLUE, 1.0));
    let leaf = leaf_before_crate("MASK");
    let uncut_leaf = leaf_before_crate("OPAQUE");
    for selector in [r#"object("m/NAME")"#, r#"patch("NAME")"#] {
        let shell = selector.replace("NAME", "glass");
        let glass = format!(r#"{shell}.transparency("glass")"#);
        assert_crate_behind_glass(&opaque.shot(&glass), vec3(1.4, 0.0, 1.4));
        let murky = opaque.shot(&format!("{glass}.opacity(0.75)"));
        murky.assert_color(Vec3::ZERO, [64, 0, 191]);
        let soft = opaque.shot(&format!(r#"{shell}.transparency("soft")"#));
        assert!(soft.paths("glass").is_empty());
        let cutaway = opaque.shot(&format!(r#"{shell}.sides("back")"#));
        cutaway.assert_color(Vec3::ZERO, RED);
        cutaway.assert_color(vec3(1.1, 0.0, 0.0), BLUE);

        let card = selector.replace("NAME", "leaf");
        let whole = leaf.shot(&format!("{card}.cutout(0)"));
        assert!(whole.has_line_at(Vec3::X) && whole.paths("crate").is_empty());
        assert_leaf_before_crate(&uncut_leaf.shot(&format!("{card}.cutout(0.5)")));
    }
    let glass = showcase(with(
        painted("glass", BLUE, 0.2),
        "alphaMode",
        "BLEND".into(),
    ));
    let solid = glass.shot(r#"patch("glass").transparency("opaque")"#);
    solid.assert_color(Vec3::ZERO, BLUE);
}

#[test]
fn an_mtl_file_gives_glass_and_cut_outs() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let mut obj = String::from("mtllib m.mtl\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n");
    let cards = [card(-0.01 * Vec3::Z, 0.8), card(0.05 * Vec3::Z, 1.0)];
    for (name, corners) in ["crate", "card"].into_iter().zip(cards) {
        for corner in corners {
            obj += &format!("v {} {} {}\n", corner.x, corner.y, corner.z);
        }
        obj += &format!("o {name}\nusemtl {name}\nf -4/1 -3/2 -2/3 -1/4\n");
    }
    write("m.obj", &obj);
    let picture = |name: &str, color: fn(u8) -> [u8; 4]| {
        let mut picture = alpha_picture(128, ellipse);
        for pixel in picture.pixels_mut() {
            *pixel = Rgba(color(pixel[3]));
        }
        picture.save(folder.path().join(name)).unwrap();
    };
    picture("leaf.png", |alpha| [0, 255, 0, alpha]);
    picture("grey.png", |alpha| [alpha, alpha, alpha, 255]);
    picture("green.png", |_| [0, 255, 0, 255]);
    picture("gloss.png", |_| [0, 255, 0, 0]);
    let shot = |card: &str| {
        write(
            "m.mtl",
            &format!("newmtl crate\nKd 1 0 0\nnewmtl card\nKd 0 1 0\n{card}\n"),
        );
        Shot::new(folder.path(), "m.obj", "")
    };

    for card in [
        "map_Kd leaf.png",
        "map_d grey.png",
        "map_Kd green.png\nmap_d grey.png",
        "map_Kd leaf.png\nmap_d leaf.png",
    ] {
        assert_leaf_before_crate(&shot(card));
    }
    for card in ["d 0.2", "Tr 0.8", "d -halo 0.2", "d 0"] {
        let glass = shot(card);
        glass.assert_color_within(Vec3::ZERO, [205, 50, 0], 25);
        assert!(glass.has_line_at(0.8 * Vec3::X) && glass.has_line_at(Vec3::X));
    }
    for card in ["d 1\nTr 0.8", "Tr 1", "d 0.95", "map_Kd gloss.png"] {
        shot(card).assert_color(Vec3::ZERO, GREEN);
    }
}
