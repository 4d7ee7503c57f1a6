//! Imports a mesh sequence: numbered files that are the frames of one clip.
//!
//! If every frame has the same topology, the frames become morph targets. The surface then moves
//! smoothly between frames, and its lines and hatching stay on it. Otherwise each frame is a mesh
//! of its own.

use std::path::{Path, PathBuf};

use glam::{DVec3, Vec3};

use super::polygons::PolygonMesh;
use super::{ImportContext, model_name, read_polygon_mesh};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Interpolation, KeyframeCurve, Name};
use crate::engine::mesh::{Geometry, MAX_TRIANGLES};
use crate::engine::scene::animation::{Channel, ChannelProperty, Clip};
use crate::engine::scene::asset::{ModelAsset, MorphTarget};

pub const FRAMES_PER_SECOND: f64 = 24.0;
const MAX_FRAMES: usize = 10_000;
/// The most vertex positions in all the frames together.
const MAX_POSITIONS: usize = 50_000_000;

/// Imports the files that match `pattern`, in which a run of `#` stands for the frame number.
pub fn read(pattern: &Path, context: &mut ImportContext) -> Result<ModelAsset> {
    let files = find_frame_files(pattern, context)?;
    context.is_sequence = true;
    let mut first_frame = read_polygon_mesh(&files[0], context)?;
    let mut mesh = first_frame.triangulate().into_mesh_asset();
    match read_morph_targets(&files, &first_frame, &mesh.geometry.positions, context)? {
        Some(targets) => {
            mesh.targets = targets;
            mesh = mesh.with_weld_groups();
        }
        None => mesh.later_frames = read_later_frames(&files, &mesh.geometry, context)?,
    }

    let is_empty = mesh.geometry.is_empty() && mesh.later_frames.iter().all(Geometry::is_empty);
    let parts = if is_empty {
        Vec::new()
    } else {
        vec![(Name::default(), mesh)]
    };
    let mut asset = ModelAsset {
        patches: first_frame.patches,
        seems_z_up: first_frame.is_usually_z_up,
        ..ModelAsset::from_static_parts(parts)
    };
    asset.rigging.nodes[0].rest.weights = vec![0.0; files.len()];
    let clip = playback_clip(model_name(pattern).into(), files.len());
    asset.rigging.clips.push(clip);
    Ok(asset)
}

/// The clip that plays `frame_count` frames at a steady rate.
fn playback_clip(name: Name, frame_count: usize) -> Clip {
    let last_frame = (frame_count - 1) as f64;
    let curve = KeyframeCurve {
        times: vec![0.0, last_frame / FRAMES_PER_SECOND],
        values: vec![0.0, last_frame],
        interpolation: Interpolation::Linear,
    };
    Clip {
        name: Some(name),
        seconds: frame_count as f64 / FRAMES_PER_SECOND,
        channels: vec![Channel {
            node: 0,
            property: ChannelProperty::Frame,
            curve,
        }],
    }
}

/// A file name such as `run_###.obj`, split at its last run of `#`.
struct SequencePattern<'a> {
    prefix: &'a str,
    digit_count: usize,
    suffix: &'a str,
}

impl<'a> SequencePattern<'a> {
    fn parse(file_name: &'a str) -> Self {
        let (before_last_hash, suffix) = file_name.rsplit_once('#').unwrap_or_default();
        let prefix = before_last_hash.trim_end_matches('#');
        Self {
            prefix,
            digit_count: before_last_hash.len() + 1 - prefix.len(),
            suffix,
        }
    }

    /// The frame number in `file_name`, if it matches. The number may have any count of digits,
    /// and the suffix any letter case.
    fn frame_number(&self, file_name: &str) -> Option<u64> {
        let rest = file_name.strip_prefix(self.prefix)?;
        let digits_end = rest.len().checked_sub(self.suffix.len())?;
        let (digits, suffix) = rest.split_at_checked(digits_end)?;
        let is_number = digits.bytes().all(|byte| byte.is_ascii_digit());
        if !is_number || !suffix.eq_ignore_ascii_case(self.suffix) {
            return None;
        }
        digits.parse().ok()
    }

    fn file_name(&self, number: u64) -> String {
        let width = self.digit_count;
        format!("{}{number:0width$}{}", self.prefix, self.suffix)
    }
}

/// A file that matches a [`SequencePattern`]. Files sort by their number.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FrameFile {
    number: u64,
    path: PathBuf,
}

/// The files that match `pattern`, in the order of their numbers. The file that would come next is
/// watched too, so a sequence that grows is reloaded.
pub fn find_frame_files(pattern: &Path, context: &mut ImportContext) -> Result<Vec<PathBuf>> {
    let pattern_name = pattern.file_name().unwrap_or_default().to_string_lossy();
    let name_pattern = SequencePattern::parse(&pattern_name);
    let mut files = Vec::new();
    if let Ok(entries) = std::fs::read_dir(pattern.with_file_name(".")) {
        for entry in entries.flatten() {
            let name = entry.file_name();
            if let Some(number) = name_pattern.frame_number(&name.to_string_lossy()) {
                let path = pattern.with_file_name(name);
                files.push(FrameFile { number, path });
            }
        }
    }
    files.sort();

    let next_number = files.last().map_or(1, |last| last.number.saturating_add(1));
    context.watch(&pattern.with_file_name(name_pattern.file_name(next_number)));
    check_numbers(&files, pattern, context)?;
    match files.len() {
        0 => Err(Diagnostic::error(
            "no file has this name, with a number in place of the #",
        )),
        1..=MAX_FRAMES => Ok(files.into_iter().map(|file| file.path).collect()),
        count => Err(Diagnostic::error(format!(
            "{count} frames are more than the limit of {MAX_FRAMES}"
        ))),
    }
}

/// Refuses a frame number that comes twice, and warns of the first gap in the numbers.
fn check_numbers(files: &[FrameFile], pattern: &Path, context: &mut ImportContext) -> Result<()> {
    for [earlier, later] in files.array_windows() {
        if earlier.number == later.number {
            return Err(Diagnostic::error(format!(
                "{} and {} have the same number",
                earlier.path.display(),
                later.path.display()
            )));
        }
    }
    for [earlier, later] in files.array_windows() {
        if earlier.number + 1 != later.number {
            let message = format!(
                "frame {} follows frame {}: the numbers between are missing, so it is played right after that frame",
                later.number, earlier.number
            );
            context.warn_once("gap", || Diagnostic::error(message).in_file(pattern));
            break;
        }
    }
    Ok(())
}

/// Reads each frame as offsets from `rest_positions`, those of the first frame. Returns `None` as
/// soon as a frame has a different topology.
fn read_morph_targets(
    files: &[PathBuf],
    first_frame: &PolygonMesh,
    rest_positions: &[DVec3],
    context: &mut ImportContext,
) -> Result<Option<Vec<MorphTarget>>> {
    if rest_positions.len() * files.len() > MAX_POSITIONS {
        return Err(Diagnostic::error(format!(
            "its frames have more than the limit of {MAX_POSITIONS} vertices together"
        )));
    }
    // The first frame's target moves nothing.
    let mut targets = vec![MorphTarget::new()];
    for (index, file) in files.iter().enumerate().skip(1) {
        context
            .progress
            .report_reading(index as f64 / files.len() as f64);
        let frame = read_polygon_mesh(file, context)?;
        let has_same_topology = frame.positions.len() == rest_positions.len()
            && frame.corners == first_frame.corners
            && frame.face_ends == first_frame.face_ends
            && frame.wires == first_frame.wires;
        if !has_same_topology {
            return Ok(None);
        }
        let mut target = MorphTarget::new();
        for (vertex, position) in frame.positions.iter().enumerate() {
            let offset = (position - rest_positions[vertex]).as_vec3();
            if offset != Vec3::ZERO {
                target.push((vertex as u32, offset));
            }
        }
        targets.push(target);
    }
    Ok(Some(targets))
}

/// Reads each frame after the first as a mesh of its own.
fn read_later_frames(
    files: &[PathBuf],
    first_frame: &Geometry,
    context: &mut ImportContext,
) -> Result<Vec<Geometry>> {
    let mut frames = Vec::new();
    let mut triangle_count = first_frame.corners.len();
    for (index, file) in files.iter().enumerate().skip(1) {
        context
            .progress
            .report_reading(index as f64 / files.len() as f64);
        let frame = read_polygon_mesh(file, context)?.triangulate().geometry;
        triangle_count += frame.corners.len();
        if triangle_count > MAX_TRIANGLES {
            return Err(Diagnostic::error(format!(
                "its frames differ in their faces, and have more than the limit of {MAX_TRIANGLES} triangles together"
            )));
        }
        frames.push(frame);
    }
    Ok(frames)
}
