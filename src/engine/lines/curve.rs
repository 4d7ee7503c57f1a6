//! A line on a mesh, before any test of visibility.

use std::collections::HashMap;

use glam::{FloatExt, Vec3};

use crate::engine::camera::ObjectView;
use crate::engine::mesh::{self, Chain, Cut, Site, Turning};

/// How a curve lies on its mesh, which decides how it can be hidden by it.
#[derive(Clone, Copy, PartialEq)]
pub enum Lie {
    /// Along edges, or across faces that the eye does not graze.
    Flat,
    /// A smooth contour with the outside of the surface towards the eye.
    Fold,
    /// A smooth contour with the inside towards the eye. A closed mesh hides it.
    InnerFold,
}

#[derive(Clone)]
pub struct Curve {
    /// Each with the site of the segment that starts there. A closed curve repeats its first.
    pub points: Vec<(Vec3, Site)>,
    /// How much of the brush each point gets, up to 1. It is empty if all get the whole.
    pub strengths: Vec<f32>,
    pub closed: bool,
    pub lie: Lie,
}

impl Curve {
    pub fn new(points: Vec<(Vec3, Site)>, closed: bool, lie: Lie) -> Self {
        Self {
            points,
            strengths: Vec::new(),
            closed,
            lie,
        }
    }

    pub fn strength(&self, index: usize) -> f32 {
        self.strengths.get(index).copied().unwrap_or(1.0)
    }

    /// The same line, with as many more points as a wide view needs to bend it.
    pub fn in_straight_pieces(&self, view: &ObjectView) -> Self {
        let (mut points, mut strengths) = (
            Vec::from_iter(self.points.first().copied()),
            vec![self.strength(0)],
        );
        for (i, pair) in self.points.windows(2).enumerate() {
            let [(a, site), next] = [pair[0], pair[1]];
            view.straight_pieces(a, next.0, &mut |share| {
                points.push(if share < 1.0 {
                    (a.lerp(next.0, share), site)
                } else {
                    next
                });
                strengths.push(self.strength(i).lerp(self.strength(i + 1), share));
            });
        }
        Self {
            points,
            strengths,
            ..*self
        }
    }

    /// The stretches whose strength is over 0.
    pub fn strong_parts(self) -> Vec<Self> {
        if self.strengths.iter().all(|&strength| strength > 0.0) {
            return vec![self];
        }
        let segments = self.points.len() - 1;
        // A loop is entered at a weak point, so that no stretch is cut in two.
        let first = self
            .strengths
            .iter()
            .position(|&strength| strength <= 0.0)
            .filter(|_| self.closed)
            .unwrap_or(0);
        let mut parts: Vec<Self> = Vec::new();
        for i in (first..first + segments).map(|i| i % segments) {
            let (here, there) = (self.strengths[i], self.strengths[i + 1]);
            let ((from, site), next) = (self.points[i], self.points[i + 1]);
            let zero = (from.lerp(next.0, here / (here - there)), site);
            if (here > 0.0 && parts.is_empty()) || (here <= 0.0 && there > 0.0) {
                let start = if here > 0.0 { (from, site) } else { zero };
                parts.push(Self {
                    points: vec![start],
                    strengths: vec![here.max(0.0)],
                    closed: false,
                    lie: self.lie,
                });
            }
            if let Some(part) = parts.last_mut().filter(|_| here > 0.0 || there > 0.0) {
                part.points.push(if there > 0.0 { next } else { zero });
                part.strengths.push(there.max(0.0));
            }
        }
        parts
    }
}

/// The curves that `cuts` make, each running the way that most of its cuts do. `fade` turns their
/// strengths into those of a curve.
pub fn linked(cuts: &[Cut], fade: impl Fn(f32) -> f32) -> Vec<Curve> {
    let (mut numbers, mut positions) = (HashMap::new(), Vec::new());
    let mut number = |cut: &Cut, end: usize| {
        *numbers.entry(cut.keys[end]).or_insert_with(|| {
            positions.push(cut.ends[end]);
            positions.len() as u32 - 1
        })
    };
    let edges: Vec<(&Cut, [u32; 2])> = cuts
        .iter()
        .map(|cut| (cut, [number(cut, 0), number(cut, 1)]))
        .collect();
    let curve = |Chain { mut links, closed }: Chain<(&Cut, [u32; 2])>| {
        if 2 * links.iter().filter(|link| link.reversed).count() > links.len() {
            links.reverse();
            links
                .iter_mut()
                .for_each(|link| link.reversed = !link.reversed);
        }
        let starts = links
            .iter()
            .map(|link| (link.edge.0, usize::from(link.reversed)));
        let ends = starts.chain(
            links
                .last()
                .map(|link| (link.edge.0, usize::from(!link.reversed))),
        );
        let (points, strengths) = ends
            .map(|(cut, end)| {
                (
                    (cut.ends[end], Site::Face(cut.face)),
                    fade(cut.strengths[end]),
                )
            })
            .unzip();
        Curve {
            points,
            strengths,
            closed,
            lie: Lie::Flat,
        }
    };
    let chains = mesh::link(&positions, &edges, |(_, ends)| ends, Turning::IfForced);
    chains
        .into_iter()
        .map(curve)
        .flat_map(Curve::strong_parts)
        .collect()
}
