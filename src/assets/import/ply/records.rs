//! The records of a PLY file, and what each kind of record adds to the mesh.

use glam::{DVec3, Vec2};

use super::body::PlyBody;
use super::header::{PlyElement, PlyScalar};
use crate::assets::import::polygons::{MAX_VERTICES, PolygonMesh, rgba8, set_padded};
use crate::assets::import::{ImportContext, checked_coordinate};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::mesh::{FacePaint, PackedNormal};

/// In text, a list that is longer than this may continue over several lines.
const MAX_UNWRAPPED_LIST: usize = 8;

/// The numbers of one vertex, face or other record. Its buffers are reused for every record.
#[derive(Default)]
pub struct PlyRecord {
    numbers: Vec<f64>,
    /// Property `i` has the numbers from `bounds[i]` up to `bounds[i + 1]`.
    bounds: Vec<usize>,
}

impl PlyRecord {
    /// Replaces the contents with the next record of `element` in `body`.
    pub fn read(&mut self, element: &PlyElement, body: &mut impl PlyBody) -> Result<()> {
        self.numbers.clear();
        self.bounds.clear();
        self.bounds.push(0);
        for property in &element.properties {
            let length = match property.length_type {
                Some(length_type) => checked_list_length(body.read_number(length_type, false)?)?,
                None => 1,
            };
            let may_wrap = length > MAX_UNWRAPPED_LIST;
            for _ in 0..length {
                let number = body.read_number(property.value_type, may_wrap)?;
                self.numbers.push(number);
            }
            self.bounds.push(self.numbers.len());
        }
        Ok(())
    }

    fn list(&self, property: usize) -> &[f64] {
        &self.numbers[self.bounds[property]..self.bounds[property + 1]]
    }

    /// The property's first number, or 0 if it is an empty list.
    fn scalar(&self, property: usize) -> f64 {
        self.list(property).first().copied().unwrap_or_default()
    }

    fn color(&self, layout: ColorLayout) -> [u8; 4] {
        let channels = layout.channels.map(|property| self.scalar(property));
        rgba8(channels, layout.full_scale)
    }
}

fn checked_list_length(length: f64) -> Result<usize> {
    let is_whole = length == length as usize as f64;
    if !is_whole || !(0.0..=MAX_VERTICES as f64).contains(&length) {
        return Err(Diagnostic::error(format!("a list cannot be {length} long")));
    }
    Ok(length as usize)
}

/// Where and how an element stores a colour.
#[derive(Clone, Copy)]
pub struct ColorLayout {
    /// The indices of the red, green and blue properties.
    channels: [usize; 3],
    /// The value of a channel at full strength.
    full_scale: f64,
}

impl ColorLayout {
    fn of(element: &PlyElement) -> Option<Self> {
        let channel = |name: &str| find_property(element, &[name, &format!("diffuse_{name}")]);
        let red = channel("red")?;
        let full_scale = match element.properties[red].value_type {
            PlyScalar::Float(_) => 1.0,
            PlyScalar::Unsigned(2) => 65535.0,
            _ => 255.0,
        };
        Some(Self {
            channels: [red, channel("green")?, channel("blue")?],
            full_scale,
        })
    }
}

/// What an element's records mean, and which property holds what. Each `usize` is the index of a
/// property.
pub enum ElementLayout {
    Vertex {
        position: [usize; 3],
        normal: Option<[usize; 3]>,
        uv: Option<[usize; 2]>,
        color: Option<ColorLayout>,
    },
    Face {
        corners: usize,
        uvs: Option<usize>,
        texture_number: Option<usize>,
        color: Option<ColorLayout>,
    },
    TriangleStrips {
        indices: usize,
    },
    Edge {
        ends: [usize; 2],
    },
    /// An element whose records are read and dropped.
    Ignored,
}

/// Whether a record was used, or skipped in a way that deserves a warning.
#[derive(PartialEq)]
pub enum RecordOutcome {
    Accepted,
    TooFewCorners,
}

impl ElementLayout {
    /// Finds the properties by their usual names. It is an error if one for the shape is missing.
    pub fn of(element: &PlyElement) -> Result<Self> {
        const VERTEX_INDICES: &[&str] = &["vertex_indices", "vertex_index"];
        if element.count == 0 {
            return Ok(Self::Ignored);
        }
        let optional = |names: &[&str]| find_property(element, names);
        let required = |names: &[&str]| {
            optional(names).ok_or_else(|| {
                let message = format!("this element has no property `{}`", names[0]);
                Diagnostic::error(message).at(&element.span)
            })
        };
        Ok(match element.name.as_str() {
            "vertex" => {
                let u = optional(&["s", "u", "texture_u"]);
                let v = optional(&["t", "v", "texture_v"]);
                let normal = match ["nx", "ny", "nz"].map(|name| optional(&[name])) {
                    [Some(x), Some(y), Some(z)] => Some([x, y, z]),
                    _ => None,
                };
                Self::Vertex {
                    normal,
                    position: [required(&["x"])?, required(&["y"])?, required(&["z"])?],
                    uv: u.zip(v).map(Into::into),
                    color: ColorLayout::of(element),
                }
            }
            "face" => Self::Face {
                corners: required(VERTEX_INDICES)?,
                uvs: optional(&["texcoord"]),
                texture_number: optional(&["texnumber"]),
                color: ColorLayout::of(element),
            },
            "tristrips" => Self::TriangleStrips {
                indices: required(VERTEX_INDICES)?,
            },
            "edge" => match (optional(&["vertex1"]), optional(&["vertex2"])) {
                (Some(from), Some(to)) => Self::Edge { ends: [from, to] },
                _ => Self::Ignored,
            },
            _ => Self::Ignored,
        })
    }

    /// The indices of the properties that are read.
    fn read_properties(&self) -> Vec<usize> {
        let mut properties = Vec::new();
        match *self {
            Self::Vertex {
                position,
                normal,
                uv,
                color,
            } => {
                properties.extend(position);
                properties.extend(normal.into_iter().flatten());
                properties.extend(uv.into_iter().flatten());
                properties.extend(color.into_iter().flat_map(|color| color.channels));
            }
            Self::Face {
                corners,
                uvs,
                texture_number,
                color,
            } => {
                properties.push(corners);
                properties.extend(uvs);
                properties.extend(texture_number);
                properties.extend(color.into_iter().flat_map(|color| color.channels));
            }
            Self::TriangleStrips { indices } => properties.push(indices),
            Self::Edge { ends } => properties.extend(ends),
            Self::Ignored => {}
        }
        properties
    }

    /// Notes `element` if it is ignored, and otherwise its properties that are.
    pub fn note_omissions(&self, element: &PlyElement, context: &mut ImportContext) {
        if element.count == 0 {
            return;
        }
        if matches!(self, Self::Ignored) {
            context.leave_out("PLY elements", &element.name);
            return;
        }
        let read = self.read_properties();
        for (index, property) in element.properties.iter().enumerate() {
            if !read.contains(&index) {
                let name = format!("{} {}", element.name, property.name);
                context.leave_out("PLY properties", &name);
            }
        }
    }

    /// Adds a record to `mesh`. Vertex indices are checked against the header's `vertex_count`.
    pub fn add_record(
        &self,
        record: &PlyRecord,
        vertex_count: usize,
        mesh: &mut PolygonMesh,
    ) -> Result<RecordOutcome> {
        match *self {
            Self::Vertex {
                position,
                normal,
                uv,
                color,
            } => {
                let coordinate = |axis: usize| checked_coordinate(record.scalar(position[axis]));
                mesh.add_position(DVec3::new(coordinate(0)?, coordinate(1)?, coordinate(2)?))?;
                if let Some(normal) = normal {
                    let normal = DVec3::from(normal.map(|property| record.scalar(property)));
                    mesh.vertex_normals
                        .push(PackedNormal::new(normal.as_vec3()));
                }
                if let Some([u, v]) = uv {
                    let uv = finite_uv(record.scalar(u), record.scalar(v));
                    mesh.vertex_uvs.push(uv);
                }
                if let Some(color) = color {
                    mesh.vertex_colors.push(record.color(color));
                }
            }
            Self::Face {
                corners,
                uvs,
                texture_number,
                color,
            } => {
                let corners = record.list(corners);
                if corners.len() < 3 {
                    return Ok(RecordOutcome::TooFewCorners);
                }
                if let Some(texture_number) = texture_number {
                    mesh.use_patch(record.scalar(texture_number) as u32);
                }
                if let Some(color) = color {
                    let face = mesh.face_ends.len();
                    let color = record.color(color);
                    set_padded(&mut mesh.face_colors, face, color, FacePaint::NO_COLOR);
                }
                let uvs = uvs.map(|uvs| record.list(uvs)).unwrap_or_default();
                add_face(corners, uvs, vertex_count, mesh)?;
            }
            Self::TriangleStrips { indices } => {
                add_triangle_strips(record.list(indices), vertex_count, mesh)?;
            }
            Self::Edge { ends: [from, to] } => {
                let from = checked_vertex(record.scalar(from), vertex_count)?;
                let to = checked_vertex(record.scalar(to), vertex_count)?;
                mesh.add_wire([from, to])?;
            }
            Self::Ignored => {}
        }
        Ok(RecordOutcome::Accepted)
    }
}

/// The index of the element's first property that has one of `names`.
fn find_property(element: &PlyElement, names: &[&str]) -> Option<usize> {
    element
        .properties
        .iter()
        .position(|property| names.contains(&property.name.as_str()))
}

fn checked_vertex(index: f64, vertex_count: usize) -> Result<u32> {
    let vertex = index as u32;
    if f64::from(vertex) != index || vertex as usize >= vertex_count {
        return Err(Diagnostic::error(format!(
            "there is no vertex {index}: the file has {vertex_count}, counted from 0"
        )));
    }
    Ok(vertex)
}

/// The UV, or zero if it is not finite.
fn finite_uv(u: f64, v: f64) -> Vec2 {
    let uv = Vec2::new(u as f32, v as f32);
    if uv.is_finite() { uv } else { Vec2::ZERO }
}

/// Adds a polygon. `uvs` has two numbers for each corner, and may stop short.
fn add_face(
    corners: &[f64],
    uvs: &[f64],
    vertex_count: usize,
    mesh: &mut PolygonMesh,
) -> Result<()> {
    let first_corner = mesh.corners.len();
    for &index in corners {
        mesh.corners.push(checked_vertex(index, vertex_count)?);
    }
    for (corner, uv) in (first_corner..mesh.corners.len()).zip(uvs.chunks_exact(2)) {
        let uv = finite_uv(uv[0], uv[1]);
        set_padded(&mut mesh.corner_uvs, corner, uv, Vec2::ZERO);
    }
    mesh.end_face()
}

/// Adds triangle strips, which are separated by the restart index −1.
fn add_triangle_strips(indices: &[f64], vertex_count: usize, mesh: &mut PolygonMesh) -> Result<()> {
    let is_restart = |&index: &f64| index == -1.0 || index == f64::from(u32::MAX);
    for strip in indices.split(is_restart) {
        for (number, &[a, b, c]) in strip.array_windows().enumerate() {
            let a = checked_vertex(a, vertex_count)?;
            let b = checked_vertex(b, vertex_count)?;
            let c = checked_vertex(c, vertex_count)?;
            // Every other triangle of a strip is wound backwards.
            let triangle = if number % 2 == 0 {
                [a, b, c]
            } else {
                [b, a, c]
            };
            mesh.corners.extend(triangle);
            mesh.end_face()?;
        }
    }
    Ok(())
}
