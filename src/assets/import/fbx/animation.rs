//! Converts the animation stacks, or takes, of an FBX file to clips.
//!
//! ufbx *bakes* a stack: it turns its layers, Euler angles, pivots and splines into linear keys.

use glam::FloatExt;

use super::nodes::{index_of, is_visibility_ignored, orthographic_height, view_height};
use super::{check_numbers, deformers, diagnostic, limited_allocator, rotation, vector};
use crate::assets::import::names::UniqueNames;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Interpolation, KeyframeCurve};
use crate::engine::scene::animation::{Channel, ChannelProperty, Clip};

/// The most keys in all the clips of a file.
const MAX_KEYS: usize = 20_000_000;
/// Splines are sampled this often a second, which includes every frame at 24, 30 and 60.
const SAMPLE_RATE: f64 = 120.0;
/// A stack that starts within this many seconds after 0 keeps its times, so that frame numbers agree with
/// the exporter's. Any other is moved to start at 0.
const MAX_LEAD_IN: f64 = 0.5;
/// A value that is not linear in its keys gets this many keys for each.
const SUBDIVISIONS: usize = 8;

/// A clip for each stack that animates anything.
pub fn read_clips(scene: &ufbx::Scene) -> Result<Vec<Clip>> {
    let mut names = UniqueNames::default();
    let mut clips = Vec::new();
    let mut key_count = 0;
    for stack in &scene.anim_stacks {
        let name = stack.element.name.trim();
        let mut clip = read_clip(scene, stack, &mut key_count)
            .map_err(|error| error.within(format!("animation {name:?}")))?;
        if !clip.channels.is_empty() {
            clip.name = (!name.is_empty()).then(|| names.claim(name));
            clips.push(clip);
        }
    }
    Ok(clips)
}

fn read_clip(scene: &ufbx::Scene, stack: &ufbx::AnimStack, key_count: &mut usize) -> Result<Clip> {
    let options = ufbx::BakeOpts {
        temp_allocator: limited_allocator(),
        result_allocator: limited_allocator(),
        resample_rate: SAMPLE_RATE,
        max_keyframe_segments: 2 * SAMPLE_RATE as usize,
        ..Default::default()
    };
    let baked = ufbx::bake_anim(scene, &stack.anim, options).map_err(|error| diagnostic(&error))?;
    let [start, end] = if baked.playback_duration > 0.0 {
        [baked.playback_time_begin, baked.playback_time_end]
    } else {
        [baked.key_time_min, baked.key_time_max]
    };
    let origin = if (0.0..=MAX_LEAD_IN).contains(&start) {
        0.0
    } else {
        start
    };
    let mut builder = FbxClipBuilder {
        origin,
        channels: Vec::new(),
        key_count,
    };
    for node in baked.nodes.iter() {
        builder.add_transform(node)?;
    }
    for element in baked.elements.iter() {
        for property in element.props.iter() {
            builder.add_property(
                scene,
                &scene.elements[element.element_id as usize],
                property,
            )?;
        }
    }
    Ok(Clip {
        name: None,
        seconds: (end - origin).max(0.0),
        channels: builder.channels,
    })
}

struct FbxClipBuilder<'a> {
    /// The file's time at which the clip starts.
    origin: f64,
    channels: Vec<Channel>,
    /// The keys of all the clips so far.
    key_count: &'a mut usize,
}

impl FbxClipBuilder<'_> {
    fn add<const WIDTH: usize>(
        &mut self,
        node: usize,
        property: ChannelProperty,
        keys: impl Iterator<Item = (f64, [f64; WIDTH])>,
    ) -> Result<()> {
        let (times, values): (Vec<f64>, Vec<[f64; WIDTH]>) = keys
            .map(|(time, value)| (time - self.origin, value))
            .unzip();
        *self.key_count += times.len();
        if *self.key_count > MAX_KEYS {
            return Err(Diagnostic::error(format!(
                "the clips have more than the limit of {MAX_KEYS} keys"
            )));
        }
        let values = values.into_flattened();
        check_numbers(times.iter().chain(&values).copied())?;
        let interpolation = match property {
            ChannelProperty::Visibility => Interpolation::Step,
            _ => Interpolation::Linear,
        };
        if !times.is_empty() {
            let curve = KeyframeCurve {
                times,
                values,
                interpolation,
            };
            self.channels.push(Channel {
                node,
                property,
                curve,
            });
        }
        Ok(())
    }

    fn add_transform(&mut self, baked: &ufbx::BakedNode) -> Result<()> {
        let node = baked.typed_id as usize;
        let vector_key = |key: &ufbx::BakedVec3| (key.time, vector(key.value).to_array());
        let rotation_key = |key: &ufbx::BakedQuat| (key.time, rotation(key.value).to_array());
        self.add(
            node,
            ChannelProperty::Translation,
            baked.translation_keys.iter().map(vector_key),
        )?;
        self.add(
            node,
            ChannelProperty::Rotation,
            baked.rotation_keys.iter().map(rotation_key),
        )?;
        self.add(
            node,
            ChannelProperty::Scale,
            baked.scale_keys.iter().map(vector_key),
        )
    }

    fn add_property(
        &mut self,
        scene: &ufbx::Scene,
        element: &ufbx::Element,
        property: &ufbx::BakedProp,
    ) -> Result<()> {
        let index = element.typed_id as usize;
        match (element.type_, &*property.name) {
            (ufbx::ElementType::Node, "Visibility")
                if !is_visibility_ignored(&scene.nodes[index]) =>
            {
                let keys = property
                    .keys
                    .iter()
                    .map(|key| (key.time, [key.value.x.round()]));
                self.add(index, ChannelProperty::Visibility, keys)
            }
            (ufbx::ElementType::BlendChannel, "DeformPercent") => {
                self.add_blend(scene, &scene.blend_channels[index], &property.keys)
            }
            (ufbx::ElementType::Camera, _) => {
                let camera = &scene.cameras[index];
                self.add_lens(scene, camera, property)
            }
            _ => Ok(()),
        }
    }

    /// Animates the morph targets of `channel`, on every node whose mesh has it.
    fn add_blend(
        &mut self,
        scene: &ufbx::Scene,
        channel: &ufbx::BlendChannel,
        keys: &[ufbx::BakedVec3],
    ) -> Result<()> {
        let steps = if channel.keyframes.len() > 1 {
            SUBDIVISIONS
        } else {
            1
        };
        let weights_at = |(time, percent): (f64, f64)| {
            (time, deformers::shape_weights(channel, percent / 100.0))
        };
        let keys: Vec<(f64, Vec<f64>)> = subdivided(keys, steps).map(weights_at).collect();
        for mesh in &scene.meshes {
            let mut first_target = 0;
            for own in deformers::channels(mesh) {
                let is_animated = own.element.element_id == channel.element.element_id;
                for shape in (0..own.keyframes.len()).filter(|_| is_animated) {
                    for node in &mesh.element.instances {
                        let of_shape = keys.iter().map(|(time, weights)| (*time, [weights[shape]]));
                        self.add(
                            index_of(node),
                            ChannelProperty::Weight(first_target + shape),
                            of_shape,
                        )?;
                    }
                }
                first_target += own.keyframes.len();
            }
        }
        Ok(())
    }

    /// Animates a camera's zoom. Its aperture mode says which property decides that.
    fn add_lens(
        &mut self,
        scene: &ufbx::Scene,
        camera: &ufbx::Camera,
        property: &ufbx::BakedProp,
    ) -> Result<()> {
        let Some(at_rest) =
            ufbx::find_prop(&camera.element.props, &property.name).map(|it| it.value_vec4.x)
        else {
            return Ok(());
        };
        let is_perspective = camera.projection_mode == ufbx::ProjectionMode::Perspective;
        let uses_focal_length = camera.aperture_mode == ufbx::ApertureMode::FocalLength;
        // The view's height is proportional to this function of the property.
        let size_of: fn(f64) -> f64 = match &*property.name {
            "FocalLength" if is_perspective && uses_focal_length => f64::recip,
            "FieldOfView" | "FieldOfViewY" if is_perspective && !uses_focal_length => {
                |degrees| (degrees.to_radians() / 2.0).tan()
            }
            "OrthoZoom" if !is_perspective => std::convert::identity,
            _ => return Ok(()),
        };
        let tangent = view_height(scene, camera.field_of_view_tan);
        let height = orthographic_height(scene, camera);
        let lens_key = |(time, value): (f64, f64)| {
            let zoom = size_of(value) / size_of(at_rest);
            if is_perspective {
                (time, [2.0 * (zoom * tangent).atan()])
            } else {
                (time, [zoom * height / 2.0])
            }
        };
        let animated = if is_perspective {
            ChannelProperty::FieldOfView
        } else {
            ChannelProperty::HalfHeight
        };
        for node in &camera.element.instances {
            let keys = subdivided(&property.keys, SUBDIVISIONS).map(lens_key);
            self.add(
                index_of(node),
                animated,
                keys.filter(|(_, [value])| value.is_finite()),
            )?;
        }
        Ok(())
    }
}

/// The time and the number of each key, with `steps − 1` more between each two.
fn subdivided(keys: &[ufbx::BakedVec3], steps: usize) -> impl Iterator<Item = (f64, f64)> {
    let between = keys.array_windows().flat_map(move |[from, to]| {
        let fractions = (0..steps).map(move |step| step as f64 / steps as f64);
        fractions.map(|it| {
            (
                from.time.lerp(to.time, it),
                from.value.x.lerp(to.value.x, it),
            )
        })
    });
    between.chain(keys.last().map(|key| (key.time, key.value.x)))
}
