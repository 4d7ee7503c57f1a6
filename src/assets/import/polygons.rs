//! The polygon mesh that the OBJ, PLY and STL parsers build, and its conversion to an [`ModelAsset`].

use std::path::Path;

use glam::{Affine2, DVec3, Vec2};

use super::{ImportContext, groups};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::Name;
use crate::engine::mesh::{FacePaint, Geometry, MAX_TRIANGLES, PackedNormal, bounding_box};
use crate::engine::mesh::{MAX_CORNERS, Triangulator};
use crate::engine::scene::asset::{MAX_PARTS, MeshAsset, ModelAsset, Patch};

/// The most vertices in a model: enough for every triangle to have three of its own.
pub const MAX_VERTICES: usize = 3 * MAX_TRIANGLES;

/// Polygons and polylines in named patches, before triangulation.
///
/// Each list of colours, normals or UVs may be empty, or shorter than the list that it describes.
/// UVs have their origin at the bottom left, as in OBJ and PLY files.
#[derive(Default)]
pub struct PolygonMesh {
    pub positions: Vec<DVec3>,
    pub vertex_colors: Vec<[u8; 4]>,
    pub vertex_uvs: Vec<Vec2>,
    pub vertex_normals: Vec<PackedNormal>,
    /// The vertex indices of all the faces, one face after another.
    pub corners: Vec<u32>,
    /// For each face, the index in `corners` just past its last corner.
    pub face_ends: Vec<u32>,
    pub corner_uvs: Vec<Vec2>,
    pub corner_normals: Vec<PackedNormal>,
    pub face_colors: Vec<[u8; 4]>,
    /// The segments of the polylines, as pairs of vertex indices.
    pub wires: Vec<[u32; 2]>,
    pub patches: Vec<Patch>,
    /// For each patch, the name of its part. Parts that share a seam are merged later.
    pub part_names: Vec<Name>,
    /// The changes of patch, in file order. Patch 0 applies before the first change.
    pub patch_runs: Vec<PatchRun>,
    /// For each patch, how its material scales and shifts the UVs. The list may be empty.
    pub uv_transforms: Vec<Affine2>,
    /// Whether files of this format usually have Z up.
    pub is_usually_z_up: bool,
}

/// A run of consecutive faces and wires in one patch. It lasts until the next run starts.
pub struct PatchRun {
    pub patch: u32,
    first_face: usize,
    first_wire: usize,
}

/// A [`PolygonMesh`] as triangles, not yet split into parts.
pub struct TriangulatedMesh {
    pub geometry: Geometry,
    /// The area of each patch's polygons.
    pub patch_areas: Vec<f64>,
}

impl TriangulatedMesh {
    /// The whole mesh as one part.
    pub fn into_mesh_asset(self) -> MeshAsset {
        MeshAsset {
            geometry: self.geometry,
            polygon_area: Some(self.patch_areas.iter().sum()),
            ..MeshAsset::default()
        }
    }
}

/// Sets `items[index]`, after growing the list with `padding` if it is too short.
pub fn set_padded<T: Copy>(items: &mut Vec<T>, index: usize, value: T, padding: T) {
    items.resize(items.len().max(index + 1), padding);
    items[index] = value;
}

/// Converts channels from 0 to `full_scale` into an opaque 8-bit colour.
///
/// Most programs write floats from 0 to 1, but a few go to 255. A colour with a channel far above
/// `full_scale` is taken to be on that scale.
pub fn rgba8(channels: [f64; 3], full_scale: f64) -> [u8; 4] {
    let exceeds_scale = channels.iter().any(|&channel| channel > 1.5 * full_scale);
    let full_scale = if exceeds_scale { 255.0 } else { full_scale };
    let [red, green, blue] = channels.map(|channel| (channel / full_scale * 255.0).round() as u8);
    [red, green, blue, 255]
}

impl PolygonMesh {
    pub fn add_position(&mut self, position: DVec3) -> Result<()> {
        self.positions.push(position);
        check_limit(self.positions.len(), MAX_VERTICES, "vertices")
    }

    /// Makes a face of the corners that were pushed since the previous face.
    pub fn end_face(&mut self) -> Result<()> {
        let start = self.face_ends.last().map_or(0, |&end| end as usize);
        let corner_count = self.corners.len() - start;
        if !(3..=MAX_CORNERS).contains(&corner_count) {
            return Err(Diagnostic::error(format!(
                "a face needs 3 to {MAX_CORNERS} corners"
            )));
        }
        self.face_ends.push(self.corners.len() as u32);
        check_limit(self.triangle_count(), MAX_TRIANGLES, "triangles")
    }

    pub fn add_wire(&mut self, ends: [u32; 2]) -> Result<()> {
        self.wires.push(ends);
        check_limit(self.wires.len(), MAX_TRIANGLES, "segments of lines")
    }

    /// Adds a patch, and returns its index.
    pub fn add_patch(&mut self, patch: Patch, part_name: Name) -> u32 {
        self.patches.push(patch);
        self.part_names.push(part_name);
        self.patches.len() as u32 - 1
    }

    /// Puts the faces and wires that follow in `patch`.
    pub fn use_patch(&mut self, patch: u32) {
        self.patch_runs.push(PatchRun {
            patch,
            first_face: self.face_ends.len(),
            first_wire: self.wires.len(),
        });
    }

    /// A face with n corners becomes n − 2 triangles.
    fn triangle_count(&self) -> usize {
        self.corners.len() - 2 * self.face_ends.len()
    }

    /// The patch of each of `count` faces or wires. `start_of` gives a run's first face or wire.
    fn expand_runs(
        &self,
        count: usize,
        start_of: impl Fn(&PatchRun) -> usize,
    ) -> impl Iterator<Item = u32> {
        let mut runs = self.patch_runs.iter().peekable();
        let mut patch = 0;
        (0..count).map(move |index| {
            while let Some(run) = runs.next_if(|run| start_of(run) <= index) {
                patch = run.patch;
            }
            patch
        })
    }

    /// The UVs, colours and normals of one triangle of `face`. `corners` are indices into `self.corners`.
    fn triangle_paint(&self, face: usize, corners: [usize; 3], patch: u32) -> FacePaint {
        let uv_transform = self
            .uv_transforms
            .get(patch as usize)
            .unwrap_or(&Affine2::IDENTITY);
        let uv_at = |corner: usize| {
            let vertex = self.corners[corner] as usize;
            let Some(&uv) = self.corner_uvs.get(corner).or(self.vertex_uvs.get(vertex)) else {
                return Vec2::ZERO;
            };
            let uv = uv_transform.transform_point2(uv);
            // The engine's origin is at the top left.
            Vec2::new(uv.x, 1.0 - uv.y)
        };
        let color_at = |corner: usize| {
            let vertex = self.corners[corner] as usize;
            let color = self
                .vertex_colors
                .get(vertex)
                .or(self.face_colors.get(face));
            color.copied().unwrap_or(FacePaint::NO_COLOR)
        };
        let normal_at = |corner: usize| {
            let vertex = self.corners[corner] as usize;
            let normal = self
                .corner_normals
                .get(corner)
                .or(self.vertex_normals.get(vertex));
            normal.copied().unwrap_or_default()
        };
        FacePaint {
            normals: corners.map(normal_at),
            uvs: corners.map(uv_at),
            colors: corners.map(color_at),
            patch,
        }
    }

    /// Whether the triangles need a [`FacePaint`] each.
    fn has_paint(&self) -> bool {
        self.patches.len() > 1
            || !self.vertex_colors.is_empty()
            || !self.vertex_uvs.is_empty()
            || !self.corner_uvs.is_empty()
            || !self.vertex_normals.is_empty()
            || !self.corner_normals.is_empty()
            || !self.face_colors.is_empty()
    }

    /// Triangulates every face. The positions move into the result, and the rest stays in `self`.
    pub fn triangulate(&mut self) -> TriangulatedMesh {
        let has_paint = self.has_paint();
        let mut geometry = Geometry::default();
        geometry.corners.reserve_exact(self.triangle_count());
        let mut patch_areas = vec![0.0; self.patches.len().max(1)];
        let mut triangulator = Triangulator::default();
        let mut start = 0;
        let face_patches = self.expand_runs(self.face_ends.len(), |run| run.first_face);
        for (face, patch) in face_patches.enumerate() {
            let end = self.face_ends[face] as usize;
            let polygon = &self.corners[start..end];
            let area = triangulator.triangulate(polygon, &self.positions, |triangle| {
                let vertices = triangle.map(|corner| polygon[corner]);
                geometry.corners.push(vertices);
                if has_paint {
                    let corners = triangle.map(|corner| start + corner);
                    let paint = self.triangle_paint(face, corners, patch);
                    geometry.paint.push(paint);
                }
            });
            patch_areas[patch as usize] += area;
            start = end;
        }
        geometry.positions = std::mem::take(&mut self.positions);
        geometry.wires = self.wires.clone();
        TriangulatedMesh {
            geometry,
            patch_areas,
        }
    }

    /// Triangulates the mesh, and splits it into parts by its groups.
    pub fn into_asset(mut self, path: &Path, context: &mut ImportContext) -> ModelAsset {
        let whole = self.triangulate();
        let seems_z_up = self.is_usually_z_up || stands_on_z(&whole.geometry);
        let wire_patches: Vec<u32> = self
            .expand_runs(self.wires.len(), |run| run.first_wire)
            .collect();
        let parts = groups::split_into_parts(&whole, &wire_patches, &self.part_names);
        if parts.len() > MAX_PARTS {
            let message = format!(
                "the model is over the limit of {MAX_PARTS} parts, so it is loaded as one object"
            );
            context.warn_once("parts", || Diagnostic::error(message).in_file(path));
        }
        let parts = if (2..=MAX_PARTS).contains(&parts.len()) {
            parts
        } else if whole.geometry.is_empty() {
            Vec::new()
        } else {
            vec![(Name::default(), whole.into_mesh_asset())]
        };
        ModelAsset {
            patches: self.patches,
            seems_z_up,
            ..ModelAsset::from_static_parts(parts)
        }
    }
}

fn check_limit(count: usize, limit: usize, plural_noun: &str) -> Result<()> {
    if count > limit {
        return Err(Diagnostic::error(format!(
            "the model has more than the limit of {limit} {plural_noun}"
        )));
    }
    Ok(())
}

/// Whether the model rests on the plane z = 0, as on a printer's bed, rather than on y = 0.
/// If it touches both planes, it needs more than twice as much area on z = 0.
fn stands_on_z(geometry: &Geometry) -> bool {
    /// The distance within which a vertex is on a plane, as a fraction of the model's extent.
    const TOLERANCE: f64 = 1e-3;
    const Y: usize = 1;
    const Z: usize = 2;
    let [low, high] = bounding_box(geometry.positions.iter().copied());
    let touches_plane = low.abs().cmplt(TOLERANCE * (high - low));
    let doubled_contact_area = |axis: usize| {
        let mut sum = 0.0;
        for vertices in &geometry.corners {
            let [a, b, c] = vertices.map(|vertex| geometry.positions[vertex as usize]);
            let is_on_plane = |corner: DVec3| corner[axis] < TOLERANCE * high[axis];
            if [a, b, c].into_iter().all(is_on_plane) {
                sum += (b - a).cross(c - a).length();
            }
        }
        sum
    };
    touches_plane.z && (!touches_plane.y || doubled_contact_area(Z) > 2.0 * doubled_contact_area(Y))
}
