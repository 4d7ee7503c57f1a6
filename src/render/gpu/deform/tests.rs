//! Compares the GPU's deformation with the CPU's.

use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::GpuDeformer;
use crate::assets::import::test_models::GltfBuilder;
use crate::engine::mesh::{Mesh, built_in};
use crate::engine::pipeline::{self, EyeView, FrameState, Request, Show};
use crate::engine::scene::DeformBackend;
use crate::testing::*;

const DEFORMERS: &str =
    "all().squash(0.2).twist(100).wave(0.2, 0.4, 0.3).bend(70, 30).noise(0.05, 0.3, 0.6);";

fn view(show: &Show, deformer: Option<&Arc<GpuDeformer>>, time: f64) -> EyeView {
    let deformer = deformer.map(|deformer| deformer.clone() as Arc<dyn DeformBackend>);
    let frame = pipeline::frame(
        show,
        &Request {
            deform_backend: deformer,
            ..Request::at(show, time, 0.1, SIZE)
        },
        &FrameState::default(),
    );
    assert!(
        frame.state.offloadable_triangles() > 0,
        "the mesh must be large, and move"
    );
    frame.views.into_iter().next().unwrap()
}

fn mesh(view: &EyeView) -> &Mesh {
    &view.drawing.surfaces[0].posed.mesh
}

/// Compares two poses, because the second one reuses the buffers of the first.
fn assert_same_on_both(show: &Show) {
    let deformer = Arc::<GpuDeformer>::default();
    for time in [0.5, 1.25] {
        let views = [None, Some(&deformer)].map(|deformer| view(show, deformer, time));
        assert_eq!((deformer.failure(), deformer.cache.lock().len()), (None, 1));
        let [cpu, gpu] = views.each_ref().map(mesh);
        let positions = cpu
            .topology
            .positions
            .iter()
            .zip(gpu.topology.positions.iter());
        let shift = positions.map(|(a, b)| a.distance(*b)).fold(0.0, f32::max);
        let turn = |edge| cpu.wedges.normal(edge).distance(gpu.wedges.normal(edge));
        let turn = cpu.topology.edges().map(turn).fold(0.0, f32::max);
        let [a, b] = views.each_ref().map(drawn_pixels);
        let strays = percent_farther_than(0.5, &a, &b).max(percent_farther_than(0.5, &b, &a));
        println!(
            "vertices within {shift:.1e} radii, normals within {turn:.1e}, {strays:.2}% of the lines differ"
        );
        assert!(shift < 1e-5 && turn < 1e-2 && a.len() > 1000 && strays < 0.5);
        assert_indexed_as_the_cpu_would(&views[1]);
    }
}

/// Checks the contour and the BVH against the GPU's own positions and planes, so they must be exact.
fn assert_indexed_as_the_cpu_would(view: &EyeView) {
    let gpu = mesh(view);
    let eye = view
        .drawing
        .eye
        .object_view(view.drawing.surfaces[0].posed.scene_from_mesh)
        .eye;
    let is_mixed = |face: &crate::engine::mesh::Face| {
        let [a, b, c] = face
            .edges()
            .map(|edge| gpu.contour_function(edge, eye) < 0.0);
        a != b || b != c
    };
    assert_eq!(
        gpu.faces_on_contour(eye),
        gpu.topology.faces().filter(is_mixed).collect::<Vec<_>>()
    );
    let refitted = gpu.bvh.refitted(&gpu.topology);
    let [ours, theirs]: [&[f32]; 2] =
        [&gpu.bvh, &refitted].map(|tree| bytemuck::cast_slice(&tree.branches));
    // The lanes that no child uses are inside out in both, but not by the same amount.
    assert!(
        ours.iter()
            .zip(theirs)
            .all(|(a, b)| a.to_bits() == b.to_bits() || b.is_infinite() && a * b > 0.0)
    );
}

#[test]
fn deformers_give_the_same_mesh_and_lines_on_the_gpu() {
    assert_same_on_both(&show(&format!(
        "add(\"torus\").subdivide(2).spin(40); {DEFORMERS}"
    )));
}

#[test]
fn morphs_skins_and_subdivision_give_the_same_too() {
    let shape = built_in::generate("sphere").unwrap();
    let mut file = GltfBuilder::of(&shape);
    file.hinge(&shape, |at| (0.5 + at.y as f32).clamp(0.0, 1.0));
    file.morph(&shape, |at| at * DVec3::new(1.5, 1.0, 0.8));
    assert_same_on_both(&show_model(
        write(".glb", file.glb()).path(),
        r#"all().subdivide(2).twist(30).clip(true);"#,
    ));
}

#[test]
fn the_cpu_takes_over_when_the_device_is_lost() {
    let show = show(&format!("add(\"torus\").subdivide(2); {DEFORMERS}"));
    let deformer = Arc::<GpuDeformer>::default();
    view(&show, Some(&deformer), 0.0);
    deformer.kernels().unwrap().gpu.device.destroy();
    let positions = |deformer| -> Vec<Vec3> {
        mesh(&view(&show, deformer, 0.0))
            .topology
            .positions
            .to_vec()
    };
    assert!(positions(Some(&deformer)) == positions(None));
    assert!(
        deformer
            .failure()
            .is_some_and(|cause| cause.starts_with("the GPU cannot deform"))
    );
}
