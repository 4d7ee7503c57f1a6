//! Clips one triangle to an outline, by the method of Weiler and Atherton, and triangulates the
//! result.

use std::collections::HashMap;

use glam::{DMat2, DVec2, DVec3, dvec2, dvec3};

use super::outline::{AlphaOutline, OutlineSegment};
use crate::base::polygon::{encloses, signed_area};

/// Every triangle is moved by this much, in texels, so that its edges meet no vertex of the outline
/// and run along no segment. Artists do put both on the same round numbers.
const NUDGE: DVec2 = dvec2(1.234_567_891e-4, 0.789_123_457e-4);
/// A triangle with less area than this, in square texels, has the alpha of one point throughout.
const MIN_AREA: f64 = 1e-6;
/// A barycentric weight that is smaller than this is rounding error.
const MIN_WEIGHT: f64 = 1e-9;

/// The opaque part of a triangle.
#[derive(Default)]
pub struct OpaquePart {
    /// The barycentric weights of each vertex.
    pub vertices: Vec<DVec3>,
    /// Triangles that are wound like the one that they come from.
    pub triangles: Vec<[u32; 3]>,
    /// The position of each vertex in texels. Empty if the outline does not touch the triangle.
    pub texels: Vec<DVec2>,
}

impl OpaquePart {
    pub fn whole() -> Self {
        Self {
            vertices: DVec3::AXES.into(),
            triangles: vec![[0, 1, 2]],
            texels: Vec::new(),
        }
    }

    /// The part of the triangle with these `corners`, in texels, that is inside `outline`.
    pub fn new(corners: [DVec2; 3], outline: &AlphaOutline) -> Self {
        let corners = corners.map(|corner| corner + NUDGE);
        let area = signed_area(corners.into_iter());
        let window = ClipWindow::new(corners);
        let mut pieces = Vec::new();
        if area.abs() >= MIN_AREA {
            let segments = outline.segments_by_tile(bounding_box(&corners)).flatten();
            pieces.extend(segments.filter_map(|segment| window.clip(segment)));
        }
        let is_corner_opaque = || outline.contains(window.corners[0]);
        if pieces.is_empty() {
            return if is_corner_opaque() {
                Self::whole()
            } else {
                Self::default()
            };
        }

        let (crossings, mut rings) = link_pieces(&pieces);
        if !crossings.is_empty() {
            rings.extend(window.close_along_edges(crossings));
        } else if is_corner_opaque() {
            rings.push(window.corners.into());
        }
        let mut part = Self::default();
        for polygon in polygons_with_holes(rings) {
            part.add_polygon(&polygon, corners);
        }
        part
    }

    /// Adds the constrained Delaunay triangulation of a ring and the holes that follow it.
    fn add_polygon(&mut self, rings: &[Vec<DVec2>], corners: [DVec2; 3]) {
        let mut points: Vec<[f64; 2]> = Vec::new();
        let mut ring_starts = Vec::new();
        for ring in rings {
            ring_starts.push(points.len() as u32);
            points.extend(ring.iter().map(DVec2::to_array));
        }
        let mut indices: Vec<u32> = Vec::new();
        earcut::Earcut::new().earcut(points.iter().copied(), &ring_starts[1..], &mut indices);
        earcut::refine(&mut indices, &points);

        let first = self.vertices.len() as u32;
        let [a, b, c] = corners;
        let edges = DMat2::from_cols(b - a, c - a);
        let weights_from_offset = edges.inverse();
        for &point in &points {
            let along = weights_from_offset * (DVec2::from(point) - a);
            let weights = dvec3(1.0 - along.x - along.y, along.x, along.y);
            let is_zero = weights.cmplt(DVec3::splat(MIN_WEIGHT));
            let weights = DVec3::select(is_zero, DVec3::ZERO, weights);
            self.vertices.push(weights / weights.element_sum());
            self.texels.push(point.into());
        }
        for &(mut triangle) in indices.as_chunks::<3>().0 {
            let positions = triangle.map(|index| DVec2::from(points[index as usize]));
            if signed_area(positions.into_iter()) * edges.determinant() < 0.0 {
                triangle.swap(1, 2);
            }
            self.triangles.push(triangle.map(|index| first + index));
        }
    }
}

pub fn bounding_box(points: &[DVec2]) -> [DVec2; 2] {
    let low = points.iter().copied().fold(DVec2::MAX, DVec2::min);
    let high = points.iter().copied().fold(DVec2::MIN, DVec2::max);
    [low, high]
}

/// A triangle that clips. A position on its perimeter is the index of an edge plus a fraction.
struct ClipWindow {
    /// Anticlockwise from the leftmost. Two faces that lie back to back thus get the same cut, and
    /// repair can merge them.
    corners: [DVec2; 3],
}

/// The part of one segment that is inside the window.
struct OutlinePiece {
    points: OutlineSegment,
    /// The positions on the perimeter where it enters and leaves the window, if it does.
    entry: Option<f64>,
    exit: Option<f64>,
}

/// A run of the outline from one position on the window's perimeter to another.
struct WindowCrossing {
    points: Vec<DVec2>,
    entry: f64,
    exit: f64,
}

impl ClipWindow {
    fn new(mut corners: [DVec2; 3]) -> Self {
        corners.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
        if signed_area(corners.into_iter()) < 0.0 {
            corners.swap(1, 2);
        }
        Self { corners }
    }

    fn edge_vector(&self, edge: usize) -> DVec2 {
        self.corners[(edge + 1) % 3] - self.corners[edge]
    }

    /// Cyrus–Beck clipping.
    fn clip(&self, [from, to]: OutlineSegment) -> Option<OutlinePiece> {
        // Each is a fraction of the segment, and the edge that it crosses there.
        let mut entry: Option<(f64, usize)> = None;
        let mut exit: Option<(f64, usize)> = None;
        for edge in 0..3 {
            let [from_height, to_height] =
                [from, to].map(|end| self.edge_vector(edge).perp_dot(end - self.corners[edge]));
            let fraction = from_height / (from_height - to_height);
            if from_height < 0.0 && to_height < 0.0 {
                return None;
            } else if from_height < 0.0 && entry.is_none_or(|(other, _)| fraction > other) {
                entry = Some((fraction, edge));
            } else if to_height < 0.0 && exit.is_none_or(|(other, _)| fraction < other) {
                exit = Some((fraction, edge));
            }
        }
        if let (Some((enters_at, _)), Some((leaves_at, _))) = (entry, exit)
            && enters_at >= leaves_at
        {
            return None;
        }

        let point = |(fraction, _): (f64, usize)| from.lerp(to, fraction);
        let on_perimeter = |(fraction, edge): (f64, usize)| {
            let along = self.edge_vector(edge);
            let offset = from.lerp(to, fraction) - self.corners[edge];
            edge as f64 + (offset.dot(along) / along.length_squared()).clamp(0.0, 1.0)
        };
        Some(OutlinePiece {
            points: [entry.map_or(from, point), exit.map_or(to, point)],
            entry: entry.map(on_perimeter),
            exit: exit.map(on_perimeter),
        })
    }

    /// Joins the crossings into rings, by walking the perimeter from each exit to the next entry.
    fn close_along_edges(&self, mut crossings: Vec<WindowCrossing>) -> Vec<Vec<DVec2>> {
        crossings.sort_by(|a, b| a.entry.total_cmp(&b.entry));
        let mut is_used = vec![false; crossings.len()];
        let mut rings = Vec::new();
        for first in 0..crossings.len() {
            let mut ring = Vec::new();
            let mut index = first;
            while !is_used[index] {
                is_used[index] = true;
                let WindowCrossing { points, exit, .. } = &crossings[index];
                ring.extend(points);
                let next = crossings.partition_point(|other| other.entry < *exit);
                let laps = next / crossings.len();
                index = next % crossings.len();
                let last_corner = crossings[index].entry as usize + 3 * laps;
                let passed = *exit as usize + 1..=last_corner;
                ring.extend(passed.map(|corner| self.corners[corner % 3]));
            }
            if !ring.is_empty() {
                rings.push(ring);
            }
        }
        rings
    }
}

/// Links the pieces end to end. Returns the runs that cross the window, and the rings inside it.
fn link_pieces(pieces: &[OutlinePiece]) -> (Vec<WindowCrossing>, Vec<Vec<DVec2>>) {
    let key = |point: DVec2| point.to_array().map(f64::to_bits);
    let (entering, inner): (Vec<_>, Vec<_>) =
        pieces.iter().partition(|piece| piece.entry.is_some());
    let mut unused: HashMap<_, _> = inner
        .iter()
        .map(|&piece| (key(piece.points[0]), piece))
        .collect();
    // Extends a run for as long as a piece starts at its end, and returns its exit.
    let mut follow = |points: &mut Vec<DVec2>| {
        while let Some(piece) = unused.remove(&key(points[points.len() - 1])) {
            points.push(piece.points[1]);
            if piece.exit.is_some() {
                return piece.exit;
            }
        }
        None
    };

    let mut crossings = Vec::new();
    for piece in entering {
        let mut points = piece.points.to_vec();
        let exit = piece.exit.or_else(|| follow(&mut points));
        if let (Some(entry), Some(exit)) = (piece.entry, exit) {
            crossings.push(WindowCrossing {
                points,
                entry,
                exit,
            });
        }
    }
    let mut rings = Vec::new();
    for piece in inner {
        let mut points = vec![piece.points[0]];
        follow(&mut points);
        if points.pop() == Some(piece.points[0]) && !points.is_empty() {
            rings.push(points);
        }
    }
    (crossings, rings)
}

/// Groups the rings into polygons: each anticlockwise ring, followed by the holes directly in it.
fn polygons_with_holes(rings: Vec<Vec<DVec2>>) -> Vec<Vec<Vec<DVec2>>> {
    let area = |ring: &[DVec2]| signed_area(ring.iter().copied());
    let (mut outers, holes): (Vec<_>, Vec<_>) =
        rings.into_iter().partition(|ring| area(ring) > 0.0);
    // From the smallest, so that the first ring around a hole is the innermost.
    outers.sort_by_cached_key(|ring| area(ring).to_bits());
    let boxes: Vec<[DVec2; 2]> = outers.iter().map(|ring| bounding_box(ring)).collect();
    let mut polygons: Vec<Vec<Vec<DVec2>>> = outers.into_iter().map(|ring| vec![ring]).collect();
    for hole in holes {
        let point = hole[0];
        let around = polygons
            .iter_mut()
            .zip(&boxes)
            .find(|(rings, [low, high])| {
                point.clamp(*low, *high) == point && encloses(rings[0].iter().copied(), point)
            });
        if let Some((rings, _)) = around {
            rings.push(hole);
        }
    }
    polygons
}
