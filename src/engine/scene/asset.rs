//! The contents of a model file, in the one form that every importer produces.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{DAffine3, FloatExt, UVec2, Vec2, Vec3};
use image::RgbaImage;

use super::Material;
use super::animation::{Clip, ModelNode};
use crate::base::random;
use crate::engine::camera::Lens;
use crate::engine::look::{Color, Name};
use crate::engine::mesh::Geometry;

/// The most parts that one model may have.
pub const MAX_PARTS: usize = 10_000;

/// An imported model, before its meshes are built. Every index in it has been checked.
#[derive(Default)]
pub struct ModelAsset {
    pub meshes: Vec<MeshAsset>,
    pub instances: Vec<PartInstance>,
    /// Geometry that assigns no patches to its faces uses the first, if there is one.
    pub patches: Vec<Patch>,
    pub rigging: Rigging,
    /// Whether its format, or its shape, suggests that Z is up.
    pub seems_z_up: bool,
    pub omissions: Omissions,
}

/// What a model's file holds and its importer leaves out: for each kind of thing, their names.
pub type Omissions = BTreeMap<&'static str, BTreeSet<String>>;

/// A sparse morph target (blend shape): the index and the offset of each vertex that it moves.
pub type MorphTarget = Vec<(u32, Vec3)>;

/// Geometry that can be instanced, and the ways in which it moves.
#[derive(Clone, Default)]
pub struct MeshAsset {
    pub geometry: Geometry,
    /// The area of its polygons, if it had any. A non-planar one has less than its triangles.
    pub polygon_area: Option<f64>,
    /// The skinning joints and their weights: equally many for each position, or none.
    pub influences: Vec<(u16, f32)>,
    pub targets: Vec<MorphTarget>,
    /// The later frames of a sequence whose topology changes.
    pub later_frames: Vec<Geometry>,
}

/// One use of a mesh at a node. It becomes a part of the model.
pub struct PartInstance {
    /// A name that is unique in the asset.
    pub name: Name,
    /// The index of the mesh in the asset.
    pub mesh: usize,
    pub node: usize,
    pub skin: Option<usize>,
}

/// The faces that share a material and a group.
#[derive(Clone, Default)]
pub struct Patch {
    pub names: Vec<Name>,
    pub color: Option<Color>,
    pub texture: Option<PatchTexture>,
    pub alpha: PatchAlpha,
    pub material: Material,
    /// How far the faces shine by themselves, from 0 to 1. At 1 they look fully lit in any light.
    pub unlit: f32,
}

impl Patch {
    /// The alpha of the patch's texture at `uv`, from 0 to 1. Without a texture it is 1.
    pub fn texture_alpha(&self, uv: Vec2) -> f32 {
        self.texture.as_ref().map_or(1.0, |texture| {
            let [.., alpha] = texture.nearest_texel(uv);
            f32::from(alpha) / 255.0
        })
    }
}

/// What a file says of the light that passes through a patch.
#[derive(Clone)]
pub struct PatchAlpha {
    pub mode: AlphaMode,
    /// Multiplies the alpha of the texture and of the vertices.
    pub factor: f32,
    /// The fraction of the light that passes where the surface is, as through glass.
    pub transmission: f32,
    /// Its red channel multiplies `transmission`.
    pub transmission_texture: Option<PatchTexture>,
}

impl PatchAlpha {
    pub fn transmission_at(&self, uv: Vec2) -> f32 {
        let texel = self
            .transmission_texture
            .as_ref()
            .map(|it| it.nearest_texel(uv));
        self.transmission * texel.map_or(1.0, |[red, ..]| f32::from(red) / 255.0)
    }
}

impl Default for PatchAlpha {
    fn default() -> Self {
        Self {
            mode: AlphaMode::Opaque,
            factor: 1.0,
            transmission: 0.0,
            transmission_texture: None,
        }
    }
}

/// What a patch's alpha means. These are glTF's modes.
#[derive(Clone, Copy, PartialEq)]
pub enum AlphaMode {
    /// It is ignored.
    Opaque,
    /// The surface is only there where its alpha reaches the cutoff.
    Mask { cutoff: f32 },
    /// It is the fraction of each point that the surface covers.
    Blend,
}

/// The colour texture of a patch. Two are equal only if they share their picture.
#[derive(Clone)]
pub struct PatchTexture {
    pub picture: Arc<RgbaImage>,
    /// The wrap modes along u and v.
    pub wraps: [TextureWrap; 2],
}

impl PatchTexture {
    /// The width and the height in texels.
    pub fn size(&self) -> Vec2 {
        UVec2::from(self.picture.dimensions()).as_vec2()
    }

    /// The texel in a column and a row, which may lie past the picture's edges.
    pub fn texel(&self, [column, row]: [i64; 2]) -> [u8; 4] {
        let [wrap_u, wrap_v] = self.wraps;
        let x = wrap_u.wrap(column, self.picture.width());
        let y = wrap_v.wrap(row, self.picture.height());
        self.picture[(x, y)].0
    }

    pub fn nearest_texel(&self, uv: Vec2) -> [u8; 4] {
        self.texel((uv * self.size()).floor().as_i64vec2().into())
    }
}

impl PartialEq for PatchTexture {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.picture, &other.picture) && self.wraps == other.wraps
    }
}

/// How a texture continues past its edges.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TextureWrap {
    Repeat,
    Mirror,
    Clamp,
}

impl TextureWrap {
    /// Brings the index of a texel into a picture that is `size` texels across.
    fn wrap(self, index: i64, size: u32) -> u32 {
        let size = i64::from(size);
        let wrapped = match self {
            _ if (0..size).contains(&index) => index,
            Self::Repeat => index.rem_euclid(size),
            Self::Mirror => {
                let in_period = index.rem_euclid(2 * size);
                in_period.min(2 * size - 1 - in_period)
            }
            Self::Clamp => index.clamp(0, size - 1),
        };
        wrapped as u32
    }
}

/// A model's node hierarchy (scene graph), with its skins, animation clips, cameras and lights.
#[derive(Default)]
pub struct Rigging {
    /// A parent comes before its children.
    pub nodes: Vec<ModelNode>,
    /// For each joint of each skin, its node and its inverse bind matrix.
    pub skins: Vec<Vec<(usize, DAffine3)>>,
    pub clips: Vec<Clip>,
    pub cameras: Vec<NodeAttachment>,
    pub lights: Vec<NodeAttachment>,
}

/// A camera or a light that is attached to a node. It points along the node's −Z, and the node's
/// state describes it.
pub struct NodeAttachment {
    pub name: Name,
    pub node: usize,
}

/// A camera in a model's file. Its lengths are in the model's units.
#[derive(Clone, Copy)]
pub struct ModelCamera {
    pub lens: Lens,
    pub near: f64,
}

impl ModelCamera {
    /// The usable lens that is nearest to a vertical field of view.
    pub fn perspective_lens(fov_radians: f64) -> Lens {
        let fov = fov_radians.to_degrees().clamp(0.01, 179.0) as f32;
        Lens::Perspective { fov }
    }

    /// The usable lens that is nearest to a view of twice this height.
    pub fn orthographic_lens(half_height: f64) -> Lens {
        let height = (2.0 * half_height.abs()).clamp(1e-15, 1e15) as f32;
        Lens::Orthographic { height }
    }

    /// Moves `fraction` of the way to another state of the same camera.
    pub(super) fn blend_towards(&mut self, other: &Self, fraction: f64) {
        let (Lens::Perspective { fov: size } | Lens::Orthographic { height: size }) =
            &mut self.lens;
        let (Lens::Perspective { fov: other_size } | Lens::Orthographic { height: other_size }) =
            other.lens;
        *size = size.lerp(other_size, fraction as f32);
        self.near = self.near.lerp(other.near, fraction);
    }
}

/// A light in a model's file.
#[derive(Clone, Copy)]
pub struct ModelLight {
    pub is_directional: bool,
    /// The intensity in lux if it is directional, and otherwise in candela.
    pub intensity: f64,
}

impl MeshAsset {
    /// The geometry, and then the later frames of a sequence.
    pub fn frames(&self) -> impl Iterator<Item = &Geometry> {
        std::iter::once(&self.geometry).chain(&self.later_frames)
    }

    /// The number of triangles in all frames.
    pub fn triangle_count(&self) -> usize {
        self.frames().map(|frame| frame.corners.len()).sum()
    }

    /// Drops the faces of each patch whose entry in `is_removed` is true.
    pub fn remove_patches(&mut self, is_removed: &[bool]) {
        if !is_removed.contains(&true) {
            return;
        }
        for frame in std::iter::once(&mut self.geometry).chain(&mut self.later_frames) {
            let kept = frame
                .painted_faces()
                .filter(|(_, paint)| is_removed.get(paint.patch as usize) != Some(&true));
            (frame.corners, frame.paint) = kept.unzip();
        }
    }

    /// Gives each vertex a weld group: a hash of its skinning weights and morph offsets. Vertices
    /// that move alike, but for rounding, are in the same group.
    pub fn with_weld_groups(mut self) -> Self {
        /// The number of steps to which a weight is quantized.
        const WEIGHT_STEPS: f32 = 251.0;
        /// The number of steps in a mesh radius to which an offset is quantized.
        const OFFSET_STEPS: f64 = 2003.0;
        let vertex_count = self.geometry.positions.len();
        if vertex_count == 0 || (self.influences.is_empty() && self.targets.is_empty()) {
            return self;
        }

        let mut groups = vec![0_u32; vertex_count];
        // Hashes are summed, so that the order of a vertex's joints does not matter.
        let mut add_motion = |vertex: usize, source: usize, quantized: [i64; 3]| {
            if quantized == [0; 3] {
                return;
            }
            let mut hash = random::mix(0, source as u64);
            for steps in quantized {
                hash = random::mix(hash, steps as u64);
            }
            groups[vertex] = groups[vertex].wrapping_add(hash as u32);
        };

        let influences_per_vertex = self.influences.len() / vertex_count;
        for (index, &(joint, weight)) in self.influences.iter().enumerate() {
            // The complement keeps the numbers of joints apart from those of morph targets.
            let source = !usize::from(joint);
            let quantized = (weight * WEIGHT_STEPS).round() as i64;
            add_motion(index / influences_per_vertex, source, [quantized, 0, 0]);
        }
        let steps_per_unit = OFFSET_STEPS / self.geometry.bounding_sphere().radius;
        for (index, target) in self.targets.iter().enumerate() {
            for &(vertex, offset) in target {
                let quantized = (offset.as_dvec3() * steps_per_unit).round().as_i64vec3();
                add_motion(vertex as usize, index, quantized.into());
            }
        }
        self.geometry.weld_groups = groups;
        self
    }
}

impl ModelAsset {
    /// An asset without animation: one named part for each mesh, all at a single node.
    pub fn from_static_parts(parts: Vec<(Name, MeshAsset)>) -> Self {
        let mut asset = Self::default();
        asset.rigging.nodes.push(ModelNode::default());
        for (index, (name, mesh)) in parts.into_iter().enumerate() {
            asset.meshes.push(mesh);
            asset.instances.push(PartInstance {
                name,
                mesh: index,
                node: 0,
                skin: None,
            });
        }
        asset
    }

    /// The triangles of all the parts, merged in model space in the rest pose.
    pub fn merged_geometry(&self) -> Geometry {
        let nodes = self.rigging.rest_pose();
        let mut merged = Geometry::default();
        for instance in &self.instances {
            let geometry = &self.meshes[instance.mesh].geometry;
            let model_from_node = nodes.model_from_node[instance.node];
            let positions = geometry
                .positions
                .iter()
                .map(|&position| model_from_node.transform_point3(position))
                .collect();
            merged.append(&Geometry {
                positions,
                corners: geometry.corners.clone(),
                ..Geometry::default()
            });
        }
        merged
    }
}
