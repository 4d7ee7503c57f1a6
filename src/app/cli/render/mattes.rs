//! Chooses the mattes of a picture with layers.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::Name;
use crate::engine::scene::{Scene, SceneObject};
use crate::render::layers::MatteRequest;

/// Each matte takes one more picture to draw.
const MAX_MATTES: usize = 32;

/// A matte for each of the names or patterns in `--matte`, or else the default ones.
pub fn choose(names: &[String], scene: &Scene) -> Result<Vec<MatteRequest>> {
    if names.is_empty() {
        return Ok(default_mattes(scene));
    }
    if names.len() > MAX_MATTES {
        return Err(Diagnostic::error(format!(
            "a picture may have at most {MAX_MATTES} mattes"
        )));
    }
    let matte = |name: &String| {
        let objects = scene.select(name);
        if objects.is_empty() {
            let known = scene.objects.iter().map(|object| &*object.settings_name);
            return Err(
                Diagnostic::error(format!("--matte {name:?} selects no object"))
                    .hint("`inkloop check` lists the objects")
                    .suggest(name, known),
            );
        }
        Ok(MatteRequest {
            name: name.as_str().into(),
            objects,
        })
    };
    names.iter().map(matte).collect()
}

/// One matte for each model or, if there is only one, for each of its parts. There are none if that would
/// be too many.
fn default_mattes(scene: &Scene) -> Vec<MatteRequest> {
    let grouped_by = |name_of: &dyn Fn(&SceneObject) -> Name| {
        let mut groups: BTreeMap<Name, BTreeSet<Name>> = BTreeMap::new();
        for object in &scene.objects {
            groups
                .entry(name_of(object))
                .or_default()
                .insert(object.name.clone());
        }
        groups
    };
    let by_model = grouped_by(&|object| scene.instances[object.indices.0].name.clone());
    let by_part = grouped_by(&|object| object.settings_name.clone());
    let groups = if by_model.len() == 1 && by_part.len() <= MAX_MATTES {
        by_part
    } else {
        by_model
    };
    if groups.len() > MAX_MATTES {
        return Vec::new();
    }
    groups
        .into_iter()
        .map(|(name, objects)| MatteRequest { name, objects })
        .collect()
}
