//! Strokes that lie on a mesh at rest, and what decides where they lie.

use std::ops::Range;
use std::sync::OnceLock;

use glam::{Mat3, Vec3};

use crate::engine::look::Lay;
use crate::engine::mesh::{Face, Mesh, Site, SurfacePoint};

/// Points between the samples of a stroke, at size 1.
pub const SAMPLE_STEP: f32 = 8.0;
/// Rows thin out by at most this many halvings.
pub const MOST_HALVINGS: u32 = 7;

/// All that decides where the strokes of one layer lie.
#[derive(Clone, PartialEq)]
pub struct Layout {
    pub mesh: u64,
    pub view_from_mesh: Mat3,
    pub lay: Lay,
    pub layer: usize,
    /// In degrees: of this layer, and from the first layer to this one.
    pub angle: f32,
    pub turn: f32,
    /// As in a `Hatch`.
    pub north: Option<Vec3>,
    pub spacing: f32,
    pub length: f32,
    /// How far successive strokes of a row overlap, so that their tapers leave no gap.
    pub overlap: f32,
    /// Doublings of the number of samples.
    pub fineness: i8,
}

#[derive(Clone, Copy)]
pub struct RowPoint {
    pub position: Vec3,
    pub normal: Vec3,
    /// The step along the surface to the next row of the first level.
    pub across: Vec3,
}

/// A row's point in terms of its face, by which it follows the skin.
#[derive(Clone, Copy)]
pub struct Anchor {
    point: SurfacePoint,
    face: Face,
    /// In the face's basis.
    across: Vec3,
}

impl Anchor {
    pub fn on(&self, mesh: &Mesh) -> RowPoint {
        RowPoint {
            position: mesh.position(self.point),
            normal: mesh.normal_at(self.point).normalize_or_zero(),
            across: mesh.topology.basis(self.face) * self.across,
        }
    }
}

pub struct Stroke {
    pub points: Range<usize>,
    /// The spacing of the rows when this stroke's is among the last to have been added, in rows
    /// of the first level.
    pub rank: f32,
    /// Points of pattern between its samples.
    pub step: f32,
    /// How far its points lie from the middle one.
    pub reach: f32,
    pub seed: u64,
}

/// The strokes that one level of detail adds.
#[derive(Default)]
pub struct Rows {
    pub points: Vec<RowPoint>,
    pub strokes: Vec<Stroke>,
    /// The face under each point.
    pub faces: Vec<Face>,
    /// For dots: that of the mesh, in square points of the opening view.
    pub area: f32,
    anchors: OnceLock<Vec<Anchor>>,
}

impl Rows {
    pub fn append(&mut self, other: Self) {
        let offset = self.points.len();
        let moved = |stroke: Stroke| Stroke {
            points: stroke.points.start + offset..stroke.points.end + offset,
            ..stroke
        };
        self.strokes.extend(other.strokes.into_iter().map(moved));
        self.points.extend(other.points);
        self.faces.extend(other.faces);
    }

    /// One for each point. `rest` is the mesh that the rows were traced on.
    pub fn anchors(&self, rest: &Mesh) -> &[Anchor] {
        let anchor = |(point, &face): (&RowPoint, &Face)| Anchor {
            point: rest.locate(Site::Face(face), point.position),
            across: rest.topology.basis(face).inverse_or_zero() * point.across,
            face,
        };
        self.anchors
            .get_or_init(|| self.points.iter().zip(&self.faces).map(anchor).collect())
    }
}

/// How far points lie from the middle one.
pub fn reach_of(points: &[RowPoint]) -> f32 {
    let middle = points[points.len() / 2].position;
    points
        .iter()
        .map(|point| point.position.distance_squared(middle))
        .fold(0.0, f32::max)
        .sqrt()
}
