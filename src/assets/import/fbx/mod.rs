//! The FBX importer, for binary and ASCII files. The crate `ufbx` parses them, and evaluates FBX's
//! pivots and animation layers. A model comes out in metres with Y up, as a glTF model is.

mod animation;
mod deformers;
mod materials;
mod meshes;
mod nodes;

use std::path::Path;

use glam::{DAffine3, DQuat, DVec3};

use super::ImportContext;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::scene::asset::ModelAsset;

/// The most memory that ufbx may take while it works, and again for its result. A compressed array can
/// claim to be of any size.
const MAX_MEMORY_BYTES: usize = 1 << 30;

pub fn read(path: &Path, context: &mut ImportContext) -> Result<ModelAsset> {
    let bytes = context.read_model_file(path)?;
    let scene = ufbx::load_memory(&bytes, load_options()).map_err(|error| diagnostic(&error))?;
    drop(bytes);
    note_omissions(&scene, context);

    let mut asset = nodes::read(&scene, context)?;
    asset.rigging.clips = animation::read_clips(&scene)?;
    asset.patches = materials::read_patches(&scene, path, context);
    Ok(asset)
}

fn limited_allocator() -> ufbx::AllocatorOpts {
    ufbx::AllocatorOpts {
        memory_limit: MAX_MEMORY_BYTES,
        ..Default::default()
    }
}

fn load_options() -> ufbx::LoadOpts<'static> {
    let y_up = ufbx::CoordinateAxes::right_handed_y_up();
    ufbx::LoadOpts {
        file_format: ufbx::FileFormat::Fbx,
        temp_allocator: limited_allocator(),
        result_allocator: limited_allocator(),
        index_error_handling: ufbx::IndexErrorHandling::NoIndex,
        target_axes: y_up,
        target_unit_meters: 1.0,
        // Cameras and lights then point along −Z.
        target_camera_axes: y_up,
        target_light_axes: y_up,
        // A joint may ignore its parent's scale. Extra nodes express that with plain matrices.
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        use_blender_pbr_material: true,
        clean_skin_weights: true,
        ..Default::default()
    }
}

fn diagnostic(error: &ufbx::Error) -> Diagnostic {
    use ufbx::ErrorType;
    match error.type_ {
        ErrorType::MemoryLimit | ErrorType::OutOfMemory => Diagnostic::error(format!(
            "reading this FBX file would take over the limit of {} MiB of memory",
            MAX_MEMORY_BYTES >> 20
        )),
        ErrorType::TruncatedFile => Diagnostic::error("the FBX file ends too soon")
            .hint("it may not have been copied or saved completely"),
        _ => {
            let cause = format!("{} {}", error.description, error.info()).to_lowercase();
            Diagnostic::error(format!(
                "this is not an FBX file, or it is damaged: {}",
                cause.trim()
            ))
        }
    }
}

fn note_omissions(scene: &ufbx::Scene, context: &mut ImportContext) {
    for surface in &scene.nurbs_surfaces {
        context.leave_out("NURBS", &surface.element.name);
    }
    for curve in &scene.nurbs_curves {
        context.leave_out("NURBS", &curve.element.name);
    }
    for curve in &scene.line_curves {
        context.leave_out("curves", &curve.element.name);
    }
    for cache in &scene.cache_deformers {
        context.leave_out("geometry caches", &cache.element.name);
    }
    for skin in &scene.skin_deformers {
        use ufbx::SkinningMethod::{BlendedDqLinear, DualQuaternion};
        if matches!(skin.skinning_method, DualQuaternion | BlendedDqLinear) {
            context.leave_out(
                "dual quaternions, so these skins are linear",
                &skin.element.name,
            );
        }
    }
    for camera in &scene.cameras {
        let offsets =
            ["FilmOffsetX", "FilmOffsetY"].map(|name| ufbx::find_prop(&camera.element.props, name));
        if offsets
            .iter()
            .flatten()
            .any(|offset| offset.value_vec4.x != 0.0)
        {
            context.leave_out("lens shifts", &camera.element.name);
        }
    }
    for constraint in &scene.constraints {
        context.leave_out("constraints", &constraint.element.name);
    }
}

fn vector(vector: ufbx::Vec3) -> DVec3 {
    DVec3::new(vector.x, vector.y, vector.z)
}

fn rotation(quaternion: ufbx::Quat) -> DQuat {
    DQuat::from_xyzw(quaternion.x, quaternion.y, quaternion.z, quaternion.w)
}

fn matrix(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array_2d(&[
        [m.m00, m.m10, m.m20],
        [m.m01, m.m11, m.m21],
        [m.m02, m.m12, m.m22],
        [m.m03, m.m13, m.m23],
    ])
}

/// Fails unless all `numbers` can be coordinates.
fn check_numbers(numbers: impl IntoIterator<Item = f64>) -> Result<()> {
    numbers
        .into_iter()
        .try_for_each(|number| super::checked_coordinate(number).map(drop))
}
