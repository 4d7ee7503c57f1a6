//! Converts an FBX mesh. Its attributes are given for each corner of a polygon.

use glam::{DVec2, DVec3, Vec2};

use super::materials::color_texture;
use super::{check_numbers, deformers, matrix, vector};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::Color;
use crate::engine::mesh::{FacePaint, Geometry, MAX_CORNERS, PackedNormal, Triangulator};
use crate::engine::scene::asset::MeshAsset;

pub fn read(mesh: &ufbx::Mesh, materials: &[ufbx::Ref<ufbx::Material>]) -> Result<MeshAsset> {
    let positions: Vec<DVec3> = mesh.vertices.iter().copied().map(vector).collect();
    check_numbers(positions.iter().flat_map(DVec3::to_array))?;
    let painters: Vec<CornerPainter> = materials
        .iter()
        .map(|it| CornerPainter::new(mesh, Some(it)))
        .collect();
    let plain_painter = CornerPainter::new(mesh, None);

    let mut geometry = Geometry::default();
    let mut triangulator = Triangulator::default();
    for (index, face) in mesh.faces.iter().enumerate() {
        let first = face.index_begin as usize;
        let polygon = &mesh.vertex_indices.as_ref()[first..first + face.num_indices as usize];
        if polygon
            .iter()
            .any(|&vertex| vertex as usize >= positions.len())
        {
            return Err(Diagnostic::error(format!(
                "polygon {index} uses a vertex that the mesh does not have"
            )));
        }
        if polygon.len() > MAX_CORNERS {
            return Err(Diagnostic::error(format!(
                "polygon {index} has more than the limit of {MAX_CORNERS} corners"
            )));
        }
        let material = mesh.face_material.get(index).map_or(0, |&it| it as usize);
        let painter = painters.get(material).unwrap_or(&plain_painter);
        match *polygon {
            [] | [_] => {}
            [start, end] => geometry.wires.push([start, end]),
            _ => {
                triangulator.triangulate(polygon, &positions, |corners| {
                    geometry.corners.push(corners.map(|corner| polygon[corner]));
                    geometry
                        .paint
                        .push(painter.face(corners.map(|corner| first + corner)));
                });
            }
        }
    }
    geometry.positions = positions;
    let asset = MeshAsset {
        geometry,
        influences: deformers::influences(mesh),
        targets: deformers::morph_targets(mesh)?,
        ..MeshAsset::default()
    };
    Ok(asset.with_weld_groups())
}

/// The value of an attribute at a corner. `None` if the mesh lacks it, or its index is broken.
fn attribute<T: Copy>(values: &[T], indices: &[u32], corner: usize) -> Option<T> {
    values.get(*indices.get(corner)? as usize).copied()
}

/// Reads the paint of the faces that have one material.
struct CornerPainter<'a> {
    mesh: &'a ufbx::Mesh,
    patch: u32,
    uvs: &'a ufbx::VertexVec2,
    texture: Option<&'a ufbx::Texture>,
    /// FBX does not say whether a material uses the vertex colours. Beside a texture or a colour that the
    /// artist has chosen, they usually hold masks for a game's shaders.
    uses_vertex_colors: bool,
}

/// Whether a material has no hue, like those that exporters write by default.
fn is_grey(material: &ufbx::Material) -> bool {
    let color = material.pbr.base_color.value_vec4;
    color.x == color.y && color.y == color.z
}

impl<'a> CornerPainter<'a> {
    fn new(mesh: &'a ufbx::Mesh, material: Option<&'a ufbx::Material>) -> Self {
        let texture = material.and_then(color_texture);
        let is_used =
            |set: &&ufbx::UvSet| texture.is_some_and(|texture| *texture.uv_set == *set.name);
        Self {
            mesh,
            patch: material.map_or(0, |it| it.element.typed_id + 1),
            uvs: mesh
                .uv_sets
                .iter()
                .find(is_used)
                .map_or(&mesh.vertex_uv, |set| &set.vertex_uv),
            texture,
            uses_vertex_colors: texture.is_none() && material.is_none_or(is_grey),
        }
    }

    fn face(&self, corners: [usize; 3]) -> FacePaint {
        FacePaint {
            uvs: corners.map(|corner| self.uv(corner).unwrap_or_default()),
            colors: corners.map(|corner| self.color(corner).unwrap_or(FacePaint::NO_COLOR)),
            normals: corners.map(|corner| self.normal(corner).unwrap_or_default()),
            patch: self.patch,
        }
    }

    fn uv(&self, corner: usize) -> Option<Vec2> {
        let given = attribute(&self.uvs.values, &self.uvs.indices, corner)?;
        let mut uv = DVec2::new(given.x, given.y);
        if let Some(texture) = self.texture {
            uv = matrix(&texture.uv_to_texture)
                .transform_point3(uv.extend(0.0))
                .truncate();
        }
        // FBX counts v from the bottom.
        Some(uv.with_y(1.0 - uv.y).as_vec2()).filter(|uv| uv.is_finite())
    }

    fn color(&self, corner: usize) -> Option<[u8; 4]> {
        if !self.uses_vertex_colors {
            return None;
        }
        let colors = &self.mesh.vertex_color;
        let color = attribute(&colors.values, &colors.indices, corner)?;
        Some(Color([color.x as f32, color.y as f32, color.z as f32, 1.0]).bytes())
    }

    fn normal(&self, corner: usize) -> Option<PackedNormal> {
        let normals = &self.mesh.vertex_normal;
        let normal = attribute(&normals.values, &normals.indices, corner)?;
        Some(PackedNormal::new(vector(normal).as_vec3()))
    }
}
