//! Stippling, by progressive dart throwing.
//!
//! A tile's dots are numbered so that the first n of them are evenly spread, for any n. Each part
//! of the surface shows the dots up to the number that its tone and its size on screen call for.

use rayon::prelude::*;

use super::HatchJob;
use super::buried;
use super::layout::{HatchLayout, Tile, TileKey, faces_near};
use super::shading::TileShader;
use crate::base::random;
use crate::engine::marks::MarkPoint;
use crate::engine::marks::sampling::{AreaSampler, SpacingGrid};
use crate::engine::marks::stroke_set::StrokeVertex;
use crate::engine::mesh::Mesh;
use crate::engine::scene::PackedSurfaceColor;

/// The range of a tile's doublings, from one dot in each square of the spacing. Past the most, dots
/// grow instead.
const MIN_DOUBLINGS: f32 = -14.0;
const MAX_DOUBLINGS: f32 = 6.0;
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

/// The doublings that a tile needs for the darkest tone, at a relative `spacing` and where the view
/// has a cosine of at most `facing`.
pub fn doublings(job: &HatchJob, spacing: f32, facing: f32) -> f32 {
    let density = job.darkest_tone() * facing * spacing.powi(2) * (1.0 + GROWTH_MARGIN);
    density.log2().clamp(MIN_DOUBLINGS, MAX_DOUBLINGS)
}

/// Places the dots of one tile.
pub fn lay(mesh: &Mesh, layout: &HatchLayout, key: &TileKey) -> Tile {
    let view_from_mesh = layout.view_from_mesh(key.cell.generation);
    let cell = layout.cell_bounds(key.cell);
    let sampler = AreaSampler::within(mesh, view_from_mesh, &faces_near(mesh, cell), cell);
    let area = sampler.area();
    let count = (area / layout.spacing.powi(2) / key.lowest_rank()).ceil() as usize;
    let clearance = |number: usize| CLEARANCE * (area / (number + 8) as f32).sqrt();

    let mut tile = Tile {
        area,
        ..Tile::default()
    };
    let dots = &mut tile.strokes;
    let tile_seed = key.seed();
    while dots.vertices.len() < count {
        // The grid is made anew as the dots double, so that each of its cells holds only a few.
        let first = dots.vertices.len();
        let mut grid = SpacingGrid::new(view_from_mesh, clearance(first), dots.vertices.iter());
        for number in first..count.min(2 * first + 8) {
            let seed = random::mix(tile_seed, number as u64);
            let throw = |attempt: u64| sampler.sample(random::mix(seed, attempt));
            let sample = (1..MAX_THROWS)
                .map(throw)
                .find(|&sample| grid.is_clear(&sampler.vertex(sample), clearance(number)))
                .unwrap_or_else(|| throw(0));
            let vertex = sampler.vertex(sample);
            grid.insert(&vertex);
            dots.push_vertex(vertex, sample.face);
        }
    }
    tile.strokes.finish();
    tile
}

/// The marks of a tile's dots, in batches.
pub fn shade(shader: &TileShader, tile: &Tile) -> Vec<Vec<MarkPoint>> {
    let mesh = &shader.object.job.posed.mesh;
    let dots = &tile.strokes;
    let anchors = dots.anchors(mesh);
    let seed = shader.key.seed();
    let shade_batch = |first: usize| {
        let numbers = first..dots.vertices.len().min(first + DOTS_PER_BATCH);
        let marks = numbers.filter_map(|number| {
            let vertex = match anchors {
                Some(anchors) => anchors[number].on(mesh),
                None => dots.vertices[number],
            };
            shade_dot(shader, tile, seed, number, &vertex)
        });
        marks.collect()
    };
    let firsts = (0..dots.vertices.len())
        .into_par_iter()
        .step_by(DOTS_PER_BATCH);
    firsts.map(shade_batch).collect()
}

/// The mark of one dot, if it shows.
fn shade_dot(
    shader: &TileShader,
    tile: &Tile,
    tile_seed: u64,
    number: usize,
    vertex: &StrokeVertex,
) -> Option<MarkPoint> {
    let object = shader.object;
    let job = object.job;
    let face = tile.strokes.faces[number];
    let tone = shader.tone(vertex, face);
    if tone.coverage <= 0.0 || !object.view.may_see(vertex.position, 0.0) {
        return None;
    }
    let at = object.view.project(vertex.position);
    let magnification = shader.magnification(vertex, at);

    // How many dots the tile would need to look all over as the surface should here.
    let unit_count = tile.area / job.initial_spacing.powi(2);
    let ink = unit_count * tone.coverage * tone.facing * object.handover.share(magnification);
    let wanted = ink * (magnification * job.densification()).powi(2);
    let affordable = ink * object.limit.at(magnification).powi(2);
    let shown = affordable.min(unit_count / shader.key.lowest_rank() / (1.0 + GROWTH_MARGIN));

    // The random fraction gives a tile that wants half a dot an even chance of one.
    let place = number as f32 + random::unit(tile_seed, u64::MAX >> 1);
    let grown = (0.5 + (1.0 - place / shown) / (2.0 * GROWTH_MARGIN)).min(1.0);
    if shown <= 0.0 || grown <= 0.0 || object.is_covered(vertex, face) {
        return None;
    }
    let sine = (1.0 - tone.facing.powi(2)).max(0.0).sqrt();
    let slope = at.point_size * sine / tone.facing.max(MIN_FACING);
    let depth = shader.biased_depth(at, 2.0 * slope, 1.0);
    if buried::is_buried(
        object.job,
        &object.view,
        vertex.position,
        face,
        at.depth - depth,
    ) {
        return None;
    }
    let color = job.surface_colors().map(|it| it.at(face, vertex.position));
    Some(MarkPoint {
        screen: at.screen,
        depth,
        tilt: 0.0,
        brightness: tone.brightness,
        surface_color: color.map(PackedSurfaceColor::new).unwrap_or_default(),
        t: MAX_PHASE_PT * random::unit(tile_seed, number as u64),
        offset: 0.0,
        // The dot's area makes up for the dots that are wanted but cannot be shown.
        weight: (grown * wanted / shown).sqrt(),
        source_id: 0,
        level: (place / unit_count).log2().ceil() as u8,
        is_last: true,
    })
}
