//! Lenses, charts and throws, as `venue.wgsl` has them.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, UVec2, Vec2, Vec3, Vec4};

use crate::engine::camera::{Chart, Spread};
use crate::engine::display::{Light, Mapping, Pinhole, ProjectionWarp, Shape};

/// WGSL pads each column.
pub fn columns(matrix: Mat3) -> [Vec4; 3] {
    [0, 1, 2].map(|column| matrix.col(column).extend(0.0))
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct PinholeData {
    ray_from_place: [Vec4; 3],
    place_from_ray: [Vec4; 3],
    origin: Vec4,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ChartData {
    turn: [Vec4; 3],
    viewer: Vec3,
    reach: f32,
    centre: Vec2,
    scale: f32,
    padding: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ThrowData {
    lens: PinholeData,
    source: PinholeData,
    hollow: Vec4,
    size: Vec2,
    level: f32,
    evenness: f32,
}

impl PinholeData {
    fn new(pinhole: &Pinhole) -> Self {
        Self {
            ray_from_place: columns(pinhole.ray_from_place),
            place_from_ray: columns(pinhole.place_from_ray),
            origin: pinhole.origin.extend(0.0),
        }
    }
}

impl ChartData {
    /// `eye_from_given` turns the directions that it will be given into the eye's axes.
    pub fn new(chart: &Chart, eye_from_given: Mat3) -> Self {
        let reach = if let Spread::Dome { aperture, .. } = chart.spread {
            chart.scale * aperture / 2.0
        } else {
            0.0
        };
        Self {
            turn: columns(Mat3::from_quat(chart.turn) * eye_from_given),
            viewer: chart.turn * chart.viewer,
            centre: chart.centre,
            scale: chart.scale,
            padding: 0.0,
            reach,
        }
    }
}

impl ThrowData {
    pub fn new(throw: &ProjectionWarp, size: [u32; 2]) -> Self {
        let (level, evenness) = match throw.light {
            Light::Plain => (0.0, 0.0),
            Light::Evened { dimmest, evenness } => (dimmest, evenness),
            Light::Observed { brightest } => (brightest, 0.0),
        };
        let hollow = match throw.shape {
            Shape::Hollow(hollow) => hollow
                .half
                .extend(hollow.axis_z)
                .extend(hollow.is_concave.into()),
            _ => Vec4::ZERO,
        };
        let source = if let Mapping::Pinhole(source) = &throw.source {
            source
        } else {
            &throw.lens
        };
        let [lens, source] = [&throw.lens, source].map(PinholeData::new);
        Self {
            lens,
            source,
            hollow,
            size: UVec2::from(size).as_vec2(),
            level,
            evenness,
        }
    }
}
