//! The views from which a light sees the scene, for shadow maps and the outlines of shadows.
//!
//! One view holds the whole scene, or six do for a light among the objects. Where the camera is
//! close to a large scene, *cascades* add finer views of spheres along its line of sight.
//!
//! Shadows do not shimmer as the camera moves, because the texels stay in place: the spheres' radii
//! are powers of three in the world's units, and their views move by whole texels.

use glam::{Affine3A, Mat3, Quat, Vec2, Vec3, Vec4, Vec4Swizzles};

use crate::engine::camera::{Eye, HEIGHT_POINTS, MIN_NEAR};
use crate::engine::scene::{OccluderSphere, Occluders, PosedMesh};

/// The side of a shadow map, in texels. Each face of a cubemap has half of it.
pub const RESOLUTION: u32 = 1280;
/// The most cascades of one light. `lighting.wgsl` has room for these and a cubemap.
pub const MAX_CASCADES: usize = 6;
/// A cascade fades into the next from this fraction of its radius on, as in `lighting.wgsl`.
pub const CASCADE_CORE: f32 = 0.85;

const RADIUS_RATIO: f32 = 3.0;
/// Past this many of the finest cascades, every other one is left out. Far shadows matter less.
const CLOSE_CASCADES: usize = 3;
/// A cascade is only worth its cost if its radius is below this fraction of the scene's.
const MAX_RADIUS_FRACTION: f32 = 0.6;
/// A smaller cascade, in scene radii, would have texels that an `f32` cannot tell apart.
const MIN_RADIUS: f32 = 2e-5;
/// The room around a cascade's sphere in its view, for the bias, the filter and the snapping.
const VIEW_MARGIN: f32 = 1.01;

/// The camera for which shadows are drawn.
#[derive(Clone, Copy)]
pub struct ShadowAudience<'a> {
    pub eye: &'a Eye,
    /// The point that the camera is aimed at.
    pub target: Vec3,
    /// The length in the world of one unit of the scene.
    pub world_scale: f64,
}

/// A sphere of the scene that gets a finer shadow map.
#[derive(Clone, Copy)]
pub struct ShadowRegion {
    pub centre: Vec3,
    /// The radius within which the map is used.
    pub radius: f32,
    /// The radius that the map holds, which is no smaller.
    mapped_radius: f32,
}

impl ShadowRegion {
    /// How much the region's map counts at `position`, from 0 to 1.
    pub fn weight(&self, position: Vec3) -> f32 {
        let outward = position.distance(self.centre) / self.radius;
        ((1.0 - outward) / (1.0 - CASCADE_CORE)).clamp(0.0, 1.0)
    }
}

/// The regions that need cascades, from the finest. They are the same for every light.
pub fn regions(audience: ShadowAudience, occluders: &Occluders) -> Vec<ShadowRegion> {
    let eye = audience.eye;
    let (_, scene_radius) = occluders.bounding_sphere();
    let largest = f64::from(MAX_RADIUS_FRACTION * scene_radius) * audience.world_scale;
    let first_exponent = largest.log(RADIUS_RATIO.into()).floor() as i32;
    let view = eye.object_view(Affine3A::IDENTITY);
    let holds_surface = |region: &ShadowRegion| {
        let sphere = OccluderSphere {
            centre: region.centre,
            radius: region.radius,
        };
        let mut objects = occluders.objects.iter().zip(&occluders.spheres);
        objects.any(|(posed, bounds)| {
            bounds.overlaps(sphere)
                && view.may_see(bounds.centre, bounds.radius)
                && may_reach_into(posed, sphere)
        })
    };

    let mut regions = Vec::new();
    for exponent in (i32::MIN..=first_exponent).rev() {
        let radius = (f64::from(RADIUS_RATIO).powi(exponent) / audience.world_scale) as f32;
        if !(MIN_RADIUS..f32::INFINITY).contains(&radius) {
            break;
        }
        let candidates = [before_eye(eye, radius), around_target(audience, radius)];
        let useful = candidates.into_iter().flatten().filter(holds_surface);
        regions.extend(useful.map(|region| (exponent, region)));
    }
    let from_finest = regions.into_iter().rev().enumerate();
    from_finest
        .filter(|(index, (exponent, _))| *index < CLOSE_CASCADES || exponent % 2 == 0)
        .map(|(_, (_, region))| region)
        .collect()
}

/// The sphere of this radius that holds the view from the eye out to as far as it can.
fn before_eye(eye: &Eye, radius: f32) -> Option<ShadowRegion> {
    if eye.is_orthographic() {
        return None;
    }
    let mut centre = eye.position();
    if eye.wide_projection.is_none() {
        let direction = |screen: Vec2| eye.ray_through(screen)[1].normalize();
        let axis = direction(eye.extent / 2.0);
        let cosine = axis.dot(direction(Vec2::ZERO));
        // The smallest sphere around a cone has the apex on it, until the cone is wider than 90°.
        let cotangent = cosine / (1.0 - cosine * cosine).max(f32::EPSILON).sqrt();
        centre += axis * CASCADE_CORE * radius * cotangent.clamp(0.0, 1.0);
    }
    Some(ShadowRegion {
        centre,
        radius,
        mapped_radius: radius,
    })
}

/// A sphere around the target, for a long lens or an orthographic view. Those see so narrow a
/// beam that a sphere which holds the eye too is mostly wasted.
fn around_target(audience: ShadowAudience, radius: f32) -> Option<ShadowRegion> {
    /// A sphere is not used if its radius is over this fraction of its distance from the eye.
    const MAX_ANGULAR_RADIUS: f32 = 0.25;
    let eye = audience.eye;
    if eye.wide_projection.is_some() {
        return None;
    }
    let distance = eye.position().distance(audience.target);
    let view_radius = eye.point_size(distance) * eye.extent.length() / 2.0;
    // The part that is used shrinks to nothing before the sphere is dropped, so that no zoom pops.
    let mut used = (4.0 * radius / view_radius - 1.0).min(1.0);
    if !eye.is_orthographic() {
        used = used.min(MAX_ANGULAR_RADIUS * distance / radius - 1.0);
    }
    (used > 0.0).then_some(ShadowRegion {
        centre: audience.target,
        radius: used * radius,
        mapped_radius: radius,
    })
}

/// Whether a face of `posed` may be inside a sphere: both its box and its plane reach in.
fn may_reach_into(posed: &PosedMesh, sphere: OccluderSphere) -> bool {
    let mesh_from_scene = posed.scene_from_mesh.inverse();
    let centre = mesh_from_scene.transform_point3(sphere.centre);
    let rows = Mat3::from(mesh_from_scene.matrix3).transpose();
    let half_size = sphere.radius * Vec3::from([0, 1, 2].map(|axis| rows.col(axis).length()));
    let bounds = [centre - half_size, centre + half_size];
    posed.mesh.bvh.any_near_box(bounds, &mut |face| {
        let corners = posed.mesh.topology.triangle(face);
        let [a, b, c] = corners.map(|corner| posed.scene_from_mesh.transform_point3(corner));
        let normal = (b - a).cross(c - a).normalize_or_zero();
        normal.dot(sphere.centre - a).abs() < sphere.radius
    })
}

/// All the views of one light. Each is square.
pub struct LightViews {
    /// From the finest.
    pub cascades: Vec<(ShadowRegion, Eye)>,
    /// One view of the whole scene, or a cubemap in the order +X, −X, +Y, −Y, +Z, −Z.
    pub whole: Vec<Eye>,
}

/// The index of the cubemap's face that shows a point, given the direction from it to the light.
pub fn cube_face(to_light: Vec3) -> usize {
    let major_axis = to_light.abs().max_position();
    2 * major_axis + usize::from(to_light[major_axis] > 0.0)
}

/// The rotation of an eye that has `back` behind it.
fn facing_away_from(back: Vec3) -> Quat {
    Quat::from_rotation_arc(Vec3::Z, back.normalize_or(Vec3::Z))
}

impl LightViews {
    /// `source` is the light's position or, with w = 0, the direction to it.
    pub fn new(source: Vec4, regions: &[ShadowRegion], occluders: &Occluders) -> Self {
        let scene = occluders.bounding_sphere();
        let whole = whole_views(source, scene);
        let cascade = |&region: &ShadowRegion| {
            let eye = if source.w == 0.0 {
                parallel_cascade(source.xyz(), region, scene)
            } else {
                let face = cube_face(source.xyz() - region.centre);
                cropped_cascade(&whole[face % whole.len()], region)?
            };
            Some((region, eye))
        };
        Self {
            cascades: regions
                .iter()
                .filter_map(cascade)
                .take(MAX_CASCADES)
                .collect(),
            whole,
        }
    }
}

/// The views that hold all of a sphere.
fn whole_views(source: Vec4, (centre, radius): (Vec3, f32)) -> Vec<Eye> {
    /// Within this many radii of the centre, one view would be too wide.
    const CUBEMAP_RADII: f32 = 1.3;
    /// A little over a right angle, so that a filter near an edge stays inside the face.
    const CUBEMAP_FOV: f32 = 91.0;
    let looking = |position: Vec3, back: Vec3| {
        Affine3A::from_rotation_translation(facing_away_from(back), position)
    };

    if source.w == 0.0 {
        let depth_range = [-2.0 * radius, 2.0 * radius];
        let placement = looking(centre, source.xyz());
        return vec![Eye::orthographic(placement, 2.0 * radius, 1.0, depth_range)];
    }
    let position = source.xyz();
    let distance = position.distance(centre);
    if distance > CUBEMAP_RADII * radius {
        let fov = 2.0 * (radius / distance).asin().to_degrees();
        let near = distance - 1.1 * radius;
        let placement = looking(position, position - centre);
        return vec![Eye::perspective(placement, fov, 1.0, near)];
    }
    let directions = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    directions
        .map(|ahead| Eye::perspective(looking(position, -ahead), CUBEMAP_FOV, 1.0, MIN_NEAR))
        .collect()
}

/// A directional light's view of a region, and of all in the `scene` sphere that can shade it.
fn parallel_cascade(to_light: Vec3, region: ShadowRegion, scene: (Vec3, f32)) -> Eye {
    let rotation = facing_away_from(to_light);
    let half_side = VIEW_MARGIN * region.mapped_radius;
    let texel = 2.0 * half_side / RESOLUTION as f32;
    let snapped = rotation * ((rotation.inverse() * region.centre / texel).round() * texel);
    let placement = Affine3A::from_rotation_translation(rotation, snapped);
    // The far plane is just behind the region, where reversed depth is most precise.
    let (scene_centre, scene_radius) = scene;
    let near = -(snapped.distance(scene_centre) + 2.0 * scene_radius);
    Eye::orthographic(placement, 2.0 * half_side, 1.0, [near, 2.0 * half_side])
}

/// The part of a point light's view that holds a region, enlarged by a power of two. `None` if the
/// light is so close that this gains nothing.
fn cropped_cascade(whole: &Eye, region: ShadowRegion) -> Option<Eye> {
    let centre = whole.object_view(Affine3A::IDENTITY).project(region.centre);
    let radius = VIEW_MARGIN * region.mapped_radius;
    if centre.depth <= radius {
        return None;
    }
    // Perspective stretches a sphere that is off the axis.
    let stretch = whole.position().distance(region.centre) / centre.depth;
    let radius_pt = stretch * radius / whole.point_size(centre.depth - radius);
    let factor = (HEIGHT_POINTS / 2.0 / radius_pt).log2().floor().exp2();
    let texel_pt = HEIGHT_POINTS / RESOLUTION as f32 / factor;
    let snapped = (centre.screen / texel_pt).round() * texel_pt;
    (factor >= 2.0).then(|| whole.magnified(snapped, factor))
}
