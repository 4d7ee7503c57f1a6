//! The shapes of screens, and their intersections with rays, in display space. `screen_geometry.wgsl` has the
//! same intersections for the GPU.

use std::f32::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles, vec2, vec3};

use crate::engine::camera::WideKind;
use crate::engine::mesh::{Mesh, bounding_box};

/// The surface that a picture is projected on. All but the sphere open towards +Z, with their
/// opening centred in the plane z = 0.
#[derive(Clone)]
pub enum ScreenShape {
    Plane,
    Cylinder(CylindricalScreen),
    Mesh(Arc<MeshScreen>),
    /// A dome or a panorama around the origin.
    Sphere(WideKind),
}

/// Part of an upright cylinder of radius 1, seen from inside.
#[derive(Clone, Copy)]
pub struct CylindricalScreen {
    /// Half of the opening's width and height.
    pub half_opening: Vec2,
    /// The z of the cylinder's axis.
    pub axis_z: f32,
    /// Whether this is the conCave, which has a quarter sphere above y = 0 and a floor at y = −1.
    pub is_concave: bool,
}

/// A screen with the shape of a model, scaled to be 2 high, with its front at z = 0.
pub struct MeshScreen {
    pub mesh: Mesh,
    /// The origin of display space, in the mesh's space.
    origin: Vec3,
    /// The length of a screen radius in the mesh's space.
    scale: f32,
    half_width: f32,
    depth: f32,
}

/// The point where a ray meets a screen.
#[derive(Clone, Copy)]
pub struct ScreenHit {
    pub point: Vec3,
    pub normal: Vec3,
}

/// The larger t at which |origin + t·direction| = 1.
fn far_root(origin: Vec3, direction: Vec3) -> Option<f32> {
    let a = direction.length_squared();
    let half_b = origin.dot(direction);
    let discriminant = a - origin.cross(direction).length_squared();
    (discriminant >= 0.0).then(|| (discriminant.sqrt() - half_b) / a)
}

/// Where a ray leaves the unit sphere.
fn exit_unit_sphere(origin: Vec3, direction: Vec3) -> Option<ScreenHit> {
    let point = origin + direction * far_root(origin, direction)?;
    Some(ScreenHit {
        point,
        normal: -point,
    })
}

/// Where a ray crosses the plane z = 0.
fn cross_opening_plane(origin: Vec3, direction: Vec3) -> Vec3 {
    origin - direction * (origin.z / direction.z)
}

impl CylindricalScreen {
    pub const CONCAVE: Self = Self {
        half_opening: Vec2::ONE,
        axis_z: 0.0,
        is_concave: true,
    };

    /// A plain cylinder that spans `aperture` radians, up to a half turn.
    pub fn new(aperture: f32, height: f32) -> Self {
        let (sine, cosine) = (aperture.min(PI) / 2.0).sin_cos();
        Self {
            half_opening: vec2(sine, height / 2.0),
            axis_z: cosine.max(0.0),
            is_concave: false,
        }
    }

    /// Whether a point of the plane z = 0 is in the opening. A plain cylinder is open above and
    /// below.
    fn is_in_opening(&self, Vec3 { x, y, .. }: Vec3) -> bool {
        let is_within_width = x.abs() <= self.half_opening.x;
        if !self.is_concave {
            return is_within_width;
        }
        let is_under_arch = y <= 0.0 || x * x + y * y <= 1.0;
        is_within_width && y >= -1.0 && is_under_arch
    }

    /// Where a ray leaves the infinite cylinder. On the conCave, the height of that point decides
    /// whether the ray meets the sphere or the floor instead.
    fn exit(&self, origin: Vec3, direction: Vec3) -> Option<ScreenHit> {
        const HORIZONTAL: Vec3 = vec3(1.0, 0.0, 1.0);
        let axis = self.axis_z * Vec3::Z;
        let t = far_root((origin - axis) * HORIZONTAL, direction * HORIZONTAL)?;
        let point = origin + direction * t;
        if self.is_concave && point.y >= 0.0 {
            exit_unit_sphere(origin, direction)
        } else if self.is_concave && point.y < -1.0 {
            let on_floor = origin - direction * ((origin.y + 1.0) / direction.y);
            Some(ScreenHit {
                point: on_floor,
                normal: Vec3::Y,
            })
        } else {
            let normal = (axis - point) * HORIZONTAL;
            Some(ScreenHit { point, normal })
        }
    }

    /// Where a ray that comes in through the opening meets the screen.
    fn hit(&self, origin: Vec3, direction: Vec3) -> Option<ScreenHit> {
        let enters =
            direction.z < 0.0 && self.is_in_opening(cross_opening_plane(origin, direction));
        if !enters {
            return None;
        }
        let hit = self.exit(origin, direction)?;
        let is_within_height = self.is_concave || hit.point.y.abs() <= self.half_opening.y;
        is_within_height.then_some(hit)
    }

    /// Where a ray meets the screen from any side, with the near wall cut away.
    fn hit_in_cutaway(&self, origin: Vec3, direction: Vec3) -> Option<ScreenHit> {
        const TOLERANCE: f32 = 1e-4;
        let hit = self.exit(origin, direction)?;
        let Vec3 { x, y, z } = hit.point;
        let is_on_screen = z <= 0.0
            && y.abs() <= self.half_opening.y + TOLERANCE
            && x.hypot(z - self.axis_z) <= 1.0 + TOLERANCE;
        is_on_screen.then_some(hit)
    }

    /// Where a ray meets the screen or, if it misses, the plane z = 0. Together they leave no gaps.
    pub fn hit_or_opening_plane(&self, origin: Vec3, direction: Vec3) -> Vec3 {
        let crossing = cross_opening_plane(origin, direction);
        if self.is_in_opening(crossing)
            && let Some(hit) = self.exit(origin, direction)
        {
            return hit.point;
        }
        crossing
    }

    /// Half of the angle that the screen spans about its axis, in radians.
    pub(super) fn half_angle(&self) -> f32 {
        self.half_opening.x.atan2(self.axis_z)
    }

    /// A point on the screen. `across` and `up` run from −1 to 1, and `up` on to 2 at the conCave's
    /// top.
    pub(super) fn point_at(&self, across: f32, up: f32) -> Vec3 {
        let (sine, cosine) = (across * self.half_angle()).sin_cos();
        let (y, radius) = if self.is_concave && up > 0.0 {
            let latitude = up * FRAC_PI_2 / 2.0;
            latitude.sin_cos()
        } else {
            (up * self.half_opening.y, 1.0)
        };
        vec3(radius * sine, y, self.axis_z - radius * cosine)
    }
}

impl MeshScreen {
    /// `None` if the mesh has no faces, or hardly any width or height.
    pub fn new(mesh: Mesh) -> Option<Self> {
        /// The least width and height, as a fraction of the longest side.
        const MIN_SIDE: f32 = 0.02;
        let positions = mesh
            .topology
            .positions
            .iter()
            .map(|position| position.as_dvec3());
        let [low, high] = bounding_box(positions).map(|corner| corner.as_vec3());
        let size = high - low;
        let scale = size.y / 2.0;
        let has_front = !mesh.topology.corners.is_empty()
            && size.xy().min_element() > MIN_SIDE * size.max_element();
        has_front.then(|| Self {
            mesh,
            origin: low.midpoint(high).with_z(high.z),
            scale,
            half_width: size.x / size.y,
            depth: size.z / scale,
        })
    }

    /// Takes a position from the mesh's space to display space.
    pub fn to_display_space(&self, on_mesh: Vec3) -> Vec3 {
        (on_mesh - self.origin) / self.scale
    }

    fn hit(&self, origin: Vec3, direction: Vec3) -> Option<ScreenHit> {
        let direction = direction.normalize();
        let mesh_origin = self.origin + self.scale * origin;
        let (face, t) = self.mesh.closest_hit(mesh_origin, direction, 0.0)?;
        Some(ScreenHit {
            point: origin + direction * t / self.scale,
            normal: self.mesh.topology.normal(face),
        })
    }
}

impl ScreenShape {
    pub fn is_sphere(&self) -> bool {
        matches!(self, Self::Sphere(_))
    }

    /// Half of the opening's width and height. A plane takes the `aspect` ratio of its picture.
    pub fn half_opening(&self, aspect: f32) -> Vec2 {
        match self {
            Self::Plane | Self::Sphere(_) => vec2(aspect, 1.0),
            Self::Cylinder(screen) => screen.half_opening,
            Self::Mesh(mesh) => vec2(mesh.half_width, 1.0),
        }
    }

    /// How far the screen extends behind its opening.
    pub fn depth(&self) -> f32 {
        match self {
            Self::Plane => 0.0,
            Self::Sphere(_) => 1.0,
            Self::Cylinder(screen) => 1.0 - screen.axis_z,
            Self::Mesh(mesh) => mesh.depth,
        }
    }

    /// Where a ray meets the side of the screen that shows the picture.
    pub fn hit(&self, origin: Vec3, direction: Vec3) -> Option<ScreenHit> {
        match self {
            Self::Plane => Some(ScreenHit {
                point: cross_opening_plane(origin, direction),
                normal: Vec3::Z,
            }),
            Self::Cylinder(screen) => screen.hit(origin, direction),
            Self::Mesh(mesh) => mesh.hit(origin, direction),
            Self::Sphere(_) => exit_unit_sphere(origin, direction),
        }
    }

    /// Like [`Self::hit`], but for the simulator's observer, who sees through any wall in the way.
    pub fn hit_in_cutaway(&self, origin: Vec3, direction: Vec3) -> Option<ScreenHit> {
        match self {
            Self::Cylinder(screen) => screen.hit_in_cutaway(origin, direction),
            _ => self.hit(origin, direction),
        }
    }
}
