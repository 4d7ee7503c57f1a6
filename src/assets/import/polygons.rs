//! What OBJ, PLY and STL files have in common: polygons and polylines in named groups.

use std::path::Path;

use glam::{Affine2, DVec3, Vec2};

use super::triangulate::{MAX_CORNERS, Triangulator};
use super::{Reading, groups};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::Name;
use crate::engine::mesh::{FacePaint, Geometry, MAX_TRIANGLES, bounding_box};
use crate::engine::scene::asset::{Asset, MAX_PARTS, MeshAsset, Patch};

/// Enough for the most triangles, with three vertices of its own for each.
pub const MAX_VERTICES: usize = 3 * MAX_TRIANGLES;

/// The lists of colours and texture coordinates may stop short, or be empty.
#[derive(Default)]
pub struct Polygons {
    pub positions: Vec<DVec3>,
    pub vertex_colors: Vec<[u8; 4]>,
    /// From the bottom left, as these formats have them.
    pub vertex_uvs: Vec<Vec2>,
    /// The vertices of all the faces, and where each face ends.
    pub corners: Vec<u32>,
    pub face_ends: Vec<u32>,
    pub corner_uvs: Vec<Vec2>,
    pub face_colors: Vec<[u8; 4]>,
    pub wires: Vec<[u32; 2]>,
    pub patches: Vec<Patch>,
    /// For each patch, the name of the part that it would like to be in.
    pub part_names: Vec<Name>,
    /// Each patch, with the face and the wire from which it is in use. Before the first, patch 0 is.
    pub runs: Vec<(u32, [usize; 2])>,
    /// For each patch, how its material scales and shifts the texture coordinates. The list may be empty.
    pub uv_transforms: Vec<Affine2>,
    pub is_usually_z_up: bool,
}

/// Gives item `index` its value, and those before it that have none the `blank`.
pub fn set_padded<T: Copy>(items: &mut Vec<T>, index: usize, value: T, blank: T) {
    items.resize(items.len().max(index + 1), blank);
    items[index] = value;
}

pub fn color_bytes(parts: [f64; 3], full: f64) -> [u8; 4] {
    let [red, green, blue] = parts.map(|part| (part / full * 255.0).round() as u8);
    [red, green, blue, 255]
}

impl Polygons {
    pub fn add_position(&mut self, position: DVec3) -> Result<()> {
        self.positions.push(position);
        within_limit(self.positions.len(), MAX_VERTICES, "vertices")
    }

    /// Makes a face of the corners that were added since the last.
    pub fn end_face(&mut self) -> Result<()> {
        let start = self.face_ends.last().map_or(0, |&end| end as usize);
        if !(3..=MAX_CORNERS).contains(&(self.corners.len() - start)) {
            return Err(Diagnostic::error(format!(
                "a face needs 3 to {MAX_CORNERS} corners"
            )));
        }
        self.face_ends.push(self.corners.len() as u32);
        within_limit(
            self.corners.len() - 2 * self.face_ends.len(),
            MAX_TRIANGLES,
            "triangles",
        )
    }

    pub fn add_wire(&mut self, ends: [u32; 2]) -> Result<()> {
        self.wires.push(ends);
        within_limit(self.wires.len(), MAX_TRIANGLES, "segments of lines")
    }

    /// Returns its number.
    pub fn add_patch(&mut self, patch: Patch, part_name: Name) -> u32 {
        self.patches.push(patch);
        self.part_names.push(part_name);
        self.patches.len() as u32 - 1
    }

    pub fn use_patch(&mut self, patch: u32) {
        self.runs
            .push((patch, [self.face_ends.len(), self.wires.len()]));
    }

    /// The patch of each face if `kind` is 0, and of each wire if it is 1.
    fn patches_of(&self, kind: usize) -> impl Iterator<Item = u32> {
        let (mut runs, mut patch) = (self.runs.iter().peekable(), 0);
        (0..).map(move |index| {
            while let Some((next, _)) = runs.next_if(|(_, first)| first[kind] <= index) {
                patch = *next;
            }
            patch
        })
    }

    fn paint(&self, face: usize, corners: [usize; 3], patch: u32) -> FacePaint {
        let vertex = |corner: usize| self.corners[corner] as usize;
        let uv = |corner: usize| {
            self.corner_uvs
                .get(corner)
                .or(self.vertex_uvs.get(vertex(corner)))
        };
        let color = |corner: usize| {
            self.vertex_colors
                .get(vertex(corner))
                .or(self.face_colors.get(face))
        };
        let transform = self
            .uv_transforms
            .get(patch as usize)
            .unwrap_or(&Affine2::IDENTITY);
        let from_top_left = |&uv: &Vec2| {
            let moved = transform.transform_point2(uv);
            Vec2::new(moved.x, 1.0 - moved.y)
        };
        FacePaint {
            uvs: corners.map(|corner| uv(corner).map_or(Vec2::ZERO, from_top_left)),
            colors: corners.map(|corner| color(corner).copied().unwrap_or(FacePaint::NO_COLOR)),
            patch,
        }
    }

    /// All of it as one, and the area of each patch.
    pub fn triangulated(&mut self) -> (Geometry, Vec<f64>) {
        let counts = [
            self.vertex_colors.len(),
            self.vertex_uvs.len(),
            self.corner_uvs.len(),
            self.face_colors.len(),
        ];
        let is_painted = self.patches.len() > 1 || counts != [0; 4];
        let (mut geometry, mut areas) = (Geometry::default(), vec![0.0; self.patches.len().max(1)]);
        geometry
            .corners
            .reserve_exact(self.corners.len() - 2 * self.face_ends.len());
        let (mut triangulator, mut start) = (Triangulator::default(), 0);
        for (face, (&end, patch)) in self.face_ends.iter().zip(self.patches_of(0)).enumerate() {
            let polygon = &self.corners[start..end as usize];
            areas[patch as usize] += triangulator.cut(polygon, &self.positions, |triangle| {
                geometry
                    .corners
                    .push(triangle.map(|corner| polygon[corner]));
                geometry.paint.extend(
                    is_painted
                        .then(|| self.paint(face, triangle.map(|corner| start + corner), patch)),
                );
            });
            start = end as usize;
        }
        (
            Geometry {
                positions: std::mem::take(&mut self.positions),
                wires: self.wires.clone(),
                ..geometry
            },
            areas,
        )
    }

    pub fn into_asset(mut self, path: &Path, reading: &mut Reading) -> Asset {
        let (whole, areas) = self.triangulated();
        let seems_z_up = self.is_usually_z_up || stands_on_z(&whole);
        let wire_patches: Vec<u32> = self.patches_of(1).take(self.wires.len()).collect();
        let parts = groups::parts(&whole, &wire_patches, &self.part_names, &areas);
        if parts.len() > MAX_PARTS {
            let message =
                format!("it has over the limit of {MAX_PARTS} parts, so it is one object");
            reading.warn("parts", || Diagnostic::error(message).in_file(path));
        }
        let parts = match parts.len() {
            2..=MAX_PARTS => parts,
            _ if whole.is_empty() => Vec::new(),
            _ => {
                let sculpt = MeshAsset {
                    geometry: whole,
                    polygon_area: Some(areas.iter().sum()),
                    ..MeshAsset::default()
                };
                vec![(Name::default(), sculpt)]
            }
        };
        Asset {
            patches: self.patches,
            seems_z_up,
            ..Asset::still(parts)
        }
    }
}

fn within_limit(count: usize, limit: usize, what: &str) -> Result<()> {
    (count <= limit).then_some(()).ok_or_else(|| {
        Diagnostic::error(format!(
            "the model has more than the limit of {limit} {what}"
        ))
    })
}

/// Whether it rests on the plane z = 0, as on a printer's bed, and not on y = 0.
fn stands_on_z(geometry: &Geometry) -> bool {
    let [low, high] = bounding_box(geometry.positions.iter().copied());
    let rests = low.abs().cmplt(1e-3 * (high - low));
    let floor_area = |axis: usize| {
        let triangles = geometry
            .corners
            .iter()
            .map(|corners| corners.map(|vertex| geometry.positions[vertex as usize]));
        let on_floor = triangles.filter(|corners| {
            corners
                .iter()
                .all(|corner| corner[axis] < 1e-3 * high[axis])
        });
        on_floor
            .map(|[a, b, c]| (b - a).cross(c - a).length())
            .sum::<f64>()
    };
    rests.z && (!rests.y || floor_area(2) > 2.0 * floor_area(1))
}
