//! Stippling. Dots are thrown in an order in which any first so many are evenly spread, and each place
//! shows as many as its tone and its size on screen call for.

use std::sync::Arc;

use rayon::prelude::*;

use super::MarkPoint;
use super::rows::{Layout, RowPoint, Rows};
use super::scatter::{Crowd, Scatter};
use super::shading::Shading;
use crate::base::random;
use crate::engine::mesh::{Face, Mesh};
use crate::engine::scene::largest_stretch;

/// The first level has this many dots, and each later one as many as all before it.
const FIRST_DOTS: usize = 1 << 10;
/// With fewer levels than this, a small dark place could fall between the dots.
const FEWEST_LEVELS: usize = 4;
/// These make about a million. Past that, dots grow instead.
const MOST_LEVELS: usize = 11;
/// A dot keeps this share of the mean distance from the others, unless so many throws fail.
const ROOM: f32 = 0.62;
const MOST_THROWS: u64 = 12;
/// Dots grow in while the number that is called for passes theirs, from this share below to as much above.
const GROWTH: f32 = 0.25;
const DOTS_PER_BATCH: usize = 2048;

fn first_number(level: usize) -> usize {
    if level == 0 {
        0
    } else {
        FIRST_DOTS << (level - 1)
    }
}

/// The dots that come after those of `coarser`.
fn throw(mesh: &Mesh, layout: &Layout, coarser: &[Arc<Rows>]) -> Rows {
    let (scatter, mut dots) = (Scatter::new(mesh, layout.view_from_mesh), Rows::default());
    let room = |number: usize| ROOM * (scatter.area() / (number + 8) as f32).sqrt();
    let numbers = first_number(coarser.len())..first_number(coarser.len() + 1);
    let mut crowd = Crowd::new(
        layout.view_from_mesh,
        room(numbers.start),
        coarser.iter().flat_map(|dots| &dots.points),
    );
    for number in numbers {
        let place = |attempt: u64| scatter.place(random::mix(number as u64, attempt));
        let place = (1..MOST_THROWS)
            .map(place)
            .find(|&place| crowd.has_room(&scatter.point(place), room(number)))
            .unwrap_or(place(0));
        crowd.add(&scatter.point(place));
        dots.points.push(scatter.point(place));
        dots.faces.push(place.0);
    }
    dots.area = scatter.area();
    dots
}

/// Adds to `levels` as far as the view needs. Each mark is one dot.
pub fn stipple(
    shading: &Shading,
    layout: &Layout,
    levels: &mut Vec<Arc<Rows>>,
) -> Vec<Vec<MarkPoint>> {
    let (mesh, mut batches) = (&shading.job.posed.mesh, Vec::new());
    for level in (0..MOST_LEVELS).take_while(|_| !mesh.topology.corners.is_empty()) {
        if level == levels.len() {
            levels.push(throw(mesh.rest(), layout, levels).into());
        }
        let dots = &levels[level];
        // The number of dots for tone 1 on a surface that faces the eye, where a point is one unit of the scene.
        let magnified = shading.job.posed.rest_radius()
            / largest_stretch(layout.view_from_mesh)
            / shading.job.hatching.spacing;
        let (count, anchors) = (
            dots.area * magnified * magnified,
            mesh.is_deformed().then(|| dots.anchors(mesh.rest())),
        );
        let batch = |first: usize| {
            let mut marks = Vec::new();
            let wanted = (first..dots.points.len().min(first + DOTS_PER_BATCH)).map(|index| {
                let point = anchors.map_or(dots.points[index], |anchors| anchors[index].on(mesh));
                dot(
                    shading,
                    (&point, dots.faces[index]),
                    first_number(level) + index,
                    count,
                    &mut marks,
                )
            });
            let most = wanted.fold(0.0, f32::max);
            (marks, most)
        };
        let (drawn, wanted): (Vec<_>, Vec<f32>) = (0..dots.points.len())
            .into_par_iter()
            .step_by(DOTS_PER_BATCH)
            .map(batch)
            .unzip();
        batches.extend(drawn);
        if level + 1 >= FEWEST_LEVELS
            && wanted
                .iter()
                .all(|wanted| wanted * (1.0 + GROWTH) <= first_number(level + 1) as f32)
        {
            break;
        }
    }
    batches
}

/// Returns the number of dots that the whole mesh would need to look like this place.
fn dot(
    shading: &Shading,
    (point, face): (&RowPoint, Face),
    number: usize,
    count: f32,
    marks: &mut Vec<MarkPoint>,
) -> f32 {
    let tone = shading.tone(point, face);
    if tone.coverage <= 0.0 || !shading.view.may_see(point.position, 0.0) {
        return 0.0;
    }
    let (at, facing) = (shading.view.project(point.position), shading.facing(point));
    let wanted = count * tone.coverage * facing
        / shading
            .judged_point_size(point)
            .unwrap_or(at.point_size)
            .powi(2);
    let shown = wanted.min(first_number(MOST_LEVELS) as f32 / (1.0 + GROWTH));
    let presence = (0.5 + (1.0 - (number as f32 + 0.5) / shown) / (2.0 * GROWTH)).min(1.0);
    if presence > 0.0 {
        let slope = at.point_size * (1.0 - facing * facing).max(0.0).sqrt() / facing.max(0.2);
        marks.push(MarkPoint {
            screen: at.screen,
            depth: shading.lifted(at, 2.0 * slope),
            tilt: 0.0,
            brightness: tone.brightness,
            t: 10_000.0 * random::unit(number as u64, 0),
            offset: 0.0,
            weight: (presence * wanted / shown).sqrt(),
            origin: 0,
            level: (number / FIRST_DOTS)
                .checked_ilog2()
                .map_or(0, |doublings| doublings as u8 + 1),
            is_last: true,
        });
    }
    wanted
}
