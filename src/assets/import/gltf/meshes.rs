//! A glTF mesh as one sculpt, so that its primitives are welded where they meet.

use std::path::Path;

use glam::{Affine2, DVec3, Vec2, Vec3};

use super::data::{Data, Values};
use super::paint::{self, srgb};
use super::primitive::{Streams, checked};
use super::schema::{Mesh, Primitive, Root};
use crate::assets::import::{Reading, checked_coordinate};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::mesh::{FacePaint, MAX_TRIANGLES};
use crate::engine::scene::asset::{MeshAsset, MorphTarget};

/// Joints come four to an attribute. A vertex may have this many attributes of them.
const MOST_JOINT_SETS: usize = 4;

pub struct MeshReader<'a> {
    pub root: &'a Root,
    pub data: &'a Data<'a>,
    pub path: &'a Path,
    pub reading: &'a mut Reading,
}

impl MeshReader<'_> {
    pub fn sculpt(&mut self, index: usize, Mesh { primitives, .. }: &Mesh) -> Result<MeshAsset> {
        let sets_of = |it: &Primitive| {
            (0..MOST_JOINT_SETS)
                .take_while(|set| it.attributes.contains_key(&format!("JOINTS_{set}")))
                .count()
        };
        let joint_sets = primitives.iter().map(sets_of).max().unwrap_or_default();
        let is_painted = |it: &Primitive| {
            it.material.is_some()
                || ["TEXCOORD_0", "COLOR_0"]
                    .iter()
                    .any(|name| it.attributes.contains_key(*name))
        };
        let is_painted = primitives.iter().any(is_painted);
        let mut sculpt = MeshAsset::default();
        for (number, primitive) in primitives.iter().enumerate() {
            let place = format!("meshes[{index}].primitives[{number}]");
            self.add(
                primitive,
                joint_sets,
                is_painted.then_some(&place),
                &mut sculpt,
            )
            .map_err(|error| error.within(&place))?;
        }
        Ok(sculpt.with_kinships())
    }

    /// `paint_place` names the primitive, if the sculpt is to have paint.
    fn add(
        &mut self,
        primitive: &Primitive,
        joint_sets: usize,
        paint_place: Option<&String>,
        sculpt: &mut MeshAsset,
    ) -> Result<()> {
        let streams = Streams::new(primitive, self.root, self.data)?;
        let Some(positions) = streams.attribute("POSITION", &[3], None)? else {
            return Ok(());
        };
        let (count, first) = (positions.count(), sculpt.geometry.positions.len() as u32);
        let (triangles, wires) = streams.elements(count)?;
        if triangles.is_empty() && wires.is_empty() {
            self.reading.warn("points", || {
                Diagnostic::error("points are left out: only faces and lines are drawn")
                    .in_file(self.path)
            });
            return Ok(());
        }
        let geometry = &mut sculpt.geometry;
        if geometry.corners.len() + geometry.wires.len() + triangles.len() + wires.len()
            > MAX_TRIANGLES
        {
            return Err(Diagnostic::error(format!(
                "the mesh has more than the limit of {MAX_TRIANGLES} triangles"
            )));
        }
        positions
            .numbers
            .iter()
            .try_for_each(|&part| checked_coordinate(part).map(drop))?;
        geometry
            .positions
            .extend(positions.items().map(DVec3::from_slice));
        geometry.corners.extend(
            triangles
                .iter()
                .map(|corners| corners.map(|vertex| first + vertex)),
        );
        geometry
            .wires
            .extend(wires.iter().map(|ends| ends.map(|vertex| first + vertex)));
        if let Some(place) = paint_place {
            geometry
                .paint
                .extend(self.paint(primitive, &streams, count, &triangles, place));
        }
        add_influences(&streams, count, joint_sets, &mut sculpt.influences)?;
        self.add_targets(primitive, first, count, &mut sculpt.targets)
    }

    fn paint(
        &mut self,
        primitive: &Primitive,
        streams: &Streams,
        count: usize,
        triangles: &[[u32; 3]],
        place: &str,
    ) -> Vec<FacePaint> {
        let mut or_warn = |kind: &str, error: Diagnostic| {
            let message = format!("{place}: {}; it is drawn without that", error.summary());
            self.reading
                .warn(kind, || Diagnostic::error(message).in_file(self.path));
        };
        let material = primitive.material.and_then(|index| {
            index
                .of(&self.root.materials, "materials")
                .map_err(|error| or_warn("material", error))
                .ok()
                .map(|it| (index, it))
        });
        let (uv_set, uv_transform) = material.map_or((0, Affine2::IDENTITY), |(_, material)| {
            paint::mapping(material)
        });
        let mut optional = |name: &str, widths: &[usize]| -> Option<Values> {
            streams
                .attribute(name, widths, Some(count))
                .map_err(|error| or_warn(name, error))
                .ok()
                .flatten()
        };
        let uv =
            |item: &[f64]| uv_transform.transform_point2(Vec2::new(item[0] as f32, item[1] as f32));
        let uvs: Vec<Vec2> = optional(&format!("TEXCOORD_{uv_set}"), &[2])
            .iter()
            .flat_map(Values::items)
            .map(uv)
            .collect();
        let color = |item: &[f64]| srgb([0, 1, 2].map(|channel| item[channel] as f32)).bytes();
        let colors: Vec<[u8; 4]> = optional("COLOR_0", &[3, 4])
            .iter()
            .flat_map(Values::items)
            .map(color)
            .collect();
        let face = |corners: &[u32; 3]| FacePaint {
            uvs: corners.map(|vertex| uvs.get(vertex as usize).copied().unwrap_or_default()),
            colors: corners.map(|vertex| {
                colors
                    .get(vertex as usize)
                    .copied()
                    .unwrap_or(FacePaint::NO_COLOR)
            }),
            patch: material.map_or(0, |(index, _)| index.0 as u32 + 1),
        };
        triangles.iter().map(face).collect()
    }

    fn add_targets(
        &self,
        primitive: &Primitive,
        first: u32,
        count: usize,
        targets: &mut Vec<MorphTarget>,
    ) -> Result<()> {
        targets.resize(targets.len().max(primitive.targets.len()), Vec::new());
        for (number, (attributes, target)) in primitive.targets.iter().zip(targets).enumerate() {
            let Some(&accessor) = attributes.get("POSITION") else {
                continue;
            };
            let offsets = self
                .data
                .accessor(accessor)
                .and_then(|values| checked(values, &[3], Some(count)));
            let offsets = offsets.map_err(|error| error.within(format!("targets[{number}]")))?;
            let offsets = (first..).zip(
                offsets
                    .items()
                    .map(|item| DVec3::from_slice(item).as_vec3()),
            );
            target.extend(offsets.filter(|(_, offset)| *offset != Vec3::ZERO));
        }
        Ok(())
    }
}

/// Weights are made to add up to 1, which rounding and some exporters leave undone.
fn add_influences(
    streams: &Streams,
    count: usize,
    sets: usize,
    influences: &mut Vec<(u16, f32)>,
) -> Result<()> {
    let (first, each) = (influences.len(), 4 * sets);
    influences.resize(first + count * each, (0, 0.0));
    for set in 0..sets {
        let read = |name: &str| streams.attribute(&format!("{name}_{set}"), &[4], Some(count));
        let Some((joints, weights)) = read("JOINTS")?.zip(read("WEIGHTS")?) else {
            continue;
        };
        for (at, (&joint, &weight)) in joints
            .numbers
            .iter()
            .zip(&weights.numbers)
            .enumerate()
            .filter(|(_, (_, weight))| **weight > 0.0)
        {
            influences[first + at / 4 * each + 4 * set + at % 4] = (joint as u16, weight as f32);
        }
    }
    for of_vertex in influences[first..].chunks_exact_mut(each.max(1)) {
        let total: f32 = of_vertex.iter().map(|(_, weight)| weight).sum();
        of_vertex
            .iter_mut()
            .for_each(|(_, weight)| *weight /= total.max(f32::MIN_POSITIVE));
    }
    Ok(())
}
