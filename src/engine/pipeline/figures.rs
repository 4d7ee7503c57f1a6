//! Figures: sets of objects that share one outer outline.

use std::collections::BTreeMap;

use super::object_settings::ObjectSettings;
use crate::engine::look::{Look, LookNode};

/// Numbers the figures of one frame. All the objects that one selection gave an outline are one figure.
#[derive(Default)]
pub struct Figures<'a> {
    numbers: BTreeMap<&'a LookNode, u32>,
}

impl<'a> Figures<'a> {
    /// The number of an object's figure, or `None` if it has no outline.
    pub fn number_of(&mut self, look: &'a Look, settings: &ObjectSettings) -> Option<u32> {
        settings.base.outline.as_ref()?;
        let selector = look.selector_of(&settings.object.settings_name, "outline")?;
        let next = self.numbers.len() as u32;
        Some(*self.numbers.entry(selector).or_insert(next))
    }
}
