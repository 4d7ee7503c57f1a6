//! A disjoint-set forest (union-find).

/// A partition of the indices `0..count` into sets that can be merged.
pub struct DisjointSets {
    parents: Vec<u32>,
}

impl DisjointSets {
    /// Puts each index in a set of its own.
    pub fn new(count: usize) -> Self {
        Self {
            parents: (0..count as u32).collect(),
        }
    }

    /// The smallest index in the set of `index`. Path halving shortens later searches.
    pub fn root(&mut self, mut index: usize) -> usize {
        while self.parents[index] as usize != index {
            let grandparent = self.parents[self.parents[index] as usize];
            self.parents[index] = grandparent;
            index = grandparent as usize;
        }
        index
    }

    pub fn merge(&mut self, a: usize, b: usize) {
        let a = self.root(a);
        let b = self.root(b);
        self.parents[a.max(b)] = a.min(b) as u32;
    }
}
