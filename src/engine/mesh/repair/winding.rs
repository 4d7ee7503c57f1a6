//! Winds each connected piece of the surface one way, with its fronts outwards.

use glam::{DVec3, Vec3};

use super::Draft;
use crate::engine::mesh::topology::for_each_sheaf;

/// A piece that bulges by less than this, for its area, is flat, and has no outside.
const FLAT_BULGE: f64 = 1e-4;

/// The face across an edge, and whether the two are wound against each other. The top bit holds that.
#[derive(Clone, Copy, PartialEq)]
struct Neighbour(u32);

impl Neighbour {
    const NONE: Self = Self(u32::MAX);
    const CLASHES: u32 = 1 << 31;
}

impl Draft {
    pub(super) fn wind_outwards(&mut self) {
        let neighbours = self.neighbours();
        let mut is_turned: Vec<Option<bool>> = vec![None; self.corners.len()];
        let mut piece = Vec::new();
        for first in 0..self.corners.len() {
            if is_turned[first].is_none() {
                flood(first, &neighbours, &mut is_turned, &mut piece);
                let is_inside_out = self.is_inside_out(&piece);
                for &(face, _) in piece
                    .iter()
                    .filter(|(_, is_turned)| *is_turned != is_inside_out)
                {
                    self.turn_over(face as usize);
                }
            }
        }
    }

    /// For each half edge. An edge with over two faces joins none of them.
    fn neighbours(&self) -> Vec<Neighbour> {
        let mut neighbours = vec![Neighbour::NONE; 3 * self.corners.len()];
        for_each_sheaf(&self.corners, self.positions.len(), |sheaf| {
            if let [a, b] = *sheaf {
                let clash = if a.ends(&self.corners) == b.ends(&self.corners) {
                    Neighbour::CLASHES
                } else {
                    0
                };
                neighbours[a.index()] = Neighbour(b.face().0 | clash);
                neighbours[b.index()] = Neighbour(a.face().0 | clash);
            }
        });
        neighbours
    }

    /// By the sign of the volume around the piece's own centroid, which serves open pieces too.
    /// A flat one keeps the winding that most of it has.
    fn is_inside_out(&self, piece: &[(u32, bool)]) -> bool {
        let (mut area, mut agreeing, mut moment, mut facing, mut volume) =
            (0.0, 0.0, DVec3::ZERO, DVec3::ZERO, 0.0);
        for &(face, is_turned) in piece {
            let [a, b, c] = self
                .triangle(self.corners[face as usize])
                .map(|corner| corner.as_dvec3());
            let sign = if is_turned { -1.0 } else { 1.0 };
            let (vector, centre) = (sign * (b - a).cross(c - a), (a + b + c) / 3.0);
            area += vector.length();
            agreeing += sign * vector.length();
            moment += centre * vector.length();
            facing += vector;
            volume += vector.dot(centre);
        }
        let bulge = (volume - facing.dot(moment / area)) / area.powf(1.5);
        if bulge.abs() > FLAT_BULGE {
            bulge < 0.0
        } else {
            agreeing < 0.0
        }
    }

    fn turn_over(&mut self, face: usize) {
        self.corners[face].swap(1, 2);
        if let Some(paint) = self.paint.get_mut(face) {
            *paint = paint.within([Vec3::X, Vec3::Z, Vec3::Y]);
        }
        self.repairs.turned_faces += 1;
    }
}

/// Fills `piece` with the faces that are joined to `first`, and whether each is wound against it.
fn flood(
    first: usize,
    neighbours: &[Neighbour],
    is_turned: &mut [Option<bool>],
    piece: &mut Vec<(u32, bool)>,
) {
    piece.clear();
    piece.push((first as u32, false));
    is_turned[first] = Some(false);
    let mut next = 0;
    while let Some(&(face, turned)) = piece.get(next) {
        for neighbour in neighbours[3 * face as usize..][..3]
            .iter()
            .filter(|&&other| other != Neighbour::NONE)
        {
            let (other, turned) = (
                neighbour.0 & !Neighbour::CLASHES,
                turned != (neighbour.0 >= Neighbour::CLASHES),
            );
            if is_turned[other as usize].is_none() {
                is_turned[other as usize] = Some(turned);
                piece.push((other, turned));
            }
        }
        next += 1;
    }
}
