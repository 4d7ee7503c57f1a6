//! The weights that simplification gives to lines, and what they do to a stroke.

use glam::FloatExt;

/// A line is thinned to no less than this width, in points. Past that it fades.
const HAIRLINE_PT: f32 = 1.2;
/// A line whose weights are all below this is not drawn.
const MIN_INK: f32 = 0.01;

/// How much of its brush one point of a line gets.
#[derive(Clone, Copy, Debug)]
pub struct LineWeight {
    /// The fraction of the ink that is kept, by narrowing the stroke if possible.
    pub ink: f32,
    /// A further factor on the alpha.
    pub alpha: f32,
    /// How far the line's tapers are taken away, from 0 to 1.
    pub bluntness: f32,
    /// How much the line tells here, from 0 to 1. It is kept for the inspector.
    pub rank: f32,
    /// The fraction of the paper around it that lines would cover. It is kept for the inspector.
    pub density: f32,
}

impl LineWeight {
    /// The factors on the width and on the alpha of a pen that is `full_width` points wide.
    #[inline]
    pub(super) fn factors(self, full_width: f32) -> [f32; 2] {
        let width = self.ink.max((HAIRLINE_PT / full_width).min(1.0));
        [width, self.alpha * self.ink / width]
    }
}

/// The weights of one set of lines.
pub struct LineWeights {
    weights: Vec<LineWeight>,
    /// Where each path's weights start. One more number ends the last path's.
    starts: Vec<u32>,
}

impl LineWeights {
    /// `counts` says how many of the `weights` belong to each path.
    pub fn new(weights: Vec<LineWeight>, counts: &[u32]) -> Self {
        let mut starts = Vec::with_capacity(counts.len() + 1);
        let mut total = 0;
        starts.push(total);
        for count in counts {
            total += count;
            starts.push(total);
        }
        Self { weights, starts }
    }

    /// The weight in the middle of each of the equal parts of the path with this index.
    pub fn of_path(&self, index: usize) -> &[LineWeight] {
        &self.weights[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    /// Where each path's weights start. One more number ends the last path's.
    pub fn starts(&self) -> &[u32] {
        &self.starts
    }

    pub fn by_path_mut(&mut self) -> Vec<&mut [LineWeight]> {
        let mut rest = &mut self.weights[..];
        let split_off = |&[start, end]: &[u32; 2]| rest.split_off_mut(..(end - start) as usize);
        self.starts.array_windows().filter_map(split_off).collect()
    }
}

/// The weights along a path, or along a part of it.
#[derive(Clone, Copy)]
pub(super) struct PathWeights<'a> {
    pub weights: &'a [LineWeight],
    /// The length of the whole path.
    pub length: f32,
    /// The arc length on the whole path at which the part starts.
    pub start: f32,
}

impl PathWeights<'_> {
    pub fn leaves_any_ink(self) -> bool {
        self.weights.iter().any(|it| it.ink * it.alpha >= MIN_INK)
    }

    /// The weight at the arc length `s`, which on a loop may be in another lap.
    #[inline]
    pub fn at(self, s: f32) -> LineWeight {
        let mut fraction = (self.start + s) / self.length;
        if !(-0.001..=1.001).contains(&fraction) {
            fraction = fraction.rem_euclid(1.0);
        }
        let last = self.weights.len() - 1;
        let position = (fraction * self.weights.len() as f32 - 0.5).max(0.0);
        let index = (position as usize).min(last);
        let from = self.weights[index];
        let to = self.weights[last.min(index + 1)];
        let within = position - index as f32;
        LineWeight {
            ink: from.ink.lerp(to.ink, within),
            alpha: from.alpha.lerp(to.alpha, within),
            bluntness: from.bluntness.lerp(to.bluntness, within),
            ..from
        }
    }
}
