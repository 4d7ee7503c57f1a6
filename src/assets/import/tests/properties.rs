//! Property tests: round trips, and damaged files.

use glam::DVec3;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use super::test_models::{self, GltfBuilder};
use super::*;
use crate::testing::{damaged, mutations, seeded_proptest};

/// Random meshes whose coordinates are exact as `f32`.
fn any_mesh() -> impl Strategy<Value = Geometry> {
    let position =
        prop::array::uniform3(-1e6..1e6_f32).prop_map(|at| glam::Vec3::from(at).as_dvec3());
    (
        prop::collection::vec(position, 1..30),
        prop::collection::vec(any::<[Index; 3]>(), 1..30),
    )
        .prop_map(|(positions, faces)| {
            let corners = faces
                .iter()
                .map(|face| face.map(|corner| corner.index(positions.len()) as u32))
                .collect();
            Geometry {
                positions,
                corners,
                ..Geometry::default()
            }
        })
}

/// Asserts that the import fails with an error that names the file, or else that the model can be
/// built and posed.
fn assert_handled(files: &[(&str, &[u8])]) {
    match open_among(files).0 {
        Ok(asset) => built(asset).pose_every_clip(),
        Err(message) => assert!(
            message.starts_with(&format!("{}:", files[0].0)),
            "{message}"
        ),
    }
}

fn numbers_in(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(numbers_in).collect(),
        Value::Object(members) => members.values_mut().flat_map(numbers_in).collect(),
        leaf => leaf.is_number().then_some(leaf).into_iter().collect(),
    }
}

proptest! {
    #![proptest_config(seeded_proptest(300))]

    #[test]
    fn any_mesh_comes_back_from_every_format(mesh in any_mesh()) {
        for (ending, bytes) in test_models::in_every_format(&mesh) {
            let asset = clean(ending, bytes);
            prop_assert!(test_models::triangles(&asset.meshes[0].geometry).eq(test_models::triangles(&mesh)), "{ending}");
        }
    }

    #[test]
    fn any_star_shaped_polygon_keeps_its_area(radii in prop::collection::vec(0.1..1.0, 4..40), tilt in 0.0..6.0) {
        let step = std::f64::consts::TAU / radii.len() as f64;
        let turn = |i: usize| glam::DQuat::from_rotation_x(tilt) * glam::DQuat::from_rotation_z(step * i as f64);
        let positions = radii.iter().enumerate().map(|(i, &radius)| turn(i) * DVec3::X * radius).collect();
        let corners: String = (1..=radii.len()).map(|corner| format!(" {corner}")).collect();
        let text = format!("{}f{corners}", test_models::obj(&Geometry { positions, ..Geometry::default() }));
        let exact: f64 = radii.iter().zip(radii.iter().cycle().skip(1)).map(|(a, b)| a * b * step.sin() / 2.0).sum();
        let (triangles, area) = measured(&clean(".obj", text));
        prop_assert!(triangles == radii.len() - 2 && (area - exact).abs() < 1e-9);
    }

    #[test]
    fn any_damage_to_any_format_is_handled(mutations in mutations()) {
        for (ending, bytes) in test_models::in_every_format(&cube()) {
            assert_handled(&[(&format!("m{ending}"), &damaged(bytes, &mutations))]);
        }
    }

    #[test]
    fn any_damage_to_an_fbx_file_is_handled(mutations in mutations()) {
        let sample = include_bytes!("../../../../tests/samples/flag.fbx");
        assert_handled(&[("m.fbx", &damaged(sample.into(), &mutations))]);
    }

    #[test]
    fn a_truncated_file_is_never_taken_for_whole(cut: Index) {
        // OBJ has no counts and no ending, so it cannot tell.
        for (ending, bytes) in &test_models::in_every_format(&cube())[1..] {
            prop_assert!(open(ending, &bytes[..cut.index(bytes.len() - 1)]).0.is_err(), "{ending}");
        }
    }

    #[test]
    fn no_damage_to_a_material_library_spoils_the_model(mutations in mutations()) {
        let model = format!("mtllib m.mtl\nusemtl a\n{}", test_models::obj(&cube()));
        let library = damaged("newmtl a\nKd 1 0.5 0\nmap_Kd -s 1 1 -clamp on a.png".into(), &mutations);
        let (asset, _) = open_among(&[("m.obj", model.as_bytes()), ("m.mtl", &library)]);
        prop_assert_eq!(measured(&asset.unwrap()), (12, 24.0));
    }

    #[test]
    fn any_wrong_number_in_a_rigged_gltf_is_handled(changes: [(Index, Index); 2]) {
        let mut file = GltfBuilder::of(&cube());
        file.morph(&cube(), |at| 2.0 * at);
        file.hinge(&cube(), |at| f32::from(at.y > 0.0));
        for (place, number) in changes {
            **place.get_mut(&mut numbers_in(&mut file.json)) = json!(number.get(&[-1.0, 0.0, 1.0, 2.0, 3.0, 5.0, 4294967295.0, 1e300]));
        }
        assert_handled(&[("m.glb", &file.glb())]);
    }
}
