//! What one hatching has laid on one object. Dropping it changes no picture, except that a live
//! one takes some frames to lay it again.

use std::sync::{Arc, OnceLock};

use super::demand::FaceRun;
use super::direction_field::DirectionField;
use super::layout::{HatchLayout, TileCell};
use super::row_cell::RowCell;
use super::tiles::{CachedTileKey, TileSlot};
use crate::engine::mesh::Mesh;

/// A layout that lasts fewer views than this is being animated.
const MIN_LASTING_VIEWS: u32 = 20;
/// An object that passes behind another keeps its strokes for this many frames.
const MAX_UNSEEN_FRAMES: u32 = 60;

/// The cache of one hatching on one object. Cloning it is cheap.
#[derive(Clone, Default)]
pub struct HatchCache {
    layout: Option<HatchLayout>,
    /// How many layouts came before this one.
    pub(super) layout_number: u32,
    /// How many views have been drawn with this layout.
    view_count: u32,
    /// How many frames have gone by since the last of them.
    unseen_frames: u32,
    /// Whether the layout replaced that of another mesh, or one that did not last. Strokes that were
    /// laid gradually might then never catch up.
    pub(super) is_animated: bool,
    pub(super) mesh_data: Arc<HatchedMeshData>,
    /// Streamlines or dots.
    pub(super) tiles: RecentItems<CachedTileKey, TileSlot>,
    pub(super) row_cells: RecentItems<TileCell, RowCell>,
}

/// What depends only on the mesh at rest. Each part is computed on first use.
#[derive(Default)]
pub(super) struct HatchedMeshData {
    runs: OnceLock<Vec<FaceRun>>,
    direction_field: OnceLock<DirectionField>,
}

impl HatchedMeshData {
    pub fn runs(&self, rest: &Mesh) -> &[FaceRun] {
        self.runs.get_or_init(|| FaceRun::all_of(rest))
    }

    pub fn direction_field(&self, rest: &Mesh) -> &DirectionField {
        self.direction_field
            .get_or_init(|| DirectionField::new(rest))
    }
}

/// Something whose memory can be compared with that of its like.
pub(super) trait Costly {
    /// About as many stroke vertices as would take the same memory. It is never 0.
    fn cost(&self) -> usize;
}

/// The items that the last view used, and some that views before it did.
pub(super) struct RecentItems<Key, Item> {
    /// Sorted by key.
    entries: Arc<[RecentEntry<Key, Item>]>,
}

struct RecentEntry<Key, Item> {
    key: Key,
    item: Arc<Item>,
    /// How many views have been drawn without this item since it was last used.
    idle_views: u32,
}

impl<Key, Item> Default for RecentItems<Key, Item> {
    fn default() -> Self {
        Self {
            entries: Arc::default(),
        }
    }
}

impl<Key, Item> Clone for RecentItems<Key, Item> {
    fn clone(&self) -> Self {
        Self {
            entries: self.entries.clone(),
        }
    }
}

impl<Key: Copy + Ord, Item: Costly> RecentItems<Key, Item> {
    pub fn get(&self, key: &Key) -> Option<Arc<Item>> {
        let index = self.entries.binary_search_by_key(key, |it| it.key).ok()?;
        Some(self.entries[index].item.clone())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Arc<Item>)> {
        self.entries.iter().map(|entry| (&entry.key, &entry.item))
    }

    /// Records a view that has used these items, which are sorted by key. The most recent other
    /// items are kept too, up to as much memory again, for a camera that sways back.
    pub fn record_view(&mut self, in_use: Vec<(Key, Arc<Item>)>) {
        let is_idle = |old: &&RecentEntry<Key, Item>| {
            in_use
                .binary_search_by_key(&old.key, |(key, _)| *key)
                .is_err()
        };
        let mut idle: Vec<_> = self.entries.iter().filter(is_idle).collect();
        idle.sort_by_key(|old| old.idle_views);

        let fresh = |(key, item)| RecentEntry {
            key,
            item,
            idle_views: 0,
        };
        let mut entries: Vec<_> = in_use.into_iter().map(fresh).collect();
        let mut room: usize = entries.iter().map(|it| it.item.cost()).sum();
        for old in idle {
            if let Some(rest) = room.checked_sub(old.item.cost()) {
                room = rest;
                entries.push(RecentEntry {
                    key: old.key,
                    item: old.item.clone(),
                    idle_views: old.idle_views.saturating_add(1),
                });
            }
        }
        entries.sort_by_key(|it| it.key);
        self.entries = entries.into();
    }

    #[cfg(test)]
    fn cost(&self) -> usize {
        self.entries.iter().map(|it| it.item.cost()).sum()
    }
}

impl HatchCache {
    /// The cache for the next view, which has `layout`.
    pub(super) fn for_next_view(&self, layout: HatchLayout) -> Self {
        let Some(old) = &self.layout else {
            return Self {
                layout: Some(layout),
                ..Self::default()
            };
        };
        if *old == layout {
            let view_count = self.view_count.saturating_add(1);
            return Self {
                view_count,
                unseen_frames: 0,
                is_animated: self.is_animated && view_count < MIN_LASTING_VIEWS,
                ..self.clone()
            };
        }
        let mut cache = Self {
            layout_number: self.layout_number.wrapping_add(1),
            is_animated: old.mesh_id != layout.mesh_id || self.view_count < MIN_LASTING_VIEWS,
            ..Self::default()
        };
        if old.mesh_id == layout.mesh_id {
            cache.mesh_data = self.mesh_data.clone();
        }
        if old.has_cells_of(&layout) {
            cache.tiles = self.tiles.clone();
        }
        cache.layout = Some(layout);
        cache
    }

    /// The cache after a frame that did not show its object, or `None` once it is not worth keeping.
    pub fn after_unseen_frame(&self) -> Option<Self> {
        (self.unseen_frames < MAX_UNSEEN_FRAMES).then(|| Self {
            unseen_frames: self.unseen_frames + 1,
            ..self.clone()
        })
    }

    pub(super) fn layout(&self) -> &HatchLayout {
        self.layout
            .as_ref()
            .expect("`for_next_view` made this cache")
    }

    /// How many stroke vertices and dots the cache holds.
    #[cfg(test)]
    pub fn vertex_count(&self) -> usize {
        self.tiles.cost() + self.row_cells.cost()
    }
}
