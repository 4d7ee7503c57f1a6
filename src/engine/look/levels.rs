//! Level of detail (LOD): a brush's `lod` settings, baked into a table that is cheap to read at
//! every point of a line.

use glam::Vec4;

use super::{Lod, Look, Moment, Name, ShotPlacement};

/// A local LOD is baked for sizes of up to this many halvings and doublings.
const OCTAVES: i32 = 6;

/// What a LOD multiplies a brush's settings by, at one point of a line.
#[derive(Clone, Copy)]
pub struct LodFactors {
    pub width: f32,
    pub alpha: f32,
    pub offset: f32,
    pub period: f32,
}

/// A LOD's factors as a function of the size on screen.
#[derive(Clone, Debug, PartialEq)]
pub struct LodTable {
    /// The factors at the size of the whole object.
    pub lod: Lod,
    /// The factors at each power of two of the size. Empty unless the LOD is local.
    by_octave: Vec<Vec4>,
    /// The size is 1 where one point on screen is this long in the scene.
    reference_point_size: f32,
}

fn factors(lod: &Lod) -> Vec4 {
    Vec4::new(lod.width, lod.alpha, lod.offset, lod.period)
}

impl LodTable {
    /// `reference_distance` is the distance at which the size is 1. An orthographic view has none.
    pub fn new(
        name: Option<&Name>,
        look: &Look,
        moment: Moment,
        reference_point_size: f32,
        reference_distance: Option<f32>,
    ) -> Self {
        let lod: Lod = look.read(name, moment);
        let mut by_octave = Vec::new();
        if lod.local {
            for octave in -OCTAVES..=OCTAVES {
                let size = 2_f32.powi(octave);
                let placement = ShotPlacement {
                    size: size * moment.placement.size / moment.size,
                    distance: reference_distance.map_or(moment.placement.distance, |it| it / size),
                };
                let at_size = Moment {
                    size,
                    placement,
                    ..moment
                };
                by_octave.push(factors(&look.read(name, at_size)));
            }
        }
        Self {
            lod,
            by_octave,
            reference_point_size,
        }
    }

    /// The factors where one point on screen is `point_size` long in the scene.
    #[inline]
    pub fn at(&self, point_size: f32) -> LodFactors {
        let factors = if self.lod.local {
            self.interpolate(point_size)
        } else {
            factors(&self.lod)
        };
        let [width, alpha, offset, period] = factors.to_array();
        LodFactors {
            width,
            alpha,
            offset,
            period,
        }
    }

    /// Interpolates linearly in the size, and not in octaves, so that `|size| size` is exact.
    fn interpolate(&self, point_size: f32) -> Vec4 {
        // Just short of the last entry, so that there is always one above.
        let max_position = 2.0 * OCTAVES as f32 - 1e-3;
        let octave = (self.reference_point_size / point_size).log2();
        let position = (octave + OCTAVES as f32).max(0.0).min(max_position);
        let below = position as usize;
        let fraction = position.fract().exp2() - 1.0;
        self.by_octave[below].lerp(self.by_octave[below + 1], fraction)
    }
}
