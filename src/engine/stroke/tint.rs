//! Strokes that take the colour of the surface under them.

use glam::{Mat3, Vec3};

use super::modifiers::ModifierEffect;
use super::sample::{SampledStroke, StrokeSample};
use super::{LineOwner, Pen};
use crate::engine::lines::Path;
use crate::engine::look::{Brush, Color};
use crate::engine::scene::{LUMA_WEIGHTS, PackedSurfaceColor, SurfaceColors};

/// A line reads the surface this far to each side, in points.
const READ_RADIUS: f32 = 3.0;
/// A line's colour is blurred over this many samples on each side.
const BLUR_SAMPLES: isize = 3;

/// The linear map on sRGB that applies a brush's `hue`, `saturation` and `darken`, in that order.
fn color_shift(brush: &Brush) -> Mat3 {
    // A third of a turn about the axis of the greys takes red to green.
    let angle = brush.hue.rem_euclid(360.0).to_radians() as f32;
    let hue = Mat3::from_axis_angle(Vec3::ONE.normalize(), angle);
    let to_grey = Mat3::from_cols(LUMA_WEIGHTS, LUMA_WEIGHTS, LUMA_WEIGHTS).transpose();
    let saturation = Mat3::IDENTITY * brush.saturation + to_grey * (1.0 - brush.saturation);
    saturation * hue * (1.0 - brush.darken)
}

impl Pen {
    /// Whether the pen's colour depends on the surface's.
    pub fn is_tinted(&self) -> bool {
        self.brush.tint > 0.0
    }

    /// Mixes the surface's colour at each sample into the effect on that sample.
    pub(super) fn apply_tint(&self, samples: &[StrokeSample], effects: &mut [ModifierEffect]) {
        let shift = color_shift(&self.brush);
        let Color([red, green, blue, opacity]) = self.brush.color;
        for (sample, effect) in samples.iter().zip(effects) {
            if let Some(surface) = sample.surface_color.unpack() {
                let shifted = (shift * surface).clamp(Vec3::ZERO, Vec3::ONE);
                let mixed = Vec3::new(red, green, blue).lerp(shifted, self.brush.tint);
                effect.color = Color(mixed.extend(opacity).into());
            }
        }
    }
}

/// Gives the samples of a line the colour of the surface. `arc` has the `s` of each on `path`.
pub(super) fn read_surface(
    owner: &LineOwner,
    path: &Path,
    arc: &[f32],
    samples: &mut [StrokeSample],
) {
    let surface = SurfaceColors {
        mesh: &owner.posed.mesh,
        palette: owner.surface,
    };
    let Some(mut site) = path.points.iter().find_map(|point| point.site) else {
        return;
    };
    let mesh_per_scene = owner.posed.rest_radius().recip();
    let mut colors = Vec::with_capacity(arc.len());
    for &s in arc {
        let point = path.at(s);
        // A bridged gap lies on no face, so it is read from the face before it.
        site = point.site.unwrap_or(site);
        let radius = READ_RADIUS * point.point_size * mesh_per_scene;
        colors.push(surface.around(site, point.position, radius));
    }

    let stroke = SampledStroke::new(samples, path.closed);
    let [red, green, blue] = [0, 1, 2].map(|channel: usize| {
        let values: Vec<f32> = colors.iter().map(|color| color[channel]).collect();
        stroke.box_blur(&values, BLUR_SAMPLES)
    });
    for (i, sample) in samples.iter_mut().enumerate() {
        sample.surface_color = PackedSurfaceColor::new(Vec3::new(red[i], green[i], blue[i]));
    }
}
