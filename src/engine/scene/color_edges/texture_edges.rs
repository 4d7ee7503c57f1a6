//! Lays the contours of a texture on the faces that show them, in every repeat of the texture.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::{DMat2, DVec2, IVec2, Vec2, Vec3, ivec2};

use super::contrast::MIN_CONTRAST;
use super::{ColorEdgeLink, ColorEdgeSeat, ColorSegment, MAX_SEGMENTS, PaintedMesh, canny};
use crate::base::polyline;
use crate::engine::mesh::{Face, HalfEdge};
use crate::engine::scene::asset::{Patch, PatchTexture, TextureWrap};
use crate::engine::scene::surface_color::{texel_scale, untextured_color};

/// The most cells and pieces that one attempt at a mesh's textures visits, beside those per face.
const BASE_VISITS: usize = 4_000_000;
const VISITS_PER_FACE: usize = 32;
/// How far a piece may stray from its contour, in samples.
const TOLERANCE: f32 = 0.08;
/// The most points of a contour that one piece replaces, so that it has one contrast.
const MAX_PIECE_POINTS: usize = 32;
/// The side of a cell of the index, in samples.
const CELL_SIZE: i32 = 16;
/// Contours are moved by this much, so that one along an edge of the mesh is on just one face.
const NUDGE: DVec2 = DVec2::new(0.0131, 0.0073);
/// A line runs along an edge if it is within this many samples, at an angle of under this sine.
const ALONG_DISTANCE: f64 = 1.5;
const ALONG_SINE: f64 = 0.5;

/// A straight piece of a contour, in samples.
struct ContourPiece {
    ends: [DVec2; 2],
    contrast: f32,
}

/// The contours of one texture, in a grid.
pub struct TextureContours {
    /// The texture's size in samples.
    size: IVec2,
    wraps: [TextureWrap; 2],
    pieces: Vec<ContourPiece>,
    /// For each cell, row by row, the pieces whose bounding box touches it.
    cells: Vec<Vec<u32>>,
}

impl TextureContours {
    pub fn new(texture: &PatchTexture, has_alpha: bool) -> Self {
        let size = canny::sample_counts(texture);
        let mut contours = Self {
            size,
            wraps: texture.wraps,
            pieces: Vec::new(),
            cells: vec![Vec::new(); (size / CELL_SIZE + 1).element_product() as usize],
        };
        for contour in canny::trace(texture, has_alpha) {
            for first in (0..contour.len() - 1).step_by(MAX_PIECE_POINTS) {
                let run = &contour[first..contour.len().min(first + MAX_PIECE_POINTS + 1)];
                let points: Vec<Vec2> = run.iter().map(|edgel| edgel.position).collect();
                let mut index = 0;
                for &[from, to] in polyline::simplify(&points, TOLERANCE).array_windows() {
                    let start = index;
                    index += points[index..].iter().position(|&it| it == to).unwrap_or(0);
                    let contrast = run[start.midpoint(index)].contrast;
                    contours.add([from, to].map(|end| end.as_dvec2() + NUDGE), contrast);
                }
            }
        }
        contours
    }

    /// Adds the part of a piece that is inside the texture.
    fn add(&mut self, ends: [DVec2; 2], contrast: f32) {
        let size = self.size.as_dvec2();
        let clearances = ends.map(|end| [end.x, end.y, size.x - end.x, size.y - end.y]);
        let Some(span) = clip(clearances) else {
            return;
        };
        let [a, b] = span.map(|fraction| ends[0].lerp(ends[1], fraction));
        for cell in self.cells_over([a.min(b), a.max(b)]) {
            self.cells[cell].push(self.pieces.len() as u32);
        }
        self.pieces.push(ContourPiece {
            ends: [a, b],
            contrast,
        });
    }

    fn cells_over(&self, bounds: [DVec2; 2]) -> impl Iterator<Item = usize> + use<> {
        let [low, high] = bounds.map(|it| it.as_ivec2().clamp(IVec2::ZERO, self.size) / CELL_SIZE);
        let columns = self.size.x / CELL_SIZE + 1;
        (low.y..=high.y)
            .flat_map(move |y| (low.x..=high.x).map(move |x| (y * columns + x) as usize))
    }

    /// The repeats of the texture along one axis that a triangle touches.
    fn repeats(&self, corners: [DVec2; 3], axis: usize) -> RangeInclusive<i32> {
        if self.wraps[axis] == TextureWrap::Clamp {
            return 0..=0;
        }
        let [a, b, c] = corners.map(|it| (it[axis] / f64::from(self.size[axis])).floor() as i32);
        a.min(b).min(c)..=a.max(b).max(c)
    }

    /// Converts a position to the texture's own coordinates in one repeat.
    fn in_repeat(&self, position: DVec2, repeat: IVec2) -> DVec2 {
        let size = self.size.as_dvec2();
        let mut local = position - repeat.as_dvec2() * size;
        for (axis, wrap) in self.wraps.into_iter().enumerate() {
            if wrap == TextureWrap::Mirror && repeat[axis] % 2 != 0 {
                local[axis] = size[axis] - local[axis];
            }
        }
        local
    }
}

/// The fractions of a segment between which no linear function is negative, given the values of
/// those functions at its two ends.
fn clip<const N: usize>([at_start, at_end]: [[f64; N]; 2]) -> Option<[f64; 2]> {
    let mut from = 0.0_f64;
    let mut to = 1.0_f64;
    for (start, end) in at_start.into_iter().zip(at_end) {
        match (start < 0.0, end < 0.0) {
            (true, true) => return None,
            (true, false) => from = from.max(start / (start - end)),
            (false, true) => to = to.min(start / (start - end)),
            (false, false) => {}
        }
    }
    (from < to).then_some([from, to])
}

/// The segments of all of a mesh's textures. Its textured patches share the budget equally, and one
/// that goes over its share gives up its fainter edges, or in the end all.
pub fn find(
    painted: PaintedMesh,
    contours_of: impl Fn(&Patch, &PatchTexture) -> Arc<TextureContours>,
) -> Vec<ColorSegment> {
    /// No two colours are farther apart than this.
    const MAX_CONTRAST: f32 = 1.5;
    let mut faces_by_patch: BTreeMap<u32, Vec<Face>> = BTreeMap::new();
    for face in painted.mesh.topology.faces() {
        let paint = painted.paint(face);
        let [a, b, c] = paint.uvs;
        if painted.texture(face).is_some() && (b - a).perp_dot(c - a).is_normal() {
            faces_by_patch.entry(paint.patch).or_default().push(face);
        }
    }
    let mut segments = Vec::new();
    for (&patch, faces) in &faces_by_patch {
        let patch = &painted.patches[patch as usize];
        let Some(texture) = &patch.texture else {
            continue;
        };
        let contours = contours_of(patch, texture);
        let mut min_contrast = MIN_CONTRAST;
        while min_contrast < MAX_CONTRAST && !contours.pieces.is_empty() {
            let mut layer = ContourLayer {
                painted,
                contours: &contours,
                min_contrast,
                visits_left: BASE_VISITS / faces_by_patch.len() + VISITS_PER_FACE * faces.len(),
                max_segments: MAX_SEGMENTS / faces_by_patch.len(),
                segments: Vec::new(),
            };
            if faces.iter().all(|&face| layer.lay_on(face).is_some()) {
                segments.append(&mut layer.segments);
                break;
            }
            min_contrast *= 2.0;
        }
    }
    segments
}

/// One attempt to lay a texture's contours. Its methods return `None` once it is over budget.
struct ContourLayer<'a> {
    painted: PaintedMesh<'a>,
    contours: &'a TextureContours,
    min_contrast: f32,
    visits_left: usize,
    max_segments: usize,
    segments: Vec<ColorSegment>,
}

impl ContourLayer<'_> {
    fn lay_on(&mut self, face: Face) -> Option<()> {
        let contours = self.contours;
        let size = contours.size.as_dvec2();
        let corners = self.painted.paint(face).uvs.map(|uv| uv.as_dvec2() * size);
        for y in contours.repeats(corners, 1) {
            for x in contours.repeats(corners, 0) {
                let local = corners.map(|corner| contours.in_repeat(corner, ivec2(x, y)));
                self.lay_repeat(face, local)?;
            }
        }
        Some(())
    }

    /// Lays one repeat of the texture, in which the face has these `corners`.
    fn lay_repeat(&mut self, face: Face, corners: [DVec2; 3]) -> Option<()> {
        let Self {
            painted, contours, ..
        } = *self;
        let [a, b, c] = corners;
        let mut near: Vec<u32> = Vec::new();
        self.visits_left = self.visits_left.checked_sub(1)?;
        for cell in contours.cells_over([a.min(b).min(c), a.max(b).max(c)]) {
            let pieces = &contours.cells[cell];
            self.visits_left = self.visits_left.checked_sub(1 + pieces.len())?;
            let is_strong =
                |it: &&u32| contours.pieces[**it as usize].contrast >= self.min_contrast;
            near.extend(pieces.iter().filter(is_strong));
        }
        near.sort_unstable();
        near.dedup();

        let face_from_texture = DMat2::from_cols(b - a, c - a).inverse();
        let [origin, second, third] = painted.mesh.topology.triangle(face).map(|it| it.as_dvec3());
        for index in near {
            let piece = &contours.pieces[index as usize];
            let [start, end] = piece.ends.map(|end| face_from_texture * (end - a));
            let Some(span) = clip([start, end].map(|it| [it.x, it.y, 1.0 - it.x - it.y])) else {
                continue;
            };
            let in_texture = span.map(|fraction| piece.ends[0].lerp(piece.ends[1], fraction));
            let seat = match edge_beside(face, corners, in_texture) {
                // What a texture holds along a seam is the rim of an island, and not what is seen.
                Some(edge) if !painted.is_seamless(edge) => continue,
                Some(edge) => ColorEdgeSeat::BesideEdge(edge),
                None => ColorEdgeSeat::Face,
            };
            let ends = span.map(|fraction| {
                let at = start.lerp(end, fraction);
                (origin + at.x * (second - origin) + at.y * (third - origin)).as_vec3()
            });
            // A dark material dims the steps in its texture.
            let middle = Vec3::splat(1.0 / 3.0);
            let multiplier = untextured_color(painted.paint(face), painted.patch(face), middle);
            let contrast = piece.contrast * multiplier.max_element();
            let link = ColorEdgeLink {
                face,
                seat,
                contrast,
            };
            let (sample_length, _) = texel_scale(painted.mesh, face, contours.size.as_vec2());
            self.segments.push(ColorSegment {
                resolution: sample_length.min(painted.mesh.topology.mean_edge_length(face)),
                ..ColorSegment::exact(link, ends)
            });
        }
        (self.segments.len() <= self.max_segments).then_some(())
    }
}

/// The nearest edge of a face that a segment runs along, if any. Positions are in samples.
fn edge_beside(face: Face, corners: [DVec2; 3], [start, end]: [DVec2; 2]) -> Option<HalfEdge> {
    let heading = (end - start).normalize_or_zero();
    let mut nearest = None;
    let mut nearest_distance = ALONG_DISTANCE;
    for (i, edge) in face.edges().into_iter().enumerate() {
        let along = (corners[(i + 1) % 3] - corners[i]).normalize_or_zero();
        let distance_of = |point: DVec2| along.perp_dot(point - corners[i]).abs();
        let distance = distance_of(start).max(distance_of(end));
        if distance < nearest_distance && along.perp_dot(heading).abs() < ALONG_SINE {
            nearest = Some(edge);
            nearest_distance = distance;
        }
    }
    nearest
}
