//! Propagation (§4.4.3): each sample of the previous frame finds its place on the new paths, and
//! votes there.
//!
//! A sample moves with its surface and is reprojected. It then takes the closest point of a nearby
//! path or, on a silhouette, the point where a path crosses its epipolar plane.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::{CoherenceState, LineObservation, PatternSample};
use crate::engine::lines::{Path, PathPoint, SegmentGrid, SegmentMatch};
use crate::engine::look::{Coherence, Propagation};
use crate::engine::mesh::Mesh;

/// The radius of the first search, in points. Nearly all samples find a line within it.
const NEAR_SEARCH_RADIUS: f32 = 2.0;
/// The radius of the second and last search, in points.
const MAX_SEARCH_RADIUS: f32 = 12.0;
/// The search radius for lines that are fixed to the surface, such as creases and borders, in
/// points. A line that is not this near is hidden.
const STATIC_SEARCH_RADIUS: f32 = 0.5;
/// The least cosine between the directions of the old line and the new, for a sample to vote.
pub const MIN_DIRECTION_COSINE: f32 = 0.3;
/// The epipolar crossing is used if it is at most this many times as far as the closest point. Near
/// a frontier point the epipolar plane runs along the contour, and the crossing is mostly noise.
const MAX_EPIPOLAR_DISTANCE_RATIO: f32 = 4.0;
/// The epipolar plane is undefined if the eye moves across the ray by less than this, in radians.
const MIN_PARALLAX: f32 = 1e-5;
/// The step and the radius of the accelerated search, in points. It is one pixel of the thesis's.
const MARCH_STEP: f32 = 1.5;
const MIN_SAMPLES_PER_TASK: usize = 128;

/// A sample of the previous frame that asks for T(s) = t on a path of this frame.
#[derive(Clone, Copy, Debug)]
pub struct Vote<'a> {
    /// The arc length on the new path.
    pub s: f32,
    pub t: f64,
    /// dt/ds. It is the sample's, unless the settings have changed.
    pub slope: f64,
    pub sample: &'a PatternSample,
    /// The index of `sample` among the previous frame's samples.
    pub sample_index: usize,
    /// The distance from the reprojected sample to the vote, in points.
    pub distance: f32,
}

impl Vote<'_> {
    /// Extrapolates the pattern to `s`: with the sample's own slope over the length that the sample
    /// represents, and at `rate` beyond that.
    pub fn extrapolate(&self, s: f32, rate: f64) -> f64 {
        let half_length = self.sample.half_length;
        let within = (s - self.s).clamp(-half_length, half_length);
        let beyond = s - self.s - within;
        self.t + self.slope * f64::from(within) + rate * f64::from(beyond)
    }
}

/// Turns the samples of one frame into votes on the paths of another.
pub struct Propagator<'old, 'a> {
    previous: &'old CoherenceState,
    observation: &'a LineObservation<'a>,
    coherence: &'a Coherence,
    /// The segments of the new paths.
    grid: SegmentGrid<'a>,
    path_count: usize,
}

impl<'old, 'a> Propagator<'old, 'a> {
    pub fn new(
        previous: &'old CoherenceState,
        paths: impl ExactSizeIterator<Item = &'a Path>,
        observation: &'a LineObservation,
        coherence: &'a Coherence,
    ) -> Self {
        Self {
            path_count: paths.len(),
            grid: SegmentGrid::new(paths),
            previous,
            observation,
            coherence,
        }
    }

    /// Returns the votes on each path, in the order of their samples.
    pub fn cast_votes(&self) -> Vec<Vec<Vote<'old>>> {
        let cast = |(sample_index, sample): (usize, &'old PatternSample)| {
            let found = self.search(sample)?;
            let vote = Vote {
                s: found.s,
                t: sample.t,
                slope: sample.slope,
                sample,
                sample_index,
                distance: found.distance,
            };
            Some((found.path, vote))
        };
        let votes_by_sample: Vec<Option<(usize, Vote)>> = self
            .previous
            .samples
            .par_iter()
            .enumerate()
            .with_min_len(MIN_SAMPLES_PER_TASK)
            .map(cast)
            .collect();
        let mut counts = vec![0; self.path_count];
        for &(path_index, _) in votes_by_sample.iter().flatten() {
            counts[path_index] += 1;
        }
        let mut votes_by_path: Vec<Vec<Vote>> =
            counts.into_iter().map(Vec::with_capacity).collect();
        for (path_index, vote) in votes_by_sample.into_iter().flatten() {
            votes_by_path[path_index].push(vote);
        }
        votes_by_path
    }

    /// The position of a sample on the new screen. Returns `None` if it is behind the eye.
    pub fn reproject(&self, sample: &PatternSample) -> Option<Vec2> {
        let moved = move_with_surface(sample, self.previous, self.observation.mesh);
        self.project(moved.position)
    }

    /// Whether any line, in any direction, is within the search radius of `screen`.
    pub fn has_line_near(&self, screen: Vec2) -> bool {
        let radius = if self.is_fixed_to_surface() {
            STATIC_SEARCH_RADIUS
        } else {
            MAX_SEARCH_RADIUS
        };
        self.grid.near(screen, radius).next().is_some()
    }

    /// Whether the lines lie exactly where their samples are carried to. The creases and borders of a mesh
    /// that has been remeshed have moved by an unknown distance.
    fn is_fixed_to_surface(&self) -> bool {
        let meshes = [self.observation.mesh, &self.previous.mesh];
        let has_new_faces =
            meshes[0].id != meshes[1].id && meshes.iter().any(|mesh| mesh.is_remeshed);
        self.observation.kind.is_static() && !has_new_faces
    }

    /// Projects a position on the mesh to the screen. Returns `None` if it is behind the eye.
    fn project(&self, position: Vec3) -> Option<Vec2> {
        let projected = self.observation.view.project(position);
        (projected.depth > 0.0).then_some(projected.screen)
    }

    /// Finds the place on the new paths where a sample votes.
    fn search(&self, sample: &PatternSample) -> Option<SegmentMatch> {
        let kind = self.observation.kind;
        let moved = move_with_surface(sample, self.previous, self.observation.mesh);
        let search = SegmentSearch {
            grid: &self.grid,
            screen: self.project(moved.position)?,
            direction: sample.direction,
        };
        let is_silhouette = kind.is_contour();
        let plane_normal = if is_silhouette && self.coherence.propagate == Propagation::Epipolar {
            let to_eye = self.observation.view.vector_to_eye(moved.position);
            epipolar_normal(moved.to_previous_eye, to_eye)
        } else {
            None
        };

        let closest = if self.is_fixed_to_surface() {
            search.closest(STATIC_SEARCH_RADIUS)?
        } else if is_silhouette && self.coherence.accelerated {
            search.march(self.march_direction(sample, &moved, plane_normal.is_some()))?
        } else {
            [NEAR_SEARCH_RADIUS, MAX_SEARCH_RADIUS]
                .into_iter()
                .find_map(|radius| search.closest(radius))?
        };

        let Some(normal) = plane_normal else {
            return Some(closest);
        };
        let radius = (MAX_EPIPOLAR_DISTANCE_RATIO * closest.distance).min(MAX_SEARCH_RADIUS);
        let crossing = search.plane_crossing(moved.position, normal, radius);
        Some(crossing.unwrap_or(closest))
    }

    /// The direction on screen of an accelerated search: the epipolar line if there is one, and
    /// otherwise the projected normal.
    ///
    /// Of the epipolar line's two directions, equation 4.7 picks the one that leads outwards.
    fn march_direction(
        &self,
        sample: &PatternSample,
        moved: &MovedSample,
        is_epipolar: bool,
    ) -> Vec2 {
        let outwards = self.observation.view.handedness * sample.direction.perp();
        if is_epipolar && let Some(line) = self.epipolar_line(moved) {
            line * line.dot(outwards).signum()
        } else {
            outwards
        }
    }

    /// The unit direction on screen of the ray from a sample to the previous eye.
    fn epipolar_line(&self, moved: &MovedSample) -> Option<Vec2> {
        /// A step along the ray, in radii. It is short enough to stay in front of the eye.
        const STEP: f32 = 0.1;
        let along_ray = moved.position + STEP * moved.to_previous_eye.normalize();
        (self.project(along_ray)? - self.project(moved.position)?).try_normalize()
    }
}

/// Reverses each path that runs against the samples of `previous` near it.
///
/// This is for kinds of line that have no direction of their own.
pub fn orient_paths(previous: &CoherenceState, paths: &mut [Path], observation: &LineObservation) {
    let grid = SegmentGrid::new(&*paths);
    let mut agreements = vec![0.0; paths.len()];
    for sample in &previous.samples {
        let moved = move_with_surface(sample, previous, observation.mesh);
        let screen = observation.view.project(moved.position).screen;
        if let Some(nearest) = grid.nearest(screen, MAX_SEARCH_RADIUS) {
            agreements[nearest.path] += nearest.direction.dot(sample.direction);
        }
    }
    for (path, agreement) in paths.iter_mut().zip(agreements) {
        if agreement < 0.0 {
            path.reverse();
        }
    }
}

/// A sample on this frame's pose of the mesh, in the mesh's space.
struct MovedSample {
    position: Vec3,
    /// The ray to the previous frame's eye, deformed along with the surface.
    to_previous_eye: Vec3,
}

/// Moves a sample, and its ray to the eye, from the previous pose to `mesh`.
///
/// By equation B.12 a contour moves by n·δc + v·δn − n·δp: the eye's motion, less the motion and
/// the rotation of the surface at that point. Deforming the old ray with the surface removes those
/// two, so its difference from the new ray is the motion that moves the contour.
fn move_with_surface(
    sample: &PatternSample,
    previous: &CoherenceState,
    mesh: &Arc<Mesh>,
) -> MovedSample {
    let to_eye = previous.view.vector_to_eye(sample.position);
    let is_other_mesh = mesh.id != previous.mesh.id;
    if is_other_mesh || Arc::ptr_eq(mesh, &previous.mesh) {
        return MovedSample {
            position: sample.position + (previous.mesh.drift - mesh.drift).as_vec3(),
            to_previous_eye: to_eye,
        };
    }
    let point = previous.mesh.locate(sample.site, sample.position);
    MovedSample {
        position: mesh.position(point),
        to_previous_eye: mesh.deformation_since(&previous.mesh, point) * to_eye,
    }
}

/// The unit normal of the epipolar plane, which holds the rays from a point to both eye positions.
fn epipolar_normal(to_previous_eye: Vec3, to_eye: Vec3) -> Option<Vec3> {
    let normal = to_eye.cross(to_eye - to_previous_eye);
    (normal.length() > MIN_PARALLAX * to_eye.length_squared()).then(|| normal.normalize())
}

/// A search around one point on screen, for segments that run roughly in one direction.
struct SegmentSearch<'a> {
    grid: &'a SegmentGrid<'a>,
    screen: Vec2,
    direction: Vec2,
}

impl SegmentSearch<'_> {
    fn candidates(&self, radius: f32) -> impl Iterator<Item = SegmentMatch> {
        self.grid
            .near(self.screen, radius)
            .filter(|nearby| nearby.direction.dot(self.direction) > MIN_DIRECTION_COSINE)
    }

    /// The closest point within `radius` (equation 4.3).
    fn closest(&self, radius: f32) -> Option<SegmentMatch> {
        let runs_along = |direction: Vec2| direction.dot(self.direction) > MIN_DIRECTION_COSINE;
        self.grid.nearest_where(self.screen, radius, runs_along)
    }

    /// Steps along `direction` until it meets a path, and returns the closest point of that path.
    fn march(&self, direction: Vec2) -> Option<SegmentMatch> {
        for step in 0..=(MAX_SEARCH_RADIUS / MARCH_STEP) as usize {
            let distance = MARCH_STEP * step as f32;
            let ahead = SegmentSearch {
                screen: self.screen + distance * direction,
                ..*self
            };
            if let Some(hit) = ahead.closest(MARCH_STEP) {
                let candidates = self.candidates(distance + MARCH_STEP);
                return nearest_of(candidates.filter(|nearby| nearby.path == hit.path));
            }
        }
        None
    }

    /// The closest point where a path crosses the plane through `origin` with `normal`.
    fn plane_crossing(&self, origin: Vec3, normal: Vec3, radius: f32) -> Option<SegmentMatch> {
        // Dividing by the size of a point makes the height linear in screen space.
        let height = |point: PathPoint| normal.dot(point.position - origin) / point.point_size;
        let crossing = |nearby: SegmentMatch| {
            let path = self.grid.path(nearby.path);
            let i = nearby.segment;
            let start = path.points[i];
            let end = path.points[i + 1];
            let start_height = height(start);
            let fraction = start_height / (start_height - height(end));
            if !(0.0..=1.0).contains(&fraction) {
                return None;
            }
            let screen = start.screen.lerp(end.screen, fraction);
            let distance = screen.distance(self.screen);
            (distance <= radius).then(|| SegmentMatch {
                s: path.arc[i] + fraction * (path.arc[i + 1] - path.arc[i]),
                distance,
                ..nearby
            })
        };
        nearest_of(self.candidates(radius).filter_map(crossing))
    }
}

fn nearest_of(candidates: impl Iterator<Item = SegmentMatch>) -> Option<SegmentMatch> {
    candidates.min_by(|a, b| a.distance.total_cmp(&b.distance))
}
