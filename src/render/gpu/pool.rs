//! A small cache of GPU resources, which drops those that recent pictures did not use.

/// How many pictures may go by without using an entry before it is dropped.
///
/// Two panes in two windows take turns, together with a preview and a recording.
const MAX_AGE: u32 = 8;

/// Resources by key. There are only a few, so lookup is a linear search.
pub struct Pool<K, T> {
    entries: Vec<PoolEntry<K, T>>,
}

struct PoolEntry<K, T> {
    key: K,
    /// The number of pictures since the last use.
    age: u32,
    resource: T,
}

impl<K, T> Default for Pool<K, T> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
        }
    }
}

impl<K: PartialEq, T> Pool<K, T> {
    /// Returns the resource for `key`, creating it if needed, and marks it as used.
    pub fn get_or_create(&mut self, key: K, create: impl FnOnce() -> T) -> &mut T {
        let index = match self.entries.iter().position(|entry| entry.key == key) {
            Some(index) => index,
            None => {
                self.entries.push(PoolEntry {
                    key,
                    age: 0,
                    resource: create(),
                });
                self.entries.len() - 1
            }
        };
        let entry = &mut self.entries[index];
        entry.age = 0;
        &mut entry.resource
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.entries.iter_mut().map(|entry| &mut entry.resource)
    }

    /// Ages every entry, and drops the old ones. Call it once after each picture.
    pub fn evict_unused(&mut self) {
        self.entries.retain_mut(|entry| {
            entry.age += 1;
            entry.age <= MAX_AGE
        });
    }
}
