//! Keeps the intersections of pairs of objects for as long as neither moves against the other.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use glam::Affine3A;
use parking_lot::Mutex;

use super::{FaceSegment, Mesh};

/// A mesh keeps at most this many pairs. Copies in a flock would otherwise add new ones without end.
const MAX_PAIRS: usize = 1024;

/// One mesh's latest intersections, by the indices of the two objects. Dropping them changes no picture.
#[derive(Default)]
pub(super) struct IntersectionCache(Mutex<HashMap<[usize; 2], KnownIntersection>>);

struct KnownIntersection {
    /// It keeps the other mesh's address from being used again, but not its faces.
    other: Weak<Mesh>,
    own_from_other: Affine3A,
    segments: Arc<[FaceSegment]>,
}

impl Mesh {
    /// [`Self::intersections`], reused if this `pair` of objects last had the same meshes and transform.
    pub fn cached_intersections(
        &self,
        pair: [usize; 2],
        other: &Arc<Self>,
        own_from_other: Affine3A,
    ) -> Arc<[FaceSegment]> {
        let IntersectionCache(pairs) = &self.cache.intersections;
        if let Some(known) = pairs.lock().get(&pair)
            && known.other.as_ptr() == Arc::as_ptr(other)
            && known.own_from_other == own_from_other
        {
            return known.segments.clone();
        }
        // The search uses other threads, so it must not hold the lock.
        let segments: Arc<[FaceSegment]> = self.intersections(other, own_from_other).into();
        let mut pairs = pairs.lock();
        if pairs.len() >= MAX_PAIRS {
            pairs.clear();
        }
        let known = KnownIntersection {
            other: Arc::downgrade(other),
            own_from_other,
            segments: segments.clone(),
        };
        pairs.insert(pair, known);
        segments
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;
    use crate::engine::mesh::{MeshOptions, built_in};

    #[test]
    fn an_intersection_is_reused_until_a_mesh_or_the_transform_changes() {
        let [ball, cube, cone] = ["sphere", "cube", "cone"].map(|name| {
            Arc::new(Mesh::new(
                built_in::generate(name).unwrap(),
                MeshOptions::default(),
            ))
        });
        let cut = |other: &Arc<Mesh>, x: f32| {
            let moved = Affine3A::from_translation(x * Vec3::X);
            let segments = ball.cached_intersections([0, 1], other, moved);
            assert_eq!(segments.len(), ball.intersections(other, moved).len());
            segments
        };
        let first = cut(&cube, 1.0);
        assert!(!first.is_empty() && Arc::ptr_eq(&first, &cut(&cube, 1.0)));
        assert_ne!(cut(&cone, 1.0).len(), first.len());
        assert!(cut(&cone, 9.0).is_empty());
    }
}
