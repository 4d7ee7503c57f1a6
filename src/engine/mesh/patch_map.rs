//! Values for some of a model's patches.
//!
//! A model may have thousands of parts, each with patches of its own. A list with a place for every
//! patch, kept for each part, would grow with the square of their number.

use super::Mesh;

/// A map from the indices of patches to values, with room only for those that it holds.
#[derive(Clone, PartialEq)]
pub struct PatchMap<T> {
    /// In ascending order of the patches.
    entries: Box<[(usize, T)]>,
}

/// The indices of some patches.
pub type PatchSet = PatchMap<()>;

impl<T> PatchMap<T> {
    #[inline]
    pub fn get(&self, patch: usize) -> Option<&T> {
        let found = self.entries.binary_search_by_key(&patch, |&(key, _)| key);
        found.ok().map(|index| &self.entries[index].1)
    }

    #[inline]
    pub fn contains(&self, patch: usize) -> bool {
        self.get(patch).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().map(|(_, value)| value)
    }

    /// A map of the same patches, with the values that `convert` makes of these.
    pub fn map_values<U>(&self, mut convert: impl FnMut(&T) -> U) -> PatchMap<U> {
        let entry = |(patch, value): &(usize, T)| (*patch, convert(value));
        PatchMap {
            entries: self.entries.iter().map(entry).collect(),
        }
    }
}

impl<T> Default for PatchMap<T> {
    fn default() -> Self {
        Self {
            entries: Box::default(),
        }
    }
}

impl Mesh {
    /// The index of each patch that some face has, in ascending order.
    pub fn patch_indices(&self) -> impl Iterator<Item = usize> {
        let runs = self.patches.chunk_by(|(a, _), (b, _)| a == b);
        runs.map(|same_patch| same_patch[0].0 as usize)
    }

    /// The values that `value_of` gives the patches of this mesh. Those without one are left out.
    pub fn map_patches<T>(&self, mut value_of: impl FnMut(usize) -> Option<T>) -> PatchMap<T> {
        let entry = |patch: usize| Some((patch, value_of(patch)?));
        PatchMap {
            entries: self.patch_indices().filter_map(entry).collect(),
        }
    }
}
