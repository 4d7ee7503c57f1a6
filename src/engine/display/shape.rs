//! The surfaces that a picture can be thrown on, in screen radii. `venue.wgsl` has the twins of the hits.

use std::f32::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles, vec2, vec3};

use crate::engine::camera::{Chart, Spread};
use crate::engine::mesh::{Mesh, bounding_box};

/// All but the sphere open towards +Z, with their opening centred in the plane z = 0.
#[derive(Clone)]
pub enum Shape {
    Plane,
    Hollow(Hollow),
    Wall(Arc<Wall>),
    /// Around the origin.
    Sphere(Spread),
}

/// An upright cylinder of radius 1, seen from inside. The conCave adds a quarter sphere and a floor.
#[derive(Clone, Copy)]
pub struct Hollow {
    /// Half of the opening's width and height.
    pub half: Vec2,
    pub axis_z: f32,
    pub is_concave: bool,
}

/// A model, scaled to be 2 high, with its front at z = 0.
pub struct Wall {
    pub mesh: Mesh,
    /// The origin in the mesh's space, and the length there of a screen radius.
    origin: Vec3,
    unit: f32,
    half_width: f32,
    depth: f32,
}

#[derive(Clone, Copy)]
pub struct Hit {
    pub point: Vec3,
    pub normal: Vec3,
}

/// The larger t at which |origin + t·direction| = 1.
fn far_root(origin: Vec3, direction: Vec3) -> Option<f32> {
    let (a, b) = (direction.length_squared(), origin.dot(direction));
    let discriminant = a - origin.cross(direction).length_squared();
    (discriminant >= 0.0).then(|| (discriminant.sqrt() - b) / a)
}

/// Where a ray crosses the plane of the opening.
fn at_opening(origin: Vec3, direction: Vec3) -> Vec3 {
    origin - direction * (origin.z / direction.z)
}

impl Hollow {
    pub const CONCAVE: Self = Self {
        half: Vec2::ONE,
        axis_z: 0.0,
        is_concave: true,
    };

    /// `aperture` is in radians.
    pub fn cylinder(aperture: f32, height: f32) -> Self {
        let (sine, cosine) = (aperture.min(PI) / 2.0).sin_cos();
        Self {
            half: vec2(sine, height / 2.0),
            axis_z: cosine.max(0.0),
            is_concave: false,
        }
    }

    /// Whether a place in the plane z = 0 is in the opening. A cylinder is open above and below.
    fn admits(&self, Vec3 { x, y, .. }: Vec3) -> bool {
        x.abs() <= self.half.x
            && (!self.is_concave || (y >= -1.0 && (y <= 0.0 || x * x + y * y <= 1.0)))
    }

    /// Where a ray leaves it. The part is chosen by the y of the hit, and a cylinder has no ends.
    fn exit(&self, origin: Vec3, direction: Vec3) -> Option<Hit> {
        let (level, axis) = (vec3(1.0, 0.0, 1.0), self.axis_z * Vec3::Z);
        let point = origin + direction * far_root((origin - axis) * level, direction * level)?;
        Some(match point.y {
            0.0.. if self.is_concave => {
                let point = origin + direction * far_root(origin, direction)?;
                Hit {
                    point,
                    normal: -point,
                }
            }
            ..-1.0 if self.is_concave => Hit {
                point: origin - direction * ((origin.y + 1.0) / direction.y),
                normal: Vec3::Y,
            },
            _ => Hit {
                point,
                normal: (axis - point) * level,
            },
        })
    }

    fn hit(&self, origin: Vec3, direction: Vec3) -> Option<Hit> {
        let enters = direction.z < 0.0 && self.admits(at_opening(origin, direction));
        self.exit(origin, direction)
            .filter(|hit| enters && (self.is_concave || hit.point.y.abs() <= self.half.y))
    }

    /// Where a ray lands if the plane of the opening catches all that misses, which leaves no gaps.
    pub fn landing(&self, origin: Vec3, direction: Vec3) -> Vec3 {
        let crossing = at_opening(origin, direction);
        let exit = self
            .admits(crossing)
            .then(|| self.exit(origin, direction))
            .flatten();
        exit.map_or(crossing, |hit| hit.point)
    }

    /// `around` is from −1 to 1 across it, and `up` likewise, or to 2 at the conCave's top.
    fn point(&self, around: f32, up: f32) -> Vec3 {
        let (sine, cosine) = (around * self.half.x.atan2(self.axis_z)).sin_cos();
        let (y, radius) = if self.is_concave && up > 0.0 {
            (up * FRAC_PI_2 / 2.0).sin_cos()
        } else {
            (up * self.half.y, 1.0)
        };
        vec3(radius * sine, y, self.axis_z - radius * cosine)
    }
}

impl Wall {
    /// `None` if it has no faces, or hardly any width or height.
    pub fn new(mesh: Mesh) -> Option<Self> {
        let [low, high] = bounding_box(mesh.topology.positions.iter().map(|it| it.as_dvec3()))
            .map(|it| it.as_vec3());
        let (size, unit) = (high - low, (high.y - low.y) / 2.0);
        let faces_us = !mesh.topology.corners.is_empty()
            && size.xy().min_element() > 0.02 * size.max_element();
        let origin = low.midpoint(high).with_z(high.z);
        faces_us.then(|| Self {
            mesh,
            origin,
            unit,
            half_width: size.x / size.y,
            depth: size.z / unit,
        })
    }

    pub fn in_radii(&self, on_mesh: Vec3) -> Vec3 {
        (on_mesh - self.origin) / self.unit
    }

    fn hit(&self, origin: Vec3, direction: Vec3) -> Option<Hit> {
        let direction = direction.normalize();
        let (face, t) = self
            .mesh
            .first_hit(self.origin + self.unit * origin, direction, 0.0)?;
        Some(Hit {
            point: origin + direction * t / self.unit,
            normal: self.mesh.topology.normal(face),
        })
    }
}

impl Shape {
    /// Half of the opening's width and height. A plane is as wide as its picture.
    pub fn opening(&self, aspect: f32) -> Vec2 {
        match self {
            Self::Plane | Self::Sphere(_) => vec2(aspect, 1.0),
            Self::Hollow(hollow) => hollow.half,
            Self::Wall(wall) => vec2(wall.half_width, 1.0),
        }
    }

    /// How far it reaches behind its opening.
    pub fn depth(&self) -> f32 {
        match self {
            Self::Plane => 0.0,
            Self::Sphere(_) => 1.0,
            Self::Hollow(hollow) => 1.0 - hollow.axis_z,
            Self::Wall(wall) => wall.depth,
        }
    }

    /// Where a ray meets the side that is shown on.
    pub fn hit(&self, origin: Vec3, direction: Vec3) -> Option<Hit> {
        match self {
            Self::Plane => Some(Hit {
                point: at_opening(origin, direction),
                normal: Vec3::Z,
            }),
            Self::Hollow(hollow) => hollow.hit(origin, direction),
            Self::Wall(wall) => wall.hit(origin, direction),
            Self::Sphere(_) => {
                let point = origin + direction * far_root(origin, direction)?;
                Some(Hit {
                    point,
                    normal: -point,
                })
            }
        }
    }

    /// The same for an observer, who sees through any wall that is in the way.
    pub fn hit_in_cutaway(&self, origin: Vec3, direction: Vec3) -> Option<Hit> {
        let Self::Hollow(hollow) = self else {
            return self.hit(origin, direction);
        };
        let is_on_it = |Hit { point, .. }: &Hit| {
            point.z <= 0.0
                && point.y.abs() <= hollow.half.y + 1e-4
                && point.x.hypot(point.z - hollow.axis_z) <= 1.0 + 1e-4
        };
        hollow.exit(origin, direction).filter(is_on_it)
    }

    /// Lines that lie on it, 15° or a quarter of a radius apart.
    pub fn graticule(&self, aspect: f32) -> Vec<Vec<Vec3>> {
        let half = self.opening(aspect);
        match self {
            Self::Hollow(hollow) => {
                let (width, top) = (
                    half.x.atan2(hollow.axis_z) / 15_f32.to_radians(),
                    1.0 + f32::from(hollow.is_concave),
                );
                let rows = if hollow.is_concave { 3.0 } else { 4.0 * half.y };
                net([vec2(-width, -rows), vec2(width, top * rows)], |at| {
                    Some(hollow.point(at.x / width, at.y / rows))
                })
            }
            Self::Sphere(spread) => {
                let from_chart = Chart::new(*spread, Vec3::ZERO).turn.inverse();
                net([vec2(-12.0, -6.0), vec2(12.0, 6.0)], |at| {
                    let Vec2 {
                        x: longitude,
                        y: latitude,
                    } = at * 15_f32.to_radians();
                    let (ring, rise) =
                        (Vec2::from_angle(longitude) * latitude.cos(), latitude.sin());
                    Some(if *spread == Spread::Panorama {
                        vec3(ring.y, rise, -ring.x)
                    } else {
                        from_chart * ring.extend(-rise)
                    })
                })
            }
            Self::Plane | Self::Wall(_) => net([-4.0 * half, 4.0 * half], |at| {
                Some(self.hit((at / 4.0).extend(1.0), Vec3::NEG_Z)?.point)
            }),
        }
    }
}

/// The lines at whole numbers across a rectangle, as `place` lays them out. They break where it gives nothing.
pub fn net([low, high]: [Vec2; 2], place: impl Fn(Vec2) -> Option<Vec3>) -> Vec<Vec<Vec3>> {
    const STEPS: u16 = 192;
    let mut lines = Vec::new();
    for (across, along) in [(0, 1), (1, 0)] {
        for number in (low[across] - 1e-3).ceil() as i32..=(high[across] + 1e-3).floor() as i32 {
            let point = |step: u16| {
                let share = f32::from(step) / f32::from(STEPS);
                place(
                    Vec2::AXES[across] * number as f32 + Vec2::AXES[along] * low.lerp(high, share),
                )
            };
            let points: Vec<Option<Vec3>> = (0..=STEPS).map(point).collect();
            lines.extend(
                points
                    .split(Option::is_none)
                    .map(|run| run.iter().flatten().copied().collect()),
            );
        }
    }
    lines.retain(|line: &Vec<Vec3>| line.len() > 1);
    lines
}
