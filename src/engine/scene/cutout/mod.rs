//! Cut-outs: faces whose shape is in the alpha of their texture, such as leaves and fences.
//!
//! They are cut along that alpha's contour when the model is built. From then on they are ordinary
//! triangles, which hide, cast shadows and have borders.
//!
//! 1. `outline` traces and simplifies the contour of each texture.
//! 2. [`Cutter::new`] chooses how far to simplify, so that the model stays within a budget.
//! 3. `clip` cuts one triangle to an outline, and `rebuild` makes a mesh of the pieces.

mod clip;
mod outline;
mod rebuild;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::DVec2;
use rayon::prelude::*;

use super::asset::{AlphaMode, MeshAsset, PartInstance, Patch, PatchTexture};
use super::model::ModelMeshOptions;
use crate::engine::mesh::{FacePaint, MAX_TRIANGLES};
use clip::OpaquePart;
use outline::{AlphaContours, AlphaOutline};

/// How far an outline may stray from the contour, in texels, while the budget allows.
const FINEST_TOLERANCE: f32 = 0.3;
/// The largest tolerance, as a fraction of the texture's size. Past it a shape is not recognizable.
const COARSEST_TOLERANCE: f32 = 1.0 / 32.0;
/// A model's budget is this many pairs of a face and a segment near it, with all its instances.
/// About every second pair becomes a triangle.
const BASE_BUDGET: usize = 300_000;
/// Each face that is cut adds this much to the budget, so that a forest keeps the shapes of its
/// leaves.
const BUDGET_PER_FACE: usize = 16;

/// The faces of one mesh, as the instances with one setting of `cutout` show them.
struct MeshUse<'a> {
    mesh: &'a MeshAsset,
    /// The cutoff that the script gives to these instances.
    cutoff: Option<f32>,
    instance_count: usize,
}

/// One texture at one cutoff, with the faces that it cuts.
struct CutMask<'a> {
    texture: &'a PatchTexture,
    cutoff: f32,
    /// The texel coordinates of each face, and the number of its instances.
    faces: Vec<([DVec2; 3], usize)>,
}

/// A mask's outline, while the planner coarsens it.
struct PlannedOutline<'a> {
    mask: CutMask<'a>,
    contours: AlphaContours,
    tolerance: f32,
    /// `None` once the mask has proved too intricate to cut.
    outline: Option<AlphaOutline>,
    /// The part of the budget that it takes. The count stops once it is over the whole budget.
    cost: usize,
}

impl<'a> PlannedOutline<'a> {
    fn new(mask: CutMask<'a>, budget: usize) -> Self {
        let mut planned = Self {
            contours: AlphaContours::new(mask.texture, mask.cutoff),
            mask,
            tolerance: FINEST_TOLERANCE,
            outline: None,
            cost: 0,
        };
        planned.simplify(budget);
        planned
    }

    fn simplify(&mut self, budget: usize) {
        let outline = self.contours.simplified(self.tolerance);
        self.cost = cost_of(&outline, &self.mask.faces, budget);
        self.outline = Some(outline);
    }

    fn coarsen(&mut self, budget: usize) {
        self.tolerance *= 2.0;
        if self.tolerance <= COARSEST_TOLERANCE * self.mask.texture.size().max_element() {
            self.simplify(budget);
        } else {
            self.outline = None;
            self.cost = 0;
        }
    }
}

/// Counts the pairs of a face and a segment near it, until they are over `budget`.
fn cost_of(outline: &AlphaOutline, faces: &[([DVec2; 3], usize)], budget: usize) -> usize {
    let mut cost = 0;
    for (corners, instance_count) in faces {
        for segments in outline.segments_by_tile(clip::bounding_box(corners)) {
            cost += segments.count().max(1) * instance_count;
            if cost > budget {
                return cost;
            }
        }
    }
    cost
}

/// Identifies a mask by a patch's index and the bits of its cutoff.
type MaskKey = (u32, u32);

/// Cuts the meshes of one model.
pub struct Cutter<'a> {
    patches: &'a [Patch],
    /// For each patch, the cutoff that the script gives it.
    patch_cutoffs: Vec<Option<f32>>,
    /// For each mask, its index in `outlines`. Patches with the same texture share one.
    outline_indices: BTreeMap<MaskKey, usize>,
    outlines: Vec<Option<AlphaOutline>>,
    /// An upper estimate of the triangles that cutting adds, with all instances.
    pub added_triangles: usize,
}

impl<'a> Cutter<'a> {
    /// Traces the outlines, and coarsens the costliest of them until all fit the budget.
    pub fn new(
        patches: &'a [Patch],
        meshes: &[MeshAsset],
        instances: &[PartInstance],
        options: &ModelMeshOptions,
    ) -> Self {
        let mut cutter = Self {
            patches,
            patch_cutoffs: patches.iter().map(|it| options.cutoff_of(it)).collect(),
            outline_indices: BTreeMap::new(),
            outlines: Vec::new(),
            added_triangles: 0,
        };
        let uses = mesh_uses(meshes, instances, options);
        let masks = cutter.collect_masks(&uses);

        let cut_faces = masks.iter().flat_map(|mask| &mask.faces);
        let cut_face_count: usize = cut_faces.map(|(_, instance_count)| instance_count).sum();
        let face_count: usize = uses
            .iter()
            .map(|it| it.instance_count * it.mesh.triangle_count())
            .sum();
        let budget = (BASE_BUDGET + BUDGET_PER_FACE * cut_face_count)
            .min(MAX_TRIANGLES.saturating_sub(face_count));

        let mut planned: Vec<PlannedOutline> = masks
            .into_par_iter()
            .map(|mask| PlannedOutline::new(mask, budget))
            .collect();
        let total_cost = |planned: &[PlannedOutline]| planned.iter().map(|it| it.cost).sum();
        while total_cost(&planned) > budget
            && let Some(costliest) = planned.iter_mut().max_by_key(|it| it.cost)
        {
            costliest.coarsen(budget);
        }
        cutter.added_triangles = total_cost(&planned);
        cutter.outlines = planned.into_iter().map(|it| it.outline).collect();
        cutter
    }

    /// Finds the faces that each texture cuts, and fills `outline_indices`.
    fn collect_masks(&mut self, uses: &[MeshUse]) -> Vec<CutMask<'a>> {
        let mut masks: Vec<CutMask> = Vec::new();
        let mut mask_indices = HashMap::new();
        for mesh_use in uses {
            for (_, paint) in mesh_use.mesh.frames().flat_map(|it| it.painted_faces()) {
                let Some(cutoff) = self.texture_cutoff(paint.patch, mesh_use.cutoff) else {
                    continue;
                };
                let Some(texture) = &self.patches[paint.patch as usize].texture else {
                    continue;
                };
                let shared_key = (
                    Arc::as_ptr(&texture.picture),
                    texture.wraps,
                    cutoff.to_bits(),
                );
                let index = *mask_indices.entry(shared_key).or_insert_with(|| {
                    masks.push(CutMask {
                        texture,
                        cutoff,
                        faces: Vec::new(),
                    });
                    masks.len() - 1
                });
                self.outline_indices
                    .insert((paint.patch, cutoff.to_bits()), index);
                let corners = texel_corners(&paint, texture);
                masks[index].faces.push((corners, mesh_use.instance_count));
            }
        }
        masks
    }

    /// The alpha of a patch's texture below which its faces are cut away, if they are cut.
    fn texture_cutoff(&self, patch: u32, object_cutoff: Option<f32>) -> Option<f32> {
        let alpha = &self.patches.get(patch as usize)?.alpha;
        let in_file = match alpha.mode {
            AlphaMode::Mask { cutoff } => Some(cutoff / alpha.factor),
            _ => None,
        };
        let cutoff = self.patch_cutoffs[patch as usize]
            .or(object_cutoff)
            .or(in_file)?;
        (cutoff > 0.0).then_some(cutoff)
    }

    /// The patches whose alpha is too intricate for the budget. Their faces are left whole.
    pub fn uncut_patches(&self) -> Vec<usize> {
        let mut patches = Vec::new();
        for (&(patch, _), &index) in &self.outline_indices {
            if self.outlines[index].is_none() {
                patches.push(patch as usize);
            }
        }
        patches.dedup();
        patches
    }

    /// Cuts a mesh for the instances to which the script gives `object_cutoff`.
    pub fn cut(&self, mesh: MeshAsset, object_cutoff: Option<f32>) -> MeshAsset {
        let has_cutouts = mesh
            .frames()
            .flat_map(|frame| frame.painted_faces())
            .any(|(_, paint)| self.texture_cutoff(paint.patch, object_cutoff).is_some());
        if !has_cutouts {
            return mesh;
        }
        rebuild::cut_mesh(mesh, |paint| self.opaque_part(paint, object_cutoff))
    }

    fn opaque_part(&self, paint: &FacePaint, object_cutoff: Option<f32>) -> OpaquePart {
        let Some(cutoff) = self.texture_cutoff(paint.patch, object_cutoff) else {
            return OpaquePart::whole();
        };
        // The alpha of the vertices is taken as even over a face.
        if paint.alphas().element_sum() / 3.0 < cutoff {
            return OpaquePart::default();
        }
        let Some(texture) = &self.patches[paint.patch as usize].texture else {
            return OpaquePart::whole();
        };
        match &self.outlines[self.outline_indices[&(paint.patch, cutoff.to_bits())]] {
            Some(outline) => OpaquePart::new(texel_corners(paint, texture), outline),
            None => OpaquePart::whole(),
        }
    }
}

/// Groups the instances by their mesh and their cutoff.
fn mesh_uses<'a>(
    meshes: &'a [MeshAsset],
    instances: &[PartInstance],
    options: &ModelMeshOptions,
) -> Vec<MeshUse<'a>> {
    let mut uses = BTreeMap::new();
    for instance in instances {
        let cutoff = options.for_instance(instance).cutoff;
        let key = (instance.mesh, cutoff.map(f32::to_bits));
        let mesh_use = uses.entry(key).or_insert(MeshUse {
            mesh: &meshes[instance.mesh],
            cutoff,
            instance_count: 0,
        });
        mesh_use.instance_count += 1;
    }
    uses.into_values().collect()
}

/// A face's corners in texels. Coordinates that are not finite count as 0.
fn texel_corners(paint: &FacePaint, texture: &PatchTexture) -> [DVec2; 3] {
    let size = texture.size().as_dvec2();
    paint.uvs.map(|uv| {
        if uv.is_finite() {
            uv.as_dvec2() * size
        } else {
            DVec2::ZERO
        }
    })
}
