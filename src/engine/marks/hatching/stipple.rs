//! Stippling, by progressive dart throwing.
//!
//! A tile's dots are numbered so that the first n of them are evenly spread, for any n. Each part
//! of the surface shows the dots up to the number that its tone and its size on screen call for.

use std::cell::RefCell;

use glam::{DVec2, FloatExt, Vec3};
use rayon::prelude::*;
use smallvec::SmallVec;

use super::HatchJob;
use super::buried;
use super::layout::{HatchLayout, Tile, TileKey, faces_near};
use super::tile_shading::TileShader;
use crate::base::random;
use crate::engine::marks::MarkPoint;
use crate::engine::marks::sampling::{AreaSampler, SpacingGrid};
use crate::engine::marks::stroke_set::StrokeVertex;
use crate::engine::mesh::{Mesh, MeshPrimitive};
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
    if mesh.is_remeshed {
        return lay_by_rays(mesh, layout, key);
    }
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

/// Places the dots of one tile where fixed rays along the three axes meet the surface. They are a little
/// less even than thrown ones, but do not depend on the faces.
fn lay_by_rays(mesh: &Mesh, layout: &HatchLayout, key: &TileKey) -> Tile {
    /// The steps of the R2 sequence (Roberts, 2018), any first part of which is evenly spread over a square.
    const R2_STEPS: DVec2 = DVec2::new(0.754_877_666_246_692_7, 0.569_840_290_998_053_2);
    let generation = key.cell.generation;
    let [low, high] = layout.cell_bounds(key.cell);
    let size = high - low;
    let drift_cells = layout.drift / size.as_dvec3();
    let side_pt = (size / layout.point_extent(generation)).x;
    let mut tile = Tile {
        area: side_pt * side_pt,
        ..Tile::default()
    };
    let count = (tile.area / layout.spacing.powi(2) / key.lowest_rank()).ceil();

    let dots_along = |(axis, number): (usize, u32)| {
        let across = [(axis + 1) % 3, (axis + 2) % 3];
        let mut origin = low;
        for (side, step) in across.into_iter().zip(R2_STEPS.to_array()) {
            origin[side] +=
                size[side] * (f64::from(number) * step - drift_cells[side]).fract_gl() as f32;
        }
        let dots = RefCell::new(SmallVec::<[_; 4]>::new());
        mesh.any_hit(origin, Vec3::AXES[axis], size[axis], |face, distance| {
            let position = origin + distance * Vec3::AXES[axis];
            let normal = mesh
                .normal_at(mesh.locate(MeshPrimitive::Face(face), position))
                .normalize_or_zero();
            // Rays along an axis meet the surface at the density |n|. With these shares of them, the three
            // densities add up to 1, and the axis that faces the surface gives most of the dots.
            let share = normal[axis].abs().powi(3) / (normal * normal).length_squared();
            let place = (number as f32 + 0.5) / share;
            if place < count {
                let seed = random::mix(axis as u64, number.into());
                dots.borrow_mut().push((
                    StrokeVertex::without_direction(position, normal),
                    face,
                    (place, seed),
                ));
            }
            false
        });
        dots.into_inner()
    };
    // No share is above this.
    const MAX_SHARE: f32 = 1.1;
    let rays =
        (0..3).flat_map(|axis| (0..(MAX_SHARE * count) as u32).map(move |number| (axis, number)));
    for (vertex, face, identity) in rays.flat_map(dots_along) {
        tile.strokes.push_vertex(vertex, face);
        tile.dot_identities.push(identity);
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
    let by_number = || {
        let place = number as f32 + random::unit(tile_seed, u64::MAX >> 1);
        (place, random::unit(tile_seed, number as u64))
    };
    let identity = tile.dot_identities.get(number);
    let (place, phase) =
        identity.map_or_else(by_number, |&(place, seed)| (place, random::unit(seed, 0)));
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
        t: MAX_PHASE_PT * phase,
        offset: 0.0,
        // The dot's area makes up for the dots that are wanted but cannot be shown.
        weight: (grown * wanted / shown).sqrt(),
        source_id: 0,
        level: (place / unit_count).log2().ceil() as u8,
        is_last: true,
    })
}
