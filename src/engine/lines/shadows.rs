//! The outlines of cast shadows: the lines that a light sees, carried on to what lies behind them.

use glam::{Affine3A, Vec3, Vec4, Vec4Swizzles};
use rayon::prelude::*;

use super::curve::{Curve, Lie};
use super::visibility::passes_within;
use super::{LineKind, Occluders, Path, Query};
use crate::engine::camera::Eye;
use crate::engine::mesh::Site;

/// Points between rays, in the light's view.
const STEP: f32 = 4.0;
/// Two hits are on one line if they lie within so many steps. Others are looked at more closely...
const FARTHEST_STEPS: f32 = 2.5;
/// ...by at most this many halvings.
const HALVINGS: u32 = 4;
/// A ray from a contour grazes its own mesh for about this many radii.
const OWN_SKIP: f32 = 0.12;

/// An outline fades in between these cosines to the light, on another object and on the one that casts it.
/// A bumpy surface has many small shadows where the light grazes it, and they come and go.
const GRAZING: [[f32; 2]; 2] = [[0.0, 0.1], [0.3, 0.5]];

#[derive(Clone, Copy)]
struct Hit {
    object: usize,
    /// In that object's own space.
    point: (Vec3, Site),
    in_scene: Vec3,
    strength: f32,
}

struct Caster<'a> {
    occluders: &'a Occluders,
    mesh_from_scene: &'a [Affine3A],
    object: usize,
    source: Vec4,
}

/// For each object, the outlines that fall on it. A source is a place or, with w = 0, a direction.
pub fn outlines(occluders: &Occluders, sources: &[Vec4]) -> Vec<Vec<Curve>> {
    let mesh_from_scene: Vec<Affine3A> = occluders
        .objects
        .iter()
        .map(|posed| posed.scene_from_mesh.inverse())
        .collect();
    let views = sources
        .iter()
        .flat_map(|&source| Eye::of_light(source, occluders.sphere()));
    let jobs: Vec<(Eye, usize)> = views
        .flat_map(|eye| (0..mesh_from_scene.len()).map(move |object| (eye, object)))
        .collect();
    let cast = |&(eye, object): &(Eye, usize)| {
        let caster = Caster {
            occluders,
            mesh_from_scene: &mesh_from_scene,
            object,
            source: eye.focus(),
        };
        let seen =
            |kind: LineKind| super::find(occluders, &eye, Query::plain(object, kind)).visible;
        let paths = [LineKind::Silhouette, LineKind::Border]
            .into_iter()
            .flat_map(seen);
        paths
            .flat_map(|path| caster.runs(&path))
            .collect::<Vec<_>>()
    };
    let mut outlines = vec![Vec::new(); mesh_from_scene.len()];
    for run in jobs
        .par_iter()
        .flat_map_iter(cast)
        .collect::<Vec<Vec<Hit>>>()
    {
        let (points, strengths) = run.iter().map(|hit| (hit.point, hit.strength)).unzip();
        outlines[run[0].object].extend(
            Curve {
                points,
                strengths,
                closed: false,
                lie: Lie::Flat,
            }
            .strong_parts(),
        );
    }
    outlines
}

impl Caster<'_> {
    /// The unbroken runs of the shadow of `path`. Each has at least two hits.
    fn runs(&self, path: &Path) -> Vec<Vec<Hit>> {
        let stops = (0..)
            .map(|step| step as f32 * STEP)
            .take_while(|&s| s < path.length());
        let mut stops: Vec<f32> = stops.chain(path.arc.iter().copied()).collect();
        stops.sort_by(f32::total_cmp);
        let hits: Vec<(f32, Option<Hit>)> =
            stops.into_iter().map(|s| (s, self.hit(path, s))).collect();
        let mut runs = vec![Vec::from_iter(hits[0].1)];
        hits.windows(2)
            .for_each(|pair| self.follow(path, [pair[0], pair[1]], HALVINGS, &mut runs));
        runs.retain(|run| run.len() > 1);
        runs
    }

    /// Adds what comes after the first of two hits, up to the second.
    fn follow(
        &self,
        path: &Path,
        [from, to]: [(f32, Option<Hit>); 2],
        halvings: u32,
        runs: &mut Vec<Vec<Hit>>,
    ) {
        let reach = |hit: Hit| {
            let point = path.at(to.0);
            let at = self.occluders.objects[self.object]
                .scene_from_mesh
                .transform_point3(point.position);
            let spread = self.away(hit.in_scene).length() / self.away(at).length();
            FARTHEST_STEPS * STEP * point.point_size * spread
        };
        match (from.1, to.1) {
            (None, None) => {}
            (Some(a), Some(b))
                if a.object == b.object && a.in_scene.distance(b.in_scene) < reach(b) =>
            {
                runs.last_mut().into_iter().for_each(|run| run.push(b));
            }
            _ if halvings == 0 => runs.push(Vec::from_iter(to.1)),
            _ => {
                let middle = (from.0.midpoint(to.0), self.hit(path, from.0.midpoint(to.0)));
                self.follow(path, [from, middle], halvings - 1, runs);
                self.follow(path, [middle, to], halvings - 1, runs);
            }
        }
    }

    fn away(&self, position: Vec3) -> Vec3 {
        self.source.w * position - self.source.xyz()
    }

    fn hit(&self, path: &Path, s: f32) -> Option<Hit> {
        let own = &self.occluders.objects[self.object];
        let origin = own.scene_from_mesh.transform_point3(path.at(s).position);
        let direction = self.away(origin).normalize_or_zero();
        let on = |(object, &(centre, radius)): (usize, &(Vec3, f32))| {
            let map = passes_within(origin - centre, direction, f32::MAX, radius)
                .then(|| self.mesh_from_scene[object])?;
            let (start, step) = (
                map.transform_point3(origin),
                map.transform_vector3(direction),
            );
            let skip = if object == self.object {
                OWN_SKIP * own.rest_radius()
            } else {
                0.0
            };
            let posed = &self.occluders.objects[object];
            let (face, t) = posed.mesh.first_hit(start, step, skip)?;
            let point = (start + t * step, Site::Face(face));
            let normal = (posed.scene_from_normal()
                * posed.mesh.normal_at(posed.mesh.locate(point.1, point.0)))
            .normalize_or_zero();
            let [from, to] = GRAZING[usize::from(object == self.object)];
            let strength = ((normal.dot(direction).abs() - from) / (to - from))
                .min(t / skip - 1.0)
                .min(1.0);
            Some((
                t,
                Hit {
                    object,
                    point,
                    in_scene: origin + t * direction,
                    strength,
                },
            ))
        };
        let hits = self.occluders.spheres.iter().enumerate().filter_map(on);
        hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, hit)| hit)
    }
}
