//! The outlines of cast shadows.
//!
//! A shadow's outline is the projection of the silhouettes and borders that the light sees. They
//! are found with the light as the eye, and rays carry samples of them on to the surfaces behind.
//! Each of the light's views gives the outlines that no finer view holds, so they are as exact on
//! screen in a large scene as in a small one.

use glam::{Affine3A, Vec3, Vec4, Vec4Swizzles};
use rayon::prelude::*;

use super::curve::{FoldKind, MeshCurve};
use super::{LineQuery, Path};
use crate::engine::camera::Eye;
use crate::engine::lighting::shadow_views::{self, LightViews, ShadowAudience, ShadowRegion};
use crate::engine::look::LineKind;
use crate::engine::mesh::MeshPrimitive;
use crate::engine::scene::Occluders;

/// The distance between rays, in points of the light's view.
const RAY_SPACING: f32 = 4.0;
/// Two hits are on one outline if they lie within this many ray spacings.
const MAX_GAP_SPACINGS: f32 = 2.5;
/// The interval between two rays that are not on one outline is bisected at most this many times.
const MAX_BISECTIONS: u32 = 4;
/// A ray from a contour grazes its own mesh for about this many radii, and ignores it there. The
/// radius is that of the mesh or, if that is smaller, of what the light's view holds.
const SELF_SKIP: f32 = 0.12;
/// An outline on another object fades in between these cosines of the angle to the light.
const FADE_COSINES: [f32; 2] = [0.0, 0.1];
/// The same cosines for an outline on the object that casts it. A bumpy surface has many small
/// shadows where the light grazes it, and they come and go.
const SELF_FADE_COSINES: [f32; 2] = [0.3, 0.5];

/// The point where a ray from the light, having passed a contour, meets a surface.
#[derive(Clone, Copy)]
struct ShadowHit {
    /// The index of the object that receives the shadow.
    receiver: usize,
    /// The position in the receiver's mesh space.
    position: Vec3,
    site: MeshPrimitive,
    scene_position: Vec3,
    /// The distance along the ray.
    t: f32,
    strength: f32,
}

/// The result of the ray through the arc length `s` of a path.
#[derive(Clone, Copy)]
struct ShadowSample {
    s: f32,
    hit: Option<ShadowHit>,
}

/// One object that casts a shadow from one light.
struct ShadowCaster<'a> {
    occluders: &'a Occluders,
    /// The inverse transform of each occluder.
    mesh_from_scene: &'a [Affine3A],
    object: usize,
    light: Vec4,
    view: &'a OutlineView,
}

/// One of a light's views, and the part of the scene in which its outlines are used.
struct OutlineView {
    eye: Eye,
    /// `None` for a view of the whole scene.
    region: Option<ShadowRegion>,
    /// The regions of the light's finer views.
    finer: Vec<ShadowRegion>,
}

impl OutlineView {
    fn all_of(views: LightViews) -> Vec<Self> {
        let regions: Vec<ShadowRegion> = views.cascades.iter().map(|&(region, _)| region).collect();
        let cascades = views.cascades.iter().enumerate();
        let cascades = cascades.map(|(index, &(region, eye))| Self {
            eye,
            region: Some(region),
            finer: regions[..index].to_vec(),
        });
        let whole = views.whole.iter().map(|&eye| Self {
            eye,
            region: None,
            finer: regions.clone(),
        });
        cascades.chain(whole).collect()
    }

    fn is_used_at(&self, position: Vec3) -> bool {
        let holds = |region: &ShadowRegion| region.weight(position) > 0.0;
        self.region.as_ref().is_none_or(holds) && !self.finer.iter().any(holds)
    }
}

/// For each object, the shadow outlines that fall on it. Each of `lights` is a position or, with
/// w = 0, a direction.
pub fn outlines(
    occluders: &Occluders,
    lights: &[Vec4],
    audience: ShadowAudience,
) -> Vec<Vec<MeshCurve>> {
    let object_count = occluders.objects.len();
    let mesh_from_scene: Vec<Affine3A> = occluders
        .objects
        .iter()
        .map(|posed| posed.scene_from_mesh.inverse())
        .collect();
    let regions = shadow_views::regions(audience, occluders);
    let views: Vec<OutlineView> = lights
        .iter()
        .flat_map(|&light| OutlineView::all_of(LightViews::new(light, &regions, occluders)))
        .collect();
    let mut jobs: Vec<(&OutlineView, usize)> = Vec::new();
    for view in &views {
        jobs.extend((0..object_count).map(|object| (view, object)));
    }

    let cast_shadow = |&(view, object): &(&OutlineView, usize)| {
        let eye = view.eye;
        let caster = ShadowCaster {
            occluders,
            mesh_from_scene: &mesh_from_scene,
            object,
            light: eye.centre_of_projection(),
            view,
        };
        let mut runs = Vec::new();
        for kind in [LineKind::Silhouette, LineKind::Border, LineKind::Section] {
            // Glass casts no shadow.
            let query = LineQuery {
                glass_strength: 0.0,
                ..LineQuery::plain(object, kind)
            };
            for path in super::find(occluders, &eye, query).visible {
                runs.extend(caster.project(&path));
            }
        }
        runs
    };
    let runs: Vec<Vec<ShadowHit>> = jobs.par_iter().flat_map_iter(cast_shadow).collect();

    let mut outlines = vec![Vec::new(); object_count];
    for run in runs {
        let curve = MeshCurve {
            points: run.iter().map(|hit| (hit.position, hit.site)).collect(),
            strengths: run.iter().map(|hit| hit.strength).collect(),
            closed: false,
            fold: FoldKind::Flat,
        };
        outlines[run[0].receiver].extend(curve.positive_parts());
    }
    outlines
}

impl ShadowCaster<'_> {
    /// The shadow of `path`, as unbroken runs. Each has at least two hits, all on one receiver.
    fn project(&self, path: &Path) -> Vec<Vec<ShadowHit>> {
        // Rays go through every vertex, and at even steps between.
        let mut arc_lengths: Vec<f32> = (0..)
            .map(|step| step as f32 * RAY_SPACING)
            .take_while(|&s| s < path.length())
            .collect();
        arc_lengths.extend(&path.arc);
        arc_lengths.sort_by(f32::total_cmp);
        let samples: Vec<ShadowSample> = arc_lengths
            .into_iter()
            .map(|s| self.sample(path, s))
            .collect();

        let mut runs = vec![Vec::from_iter(samples[0].hit)];
        for pair in samples.windows(2) {
            self.extend_runs(path, [pair[0], pair[1]], MAX_BISECTIONS, &mut runs);
        }
        runs.retain(|run| run.len() > 1);
        runs
    }

    /// Adds the hits after `from`, up to and including `to`. Where the shadow jumps between them,
    /// bisection locates the jump, and a new run starts.
    fn extend_runs(
        &self,
        path: &Path,
        [from, to]: [ShadowSample; 2],
        bisections_left: u32,
        runs: &mut Vec<Vec<ShadowHit>>,
    ) {
        let is_continuous = |a: ShadowHit, b: ShadowHit| {
            a.receiver == b.receiver
                && a.scene_position.distance(b.scene_position) < self.max_gap(path, to.s, b)
        };
        match (from.hit, to.hit) {
            (None, None) => {}
            (Some(a), Some(b)) if is_continuous(a, b) => {
                if let Some(run) = runs.last_mut() {
                    run.push(b);
                }
            }
            _ if bisections_left == 0 => runs.push(Vec::from_iter(to.hit)),
            _ => {
                let middle = self.sample(path, from.s.midpoint(to.s));
                self.extend_runs(path, [from, middle], bisections_left - 1, runs);
                self.extend_runs(path, [middle, to], bisections_left - 1, runs);
            }
        }
    }

    /// How far `hit`, the shadow of the point at `s`, may lie from the previous hit of its run.
    fn max_gap(&self, path: &Path, s: f32, hit: ShadowHit) -> f32 {
        let point = path.at(s);
        let on_caster = self.scene_position(point.position);
        // Rays from a point light diverge on their way to the receiver.
        let magnification = self.away_from_light(hit.scene_position).length()
            / self.away_from_light(on_caster).length();
        MAX_GAP_SPACINGS * RAY_SPACING * point.point_size * magnification
    }

    fn scene_position(&self, on_caster: Vec3) -> Vec3 {
        self.occluders.objects[self.object]
            .scene_from_mesh
            .transform_point3(on_caster)
    }

    fn away_from_light(&self, position: Vec3) -> Vec3 {
        self.light.w * position - self.light.xyz()
    }

    /// Casts a ray away from the light from the point at `s`, and keeps the nearest hit.
    fn sample(&self, path: &Path, s: f32) -> ShadowSample {
        let origin = self.scene_position(path.at(s).position);
        let direction = self.away_from_light(origin).normalize_or_zero();
        let mut nearest: Option<ShadowHit> = None;
        let mut visit = |receiver: usize| {
            // The receiver breaks ties, so that the order of the visits does not matter.
            if let Some(hit) = self.intersect(receiver, origin, direction)
                && nearest.is_none_or(|known| (hit.t, receiver) < (known.t, known.receiver))
            {
                nearest = Some(hit);
            }
            false
        };
        self.occluders
            .bvh
            .any_near_ray(origin, direction, &mut visit);
        let hit = nearest.filter(|hit| self.view.is_used_at(hit.scene_position));
        ShadowSample { s, hit }
    }

    /// The first hit on one object of a ray that is given in scene space.
    fn intersect(&self, receiver: usize, origin: Vec3, direction: Vec3) -> Option<ShadowHit> {
        let posed = &self.occluders.objects[receiver];
        let local_origin = self.mesh_from_scene[receiver].transform_point3(origin);
        let local_direction = self.mesh_from_scene[receiver].transform_vector3(direction);
        let is_self = receiver == self.object;
        let min_t = if is_self {
            let view_radius = self.view.region.map_or(f32::MAX, |region| region.radius);
            SELF_SKIP * posed.rest_radius().min(view_radius)
        } else {
            0.0
        };
        let stops_light = |face, t| t > min_t && posed.hides(face, -local_direction);
        let (face, t) = posed
            .mesh
            .closest_hit_where(local_origin, local_direction, stops_light)?;

        let position = local_origin + t * local_direction;
        let site = MeshPrimitive::Face(face);
        let local_normal = posed.mesh.normal_at(posed.mesh.locate(site, position));
        let normal = (posed.scene_from_normal() * local_normal).normalize_or_zero();

        let [fade_start, fade_end] = if is_self {
            SELF_FADE_COSINES
        } else {
            FADE_COSINES
        };
        let angle_fade = (normal.dot(direction).abs() - fade_start) / (fade_end - fade_start);
        // A self-shadow fades in between one and two times the skipped distance. On another object
        // this term is infinite, and has no effect.
        let distance_fade = t / min_t - 1.0;
        Some(ShadowHit {
            receiver,
            position,
            site,
            scene_position: origin + t * direction,
            t,
            strength: angle_fade.min(distance_fade).min(1.0),
        })
    }
}
