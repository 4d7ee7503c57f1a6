//! Draws a mesh from memory through a moving camera, and reads the finished strokes. It needs no GPU.
//!
//!     cargo run --release --example strokes

use std::collections::BTreeMap;

use inkloop::{Error, Sources, TriangleMesh, ViewProjection, Viewpoint};

const SIZE: [u32; 2] = [1280, 720];
const FPS: f64 = 24.0;
const POSITIONS: [[f64; 3]; 4] = [
    [-1.0, 0.0, 0.6],
    [1.0, 0.0, 0.6],
    [0.0, 0.0, -1.1],
    [0.0, 1.6, 0.0],
];
const TRIANGLES: [[u32; 3]; 4] = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]];

/// A camera that circles the mesh.
fn camera_at(time: f64) -> Viewpoint {
    let angle = 1.0 + time;
    Viewpoint {
        position: [5.0 * angle.sin(), 1.5, 5.0 * angle.cos()],
        target: [0.0, 0.7, 0.0],
        up: [0.0, 1.0, 0.0],
        projection: ViewProjection::Perspective(30.0),
    }
}

/// How many strokes each brush draws in so many frames.
pub fn count_strokes(frames: u32) -> Result<BTreeMap<String, usize>, Error> {
    let mesh = TriangleMesh::new(&POSITIONS, &TRIANGLES)?;
    let sources = Sources::new().mesh("pyramid", mesh).camera(camera_at(0.0));
    let mut player = sources.open()?;

    let mut counts = BTreeMap::new();
    for number in 0..frames {
        let time = f64::from(number) / FPS;
        player.set_camera(camera_at(time))?;
        let frame = player.frame(time, SIZE)?;
        let strokes = frame.views()[0].strokes()?;
        for stroke in strokes {
            *counts.entry(stroke.brush).or_default() += 1;
        }
    }
    Ok(counts)
}

fn main() -> Result<(), Error> {
    for (brush, count) in count_strokes(24)? {
        println!("{brush}: {count} strokes");
    }
    Ok(())
}
