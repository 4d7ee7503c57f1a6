//! Grids of lines, which serve as test patterns for calibrating a display.

use glam::{Vec2, Vec3, vec2, vec3};

use super::{CylindricalScreen, ScreenShape};
use crate::engine::camera::{WideKind, WideProjection};

/// The angle between lines on a curved screen.
const SPACING_DEGREES: f32 = 15.0;
/// The number of lines in a screen radius, along a straight direction.
const LINES_PER_RADIUS: f32 = 4.0;

impl ScreenShape {
    /// Polylines that lie on the screen, 15° or a quarter of a radius apart.
    pub fn graticule(&self, aspect: f32) -> Vec<Vec<Vec3>> {
        match self {
            Self::Cylinder(screen) => on_cylinder(screen),
            Self::Sphere(spread) => on_sphere(*spread),
            Self::Plane | Self::Mesh(_) => {
                // A square grid in front of the opening is projected straight back.
                let half = self.half_opening(aspect);
                grid_lines(
                    [-LINES_PER_RADIUS * half, LINES_PER_RADIUS * half],
                    |cell| {
                        let origin = (cell / LINES_PER_RADIUS).extend(1.0);
                        Some(self.hit(origin, Vec3::NEG_Z)?.point)
                    },
                )
            }
        }
    }
}

fn on_cylinder(screen: &CylindricalScreen) -> Vec<Vec<Vec3>> {
    // Both counts are of the lines between the middle and one edge.
    let columns = screen.half_angle() / SPACING_DEGREES.to_radians();
    let rows = if screen.is_concave {
        3.0
    } else {
        LINES_PER_RADIUS * screen.half_opening.y
    };
    let top = if screen.is_concave { 2.0 * rows } else { rows };
    grid_lines([vec2(-columns, -rows), vec2(columns, top)], |cell| {
        Some(screen.point_at(cell.x / columns, cell.y / rows))
    })
}

/// Meridians and parallels. Their pole is straight up in a panorama, and on a dome's axis.
fn on_sphere(spread: WideKind) -> Vec<Vec<Vec3>> {
    let display_from_chart = WideProjection::new(spread, Vec3::ZERO).rotation.inverse();
    let limit = vec2(180.0, 90.0) / SPACING_DEGREES;
    grid_lines([-limit, limit], |cell| {
        let [longitude, latitude] = (cell * SPACING_DEGREES.to_radians()).to_array();
        let on_parallel = Vec2::from_angle(longitude) * latitude.cos();
        let height = latitude.sin();
        if spread == WideKind::Panorama {
            Some(vec3(on_parallel.y, height, -on_parallel.x))
        } else {
            Some(display_from_chart * on_parallel.extend(-height))
        }
    })
}

/// The grid lines at whole numbers across the rectangle from `low` to `high`, mapped into space by
/// `to_space`. A line breaks where that gives `None`.
pub fn grid_lines(
    [low, high]: [Vec2; 2],
    to_space: impl Fn(Vec2) -> Option<Vec3>,
) -> Vec<Vec<Vec3>> {
    const SEGMENTS: u16 = 192;
    /// Keeps a line that lies on the rectangle's edge but for rounding.
    const TOLERANCE: f32 = 1e-3;
    let mut lines = Vec::new();
    for (across, along) in [(0, 1), (1, 0)] {
        let first = (low[across] - TOLERANCE).ceil() as i32;
        let last = (high[across] + TOLERANCE).floor() as i32;
        for number in first..=last {
            let point = |step: u16| {
                let fraction = f32::from(step) / f32::from(SEGMENTS);
                to_space(
                    Vec2::AXES[across] * number as f32
                        + Vec2::AXES[along] * low.lerp(high, fraction),
                )
            };
            let points: Vec<Option<Vec3>> = (0..=SEGMENTS).map(point).collect();
            for run in points.split(Option::is_none) {
                if run.len() > 1 {
                    lines.push(run.iter().flatten().copied().collect());
                }
            }
        }
    }
    lines
}
