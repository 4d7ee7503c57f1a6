//! Which sheet a pigment meets, and how that sheet lies in the picture.

use glam::{Affine3A, Vec2, Vec3, Vec4};

use crate::engine::camera::Eye;
use crate::engine::look::Sheet;
use crate::engine::scene::asset::Texture;

/// The most sheets in one picture. Each is baked at the picture's size.
pub const MAX_STOCKS: usize = 8;

/// A kind of paper. The default is none at all.
#[derive(Clone, Default, PartialEq)]
pub struct PaperStock {
    pub sheet: Option<Sheet>,
    pub scan: Option<Texture>,
}

#[derive(Clone, Copy, Default)]
pub struct Paper {
    /// An index into the drawing's stocks. The first is the page's.
    pub stock: usize,
    pub pin: Option<Pin>,
}

/// What a pinned sheet moves and zooms with.
#[derive(Clone, Copy)]
pub struct Pin {
    /// In points from the top left.
    pub origin: Vec2,
    /// How far the zoom is from one doubling to the next. The grain grows with it, and meanwhile
    /// gives way to a grain of half the size (Cunzi and others, 2003).
    pub zoom: f32,
}

impl Pin {
    pub fn new(eye: &Eye, place: Vec3, size: f32) -> Self {
        let seen = eye.seeing(Affine3A::IDENTITY).project(place);
        let origin = if seen.depth > 0.0 {
            seen.screen
        } else {
            Vec2::ZERO
        };
        Self {
            origin,
            zoom: size.log2().rem_euclid(1.0),
        }
    }
}

impl Paper {
    /// As `paper_under` in `common.wgsl` takes it.
    pub fn packed(self) -> Vec4 {
        let Pin { origin, zoom } = self.pin.unwrap_or(Pin {
            origin: Vec2::ZERO,
            zoom: -1.0,
        });
        origin.extend(zoom).extend(self.stock as f32)
    }
}
