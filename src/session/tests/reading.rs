//! Scenes, imports and pictures, as they are read and reloaded.

use super::*;
use crate::engine::drawing::media::PictureSource;

#[test]
fn imports_are_watched_reloaded_and_blamed() {
    let mut project = project("");
    assert!(
        project
            .save("style.rhai", "import \"kit\";")
            .unwrap_err()
            .contains("style.rhai:1:8: error: cannot import")
    );
    assert!(
        project
            .session
            .watched_files()
            .any(|file| file.ends_with("kit.rhai"))
    );
    for width in [3.0, 4.0] {
        project
            .save("kit.rhai", format!("brush(\"a\").width({width});"))
            .unwrap();
        assert_eq!(project.width("a"), width);
    }
    for (content, expected) in [
        ("\nlet = 1", "kit.rhai:2:5"),
        ("\n\nnothing()", "kit.rhai:3:1"),
        ("import \"kit\";", "imports itself"),
    ] {
        let message = project.save("kit.rhai", content).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!(project.width("a"), 4.0);
}

#[test]
fn files_as_windows_saves_them_read_the_same() {
    let mut project = project("");
    let script = "\u{feff}// é\r\nbrush(\"a\").width(6);\r\n";
    for bytes in [
        script.as_bytes().to_vec(),
        script.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        project
            .save("style.rhai", "")
            .and_then(|_| project.save("style.rhai", bytes))
            .unwrap();
        assert_eq!(project.width("a"), 6.0);
    }
}

#[test]
fn scenes_are_read_and_their_mistakes_placed() {
    let mut project = project("");
    fs::write(
        project.folder.path().join("flat.obj"),
        "v 0 0 0\nv 2 0 0\nv 0 2 0\nf 1 2 3",
    )
    .unwrap();
    let scene = r#"(version: 1, objects: [Object(name: "a", model: "flat.obj", position: (1, 2, 3.5), color: "red")],
        lights: [(name: "fill", intensity: 0.5)], camera: (fov: 50), page: (paper: false))"#;
    project.save("scene.ron", scene).unwrap();
    let (show, faults) = (project.session.show(), RefCell::default());
    assert_eq!(show.scene.bounds.sphere.centre, glam::dvec3(2.0, 3.0, 3.5));
    assert_eq!(
        show.look
            .read::<look::Camera>(None, Moment::new(0.0, &faults))
            .fov,
        50.0
    );
    assert_eq!(show.look.names(Group::Light).len(), 2);
    for (scene, expected) in [
        (
            "(version: 2, holograms: [])",
            "scene.ron:1:2: error: this is a scene of version 2",
        ),
        ("(objects: [])", "version"),
        ("(version: 1,\n object: [])", "did you mean `objects`"),
        (
            "(version: 1, objects: [\n(name: \"a\", shap: \"cube\")])",
            "scene.ron:2:13: error: no object has a field `shap`; did you mean `shape`",
        ),
        ("(version: 1,\n\n camera: (fov: 500))", "scene.ron:3:"),
        (
            "(version: 1, objects: [(name: \"a\")])",
            "needs a `shape` or a `model`",
        ),
        (
            "(version: 1, objects: [(name: \"a\", shape: \"cube\"),\n(name: \"a\", shape: \"cone\")])",
            "scene.ron:2:8: error: object(\"a\") is in the scene twice",
        ),
        (
            "(version: 1, objects: [(name: \"a\", shape: \"cube\",\n hatch: \"nope\")])",
            "scene.ron:2:9: error: no hatching",
        ),
    ] {
        let message = project.save("scene.ron", scene).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
    for nested in [
        "(version: 1, objects: NEST)",
        "(version: 1, camera: (fov: NEST))",
        "NEST",
    ] {
        for bracket in ["[", "(", "(a:", "Some(", "{1:"] {
            let message = project
                .save(
                    "scene.ron",
                    nested.replace("NEST", &bracket.repeat(200_000)),
                )
                .unwrap_err();
            assert!(
                message.contains("scene.ron:1:") && message.len() < 600,
                "{message:.600}"
            );
        }
    }
    assert_eq!(project.objects(), ["a"]);
    project
        .save(
            "scene.ron",
            format!(
                "\u{feff}\r\n\r\n{}\r\n",
                scene.replace('\n', "\r\n").replace("\"a\"", "\"b\"")
            ),
        )
        .unwrap();
    assert_eq!(project.objects(), ["b"]);
}

#[test]
fn a_picture_is_watched_and_a_broken_one_leaves_the_last_in_place() {
    let mut project = project("");
    let path = project.folder.path().join("grain.png");
    let paint = |width: u32| image::GrayImage::new(width, 2).save(&path).unwrap();
    assert!(
        project
            .save("style.rhai", r#"brush().texture("grain.png")"#)
            .unwrap_err()
            .contains("style.rhai:1:")
    );
    assert!(project.session.watched_files().any(|file| file == path));
    let mut width_after_reload = || {
        let errors = project.session.document.refresh_assets().len();
        project.session.reload(0.0).map_err(drop).unwrap();
        let show = project.session.show();
        let Some(PictureSource::Still(texture)) = show.pictures.values().next() else {
            panic!("the texture is missing");
        };
        (texture.picture.width(), errors)
    };
    paint(3);
    assert_eq!(width_after_reload(), (3, 0));
    fs::write(&path, "half a file").unwrap();
    assert_eq!(width_after_reload(), (3, 1));
    paint(500);
    assert_eq!(width_after_reload(), (500, 0));
}
