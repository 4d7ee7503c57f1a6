//! Finds the smooth-shaded faces that are too coarse for a smooth contour.
//!
//! A smooth contour follows the surface that the normals describe. That surface lies some way from
//! the polygons, by the *sag* of a face. The contour is lifted to make up for the sag, which works
//! while the normals tilt little against the face. What remains grows as sag × sin(tilt).

use glam::Vec3;

use super::EdgeKind;
use super::components::FaceGroups;
use super::normals::Wedges;
use super::topology::{Face, Topology};

/// A face is never too coarse if its normals all tilt by less than this many degrees for each point
/// of tolerance. This keeps the list short on a dense mesh.
const MIN_TILT_DEGREES: f32 = 2.0;
/// How far a smooth contour may stray, in points, for each face of its smooth region. A region of
/// few faces gains little from a smooth contour. On a figure of thousands, polygon contours would
/// break long steady strokes into zigzags.
const TOLERANCE_PER_FACE: f32 = 1.0 / 500.0;
const MIN_TOLERANCE: f32 = 0.2;
const MAX_TOLERANCE: f32 = 3.0;
/// A face is doubtful if it would be too coarse at this many times its size on screen.
const DOUBTFUL_ZOOM: f32 = 8.0;
/// Beside a hard edge the normals are one-sided, and where such an edge ends they are a poor mean.
/// A face there is doubtful once its sides are this many points long.
const DOUBTFUL_SIDE_POINTS: f32 = 3.0;

/// A face on which a smooth contour may stray from the polygons' outline.
#[derive(Clone, Copy)]
pub struct CoarseFace {
    pub face: Face,
    /// The face is too coarse once a point on screen is shorter than this, in the mesh's space.
    pub faceted_under: f32,
    /// The greater length of a point under which the smooth contour is checked for gaps here.
    pub doubtful_under: f32,
}

/// The faces whose normals tilt noticeably, the most doubtful first.
pub fn find(topology: &Topology, wedges: &Wedges, edge_kinds: &[EdgeKind]) -> Vec<CoarseFace> {
    let regions = FaceGroups::new(topology, |edge| {
        edge_kinds[edge.index()] == EdgeKind::Smooth
    });
    let mut region_sizes = vec![0_u32; regions.count];
    for face in topology.faces() {
        region_sizes[regions.of(face)] += 1;
    }

    let mut is_on_hard_edge = vec![false; topology.positions.len()];
    for edge in topology.edges() {
        is_on_hard_edge[topology.vertex(edge)] |= edge_kinds[edge.index()] != EdgeKind::Smooth;
    }

    let min_tilt_sine = MIN_TILT_DEGREES.to_radians().sin();
    let mut coarse = Vec::new();
    for face in topology.faces() {
        let face_normal = topology.normal(face);
        let mut tilt_sine = 0.0_f32;
        let mut sag = 0.0_f32;
        for corner in face.edges() {
            let normal = wedges.normal(corner);
            let is_reversed = normal.dot(face_normal) < 0.0;
            let sine = if is_reversed {
                1.0
            } else {
                normal.cross(face_normal).length()
            };
            tilt_sine = tilt_sine.max(sine);
            for side in [corner, corner.next().next()] {
                sag = sag.max(arc_sag(topology.vector(side), normal));
            }
        }
        let region_size = region_sizes[regions.of(face)] as f32;
        let tolerance = (TOLERANCE_PER_FACE * region_size).clamp(MIN_TOLERANCE, MAX_TOLERANCE);
        let touches_hard_edge = face
            .edges()
            .iter()
            .any(|&corner| is_on_hard_edge[topology.vertex(corner)]);
        let least_tolerance = if touches_hard_edge {
            MIN_TOLERANCE
        } else {
            tolerance
        };
        if tilt_sine > min_tilt_sine * least_tolerance {
            let faceted_under = sag * tilt_sine / tolerance;
            let mut doubtful_under = DOUBTFUL_ZOOM * faceted_under;
            if touches_hard_edge {
                doubtful_under =
                    doubtful_under.max(topology.mean_edge_length(face) / DOUBTFUL_SIDE_POINTS);
            }
            coarse.push(CoarseFace {
                face,
                faceted_under,
                doubtful_under,
            });
        }
    }
    coarse.sort_by(|a, b| b.doubtful_under.total_cmp(&a.doubtful_under));
    coarse
}

/// The height of a circular arc over its `chord`, given the arc's `normal` at one end.
fn arc_sag(chord: Vec3, normal: Vec3) -> f32 {
    normal.dot(chord).abs() / 4.0
}
