//! Curves on a mesh: lines as they are extracted, before projection and the visibility test.

use std::collections::HashMap;

use glam::{FloatExt, Vec3};

use super::intervals::{Interval, Intervals};
use crate::engine::camera::ObjectView;
use crate::engine::mesh::{self, Chain, FaceSegment, MeshPrimitive, Turning};

/// Whether and how the surface folds away from the eye along a curve. This decides how the curve's
/// own mesh can hide it.
#[derive(Clone, Copy, PartialEq)]
pub enum FoldKind {
    /// The curve lies exactly on the polygons, as an edge does, so its visibility is exact.
    Sharp,
    /// No fold: the curve runs across faces, and only roughly on them.
    Flat,
    /// A smooth contour with the outside of the surface towards the eye.
    Outer,
    /// A smooth contour with the inside of the surface towards the eye. A closed mesh hides it.
    Inner,
}

/// A polyline on a mesh, in the mesh's space.
#[derive(Clone)]
pub struct MeshCurve {
    /// Each position, with the site of the segment that starts there. A closed curve repeats its
    /// first point.
    pub points: Vec<(Vec3, MeshPrimitive)>,
    /// The fraction of the brush that each point gets, up to 1. Empty means 1 throughout.
    pub strengths: Vec<f32>,
    pub closed: bool,
    pub fold: FoldKind,
}

impl MeshCurve {
    /// A curve at full strength.
    pub fn new(points: Vec<(Vec3, MeshPrimitive)>, closed: bool, fold: FoldKind) -> Self {
        Self {
            points,
            strengths: Vec::new(),
            closed,
            fold,
        }
    }

    pub fn strength(&self, index: usize) -> f32 {
        self.strengths.get(index).copied().unwrap_or(1.0)
    }

    /// The length in the mesh's space.
    pub fn length(&self) -> f32 {
        let segment_length = |pair: &[(Vec3, MeshPrimitive)]| {
            let (start, _) = pair[0];
            let (end, _) = pair[1];
            start.distance(end)
        };
        self.points.windows(2).map(segment_length).sum()
    }

    /// The same curve with enough extra points for a wide view, in which straight lines bend.
    pub fn subdivided_for(&self, view: &ObjectView) -> Self {
        let mut points = Vec::from_iter(self.points.first().copied());
        let mut strengths = vec![self.strength(0)];
        for (i, pair) in self.points.windows(2).enumerate() {
            let (start, start_site) = pair[0];
            let (end, end_site) = pair[1];
            view.straight_pieces(start, end, &mut |fraction| {
                if fraction < 1.0 {
                    points.push((start.lerp(end, fraction), start_site));
                } else {
                    points.push((end, end_site));
                }
                strengths.push(self.strength(i).lerp(self.strength(i + 1), fraction));
            });
        }
        Self {
            points,
            strengths,
            ..*self
        }
    }

    /// The span of the whole curve. A curve's *parameter* is the index of a point, plus the fraction
    /// of the way to the next.
    pub fn whole_span(&self) -> Interval {
        [0.0, (self.points.len() - 1) as f64]
    }

    /// The point at a parameter, and its strength. On a loop, the parameter may be in the next lap.
    fn point_at(&self, parameter: f64) -> ((Vec3, MeshPrimitive), f32) {
        let [_, end] = self.whole_span();
        let parameter = if self.closed && parameter >= end {
            parameter - end
        } else {
            parameter
        };
        let index = parameter as usize;
        let fraction = parameter - index as f64;
        if fraction == 0.0 {
            return (self.points[index], self.strength(index));
        }
        let (start, site) = self.points[index];
        let (next, _) = self.points[index + 1];
        // In single precision, a point on a very long edge would be rounded off that edge.
        let position = start.as_dvec3().lerp(next.as_dvec3(), fraction).as_vec3();
        let strength = self
            .strength(index)
            .lerp(self.strength(index + 1), fraction as f32);
        ((position, site), strength)
    }

    /// The open curve between two parameters.
    fn part(&self, [from, to]: Interval) -> Self {
        let last_inner = (to as usize).saturating_sub((to as usize as f64 == to).into());
        let inner = (from as usize + 1..last_inner + 1).map(|index| index as f64);
        let mut points = Vec::with_capacity(inner.len() + 2);
        let mut strengths = Vec::new();
        for parameter in std::iter::once(from).chain(inner).chain([to]) {
            let (point, strength) = self.point_at(parameter);
            points.push(point);
            if !self.strengths.is_empty() {
                strengths.push(strength);
            }
        }
        Self {
            points,
            strengths,
            closed: false,
            fold: self.fold,
        }
    }

    /// Calls `visit` with the part of the curve in each of `spans`, and with whether that part was
    /// cut at its start and at its end. On a loop, a part may run across the seam.
    pub fn visit_parts(&self, spans: &Intervals, mut visit: impl FnMut(&Self, [bool; 2])) {
        let [_, end] = self.whole_span();
        let mut spans = spans.as_slice();
        if spans == [self.whole_span()] {
            return visit(self, [false; 2]);
        }
        if self.closed
            && let [[0.0, first_end], middle @ .., [last_start, last_end]] = spans
            && *last_end == end
        {
            visit(&self.part([*last_start, end + first_end]), [true; 2]);
            spans = middle;
        }
        for &[from, to] in spans {
            visit(
                &self.part([from, to]),
                [self.closed || from > 0.0, self.closed || to < end],
            );
        }
    }

    /// Splits the curve at the zeros of its strength, and keeps the parts where that is positive.
    pub fn positive_parts(self) -> Vec<Self> {
        if self.strengths.iter().all(|&strength| strength > 0.0) {
            return vec![self];
        }
        let segment_count = self.points.len() - 1;
        // A loop is entered where it has no strength, so that no part is cut in two.
        let first = if self.closed {
            self.strengths
                .iter()
                .position(|&strength| strength <= 0.0)
                .unwrap_or(0)
        } else {
            0
        };
        let mut parts: Vec<Self> = Vec::new();
        for i in (first..first + segment_count).map(|i| i % segment_count) {
            let (start, start_site) = self.points[i];
            let (end, end_site) = self.points[i + 1];
            let start_strength = self.strengths[i];
            let end_strength = self.strengths[i + 1];
            let zero = start.lerp(end, start_strength / (start_strength - end_strength));

            let begins_part = (start_strength > 0.0 && parts.is_empty())
                || (start_strength <= 0.0 && end_strength > 0.0);
            if begins_part {
                let position = if start_strength > 0.0 { start } else { zero };
                parts.push(Self {
                    points: vec![(position, start_site)],
                    strengths: vec![start_strength.max(0.0)],
                    closed: false,
                    fold: self.fold,
                });
            }
            let is_drawn = start_strength > 0.0 || end_strength > 0.0;
            if is_drawn && let Some(part) = parts.last_mut() {
                if end_strength > 0.0 {
                    part.points.push((end, end_site));
                } else {
                    part.points.push((zero, start_site));
                }
                part.strengths.push(end_strength.max(0.0));
            }
        }
        parts
    }
}

/// A cut across one face, with the vertex numbers that were given to its two ends.
type NumberedCut<'a> = (&'a FaceSegment, [u32; 2]);

/// Links cuts across faces into curves, and keeps their parts of positive strength.
///
/// `to_strength` turns a cut's strength into a curve's.
pub fn link_cuts(cuts: &[FaceSegment], to_strength: impl Fn(f32) -> f32) -> Vec<MeshCurve> {
    // Ends with equal keys are the same vertex.
    let mut vertex_of_key = HashMap::new();
    let mut positions = Vec::new();
    let mut edges: Vec<NumberedCut> = Vec::with_capacity(cuts.len());
    for cut in cuts {
        let vertices = [0, 1].map(|end| {
            *vertex_of_key.entry(cut.keys[end]).or_insert_with(|| {
                positions.push(cut.ends[end]);
                positions.len() as u32 - 1
            })
        });
        edges.push((cut, vertices));
    }
    let chains = mesh::link_edges(
        &positions,
        &edges,
        |(_, vertices)| vertices,
        Turning::IfForced,
    );
    chains
        .into_iter()
        .map(|chain| curve_along_cuts(chain, &to_strength))
        .flat_map(MeshCurve::positive_parts)
        .collect()
}

/// The curve along a chain of cuts. It runs in the direction that most of the cuts do.
fn curve_along_cuts(chain: Chain<NumberedCut>, to_strength: impl Fn(f32) -> f32) -> MeshCurve {
    let Chain { mut links, closed } = chain;
    let reversed_count = links.iter().filter(|link| link.reversed).count();
    if 2 * reversed_count > links.len() {
        links.reverse();
        for link in &mut links {
            link.reversed = !link.reversed;
        }
    }

    let mut points = Vec::with_capacity(links.len() + 1);
    let mut strengths = Vec::with_capacity(links.len() + 1);
    let mut push_end = |(cut, _): NumberedCut, end: usize| {
        points.push((cut.ends[end], MeshPrimitive::Face(cut.face)));
        strengths.push(to_strength(cut.strengths[end]));
    };
    for link in &links {
        push_end(link.edge, usize::from(link.reversed));
    }
    if let Some(last) = links.last() {
        push_end(last.edge, usize::from(!last.reversed));
    }
    MeshCurve {
        points,
        strengths,
        closed,
        fold: FoldKind::Flat,
    }
}
