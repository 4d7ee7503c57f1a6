//! Traces the zeros of a field that is linear on each face. Silhouettes and hatching both use it.

use glam::Vec3;
use rayon::prelude::*;

use crate::mesh::{Face, HalfEdge, Mesh};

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
    next: Option<usize>,
    is_first: bool,
}

/// Links the zeros through `faces`, which are sorted and hold every change of sign. Lines end at
/// creases and borders. `field` gives the value at the corner where an edge starts.
pub fn trace(mesh: &Mesh, faces: &[Face], field: impl Fn(HalfEdge) -> f32 + Sync) -> Vec<Isoline> {
    let link = |&face: &Face| {
        let [entry, exit] = passage(face, &field)?;
        let next = mesh.smooth_twin(exit.edge).and_then(|twin| faces.binary_search(&twin.face()).ok());
        Some(Passage { entry, exit, next, is_first: mesh.smooth_twin(entry.edge).is_none() })
    };
    let passages: Vec<Option<Passage>> = faces.par_iter().with_min_len(FACES_PER_TASK).map(link).collect();
    let starts_line = |&i: &usize| passages[i].is_some_and(|passage| passage.is_first);
    let mut visited = vec![false; faces.len()];
    let mut lines = Vec::new();
    // Whatever the walks from open ends leave over is a loop.
    for first in (0..faces.len()).filter(starts_line).chain(0..faces.len()) {
        let (mut crossings, mut last_exit, mut next) = (Vec::new(), None, Some(first));
        while let Some(i) = next.filter(|&i| !visited[i]) {
            let Some(passage) = passages[i] else { break };
            visited[i] = true;
            crossings.push(passage.entry);
            (last_exit, next) = (Some(passage.exit), passage.next);
        }
        if let Some(exit) = last_exit {
            crossings.push(exit);
            lines.push(Isoline { crossings, closed: next == Some(first) });
        }
    }
    lines
}

/// Where the isoline enters and leaves a face.
fn passage(face: Face, field: impl Fn(HalfEdge) -> f32) -> Option<[Crossing; 2]> {
    let edges = face.edges();
    let values = edges.map(field);
    let crossing = |from_negative: bool| {
        let i = (0..3)
            .find(|&i| (values[i] < 0.0) == from_negative && (values[(i + 1) % 3] < 0.0) != from_negative)?;
        Some(Crossing { edge: edges[i], along: values[i] / (values[i] - values[(i + 1) % 3]) })
    };
    Some([crossing(false)?, crossing(true)?])
}
