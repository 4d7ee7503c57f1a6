//! What a renderer needs to paint a drawing: its styles of paint, its sky, and the dabs on its surfaces.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::Vec2;

use crate::engine::look::{PaintStyle, Ramp};

/// The most styles in one picture.
pub const MAX_PAINT_STYLES: usize = 127;

/// The paint of one drawing. It has no styles if nothing is painted.
#[derive(Clone, Default)]
pub struct Painting {
    pub styles: Vec<PaintStyle>,
    /// The index of the style that paints the page.
    pub page_style: Option<usize>,
    pub sky: Option<Ramp>,
    /// In points.
    pub margin: f32,
    /// Sorted by kind, and then in the order of drawing.
    pub dabs: Vec<Dab>,
}

impl Painting {
    pub fn is_empty(&self) -> bool {
        self.styles.is_empty()
    }

    /// The indices of the dabs from the `first` kind to the `last`.
    pub fn dabs_between(&self, first: DabKind, last: DabKind) -> Range<u32> {
        let start = self.dabs.partition_point(|dab| dab.kind < first as u32);
        let end = self.dabs.partition_point(|dab| dab.kind <= last as u32);
        start as u32..end as u32
    }
}

/// What a dab is drawn as. `dabs.wgsl` has the same numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DabKind {
    /// A patch of noise. Together these make a texture that moves with the surfaces.
    BroadNoise,
    FineNoise,
    BroadStroke,
    MediumStroke,
    FineStroke,
    Dot,
    Smudge,
}

/// One small mark of a constant size on screen, whose centre is fixed to a surface (Meier 1996).
///
/// The GPU reads it as it is, so its fields must match the struct in `dabs.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Dab {
    /// In points from the top left.
    pub position: Vec2,
    /// Of unit length.
    pub direction: Vec2,
    /// The distance from the eye, as `eye_distance` in `guide_encoding.wgsl` gives it. It is 0 on the sky.
    pub distance: f32,
    /// How much that distance can change within one point on screen, on the same surface.
    pub slope: f32,
    /// The mean distance between dabs of its kind, in points.
    pub spacing: f32,
    /// From 0 to 1, as the dab fades in.
    pub weight: f32,
    /// It stays the same for as long as the dab exists.
    pub seed: u32,
    pub style_index: u32,
    /// A [`DabKind`].
    pub kind: u32,
    /// The spacing below which the dab is needed, over its present spacing. It grows as its surface does on screen.
    pub rank: f32,
}
