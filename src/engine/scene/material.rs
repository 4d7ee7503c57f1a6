//! Materials: whether a face hides what is behind it, and from which sides it is seen.

use std::sync::Arc;

use glam::{Vec3, Vec4};

use super::PosedMesh;
use crate::engine::look::{self, Sides, Transparency};
use crate::engine::mesh::{Face, FrontSide, Mesh, MeshPrimitive, PatchMap};

/// How the faces of one patch take part in visibility.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Material {
    pub transparency: Transparency,
    /// The sides from which the faces are seen. Their front is the one that the file gave them.
    pub sides: Sides,
    pub opacity: Opacity,
}

/// How much a surface's paint covers: `base + by_alpha · alpha`, where alpha is that of its texture
/// times that of its vertices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Opacity {
    pub base: f32,
    pub by_alpha: f32,
}

impl Opacity {
    pub const FULL: Self = Self::even(1.0);

    pub const fn even(base: f32) -> Self {
        Self {
            base,
            by_alpha: 0.0,
        }
    }

    /// The tint of glass that stops this fraction of the light. Even the clearest has some, so that
    /// it reads as a surface, and even the murkiest leaves plain what is behind it.
    pub fn of_glass(stopped_fraction: f32) -> Self {
        Self {
            base: 0.14,
            by_alpha: 0.4 * stopped_fraction,
        }
    }

    /// A soft sheet covers as much as its alpha says, times `factor`.
    pub fn of_sheet(factor: f32) -> Self {
        Self {
            base: 0.0,
            by_alpha: factor,
        }
    }

    pub fn at(self, alpha: f32) -> f32 {
        self.base + self.by_alpha * alpha
    }
}

impl Material {
    /// Opaque, and seen from both sides.
    pub const SOLID: Self = Self {
        transparency: Transparency::Opaque,
        sides: Sides::Both,
        opacity: Opacity::FULL,
    };

    /// This material, which is a file's, with what `style` overrides.
    pub fn styled(self, style: &look::Object) -> Self {
        /// The opacity of a sheet that a script makes of a surface which is not one in its file.
        const SCRIPTED_SHEET_OPACITY: f32 = 0.5;
        // A sheet that is cut out has a shape, so it is drawn as one.
        let is_cut_sheet = self.transparency == Transparency::Soft
            && style.cutout.is_some_and(|cutoff| cutoff > 0.0);
        let transparency = match style.transparency {
            Some(transparency) => transparency,
            None if is_cut_sheet => Transparency::Opaque,
            None => self.transparency,
        };
        let opacity = match (transparency, style.opacity) {
            (Transparency::Opaque, _) => Opacity::FULL,
            (Transparency::Glass, Some(opacity)) => Opacity::even(opacity),
            (Transparency::Soft, Some(opacity)) => Opacity::of_sheet(opacity),
            (_, None) if transparency == self.transparency => self.opacity,
            (Transparency::Glass, None) => Opacity::of_glass(0.0),
            (Transparency::Soft, None) => Opacity::of_sheet(SCRIPTED_SHEET_OPACITY),
        };
        Self {
            transparency,
            sides: style.sides.unwrap_or(self.sides),
            opacity,
        }
    }

    pub fn is_opaque(self) -> bool {
        self.transparency == Transparency::Opaque
    }
}

impl Default for Material {
    fn default() -> Self {
        Self::SOLID
    }
}

/// The materials of the patches that one object's mesh uses. The default is all solid.
#[derive(Clone, Default, PartialEq)]
pub struct MeshMaterials {
    /// The materials that are not solid. `None` if there are none.
    exceptions: Option<Arc<PatchMap<Material>>>,
    hides_nothing: bool,
    has_translucent: bool,
    exposes_inside: bool,
}

impl MeshMaterials {
    /// `material_of` is given the index of each patch that `mesh` uses.
    pub fn new(mesh: &Mesh, material_of: impl Fn(usize) -> Material) -> Self {
        let if_not_solid = |patch| Some(material_of(patch)).filter(|&it| it != Material::SOLID);
        let exceptions = mesh.map_patches(if_not_solid);
        let mut hides_nothing = true;
        let mut exposes_inside = false;
        for &(patch, front) in mesh.patches.iter() {
            let material = exceptions.get(patch as usize).unwrap_or(&Material::SOLID);
            hides_nothing &= !material.is_opaque();
            exposes_inside |=
                !material.is_opaque() || seen_sides(material.sides, front) == Sides::Back;
        }
        let has_translucent = exceptions.values().any(|it| !it.is_opaque());
        Self {
            exceptions: (!exceptions.is_empty()).then(|| exceptions.into()),
            hides_nothing,
            has_translucent,
            exposes_inside,
        }
    }

    /// Whether every face hides from both sides, so that no face needs to be asked.
    pub fn are_all_solid(&self) -> bool {
        self.exceptions.is_none()
    }

    /// Whether no face is opaque, so that the object can be left out of all occlusion.
    pub fn hides_nothing(&self) -> bool {
        self.hides_nothing
    }

    /// Whether every face is opaque, though it may be one-sided.
    pub fn are_all_opaque(&self) -> bool {
        !self.has_translucent
    }

    /// Whether the inside of the mesh may show from outside, even if the mesh is closed.
    pub fn exposes_inside(&self) -> bool {
        self.exposes_inside
    }

    pub fn of_patch(&self, patch: usize) -> Material {
        let exception = self.exceptions.as_ref().and_then(|all| all.get(patch));
        exception.copied().unwrap_or(Material::SOLID)
    }
}

// These queries work in mesh space, where a mirrored object has the same front as any other.
impl PosedMesh {
    pub fn material(&self, face: Face) -> Material {
        let patch = self.mesh.patch_at(MeshPrimitive::Face(face));
        self.materials.of_patch(patch.unwrap_or_default())
    }

    /// The sides from which a face is seen. Here its front is where `Topology::normal` points,
    /// which repair may have turned against the file's.
    pub fn seen_sides(&self, face: Face) -> Sides {
        let front = self.mesh.fronts[face.0 as usize];
        seen_sides(self.material(face).sides, front)
    }

    /// The sides from which a face hides what is behind it, or `None` if it never does. Its front is
    /// as for [`Self::seen_sides`].
    pub fn hiding_sides(&self, face: Face) -> Option<Sides> {
        let is_opaque = self.material(face).is_opaque();
        is_opaque.then(|| self.seen_sides(face))
    }

    /// Whether a face hides what is behind it from an eye, or a light, in the direction `to_eye`.
    #[inline]
    pub fn hides(&self, face: Face, to_eye: Vec3) -> bool {
        self.materials.are_all_solid()
            || self
                .hiding_sides(face)
                .is_some_and(|sides| self.turns_towards(face, sides, to_eye))
    }

    /// Whether a face, opaque or not, shows to an eye in the direction `to_eye`.
    pub fn is_seen(&self, face: Face, to_eye: Vec3) -> bool {
        self.turns_towards(face, self.seen_sides(face), to_eye)
    }

    /// Whether back faces can be seen from the homogeneous `eye`, by the mesh's shape or through its
    /// materials.
    pub fn shows_back_faces(&self, eye: Vec4) -> bool {
        self.materials.exposes_inside || self.mesh.shows_back_faces(eye)
    }

    /// Whether one of the `sides` of a face is turned in the direction `to_eye`.
    fn turns_towards(&self, face: Face, sides: Sides, to_eye: Vec3) -> bool {
        let facing = || self.mesh.topology.area_vector(face).dot(to_eye);
        match sides {
            Sides::Both => true,
            Sides::Front => facing() >= 0.0,
            Sides::Back => facing() <= 0.0,
        }
    }
}

/// Converts a material's `sides`, which refer to the file's winding, to the mesh's winding.
pub fn seen_sides(sides: Sides, front: FrontSide) -> Sides {
    match (sides, front) {
        (Sides::Both, _) | (_, FrontSide::Both) => Sides::Both,
        (Sides::Front, FrontSide::AsWound) | (Sides::Back, FrontSide::Reversed) => Sides::Front,
        (Sides::Back, FrontSide::AsWound) | (Sides::Front, FrontSide::Reversed) => Sides::Back,
    }
}
