//! Converts a glTF mesh into one [`MeshAsset`], so that its primitives are welded where they meet.

use std::path::Path;

use glam::{DVec3, Vec2, Vec3};

use super::buffers::GltfBuffers;
use super::materials::UvMapping;
use super::primitive::{PrimitiveElements, PrimitiveReader};
use super::schema::{Attributes, GltfMaterial, GltfPrimitive, GltfRoot, JsonUint};
use crate::assets::import::emission::srgb_from_linear;
use crate::assets::import::{ImportContext, checked_coordinate};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::mesh::{FacePaint, Geometry, MAX_TRIANGLES, PackedNormal};
use crate::engine::scene::asset::{MeshAsset, MorphTarget};

/// The number of joints in one `JOINTS_n` attribute.
const JOINTS_PER_SET: usize = 4;
/// The most `JOINTS_n` attributes that are read for a vertex.
pub const MAX_JOINT_SETS: usize = 4;

/// Reads the meshes of one glTF file.
pub struct MeshReader<'a> {
    pub root: &'a GltfRoot,
    pub buffers: &'a GltfBuffers<'a>,
    pub path: &'a Path,
    pub context: &'a mut ImportContext,
}

/// The optional data that a mesh has. If one primitive has it, all are padded to match.
#[derive(Clone, Copy)]
struct MeshAttributes {
    joint_sets: usize,
    has_paint: bool,
}

impl MeshAttributes {
    fn of(primitives: &[GltfPrimitive]) -> Self {
        let mut joint_sets = 0;
        let mut has_paint = false;
        for primitive in primitives {
            let has = |name: &str| primitive.attributes.contains_key(name);
            let own_sets = (0..MAX_JOINT_SETS)
                .take_while(|set| has(&format!("JOINTS_{set}")))
                .count();
            joint_sets = joint_sets.max(own_sets);
            has_paint |= primitive.material.is_some()
                || ["TEXCOORD_0", "COLOR_0", "NORMAL"].into_iter().any(has);
        }
        Self {
            joint_sets,
            has_paint,
        }
    }
}

impl<'a> MeshReader<'a> {
    pub fn read_mesh(&mut self, index: JsonUint) -> Result<MeshAsset> {
        let primitives = &index.look_up(&self.root.meshes, "meshes")?.primitives;
        let attributes = MeshAttributes::of(primitives);
        let mut mesh = MeshAsset::default();
        for (number, primitive) in primitives.iter().enumerate() {
            let json_path = format!("meshes[{index}].primitives[{number}]");
            self.add_primitive(primitive, attributes, &json_path, &mut mesh)
                .map_err(|error| error.within(&json_path))?;
        }
        Ok(mesh.with_weld_groups())
    }

    /// Appends a primitive to `mesh`. `json_path` names the primitive in warnings.
    fn add_primitive(
        &mut self,
        primitive: &GltfPrimitive,
        attributes: MeshAttributes,
        json_path: &str,
        mesh: &mut MeshAsset,
    ) -> Result<()> {
        let reader = PrimitiveReader::new(primitive, self.buffers)?;
        let Some(positions) = reader.read_attribute("POSITION", &[3], None)? else {
            return Ok(());
        };
        let vertex_count = positions.count();
        let elements = reader.read_elements(vertex_count)?;
        if elements.count() == 0 {
            self.context.leave_out("points", json_path);
            let message = "points are left out: only faces and lines are drawn";
            self.context
                .warn_once("points", || Diagnostic::error(message).in_file(self.path));
            return Ok(());
        }

        let geometry = &mut mesh.geometry;
        if geometry.corners.len() + geometry.wires.len() + elements.count() > MAX_TRIANGLES {
            return Err(Diagnostic::error(format!(
                "the mesh has more than the limit of {MAX_TRIANGLES} triangles"
            )));
        }
        for &coordinate in &positions.numbers {
            checked_coordinate(coordinate)?;
        }
        let first_vertex = geometry.positions.len() as u32;
        let positions = positions.items().map(DVec3::from_slice);
        geometry.positions.extend(positions);
        append_elements(&elements, first_vertex, geometry);
        if attributes.has_paint {
            let paint = self.read_vertex_paint(primitive, &reader, vertex_count, json_path);
            let face_paints = elements
                .triangles
                .iter()
                .map(|&corners| paint.face(corners));
            geometry.paint.extend(face_paints);
        }
        let joint_sets = attributes.joint_sets;
        append_skinning_weights(&reader, vertex_count, joint_sets, &mut mesh.influences)?;
        self.append_morph_targets(primitive, first_vertex, vertex_count, &mut mesh.targets)
    }

    /// Reads a primitive's material, UVs, colours and normals. Any that is broken is left out with
    /// a warning.
    fn read_vertex_paint(
        &mut self,
        primitive: &GltfPrimitive,
        reader: &PrimitiveReader,
        vertex_count: usize,
        json_path: &str,
    ) -> VertexPaint {
        let mut paint = VertexPaint::default();
        let mut mapping = UvMapping::default();
        let mut uses_alpha = false;
        if let Some((patch, material)) = self.find_material(primitive, json_path) {
            paint.patch = patch;
            mapping = UvMapping::of(material);
            uses_alpha = matches!(material.alpha_mode.as_str(), "MASK" | "BLEND");
        }
        let mut read_optional = |name: &str, widths: &[usize]| {
            let values = reader.read_attribute(name, widths, Some(vertex_count));
            values.unwrap_or_else(|error| {
                self.warn_left_out(name, json_path, &error);
                None
            })
        };
        if let Some(uvs) = read_optional(&format!("TEXCOORD_{}", mapping.set), &[2]) {
            for item in uvs.items() {
                let uv = Vec2::new(item[0] as f32, item[1] as f32);
                paint.uvs.push(mapping.transform.transform_point2(uv));
            }
        }
        if let Some(normals) = read_optional("NORMAL", &[3]) {
            let pack = |item: &[f64]| PackedNormal::new(DVec3::from_slice(item).as_vec3());
            paint.normals = normals.items().map(pack).collect();
        }
        if let Some(colors) = read_optional("COLOR_0", &[3, 4]) {
            for item in colors.items() {
                let linear = [0, 1, 2].map(|channel| item[channel] as f32);
                let [red, green, blue, _] = srgb_from_linear(linear).bytes();
                let alpha = if uses_alpha { item.get(3) } else { None };
                // An alpha of 0 would mean that the vertex has no colour.
                let alpha = 1.0 + 254.0 * alpha.map_or(1.0, |alpha| alpha.clamp(0.0, 1.0));
                paint
                    .colors
                    .push([red, green, blue, (alpha.round() as u8).max(1)]);
            }
        }
        paint
    }

    /// The primitive's material, with the index of its patch.
    fn find_material(
        &mut self,
        primitive: &GltfPrimitive,
        json_path: &str,
    ) -> Option<(u32, &'a GltfMaterial)> {
        let index = primitive.material?;
        match index.look_up(&self.root.materials, "materials") {
            // Patch 0 is for the primitives without a material.
            Ok(material) => Some((index.0 as u32 + 1, material)),
            Err(error) => {
                self.warn_left_out("material", json_path, &error);
                None
            }
        }
    }

    fn warn_left_out(&mut self, key: &str, json_path: &str, error: &Diagnostic) {
        let message = format!(
            "{json_path}: {}; the model is drawn without that data",
            error.summary()
        );
        self.context
            .warn_once(key, || Diagnostic::error(message).in_file(self.path));
    }

    /// Adds the primitive's position offsets to the mesh's morph `targets`, leaving out zeros.
    fn append_morph_targets(
        &self,
        primitive: &GltfPrimitive,
        first_vertex: u32,
        vertex_count: usize,
        targets: &mut Vec<MorphTarget>,
    ) -> Result<()> {
        if targets.len() < primitive.targets.len() {
            targets.resize(primitive.targets.len(), MorphTarget::new());
        }
        for (number, attributes) in primitive.targets.iter().enumerate() {
            self.append_offsets(attributes, first_vertex, vertex_count, &mut targets[number])
                .map_err(|error| error.within(format!("targets[{number}]")))?;
        }
        Ok(())
    }

    fn append_offsets(
        &self,
        attributes: &Attributes,
        first_vertex: u32,
        vertex_count: usize,
        target: &mut MorphTarget,
    ) -> Result<()> {
        let Some(&accessor) = attributes.get("POSITION") else {
            return Ok(());
        };
        let offsets = self.buffers.read_accessor(accessor)?;
        let offsets = offsets.require_shape(&[3], Some(vertex_count))?;
        for (vertex, item) in (first_vertex..).zip(offsets.items()) {
            let offset = DVec3::from_slice(item).as_vec3();
            if offset != Vec3::ZERO {
                target.push((vertex, offset));
            }
        }
        Ok(())
    }
}

/// A primitive's patch, and its UVs, colours and normals by vertex. Any list may be empty.
#[derive(Default)]
struct VertexPaint {
    patch: u32,
    uvs: Vec<Vec2>,
    colors: Vec<[u8; 4]>,
    normals: Vec<PackedNormal>,
}

impl VertexPaint {
    fn face(&self, vertices: [u32; 3]) -> FacePaint {
        let uv = |vertex: u32| self.uvs.get(vertex as usize).copied();
        let color = |vertex: u32| self.colors.get(vertex as usize).copied();
        let normal = |vertex: u32| self.normals.get(vertex as usize).copied();
        FacePaint {
            normals: vertices.map(|vertex| normal(vertex).unwrap_or_default()),
            uvs: vertices.map(|vertex| uv(vertex).unwrap_or_default()),
            colors: vertices.map(|vertex| color(vertex).unwrap_or(FacePaint::NO_COLOR)),
            patch: self.patch,
        }
    }
}

/// Appends the triangles and wires of a primitive whose vertices start at `first_vertex`.
fn append_elements(elements: &PrimitiveElements, first_vertex: u32, geometry: &mut Geometry) {
    let shift = |vertex: u32| first_vertex + vertex;
    let triangles = elements.triangles.iter().map(|corners| corners.map(shift));
    geometry.corners.extend(triangles);
    let wires = elements.wires.iter().map(|ends| ends.map(shift));
    geometry.wires.extend(wires);
}

/// Appends a primitive's joints and weights to `influences`, four for each set and vertex.
///
/// Each vertex's weights are normalized to a sum of 1, which rounding and some exporters miss.
fn append_skinning_weights(
    reader: &PrimitiveReader,
    vertex_count: usize,
    joint_sets: usize,
    influences: &mut Vec<(u16, f32)>,
) -> Result<()> {
    if joint_sets == 0 {
        return Ok(());
    }
    let slots_per_vertex = JOINTS_PER_SET * joint_sets;
    let start = influences.len();
    influences.resize(start + vertex_count * slots_per_vertex, (0, 0.0));
    let slots = &mut influences[start..];

    for set in 0..joint_sets {
        let read = |name: &str| {
            let name = format!("{name}_{set}");
            reader.read_attribute(&name, &[JOINTS_PER_SET], Some(vertex_count))
        };
        let (Some(joints), Some(weights)) = (read("JOINTS")?, read("WEIGHTS")?) else {
            continue;
        };
        for (vertex, (joints, weights)) in joints.items().zip(weights.items()).enumerate() {
            let first_slot = vertex * slots_per_vertex + set * JOINTS_PER_SET;
            for (slot, (&joint, &weight)) in (first_slot..).zip(joints.iter().zip(weights)) {
                if weight > 0.0 {
                    slots[slot] = (joint as u16, weight as f32);
                }
            }
        }
    }

    for vertex_slots in slots.chunks_exact_mut(slots_per_vertex) {
        let total: f32 = vertex_slots.iter().map(|(_, weight)| weight).sum();
        for (_, weight) in vertex_slots {
            *weight /= total.max(f32::MIN_POSITIVE);
        }
    }
    Ok(())
}
