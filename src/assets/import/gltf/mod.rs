//! glTF 2.0 and GLB. An error names its place as a path into the JSON.

mod container;
mod data;
mod meshes;
mod motion;
mod paint;
mod primitive;
mod schema;
mod tree;

use std::collections::BTreeMap;
use std::path::Path;

use glam::DVec3;

use super::{Reading, UniqueNames};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::camera::Lens;
use crate::engine::mesh::MAX_TRIANGLES;
use crate::engine::scene::animation::{Node, Transform, unit_rotation};
use crate::engine::scene::asset::{Asset, Instance, Lamp, MAX_PARTS, Mounted, Optics};
use data::Data;
use meshes::MeshReader;
use schema::{Camera, Instancing, Root, Whole};
use tree::Tree;

pub fn read(path: &Path, reading: &mut Reading) -> Result<Asset> {
    let bytes = reading.model_bytes(path)?;
    let (mut root, binary) = container::open(&bytes, path, reading)?;
    if root.nodes.is_empty() {
        // A library of meshes.
        root.nodes = (0..root.meshes.len())
            .map(|mesh| schema::Node {
                mesh: Some(Whole(mesh)),
                ..Default::default()
            })
            .collect();
        root.scenes.clear();
    }
    let (mut tree, data) = (
        Tree::new(&root)?,
        Data::new(&root, binary, bytes.len(), path, reading)?,
    );
    let mut asset = Asset::default();
    for (index, skin) in root.skins.iter().enumerate() {
        asset.rigging.skins.push(
            motion::skin(skin, &tree, &data)
                .map_err(|error| error.within(format!("skins[{index}]")))?,
        );
    }
    let mut names = UniqueNames::default();
    for (index, animation) in root.animations.iter().enumerate() {
        let clip = motion::clip(animation, &mut names, &mut tree, &data);
        asset
            .rigging
            .clips
            .push(clip.map_err(|error| error.within(format!("animations[{index}]")))?);
    }
    let meshes = MeshReader {
        root: &root,
        data: &data,
        path,
        reading,
    };
    let asset = Assembler {
        meshes,
        tree,
        asset,
        sculpt_of_mesh: BTreeMap::new(),
        names: Default::default(),
        triangles: 0,
    }
    .run()?;
    Ok(Asset {
        patches: paint::patches(&root, &data, path, reading),
        ..asset
    })
}

/// Walks the default scene, and gathers what rides on its nodes.
struct Assembler<'a> {
    meshes: MeshReader<'a>,
    tree: Tree,
    asset: Asset,
    sculpt_of_mesh: BTreeMap<Whole, usize>,
    /// Of parts, cameras and lights.
    names: [UniqueNames; 3],
    triangles: usize,
}

/// The first that is not empty.
fn best_name(of_node: &str, own: &str, kind: &str, index: usize) -> String {
    [of_node, own]
        .into_iter()
        .find(|name| !name.trim().is_empty())
        .map_or_else(|| format!("{kind} {index}"), Into::into)
}

impl Assembler<'_> {
    fn run(mut self) -> Result<Asset> {
        let (root, in_scene) = (self.meshes.root, std::mem::take(&mut self.tree.in_scene));
        for (done, &index) in in_scene.iter().enumerate() {
            let sculpt = root.nodes[index]
                .mesh
                .map(|mesh| self.sculpt(mesh))
                .transpose()?;
            let added = self
                .add_devices(root, index)
                .and_then(|()| sculpt.map_or(Ok(()), |sculpt| self.add_parts(root, index, sculpt)));
            added.map_err(|error| error.within(format!("nodes[{index}]")))?;
            self.meshes.reading.progress(done, in_scene.len());
        }
        self.asset.rigging.nodes = self.tree.nodes;
        Ok(self.asset)
    }

    fn sculpt(&mut self, mesh: Whole) -> Result<usize> {
        if !self.sculpt_of_mesh.contains_key(&mesh) {
            self.sculpt_of_mesh.insert(mesh, self.asset.sculpts.len());
            self.asset.sculpts.push(
                self.meshes
                    .sculpt(mesh.0, mesh.of(&self.meshes.root.meshes, "meshes")?)?,
            );
        }
        Ok(self.sculpt_of_mesh[&mesh])
    }

    fn add_parts(&mut self, root: &Root, index: usize, sculpt: usize) -> Result<()> {
        let (node, place) = (&root.nodes[index], self.tree.place(Whole(index))?);
        if self.asset.sculpts[sculpt].geometry.is_empty() {
            return Ok(());
        }
        let skin = self.skin(node.skin, sculpt)?;
        let places = node
            .extensions
            .instancing
            .as_ref()
            .map_or(Ok(vec![place]), |copies| self.add_copies(copies, place))?;
        self.triangles += places.len() * self.asset.sculpts[sculpt].geometry.corners.len();
        if self.asset.instances.len() + places.len() > MAX_PARTS || self.triangles > MAX_TRIANGLES {
            return Err(over_limit());
        }
        let name = best_name(
            &node.name,
            &root.meshes[node.mesh.unwrap_or_default().0].name,
            "node",
            index,
        );
        let instances = places.into_iter().map(|node| Instance {
            name: self.names[0].take(&name),
            sculpt,
            node,
            skin,
        });
        self.asset.instances.extend(instances);
        Ok(())
    }

    fn skin(&self, skin: Option<Whole>, sculpt: usize) -> Result<Option<usize>> {
        let highest = self.asset.sculpts[sculpt]
            .influences
            .iter()
            .map(|&(joint, _)| usize::from(joint))
            .max();
        let Some((skin, highest)) = skin.zip(highest) else {
            return Ok(None);
        };
        match skin.of(&self.asset.rigging.skins, "skins")?.len() {
            count if highest < count => Ok(Some(skin.0)),
            count => Err(Diagnostic::error(format!(
                "its mesh uses joint {highest}, and skins[{}] has {count}",
                skin.0
            ))),
        }
    }

    /// Gives each of `EXT_mesh_gpu_instancing`'s copies a node of its own.
    fn add_copies(&mut self, copies: &Instancing, parent: usize) -> Result<Vec<usize>> {
        let mut stances: Vec<Transform> = Vec::new();
        for (name, width) in [("TRANSLATION", 3), ("ROTATION", 4), ("SCALE", 3)] {
            let Some(&accessor) = copies.attributes.get(name) else {
                continue;
            };
            let values = primitive::checked(self.meshes.data.accessor(accessor)?, &[width], None)?;
            if values.count() > MAX_PARTS {
                return Err(over_limit());
            }
            stances.resize(
                values.count(),
                Transform {
                    weights: self.tree.nodes[parent].rest.weights.clone(),
                    ..Transform::default()
                },
            );
            stances
                .iter_mut()
                .zip(values.items())
                .for_each(|(stance, item)| match name {
                    "TRANSLATION" => stance.translation = DVec3::from_slice(item),
                    "ROTATION" => stance.rotation = unit_rotation(item),
                    _ => stance.scale = DVec3::from_slice(item),
                });
        }
        let first = self.tree.nodes.len();
        self.tree.nodes.extend(stances.into_iter().map(|rest| Node {
            parent: Some(parent),
            rest,
            matrix: None,
        }));
        Ok((first..self.tree.nodes.len()).collect())
    }

    fn add_devices(&mut self, root: &Root, index: usize) -> Result<()> {
        let (node, place, rigging) = (
            &root.nodes[index],
            self.tree.place(Whole(index))?,
            &mut self.asset.rigging,
        );
        if let Some(camera) = node
            .camera
            .map(|camera| camera.of(&root.cameras, "cameras"))
            .transpose()?
        {
            let name = self.names[1].take(&best_name(
                &node.name,
                &camera.name,
                "camera",
                rigging.cameras.len(),
            ));
            rigging.cameras.push(Mounted {
                name,
                node: place,
                device: optics(camera),
            });
        }
        let lights = &root.extensions.punctual.lights;
        if let Some(light) = node
            .extensions
            .punctual
            .light
            .map(|light| light.of(lights, "lights"))
            .transpose()?
        {
            let name = self.names[2].take(&best_name(
                &node.name,
                &light.name,
                "light",
                rigging.lights.len(),
            ));
            let device = Lamp {
                is_directional: light.r#type == "directional",
                intensity: light.intensity.unwrap_or(1.0).max(0.0),
            };
            rigging.lights.push(Mounted {
                name,
                node: place,
                device,
            });
        }
        Ok(())
    }
}

fn over_limit() -> Diagnostic {
    Diagnostic::error(format!(
        "with it the scene is over the limit of {MAX_PARTS} parts or {MAX_TRIANGLES} triangles"
    ))
}

/// The picture decides the width, so only the height of the view is taken.
fn optics(camera: &Camera) -> Optics {
    match (&camera.orthographic, &camera.perspective) {
        (Some(frustum), _) => {
            let height = (2.0 * frustum.ymag.abs()).clamp(1e-15, 1e15) as f32;
            Optics {
                lens: Lens::Orthographic { height },
                near: frustum.znear,
            }
        }
        (None, frustum) => {
            let (radians, near) = frustum
                .as_ref()
                .map_or((1.0, 0.0), |frustum| (frustum.yfov, frustum.znear));
            Optics {
                lens: Lens::Perspective {
                    fov: radians.to_degrees().clamp(0.01, 179.0) as f32,
                },
                near,
            }
        }
    }
}
