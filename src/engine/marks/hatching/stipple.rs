//! Stippling, by progressive dart throwing.
//!
//! Dots are numbered so that the first n of them are evenly spread, for any n. Each part of the
//! surface shows the dots up to the number that its tone and its size on screen call for.

use std::sync::Arc;

use rayon::prelude::*;

use super::shading::LayerShader;
use super::{HatchJob, HatchLayout};
use crate::base::random;
use crate::engine::marks::MarkPoint;
use crate::engine::marks::sampling::{AreaSampler, SpacingGrid};
use crate::engine::marks::stroke_set::{StrokeSet, StrokeVertex};
use crate::engine::mesh::{Face, Mesh};
use crate::engine::scene::max_scale_factor;

/// Level 0 has this many dots, and each later level as many as all before it.
const LEVEL_0_DOTS: usize = 1 << 10;
/// With fewer levels than this, a small dark region could fall between the dots.
const MIN_LEVELS: usize = 4;
/// These levels make about a million dots. Past that, dots grow instead.
const MAX_LEVELS: usize = 11;
/// A dot keeps this fraction of the mean distance from the others, unless all its throws fail.
const CLEARANCE: f32 = 0.62;
const MAX_THROWS: u64 = 12;
/// A dot grows in while the wanted count passes its number, from this fraction below to as much
/// above.
const GROWTH_MARGIN: f32 = 0.25;
/// For the depth bias, the surface counts as facing the eye by at least this cosine.
const MIN_FACING: f32 = 0.2;
/// Each dot takes a random place in its brush's pattern, up to this many points in.
const MAX_PHASE_PT: f32 = 10_000.0;
const DOTS_PER_BATCH: usize = 2048;

/// How many dots the levels before `level` have, which is the number of its first dot.
fn dots_before(level: usize) -> usize {
    if level == 0 {
        0
    } else {
        LEVEL_0_DOTS << (level - 1)
    }
}

fn level_of(number: usize) -> u8 {
    let doublings = (number / LEVEL_0_DOTS).checked_ilog2();
    doublings.map_or(0, |doublings| doublings as u8 + 1)
}

/// The marks of a stippling, one for each dot. It adds as many more `levels` as the view needs.
pub fn stipple(
    job: &HatchJob,
    layout: &HatchLayout,
    levels: &mut Vec<Arc<StrokeSet>>,
) -> Vec<Vec<MarkPoint>> {
    let mesh = &job.posed.mesh;
    let mut batches = Vec::new();
    if mesh.topology.corners.is_empty() {
        return batches;
    }
    let shader = LayerShader::new(job, layout.layer, 0);
    let scene_per_layout_point = job.posed.rest_radius() / max_scale_factor(layout.view_from_mesh);
    let scale = scene_per_layout_point / job.hatching.spacing;

    for level in 0..MAX_LEVELS {
        if level == levels.len() {
            levels.push(throw_darts(mesh.rest(), layout, levels).into());
        }
        let dots = &levels[level];
        let unit_count = dots.mesh_area * scale * scale;
        let anchors = dots.anchors(mesh);
        let shade_batch = |first: usize| {
            let mut marks = Vec::new();
            let mut max_wanted = 0.0_f32;
            for index in first..dots.vertices.len().min(first + DOTS_PER_BATCH) {
                let vertex = match anchors {
                    Some(anchors) => anchors[index].on(mesh),
                    None => dots.vertices[index],
                };
                let face = dots.faces[index];
                let number = dots_before(level) + index;
                let wanted = shade_dot(&shader, &vertex, face, number, unit_count, &mut marks);
                max_wanted = max_wanted.max(wanted);
            }
            (marks, max_wanted)
        };
        let (marks, wanted_counts): (Vec<_>, Vec<f32>) = (0..dots.vertices.len())
            .into_par_iter()
            .step_by(DOTS_PER_BATCH)
            .map(shade_batch)
            .unzip();
        batches.extend(marks);

        let available = dots_before(level + 1) as f32;
        let is_met = |wanted: &f32| wanted * (1.0 + GROWTH_MARGIN) <= available;
        if level + 1 >= MIN_LEVELS && wanted_counts.iter().all(is_met) {
            break;
        }
    }
    batches
}

/// Places the dots of the level that comes after those in `coarser`.
fn throw_darts(mesh: &Mesh, layout: &HatchLayout, coarser: &[Arc<StrokeSet>]) -> StrokeSet {
    let sampler = AreaSampler::new(mesh, layout.view_from_mesh);
    let clearance = |number: usize| CLEARANCE * (sampler.area() / (number + 8) as f32).sqrt();
    let numbers = dots_before(coarser.len())..dots_before(coarser.len() + 1);
    let taken = coarser.iter().flat_map(|level| &level.vertices);
    let mut grid = SpacingGrid::new(layout.view_from_mesh, clearance(numbers.start), taken);

    let mut dots = StrokeSet::default();
    dots.mesh_area = sampler.area();
    for number in numbers {
        let throw = |attempt: u64| sampler.sample(random::mix(number as u64, attempt));
        let sample = (1..MAX_THROWS)
            .map(throw)
            .find(|&sample| grid.is_clear(&sampler.vertex(sample), clearance(number)))
            .unwrap_or_else(|| throw(0));
        let vertex = sampler.vertex(sample);
        grid.insert(&vertex);
        dots.push_vertex(vertex, sample.face);
    }
    dots
}

/// Adds the mark of one dot, if it shows. Returns how many dots the whole mesh would need to look
/// as the surface should here.
///
/// `unit_count` is that number for tone 1, on a surface that faces the eye, where a point on screen
/// is one unit of the scene.
fn shade_dot(
    shader: &LayerShader,
    vertex: &StrokeVertex,
    face: Face,
    number: usize,
    unit_count: f32,
    marks: &mut Vec<MarkPoint>,
) -> f32 {
    let tone = shader.tone(vertex, face);
    if tone.coverage <= 0.0 || !shader.view.may_see(vertex.position, 0.0) {
        return 0.0;
    }
    let at = shader.view.project(vertex.position);
    let facing = shader.facing(vertex);
    let point_size = shader.center_point_size(vertex).unwrap_or(at.point_size);
    let wanted = unit_count * tone.coverage * facing / point_size.powi(2);
    let shown = wanted.min(dots_before(MAX_LEVELS) as f32 / (1.0 + GROWTH_MARGIN));
    let margin = 1.0 - (number as f32 + 0.5) / shown;
    let grown = (0.5 + margin / (2.0 * GROWTH_MARGIN)).min(1.0);
    if grown > 0.0 && !shader.is_covered(vertex, face) {
        let sine = (1.0 - facing * facing).max(0.0).sqrt();
        let slope = at.point_size * sine / facing.max(MIN_FACING);
        marks.push(MarkPoint {
            screen: at.screen,
            depth: shader.biased_depth(at, 2.0 * slope),
            tilt: 0.0,
            brightness: tone.brightness,
            t: MAX_PHASE_PT * random::unit(number as u64, 0),
            offset: 0.0,
            // The dot's area makes up for the dots that are wanted but cannot be shown.
            weight: (grown * wanted / shown).sqrt(),
            source_id: 0,
            level: level_of(number),
            is_last: true,
        });
    }
    wanted
}
