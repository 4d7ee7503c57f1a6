//! A model that is ready to be drawn: its parts with their meshes, and its rigging.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::animation::Posture;
use super::asset::{Asset, Instance, MeshAsset, Patch, Rigging};
use super::body::{Body, DeformState};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::progress::Task;
use crate::engine::look::{Content, ModelItem, Name};
use crate::engine::mesh::{BUILDING_STEPS, MAX_TRIANGLES, MeshOptions, bounding_box};

pub struct Model {
    pub parts: Vec<Part>,
    pub patches: Arc<[Patch]>,
    pub rigging: Rigging,
    pub seems_z_up: bool,
    /// The box around it at rest.
    pub extent: [DVec3; 2],
}

/// One instance of a mesh.
pub struct Part {
    name: Name,
    pub body: Arc<Body>,
    node: usize,
    skin: Option<usize>,
    /// As read, before any repair.
    pub triangles: usize,
    pub area: f64,
    /// Where it is at rest, and the box around it there.
    pub model_from_mesh: DAffine3,
    pub extent: [DVec3; 2],
}

/// How the meshes of a model are made.
#[derive(Clone, Default, PartialEq)]
pub struct ModelMeshOptions {
    pub usual: MeshOptions,
    /// By the name of a part, without its model's.
    pub of_parts: BTreeMap<Name, MeshOptions>,
}

impl ModelMeshOptions {
    fn of(&self, instance: &Instance) -> &MeshOptions {
        self.of_parts.get(&instance.name).unwrap_or(&self.usual)
    }
}

impl Model {
    pub fn new(asset: Asset, finishes: &ModelMeshOptions, task: &Task) -> Result<Self> {
        let Asset {
            sculpts,
            instances,
            patches,
            rigging,
            seems_z_up,
        } = asset;
        check_size(&sculpts, &instances, finishes)?;
        let rest = rigging.at_rest();
        let mut users: Vec<Vec<usize>> = vec![Vec::new(); sculpts.len()];
        instances
            .iter()
            .enumerate()
            .for_each(|(index, instance)| users[instance.sculpt].push(index));
        let total: usize = sculpts
            .iter()
            .map(|sculpt| sculpt.geometry.corners.len())
            .sum();
        let build = |(sculpt, users): (MeshAsset, Vec<usize>)| {
            let step =
                sculpt.geometry.corners.len() as f64 / (total * BUILDING_STEPS.len()).max(1) as f64;
            let users: Vec<(usize, &Instance)> = users
                .into_iter()
                .map(|index| (index, &instances[index]))
                .collect();
            let starting = |index: usize| task.building(BUILDING_STEPS[index], step);
            parts_of(sculpt, &users, finishes, (&rigging, &rest), &starting)
        };
        let mut parts: Vec<(usize, Part)> = sculpts
            .into_par_iter()
            .zip(users)
            .flat_map_iter(build)
            .collect();
        parts.sort_by_key(|(index, _)| *index);
        let parts: Vec<Part> = parts.into_iter().map(|(_, part)| part).collect();
        let drawn = parts
            .iter()
            .filter(|part| part.extent[0].x <= part.extent[1].x);
        let extent = bounding_box(drawn.flat_map(|part| part.extent));
        Ok(Self {
            parts,
            patches: patches.into(),
            rigging,
            seems_z_up,
            extent,
        })
    }

    /// A model of one part is that part. Otherwise each has the model's name in front.
    pub fn name_of(&self, part: &Part, owner: &Name) -> Name {
        if self.parts.len() == 1 {
            owner.clone()
        } else {
            format!("{owner}/{}", part.name).into()
        }
    }

    /// Poses every part in the middle of every clip, which must never panic.
    #[cfg(any(test, fuzzing))]
    pub fn rehearse(&self) {
        for clip in self.rigging.clips.chunks(1) {
            let posture = self
                .rigging
                .standing(self.rigging.stances(clip, clip[0].seconds / 2.0));
            self.parts.iter().for_each(|part| {
                drop(
                    part.body
                        .shaped(None, &part.follow(&self.rigging, &posture).1, &[]),
                )
            });
        }
    }

    pub fn offers(&self, owner: &Name) -> Vec<ModelItem> {
        let Rigging {
            clips,
            cameras,
            lights,
            ..
        } = &self.rigging;
        let parts = self
            .parts
            .iter()
            .filter(|_| self.parts.len() > 1)
            .map(|part| self.name_of(part, owner));
        let mut patches: Vec<Name> = self
            .patches
            .iter()
            .flat_map(|patch| patch.names.clone())
            .collect();
        patches.sort();
        patches.dedup();
        let all = [
            (Content::Part, parts.collect()),
            (Content::Patch, patches),
            (
                Content::Clip,
                clips.iter().filter_map(|clip| clip.name.clone()).collect(),
            ),
            (
                Content::Camera,
                cameras.iter().map(|camera| camera.name.clone()).collect(),
            ),
            (
                Content::Light,
                lights.iter().map(|light| light.name.clone()).collect(),
            ),
        ];
        let offers = |(content, names): (Content, Vec<Name>)| {
            names.into_iter().map(move |name| ModelItem {
                content,
                owner: owner.clone(),
                name,
            })
        };
        all.into_iter().flat_map(offers).collect()
    }
}

fn check_size(
    sculpts: &[MeshAsset],
    instances: &[Instance],
    finishes: &ModelMeshOptions,
) -> Result<()> {
    let triangles = |instance: &Instance| {
        let MeshAsset {
            geometry,
            later_frames,
            ..
        } = &sculpts[instance.sculpt];
        let read: usize = later_frames
            .iter()
            .chain([geometry])
            .map(|frame| frame.corners.len())
            .sum();
        read << (2 * finishes.of(instance).subdivisions)
    };
    match instances.iter().map(triangles).sum() {
        0..=MAX_TRIANGLES => Ok(()),
        count => Err(Diagnostic::error(format!(
            "subdivide({}) would give {count} triangles, and the limit is {MAX_TRIANGLES}",
            instances
                .iter()
                .map(|instance| finishes.of(instance).subdivisions)
                .max()
                .unwrap_or_default()
        ))),
    }
}

/// The instances of one sculpt, each with its index. Those that are finished alike share one body.
fn parts_of(
    sculpt: MeshAsset,
    users: &[(usize, &Instance)],
    finishes: &ModelMeshOptions,
    (rigging, rest): (&Rigging, &Posture),
    starting: &dyn Fn(usize),
) -> Vec<(usize, Part)> {
    let carriers: Vec<DAffine3> = users
        .iter()
        .map(|(_, user)| carrier(&sculpt, user, rigging, rest))
        .collect();
    let areas: Vec<f64> = carriers
        .iter()
        .map(|&carrier| {
            sculpt
                .polygon_area
                .unwrap_or_else(|| sculpt.geometry.area(carrier))
        })
        .collect();
    let triangles = sculpt.geometry.corners.len();
    let mut wanted: Vec<&MeshOptions> = Vec::new();
    for finish in users.iter().map(|(_, user)| finishes.of(user)) {
        wanted.extend((!wanted.contains(&finish)).then_some(finish));
    }
    let copies = std::iter::repeat_n(sculpt, wanted.len()).zip(&wanted);
    let bodies: Vec<Arc<Body>> = copies
        .map(|(copy, &finish)| Arc::new(Body::new(copy, finish, starting)))
        .collect();
    let part = |((&(index, user), carrier), area): ((&(usize, &Instance), DAffine3), f64)| {
        let body = &bodies[wanted
            .iter()
            .position(|&finish| finish == finishes.of(user))
            .unwrap_or_default()];
        let (name, model_from_mesh) = (user.name.clone(), carrier * body.rest().fit.unfit());
        let (node, skin, extent) = (user.node, user.skin, [DVec3::ZERO; 2]);
        let part = Part {
            name,
            body: body.clone(),
            node,
            skin,
            triangles,
            area,
            model_from_mesh,
            extent,
        };
        let positions = body.positions(&part.follow(rigging, rest).1);
        let extent = bounding_box(
            positions
                .iter()
                .map(|p| model_from_mesh.transform_point3(p.as_dvec3())),
        );
        (index, Part { extent, ..part })
    };
    users.iter().zip(carriers).zip(areas).map(part).collect()
}

/// The transform that a sculpt has at rest. A skinned one ignores its node, as glTF demands, and
/// takes that of the joint which carries most of it.
fn carrier(sculpt: &MeshAsset, instance: &Instance, rigging: &Rigging, rest: &Posture) -> DAffine3 {
    let Some(skin) = instance.skin.map(|skin| &rigging.skins[skin]) else {
        return rest.model_from_node[instance.node];
    };
    let mut loads = vec![0.0; skin.len()];
    sculpt
        .influences
        .iter()
        .for_each(|&(joint, weight)| loads[usize::from(joint)] += weight);
    let joints = skin
        .iter()
        .map(|&(node, inverse_bind)| rest.model_from_node[node] * inverse_bind)
        .zip(loads);
    let joints = joints.filter(|(transform, _)| transform.matrix3.determinant().is_normal());
    joints
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(DAffine3::IDENTITY, |(transform, _)| transform)
}

impl Part {
    /// Where a posture puts it in its model, and in what shape.
    pub fn follow(&self, rigging: &Rigging, posture: &Posture) -> (DAffine3, DeformState) {
        let (unfit, weights) = (
            self.body.rest().fit.unfit(),
            posture.stances[self.node].weights.clone(),
        );
        let Some(skin) = self.skin else {
            return (
                posture.model_from_node[self.node] * unfit,
                DeformState {
                    weights,
                    ..DeformState::default()
                },
            );
        };
        let mesh_from_model = self.model_from_mesh.inverse();
        let joint = |&(node, inverse_bind): &(usize, DAffine3)| {
            (mesh_from_model * posture.model_from_node[node] * inverse_bind * unfit).as_affine3a()
        };
        let joints = rigging.skins[skin].iter().map(joint).collect();
        (
            self.model_from_mesh,
            DeformState {
                weights,
                joints,
                deformers: Vec::new(),
            },
        )
    }
}
