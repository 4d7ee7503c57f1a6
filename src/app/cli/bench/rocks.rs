//! Meshes to time, of any size. They are files, so that they load as a user's do.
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

/// Those of a cube. A rock is one, with a grid on each side, blown up.
pub const LEAST_TRIANGLES: u32 = 12;
pub const USUAL_TRIANGLES: u32 = 10_000;
/// The surface is a sum of waves. Each octave is twice as fine as the last, and a little less steep.
const OCTAVES: u64 = 6;
const WAVES_AN_OCTAVE: u64 = 5;
const FIRST_FREQUENCY: f32 = 2.5;
const FIRST_SLOPE: f32 = 0.33;
const FLATTENING: f32 = 0.7;
/// Vertices stray by this share of a cell, which is too little to turn a face over.
const JITTER: f32 = 0.15;
/// Between the centres of rocks, whose mean radius is 1.
const SPACING: u32 = 4;

struct Wave {
    /// Its direction, times its frequency.
    vector: Vec3,
    phase: f32,
    height: f32,
}

struct Rock {
    /// Along an edge of the cube.
    cells: i32,
    waves: Vec<Wave>,
}

fn random_vector(seed: u64) -> Vec3 {
    [0, 1, 2].map(|axis| random::signed(seed, axis)).into()
}

impl Rock {
    fn new(triangles: u32) -> Self {
        let wave = |number: u64| {
            let (seed, octave) = (random::mix(0, number), (number / WAVES_AN_OCTAVE) as i32);
            let frequency = FIRST_FREQUENCY * 2_f32.powi(octave) * (1.0 + random::unit(seed, 3));
            Wave {
                vector: frequency * random_vector(seed).normalize(),
                phase: std::f32::consts::TAU * random::unit(seed, 4),
                height: FIRST_SLOPE * FLATTENING.powi(octave) / frequency,
            }
        };
        let cells = (f64::from(triangles) / f64::from(LEAST_TRIANGLES))
            .sqrt()
            .round() as i32;
        Self {
            cells,
            waves: (0..OCTAVES * WAVES_AN_OCTAVE).map(wave).collect(),
        }
    }

    /// It depends only on the place on the cube, so two sides agree exactly along their edge, and are welded on loading.
    fn vertex(&self, side: usize, row: i32, column: i32) -> Vec3 {
        let sign = if side < 3 { 1 } else { -1 };
        let mut place = [
            sign * self.cells,
            sign * (2 * column - self.cells),
            2 * row - self.cells,
        ];
        place.rotate_right(side % 3);
        let seed = place
            .iter()
            .fold(0, |seed, &part| random::mix(seed, part as u64));
        let strayed =
            (IVec3::from(place).as_vec3() + 2.0 * JITTER * random_vector(seed)) / self.cells as f32;
        // Equal angles make the cells nearly equal on the sphere.
        let direction = strayed
            .map(|part| (std::f32::consts::FRAC_PI_4 * part).tan())
            .normalize();
        let rise = |wave: &Wave| wave.height * (wave.vector.dot(direction) + wave.phase).sin();
        direction * self.waves.iter().map(rise).sum::<f32>().exp()
    }

    /// A row at a time, so that making it adds nothing to the peak of memory.
    fn write_ply(&self, mut out: impl Write) -> io::Result<()> {
        let (cells, across) = (self.cells, self.cells + 1);
        write!(
            out,
            "ply\nformat binary_little_endian 1.0\nelement vertex {}\n",
            6 * across * across
        )?;
        write!(
            out,
            "property float x\nproperty float y\nproperty float z\n"
        )?;
        write!(
            out,
            "element face {}\nproperty list uchar int vertex_indices\nend_header\n",
            12 * cells * cells
        )?;
        for (side, row) in (0..6).flat_map(|side| (0..across).map(move |row| (side, row))) {
            let vertices: Vec<Vec3> = (0..across)
                .into_par_iter()
                .map(|it| self.vertex(side, row, it))
                .collect();
            vertices
                .iter()
                .flat_map(Vec3::to_array)
                .try_for_each(|it| out.write_all(&it.to_le_bytes()))?;
        }
        let starts_cell =
            |vertex: &i32| vertex % across < cells && vertex / across % across < cells;
        for first in (0..6 * across * across).filter(starts_cell) {
            let [a, b, c, d] = [first, first + 1, first + across + 1, first + across];
            let rises = random::unit(0, first as u64) < 0.5;
            for face in if rises {
                [[a, b, c], [a, c, d]]
            } else {
                [[a, b, d], [b, c, d]]
            } {
                out.write_all(&[3])?;
                out.write_all(face.map(i32::to_le_bytes).as_flattened())?;
            }
        }
        out.flush()
    }
}

/// The rocks fill a cube, so that they hide each other, and each is turned its own way.
fn scene(objects: u32) -> String {
    let side = (1..objects)
        .find(|side| side * side * side >= objects)
        .unwrap_or(objects);
    let object = |number: u32| {
        let [x, y, z] = [1, side, side * side].map(|stride| SPACING * (number / stride % side));
        let [a, b, c] = (180.0 * random_vector(number.into())).round().to_array();
        let place = format!("position: ({x}, {y}, {z}), rotation: ({a}, {b}, {c})");
        format!(
            "(name: \"rock-{}\", model: \"rock.ply\", {place}),\n",
            number + 1
        )
    };
    format!(
        "Scene(version: {VERSION}, objects: [\n{}])\n",
        (0..objects).map(object).collect::<String>()
    )
}

/// Returns the scene file. All its `objects` share one mesh.
pub fn write(folder: &Path, triangles: u32, objects: u32) -> io::Result<PathBuf> {
    Rock::new(triangles).write_ply(BufWriter::new(File::create(folder.join("rock.ply"))?))?;
    let path = folder.join("rocks.ron");
    std::fs::write(&path, scene(objects)).map(|()| path)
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
        let (body, mesh) = (&first.part().body, first.part().body.rest());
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
