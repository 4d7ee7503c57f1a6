//! A policy of detail, baked so that it can be read at every place on a line.

use glam::Vec4;

use super::{Lod, Look, Moment, Name};

/// A local policy is baked for sizes of so many halvings and doublings.
const OCTAVES: i32 = 6;

/// The factors of a policy at one place.
#[derive(Clone, Copy)]
pub struct Detail {
    pub width: f32,
    pub alpha: f32,
    pub offset: f32,
    pub period: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Levels {
    /// At the size of the whole object.
    pub lod: Lod,
    /// At each power of two, if the policy is local.
    rungs: Vec<Vec4>,
    /// A place has size 1 where a point on screen is this long.
    unit: f32,
}

fn factors(lod: &Lod) -> Vec4 {
    Vec4::new(lod.width, lod.alpha, lod.offset, lod.period)
}

impl Levels {
    pub fn new(name: Option<&Name>, look: &Look, moment: Moment, unit: f32) -> Self {
        let lod: Lod = look.read(name, moment);
        let rung = |octave: i32| {
            factors(&look.read(
                name,
                Moment {
                    size: 2_f32.powi(octave),
                    ..moment
                },
            ))
        };
        Self {
            rungs: (-OCTAVES..=OCTAVES)
                .filter(|_| lod.local)
                .map(rung)
                .collect(),
            lod,
            unit,
        }
    }

    /// Where one point on screen is `point_size` long in the scene.
    #[inline]
    pub fn at(&self, point_size: f32) -> Detail {
        let [width, alpha, offset, period] = if self.lod.local {
            self.between_rungs(point_size)
        } else {
            factors(&self.lod)
        }
        .into();
        Detail {
            width,
            alpha,
            offset,
            period,
        }
    }

    /// Linear in the size, so that `|size| size` is exact.
    fn between_rungs(&self, point_size: f32) -> Vec4 {
        let place = ((self.unit / point_size).log2() + OCTAVES as f32)
            .max(0.0)
            .min(2.0 * OCTAVES as f32 - 1e-3);
        self.rungs[place as usize].lerp(self.rungs[place as usize + 1], place.fract().exp2() - 1.0)
    }
}
