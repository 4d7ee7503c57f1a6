//! A model that is ready to be drawn: its parts with their built meshes, and its rigging.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, Mat3};
use rayon::prelude::*;

use super::animation::NodePoses;
use super::asset::{MeshAsset, ModelAsset, Omissions, PartInstance, Patch, Rigging};
use super::branches::{self, Branch};
use super::color_edges::ColorEdgeCache;
use super::cutout::Cutter;
use super::deformable::{DeformState, DeformableMesh};
use super::{Opacity, ShapeAtRest};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::progress::LoadProgress;
use crate::engine::look::{ModelItem, ModelItemKind, Name, Transparency};
use crate::engine::mesh::{BUILD_STEPS, MAX_TRIANGLES, MeshOptions, bounding_box};
use crate::engine::shapes::ShapeAssets;

/// An [`ModelAsset`] whose meshes have been repaired, subdivided and analysed.
pub struct Model {
    pub parts: Vec<ModelPart>,
    /// The parts and the named nodes, each after the one that holds it.
    pub branches: Vec<Branch>,
    pub patches: Arc<[Patch]>,
    pub color_edges: ColorEdgeCache,
    pub rigging: Rigging,
    pub seems_z_up: bool,
    pub omissions: Omissions,
    /// The bounding box of what is visible at rest, in model space.
    pub extent: [DVec3; 2],
    /// What could not be built as the file has it.
    pub warnings: Vec<Diagnostic>,
    /// The letters, drawings and models that its shape and its places are made of.
    pub shape_assets: Arc<ShapeAssets>,
}

/// One instance of a mesh in a model.
pub struct ModelPart {
    pub(super) name: Name,
    pub mesh: Arc<DeformableMesh>,
    pub(super) node: usize,
    /// Its index among the model's branches.
    pub(super) branch: usize,
    skin: Option<usize>,
    /// The node and the inverse bind matrix of the joint that moves the most of a skinned part.
    main_joint: Option<(usize, DAffine3)>,
    /// The number of triangles as read, before any repair.
    pub triangles: usize,
    /// The surface area as read.
    pub area: f64,
    /// The transform at rest.
    pub model_from_mesh: DAffine3,
    /// The bounding box at rest, in model space.
    pub extent: [DVec3; 2],
}

/// The options with which each mesh of a model is built.
#[derive(Clone, Default, PartialEq)]
pub struct ModelMeshOptions {
    /// The options of every part that has none of its own.
    pub default: MeshOptions,
    /// Options by the name of a part, without its model's.
    pub by_part: BTreeMap<Name, MeshOptions>,
    /// The alpha below which faces are cut away, by the name of a patch.
    pub patch_cutoffs: BTreeMap<Name, f32>,
    /// The names of the patches whose faces are left out.
    pub removed_patches: BTreeSet<Name>,
}

impl ModelMeshOptions {
    /// The cutoff that is set for a patch. Of its names, the last counts most.
    pub(super) fn cutoff_of(&self, patch: &Patch) -> Option<f32> {
        let mut names = patch.names.iter().rev();
        names.find_map(|name| self.patch_cutoffs.get(name).copied())
    }

    fn removes(&self, patch: &Patch) -> bool {
        let mut names = patch.names.iter();
        names.any(|name| self.removed_patches.contains(name))
    }

    pub(super) fn for_instance(&self, instance: &PartInstance) -> &MeshOptions {
        self.by_part.get(&instance.name).unwrap_or(&self.default)
    }
}

impl Model {
    /// Builds an asset's meshes in parallel, and reports progress to `task`.
    pub fn new(asset: ModelAsset, options: &ModelMeshOptions, task: &LoadProgress) -> Result<Self> {
        let ModelAsset {
            meshes,
            instances,
            mut patches,
            rigging,
            seems_z_up,
            omissions,
        } = asset;
        let cutter = Cutter::new(&patches, &meshes, &instances, options);
        check_triangle_count(&meshes, &instances, options, cutter.added_triangles)?;
        let builder = ModelPartBuilder {
            instances: &instances,
            cutter: &cutter,
            is_patch_removed: patches.iter().map(|it| options.removes(it)).collect(),
            options,
            rigging: &rigging,
            rest_pose: rigging.rest_pose(),
        };
        let mut parts = builder.build_all(meshes, task);
        let branches = branches::find(&mut parts, &rigging, &builder.rest_pose);
        let extent = visible_extent(&parts, &builder.rest_pose);
        let mut warnings = Vec::new();
        for index in cutter.uncut_patches() {
            warnings.push(turn_into_sheet(&mut patches[index]));
        }

        Ok(Self {
            parts,
            branches,
            patches: patches.into(),
            color_edges: ColorEdgeCache::default(),
            rigging,
            seems_z_up,
            omissions,
            extent,
            warnings,
            shape_assets: Arc::default(),
        })
    }

    /// A model whose only part is a shape from code.
    pub fn of_shape(shape: ShapeAtRest) -> Self {
        let topology = &shape.mesh.topology;
        let sphere = shape.mesh.source_sphere;
        let areas = topology
            .faces()
            .map(|face| f64::from(topology.area_vector(face).length()));
        let area = areas.sum::<f64>() * sphere.radius.powi(2);
        let model_from_mesh = sphere.world_from_unit();
        let positions = topology.positions.iter();
        let mut parts = vec![ModelPart {
            name: Name::default(),
            node: 0,
            branch: 0,
            skin: None,
            main_joint: None,
            triangles: topology.corners.len(),
            area,
            model_from_mesh,
            extent: bounding_box(
                positions.map(|it| model_from_mesh.transform_point3(it.as_dvec3())),
            ),
            mesh: DeformableMesh::of_shape(shape).into(),
        }];
        let ModelAsset { rigging, .. } = ModelAsset::from_static_parts(Vec::new());
        Self {
            branches: branches::find(&mut parts, &rigging, &rigging.rest_pose()),
            extent: parts[0].extent,
            parts,
            patches: Arc::default(),
            color_edges: ColorEdgeCache::default(),
            rigging,
            seems_z_up: false,
            omissions: Omissions::default(),
            warnings: Vec::new(),
            shape_assets: Arc::default(),
        }
    }

    /// The index of the patch that closes a section. It follows the file's, of which there is at least
    /// a blank one.
    pub fn cap_patch(&self) -> usize {
        self.patches.len().max(1)
    }

    /// The full name of a part: `model/part`, or just the model's name if it has only one.
    pub fn part_name(&self, part: &ModelPart, model_name: &Name) -> Name {
        if self.parts.len() == 1 {
            model_name.clone()
        } else {
            format!("{model_name}/{}", part.name).into()
        }
    }

    /// Poses every part in the middle of every clip, which must never panic.
    #[cfg(any(test, fuzzing))]
    pub fn pose_every_clip(&self) {
        for clip in &self.rigging.clips {
            let local = self
                .rigging
                .sample(std::slice::from_ref(clip), clip.seconds / 2.0);
            let nodes = self.rigging.forward_kinematics(local);
            for part in &self.parts {
                let (_, state) = part.pose(&self.rigging, &nodes);
                _ = part.mesh.deformed(None, &state, &[]);
            }
        }
    }

    /// The parts, nodes, patches, clips, cameras and lights that a script can select by name.
    pub fn items(&self, model_name: &Name) -> Vec<ModelItem> {
        let mut items = self.branch_items(model_name);
        let mut add = |content: ModelItemKind, name: Name| {
            let owner = model_name.clone();
            items.push(ModelItem {
                kind: content,
                owner,
                name,
                above: None,
            });
        };
        let mut patch_names: Vec<Name> = self
            .patches
            .iter()
            .flat_map(|patch| patch.names.clone())
            .collect();
        patch_names.sort();
        patch_names.dedup();
        for name in patch_names {
            add(ModelItemKind::Patch, name);
        }
        for clip in &self.rigging.clips {
            if let Some(name) = &clip.name {
                add(ModelItemKind::Clip, name.clone());
            }
        }
        for camera in &self.rigging.cameras {
            add(ModelItemKind::Camera, camera.name.clone());
        }
        for light in &self.rigging.lights {
            add(ModelItemKind::Light, light.name.clone());
        }
        items
    }

    /// The parts and the nodes. A model's only part is the model itself, so it counts as a node.
    fn branch_items(&self, model_name: &Name) -> Vec<ModelItem> {
        let mut items: Vec<ModelItem> = Vec::new();
        if self.branches.len() <= 1 {
            return items;
        }
        for branch in &self.branches {
            let is_part = branch.part.is_some() && self.parts.len() > 1;
            items.push(ModelItem {
                kind: if is_part {
                    ModelItemKind::Part
                } else {
                    ModelItemKind::Node
                },
                owner: model_name.clone(),
                name: format!("{model_name}/{}", branch.name).into(),
                above: branch.above.map(|above| items[above].name.clone()),
            });
        }
        items
    }
}

/// The box around the parts that `pose` shows or, if it shows none, around all of them.
fn visible_extent(parts: &[ModelPart], pose: &NodePoses) -> [DVec3; 2] {
    if parts.is_empty() {
        return [DVec3::ZERO; 2];
    }
    // A part without vertices has an inverted box.
    let has_vertices = |part: &&ModelPart| part.extent[0].x <= part.extent[1].x;
    let mut measured: Vec<&ModelPart> = parts.iter().filter(has_vertices).collect();
    if measured.iter().any(|part| part.is_shown(pose)) {
        measured.retain(|part| part.is_shown(pose));
    }
    bounding_box(measured.into_iter().flat_map(|part| part.extent))
}

/// Makes a soft sheet of a cut-out that could not be cut, so that it still shows its shape and what
/// is behind it. Returns the warning for that.
fn turn_into_sheet(patch: &mut Patch) -> Diagnostic {
    patch.material.transparency = Transparency::Soft;
    patch.material.opacity = Opacity::of_sheet(1.0);
    let name = patch.names.last().map_or("", |name| &**name);
    Diagnostic::warning(format!(
        "the alpha of the material {name:?} has too many edges to cut along, so it is painted without lines"
    ))
}

/// Fails if subdivision would take the model past the limit on triangles. Cutting adds
/// `cut_triangles` before that.
fn check_triangle_count(
    meshes: &[MeshAsset],
    instances: &[PartInstance],
    options: &ModelMeshOptions,
    cut_triangles: usize,
) -> Result<()> {
    let mut count = 0;
    let mut max_level = 0;
    for instance in instances {
        let triangles = meshes[instance.mesh].triangle_count();
        let level = options.for_instance(instance).subdivisions;
        // Each level makes four triangles of one.
        count += triangles << (2 * level);
        max_level = level.max(max_level);
    }
    count += cut_triangles << (2 * max_level);
    if count > MAX_TRIANGLES {
        return Err(Diagnostic::error(format!(
            "subdivide({max_level}) would give {count} triangles, and the limit is {MAX_TRIANGLES}"
        )));
    }
    Ok(())
}

/// The part of `transform` that changes angles, or `None` if it only turns and scales evenly.
///
/// It is the triangular factor of a QR decomposition. It is rounded, so that instances that differ
/// only in their rotation can share one mesh.
fn stretch_of(transform: DAffine3) -> Option<Mat3> {
    /// The number of steps to which a shear of 1, or a doubling of a scale, is rounded.
    const STEPS: f64 = 256.0;
    let rounded = |value: f64| (value * STEPS).round() / STEPS;
    let DMat3 {
        x_axis,
        y_axis,
        z_axis,
    } = transform.matrix3;
    let first = x_axis.try_normalize()?;
    let second = y_axis.reject_from_normalized(first).try_normalize()?;
    let rotation = DMat3::from_cols(first, second, first.cross(second));
    let [x, y, z] = [x_axis, y_axis, z_axis].map(|axis| {
        let direction = (rotation.transpose() * axis)
            .normalize_or_zero()
            .map(rounded);
        direction * rounded((axis.length() / x_axis.length()).log2()).exp2()
    });
    // A mirror changes no angle.
    let stretch = DMat3::from_cols(x, y, z.with_z(z.z.abs())).as_mat3();
    (stretch != Mat3::IDENTITY && stretch.determinant().is_normal()).then_some(stretch)
}

/// Turns the meshes of an asset into parts.
struct ModelPartBuilder<'a> {
    instances: &'a [PartInstance],
    cutter: &'a Cutter<'a>,
    is_patch_removed: Vec<bool>,
    options: &'a ModelMeshOptions,
    rigging: &'a Rigging,
    rest_pose: NodePoses,
}

/// An instance of a mesh, with what must be measured before building consumes the mesh's asset.
struct MeasuredInstance<'a> {
    /// The index among the asset's instances.
    index: usize,
    instance: &'a PartInstance,
    options: MeshOptions,
    main_joint: Option<(usize, DAffine3)>,
    model_from_asset: DAffine3,
    triangles: usize,
    area: f64,
}

impl<'a> ModelPartBuilder<'a> {
    /// One part for each instance, in the order of the instances.
    fn build_all(&self, meshes: Vec<MeshAsset>, task: &LoadProgress) -> Vec<ModelPart> {
        let mut instances_of_mesh: Vec<Vec<usize>> = vec![Vec::new(); meshes.len()];
        for (index, instance) in self.instances.iter().enumerate() {
            instances_of_mesh[instance.mesh].push(index);
        }
        let total_triangles: usize = meshes.iter().map(|mesh| mesh.geometry.corners.len()).sum();
        let total_work = (total_triangles * BUILD_STEPS.len()).max(1) as f64;

        let mut parts: Vec<(usize, ModelPart)> = meshes
            .into_par_iter()
            .zip(instances_of_mesh)
            .flat_map_iter(|(mesh, indices)| {
                let step_fraction = mesh.geometry.corners.len() as f64 / total_work;
                let on_step = |step: usize| task.start_build_step(BUILD_STEPS[step], step_fraction);
                self.build_mesh(mesh, &indices, &on_step)
            })
            .collect();
        parts.sort_by_key(|(index, _)| *index);
        parts.into_iter().map(|(_, part)| part).collect()
    }

    /// The parts for the instances of one mesh, each with its instance's index. Instances with
    /// equal options share one built mesh.
    fn build_mesh(
        &self,
        mut mesh: MeshAsset,
        indices: &[usize],
        on_step: &dyn Fn(usize),
    ) -> Vec<(usize, ModelPart)> {
        let instances: Vec<MeasuredInstance> = indices
            .iter()
            .map(|&index| self.measure(&mesh, index))
            .collect();
        mesh.remove_patches(&self.is_patch_removed);
        let mut variants: Vec<&MeshOptions> = Vec::new();
        for instance in &instances {
            if !variants.contains(&&instance.options) {
                variants.push(&instance.options);
            }
        }
        // `repeat_n` moves the last copy, so the usual single variant costs no clone.
        let built: Vec<Arc<DeformableMesh>> = std::iter::repeat_n(mesh, variants.len())
            .zip(&variants)
            .map(|(mesh, &options)| {
                let cut = self.cutter.cut(mesh, options.cutoff);
                Arc::new(DeformableMesh::new(cut, options, on_step))
            })
            .collect();

        let mut parts = Vec::with_capacity(instances.len());
        for instance in &instances {
            let variant = variants
                .iter()
                .position(|&options| *options == instance.options)
                .unwrap_or_default();
            parts.push((instance.index, self.part(instance, &built[variant])));
        }
        parts
    }

    fn measure(&self, mesh: &MeshAsset, index: usize) -> MeasuredInstance<'a> {
        let instance = &self.instances[index];
        let main_joint = instance.skin.and_then(|skin| self.main_joint(mesh, skin));
        // A skinned mesh ignores its node, as glTF demands.
        let model_from_node = &self.rest_pose.model_from_node;
        let model_from_asset = match (instance.skin, main_joint) {
            (None, _) => model_from_node[instance.node],
            (_, Some((node, inverse_bind))) => model_from_node[node] * inverse_bind,
            (_, None) => DAffine3::IDENTITY,
        };
        MeasuredInstance {
            index,
            instance,
            options: MeshOptions {
                stretch: stretch_of(model_from_asset),
                ..self.options.for_instance(instance).clone()
            },
            main_joint,
            model_from_asset,
            triangles: mesh.geometry.corners.len(),
            area: mesh
                .polygon_area
                .unwrap_or_else(|| mesh.geometry.area(model_from_asset)),
        }
    }

    /// The node and the inverse bind matrix of the usable joint with the greatest total weight.
    fn main_joint(&self, mesh: &MeshAsset, skin: usize) -> Option<(usize, DAffine3)> {
        let joints = &self.rigging.skins[skin];
        let mut total_weights = vec![0.0_f32; joints.len()];
        for &(joint, weight) in &mesh.influences {
            total_weights[usize::from(joint)] += weight;
        }
        let is_usable = |&(node, inverse_bind): &(usize, DAffine3)| {
            let at_rest = self.rest_pose.model_from_node[node] * inverse_bind;
            at_rest.matrix3.determinant().is_normal()
        };
        joints
            .iter()
            .zip(total_weights)
            .filter(|(joint, _)| is_usable(joint))
            .max_by(|(_, a), (_, b)| a.total_cmp(b))
            .map(|(&joint, _)| joint)
    }

    fn part(&self, measured: &MeasuredInstance, mesh: &Arc<DeformableMesh>) -> ModelPart {
        let model_from_mesh =
            measured.model_from_asset * mesh.rest().source_sphere.world_from_unit();
        let mut part = ModelPart {
            name: measured.instance.name.clone(),
            mesh: mesh.clone(),
            node: measured.instance.node,
            branch: 0,
            skin: measured.instance.skin,
            main_joint: measured.main_joint,
            triangles: measured.triangles,
            area: measured.area,
            model_from_mesh,
            extent: [DVec3::ZERO; 2],
        };
        // Skinning and morph weights apply at rest too, so the box is that of the posed part.
        let (_, state) = part.pose(self.rigging, &self.rest_pose);
        let positions = mesh.positions(&state);
        part.extent = bounding_box(
            positions
                .iter()
                .map(|position| model_from_mesh.transform_point3(position.as_dvec3())),
        );
        part
    }
}

impl ModelPart {
    /// Whether a pose of the model's nodes leaves the part visible.
    pub fn is_shown(&self, nodes: &NodePoses) -> bool {
        nodes.is_shown[self.node]
    }

    /// The part's `model_from_mesh` transform for a pose of the model's nodes. A skinned part keeps
    /// its transform at rest, and its joints do all the moving.
    pub(super) fn transform(&self, nodes: &NodePoses) -> DAffine3 {
        if self.skin.is_some() {
            return self.model_from_mesh;
        }
        nodes.model_from_node[self.node] * self.mesh.rest().source_sphere.world_from_unit()
    }

    /// Where a pose of the nodes takes the part's centre, in model space. For a skinned part that is
    /// where its main joint alone would take it.
    pub(super) fn centre(&self, nodes: &NodePoses) -> DVec3 {
        let Some((node, inverse_bind)) = self.main_joint else {
            return self.transform(nodes).translation;
        };
        let in_asset = self.mesh.rest().source_sphere.centre;
        (nodes.model_from_node[node] * inverse_bind).transform_point3(in_asset)
    }

    /// The part's `model_from_mesh` transform and its shape, for a pose of the model's nodes.
    pub fn pose(&self, rigging: &Rigging, nodes: &NodePoses) -> (DAffine3, DeformState) {
        let asset_from_mesh = self.mesh.rest().source_sphere.world_from_unit();
        let mut state = DeformState {
            weights: nodes.local[self.node].weights.clone(),
            ..DeformState::default()
        };
        let Some(skin) = self.skin else {
            return (self.transform(nodes), state);
        };
        let mesh_from_model = self.model_from_mesh.inverse();
        let skinning_matrix = |&(node, inverse_bind): &(usize, DAffine3)| {
            (mesh_from_model * nodes.model_from_node[node] * inverse_bind * asset_from_mesh)
                .as_affine3a()
        };
        state.joints = rigging.skins[skin].iter().map(skinning_matrix).collect();
        (self.model_from_mesh, state)
    }
}
