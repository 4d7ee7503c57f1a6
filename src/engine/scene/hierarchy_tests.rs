//! Selections, groups, parents, and the camera that follows them.

use std::cell::RefCell;
use std::path::PathBuf;

use glam::{DVec3, Vec3, dvec3};
use serde_json::json;
use tempfile::TempDir;

use super::{CameraOffset, PosedScene, aim};
use crate::assets::import::test_models::GltfBuilder;
use crate::engine::look::{self, Group, LookNode, Moment};
use crate::engine::mesh::Geometry;
use crate::session::{Session, SessionCommand};
use crate::testing::session;

/// A tetrahedron whose box runs from −1 to 1, so its centre is the origin and its radius is √3.
fn tetrahedron() -> Geometry {
    let corners = [[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]];
    Geometry {
        positions: corners.map(|it| DVec3::from(it.map(f64::from))).into(),
        corners: vec![[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]],
        ..Geometry::default()
    }
}

/// Two trees in a park, a house with a roof, and a hook that a clip moves along X at 4 a second.
fn town() -> GltfBuilder {
    let mut file = GltfBuilder::of(&tetrahedron());
    file.json["nodes"] = json!([
        {"name": "park", "children": [1, 2], "translation": [10, 0, 0]},
        {"name": "oak tree", "mesh": 0},
        {"name": "elm tree", "mesh": 0, "translation": [4, 0, 0]},
        {"name": "house", "mesh": 0, "children": [4]},
        {"name": "roof*", "mesh": 0, "translation": [0, 2, 0]},
        {"name": "roof2", "mesh": 0, "translation": [0, 0, -5]},
        {"name": "hook"},
    ]);
    let path = [0.0, 0.0, 0.0, 8.0, 0.0, 0.0];
    file.animate("slide", (6, "translation"), "LINEAR", &path);
    file
}

/// A session on generated files.
struct Stage {
    session: Session,
    files: Vec<PathBuf>,
    folder: TempDir,
}

impl Stage {
    fn of_files(files: &[(&str, &[u8])], opened: usize, code: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut paths = Vec::new();
        for (name, content) in files {
            paths.push(folder.path().join(name));
            std::fs::write(folder.path().join(name), content).unwrap();
        }
        paths.truncate(opened);
        Self {
            session: session(&paths, code),
            files: paths,
            folder,
        }
    }

    /// The town, and a tetrahedron called "prop".
    fn new(code: &str) -> Self {
        let prop = GltfBuilder::of(&tetrahedron()).glb();
        Self::of_files(&[("town.glb", &town().glb()), ("prop.glb", &prop)], 2, code)
    }

    #[track_caller]
    fn run(&mut self, code: &str) {
        if let Err(errors) = self.session.evaluate(code, 0.0) {
            panic!("{}", errors[0]);
        }
    }

    fn names(&self) -> Vec<String> {
        let show = self.session.show();
        let objects = show.scene.objects.iter();
        objects.map(|object| object.name.to_string()).collect()
    }

    fn detail(&self, name: &str) -> f32 {
        let errors = RefCell::default();
        let show = self.session.show();
        let moment = Moment::new(0.0, &errors);
        let settings: look::Object = show.look.read(Some(&name.into()), moment);
        settings.detail
    }

    fn centre(&self, name: &str, time: f64) -> DVec3 {
        let errors = RefCell::default();
        let show = self.session.show();
        let posed = PosedScene::new(&show.scene, &show.look, Moment::new(time, &errors));
        let object = show.scene.objects.iter().find(|it| *it.name == *name);
        let (instance, part) = object.unwrap().indices;
        posed.poses[instance][part].world_from_mesh.translation
    }

    /// The camera's position and target in the world, and its right-hand direction.
    fn camera(&self, time: f64) -> [DVec3; 3] {
        let errors = RefCell::default();
        let moment = Moment::new(time, &errors);
        let show = self.session.show();
        let posed = PosedScene::new(&show.scene, &show.look, moment);
        let bounds = show.scene.bounds;
        let settings = show.look.camera(moment);
        let aim = aim(&settings, &posed, bounds, CameraOffset::default(), 1.0);
        let in_world = |it: Vec3| bounds.sphere.world_from_unit().transform_point3(it.into());
        let right = (aim.rotation * Vec3::X).into();
        [in_world(aim.eye.position()), in_world(aim.target), right]
    }
}

#[track_caller]
fn assert_near(found: DVec3, expected: DVec3) {
    assert!(found.distance(expected) < 1e-3, "{found} is not {expected}");
}

#[test]
fn nodes_patterns_and_lists_select_their_parts() {
    let mut stage = Stage::new("");
    let all = stage.names();
    for (selector, expected) in [
        (r#""town/park""#, &["town/oak tree", "town/elm tree"][..]),
        (r#""town/house""#, &["town/house", "town/roof*"]),
        (r#""*/??? tree""#, &["town/oak tree", "town/elm tree"]),
        (r#""town/roof*""#, &["town/roof*"]),
        (r#"["town/e*", "prop"]"#, &["prop", "town/elm tree"]),
    ] {
        stage.run(&format!("object({selector}).remove()"));
        let mut removed = all.clone();
        let left = stage.names();
        removed.retain(|name| !left.contains(name));
        assert_eq!(removed, expected, "{selector}");
        stage.run(&format!("object({selector}).reset()"));
        assert_eq!(stage.names(), all);
    }
}

#[test]
fn the_most_specific_selector_wins_and_then_the_later_call() {
    let mut stage = Stage::new(r#"group("set"); object("town").parent("set")"#);
    let oak = "town/oak tree";
    assert_eq!(
        stage.session.show().look.selector_of(&oak.into(), "detail"),
        None
    );
    // Each call is made in turn, and each is reset in turn to reveal the next.
    let by_rank = [
        r#"object("town/oak tree")"#,
        r#"object(["prop", "town/oak tree"])"#,
        r#"object("town/park")"#,
        r#"object("town/*tree")"#,
        r#"object("town")"#,
        r#"object("t*")"#,
        r#"object("set")"#,
        "all()",
    ];
    for rank in [0, 3, 2, 1, 4, 5, 6, 7] {
        stage.run(&format!("{}.detail({})", by_rank[rank], rank + 2));
    }
    for (rank, selector) in by_rank.into_iter().enumerate() {
        assert_eq!(stage.detail(oak), (rank + 2) as f32);
        let show = stage.session.show();
        let winner = show.look.selector_of(&oak.into(), "detail").unwrap();
        assert_eq!(winner.to_string(), selector);
        assert_eq!(show.look.is_group(winner), rank == 6);
        stage.run(&format!(r#"{selector}.reset("detail")"#));
    }
}

#[test]
fn a_node_turns_as_one_and_each_match_of_a_pattern_by_itself() {
    let mut stage = Stage::new(r#"object("town/park").rotation(90)"#);
    assert_near(stage.centre("town/oak tree", 0.0), dvec3(12.0, 0.0, 2.0));
    assert_near(stage.centre("town/elm tree", 0.0), dvec3(12.0, 0.0, -2.0));
    stage.run(r#"object("town/park").pivot("origin")"#);
    assert_near(stage.centre("town/elm tree", 0.0), dvec3(10.0, 0.0, -4.0));
    stage.run(r#"object("town/park").reset(); object("town/*tree").rotation(90)"#);
    assert_near(stage.centre("town/elm tree", 0.0), dvec3(14.0, 0.0, 0.0));
    // The pattern matches the park and its trees, and moves them only once.
    stage.run(r#"object("town/*").position(0, 1, 0)"#);
    assert_near(stage.centre("town/elm tree", 0.0), dvec3(14.0, 1.0, 0.0));
    stage.run(r#"object("town").pivot("origin").scale(2)"#);
    assert_near(stage.centre("town/elm tree", 0.0), dvec3(28.0, 2.0, 0.0));
}

#[test]
fn children_move_with_groups_objects_and_animated_nodes() {
    let mut stage = Stage::new(
        r#"group("outer").position(0, 5, 0); group("inner").parent("outer").rotation(90);
           object("prop").position(1, 0, 0).parent("inner")"#,
    );
    assert_near(stage.centre("prop", 0.0), dvec3(0.0, 5.0, -1.0));
    stage.run(r#"object("town").position(0, 0, 3).parent("outer"); object("prop").parent("town")"#);
    assert_near(stage.centre("prop", 0.0), dvec3(1.0, 5.0, 3.0));
    stage.run(r#"object("prop").parent("town/hook"); object("town/e*").parent("town/hook")"#);
    assert_near(stage.centre("prop", 0.5), dvec3(3.0, 5.0, 3.0));
    assert_near(stage.centre("town/elm tree", 0.5), dvec3(6.0, 5.0, 3.0));
    stage.run(r#"add("cube").parent("inner"); group("outer").remove()"#);
    assert_eq!(stage.names(), [""; 0]);
}

#[test]
fn mistakes_are_refused_with_what_there_is() {
    let mut stage = Stage::new(r#"group("a"); group("b").parent("a")"#);
    for (code, expected) in [
        (
            r#"object("town/*bush").remove()"#,
            "there are: town/park, town/house",
        ),
        (
            r#"object(["prop", "x*"]).remove()"#,
            r#"no object matches "x*""#,
        ),
        (r#"object([]).remove()"#, "a list must have"),
        (r#"object("town/hook").remove()"#, "no separate part"),
        (r#"object("town/*tree").row(2)"#, "belongs to a whole model"),
        (r#"patch("Gl*").remove()"#, "no material or group matches"),
        (r#"group("a").parent("b")"#, "form a cycle"),
        (r#"object("town").parent("town/hook")"#, "form a cycle"),
        (
            r#"object("prop").parent("town/hok")"#,
            "did you mean `town/hook`",
        ),
        (
            r#"camera().follow("nobody")"#,
            r#"no object is named "nobody""#,
        ),
        (r#"group("prop")"#, "both an object and a group"),
        (r#"group("a").twist(9)"#, "a group has no shape"),
        (r#"shot("a").start(time)"#, "plain number"),
    ] {
        let errors = stage.session.evaluate(code, 0.0).err().expect(code);
        assert!(errors[0].summary().contains(expected), "{}", errors[0]);
    }
}

#[test]
fn a_removed_patch_leaves_no_faces() {
    let obj = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n\
               usemtl Wall\nf 1 3 2\nusemtl Glass1\nf 1 2 4\nusemtl Glass2\nf 1 4 3\nf 2 3 4\n";
    let code = r#"patch("Glass?").remove()"#;
    let mut stage = Stage::of_files(&[("hut.obj", obj.as_bytes())], 1, code);
    let faces = |stage: &Stage| {
        let show = stage.session.show();
        let mesh = show.scene.objects[0].part().mesh.rest();
        mesh.topology.corners.len()
    };
    assert_eq!(faces(&stage), 1);
    stage.run(r#"patch("Glass2").present(true)"#);
    assert_eq!(faces(&stage), 3);
    stage.run(r#"patch(["Wall", "Glass1"]).remove(); patch("Glass2").remove()"#);
    assert_eq!(faces(&stage), 0);
    crate::testing::first_frame(&stage.session.show());
    stage.session.perform(SessionCommand::Undo, 0.0).unwrap();
    assert_eq!(faces(&stage), 3);
}

#[test]
fn the_camera_follows_rolls_and_cuts() {
    let stage = Stage::new(
        r#"object("prop").position(3 * time, 0, 0); camera().orbit(0, 0).distance(4);
           shot("side").start(2).follow("town/hook").position(0, 1, 5).target(0, 1, 0).roll(90);
           shot("close").start(1).follow("prop");
           shot("park").start(3).follow("town/park");
           shot("unused").start(3).remove();"#,
    );
    assert_near(
        stage.camera(0.5)[1],
        stage.session.show().scene.bounds.sphere.centre,
    );
    let [eye, target, right] = stage.camera(1.0);
    assert_near(target, dvec3(3.0, 0.0, 0.0));
    assert_near(eye, dvec3(3.0, 0.0, 4.0 * 3.0_f64.sqrt()));
    assert_near(right, DVec3::X);
    let [eye, target, right] = stage.camera(2.5);
    assert_near(target, dvec3(2.0, 1.0, 0.0));
    assert_near(eye, dvec3(2.0, 1.0, 5.0));
    assert_near(right, DVec3::Y);
    assert_near(
        stage.camera(9.0)[0],
        dvec3(12.0, 0.0, 4.0 * 11.0_f64.sqrt()),
    );
}

#[test]
fn the_opening_view_is_that_of_the_first_shot() {
    let opening = |code: &str| Stage::new(code).session.show().scene.objects[0].opening;
    assert_eq!(
        opening(r#"shot("a").follow("prop").distance(3); shot("b").start(1).distance(9)"#),
        opening(r#"camera().follow("prop").distance(3)"#)
    );
}

#[test]
fn a_walking_figure_is_followed_without_its_bob() {
    let mut file = GltfBuilder::of(&tetrahedron());
    let joints = file.accessor(5121, 4, &[0_u8; 16]);
    let weights = file.floats(4, &[1.0, 0.0, 0.0, 0.0].repeat(4));
    file.primitive()["attributes"]["JOINTS_0"] = joints.into();
    file.primitive()["attributes"]["WEIGHTS_0"] = weights.into();
    file.json["nodes"] = json!([{"mesh": 0, "skin": 0}, {"name": "hips"}]);
    file.json["skins"] = json!([{"joints": [1]}]);
    // In each second it goes 2 along X, and bobs twice between heights of 0 and 1.
    let input = file.floats(1, &[0.0, 0.25, 0.5, 0.75, 1.0]);
    let keys = [0_u8, 1, 2, 3, 4].map(|key| [f32::from(key) / 2.0, f32::from(key % 2), 0.0]);
    let output = file.floats(3, keys.as_flattened());
    file.json["animations"] = json!([{
        "samplers": [{"input": input, "output": output}],
        "channels": [{"sampler": 0, "target": {"node": 1, "path": "translation"}}],
    }]);
    let code = r#"group("cast"); object("man").parent("cast"); camera().follow("man")"#;
    let mut stage = Stage::of_files(&[("man.glb", &file.glb())], 1, code);
    for time in [0.0, 0.1, 0.25, 0.6, 0.99] {
        assert_near(stage.camera(time)[1], dvec3(2.0 * time, 0.5, 0.0));
    }
    stage.run(r#"camera().follow("cast"); group("cast").position(0, 0, time)"#);
    assert_near(stage.camera(0.25)[1], dvec3(0.5, 0.5, 0.25));
    stage.run(r#"camera().follow("man/hips")"#);
    assert_near(stage.camera(0.25)[1], dvec3(0.5, 1.0, 0.25));
}

#[test]
fn scenes_and_saved_consoles_hold_selections_groups_and_shots() {
    let scene = r#"Scene(version: 1,
        objects: [(name: "town", model: "town.glb", parent: "set")],
        groups: [(name: "set", position: (0, 7, 0), detail: 2)],
        selections: [(name: ["town/e*", "town/house"], detail: 3), (name: "town/park", detail: 4)],
        shots: [(name: "close", follow: "town/roof2")])"#;
    let files = [("a.ron", scene.as_bytes()), ("town.glb", &town().glb())];
    let mut stage = Stage::of_files(&files, 1, "");
    let details = |stage: &Stage| {
        ["town/roof2", "town/roof*", "town/elm tree", "town/oak tree"].map(|it| stage.detail(it))
    };
    assert_eq!(details(&stage), [2.0, 3.0, 4.0, 4.0]);
    assert_near(stage.camera(0.0)[1], dvec3(0.0, 7.0, -5.0));

    stage.run(r#"object("town/park").detail(5); object(["town/oak*", "town/roof2"]).detail(6)"#);
    let saved = stage.folder.path().join("saved.rhai");
    stage.session.save(&saved, false).unwrap();
    stage.files.push(saved);
    stage.session = session(&stage.files, "");
    assert_eq!(details(&stage), [6.0, 3.0, 5.0, 6.0]);
}

#[test]
fn the_matches_of_a_pattern_share_their_settings_and_their_model() {
    let mut file = GltfBuilder::of(&tetrahedron());
    let tile = |index: usize| json!({"name": format!("tile {index}"), "mesh": 0});
    file.json["nodes"] = (0..2000).map(tile).collect();
    let code = r#"object("kit/tile 1*").detail(2).crease_angle(10)"#;
    let mut stage = Stage::of_files(&[("kit.glb", &file.glb())], 1, code);
    let before = stage.session.show();
    let settings = |name: &str| before.look.settings(&LookNode::named(Group::Object, name));
    assert!(std::ptr::eq(
        settings("kit/tile 1"),
        settings("kit/tile 1999")
    ));
    assert_eq!(before.look.selected_parts(&"kit".into()).count(), 1111);

    stage.run("all().detail(3)");
    let models = [&before, &stage.session.show()].map(|it| it.scene.instances[0].model.clone());
    assert!(std::sync::Arc::ptr_eq(&models[0], &models[1]));
}
