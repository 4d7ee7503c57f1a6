//! Creases, flat shading and outlines on models that have both hard and smooth regions.

use base64::prelude::*;
use glam::{DVec3, Vec3, dvec3};

use super::solids::*;
use super::{LINES, crossings, draw, ink, outline_pixels};
use crate::base::random;
use crate::engine::look::LineKind;
use crate::engine::mesh::{EdgeKind, Mesh, built_in};
use crate::engine::pipeline::EyeView;
use crate::testing::*;

fn mesh_of(view: &EyeView) -> &Mesh {
    &view.drawing.surfaces[0].posed.mesh
}

fn count_edges(view: &EyeView, kind: EdgeKind) -> usize {
    let mesh = mesh_of(view);
    mesh.topology
        .interior_edges()
        .filter(|&edge| mesh.edge_kind(edge) == kind)
        .count()
}

/// The greatest angle between a face's normal and those that shade it, in degrees, over the faces
/// whose area is more than `min_area` square radii.
fn shading_tilt(view: &EyeView, min_area: f32) -> f32 {
    let mesh = mesh_of(view);
    let topology = &mesh.topology;
    let corners = topology
        .edges()
        .filter(|corner| topology.area_vector(corner.face()).length() > min_area);
    let tilts = corners.map(|corner| {
        mesh.smoothed_normal(corner)
            .angle_between(topology.normal(corner.face()))
    });
    tilts.reduce(f32::max).unwrap().to_degrees()
}

#[test]
fn random_hulls_bevels_and_roofs_have_a_closed_outline() {
    let mut bare_pixels = 0.0;
    let mut all_pixels = 0.0;
    for seed in 0..120 {
        let draw_unit = |index: u64| f64::from(random::unit(seed, 10_000 + index));
        let half_size = 0.4 + dvec3(draw_unit(0), draw_unit(1), draw_unit(2));
        let solid = match seed % 4 {
            0 | 1 => convex_hull(
                seed,
                (10.0 * 40_f64.powf(draw_unit(0))) as u64,
                seed % 4 == 0,
            ),
            2 => bevelled_box(
                half_size,
                0.01 * 25_f64.powf(draw_unit(3)),
                1 + (4.0 * draw_unit(4)) as usize,
            ),
            _ => house(3.0 + 50.0 * draw_unit(0)),
        };
        let text = match seed % 3 {
            0 => obj(&solid),
            1 => flat_shaded_obj(&solid),
            _ => format!("s 1\n{}", obj(&solid)),
        };
        let creases = if seed % 5 == 0 {
            "all().crease(false);"
        } else {
            ""
        };
        let camera = format!(
            "camera().orbit({:.2}, {:.2}).distance(3.5);",
            360.0 * draw_unit(5),
            160.0 * draw_unit(6) - 80.0
        );
        let view = draw(&text, &format!("{creases}{camera}"));
        let outline = outline_pixels(&view);
        let percent = percent_farther_than(2.0, &outline, &drawn_pixels(&view));
        assert!(
            percent < 0.1,
            "seed {seed}: {percent}% of the outline is bare"
        );
        bare_pixels += percent / 100.0 * outline.len() as f32;
        all_pixels += outline.len() as f32;
    }
    println!("{bare_pixels:.0} of {all_pixels} outline pixels are over 2 px from a line");
}

#[test]
fn a_chamfered_box_has_all_its_edges_and_is_shaded_flat() {
    for width in [0.1, 0.25] {
        let view = draw(&obj(&bevelled_box(dvec3(1.2, 0.6, 0.8), width, 1)), "");
        assert_eq!(count_edges(&view, EdgeKind::Crease), 48);
        assert!(shading_tilt(&view, 0.0) < 0.1);
        assert_eq!(
            crossings(&view, dvec3(0.0, 0.6, 0.0), dvec3(0.0, 0.0, 0.8)),
            2
        );
    }
}

#[test]
fn a_low_roof_has_its_ridge() {
    for pitch in [6.0, 12.0, 20.0] {
        let view = draw(&obj(&house(pitch)), "camera().orbit(20, 50)");
        assert_eq!(count_edges(&view, EdgeKind::Crease), 15, "{pitch}°");
    }
}

#[test]
fn a_narrow_bevel_is_one_line_and_its_flanks_are_flat() {
    let half_size = dvec3(1.2, 0.6, 0.8);
    let sharp = draw(&obj(&cuboid((-half_size).into(), half_size.into())), "");
    for (steps, radius) in [(1, 0.012), (2, 0.02), (3, 0.02), (6, 0.03)] {
        let solid = bevelled_box(half_size, radius, steps);
        for text in [
            obj(&solid),
            flat_shaded_obj(&solid),
            format!("s 1\n{}", obj(&solid)),
        ] {
            let view = draw(&text, "");
            let top = dvec3(0.1, 0.6, 0.0);
            assert_eq!(
                crossings(&view, top, dvec3(0.1, 0.0, 0.8)),
                1,
                "{steps} steps"
            );
            assert_eq!(
                crossings(&view, dvec3(0.1, 0.0, 0.8), dvec3(0.1, -0.8, 0.8)),
                1,
                "{steps} steps"
            );
            assert!(
                (ink(&view) / ink(&sharp) - 1.0).abs() < 0.05,
                "{steps} steps"
            );
        }
        assert!(shading_tilt(&draw(&obj(&solid), ""), 0.1) < 0.1);
    }
}

#[test]
fn a_wide_rounded_edge_has_no_line() {
    let view = draw(
        &obj(&bevelled_box(dvec3(1.2, 0.8, 1.0), 0.2, 6)),
        "camera().orbit(10, 40)",
    );
    assert_eq!(
        crossings(&view, dvec3(0.1, 0.8, 0.0), dvec3(0.1, 0.0, 1.0)),
        0
    );
}

#[test]
fn smooth_normals_leave_creases_on_the_rims_only() {
    for sides in [4, 5, 6, 8, 12] {
        let prism = lathe(sides, &[[0.5, -1.0], [0.5, 1.0]]);
        let by_normals = obj_with_normals(&prism, |polygon, corner| {
            let is_cap = face_normal(polygon).y.abs() > 0.5;
            Some(if is_cap {
                face_normal(polygon)
            } else {
                corner.with_y(0.0).normalize()
            })
        });
        let (caps, wall) = prism.split_at(2);
        let by_groups = format!("s off\n{}s 7\n{}", obj(&caps.to_vec()), obj(&wall.to_vec()));
        for text in [by_normals, by_groups] {
            let view = draw(&text, "");
            assert_eq!(count_edges(&view, EdgeKind::Crease), 2 * sides);
            assert_eq!(
                percent_farther_than(2.0, &outline_pixels(&view), &drawn_pixels(&view)),
                0.0
            );
        }
    }
}

#[test]
fn a_flat_shaded_gem_has_its_facets() {
    let gem = lathe(10, &[[0.0, -1.0], [1.0, 0.0], [0.6, 0.4]]);
    let view = draw(&flat_shaded_obj(&gem), "");
    assert_eq!(count_edges(&view, EdgeKind::Crease), 40);
    assert!(shading_tilt(&view, 0.0) < 0.1);
}

#[test]
fn a_fine_flat_shaded_cylinder_is_shaded_flat_but_has_no_facet_lines() {
    let view = draw(&flat_shaded_obj(&lathe(32, &[[0.5, -1.0], [0.5, 1.0]])), "");
    assert_eq!(count_edges(&view, EdgeKind::Crease), 64);
    assert_eq!(count_edges(&view, EdgeKind::Hard), 32);
}

#[test]
fn a_scan_with_flat_normals_is_smooth() {
    let scan = built_in::torus(0.7, 0.3, 60, 30);
    let triangle = |corners: &[u32; 3]| {
        corners
            .map(|vertex| scan.positions[vertex as usize])
            .to_vec()
    };
    let polygons = scan.corners.iter().map(triangle).collect();
    let flat = draw(&flat_shaded_obj(&polygons), "");
    assert_eq!(
        count_edges(&flat, EdgeKind::Smooth),
        3 * scan.corners.len() / 2
    );
    assert_eq!(
        drawn_pixels(&flat),
        drawn_pixels(&draw(&obj(&polygons), ""))
    );
}

#[test]
fn the_files_normals_shade_a_smooth_face() {
    let leaning = Vec3::new(0.3, 1.0, 0.0).normalize();
    let square = vec![cuboid([-1.0; 3], [1.0; 3]).swap_remove(1)];
    let view = draw(&obj_with_normals(&square, |_, _| Some(leaning.into())), "");
    assert!(
        mesh_of(&view)
            .smoothed_normals()
            .iter()
            .all(|normal| normal.distance(leaning) < 1e-3)
    );
}

#[test]
fn each_component_is_judged_by_its_own_shape() {
    let ball = built_in::torus(0.7, 0.3, 14, 12);
    let triangle = |corners: &[u32; 3]| {
        corners
            .map(|vertex| ball.positions[vertex as usize] + 4.0 * DVec3::X)
            .to_vec()
    };
    let mut both: Polygons = ball.corners.iter().map(triangle).collect();
    both.extend(bevelled_box(DVec3::ONE, 0.2, 1));
    assert_eq!(count_edges(&draw(&obj(&both), ""), EdgeKind::Crease), 48);
}

/// A glTF file of `polygons` without normals, at a node that scales Y.
fn gltf(polygons: &Polygons, y_scale: f64) -> String {
    let mut positions: Vec<Vec3> = Vec::new();
    for polygon in polygons {
        for &[b, c] in polygon[1..].array_windows() {
            positions.extend([polygon[0], b, c].map(|corner| corner.as_vec3()));
        }
    }
    let bytes: &[u8] = bytemuck::cast_slice(&positions);
    let uri = format!(
        "data:application/octet-stream;base64,{}",
        BASE64_STANDARD.encode(bytes)
    );
    let root = serde_json::json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "scale": [1.0, y_scale, 1.0]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": positions.len(), "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"uri": uri, "byteLength": bytes.len()}],
    });
    root.to_string()
}

#[test]
fn a_nodes_scale_gives_the_creases_of_the_baked_shape() {
    let spinning_top = |height: f64| lathe(16, &[[0.0, -height], [1.0, 0.0], [0.0, height]]);
    let creases = |text: String| {
        let file = write(".gltf", text);
        let view = first_frame(&show_model(file.path(), LINES));
        (
            count_edges(&view, EdgeKind::Crease),
            mesh_of(&view).features.creases.len(),
        )
    };
    let baked = creases(gltf(&spinning_top(8.0), 1.0));
    assert_eq!(creases(gltf(&spinning_top(0.5), 16.0)), baked);
    assert_ne!(creases(gltf(&spinning_top(0.5), 1.0)), baked);
    // The scale also decides which edges run straight enough to be one stroke.
    let obelisk = |height: f64| lathe(4, &[[1.0, 0.0], [1.0, height], [0.0, 1.3 * height]]);
    assert_eq!(
        creases(gltf(&obelisk(1.0), 8.0)),
        creases(gltf(&obelisk(8.0), 1.0))
    );
}

#[test]
fn a_contour_does_not_jump_as_it_changes_form() {
    // The zoom makes a point on screen 32 times shorter, so the faces turn from smooth to faceted.
    let ball = lathe(
        14,
        &[
            [0.0, -1.0],
            [0.5, -0.87],
            [0.87, -0.5],
            [1.0, 0.0],
            [0.87, 0.5],
            [0.5, 0.87],
            [0.0, 1.0],
        ],
    );
    let file = write(".obj", format!("s 1\n{}", obj(&ball)));
    let show = show_model(
        file.path(),
        "camera().distance(90).fov(68 / (1 + time * 31))",
    );
    let views: Vec<EyeView> = film(&show, 100.0).take(101).collect();
    let is_on_edges = |view: &EyeView| {
        let is_on_side = |point: DVec3, a: DVec3, b: DVec3| {
            point.distance(a) + point.distance(b) < a.distance(b) + 1e-5
        };
        let is_on_edge = |point: DVec3| {
            let mut sides = ball
                .iter()
                .flat_map(|polygon| polygon.iter().zip(polygon.iter().cycle().skip(1)));
            sides.any(|(&a, &b)| is_on_side(point, a, b))
        };
        path_samples(view, 1.0)
            .iter()
            .all(|sample| is_on_edge(sample.world))
    };
    assert_eq!([&views[0], &views[100]].map(is_on_edges), [false, true]);
    for [before, after] in views.array_windows() {
        let samples = path_samples_of(before, LineKind::Silhouette, false);
        let carried: Vec<_> = samples
            .iter()
            .map(|sample| pixel_of_world(after, sample.world))
            .collect();
        assert_eq!(
            percent_farther_than(1.0, &carried, &drawn_pixels(after)),
            0.0
        );
    }
}

#[test]
fn facet_lines_go_when_they_crowd_together_and_the_outline_stays() {
    let branch = flat_shaded_obj(&lathe(8, &[[0.1, -1.0], [0.1, 1.0]]));
    let lines_across = |distance: f64| {
        let view = draw(
            &branch,
            &format!("camera().orbit(10, 0).distance({distance})"),
        );
        crossings(&view, dvec3(-0.3, 0.1, 0.0), dvec3(0.3, 0.1, 0.0))
    };
    assert_eq!([3.0, 25.0].map(lines_across), [5, 2]);
}
