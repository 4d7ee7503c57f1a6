//! The tiles that one hatching has laid on one object. Dropping them does not change the picture.

use std::sync::{Arc, OnceLock};

use super::demand::FaceChunk;
use super::direction_field::DirectionField;
use super::layout::{HatchLayout, Tile, TileKey};
use crate::engine::mesh::Mesh;

/// The cache of one hatching on one object. Cloning it is cheap.
#[derive(Clone, Default)]
pub struct HatchCache {
    layout: Option<HatchLayout>,
    mesh_data: Arc<HatchedMeshData>,
    /// Sorted by key.
    tiles: Arc<[CachedTile]>,
}

/// What depends only on the mesh at rest. Each part is computed on first use.
#[derive(Default)]
struct HatchedMeshData {
    chunks: OnceLock<Vec<FaceChunk>>,
    direction_field: OnceLock<DirectionField>,
}

#[derive(Clone)]
struct CachedTile {
    key: TileKey,
    tile: Arc<Tile>,
    /// How many views have been drawn without this tile since it was last used.
    idle_views: u32,
}

impl CachedTile {
    /// A measure of the tile's memory. An empty tile takes some too.
    fn cost(&self) -> usize {
        self.tile.strokes.vertices.len() + 1
    }
}

impl HatchCache {
    /// The part of this cache that holds for `layout`.
    pub(super) fn for_layout(&self, layout: HatchLayout) -> Self {
        let mut cache = Self::default();
        if let Some(old) = &self.layout {
            if *old == layout {
                return self.clone();
            }
            if old.mesh_id == layout.mesh_id {
                cache.mesh_data = self.mesh_data.clone();
            }
        }
        cache.layout = Some(layout);
        cache
    }

    pub(super) fn layout(&self) -> &HatchLayout {
        self.layout.as_ref().expect("`for_layout` made this cache")
    }

    pub(super) fn chunks(&self, rest: &Mesh) -> &[FaceChunk] {
        self.mesh_data
            .chunks
            .get_or_init(|| FaceChunk::all_of(rest))
    }

    /// The field that streamlines follow, or `None` if they keep a bearing.
    pub(super) fn direction_field(&self, rest: &Mesh) -> Option<&DirectionField> {
        let field = &self.mesh_data.direction_field;
        let follows_curvature = self.layout().north.is_none();
        follows_curvature.then(|| field.get_or_init(|| DirectionField::new(rest)))
    }

    pub(super) fn tile(&self, key: &TileKey) -> Option<Arc<Tile>> {
        let index = self.tiles.binary_search_by_key(key, |it| it.key).ok()?;
        Some(self.tiles[index].tile.clone())
    }

    /// The cache after a view that has used these tiles, which are sorted by key. It also keeps the
    /// most recent other tiles, up to as much memory again, for a camera that sways back.
    pub(super) fn with_tiles_in_use(&self, in_use: Vec<(TileKey, Arc<Tile>)>) -> Self {
        let mut idle = self.tiles.to_vec();
        idle.retain(|old| {
            in_use
                .binary_search_by_key(&old.key, |(key, _)| *key)
                .is_err()
        });
        idle.sort_by_key(|old| old.idle_views);

        let fresh = |(key, tile)| CachedTile {
            key,
            tile,
            idle_views: 0,
        };
        let mut tiles: Vec<CachedTile> = in_use.into_iter().map(fresh).collect();
        let mut room: usize = tiles.iter().map(CachedTile::cost).sum();
        for mut old in idle {
            if old.cost() <= room {
                room -= old.cost();
                old.idle_views = old.idle_views.saturating_add(1);
                tiles.push(old);
            }
        }
        tiles.sort_by_key(|it| it.key);
        Self {
            tiles: tiles.into(),
            ..self.clone()
        }
    }

    /// How many stroke vertices and dots the cache holds.
    #[cfg(test)]
    pub fn vertex_count(&self) -> usize {
        self.tiles.iter().map(CachedTile::cost).sum()
    }
}
