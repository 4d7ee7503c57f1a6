//! Edges of colour: the lines on a mesh at rest across which its colour changes sharply.
//!
//! Four sources give short segments, and `linking` joins them all into chains:
//!
//! - `texture_edges` lays on the faces what `canny` has traced in their texture.
//! - `mesh_edges` compares the two sides of each edge, which finds palettes, materials, UV seams and
//!   parts that rest on others.
//! - `vertex_edges` finds the steps in vertex colours that run across faces.
//! - `contacts` finds where one part of the mesh sinks into another, as an eye does into a head.
//!
//! Even faint edges are kept, each with its `contrast`, so that a threshold can change freely.

mod canny;
mod contacts;
mod contrast;
mod linking;
mod mesh_edges;
mod texture_edges;
mod vertex_edges;

use std::sync::{Arc, OnceLock, Weak};

use foldhash::HashMap;
use glam::{Vec2, Vec3};
use parking_lot::Mutex;

use super::asset::{AlphaMode, Patch, PatchTexture, TextureWrap};
use super::surface_color::{rgb, untextured_color, weights_within};
use crate::engine::mesh::{Face, FacePaint, Features, HalfEdge, Mesh};
use texture_edges::TextureContours;

/// The most segments that one mesh keeps. Past it the faintest are dropped.
const MAX_SEGMENTS: usize = 200_000;

/// The other line that may be drawn where an edge of colour is.
#[derive(Clone, Copy, PartialEq)]
pub enum ColorEdgeSeat {
    /// None: it runs across a face.
    Face,
    /// It is this edge of the mesh, which may be a crease or a border.
    Edge(HalfEdge),
    /// It crosses a face within a texel or so of this edge.
    BesideEdge(HalfEdge),
    /// It is the intersection of two parts of the mesh.
    Contact,
}

/// The part of an edge of colour that lies on one face.
#[derive(Clone, Copy)]
pub struct ColorEdgeLink {
    pub face: Face,
    pub seat: ColorEdgeSeat,
    /// The size of the step in colour. From black to white it is about 0.8.
    pub contrast: f32,
}

/// One long edge of colour on a mesh at rest.
pub struct ColorEdge {
    /// The start of each link, and the end of the last. A closed edge repeats its first point.
    pub points: Vec<Vec3>,
    pub links: Vec<ColorEdgeLink>,
    pub closed: bool,
}

/// A link that has not been joined to others yet.
#[derive(Clone, Copy)]
struct ColorSegment {
    link: ColorEdgeLink,
    ends: [Vec3; 2],
    /// The length of the texels or faces that its position is uncertain by, or 0 if it is exact.
    resolution: f32,
    /// For each end, the direction and the distance that smoothing may move it, either way.
    slack: [Vec3; 2],
}

impl ColorSegment {
    fn exact(link: ColorEdgeLink, ends: [Vec3; 2]) -> Self {
        Self {
            link,
            ends,
            resolution: 0.0,
            slack: [Vec3::ZERO; 2],
        }
    }
}

/// A mesh at rest that has paint, with its model's patches.
#[derive(Clone, Copy)]
struct PaintedMesh<'a> {
    mesh: &'a Mesh,
    patches: &'a [Patch],
}

impl<'a> PaintedMesh<'a> {
    fn paint(self, face: Face) -> &'a FacePaint {
        &self.mesh.paint[face.0 as usize]
    }

    fn patch(self, face: Face) -> Option<&'a Patch> {
        self.patches.get(self.paint(face).patch as usize)
    }

    fn texture(self, face: Face) -> Option<&'a PatchTexture> {
        self.patch(face)?.texture.as_ref()
    }

    /// The perceptual colour at barycentric `weights`, with the texture read `uv_shift` away.
    fn color(self, face: Face, weights: Vec3, uv_shift: Vec2) -> Vec3 {
        let paint = self.paint(face);
        let mut color = untextured_color(paint, self.patch(face), weights);
        if let Some(texture) = self.texture(face) {
            color *= rgb(texture.nearest_texel(paint.uv_at(weights) + uv_shift));
        }
        contrast::perceptual(color)
    }

    /// The perceptual colour of `face` where it is nearest to `position`.
    fn color_near(self, face: Face, position: Vec3) -> Vec3 {
        self.color(face, weights_within(self.mesh, face, position), Vec2::ZERO)
    }

    /// Whether the paint runs on across `edge` without a seam, so that the sides cannot differ.
    fn is_seamless(self, edge: HalfEdge) -> bool {
        let Some(twin) = self.mesh.topology.twin(edge) else {
            return false;
        };
        let at = |corner: HalfEdge| {
            let paint = self.paint(corner.face());
            let index = corner.index() % 3;
            (paint.patch, paint.uvs[index], paint.colors[index])
        };
        at(edge) == at(twin.next()) && at(edge.next()) == at(twin)
    }
}

/// A picture's address, its wrap modes, and whether its alpha counts.
type ContourKey = (usize, [TextureWrap; 2], bool);

struct KnownColorEdges {
    edges: Arc<[ColorEdge]>,
    /// All poses of the mesh share these, so they tell whether it is still in use.
    features: Weak<Features>,
}

/// The edges of colour of one model, found when first asked for. All its instances share them.
#[derive(Default)]
pub struct ColorEdgeCache {
    by_mesh_id: Mutex<HashMap<u64, KnownColorEdges>>,
    contours: Mutex<HashMap<ContourKey, Arc<OnceLock<Arc<TextureContours>>>>>,
}

impl ColorEdgeCache {
    /// The edges of `mesh` at rest. `patches` are the model's.
    pub fn of(&self, mesh: &Mesh, patches: &[Patch]) -> Arc<[ColorEdge]> {
        if let Some(known) = self.by_mesh_id.lock().get(&mesh.id) {
            return known.edges.clone();
        }
        // The search runs parallel tasks, so holding a lock over it could deadlock.
        let edges = self.find(mesh.rest(), patches).into();
        let mut known = self.by_mesh_id.lock();
        if mesh.is_remeshed {
            // A moving section makes a new mesh in every frame.
            known.retain(|_, entry| entry.features.strong_count() > 0);
        }
        let features = Arc::downgrade(&mesh.features);
        let entry = known
            .entry(mesh.id)
            .or_insert(KnownColorEdges { edges, features });
        entry.edges.clone()
    }

    fn find(&self, mesh: &Mesh, patches: &[Patch]) -> Vec<ColorEdge> {
        if mesh.paint.is_empty() {
            return Vec::new();
        }
        let painted = PaintedMesh { mesh, patches };
        let mut segments = mesh_edges::find(painted);
        segments.extend(vertex_edges::find(painted));
        segments.extend(contacts::find(painted));
        segments.extend(texture_edges::find(painted, |patch, texture| {
            self.contours_of(texture, patch.alpha.mode != AlphaMode::Opaque)
        }));
        if segments.len() > MAX_SEGMENTS {
            segments.sort_by(|a, b| b.link.contrast.total_cmp(&a.link.contrast));
            segments.truncate(MAX_SEGMENTS);
        }
        linking::link(&segments)
    }

    fn contours_of(&self, texture: &PatchTexture, has_alpha: bool) -> Arc<TextureContours> {
        let address = Arc::as_ptr(&texture.picture).addr();
        let key = (address, texture.wraps, has_alpha);
        let cell = self.contours.lock().entry(key).or_default().clone();
        cell.get_or_init(|| TextureContours::new(texture, has_alpha).into())
            .clone()
    }
}

#[cfg(test)]
mod tests;
