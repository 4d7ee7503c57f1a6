//! The records of a PLY file, and what each kind adds to the model.

use glam::{DVec3, Vec2};

use super::body::Body;
use super::header::{Element, Scalar};
use crate::assets::import::checked_coordinate;
use crate::assets::import::polygons::{MAX_VERTICES, Polygons, color_bytes, set_padded};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::mesh::FacePaint;

/// In text, a list that is longer than this may run on over several lines.
const LONG_LIST: usize = 8;

/// The numbers of one vertex or face, and where each property's start.
#[derive(Default)]
pub struct Record {
    numbers: Vec<f64>,
    bounds: Vec<usize>,
}

impl Record {
    pub fn read(&mut self, element: &Element, body: &mut impl Body) -> Result<()> {
        self.numbers.clear();
        self.bounds.clear();
        self.bounds.push(0);
        for property in &element.properties {
            let length = property
                .length
                .map_or(Ok(1.0), |scalar| body.number(scalar, false))?;
            if !(0.0..=MAX_VERTICES as f64).contains(&length) || length != length as usize as f64 {
                return Err(Diagnostic::error(format!("a list cannot be {length} long")));
            }
            for _ in 0..length as usize {
                self.numbers
                    .push(body.number(property.scalar, length as usize > LONG_LIST)?);
            }
            self.bounds.push(self.numbers.len());
        }
        Ok(())
    }

    fn list(&self, property: usize) -> &[f64] {
        &self.numbers[self.bounds[property]..self.bounds[property + 1]]
    }

    fn one(&self, property: usize) -> f64 {
        self.list(property).first().copied().unwrap_or_default()
    }

    fn color(&self, (properties, full): Colors) -> [u8; 4] {
        let parts = properties.map(|property| self.one(property));
        // Floats mostly run from 0 to 1, and in a few files to 255.
        color_bytes(
            parts,
            if parts.iter().any(|&part| part > 1.5 * full) {
                255.0
            } else {
                full
            },
        )
    }
}

/// The properties of red, green and blue, and the value of their full strength.
type Colors = ([usize; 3], f64);

/// What an element is for, and which of its properties hold what.
pub enum Role {
    Vertex {
        position: [usize; 3],
        uv: Option<[usize; 2]>,
        color: Option<Colors>,
    },
    Face {
        corners: usize,
        uvs: Option<usize>,
        texture: Option<usize>,
        color: Option<Colors>,
    },
    Strips(usize),
    Edge([usize; 2]),
    Other,
}

#[derive(PartialEq)]
pub enum Added {
    Something,
    Nothing,
}

impl Role {
    pub fn of(element: &Element) -> Result<Self> {
        let find = |names: &[&str]| {
            element
                .properties
                .iter()
                .position(|property| names.contains(&property.name.as_str()))
        };
        let need = |names: &[&str]| {
            find(names).ok_or_else(|| {
                Diagnostic::error(format!("this element has no property `{}`", names[0]))
                    .at(&element.span)
            })
        };
        let channel = |name: &str| find(&[name, &format!("diffuse_{name}")]);
        let color = || {
            let channels = [channel("red")?, channel("green")?, channel("blue")?];
            let full = match element.properties[channels[0]].scalar {
                Scalar::Float(_) => 1.0,
                Scalar::Unsigned(2) => 65535.0,
                _ => 255.0,
            };
            Some((channels, full))
        };
        let corners = || need(&["vertex_indices", "vertex_index"]);
        Ok(match element.name.as_str() {
            _ if element.count == 0 => Self::Other,
            "vertex" => Self::Vertex {
                position: [need(&["x"])?, need(&["y"])?, need(&["z"])?],
                uv: find(&["s", "u", "texture_u"])
                    .zip(find(&["t", "v", "texture_v"]))
                    .map(Into::into),
                color: color(),
            },
            "face" => Self::Face {
                corners: corners()?,
                uvs: find(&["texcoord"]),
                texture: find(&["texnumber"]),
                color: color(),
            },
            "tristrips" => Self::Strips(corners()?),
            "edge" => find(&["vertex1"])
                .zip(find(&["vertex2"]))
                .map_or(Self::Other, |ends| Self::Edge(ends.into())),
            _ => Self::Other,
        })
    }

    pub fn add(&self, record: &Record, vertex_count: usize, model: &mut Polygons) -> Result<Added> {
        match *self {
            Self::Vertex {
                position,
                uv,
                color,
            } => {
                let part = |axis: usize| checked_coordinate(record.one(position[axis]));
                model.add_position(DVec3::new(part(0)?, part(1)?, part(2)?))?;
                model
                    .vertex_uvs
                    .extend(uv.map(|[u, v]| finite_uv(record.one(u), record.one(v))));
                model
                    .vertex_colors
                    .extend(color.map(|color| record.color(color)));
            }
            Self::Face { corners, .. } if record.list(corners).len() < 3 => {
                return Ok(Added::Nothing);
            }
            Self::Face {
                corners,
                uvs,
                texture,
                color,
            } => {
                if let Some(texture) = texture {
                    model.use_patch(record.one(texture) as u32);
                }
                if let Some(color) = color {
                    let face = model.face_ends.len();
                    set_padded(
                        &mut model.face_colors,
                        face,
                        record.color(color),
                        FacePaint::NO_COLOR,
                    );
                }
                let uvs = uvs.map_or(&[][..], |uvs| record.list(uvs));
                add_face(record.list(corners), uvs, vertex_count, model)?;
            }
            Self::Strips(indices) => add_strips(record.list(indices), vertex_count, model)?,
            Self::Edge(ends) => {
                let [from, to] = ends.map(|end| vertex(record.one(end), vertex_count));
                model.add_wire([from?, to?])?;
            }
            Self::Other => {}
        }
        Ok(Added::Something)
    }
}

fn vertex(index: f64, count: usize) -> Result<u32> {
    match index as u32 {
        vertex if f64::from(vertex) == index && (vertex as usize) < count => Ok(vertex),
        _ => Err(Diagnostic::error(format!(
            "there is no vertex {index}: the file has {count}, counted from 0"
        ))),
    }
}

fn finite_uv(u: f64, v: f64) -> Vec2 {
    Some(Vec2::new(u as f32, v as f32))
        .filter(|uv| uv.is_finite())
        .unwrap_or_default()
}

fn add_face(corners: &[f64], uvs: &[f64], vertex_count: usize, model: &mut Polygons) -> Result<()> {
    let first = model.corners.len();
    for &index in corners {
        model.corners.push(vertex(index, vertex_count)?);
    }
    for (corner, uv) in (first..model.corners.len()).zip(uvs.chunks_exact(2)) {
        set_padded(
            &mut model.corner_uvs,
            corner,
            finite_uv(uv[0], uv[1]),
            Vec2::ZERO,
        );
    }
    model.end_face()
}

/// −1 starts a new strip, and every other triangle of one is wound backwards.
fn add_strips(indices: &[f64], vertex_count: usize, model: &mut Polygons) -> Result<()> {
    let strips = indices.split(|&index| index == -1.0 || index == f64::from(u32::MAX));
    for (number, corners) in strips.flat_map(|strip| strip.array_windows::<3>().enumerate()) {
        let [a, b, c] = corners.map(|index| vertex(index, vertex_count));
        let [a, b, c] = [a?, b?, c?];
        model.corners.extend(if number % 2 == 0 {
            [a, b, c]
        } else {
            [b, a, c]
        });
        model.end_face()?;
    }
    Ok(())
}
