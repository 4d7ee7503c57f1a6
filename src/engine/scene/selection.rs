//! Finds the objects of a scene by name, for callers other than scripts.

use std::collections::BTreeSet;

use super::{Scene, SceneObject};
use crate::engine::look::{Name, matches};

impl Scene {
    /// The objects that a name or a pattern selects: models, parts, and a file's nodes with all below them.
    pub fn select(&self, pattern: &str) -> BTreeSet<Name> {
        let selected = self
            .objects
            .iter()
            .filter(|object| self.is_selected(object, pattern));
        selected.map(|object| object.name.clone()).collect()
    }

    fn is_selected(&self, object: &SceneObject, pattern: &str) -> bool {
        let (instance, _) = object.indices;
        let model_name = &self.instances[instance].name;
        let branches = &object.model.branches;
        let mut holders =
            std::iter::successors(Some(object.part().branch), |&it| branches[it].above);
        matches(pattern, model_name)
            || holders
                .any(|branch| matches(pattern, &format!("{model_name}/{}", branches[branch].name)))
    }
}
