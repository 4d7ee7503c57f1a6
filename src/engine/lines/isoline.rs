//! Isoline tracing (marching triangles): the zeros of a scalar field that is linear on each face.
//! Silhouettes, suggestive contours and hatching all use it.

use glam::Vec3;
use rayon::prelude::*;

use crate::engine::mesh::{Face, HalfEdge, Mesh};

const FACES_PER_TASK: usize = 1024;

/// A point where an isoline crosses an edge.
#[derive(Clone, Copy)]
pub struct Crossing {
    /// The half-edge whose face holds the segment that starts here or, at the very end of the line,
    /// the segment that ends here.
    pub edge: HalfEdge,
    /// The fraction of the way along `edge`.
    pub fraction: f32,
}

impl Crossing {
    /// Interpolates a quantity that is given at the corners of faces.
    pub fn interpolate(self, at_corner: impl Fn(HalfEdge) -> Vec3) -> Vec3 {
        at_corner(self.edge).lerp(at_corner(self.edge.next()), self.fraction)
    }

    #[inline]
    pub fn position(self, mesh: &Mesh) -> Vec3 {
        self.interpolate(|corner| mesh.topology.start(corner))
    }
}

/// A connected line on which a field is zero. Seen from outside, the field is positive to its left.
pub struct Isoline {
    /// The crossings in order. A closed line ends where it starts.
    pub crossings: Vec<Crossing>,
    pub closed: bool,
}

/// The part of an isoline that lies in one face.
#[derive(Clone, Copy)]
struct IsolineSegment {
    entry: Crossing,
    exit: Crossing,
    /// The index, among the faces being traced, of the face beyond the exit.
    next: Option<u32>,
}

/// Traces the zeros of `field` into lines, which end at hard edges, at borders, and where they leave
/// `faces`.
///
/// `faces` must be sorted. `field` gives the value at the corner where a half-edge starts.
pub fn trace(mesh: &Mesh, faces: &[Face], field: impl Fn(HalfEdge) -> f32 + Sync) -> Vec<Isoline> {
    let segment_in = |(index, &face): (usize, &Face)| {
        let [entry, exit] = entry_and_exit(face, &field)?;
        let next = mesh
            .smooth_twin(exit.edge)
            .and_then(|twin| find_neighbour(faces, index, twin.face()));
        Some(IsolineSegment { entry, exit, next })
    };
    let segments = faces
        .par_iter()
        .enumerate()
        .with_min_len(FACES_PER_TASK)
        .map(segment_in)
        .collect();
    link_segments(segments)
}

fn link_segments(mut segments: Vec<Option<IsolineSegment>>) -> Vec<Isoline> {
    let count = segments.len();
    let mut has_predecessor = vec![false; count];
    for next in segments.iter().flatten().filter_map(|segment| segment.next) {
        has_predecessor[next as usize] = true;
    }
    let open_starts = (0..count).filter(|&i| !has_predecessor[i]);
    let mut lines = Vec::new();
    let mut crossings = Vec::new();
    // Open lines are walked first, so any segment that is left over belongs to a loop.
    for first in open_starts.chain(0..count) {
        let Some(mut last) = segments[first].take() else {
            continue;
        };
        crossings.clear();
        crossings.push(last.entry);
        while let Some(segment) = last.next.and_then(|next| segments[next as usize].take()) {
            crossings.push(segment.entry);
            last = segment;
        }
        crossings.push(last.exit);
        lines.push(Isoline {
            crossings: crossings.clone(),
            closed: last.next == Some(first as u32),
        });
    }
    lines
}

/// The index in `faces` of `neighbour`, which is adjacent to the face at `index`.
fn find_neighbour(faces: &[Face], index: usize, neighbour: Face) -> Option<u32> {
    // Adjacent faces are mostly close in order, so a small window is searched first.
    const WINDOW_RADIUS: usize = 16;
    let window_start = index.saturating_sub(WINDOW_RADIUS);
    if let Some(window) = faces[window_start..].first_chunk::<{ 2 * WINDOW_RADIUS }>()
        && let Ok(offset) = window.binary_search(&neighbour)
    {
        return Some((window_start + offset) as u32);
    }
    let found = faces.binary_search(&neighbour).ok()?;
    Some(found as u32)
}

/// Where the isoline enters and leaves a face. `None` if the field keeps its sign there.
#[inline]
fn entry_and_exit(face: Face, field: impl Fn(HalfEdge) -> f32) -> Option<[Crossing; 2]> {
    let edges = face.edges();
    let values = [
        field(edges[0]),
        field(edges[1]),
        field(edges[2]),
        field(edges[0]),
    ];
    // Bit i of a mask stands for edge i, which runs from corner i to the next.
    let starts_negative =
        u8::from(values[0] < 0.0) | u8::from(values[1] < 0.0) << 1 | u8::from(values[2] < 0.0) << 2;
    let ends_negative = starts_negative >> 1 | (starts_negative & 1) << 2;
    if starts_negative == ends_negative {
        return None;
    }
    let crossing_on = |edge_bit: u8| {
        // The bits 1, 2 and 4 are the edges 0, 1 and 2.
        let i = usize::from(edge_bit >> 1).min(2);
        Crossing {
            edge: edges[i],
            fraction: values[i] / (values[i] - values[i + 1]),
        }
    };
    let entry = crossing_on(ends_negative & !starts_negative);
    let exit = crossing_on(starts_negative & !ends_negative);
    Some([entry, exit])
}
