//! Checks that each struct in a uniform, storage or vertex buffer has one layout in Rust and WGSL.

use std::mem::offset_of;

use glam::Vec3;
use naga::{AddressSpace, Binding, Handle, Module, Type, TypeInner};

use super::deform::mesh::{DeformerData, NoiseWaveData, TermData};
use super::frame::{FrameData, SceneLightData, ShadowViewData};
use super::meshes::{GeometryAttributes, PaintAttributes};
use super::painting::{PaintStyleData, PaintTableData};
use super::paper::SheetData;
use super::patch_data::{CoatData, SurfaceData};
use super::post_process::{EffectsData, TrailData};
use super::projection_data::{PinholeData, ScreenProjectionData, SphereChartData};
use super::stereo_composite::CompositeData;
use super::strokes::MediumData;
use super::warp::{ProjectionPassData, WarpMeshData};
use super::{PassKind, Shaders, deform, meshes, warp, warp_benchmark};
use crate::engine::display::WarpNode;
use crate::engine::drawing::StrokePoint;
use crate::engine::drawing::media::Dab;
use crate::engine::mesh::BvhBranch;

/// The size of a struct, and the WGSL name and the offset of each of its members, in bytes.
#[derive(Debug, PartialEq)]
struct StructLayout<'a> {
    size: usize,
    members: Vec<(&'a str, usize)>,
}

/// The layout of a Rust struct. A member is written `name`, or `wgsl_name = rust_name`.
macro_rules! layout {
    (@offset $type:ty, $name:ident) => {
        offset_of!($type, $name)
    };
    (@offset $type:ty, $name:ident, $field:ident) => {
        offset_of!($type, $field)
    };
    ($type:ty: $($name:ident $(= $field:ident)?),+) => {
        StructLayout {
            size: size_of::<$type>(),
            members: vec![$((stringify!($name), layout!(@offset $type, $name $(, $field)?))),+],
        }
    };
}

/// The Rust layout that the WGSL struct `name` must have in the shader of `kind`.
fn rust_layout(name: &str, kind: Option<PassKind>) -> StructLayout<'static> {
    match (name, kind) {
        ("Frame", _) => layout!(FrameData:
            clip_from_scene, background, light, eye, world, paper, extent, backdrop_crop, time,
            pixels_per_point, light_count, paper_shift, bend, chart, eye_from_scene,
            face_slope, drawn_faces, tile_origin, tile),
        ("SceneLight", _) => layout!(SceneLightData:
            source, intensity, falloff, cascade_count, view_count, views),
        ("ShadowView", _) => {
            layout!(ShadowViewData: clip_from_scene, region, bias, side, first_texel)
        }
        ("Pinhole", _) => layout!(PinholeData: ray_from_uv, uv_from_ray, origin),
        ("SphereChart", _) => layout!(SphereChartData: turn, viewer, reach, centre, scale),
        ("ScreenProjection", _) => {
            layout!(ScreenProjectionData: lens, source, hollow, size, level, evenness)
        }
        ("SheetData", _) => {
            layout!(SheetData: origin, texel_size, scale, contrast, brightness, relief, tone)
        }
        ("SurfaceData", _) => {
            layout!(SurfaceData: color, own, alpha, style, coat_count, coats, paint)
        }
        ("PaintTable", _) => layout!(PaintTableData: sky, page_style, margin, is_wide, styles),
        ("PaintStyle", _) => layout!(PaintStyleData:
            shade, sunlight, haze, palette, palette_size, technique, size, softness, contact, haze_distance,
            variation, detail, wobble, grain, density, edge_darkening, blooms, bleed, gaps, dry_brush, impasto, smudge),
        ("Dab", _) => {
            layout!(Dab: position, direction, distance, slope, spacing, weight, seed, style_index, kind, rank)
        }
        ("Coat", _) => {
            layout!(CoatData: color, dark, lit, tones, pigment, paper, glaze, mottle_frequency)
        }
        ("StrokePoint", _) => layout!(StrokePoint:
            position = position, tangent = tangent, radius = radius, depth = depth, phase = phase,
            phase_step = phase_step, color = color, medium = medium, overlap_count = overlap_count, tilt = tilt),
        ("Medium", _) => layout!(MediumData: style, paper),
        ("Job", Some(PassKind::Projection | PassKind::MeshProjection)) => {
            layout!(ProjectionPassData: light, chart)
        }
        ("Job", Some(PassKind::Warp)) => layout!(WarpMeshData: placing, flip),
        ("Job", Some(PassKind::StereoComposite)) => {
            layout!(CompositeData: panel, second, stripes, corner, stripe)
        }
        ("Job", Some(PassKind::Trail)) => layout!(TrailData: page, back, size, fading, hue_turn),
        ("Job", Some(PassKind::Effects)) => layout!(EffectsData:
            page, size, second, darkness, mirrors, mosaic, fringe, hue_turn, invert, vignette,
            brightness, wedge_direction, tile),
        ("Deformer", _) => layout!(DeformerData:
            frame_from_mesh, mesh_from_frame, wave, length, towards, curvature, squash, twist,
            noise_wave_count, noise_waves),
        ("NoiseWave", _) => layout!(NoiseWaveData: wave, phase, shift),
        ("Term", _) => layout!(TermData: index, weight),
        ("Point", _) => layout!(Vec3: x, y, z),
        ("Triple", _) => StructLayout {
            size: size_of::<[u32; 3]>(),
            members: vec![("a", 0), ("b", 4), ("c", 8)],
        },
        _ => panic!("the WGSL struct `{name}` is in a buffer, but this test has no layout for it"),
    }
}

fn parse(wgsl: &str) -> Module {
    naga::front::wgsl::parse_str(wgsl).unwrap()
}

/// Compares every struct within the type `handle` with its Rust layout.
fn assert_type_matches(module: &Module, handle: Handle<Type>, kind: Option<PassKind>) {
    let ty = &module.types[handle];
    match &ty.inner {
        TypeInner::Array { base, .. } => assert_type_matches(module, *base, kind),
        TypeInner::Struct { members, span } => {
            let wgsl = StructLayout {
                size: *span as usize,
                members: members
                    .iter()
                    .map(|member| (member.name.as_deref().unwrap(), member.offset as usize))
                    .collect(),
            };
            match ty.name.as_deref().unwrap() {
                // These are generated, and Rust writes a `Vec4` for each member.
                "Struct_params" | "Struct_param_colors" => {
                    assert_eq!(wgsl.size, members.len() * size_of::<glam::Vec4>());
                }
                // Its Rust fields are private. `deform::tests` compares whole branches instead.
                "Branch" => assert_eq!(wgsl.size, size_of::<BvhBranch>()),
                name => assert_eq!(wgsl, rust_layout(name, kind), "`{name}` in {kind:?}"),
            }
            for member in members {
                assert_type_matches(module, member.ty, kind);
            }
        }
        _ => {}
    }
}

fn assert_buffers_match(wgsl: &str, kind: Option<PassKind>) {
    let module = parse(wgsl);
    let mut buffer_count = 0;
    for (_, global) in module.global_variables.iter() {
        if let AddressSpace::Uniform | AddressSpace::Storage { .. } = global.space {
            assert_type_matches(&module, global.ty, kind);
            buffer_count += 1;
        }
    }
    assert!(buffer_count > 0);
}

#[test]
fn uniform_and_storage_structs_have_the_same_layout_in_rust_and_wgsl() {
    for kind in PassKind::ALL {
        assert_buffers_match(&Shaders::default().wgsl(kind), Some(kind));
    }
    assert_buffers_match(deform::kernels::WGSL, None);
    assert_buffers_match(warp_benchmark::WGSL, None);
    assert!(size_of::<SurfaceData>().is_multiple_of(256));
}

/// An input of a vertex shader.
struct VertexInput {
    name: String,
    location: u32,
    /// The size of its WGSL type, in bytes.
    size: u64,
}

/// The inputs that an entry point takes from vertex buffers, as arguments or as their members.
fn vertex_inputs(kind: PassKind, entry_point: &str) -> Vec<VertexInput> {
    let module = parse(&Shaders::default().wgsl(kind));
    let mut entry_points = module.entry_points.iter();
    let entry = entry_points
        .find(|entry| entry.name == entry_point)
        .unwrap();
    let mut inputs = Vec::new();
    let mut add = |name: &Option<String>, binding: &Option<Binding>, ty: Handle<Type>| {
        if let Some(Binding::Location { location, .. }) = binding {
            inputs.push(VertexInput {
                name: name.clone().unwrap(),
                location: *location,
                size: module.types[ty].inner.size(module.to_ctx()).into(),
            });
        }
    };
    for argument in &entry.function.arguments {
        add(&argument.name, &argument.binding, argument.ty);
        if let TypeInner::Struct { members, .. } = &module.types[argument.ty].inner {
            for member in members {
                add(&member.name, &member.binding, member.ty);
            }
        }
    }
    inputs
}

/// Checks that each input is fed from the Rust field of its name. `structs` has one for each buffer.
fn assert_vertex_buffers_match(
    inputs: &[VertexInput],
    buffers: &[Option<wgpu::VertexBufferLayout>],
    structs: &[StructLayout],
) {
    let mut fed_count = 0;
    for (buffer, rust) in buffers.iter().flatten().zip(structs) {
        let mut members = Vec::new();
        for attribute in buffer.attributes {
            let input = inputs
                .iter()
                .find(|input| input.location == attribute.shader_location)
                .unwrap();
            let unpacked_size = match attribute.format {
                wgpu::VertexFormat::Unorm8x4 => size_of::<[f32; 4]>() as u64,
                format => format.size(),
            };
            assert_eq!(input.size, unpacked_size, "{}", input.name);
            members.push((input.name.as_str(), attribute.offset as usize));
        }
        fed_count += members.len();
        let size = buffer.array_stride as usize;
        assert_eq!(&StructLayout { size, members }, rust);
    }
    assert_eq!(fed_count, inputs.len());
}

#[test]
fn vertex_structs_have_the_layout_that_the_vertex_shaders_read() {
    assert_vertex_buffers_match(
        &vertex_inputs(PassKind::Surface, "vertex_main"),
        &meshes::VERTEX_LAYOUTS,
        &[
            layout!(GeometryAttributes: position, normal),
            layout!(PaintAttributes: uv, color),
            layout!(meshes::InstanceAttributes: row_x, row_y, row_z, normal_x, normal_y, normal_z),
        ],
    );
    assert_vertex_buffers_match(
        &vertex_inputs(PassKind::MeshProjection, "mesh_screen_vertex"),
        &meshes::VERTEX_LAYOUTS[..1],
        &[layout!(GeometryAttributes: point = position, normal)],
    );
    assert_vertex_buffers_match(
        &vertex_inputs(PassKind::Warp, "vertex_main"),
        &warp::VERTEX_LAYOUTS,
        &[layout!(WarpNode: output_uv = output_uv, source_uv = source_uv, intensity = intensity)],
    );
}
