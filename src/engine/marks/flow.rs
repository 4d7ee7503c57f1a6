//! Hatching that follows the principal curvature, or keeps a bearing: evenly spaced streamlines, after Jobard and Lefer (1997).
//!
//! They are laid in passes of half the separation each, so they thin out and double as rows do.

use std::sync::Arc;

use glam::{Mat3, Vec2, Vec3};

use super::grain::Grain;
use super::rows::{Layout, MOST_HALVINGS, RowPoint, Rows, SAMPLE_STEP, Stroke, reach_of};
use super::scatter::{Crowd, Scatter, compass};
use crate::base::random;
use crate::engine::mesh::{Face, Mesh};

/// In separations: a stroke starts this far from others, and stops this near. Together they make
/// the mean distance between strokes one separation.
const START_ROOM: f32 = 0.8;
const STOP_ROOM: f32 = 0.62;
/// Places that are tried for each square separation. Strokes that keep a bearing are cheaper, and get more.
const TRIES: [f32; 2] = [0.5, 3.0];
/// A stroke stops where it would turn by more than this cosine in one step.
const SHARPEST_TURN: f32 = 0.85;
/// A step crosses at most this many faces.
const MOST_FACES: usize = 64;

struct Flow<'a> {
    mesh: &'a Mesh,
    layout: &'a Layout,
    scatter: Scatter<'a>,
    /// There is none for strokes that keep a bearing.
    grain: Option<Grain>,
}

/// A place on a streamline.
#[derive(Clone, Copy)]
struct Step {
    face: Face,
    /// Its `across` is of unit length.
    point: RowPoint,
    /// Of the first layer's strokes here, and of this one's.
    principal: Vec3,
    heading: Vec3,
}

/// The strokes that come after those of `coarser`.
pub fn trace(mesh: &Mesh, layout: &Layout, coarser: &[Arc<Rows>]) -> Rows {
    let (flow, mut rows) = (
        Flow {
            mesh,
            layout,
            grain: layout.north.is_none().then(|| Grain::new(mesh)),
            scatter: Scatter::new(mesh, layout.view_from_mesh),
        },
        Rows::default(),
    );
    let finest = -(coarser.len() as i32);
    for halvings in (finest..=if coarser.is_empty() {
        MOST_HALVINGS as i32
    } else {
        finest
    })
        .rev()
    {
        let rank = 2_f32.powi(halvings);
        let taken = coarser
            .iter()
            .flat_map(|rows| &rows.points)
            .chain(&rows.points);
        let mut crowd = Crowd::new(
            layout.view_from_mesh,
            START_ROOM * rank * layout.spacing,
            taken,
        );
        let tries = (TRIES[usize::from(layout.north.is_some())] * flow.scatter.area()
            / (rank * layout.spacing).powi(2))
        .ceil() as u64;
        for attempt in 0..tries {
            let seed = [layout.layer as u64, halvings as u64, attempt]
                .into_iter()
                .fold(0, random::mix);
            flow.lay(seed, rank, &mut crowd, &mut rows);
        }
    }
    rows
}

impl Flow<'_> {
    fn lay(&self, seed: u64, rank: f32, crowd: &mut Crowd, rows: &mut Rows) {
        let (place, separation) = (self.scatter.place(seed), rank * self.layout.spacing);
        if !crowd.has_room(&self.scatter.point(place), START_ROOM * separation) {
            return;
        }
        // Strokes that come in close up are shorter, to look the same there.
        let shrink = rank.min(1.0).sqrt();
        let (first, step) = (self.step_at(place, Vec3::ONE), SAMPLE_STEP.min(separation));
        let steps = (self.layout.length * shrink * (0.6 + 0.8 * random::unit(seed, 3)) / step / 2.0)
            .ceil() as usize;
        let onward = |way: f32| {
            let next = |last: &Step| {
                self.after(last, way * step)
                    .filter(|next| crowd.has_room(&next.point, STOP_ROOM * separation))
            };
            std::iter::successors(Some(first), next)
                .skip(1)
                .take(steps)
                .collect::<Vec<Step>>()
        };
        let line: Vec<Step> = onward(-1.0)
            .into_iter()
            .rev()
            .chain([first])
            .chain(onward(1.0))
            .collect();
        if line.len() < 4.min(steps + 1) {
            return;
        }
        let start = rows.points.len();
        line.iter().for_each(|step| crowd.add(&step.point));
        // Strokes run on into their neighbours, so that their tapers leave no gap.
        let beyond = |end: Step, way: f32| {
            let steps = (self.layout.overlap * shrink / step / 2.0).round() as usize;
            std::iter::successors(Some(end), |last| self.after(last, way * step))
                .skip(1)
                .take(steps)
                .collect::<Vec<Step>>()
        };
        let (before, after) = (beyond(line[0], -1.0), beyond(line[line.len() - 1], 1.0));
        for Step { face, point, .. } in before.into_iter().rev().chain(line).chain(after) {
            let across = point.across * self.layout.spacing
                / (self.layout.view_from_mesh * point.across).length();
            rows.points.push(RowPoint { across, ..point });
            rows.faces.push(face);
        }
        let reach = reach_of(&rows.points[start..]);
        rows.strokes.push(Stroke {
            points: start..rows.points.len(),
            rank,
            step: step / shrink,
            reach,
            seed,
        });
    }

    /// The principal direction is taken in the sense of `like`.
    fn step_at(&self, place @ (face, _): (Face, Vec3), like: Vec3) -> Step {
        let point = self.scatter.point(place);
        let (u, v) = self
            .mesh
            .topology
            .normal(face)
            .normalize_or(Vec3::Z)
            .any_orthonormal_pair();
        let principal = match &self.grain {
            Some(grain) => {
                grain.direction(point.position, (u, v), self.row_direction(point.normal))
            }
            None => self
                .bearing(point.normal)
                .reject_from_normalized(u.cross(v))
                .normalize_or(u),
        };
        let principal = principal * principal.dot(like).signum();
        let turn = Vec2::from_angle(self.layout.turn.to_radians());
        let heading = turn.x * principal + turn.y * u.cross(v).cross(principal);
        Step {
            face,
            point: RowPoint {
                across: u.cross(v).cross(heading),
                ..point
            },
            principal,
            heading,
        }
    }

    fn bearing(&self, normal: Vec3) -> Vec3 {
        compass(self.layout.north.unwrap_or(Vec3::Y), normal)
            * Vec2::from_angle(self.layout.angle.to_radians()).extend(0.0)
    }

    /// The way that the first layer's rows would run.
    fn row_direction(&self, normal: Vec3) -> Vec3 {
        let across = Vec2::from_angle((self.layout.angle - self.layout.turn).to_radians())
            .perp()
            .extend(0.0);
        normal
            .cross(self.layout.view_from_mesh.transpose() * across)
            .normalize_or_zero()
    }

    /// Walks from face to face. `None` at a crease, a border or a sharp turn.
    fn after(&self, last: &Step, points: f32) -> Option<Step> {
        let goal = last.point.position
            + last.heading * points / (self.layout.view_from_mesh * last.heading).length();
        let (mut face, mut entry) = (last.face, None);
        for _ in 0..MOST_FACES {
            let ((slopes, area), corners) =
                (self.mesh.slopes_of(face), self.mesh.topology.triangle(face));
            let weights = Vec3::X
                + Mat3::from_cols(slopes[0], slopes[1], slopes[2]).transpose()
                    * (goal - corners[0])
                    / area;
            let exit = face.edges()[(weights.min_position() + 1) % 3];
            // Over a ridge between two faces, each says that the goal lies in the other.
            if weights.min_element() >= 0.0 || entry == Some(exit) {
                let weights = weights.max(Vec3::ZERO);
                let next = self.step_at((face, weights / weights.element_sum()), last.principal);
                return (next.heading.dot(last.heading) > SHARPEST_TURN).then_some(next);
            }
            entry = self.mesh.smooth_twin(exit);
            face = entry?.face();
        }
        None
    }
}
