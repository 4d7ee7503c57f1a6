//! The tiles of streamlines and of dots.
//!
//! Such a tile covers most of a page and cannot be laid in parts. So a live frame leaves it to a
//! background thread, and meanwhile shows the tile that it has for the same cell, if there is one.

use std::sync::{Arc, LazyLock, OnceLock};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::cache::{Costly, HatchCache, HatchedMeshData};
use super::layout::{HatchLayout, Tile, TileKey};
use super::{Pace, stipple, streamlines};
use crate::engine::look::Lay;
use crate::engine::mesh::Mesh;

/// A pool of its own, because a thread that waits in the global pool might take up one of these long
/// tasks. `None` if its thread could not be started.
static BACKGROUND: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new().num_threads(1);
    builder.thread_name(|_| "hatching".into()).build().ok()
});

/// Identifies a tile in a cache, which may still hold tiles of earlier layouts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CachedTileKey {
    pub tile: TileKey,
    /// See [`HatchCache::layout_number`].
    layout_number: u32,
}

/// A tile, once it has been laid.
pub type TileSlot = OnceLock<Tile>;

impl Costly for TileSlot {
    fn cost(&self) -> usize {
        self.get().map_or(0, |tile| tile.strokes.vertices.len()) + 1
    }
}

/// All that it takes to lay any tile of one layout.
#[derive(Clone)]
struct TileSource {
    mesh: Arc<Mesh>,
    layout: HatchLayout,
    mesh_data: Arc<HatchedMeshData>,
}

impl TileSource {
    fn lay(&self, key: &TileKey) -> Tile {
        let rest = self.mesh.rest();
        if self.layout.lay == Lay::Dots {
            return stipple::lay(rest, &self.layout, key);
        }
        let follows_curvature = self.layout.north.is_none();
        let field = follows_curvature.then(|| self.mesh_data.direction_field(rest));
        streamlines::lay(rest, &self.layout, key, field)
    }

    /// The tile is not laid if its slot is dropped before its turn comes.
    fn lay_in_background(&self, pool: &ThreadPool, key: TileKey, slot: &Arc<TileSlot>) {
        let source = self.clone();
        let slot = Arc::downgrade(slot);
        pool.spawn(move || {
            if let Some(slot) = slot.upgrade() {
                slot.get_or_init(|| source.lay(&key));
            }
        });
    }
}

/// The tiles that a view shows for the `wanted` keys. Those that are still being laid are empty.
pub fn provide(
    cache: &mut HatchCache,
    mesh: &Arc<Mesh>,
    wanted: &[TileKey],
    pace: Pace,
) -> Vec<(CachedTileKey, Arc<TileSlot>)> {
    let source = TileSource {
        mesh: mesh.clone(),
        layout: cache.layout().clone(),
        mesh_data: cache.mesh_data.clone(),
    };
    let background = match pace {
        Pace::Gradual => BACKGROUND.as_ref(),
        Pace::AtOnce => None,
    };
    let slot_for = |&tile: &TileKey| {
        let layout_number = cache.layout_number;
        let key = CachedTileKey {
            tile,
            layout_number,
        };
        let known = cache.tiles.get(&key);
        let is_new = known.is_none();
        let slot = known.unwrap_or_default();
        match background {
            Some(pool) if is_new => source.lay_in_background(pool, tile, &slot),
            Some(_) => {}
            None => {
                slot.get_or_init(|| source.lay(&tile));
            }
        }
        (key, slot)
    };
    let mut in_use: Vec<_> = wanted.par_iter().map(slot_for).collect();

    let mut shown = in_use.clone();
    for (key, slot) in &mut shown {
        if slot.get().is_none()
            && let Some(stand_in) = stand_in_for(cache, key)
        {
            (*key, *slot) = stand_in.clone();
            in_use.push(stand_in);
        }
    }
    in_use.sort_by_key(|&(key, _)| key);
    in_use.dedup_by_key(|&mut (key, _)| key);
    cache.tiles.record_view(in_use);
    shown
}

/// The newest and densest finished tile of the same layer and cell.
fn stand_in_for(cache: &HatchCache, key: &CachedTileKey) -> Option<(CachedTileKey, Arc<TileSlot>)> {
    let place = |key: &CachedTileKey| (key.tile.layer, key.tile.cell);
    let (found, slot) = cache
        .tiles
        .iter()
        .filter(|(other, slot)| place(other) == place(key) && slot.get().is_some())
        .max_by_key(|(other, _)| (other.layout_number, other.tile.doublings))?;
    Some((*found, slot.clone()))
}
