//! Sets of objects that are taken as one: for an outer outline, and for the focus.

use std::collections::BTreeMap;

use glam::Vec3;

use super::context::FrameContext;
use super::object_settings::ObjectSettings;
use crate::engine::camera::Eye;
use crate::engine::look::{Focus, Look, LookNode};
use crate::engine::scene::PosedMesh;
use crate::engine::simplify::FocusField;

/// Numbers the figures that have an outline.
#[derive(Default)]
pub struct Figures {
    /// By the selection that was given the outline, and the copy.
    numbers: BTreeMap<(LookNode, u32), u32>,
}

impl Figures {
    /// The number of an object's figure, or `None` if it has no outline.
    pub fn number_of(&mut self, look: &Look, settings: &ObjectSettings) -> Option<u32> {
        settings.base.outline.as_ref()?;
        let object = settings.object;
        let _ = look; let selector = &LookNode::named(crate::engine::look::Group::Object, object.settings_name.split('/').next()?); // TEMP
        let copy = object.instance.index;
        let next = self.numbers.len() as u32;
        Some(*self.numbers.entry((selector.clone(), copy)).or_insert(next))
    }
}

/// Reads the settings of `focus()`. `meshes` has the mesh of each of the `objects`.
pub fn focus_field(context: &FrameContext, objects: &[ObjectSettings], meshes: &[PosedMesh], eye: &Eye) -> FocusField {
    let settings: Focus = context.show.look.read(None, context.moment);
    let subject = settings.on.as_ref().and_then(|name| {
        let is_selected = |object: &ObjectSettings| {
            let rest = object.object.settings_name.strip_prefix(&**name);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let selected = objects.iter().zip(meshes).filter(|(object, _)| is_selected(object));
        sphere_around(selected.map(|(_, posed)| posed))
    });
    FocusField::new(&settings, subject, eye.position(), context.request.bounds.sphere)
}

/// The centre and the radius of a sphere in the scene that holds the meshes, if there are any.
fn sphere_around<'a>(meshes: impl Iterator<Item = &'a PosedMesh> + Clone) -> Option<(Vec3, f32)> {
    let low = meshes.clone().map(|it| it.centre() - it.radius()).reduce(Vec3::min)?;
    let high = meshes.clone().map(|it| it.centre() + it.radius()).reduce(Vec3::max)?;
    let centre = low.midpoint(high);
    let reaches = meshes.map(|it| it.centre().distance(centre) + it.radius());
    Some((centre, reaches.fold(0.0, f32::max)))
}
