//! Ranks a point of a line by how much it tells of the scene, from 0 to 1.
//!
//! | Rank | Line |
//! | --- | --- |
//! | 1 | The outer outline, with nothing behind it, and a section |
//! | 0.45 to 0.85 | An occluding edge, by the jump in depth and by the size of its thing |
//! | 0.05 to 0.45 | A crease, by its angle and its length, and the other kinds of line |
//! | 0 | A hidden line |

use glam::{FloatExt, Vec2, Vec3};

use super::{LineSet, SimplifyView};
use crate::base::random;
use crate::engine::camera::ObjectView;
use crate::engine::lines::{Path, PathPoint};
use crate::engine::look::LineKind;
use crate::engine::mesh::{Face, HalfEdge, MeshPrimitive};

const OUTLINE_RANK: f32 = 1.0;
/// The rank of any occluding edge, and the most that its jump in depth and its size add.
const EDGE_RANK: f32 = 0.45;
const JUMP_RANK: f32 = 0.28;
const EDGE_SIZE_RANK: f32 = 0.12;
/// Above this rank, priority rises by only this fraction of the rank.
const DEEP_JUMP_RANK: f32 = 0.62;
const OUTLINE_GAIN: f32 = 0.25;
/// The rank of any crease, and the most that its angle and its size add.
const CREASE_RANK: f32 = 0.05;
const ANGLE_RANK: f32 = 0.15;
const CREASE_SIZE_RANK: f32 = 0.25;
/// A jump in depth, or a size, of this many points adds half of the most.
const HALF_JUMP_PT: f32 = 25.0;
const HALF_SIZE_PT: f32 = 50.0;
/// A thing's edge against the page ranks as the outer outline as its size grows through this range.
/// A tiny one passes in front of something within a frame, and would change its weight as fast.
const OUTLINE_SIZES_PT: [f32; 2] = [4.0, 20.0];
/// A crease starts to count as an occluding edge when a face beside it has this cosine to the eye.
const EDGE_ON_COSINE: f32 = 0.12;
/// What is behind an edge is looked for this many points outside it, at every third sample.
const PROBE_OFFSET_PT: f32 = 2.0;
const SAMPLES_PER_PROBE: u32 = 3;
/// The lines of different things differ in priority by up to this much.
const TIE_BREAKER: f32 = 0.15;
/// What the outline of a figure gains in priority, so that the contours under it give way.
const FIGURE_PRIORITY: f32 = 0.5;

/// 1 on the outer outline, and 0 on any other line.
pub fn outline_fraction(rank: f32) -> f32 {
    rank.smoothstep(EDGE_RANK + JUMP_RANK + EDGE_SIZE_RANK, OUTLINE_RANK)
}

/// What a rank adds to a line's priority. The outer outline gains little over a deep jump, because it
/// turns into one within a frame when something passes behind it.
pub fn priority_of(rank: f32) -> f32 {
    let deep_jump = DEEP_JUMP_RANK;
    rank.min(deep_jump) + OUTLINE_GAIN * (rank - deep_jump).max(0.0)
}

/// Rises from 0 towards 1, and is ½ where `value` is `half`.
fn saturate(value: f32, half: f32) -> f32 {
    value / (value + half)
}

/// What one segment of a path tells by itself.
#[derive(Clone, Copy, Default)]
struct SegmentFacts {
    /// From 0 on a crease between two faces that are both seen, to 1 on an occluding edge.
    occlusion: f32,
    /// From 0 on a flat surface, to 1 at a right angle or a sharper one.
    sharpness: f32,
    /// The radius of the connected component that it lies on, in the mesh's space.
    radius: f32,
    /// The same, but less for an edge that is short beside that radius.
    size: f32,
    /// A direction in the mesh's space that leads off the surface.
    outward: Vec3,
    /// Whether `outward` is only a guess, so that the other side of the line must be looked at too.
    may_be_inward: bool,
    tie_breaker: f32,
}

/// What the samples of one path pass on to the next.
#[derive(Default)]
pub struct RankMemory {
    segment: Option<usize>,
    facts: SegmentFacts,
    /// The latest jump in depth, in points. It is infinite if nothing is behind the line.
    jump: f32,
    /// How many more samples may use that jump.
    jump_uses: u32,
}

/// What one point of a line tells.
#[derive(Clone, Copy)]
pub struct Ranking {
    pub rank: f32,
    /// What its priority has on top of its rank.
    pub tie_breaker: f32,
    /// The radius on screen of the thing that it belongs to, in points.
    pub radius_pt: f32,
}

/// Ranks the points of one set of lines.
pub struct Ranker<'a> {
    set: &'a LineSet<'a>,
    view: &'a SimplifyView<'a>,
    object_view: ObjectView,
}

impl<'a> Ranker<'a> {
    pub fn new(set: &'a LineSet, view: &'a SimplifyView) -> Self {
        Self {
            set,
            view,
            object_view: view.eye.object_view(set.posed.scene_from_mesh),
        }
    }

    /// Ranks a `point` on a segment of `path`.
    pub fn rank(
        &self,
        path: &Path,
        segment: usize,
        point: &PathPoint,
        direction: Vec2,
        memory: &mut RankMemory,
    ) -> Ranking {
        if matches!(self.set.kind, LineKind::Outline | LineKind::Section) && !self.set.is_hidden {
            return Ranking {
                rank: OUTLINE_RANK,
                tie_breaker: FIGURE_PRIORITY,
                radius_pt: f32::MAX,
            };
        }
        // A bridged gap lies on no face, and is like the segment before it.
        if memory.segment != Some(segment)
            && let Some(site) = point.site
        {
            let ends = [segment, segment + 1].map(|index| path.points[index].position);
            memory.facts = self.facts_of(site, ends);
            memory.segment = Some(segment);
        }
        let facts = memory.facts;
        let point_size = self.object_view.point_size(point.position);
        let ranked = |rank: f32| Ranking {
            rank,
            tie_breaker: facts.tie_breaker,
            radius_pt: facts.radius / point_size,
        };
        if self.set.is_hidden {
            return ranked(0.0);
        }
        let size = saturate(facts.size / point_size, HALF_SIZE_PT);
        let as_crease = CREASE_RANK + ANGLE_RANK * facts.sharpness + CREASE_SIZE_RANK * size;
        if facts.occlusion == 0.0 {
            memory.jump_uses = 0;
            return ranked(as_crease);
        }

        if memory.jump_uses == 0 {
            memory.jump = self.jump_in_depth(point, direction, facts);
            memory.jump_uses = SAMPLES_PER_PROBE;
        }
        memory.jump_uses -= 1;
        let without_jump = EDGE_RANK + EDGE_SIZE_RANK * size;
        let as_edge = if memory.jump.is_finite() {
            without_jump + JUMP_RANK * saturate(memory.jump, HALF_JUMP_PT)
        } else {
            let [small, large] = OUTLINE_SIZES_PT.map(|it| saturate(it, HALF_SIZE_PT));
            (without_jump + JUMP_RANK).lerp(OUTLINE_RANK, size.smoothstep(small, large))
        };
        ranked(as_crease.lerp(as_edge, facts.occlusion))
    }

    /// How far in front of the eye a point lies.
    pub fn depth_of(&self, point: &PathPoint) -> f32 {
        self.object_view.project(point.position).depth.abs()
    }

    fn facts_of(&self, site: MeshPrimitive, ends: [Vec3; 2]) -> SegmentFacts {
        let mesh = &self.set.posed.mesh;
        let Some(face) = site.face() else {
            // A polyline is there to be drawn.
            return SegmentFacts {
                sharpness: 1.0,
                radius: 1.0,
                size: 1.0,
                ..SegmentFacts::default()
            };
        };
        let component = mesh.components.groups.of(face) as u64;
        let radius = mesh.components.radius_at(face);
        let mut facts = SegmentFacts {
            radius,
            size: radius,
            tie_breaker: TIE_BREAKER * random::unit(self.set.seed, component),
            ..SegmentFacts::default()
        };
        match self.set.kind {
            LineKind::Silhouette => {
                facts.occlusion = 1.0;
                facts.outward = mesh.topology.normal(face);
                facts.may_be_inward = true;
            }
            LineKind::Crease | LineKind::Border => {
                self.add_edge_facts(mesh.topology.edge_along(face, ends), &mut facts);
            }
            // The user has picked these lines.
            LineKind::Marked => facts.sharpness = 1.0,
            _ => facts.size /= 2.0,
        }
        facts
    }

    fn add_edge_facts(&self, edge: HalfEdge, facts: &mut SegmentFacts) {
        let topology = &self.set.posed.mesh.topology;
        let start = topology.start(edge);
        let along = topology.vector(edge);
        // A short edge of a large thing is a detail, but less so than one of a small thing.
        facts.size = (facts.size * along.length()).sqrt();
        let Some(twin) = topology.twin(edge) else {
            facts.occlusion = 1.0;
            facts.sharpness = 1.0;
            facts.outward = along
                .cross(topology.normal(edge.face()))
                .normalize_or_zero();
            return;
        };
        let to_eye = self.object_view.vector_to_eye(start).normalize_or_zero();
        let normal_of = |face: Face| topology.normal(face);
        let own = normal_of(edge.face());
        let other = normal_of(twin.face());
        facts.sharpness = (1.0 - own.dot(other)).min(1.0);

        let cosines = [own.dot(to_eye), other.dot(to_eye)];
        let least = cosines[0].abs().min(cosines[1].abs());
        let is_fold = cosines[0] * cosines[1] < 0.0;
        let is_convex = own.dot(topology.vector(twin.next())) < 0.0;
        if is_fold {
            facts.occlusion = 1.0;
        } else if is_convex {
            facts.occlusion = (1.0 - least / EDGE_ON_COSINE).max(0.0);
        }
        facts.outward = if is_convex { own + other } else { -own - other };
    }

    /// How far behind the line the surface beside it is, in points.
    fn jump_in_depth(&self, point: &PathPoint, direction: Vec2, facts: SegmentFacts) -> f32 {
        let view = &self.object_view;
        let depth = self.depth_of(point);
        let jump_at = |side: f32| {
            let beside = point.screen + side * PROBE_OFFSET_PT * direction.perp();
            let surface = self.view.probe.nearest_at(beside);
            surface.map_or(f32::INFINITY, |it| {
                (it.depth - depth).max(0.0) / point.point_size.abs()
            })
        };
        let moved = point.position + facts.outward * view.point_size(point.position);
        let side = (view.project(moved).screen - point.screen)
            .dot(direction.perp())
            .signum();
        let jump = jump_at(side);
        if facts.may_be_inward && jump == 0.0 {
            jump_at(-side)
        } else {
            jump
        }
    }
}
