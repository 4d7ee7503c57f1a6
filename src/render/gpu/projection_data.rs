//! The uniforms that describe pinhole cameras, wide views and projection screens to `screen_geometry.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, UVec2, Vec2, Vec3, Vec4};

use crate::engine::camera::{WideKind, WideProjection};
use crate::engine::display::{
    LightCorrection, Pinhole, ProjectionWarp, ScreenMapping, ScreenShape,
};

/// Lays out a matrix as WGSL's `mat3x3f`, which pads each column to 16 bytes.
pub fn padded_columns(matrix: Mat3) -> [Vec4; 3] {
    [0, 1, 2].map(|column| matrix.col(column).extend(0.0))
}

/// Mirrors `Pinhole` in `screen_geometry.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PinholeData {
    pub ray_from_uv: [Vec4; 3],
    pub uv_from_ray: [Vec4; 3],
    pub origin: Vec4,
}

/// Mirrors `SphereChart` in `screen_geometry.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SphereChartData {
    pub turn: [Vec4; 3],
    pub viewer: Vec3,
    pub reach: f32,
    pub centre: Vec2,
    pub scale: f32,
    padding: f32,
}

/// Mirrors `ScreenProjection` in `screen_geometry.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ScreenProjectionData {
    pub lens: PinholeData,
    pub source: PinholeData,
    pub hollow: Vec4,
    pub size: Vec2,
    pub level: f32,
    pub evenness: f32,
}

impl PinholeData {
    fn new(pinhole: &Pinhole) -> Self {
        Self {
            ray_from_uv: padded_columns(pinhole.ray_from_uv),
            uv_from_ray: padded_columns(pinhole.uv_from_ray),
            origin: pinhole.origin.extend(0.0),
        }
    }
}

impl SphereChartData {
    /// `eye_from_input` rotates the directions that the shader will look up into eye space.
    pub fn new(chart: &WideProjection, eye_from_input: Mat3) -> Self {
        let dome_radius_points = if let WideKind::Dome { aperture, .. } = chart.kind {
            chart.points_per_radian * aperture / 2.0
        } else {
            0.0
        };
        Self {
            turn: padded_columns(Mat3::from_quat(chart.rotation) * eye_from_input),
            viewer: chart.rotation * chart.viewer,
            reach: dome_radius_points,
            centre: chart.centre,
            scale: chart.points_per_radian,
            padding: 0.0,
        }
    }
}

impl ScreenProjectionData {
    /// `target_size` is in pixels.
    pub fn new(projection: &ProjectionWarp, target_size: [u32; 2]) -> Self {
        let (level, evenness) = match projection.light {
            LightCorrection::Plain => (0.0, 0.0),
            LightCorrection::Evened { dimmest, evenness } => (dimmest, evenness),
            LightCorrection::Observed { brightest } => (brightest, 0.0),
        };
        let hollow = match projection.shape {
            ScreenShape::Cylinder(screen) => {
                let is_concave = f32::from(screen.is_concave);
                Vec4::new(
                    screen.half_opening.x,
                    screen.half_opening.y,
                    screen.axis_z,
                    is_concave,
                )
            }
            _ => Vec4::ZERO,
        };
        let source = match &projection.source {
            ScreenMapping::Pinhole(source) => source,
            ScreenMapping::Chart(_) => &projection.lens,
        };
        Self {
            lens: PinholeData::new(&projection.lens),
            source: PinholeData::new(source),
            hollow,
            size: UVec2::from(target_size).as_vec2(),
            level,
            evenness,
        }
    }
}
