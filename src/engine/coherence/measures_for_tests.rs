//! How far a pattern slides along its line from frame to frame. Each kind of line is matched only
//! to itself.

use glam::Vec2;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use crate::engine::lines::PathPoint;
use crate::engine::pipeline::{EyeView, TrackedLines};
use crate::engine::scene::PosedMesh;
use crate::export::trace;
use crate::testing::*;

/// Where the surface has taken a place on a line by the next frame, in pixels.
fn follow(place: PathPoint, before: &PosedMesh, after: &PosedMesh, view: &EyeView) -> Option<Vec2> {
    let on_face = before.mesh.locate(place.site?, place.position);
    let position = if before.mesh.id == after.mesh.id {
        after.mesh.position(on_face)
    } else {
        place.position
    };
    Some(pixel_of(
        view,
        after.scene_from_mesh.transform_point3(position),
    ))
}

/// The slide in pixels at each place that is still on a line, for the lines that `counts` selects.
pub fn slides(
    before: &EyeView,
    after: &EyeView,
    counts: &dyn Fn(&TrackedLines) -> bool,
) -> Vec<f64> {
    let mut slides = Vec::new();
    let pixels_per_point = f64::from(SIZE[1]) / 1080.0;
    for (old, new) in before
        .lines
        .iter()
        .zip(&after.lines)
        .filter(|(old, _)| counts(old))
    {
        let mut alike = trace::paths(after, SIZE[1]);
        alike.retain(|path| {
            (path.object, path.kind, path.hidden) == (&*new.object, new.kind, new.is_hidden)
        });
        let targets = sample_paths(&alike, 1.0);
        let period = f64::from(new.period) * pixels_per_point;
        let targets = RTree::bulk_load(
            targets
                .into_iter()
                .map(|spot| GeomWithData::new(spot.screen.to_array(), spot))
                .collect(),
        );
        let strands = old.track.patterned_paths.iter();
        for (path, pattern) in
            strands.flat_map(|it| it.brush_paths.iter().map(|pattern| (&it.path, pattern)))
        {
            let slide = |s: f32| {
                let moved = follow(path.at(s), &old.posed, &new.posed, after)?;
                let found = targets
                    .nearest_neighbor(moved.to_array())
                    .map(|it| it.data)
                    .filter(|it| it.screen.distance(moved) < 2.0)?;
                let change = found.t + f64::from(found.slope.dot(moved - found.screen))
                    - pattern.t_at(s) * pixels_per_point;
                Some(
                    (change - (change / period).round() * period).abs()
                        / f64::from(found.slope.length().max(0.25)),
                )
            };
            let places = (0..).map(|step| pattern.from + 7.5 * (step as f32 + 0.5));
            slides.extend(places.take_while(|&s| s < pattern.to).filter_map(slide));
        }
    }
    slides
}

/// The mean slide, and the percentage of places that jump by over 3 pixels.
pub fn slide_and_pops(views: &[EyeView], counts: &dyn Fn(&TrackedLines) -> bool) -> (f64, f64) {
    let all: Vec<f64> = views
        .windows(2)
        .flat_map(|pair| slides(&pair[0], &pair[1], counts))
        .collect();
    let pops = all.iter().filter(|&&slide| slide > 3.0).count();
    (
        all.iter().sum::<f64>() / all.len() as f64,
        100.0 * pops as f64 / all.len() as f64,
    )
}
