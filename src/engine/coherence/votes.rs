//! Propagation (§4.4.3): each sample finds its place on the new paths, and votes there.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::samples::Sample;
use super::{LineObservation, Track};
use crate::engine::lines::{Nearby, Path, SegmentGrid};
use crate::engine::look::{Coherence, LineKind, Propagation};
use crate::engine::mesh::Mesh;

/// Searches widen in these steps, in points. Nearly all succeed in the first.
const SEARCH_REACHES: [f32; 2] = [2.0, 12.0];
/// A sample on a crease or border stays put: its line is within this many points, or hidden.
const STATIC_REACH: f32 = 0.5;
/// The new line must run the way the old one did, by this cosine.
pub const LEAST_AGREEMENT: f32 = 0.3;
/// Near a frontier point the epipolar plane runs along the contour, and their crossing is mostly
/// noise. It is trusted up to this many times the distance of the closest point.
const EPIPOLAR_TRUST: f32 = 4.0;
/// The plane is undefined where the eye moves across the ray by less than this angle, in radians.
const LEAST_PARALLAX: f32 = 1e-5;
const SAMPLES_PER_TASK: usize = 128;

/// An accelerated search looks this far around each place, in points: a pixel of the thesis's.
const PIXEL: f32 = 1.5;

#[derive(Clone, Copy, Debug)]
pub struct Vote {
    /// The place on the new path.
    pub s: f32,
    pub t: f64,
    pub sample: Sample,
    /// The sample's index in the last frame.
    pub voter: usize,
    /// From where the sample came down, in points.
    pub distance: f32,
}

impl Vote {
    /// The pattern at `s`: as it was for as far as this vote reaches, and at `rate` from there.
    pub fn extended_to(&self, s: f32, rate: f64) -> f64 {
        let known = (s - self.s).clamp(-self.sample.reach, self.sample.reach);
        self.t + self.sample.slope * f64::from(known) + rate * f64::from(s - self.s - known)
    }
}

/// One frame's search for the places of the last frame's samples.
pub struct Poll<'a> {
    previous: &'a Track,
    sighting: &'a LineObservation<'a>,
    weights: &'a Coherence,
    pub grid: SegmentGrid<'a>,
    path_count: usize,
}

impl<'a> Poll<'a> {
    pub fn new(
        previous: &'a Track,
        paths: impl ExactSizeIterator<Item = &'a Path>,
        sighting: &'a LineObservation,
        weights: &'a Coherence,
    ) -> Self {
        Self {
            path_count: paths.len(),
            grid: SegmentGrid::new(paths),
            previous,
            sighting,
            weights,
        }
    }

    /// The votes for each path.
    pub fn cast(&self) -> Vec<Vec<Vote>> {
        let vote = |(voter, sample): (usize, &Sample)| {
            let Nearby {
                path, s, distance, ..
            } = self.search(sample)?;
            Some((
                path,
                Vote {
                    s,
                    t: sample.t,
                    sample: *sample,
                    voter,
                    distance,
                },
            ))
        };
        let cast: Vec<Option<(usize, Vote)>> = self
            .previous
            .samples
            .par_iter()
            .enumerate()
            .with_min_len(SAMPLES_PER_TASK)
            .map(vote)
            .collect();
        let mut votes = vec![Vec::new(); self.path_count];
        cast.into_iter()
            .flatten()
            .for_each(|(path, vote)| votes[path].push(vote));
        votes
    }

    /// Where a sample comes down in the new picture, unless that is behind the eye.
    pub fn landing(&self, sample: &Sample) -> Option<Vec2> {
        self.seen(carried(sample, self.previous, self.sighting.mesh).0)
    }

    fn seen(&self, position: Vec3) -> Option<Vec2> {
        Some(self.sighting.view.project(position))
            .filter(|seen| seen.depth > 0.0)
            .map(|seen| seen.screen)
    }

    /// How far a sample looks for its line, in points.
    pub fn reach(&self) -> f32 {
        if self.sighting.kind.is_static() {
            STATIC_REACH
        } else {
            SEARCH_REACHES[1]
        }
    }

    fn search(&self, sample: &Sample) -> Option<Nearby> {
        let (
            LineObservation {
                mesh, view, kind, ..
            },
            weights,
        ) = (self.sighting, self.weights);
        let (position, to_eye_before) = carried(sample, self.previous, mesh);
        let search = Search {
            grid: &self.grid,
            screen: self.seen(position)?,
            heading: sample.heading,
        };
        let plane = epipolar_normal(to_eye_before, view.way_to_eye(position)).filter(|_| {
            *kind == LineKind::Silhouette && weights.propagate == Propagation::Epipolar
        });
        let closest = match kind {
            _ if kind.is_static() => search.closest(STATIC_REACH),
            LineKind::Silhouette if weights.accelerated => {
                search.closest_along(self.way_out(sample, position, plane.map(|_| to_eye_before)))
            }
            _ => SEARCH_REACHES
                .iter()
                .find_map(|&reach| search.closest(reach)),
        }?;
        let reach = (EPIPOLAR_TRUST * closest.distance).min(SEARCH_REACHES[1]);
        Some(
            plane
                .and_then(|normal| search.crossing(position, normal, reach))
                .unwrap_or(closest),
        )
    }

    /// The direction of an accelerated search: the image of the normal or, with the old ray, the
    /// epipolar line. Of that line's two ways, equation 4.7 comes to the one that leads outwards.
    fn way_out(&self, sample: &Sample, position: Vec3, old_ray: Option<Vec3>) -> Vec2 {
        /// In radii: short enough to stay before the eye.
        const ALONG_RAY: f32 = 0.1;
        let outwards = self.sighting.view.handedness * sample.heading.perp();
        let line = old_ray.and_then(|ray| {
            (self.seen(position + ALONG_RAY * ray.normalize())? - self.seen(position)?)
                .try_normalize()
        });
        line.map_or(outwards, |line| line * line.dot(outwards).signum())
    }
}

/// Turns the paths of a line that has no direction of its own to run as the last frame's did.
pub fn orient(previous: &Track, paths: &mut [Path], sighting: &LineObservation) {
    let (grid, mut agreements) = (SegmentGrid::new(&*paths), vec![0.0; paths.len()]);
    for sample in &previous.samples {
        let screen = sighting
            .view
            .project(carried(sample, previous, sighting.mesh).0)
            .screen;
        if let Some(nearest) = grid.nearest(screen, SEARCH_REACHES[1]) {
            agreements[nearest.path] += nearest.direction.dot(sample.heading);
        }
    }
    paths
        .iter_mut()
        .zip(agreements)
        .filter(|(_, agreement)| *agreement < 0.0)
        .for_each(|(path, _)| path.reverse());
}

/// Where the surface has taken a sample, and the way to the last frame's eye from there.
///
/// Equation B.12 has the contour move by n·δc + v·δn − n·δp: the eye's motion, less the motion and
/// the turn of the surface at that point. So the old ray to the eye goes along with the surface, and
/// what is left between it and the new ray is the motion that counts.
fn carried(sample: &Sample, previous: &Track, mesh: &Arc<Mesh>) -> (Vec3, Vec3) {
    let before = previous.mesh.position(sample.point);
    let to_eye = previous.view.way_to_eye(before);
    if mesh.id != previous.mesh.id || Arc::ptr_eq(mesh, &previous.mesh) {
        return (before, to_eye);
    }
    (
        mesh.position(sample.point),
        mesh.deformation_since(&previous.mesh, sample.point) * to_eye,
    )
}

/// The normal of the plane that holds the rays from a point to both places of the eye.
fn epipolar_normal(before: Vec3, now: Vec3) -> Option<Vec3> {
    let normal = now.cross(now - before);
    (normal.length() > LEAST_PARALLAX * now.length_squared()).then(|| normal.normalize())
}

struct Search<'a> {
    grid: &'a SegmentGrid<'a>,
    screen: Vec2,
    heading: Vec2,
}

impl Search<'_> {
    fn candidates(&self, reach: f32) -> impl Iterator<Item = Nearby> {
        self.grid
            .near(self.screen, reach)
            .filter(|nearby| nearby.direction.dot(self.heading) > LEAST_AGREEMENT)
    }

    /// Equation 4.3.
    fn closest(&self, reach: f32) -> Option<Nearby> {
        self.candidates(reach)
            .min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// The closest place on the first line that is met by stepping along `way`.
    fn closest_along(&self, way: Vec2) -> Option<Nearby> {
        let met = (0..=(SEARCH_REACHES[1] / PIXEL) as usize).find_map(|step| {
            let walked = PIXEL * step as f32;
            Some((
                walked,
                Search {
                    screen: self.screen + walked * way,
                    ..*self
                }
                .closest(PIXEL)?
                .path,
            ))
        });
        let (walked, path) = met?;
        self.candidates(walked + PIXEL)
            .filter(|it| it.path == path)
            .min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// The closest place where a path passes through the plane at `position` with `normal`.
    fn crossing(&self, position: Vec3, normal: Vec3, reach: f32) -> Option<Nearby> {
        let cross = |nearby: Nearby| {
            let (path, i) = (self.grid.path(nearby.path), nearby.segment);
            let (a, b) = (path.points[i], path.points[i + 1]);
            // Divided by the size of a point, the height over the plane varies evenly across the screen.
            let [here, there] =
                [a, b].map(|point| normal.dot(point.position - position) / point.point_size);
            let share = Some(here / (here - there)).filter(|share| (0.0..=1.0).contains(share))?;
            let distance = a.screen.lerp(b.screen, share).distance(self.screen);
            (distance <= reach).then(|| Nearby {
                s: path.arc[i] + share * (path.arc[i + 1] - path.arc[i]),
                distance,
                ..nearby
            })
        };
        self.candidates(reach)
            .filter_map(cross)
            .min_by(|a, b| a.distance.total_cmp(&b.distance))
    }
}
