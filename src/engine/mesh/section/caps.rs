//! Caps: the flat faces that close the solids which a plane has cut open.
//!
//! The closed loops of the rim are filled where their winding number is positive. Solids that overlap
//! thus merge, a cavity is a hole, and a room whose faces point inwards stays open.

use foldhash::HashMap;
use glam::{DVec2, Vec3, Vec4};
use i_overlay::core::fill_rule::FillRule;
use i_overlay::float::simplify::SimplifyShape;

use super::CapOptions;
use super::clip::{ClippedMesh, RimSegment};
use crate::base::polygon::{encloses, signed_area};
use crate::base::polyline::simplify_by;
use crate::engine::mesh::{FacePaint, FrontSide};

/// A closed polygon, in the plane's coordinates.
type CapRing = Vec<[f64; 2]>;

/// Coordinates in a plane. With its normal, the two axes are right-handed.
struct PlaneBasis {
    origin: Vec3,
    right: Vec3,
    up: Vec3,
    normal: Vec3,
}

impl PlaneBasis {
    fn new(plane: Vec4) -> Self {
        let normal = plane.truncate();
        let right = normal.any_orthonormal_vector();
        Self {
            origin: -plane.w * normal,
            right,
            up: normal.cross(right),
            normal,
        }
    }

    fn flatten(&self, position: Vec3) -> [f64; 2] {
        [self.right, self.up].map(|axis| f64::from(axis.dot(position)))
    }

    fn position(&self, [x, y]: [f64; 2]) -> Vec3 {
        self.origin + x as f32 * self.right + y as f32 * self.up
    }
}

/// Adds the caps to `mesh`, and notes which segments of its rim they close.
pub fn add(mesh: &mut ClippedMesh, plane: Vec4, options: CapOptions) {
    let basis = PlaneBasis::new(plane);
    let mut rings: Vec<CapRing> = Vec::new();
    let mut keys = Vec::new();
    for segments in closed_loops(&mesh.rim) {
        if !segments.iter().any(|it| (options.is_solid)(it.patch)) {
            continue;
        }
        let start_of = |it: &RimSegment| basis.flatten(mesh.positions[it.from as usize]);
        let mut ring: CapRing = segments.iter().map(start_of).collect();
        // Repair turns every shell outwards, but the file knew which of them are cavities.
        let reversed = segments.iter().filter(|it| it.front == FrontSide::Reversed);
        if 2 * reversed.count() > segments.len() {
            ring.reverse();
        }
        keys.push(
            segments
                .iter()
                .map(|it| [it.from.min(it.to), it.from.max(it.to)])
                .collect::<Vec<_>>(),
        );
        rings.push(ring);
    }

    let regions = rings.simplify_shape(FillRule::Positive);
    for (ring, keys) in rings.iter().zip(keys) {
        // A clockwise loop that is in no solid gets no cap, and so keeps its own line.
        let is_in_solid = || {
            regions
                .iter()
                .any(|region| encloses(points_of(&region[0]), ring[0].into()))
        };
        if signed_area(points_of(ring)) > 0.0 || is_in_solid() {
            mesh.capped_rim.extend(keys);
        }
    }
    for region in regions {
        let region: Vec<CapRing> = region
            .iter()
            .map(|ring| without_straight_vertices(ring))
            .collect();
        add_region(mesh, &region, &basis, options.patch);
    }
}

/// Drops the vertices along straight sides. Triangles between those would be too thin to have a normal.
fn without_straight_vertices(ring: &[[f64; 2]]) -> CapRing {
    /// In radii.
    const TOLERANCE: f32 = 1e-5;
    // The lowest vertex is a true corner, so the ring is opened there.
    let lowest = (0..ring.len())
        .min_by(|&a, &b| (ring[a][0] + ring[a][1]).total_cmp(&(ring[b][0] + ring[b][1])));
    let lowest = lowest.unwrap_or_default();
    let opened = [&ring[lowest..], &ring[..=lowest]].concat();
    let mut kept = simplify_by(&opened, TOLERANCE, |[x, y]| {
        Vec4::new(x as f32, y as f32, 0.0, 0.0)
    });
    kept.pop();
    kept
}

/// The cycles among `segments`, by depth-first search. Those that lead to an open end are left out.
fn closed_loops(segments: &[RimSegment]) -> Vec<Vec<RimSegment>> {
    let mut leaving: HashMap<u32, Vec<RimSegment>> = HashMap::default();
    for segment in segments {
        leaving.entry(segment.from).or_default().push(*segment);
    }
    let mut loops = Vec::new();
    let mut path: Vec<RimSegment> = Vec::new();
    // For each vertex on the path, the index of the segment that leaves it.
    let mut on_path: HashMap<u32, usize> = HashMap::default();
    for start in segments {
        let mut vertex = start.from;
        loop {
            if let Some(&first) = on_path.get(&vertex) {
                let cycle = path.split_off(first);
                for segment in &cycle {
                    on_path.remove(&segment.from);
                }
                loops.push(cycle);
            } else if let Some(next) = leaving.get_mut(&vertex).and_then(Vec::pop) {
                on_path.insert(vertex, path.len());
                path.push(next);
                vertex = next.to;
            } else if let Some(dead_end) = path.pop() {
                on_path.remove(&dead_end.from);
                vertex = dead_end.from;
            } else {
                break;
            }
        }
    }
    loops
}

fn points_of(ring: &[[f64; 2]]) -> impl Iterator<Item = DVec2> + Clone {
    ring.iter().copied().map(DVec2::from)
}

/// Triangulates a region, whose first ring is its outline and whose others are its holes.
fn add_region(mesh: &mut ClippedMesh, rings: &[CapRing], basis: &PlaneBasis, patch: u32) {
    let mut points = rings[0].clone();
    let mut hole_starts = Vec::new();
    for hole in &rings[1..] {
        hole_starts.push(points.len() as u32);
        points.extend(hole);
    }
    let mut indices: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(points.iter().copied(), &hole_starts, &mut indices);

    let first_vertex = mesh.positions.len() as u32;
    mesh.positions
        .extend(points.iter().map(|&point| basis.position(point)));
    for &(mut triangle) in indices.as_chunks::<3>().0 {
        if signed_area(points_of(&triangle.map(|index| points[index as usize]))) < 0.0 {
            triangle.reverse();
        }
        mesh.corners
            .push(triangle.map(|index| first_vertex + index));
        mesh.paint.push(FacePaint {
            patch,
            ..FacePaint::BLANK
        });
        mesh.fronts.push(FrontSide::Both);
        mesh.normals.extend([basis.normal; 3]);
    }
}
