//! Numbered files, as the frames of one clip.
//!
//! If every frame has the same faces, they become morph targets: the surface then moves smoothly
//! between frames, and its lines and hatching stay on it. Otherwise each frame is a mesh of its own.

use std::path::{Path, PathBuf};

use glam::{DVec3, Vec3};

use super::polygons::Polygons;
use super::{Reading, name_of, read_polygons};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Curve, Interpolation};
use crate::engine::mesh::MAX_TRIANGLES;
use crate::engine::scene::animation::{Channel, Clip, Property};
use crate::engine::scene::asset::{Asset, MeshAsset, MorphTarget};

const FRAMES_PER_SECOND: f64 = 24.0;
const MAX_FRAMES: usize = 10_000;
/// In all the frames together.
const MAX_POSITIONS: usize = 50_000_000;

pub fn read(pattern: &Path, reading: &mut Reading) -> Result<Asset> {
    let files = numbered_files(pattern, reading)?;
    reading.is_quiet = true;
    let mut first = read_polygons(&files[0], reading)?;
    let (geometry, areas) = first.triangulated();
    let mut sculpt = MeshAsset {
        geometry,
        polygon_area: Some(areas.iter().sum()),
        ..MeshAsset::default()
    };
    match offsets(&files, &first, &sculpt.geometry.positions, reading)? {
        Some(targets) => sculpt = MeshAsset { targets, ..sculpt }.with_kinships(),
        None => add_whole_frames(&files, &mut sculpt, reading)?,
    }
    let is_empty = sculpt
        .later_frames
        .iter()
        .chain([&sculpt.geometry])
        .all(|frame| frame.is_empty());
    let parts = (!is_empty)
        .then(|| (Default::default(), sculpt))
        .into_iter()
        .collect();
    let mut asset = Asset {
        patches: first.patches,
        seems_z_up: first.is_usually_z_up,
        ..Asset::still(parts)
    };
    asset.rigging.nodes[0].rest.weights = vec![0.0; files.len()];
    let last = (files.len() - 1) as f64;
    let curve = Curve {
        times: vec![0.0, last / FRAMES_PER_SECOND],
        values: vec![0.0, last],
        interpolation: Interpolation::Linear,
    };
    asset.rigging.clips.push(Clip {
        name: Some(name_of(pattern).into()),
        seconds: files.len() as f64 / FRAMES_PER_SECOND,
        channels: vec![Channel {
            node: 0,
            property: Property::Frame,
            curve,
        }],
    });
    Ok(asset)
}

/// In the order of their numbers. The one that would come next is watched too.
fn numbered_files(pattern: &Path, reading: &mut Reading) -> Result<Vec<PathBuf>> {
    let name = pattern.file_name().unwrap_or_default().to_string_lossy();
    let (start, after) = name.rsplit_once('#').unwrap_or_default();
    let before = start.trim_end_matches('#');
    let number_in = |file: &str| {
        let rest = file.strip_prefix(before)?;
        let (digits, ending) = rest.split_at_checked(rest.len().checked_sub(after.len())?)?;
        let is_match =
            ending.eq_ignore_ascii_case(after) && digits.bytes().all(|byte| byte.is_ascii_digit());
        digits.parse::<u64>().ok().filter(|_| is_match)
    };
    let entries = std::fs::read_dir(pattern.with_file_name("."))
        .into_iter()
        .flatten()
        .flatten();
    let mut files: Vec<(u64, PathBuf)> = entries
        .filter_map(|entry| {
            Some((
                number_in(&entry.file_name().to_string_lossy())?,
                pattern.with_file_name(entry.file_name()),
            ))
        })
        .collect();
    files.sort();
    let (next, width) = (
        files.last().map_or(1, |(last, _)| last.saturating_add(1)),
        start.len() + 1 - before.len(),
    );
    reading.watch(&pattern.with_file_name(format!("{before}{next:0width$}{after}")));
    check_numbers(&files, pattern, reading)?;
    match files.len() {
        0 => Err(Diagnostic::error(
            "no file has this name, with a number in place of the #",
        )),
        1..=MAX_FRAMES => Ok(files.into_iter().map(|(_, file)| file).collect()),
        count => Err(Diagnostic::error(format!(
            "{count} frames are more than the limit of {MAX_FRAMES}"
        ))),
    }
}

/// A number that comes twice is an error, and one that is left out a warning.
fn check_numbers(files: &[(u64, PathBuf)], pattern: &Path, reading: &mut Reading) -> Result<()> {
    if let Some(pair) = files.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(Diagnostic::error(format!(
            "{} and {} have the same number",
            pair[0].1.display(),
            pair[1].1.display()
        )));
    }
    if let Some(pair) = files.windows(2).find(|pair| pair[0].0 + 1 != pair[1].0) {
        let message = format!(
            "frame {} follows frame {}, and is played right after it",
            pair[1].0, pair[0].0
        );
        reading.warn("gap", || Diagnostic::error(message).in_file(pattern));
    }
    Ok(())
}

/// How each frame moves the first one's positions. `None` if one has other faces.
fn offsets(
    files: &[PathBuf],
    first: &Polygons,
    rest: &[DVec3],
    reading: &mut Reading,
) -> Result<Option<Vec<MorphTarget>>> {
    if rest.len() * files.len() > MAX_POSITIONS {
        return Err(Diagnostic::error(format!(
            "its frames have more than the limit of {MAX_POSITIONS} vertices together"
        )));
    }
    let mut targets = vec![Vec::new()];
    for file in &files[1..] {
        reading
            .task
            .reading(targets.len() as f64 / files.len() as f64);
        let frame = read_polygons(file, reading)?;
        let faces = |it: &Polygons| {
            (
                it.corners == first.corners,
                it.face_ends == first.face_ends,
                it.wires == first.wires,
            )
        };
        if frame.positions.len() != rest.len() || faces(&frame) != (true, true, true) {
            return Ok(None);
        }
        let offsets = (0..).zip(
            frame
                .positions
                .iter()
                .zip(rest)
                .map(|(now, rest)| (now - rest).as_vec3()),
        );
        targets.push(
            offsets
                .filter(|(_, offset)| *offset != Vec3::ZERO)
                .collect(),
        );
    }
    Ok(Some(targets))
}

fn add_whole_frames(
    files: &[PathBuf],
    sculpt: &mut MeshAsset,
    reading: &mut Reading,
) -> Result<()> {
    let mut triangles = sculpt.geometry.corners.len();
    for (number, file) in files.iter().enumerate().skip(1) {
        reading.task.reading(number as f64 / files.len() as f64);
        let (frame, _) = read_polygons(file, reading)?.triangulated();
        triangles += frame.corners.len();
        if triangles > MAX_TRIANGLES {
            let message = format!(
                "its frames differ in their faces, and have more than the limit of {MAX_TRIANGLES} triangles together"
            );
            return Err(Diagnostic::error(message));
        }
        sculpt.later_frames.push(frame);
    }
    Ok(())
}
