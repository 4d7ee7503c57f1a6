//! Traces the zeros of a field that is linear on each face. Silhouettes and hatching both use it.

use glam::Vec3;
use rayon::prelude::*;

use crate::engine::mesh::{Face, HalfEdge, Mesh};

const FACES_PER_TASK: usize = 1024;

/// Where an isoline crosses an edge.
#[derive(Clone, Copy)]
pub struct Crossing {
    /// Its face holds the segment that starts here or, at the very end, the one that ends here.
    pub edge: HalfEdge,
    /// The share of the way along `edge`.
    pub along: f32,
}

impl Crossing {
    /// Interpolates a quantity that is given at corners.
    pub fn blend(self, at_corner: impl Fn(HalfEdge) -> Vec3) -> Vec3 {
        at_corner(self.edge).lerp(at_corner(self.edge.next()), self.along)
    }

    #[inline]
    pub fn position(self, mesh: &Mesh) -> Vec3 {
        self.blend(|corner| mesh.topology.start(corner))
    }
}

/// Seen from outside, the field is positive to the left. A closed line ends where it starts.
pub struct Isoline {
    pub crossings: Vec<Crossing>,
    pub closed: bool,
}

/// An isoline's way through one face.
#[derive(Clone, Copy)]
struct Passage {
    entry: Crossing,
    exit: Crossing,
    /// The index of the face beyond the exit.
    next: Option<u32>,
    is_first: bool,
}

/// Links the zeros through `faces`, which are sorted and hold every change of sign. Lines end at
/// creases and borders. `field` gives the value at the corner where an edge starts.
pub fn trace(mesh: &Mesh, faces: &[Face], field: impl Fn(HalfEdge) -> f32 + Sync) -> Vec<Isoline> {
    let link = |(index, &face): (usize, &Face)| {
        let [entry, exit] = passage(face, &field)?;
        let next = mesh
            .smooth_twin(exit.edge)
            .and_then(|twin| find_near(faces, index, twin.face()));
        Some(Passage {
            entry,
            exit,
            next,
            is_first: mesh.smooth_twin(entry.edge).is_none(),
        })
    };
    let mut passages: Vec<Option<Passage>> = faces
        .par_iter()
        .enumerate()
        .with_min_len(FACES_PER_TASK)
        .map(link)
        .collect();
    let starts: Vec<usize> = (0..faces.len())
        .filter(|&i| passages[i].is_some_and(|it| it.is_first))
        .collect();
    let (mut lines, mut crossings) = (Vec::new(), Vec::new());
    // Whatever the walks from open ends leave over is a loop.
    for first in starts.into_iter().chain(0..faces.len()) {
        let Some(mut last) = passages[first].take() else {
            continue;
        };
        crossings.clear();
        crossings.push(last.entry);
        while let Some(passage) = last.next.and_then(|next| passages[next as usize].take()) {
            crossings.push(passage.entry);
            last = passage;
        }
        crossings.push(last.exit);
        lines.push(Isoline {
            crossings: crossings.clone(),
            closed: last.next == Some(first as u32),
        });
    }
    lines
}

/// The index of `wanted`, which is a neighbour of the face at `index` and so mostly near it in their order.
fn find_near(faces: &[Face], index: usize, wanted: Face) -> Option<u32> {
    const NEAR: usize = 16;
    let first = index.saturating_sub(NEAR);
    let near = faces[first..]
        .first_chunk::<{ 2 * NEAR }>()
        .and_then(|near| near.binary_search(&wanted).ok());
    near.map(|found| first + found)
        .or_else(|| faces.binary_search(&wanted).ok())
        .map(|found| found as u32)
}

/// Where the isoline enters and leaves a face.
#[inline]
fn passage(face: Face, field: impl Fn(HalfEdge) -> f32) -> Option<[Crossing; 2]> {
    let edges = face.edges();
    let values = [
        field(edges[0]),
        field(edges[1]),
        field(edges[2]),
        field(edges[0]),
    ];
    // With a bit for each corner, and for the edge that starts there.
    let negative =
        u8::from(values[0] < 0.0) | u8::from(values[1] < 0.0) << 1 | u8::from(values[2] < 0.0) << 2;
    let ends_negative = negative >> 1 | (negative & 1) << 2;
    let crossing = |edge_bit: u8| {
        let i = usize::from(edge_bit >> 1).min(2);
        Crossing {
            edge: edges[i],
            along: values[i] / (values[i] - values[i + 1]),
        }
    };
    (negative != ends_negative).then(|| {
        [
            crossing(ends_negative & !negative),
            crossing(negative & !ends_negative),
        ]
    })
}
