//! What a model file holds, whatever its format. Every index in it has been checked.

use std::sync::Arc;

use glam::{DAffine3, Vec3};
use image::RgbaImage;

use super::animation::{Clip, Node};
use crate::base::random;
use crate::engine::camera::Lens;
use crate::engine::look::{Color, Name};
use crate::engine::mesh::Geometry;

/// The most parts that one model may have.
pub const MAX_PARTS: usize = 10_000;

#[derive(Default)]
pub struct Asset {
    pub sculpts: Vec<MeshAsset>,
    pub instances: Vec<Instance>,
    /// Geometry without paint has the first, if there is one.
    pub patches: Vec<Patch>,
    pub rigging: Rigging,
    /// Whether its format, or its shape, suggests that Z is up.
    pub seems_z_up: bool,
}

/// It moves these positions by so much.
pub type MorphTarget = Vec<(u32, Vec3)>;

/// Geometry that can be instanced, and the ways in which it moves.
#[derive(Clone, Default)]
pub struct MeshAsset {
    pub geometry: Geometry,
    /// The area of its polygons, if it had any. A bent one has less than its triangles.
    pub polygon_area: Option<f64>,
    /// Joints and their weights: equally many for each position, or none.
    pub influences: Vec<(u16, f32)>,
    pub targets: Vec<MorphTarget>,
    /// The later frames of a sequence whose faces change.
    pub later_frames: Vec<Geometry>,
}

pub struct Instance {
    /// Unique in its asset.
    pub name: Name,
    pub sculpt: usize,
    pub node: usize,
    pub skin: Option<usize>,
}

/// The faces that share a material and a group.
#[derive(Clone, Default)]
pub struct Patch {
    pub names: Vec<Name>,
    pub color: Option<Color>,
    pub texture: Option<Texture>,
}

#[derive(Clone)]
pub struct Texture {
    pub picture: Arc<RgbaImage>,
    /// Across, and down.
    pub wraps: [Wrap; 2],
}

impl PartialEq for Texture {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.picture, &other.picture) && self.wraps == other.wraps
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wrap {
    Repeat,
    Mirror,
    Clamp,
}

/// The tree of nodes, and all that moves it or rides on it.
#[derive(Default)]
pub struct Rigging {
    /// A parent comes before its children.
    pub nodes: Vec<Node>,
    /// For each joint of each skin, its node and its inverse bind matrix.
    pub skins: Vec<Vec<(usize, DAffine3)>>,
    pub clips: Vec<Clip>,
    pub cameras: Vec<Mounted<Optics>>,
    pub lights: Vec<Mounted<Lamp>>,
}

/// A camera or a light. It points along its node's −Z.
pub struct Mounted<T> {
    pub name: Name,
    pub node: usize,
    pub device: T,
}

/// In the units of the model.
#[derive(Clone, Copy)]
pub struct Optics {
    pub lens: Lens,
    pub near: f64,
}

#[derive(Clone, Copy)]
pub struct Lamp {
    pub is_directional: bool,
    /// In lux if it is directional, and otherwise in candela.
    pub intensity: f64,
}

impl MeshAsset {
    /// Tells the geometry which of its vertices move alike, but for rounding.
    pub fn with_kinships(mut self) -> Self {
        const WEIGHT_STEPS: f32 = 251.0;
        /// For each radius.
        const OFFSET_STEPS: f64 = 2003.0;
        let count = self.geometry.positions.len();
        if count == 0 || (self.influences.is_empty() && self.targets.is_empty()) {
            return self;
        }
        let mut kinships = vec![0_u32; count];
        // A sum does not depend on the order of a vertex's joints.
        let mut add = |vertex: usize, cause: usize, steps: [i64; 3]| {
            let hash = steps
                .iter()
                .fold(random::mix(0, cause as u64), |hash, &step| {
                    random::mix(hash, step as u64)
                });
            kinships[vertex] =
                kinships[vertex].wrapping_add(if steps == [0; 3] { 0 } else { hash as u32 });
        };
        for (at, &(joint, weight)) in self.influences.iter().enumerate() {
            add(
                at / (self.influences.len() / count),
                !usize::from(joint),
                [(weight * WEIGHT_STEPS).round() as i64, 0, 0],
            );
        }
        let steps = OFFSET_STEPS / self.geometry.sphere().radius;
        for (number, target) in self.targets.iter().enumerate() {
            for &(vertex, offset) in target {
                add(
                    vertex as usize,
                    number,
                    (offset.as_dvec3() * steps).round().as_i64vec3().into(),
                );
            }
        }
        self.geometry.kinships = kinships;
        self
    }
}

impl Asset {
    /// All its parts as one piece, where they stand at rest.
    pub fn at_rest(&self) -> Geometry {
        let (posture, mut whole) = (self.rigging.at_rest(), Geometry::default());
        for instance in &self.instances {
            let (own, placing) = (
                &self.sculpts[instance.sculpt].geometry,
                posture.model_from_node[instance.node],
            );
            let positions = own
                .positions
                .iter()
                .map(|&position| placing.transform_point3(position))
                .collect();
            whole.append(&Geometry {
                positions,
                corners: own.corners.clone(),
                ..Geometry::default()
            });
        }
        whole
    }

    /// Still parts, each with its name.
    pub fn still(parts: Vec<(Name, MeshAsset)>) -> Self {
        let (names, sculpts): (Vec<Name>, _) = parts.into_iter().unzip();
        let instance = |(sculpt, name): (usize, Name)| Instance {
            name,
            sculpt,
            node: 0,
            skin: None,
        };
        Self {
            instances: names.into_iter().enumerate().map(instance).collect(),
            rigging: Rigging {
                nodes: vec![Node::default()],
                ..Rigging::default()
            },
            sculpts,
            ..Self::default()
        }
    }
}
