//! Divides the surface in one cell into *pieces*, whose rows are laid, or left out, together.
//!
//! No stroke leads from one piece to another. Smooth regions are separate pieces, and so are the
//! parts of one region that only meet far from the cell, such as the two walls of a cup.

use std::ops::Range;

use foldhash::HashSet;
use glam::Vec3;

use super::demand::bounds_of;
use super::layout::{HatchLayout, TileCell, faces_near};
use crate::engine::mesh::{Face, HalfEdge, Mesh};

/// A region with more faces than this in one cell is not looked into. That would cost more than the
/// rows that it could spare.
const MAX_STUDIED_FACES: usize = 4096;

/// The pieces in one cell.
#[derive(Default)]
pub struct CellPieces {
    /// The faces of all pieces. Each piece has ranges of this list.
    pub faces: Vec<Face>,
    pub pieces: Vec<CellPiece>,
}

pub struct CellPiece {
    /// The index of its smooth region.
    pub region: usize,
    /// Its faces that may reach into the cell, in ascending order.
    pub own_faces: Range<usize>,
    /// All the faces that its strokes may cross. `None` if they are not known, or are its whole region.
    pub crossed_faces: Option<Range<usize>>,
    /// A box around its strokes, in the mesh at rest.
    pub bounds: [Vec3; 2],
    /// The normals along its strokes, if it is curved and they are known.
    pub normals: Option<NormalRange>,
}

/// All the unit normals within `spread` of the unit normal `axis`.
#[derive(Clone, Copy)]
pub struct NormalRange {
    pub axis: Vec3,
    pub spread: f32,
}

impl NormalRange {
    pub const ALL: Self = Self {
        axis: Vec3::Z,
        spread: 2.0,
    };

    /// `None` if the faces turn too far.
    pub fn of_faces(mesh: &Mesh, faces: impl Iterator<Item = Face> + Clone) -> Option<Self> {
        let normals = mesh.smoothed_normals();
        let (face_wedges, _) = mesh.wedges.of_corner.as_chunks::<3>();
        let mut sum = Vec3::ZERO;
        for face in faces.clone() {
            let [a, b, c] = face_wedges[face.0 as usize];
            sum += normals[a as usize] + normals[b as usize] + normals[c as usize];
        }
        let axis = sum.try_normalize()?;
        let mut least_cosine = 1.0;
        for face in faces {
            for wedge in face_wedges[face.0 as usize] {
                let cosine = normals[wedge as usize].dot(axis);
                if cosine < least_cosine {
                    least_cosine = cosine;
                }
            }
        }
        let spread = (2.0 - 2.0 * least_cosine).sqrt();
        // Past a right angle, a normal between two in the cone can be outside it.
        (spread < std::f32::consts::SQRT_2).then_some(Self { axis, spread })
    }
}

/// Finds the pieces of one cell.
struct PieceFinder<'a> {
    rest: &'a Mesh,
    cell: [Vec3; 2],
    /// How far a stroke leads out of the cell, along each axis.
    reach: Vec3,
    found: CellPieces,
}

impl CellPieces {
    pub fn new(rest: &Mesh, layout: &HatchLayout, cell: TileCell) -> Self {
        let mut finder = PieceFinder {
            rest,
            cell: layout.cell_bounds(cell),
            reach: layout.reach() * layout.point_extent(cell.generation),
            found: Self::default(),
        };
        let smooth = rest.smooth_regions();
        let mut faces = faces_near(rest, finder.cell);
        faces.sort_by_key(|&face| smooth.index_of(face));
        for of_region in faces.chunk_by(|&a, &b| smooth.index_of(a) == smooth.index_of(b)) {
            finder.add_region(smooth.index_of(of_region[0]), of_region);
        }
        finder.found.faces.shrink_to_fit();
        finder.found.pieces.shrink_to_fit();
        finder.found
    }
}

impl PieceFinder<'_> {
    /// Adds the pieces of the smooth region with this index, which has `faces` in the cell.
    fn add_region(&mut self, index: usize, faces: &[Face]) {
        let region = self.rest.smooth_regions().regions[index];
        if region.flat_normal.is_some() || faces.len() > MAX_STUDIED_FACES {
            return self.add_piece(index, faces, None, None);
        }
        if intersection(region.bounds, self.cell) == Some(region.bounds) {
            let normals = NormalRange::of_faces(self.rest, faces.iter().copied());
            return self.add_piece(index, faces, None, normals);
        }

        let mut visited = HashSet::default();
        for &start in faces {
            if !visited.insert(start) {
                continue;
            }
            let crossed = self.flood_fill(start, &mut visited);
            let is_in_cell = |face: &Face| faces.binary_search(face).is_ok();
            let mut own: Vec<Face> = crossed.iter().copied().filter(is_in_cell).collect();
            own.sort_unstable();
            let normals = NormalRange::of_faces(self.rest, crossed.iter().copied());
            self.add_piece(index, &own, Some(&crossed), normals);
        }
    }

    /// The faces within reach of the cell that are connected to `start` across smooth edges.
    fn flood_fill(&self, start: Face, visited: &mut HashSet<Face>) -> Vec<Face> {
        let within_reach = self.padded(self.cell);
        let mut faces = vec![start];
        let mut next = 0;
        while let Some(&face) = faces.get(next) {
            next += 1;
            let twins = face
                .edges()
                .into_iter()
                .filter_map(|edge| self.rest.smooth_twin(edge));
            for neighbour in twins.map(HalfEdge::face) {
                if !visited.contains(&neighbour)
                    && intersection(self.bounds_of(&[neighbour]), within_reach).is_some()
                {
                    visited.insert(neighbour);
                    faces.push(neighbour);
                }
            }
        }
        faces
    }

    fn add_piece(
        &mut self,
        region: usize,
        own: &[Face],
        crossed: Option<&[Face]>,
        normals: Option<NormalRange>,
    ) {
        let outer_bounds = match crossed {
            Some(crossed) => self.bounds_of(crossed),
            None => self.rest.smooth_regions().regions[region].bounds,
        };
        let in_cell = intersection(self.bounds_of(own), self.cell);
        let Some(bounds) = in_cell.and_then(|it| intersection(self.padded(it), outer_bounds))
        else {
            return;
        };
        let all_faces = &mut self.found.faces;
        let mut append = |faces: &[Face]| {
            all_faces.extend_from_slice(faces);
            all_faces.len() - faces.len()..all_faces.len()
        };
        self.found.pieces.push(CellPiece {
            region,
            own_faces: append(own),
            crossed_faces: crossed.map(append),
            bounds,
            normals,
        });
    }

    fn bounds_of(&self, faces: &[Face]) -> [Vec3; 2] {
        bounds_of(
            faces
                .iter()
                .flat_map(|&face| self.rest.topology.triangle(face)),
        )
    }

    fn padded(&self, [low, high]: [Vec3; 2]) -> [Vec3; 2] {
        [low - self.reach, high + self.reach]
    }
}

/// The box that two boxes have in common.
fn intersection(a: [Vec3; 2], b: [Vec3; 2]) -> Option<[Vec3; 2]> {
    let low = a[0].max(b[0]);
    let high = a[1].min(b[1]);
    low.cmple(high).all().then_some([low, high])
}
