//! Reads the settings of one object and of its patches, and with them its materials.
//!
//! This is done for every object, since occlusion depends on it. Only those that are seen go on to
//! get pens and paints, in `style`.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;

use super::context::FrameContext;
use super::cuts::ShotProgress;
use super::style::{LINE_KINDS, may_have_lines};
use crate::engine::camera::Eye;
use crate::engine::look::{self, Group, Look, Moment, PatchStyle, ShotPlacement};
use crate::engine::mesh::{Mesh, PatchMap};
use crate::engine::scene::{Material, MeshMaterials, OccluderRole, PosedMesh, SceneObject};

/// The settings of one object in one frame.
pub struct ObjectSettings<'a> {
    pub object: &'a SceneObject,
    /// The object's radius on screen, in points.
    pub screen_radius: f32,
    placement: ShotPlacement,
    pub base: Cow<'a, look::Object>,
    /// The styles of those of the mesh's patches that the look overrides.
    pub patches: PatchMap<look::Object>,
}

impl<'a> ObjectSettings<'a> {
    /// Sizes on screen are measured from `eye`.
    pub fn read(
        context: &FrameContext<'a>,
        object: &'a SceneObject,
        posed: &PosedMesh,
        eye: &Eye,
        shot: ShotProgress,
    ) -> Self {
        let look = &context.show.look;
        let screen_radius = eye.apparent_radius(posed.centre(), posed.rest_radius());
        let world_radius = context.request.bounds.sphere.radius as f32;
        let placement = ShotPlacement {
            size: screen_radius / shot.starting_radius(context, object, screen_radius),
            distance: world_radius * eye.position().distance(posed.centre()),
        };
        let moment = moment_of(context, object, screen_radius, placement);
        let mut base: Cow<look::Object> = look.read_shared(Some(&object.settings_name), moment);
        if base.shadows_only {
            remove_marks(base.to_mut());
        }
        let style_of_patch = |patch| patch_style(object, patch, &base, look, moment);
        Self {
            object,
            screen_radius,
            placement,
            patches: posed.mesh.map_patches(style_of_patch),
            base,
        }
    }

    /// The frame's moment, with this object's size and instance.
    pub fn moment(&self, context: &FrameContext<'a>) -> Moment<'a> {
        moment_of(context, self.object, self.screen_radius, self.placement)
    }

    pub fn of_patch(&self, patch: usize) -> &look::Object {
        self.patches.get(patch).unwrap_or(&self.base)
    }

    /// A hash of the names of the brushes, hatchings and basecoats that the object and its patches use.
    pub fn hash_of_names(&self, posed: &PosedMesh) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        for style in self.patches.values().chain([&*self.base]) {
            let brushes = LINE_KINDS
                .iter()
                .filter(|(kind, _)| may_have_lines(posed, *kind))
                .map(|(_, setting)| setting(style));
            let names = brushes
                .chain([&style.hidden, &style.hatch, &style.paint])
                .flatten();
            for name in names.chain(&style.basecoat) {
                name.hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    pub fn materials(&self, mesh: &Mesh) -> MeshMaterials {
        MeshMaterials::new(mesh, |patch| {
            let in_file = self.object.model.patches.get(patch);
            let in_file = in_file.map_or(Material::SOLID, |patch| patch.material);
            in_file.styled(self.of_patch(patch))
        })
    }

    pub fn role(&self, figure: Option<u32>) -> OccluderRole {
        OccluderRole {
            figure,
            is_see_through: self.base.hidden.is_some(),
            draws_intersections: self.base.intersection.is_some(),
            draws_creases: self.base.crease.is_some(),
            draws_borders: self.base.border.is_some(),
            drops_seams: !self.base.seams,
        }
    }
}

/// Takes away what a style would draw on every object, from one that only catches shadows.
fn remove_marks(style: &mut look::Object) {
    style.silhouette = None;
    style.crease = None;
    style.border = None;
    style.color_edge = None;
    style.section = None;
    style.hatch = None;
    style.basecoat.clear();
}

fn moment_of<'a>(
    context: &FrameContext<'a>,
    object: &SceneObject,
    screen_radius: f32,
    placement: ShotPlacement,
) -> Moment<'a> {
    Moment {
        size: screen_radius / object.opening.apparent_radius,
        placement,
        instance: object.instance,
        ..context.moment
    }
}

/// The style of one of an object's patches, or `None` if it is the object's `base` style.
fn patch_style(
    object: &SceneObject,
    patch: usize,
    base: &look::Object,
    look: &Look,
    moment: Moment,
) -> Option<look::Object> {
    if patch == object.model.cap_patch() {
        return Some(cap_style(base));
    }
    let names = &object.model.patches.get(patch)?.names;
    let mut style = None;
    for name in names.iter().filter(|name| look.defines(Group::Patch, name)) {
        let so_far = style.unwrap_or_else(|| base.clone());
        style = Some(apply_overrides(so_far, look.read(Some(name), moment)));
    }
    style
}

/// The style of the faces that close a section.
fn cap_style(base: &look::Object) -> look::Object {
    let mut style = look::Object {
        hatch: base.section_hatch.clone(),
        unlit: Some(1.0),
        picture: None,
        ..base.clone()
    };
    if let Some(color) = base.section_color {
        style.color = color;
        style.basecoat = vec!["flat".into()];
    }
    style
}

fn apply_overrides(mut style: look::Object, patch: PatchStyle) -> look::Object {
    if let Some(color) = patch.color {
        style.color = color;
        style.tint = 0.0;
    }
    if !patch.basecoat.is_empty() {
        style.basecoat = patch.basecoat;
    }
    style.paint = patch.paint.or(style.paint);
    style.unlit = patch.unlit.or(style.unlit);
    style.hatch = patch.hatch.or(style.hatch);
    style.silhouette = patch.silhouette.or(style.silhouette);
    style.crease = patch.crease.or(style.crease);
    style.border = patch.border.or(style.border);
    style.suggestive = patch.suggestive.or(style.suggestive);
    style.transparency = patch.transparency.or(style.transparency);
    style.sides = patch.sides.or(style.sides);
    style.opacity = patch.opacity.or(style.opacity);
    style.cutout = patch.cutout.or(style.cutout);
    style
}
