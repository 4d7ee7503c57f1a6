//! Generates rocks of any triangle count to time. They are written to files, so that they load as
//! a user's models do.
//!
//! A rock is like a scan: closed, unevenly sampled, with lobes that hide each other and bumps that
//! break its silhouette into many small loops. Every size samples the same surface.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use glam::{IVec3, Vec3};
use rayon::prelude::*;

use crate::base::random;
use crate::engine::scene::file::VERSION;

/// The triangles of a cube. A rock is a cube sphere: a grid on each face, projected outwards.
pub const MIN_TRIANGLES: u32 = 12;
pub const DEFAULT_TRIANGLES: u32 = 10_000;
/// The number of octaves in the sum of waves that displaces the surface. Each octave has twice the
/// frequency of the one before, and [`SLOPE_FALLOFF`] times its slope.
const OCTAVES: u64 = 6;
const WAVES_PER_OCTAVE: u64 = 5;
const FIRST_FREQUENCY: f32 = 2.5;
const FIRST_SLOPE: f32 = 0.33;
const SLOPE_FALLOFF: f32 = 0.7;
/// How far vertices stray from the grid, as a fraction of a cell. It is too little to flip a face.
const JITTER: f32 = 0.15;
/// The distance between the centres of rocks, whose mean radius is 1.
const SPACING: u32 = 4;

/// A plane sine wave that is added to the logarithm of the rock's radius.
struct RockWave {
    /// The wave's direction, times its frequency.
    wave_vector: Vec3,
    phase: f32,
    amplitude: f32,
}

/// The shape and the resolution of a rock.
struct Rock {
    /// The number of grid cells along an edge of the cube.
    cells: i32,
    waves: Vec<RockWave>,
}

fn random_vector(seed: u64) -> Vec3 {
    [0, 1, 2].map(|axis| random::signed(seed, axis)).into()
}

impl RockWave {
    fn new(number: u64) -> Self {
        let seed = random::mix(0, number);
        let octave = (number / WAVES_PER_OCTAVE) as i32;
        let frequency = FIRST_FREQUENCY * 2_f32.powi(octave) * (1.0 + random::unit(seed, 3));
        Self {
            wave_vector: frequency * random_vector(seed).normalize(),
            phase: std::f32::consts::TAU * random::unit(seed, 4),
            amplitude: FIRST_SLOPE * SLOPE_FALLOFF.powi(octave) / frequency,
        }
    }

    fn value_at(&self, direction: Vec3) -> f32 {
        self.amplitude * (self.wave_vector.dot(direction) + self.phase).sin()
    }
}

impl Rock {
    /// A rock with about this many triangles.
    fn new(triangles: u32) -> Self {
        let cells_per_face = f64::from(triangles) / f64::from(MIN_TRIANGLES);
        Self {
            cells: cells_per_face.sqrt().round() as i32,
            waves: (0..OCTAVES * WAVES_PER_OCTAVE).map(RockWave::new).collect(),
        }
    }

    /// The position of a grid vertex. It depends only on the point on the cube, so two faces agree
    /// exactly along their edge, and are welded on loading.
    fn vertex(&self, cube_face: usize, row: i32, column: i32) -> Vec3 {
        let sign = if cube_face < 3 { 1 } else { -1 };
        // The coordinates run from −cells to cells, so a cell is 2 units wide.
        let mut on_cube = [
            sign * self.cells,
            sign * (2 * column - self.cells),
            2 * row - self.cells,
        ];
        on_cube.rotate_right(cube_face % 3);
        let seed = on_cube
            .iter()
            .fold(0, |seed, &coordinate| random::mix(seed, coordinate as u64));
        let jitter = 2.0 * JITTER * random_vector(seed);
        let jittered = (IVec3::from(on_cube).as_vec3() + jitter) / self.cells as f32;
        // Equal angles make the cells nearly equal on the sphere.
        let direction = jittered
            .map(|coordinate| (std::f32::consts::FRAC_PI_4 * coordinate).tan())
            .normalize();
        let log_radius: f32 = self.waves.iter().map(|wave| wave.value_at(direction)).sum();
        direction * log_radius.exp()
    }

    fn vertices_per_edge(&self) -> i32 {
        self.cells + 1
    }

    fn vertex_count(&self) -> i32 {
        6 * self.vertices_per_edge().pow(2)
    }

    /// Writes a binary PLY file. It streams, so that it adds nothing to the peak memory.
    fn write_ply(&self, mut out: impl Write) -> io::Result<()> {
        writeln!(out, "ply")?;
        writeln!(out, "format binary_little_endian 1.0")?;
        writeln!(out, "element vertex {}", self.vertex_count())?;
        for axis in ["x", "y", "z"] {
            writeln!(out, "property float {axis}")?;
        }
        writeln!(out, "element face {}", 12 * self.cells * self.cells)?;
        writeln!(out, "property list uchar int vertex_indices")?;
        writeln!(out, "end_header")?;
        self.write_vertices(&mut out)?;
        self.write_triangles(&mut out)?;
        out.flush()
    }

    fn write_vertices(&self, out: &mut impl Write) -> io::Result<()> {
        let per_edge = self.vertices_per_edge();
        for cube_face in 0..6 {
            for row in 0..per_edge {
                let vertices: Vec<Vec3> = (0..per_edge)
                    .into_par_iter()
                    .map(|column| self.vertex(cube_face, row, column))
                    .collect();
                for coordinate in vertices.iter().flat_map(Vec3::to_array) {
                    out.write_all(&coordinate.to_le_bytes())?;
                }
            }
        }
        Ok(())
    }

    /// Writes two triangles for each cell, split along a random diagonal.
    fn write_triangles(&self, out: &mut impl Write) -> io::Result<()> {
        let per_edge = self.vertices_per_edge();
        for vertex in 0..self.vertex_count() {
            let column = vertex % per_edge;
            let row = vertex / per_edge % per_edge;
            if column == self.cells || row == self.cells {
                continue;
            }
            let [a, b, c, d] = [vertex, vertex + 1, vertex + per_edge + 1, vertex + per_edge];
            let triangles = if random::unit(0, vertex as u64) < 0.5 {
                [[a, b, c], [a, c, d]]
            } else {
                [[a, b, d], [b, c, d]]
            };
            for triangle in triangles {
                out.write_all(&[3])?;
                out.write_all(triangle.map(i32::to_le_bytes).as_flattened())?;
            }
        }
        Ok(())
    }
}

/// The text of a scene file. The rocks fill a cube, so that they hide each other, and each has a
/// random rotation.
fn scene_text(object_count: u32) -> String {
    let side = (1..object_count)
        .find(|side| side * side * side >= object_count)
        .unwrap_or(object_count);
    let mut objects = String::new();
    for number in 0..object_count {
        let [x, y, z] = [1, side, side * side].map(|stride| SPACING * (number / stride % side));
        let [a, b, c] = (180.0 * random_vector(number.into())).round().to_array();
        let transform = format!("position: ({x}, {y}, {z}), rotation: ({a}, {b}, {c})");
        let name = format!("rock-{}", number + 1);
        objects += &format!("(name: \"{name}\", model: \"rock.ply\", {transform}),\n");
    }
    format!("Scene(version: {VERSION}, objects: [\n{objects}])\n")
}

/// Writes a rock and a scene of `objects` instances of it to `folder`. Returns the scene's path.
pub fn write(folder: &Path, triangles: u32, objects: u32) -> io::Result<PathBuf> {
    let model_file = File::create(folder.join("rock.ply"))?;
    Rock::new(triangles).write_ply(BufWriter::new(model_file))?;
    let scene_path = folder.join("rocks.ron");
    std::fs::write(&scene_path, scene_text(objects))?;
    Ok(scene_path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::session::{Inputs, Session};

    #[test]
    fn a_rock_is_closed_and_smooth_and_needs_no_repair_but_welding() {
        let folder = tempfile::tempdir().unwrap();
        let files = vec![write(folder.path(), 11_000, 2).unwrap()];
        let mut session = Session::new(Inputs {
            files,
            code: Vec::new(),
        });
        assert!(session.start().ok().unwrap().warnings.is_empty());
        let [first, second] = &session.show().scene.objects[..] else {
            panic!("there must be two")
        };
        assert!(std::sync::Arc::ptr_eq(&first.model, &second.model));
        let body = &first.part().mesh;
        let mesh = body.rest();
        assert_eq!(mesh.topology.corners.len(), 12 * 30 * 30);
        assert_eq!(
            mesh.topology.positions.len(),
            6 * 30 * 30 + 2,
            "Euler's formula for a sphere"
        );
        assert!(mesh.features.borders.is_empty() && mesh.features.creases.is_empty());
        assert!(!body.repairs.to_string().contains(','), "{}", body.repairs);
    }
}
