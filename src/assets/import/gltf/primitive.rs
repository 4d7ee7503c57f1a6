//! Reads the attributes and indices of one glTF primitive, whether plain or compressed by Draco.

use draco_gltf::{
    DecodeLimits, DracoPrimitiveContract, DracoPrimitiveExtension, JsonValue, PackedGeometry,
};

use super::accessors::{AccessorValues, ComponentFormat};
use super::buffers::{GltfBuffers, codec_error};
use super::schema::{GltfDraco, GltfPrimitive};
use crate::assets::import::polygons::MAX_VERTICES;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::mesh::MAX_TRIANGLES;

// The values of a primitive's `mode`.
const POINTS: usize = 0;
const LINES: usize = 1;
const LINE_LOOP: usize = 2;
const LINE_STRIP: usize = 3;
const TRIANGLES: usize = 4;
const TRIANGLE_STRIP: usize = 5;
const TRIANGLE_FAN: usize = 6;

/// Reads one primitive. Its Draco data takes precedence over its accessors.
pub struct PrimitiveReader<'a> {
    primitive: &'a GltfPrimitive,
    buffers: &'a GltfBuffers<'a>,
    draco_geometry: Option<PackedGeometry>,
}

/// A primitive's triangles or line segments, as indices of its own vertices.
#[derive(Default)]
pub struct PrimitiveElements {
    pub triangles: Vec<[u32; 3]>,
    pub wires: Vec<[u32; 2]>,
}

impl PrimitiveElements {
    pub fn count(&self) -> usize {
        self.triangles.len() + self.wires.len()
    }
}

impl<'a> PrimitiveReader<'a> {
    /// Decodes the primitive's Draco data, if it has any.
    pub fn new(primitive: &'a GltfPrimitive, buffers: &'a GltfBuffers) -> Result<Self> {
        let mut draco_geometry = None;
        if let Some(draco) = &primitive.extensions.draco {
            let geometry =
                decode_draco(draco, primitive, buffers).map_err(|error| error.within("Draco"))?;
            draco_geometry = Some(geometry);
        }
        Ok(Self {
            primitive,
            buffers,
            draco_geometry,
        })
    }

    /// Reads the attribute `name`, if there is one. [`AccessorValues::require_shape`] checks it
    /// against `widths` and `count`.
    pub fn read_attribute(
        &self,
        name: &str,
        widths: &[usize],
        count: Option<usize>,
    ) -> Result<Option<AccessorValues>> {
        let within_attribute = |error: Diagnostic| error.within(name);
        let Some(values) = self.decode_attribute(name).map_err(within_attribute)? else {
            return Ok(None);
        };
        let values = values
            .require_shape(widths, count)
            .map_err(within_attribute)?;
        Ok(Some(values))
    }

    fn decode_attribute(&self, name: &str) -> Result<Option<AccessorValues>> {
        let mut draco_attributes = self
            .draco_geometry
            .iter()
            .flat_map(PackedGeometry::attributes);
        if let Some(packed) = draco_attributes.find(|packed| packed.semantic() == name) {
            let component_type = packed.component_type().to_gltf() as usize;
            let format = ComponentFormat::new(component_type, packed.normalized())?;
            return Ok(Some(AccessorValues {
                numbers: format.decode(packed.bytes()).collect(),
                width: packed.components().into(),
            }));
        }
        match self.primitive.attributes.get(name) {
            Some(&accessor) => Ok(Some(self.buffers.read_accessor(accessor)?)),
            None => Ok(None),
        }
    }

    /// Reads the vertex indices. A primitive without any uses its vertices in order.
    fn read_indices(&self, vertex_count: usize) -> Result<Vec<u32>> {
        let draco_indices = self
            .draco_geometry
            .as_ref()
            .and_then(PackedGeometry::indices);
        let numbers: Vec<f64> = if let Some(packed) = draco_indices {
            let format = ComponentFormat::new(packed.component_type().to_gltf() as usize, false)?;
            format.decode(packed.bytes()).collect()
        } else if let Some(accessor) = self.primitive.indices {
            let values = self.buffers.read_accessor(accessor)?;
            values.require_width(&[1])?.numbers
        } else {
            return Ok((0..vertex_count as u32).collect());
        };
        for (item, index) in numbers.iter().enumerate() {
            if !(0.0..vertex_count as f64).contains(index) {
                return Err(Diagnostic::error(format!(
                    "item {item}: there is no vertex {index}: the primitive has {vertex_count}, counted from 0"
                )));
            }
        }
        Ok(numbers.iter().map(|&index| index as u32).collect())
    }

    /// Assembles the indices into triangles or segments by the primitive's mode. Points give none.
    pub fn read_elements(&self, vertex_count: usize) -> Result<PrimitiveElements> {
        let indices = self
            .read_indices(vertex_count)
            .map_err(|error| error.within("indices"))?;
        // Draco always decodes to a list of triangles.
        let mode = match self.primitive.mode {
            Some(mode) if self.draco_geometry.is_none() => mode.0,
            _ => TRIANGLES,
        };
        let mut elements = PrimitiveElements::default();
        let PrimitiveElements { triangles, wires } = &mut elements;
        match mode {
            POINTS => {}
            LINES => wires.extend(indices.as_chunks::<2>().0),
            LINE_STRIP => wires.extend(indices.array_windows::<2>()),
            LINE_LOOP => {
                wires.extend(indices.array_windows::<2>());
                if let Some(&last) = indices.last() {
                    wires.push([last, indices[0]]);
                }
            }
            TRIANGLES => triangles.extend(indices.as_chunks::<3>().0),
            TRIANGLE_STRIP => {
                // Every other triangle of a strip is wound backwards.
                for (number, &[a, b, c]) in indices.array_windows().enumerate() {
                    triangles.push(if number % 2 == 0 {
                        [a, b, c]
                    } else {
                        [a, c, b]
                    });
                }
            }
            TRIANGLE_FAN => {
                for &[a, b] in indices.array_windows().skip(1) {
                    triangles.push([a, b, indices[0]]);
                }
            }
            _ => {
                return Err(Diagnostic::error(format!(
                    "mode {mode} is none of the primitive modes that glTF defines"
                )));
            }
        }
        Ok(elements)
    }
}

/// Decodes `KHR_draco_mesh_compression`, within limits that follow from the primitive's accessors.
fn decode_draco(
    draco: &GltfDraco,
    primitive: &GltfPrimitive,
    buffers: &GltfBuffers,
) -> Result<PackedGeometry> {
    /// A stream may hold this many times what its accessors declare: encoders split vertices.
    const LEEWAY: usize = 4;
    /// The width that is assumed for every attribute when charging the budget.
    const TYPICAL_WIDTH: usize = 3;

    let accessors = &buffers.root.accessors;
    let mut contract = DracoPrimitiveContract::new();
    let mut vertex_count = 0;
    let mut number_count = 0;
    for (name, accessor) in &primitive.attributes {
        let accessor = accessor.look_up(accessors, "accessors")?;
        let count = accessor.count.0;
        contract = contract.with_attribute(name, count as u64, accessor.normalized);
        vertex_count = vertex_count.max(count);
        number_count += TYPICAL_WIDTH * count;
    }
    let index_count = match primitive.indices {
        Some(indices) => indices.look_up(accessors, "accessors")?.count.0,
        None => 3 * vertex_count,
    };
    buffers.spend_budget(number_count + index_count)?;
    let limits = DecodeLimits::default()
        .with_max_points((LEEWAY * vertex_count).min(MAX_VERTICES) as u64)
        .with_max_faces((LEEWAY * index_count / 3).min(MAX_TRIANGLES) as u64);

    let payload = buffers.view_bytes(draco.buffer_view)?;
    let extension = DracoPrimitiveExtension::from_json(&draco_json(draco)).map_err(codec_error)?;
    extension
        .decode(payload, &contract.with_limits(limits))
        .map_err(codec_error)
}

/// The extension's object again, in the decoder's own JSON type.
fn draco_json(draco: &GltfDraco) -> JsonValue {
    let attributes = draco
        .attributes
        .iter()
        .map(|(name, id)| (name.clone(), JsonValue::from(id.0)));
    JsonValue::object([
        ("bufferView", JsonValue::from(draco.buffer_view.0)),
        ("attributes", JsonValue::Object(attributes.collect())),
    ])
}
