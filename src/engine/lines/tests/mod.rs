mod contours;
mod hard_edges;
mod kinds;
mod occlusion;
mod outline;
mod solids;

use glam::{DVec3, Vec2, vec2};

use crate::engine::pipeline::EyeView;
use crate::testing::*;

/// A script that draws silhouettes, creases and borders.
const LINES: &str = r#"all().crease("pen").border("pen");"#;

/// The first frame of an OBJ file's text, drawn with [`LINES`] and then `code`.
fn draw(obj: &str, code: &str) -> EyeView {
    let file = write(".obj", obj);
    first_frame(&show_model(file.path(), &format!("{LINES}{code}")))
}

/// The length of all the lines, in pixels.
fn ink(view: &EyeView) -> f32 {
    drawn_pixels(view).len() as f32 / 2.0
}

/// How many lines cross the segment between two points of the world, in the picture.
fn crossings(view: &EyeView, from: DVec3, to: DVec3) -> usize {
    let [a, b] = [from, to].map(|end| pixel_of_world(view, end));
    let separates = |[p, q]: [Vec2; 2], [r, s]: [Vec2; 2]| {
        ((q - p).perp_dot(r - p) > 0.0) != ((q - p).perp_dot(s - p) > 0.0)
    };
    let mut count = 0;
    for path in traced(view) {
        for &[p, q] in path.screen.array_windows() {
            let segment = [Vec2::from(p), Vec2::from(q)];
            count += usize::from(separates(segment, [a, b]) && separates([a, b], segment));
        }
    }
    count
}

/// The centres of the covered pixels that have an uncovered neighbour.
fn outline_pixels(view: &EyeView) -> Vec<Vec2> {
    let [width, height] = SIZE.map(|side| side as usize);
    let centre = |index: usize| vec2((index % width) as f32, (index / width) as f32) + 0.5;
    let mut covered = vec![false; width * height];
    let objects = view.drawing.surfaces.iter().map(|surface| &surface.posed);
    let faces =
        objects.flat_map(|posed| posed.mesh.topology.faces().map(move |face| (posed, face)));
    for (posed, face) in faces {
        let [a, b, c] = posed
            .mesh
            .topology
            .triangle(face)
            .map(|p| pixel_of(view, posed.scene_from_mesh.transform_point3(p)));
        let low = a.min(b).min(c).as_usizevec2();
        let high = a.max(b).max(c).as_usizevec2();
        for index in (low.y..=high.y.min(height - 1))
            .flat_map(|y| (low.x..=high.x.min(width - 1)).map(move |x| y * width + x))
        {
            let sides = [(a, b), (b, c), (c, a)]
                .map(|(from, to)| (to - from).perp_dot(centre(index) - from));
            covered[index] |=
                sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0);
        }
    }
    let is_edge = |&i: &usize| {
        covered[i]
            && [i - 1, i + 1, i - width, i + width]
                .iter()
                .any(|&j| !covered[j])
    };
    (width..covered.len() - width)
        .filter(is_edge)
        .map(centre)
        .collect()
}
