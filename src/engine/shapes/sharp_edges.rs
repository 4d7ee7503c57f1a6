//! Restores the sharp edges and corners that a grid has cut off (after Kobbelt et al., 2001).
//!
//! Where the normals at the two ends of a mesh's edge differ, bisection tells a crease from a tight bend.
//! The edge is then split at the crease, and the new vertices are joined across each triangle. Every
//! crease is therefore an unbroken chain, and lies on the exact line.

use foldhash::HashMap;
use glam::{DMat3, DVec3, Vec3};
use rayon::prelude::*;

use super::distance::SurfaceSample;
use super::grid::even_fractions;
use super::solid::Solid;
use crate::engine::mesh::GeneratedMesh;

/// The cosine of the least jump in the normal that is a crease: 18°.
const CREASE_COSINE: f64 = 0.95;
const BISECTIONS: usize = 5;
/// If bisection ends on a normal whose cosine with that of its own end is below this, it has strayed onto
/// a third face.
const SAME_FACE_COSINE: f64 = 0.8;
/// A new vertex lies at most this far from the edge or the triangle that it is for, in cells.
const MAX_REACH_CELLS: f64 = 3.0;
/// Old vertices are moved to at least this far from a crease, in cells, so that no slivers are left.
const CLEARANCE_CELLS: f64 = 0.2;
/// Three faces meet in a corner if the volume that their normals span is above this.
const MIN_CORNER_VOLUME: f64 = 0.05;
const EDGES_PER_TASK: usize = 128;

/// The tangent of a crease, near an edge of the mesh that crosses it.
#[derive(Clone, Copy)]
struct CreaseLine {
    point: DVec3,
    direction: DVec3,
}

impl CreaseLine {
    /// The line in which two tangent planes meet, unless they are all but parallel.
    fn between([a, b]: [SurfaceSample; 2]) -> Option<Self> {
        let direction = a.normal.cross(b.normal).try_normalize()?;
        let across = SurfaceSample {
            position: a.position,
            normal: direction,
        };
        Some(Self {
            point: meeting_point([a, b, across])?,
            direction,
        })
    }

    fn nearest_to(self, position: DVec3) -> DVec3 {
        self.point + (position - self.point).project_onto_normalized(self.direction)
    }

    /// The point at which the shortest way along the surface from `a` to `b` crosses the line. Such points
    /// are in the same order along the crease as their edges are.
    fn crossing(self, [a, b]: [DVec3; 2]) -> DVec3 {
        let [near_a, near_b] = [a, b].map(|end| self.nearest_to(end));
        let fraction =
            a.distance(near_a) / (a.distance(near_a) + b.distance(near_b)).max(f64::MIN_POSITIVE);
        near_a.lerp(near_b, fraction)
    }
}

/// The point in which three planes meet.
fn meeting_point(planes: [SurfaceSample; 3]) -> Option<DVec3> {
    let [a, b, c] = planes.map(|plane| plane.normal);
    let normals = DMat3::from_cols(a, b, c).transpose();
    let origin = planes[0].position;
    let heights = DVec3::from(planes.map(|plane| plane.normal.dot(plane.position - origin)));
    (normals.determinant().abs() > MIN_CORNER_VOLUME).then(|| origin + normals.inverse() * heights)
}

fn edge_key(a: u32, b: u32) -> [u32; 2] {
    [a.min(b), a.max(b)]
}

/// The mesh of `vertices` and `corners`, with its triangles split along the solid's creases.
pub fn sharpened(
    solid: &Solid,
    mut vertices: Vec<SurfaceSample>,
    corners: Vec<[u32; 3]>,
    cell_size: f64,
) -> GeneratedMesh {
    let bends = |&[a, b]: &[u32; 2]| {
        a < b && vertices[a as usize].normal.dot(vertices[b as usize].normal) < CREASE_COSINE
    };
    let edges = corners
        .par_iter()
        .with_min_len(32 * EDGES_PER_TASK)
        .flat_map_iter(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let bent: Vec<[u32; 2]> = edges.filter(bends).collect();
    let crossings: Vec<([u32; 2], CreaseLine)> = bent
        .par_chunks(EDGES_PER_TASK)
        .flat_map_iter(|edges| find_creases(solid, &vertices, edges, cell_size))
        .collect();
    for (ends, line) in &crossings {
        for &end in ends {
            move_clear_of(
                *line,
                &mut vertices[end as usize],
                CLEARANCE_CELLS * cell_size,
            );
        }
    }

    let mut mesh = GeneratedMesh {
        positions: vertices.iter().map(|vertex| vertex.position).collect(),
        normals: vertices
            .iter()
            .map(|vertex| vertex.normal.as_vec3())
            .collect(),
        ..GeneratedMesh::default()
    };
    if crossings.is_empty() {
        return GeneratedMesh { corners, ..mesh };
    }
    let mut splits: HashMap<[u32; 2], u32> = HashMap::default();
    let mut is_beside_crease = vec![false; vertices.len()];
    let places_of = |crossings: &[_]| split_places(solid, &vertices, crossings, cell_size);
    let places: Vec<DVec3> = crossings
        .par_chunks(EDGES_PER_TASK)
        .flat_map_iter(places_of)
        .collect();
    for ((ends, _), position) in crossings.into_iter().zip(places) {
        splits
            .entry(ends)
            .or_insert_with(|| add_sharp_vertex(&mut mesh, position));
        for end in ends {
            is_beside_crease[end as usize] = true;
        }
    }
    for triangle in corners {
        let split_after = |corner: usize| {
            let from = triangle[corner];
            let key = edge_key(from, triangle[(corner + 1) % 3]);
            is_beside_crease[from as usize].then(|| splits.get(&key).copied())?
        };
        add_split_triangle(&mut mesh, triangle, [0, 1, 2].map(split_after), cell_size);
    }
    mesh
}

/// Those of `edges` that cross a crease, each with that crease.
fn find_creases(
    solid: &Solid,
    vertices: &[SurfaceSample],
    edges: &[[u32; 2]],
    cell_size: f64,
) -> Vec<([u32; 2], CreaseLine)> {
    let ends_of = |edge: &[u32; 2]| edge.map(|end| vertices[end as usize]);
    let mut brackets: Vec<[SurfaceSample; 2]> = edges.iter().map(ends_of).collect();
    for _ in 0..BISECTIONS {
        let middles: Vec<DVec3> = brackets
            .iter()
            .map(|[a, b]| a.position.midpoint(b.position))
            .collect();
        for (bracket, middle) in brackets
            .iter_mut()
            .zip(solid.step_to_surface(&middles, cell_size))
        {
            let [like_first, like_second] = bracket.map(|end| end.normal.dot(middle.normal));
            bracket[usize::from(like_second > like_first)] = middle;
        }
    }

    let to_crease = |(edge, bracket): (&[u32; 2], [SurfaceSample; 2])| {
        if bracket[0].normal.dot(bracket[1].normal) >= CREASE_COSINE {
            return None;
        }
        let ends = ends_of(edge);
        let has_strayed =
            |side: usize| bracket[side].normal.dot(ends[side].normal) < SAME_FACE_COSINE;
        let mut candidates = [bracket, ends];
        if has_strayed(0) || has_strayed(1) {
            candidates.reverse();
        }
        let middle = ends[0].position.midpoint(ends[1].position);
        let is_near = |line: &CreaseLine| {
            line.nearest_to(middle).distance(middle) < MAX_REACH_CELLS * cell_size
        };
        let line = candidates
            .into_iter()
            .filter_map(CreaseLine::between)
            .find(is_near)?;
        Some((*edge, line))
    };
    edges.iter().zip(brackets).filter_map(to_crease).collect()
}

/// The point on its crease at which each edge is split.
///
/// At an inner corner, such as that of a square hole, the tangent runs on past the crease's end and across a
/// flat face. A point there is drawn back along it, towards the end of the edge that lies beside the crease.
fn split_places(
    solid: &Solid,
    vertices: &[SurfaceSample],
    crossings: &[([u32; 2], CreaseLine)],
    cell_size: f64,
) -> Vec<DVec3> {
    /// The crease is looked for at this many places between the edge's two ends.
    const CANDIDATES: usize = 16;
    let finder = CreaseTest { solid, cell_size };
    let ends_of = |(ends, _): &([u32; 2], CreaseLine)| ends.map(|end| vertices[end as usize]);
    let first_choice = |crossing: &([u32; 2], CreaseLine)| {
        let ends = ends_of(crossing);
        CreaseProbe::new(
            crossing.1,
            ends,
            crossing.1.crossing(ends.map(|end| end.position)),
        )
    };
    let probes: Vec<CreaseProbe> = crossings.iter().map(first_choice).collect();
    let mut places: Vec<DVec3> = probes.iter().map(|probe| probe.point).collect();
    for (index, is_on_crease) in finder.run(&probes).into_iter().enumerate() {
        if is_on_crease {
            continue;
        }
        let probe = probes[index];
        let line = crossings[index].1;
        let [from, to] = ends_of(&crossings[index]).map(|end| line.nearest_to(end.position));
        let at = |fraction: f64| CreaseProbe {
            point: from.lerp(to, fraction),
            ..probe
        };
        let candidates: Vec<CreaseProbe> = even_fractions(CANDIDATES).map(at).collect();
        let results = candidates.iter().zip(finder.run(&candidates));
        let on_crease = results.filter(|&(_, is_on)| is_on).map(|(it, _)| it.point);
        let distance = |point: &DVec3| point.distance_squared(probe.point);
        if let Some(nearest) = on_crease.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            places[index] = nearest;
        }
    }
    places
}

/// A point on the tangent of a crease, with the unit directions from there into the two faces.
#[derive(Clone, Copy)]
struct CreaseProbe {
    point: DVec3,
    into_faces: [DVec3; 2],
}

impl CreaseProbe {
    fn new(line: CreaseLine, ends: [SurfaceSample; 2], point: DVec3) -> Self {
        let into_face =
            |end: SurfaceSample| (end.position - line.nearest_to(end.position)).normalize_or_zero();
        Self {
            point,
            into_faces: ends.map(into_face),
        }
    }
}

/// Tells whether points are on a crease: both faces must really lead away from them.
struct CreaseTest<'a> {
    solid: &'a Solid<'a>,
    cell_size: f64,
}

impl CreaseTest<'_> {
    fn run(&self, probes: &[CreaseProbe]) -> Vec<bool> {
        /// How far each face is followed, and how far from the surface that may lead, in cells.
        const STEP_CELLS: f64 = 0.2;
        const TOLERANCE_CELLS: f64 = 0.03;
        let step = STEP_CELLS * self.cell_size;
        let on_faces = |probe: &CreaseProbe| probe.into_faces.map(|into| probe.point + step * into);
        let points: Vec<DVec3> = probes.iter().flat_map(on_faces).collect();
        let samples = self.solid.step_to_surface(&points, self.cell_size);
        let is_on_surface = |index: usize| {
            samples[index].position.distance(points[index]) < TOLERANCE_CELLS * self.cell_size
        };
        (0..probes.len())
            .map(|probe| is_on_surface(2 * probe) && is_on_surface(2 * probe + 1))
            .collect()
    }
}

/// Moves a vertex along its face, until it is at least `clearance` from a crease.
fn move_clear_of(line: CreaseLine, vertex: &mut SurfaceSample, clearance: f64) {
    let from_line = vertex.position - line.nearest_to(vertex.position);
    let (away, distance) = from_line
        .reject_from_normalized(vertex.normal)
        .normalize_and_length();
    if distance > 0.0 && distance < clearance {
        vertex.position += (clearance - distance) * away;
    }
}

fn add_sharp_vertex(mesh: &mut GeneratedMesh, position: DVec3) -> u32 {
    mesh.positions.push(position);
    mesh.normals.push(Vec3::ZERO);
    mesh.positions.len() as u32 - 1
}

/// Adds a triangle in pieces. `splits` has the new vertex, if any, on the edge after each corner.
fn add_split_triangle(
    mesh: &mut GeneratedMesh,
    [a, b, c]: [u32; 3],
    splits: [Option<u32>; 3],
    cell_size: f64,
) {
    match splits {
        [None, None, None] => mesh.corners.push([a, b, c]),
        // A crease ends here.
        [Some(ab), None, None] => mesh.corners.extend([[a, ab, c], [ab, b, c]]),
        // A crease cuts off the first corner.
        [Some(ab), None, Some(ca)] => {
            let length = |from: u32, to: u32| {
                mesh.positions[from as usize].distance_squared(mesh.positions[to as usize])
            };
            let rest = if length(ab, c) < length(b, ca) {
                [[ab, b, c], [ab, c, ca]]
            } else {
                [[ab, b, ca], [b, c, ca]]
            };
            mesh.corners.push([a, ab, ca]);
            mesh.corners.extend(rest);
            mesh.creases.push([ab, ca]);
        }
        // Three creases meet.
        [Some(ab), Some(bc), Some(ca)] => {
            let planes = [(a, ab), (b, bc), (c, ca)].map(|(on_face, on_crease)| SurfaceSample {
                position: mesh.positions[on_crease as usize],
                normal: mesh.normals[on_face as usize].as_dvec3(),
            });
            let middle = planes.iter().map(|plane| plane.position).sum::<DVec3>() / 3.0;
            let corner = meeting_point(planes)
                .filter(|it| it.distance(middle) < MAX_REACH_CELLS * cell_size);
            let corner = add_sharp_vertex(mesh, corner.unwrap_or(middle));
            for (from, split, to) in [(a, ab, b), (b, bc, c), (c, ca, a)] {
                mesh.corners
                    .extend([[from, split, corner], [split, to, corner]]);
                mesh.creases.push([split, corner]);
            }
        }
        [ab, bc, ca] => add_split_triangle(mesh, [b, c, a], [bc, ca, ab], cell_size),
    }
}
