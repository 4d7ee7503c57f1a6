//! Paper: which sheet a stroke or a basecoat is drawn on, and how that sheet lies in the picture.

use glam::{Affine3A, Vec2, Vec3, Vec4};

use crate::engine::camera::Eye;
use crate::engine::look::Sheet;
use crate::engine::scene::asset::PatchTexture;

/// The most kinds of paper in one picture. Each is baked to a texture of the picture's size.
pub const MAX_STOCKS: usize = 8;

/// A kind of paper. The default is none at all.
#[derive(Clone, Default, PartialEq)]
pub struct PaperStock {
    pub sheet: Option<Sheet>,
    /// A height map made from the user's scan of a paper.
    pub scan: Option<PatchTexture>,
}

/// The paper under one medium or basecoat.
#[derive(Clone, Copy, Default)]
pub struct Paper {
    /// An index into the drawing's stocks. The first is the page's.
    pub stock: usize,
    /// With `None` the sheet is fixed to the screen.
    pub pin: Option<PaperPin>,
}

impl Paper {
    /// The paper as `paper_under` in `common.wgsl` takes it: the pin's origin, its zoom, and the
    /// stock.
    pub fn packed(self) -> Vec4 {
        const UNPINNED: PaperPin = PaperPin {
            origin: Vec2::ZERO,
            zoom: -1.0,
        };
        let PaperPin { origin, zoom } = self.pin.unwrap_or(UNPINNED);
        origin.extend(zoom).extend(self.stock as f32)
    }
}

/// The position and zoom of a sheet that follows an object on screen.
#[derive(Clone, Copy)]
pub struct PaperPin {
    /// In points from the top left.
    pub origin: Vec2,
    /// How far the zoom is from one doubling to the next, from 0 to 1. The grain grows with it, and
    /// meanwhile gives way to a grain of half the size (Cunzi and others, 2003).
    pub zoom: f32,
}

impl PaperPin {
    /// Pins a sheet to a position in the scene. The sheet zooms in proportion to `size`.
    pub fn new(eye: &Eye, in_scene: Vec3, size: f32) -> Self {
        let projected = eye.object_view(Affine3A::IDENTITY).project(in_scene);
        let is_in_front = projected.depth > 0.0;
        Self {
            origin: if is_in_front {
                projected.screen
            } else {
                Vec2::ZERO
            },
            zoom: size.log2().rem_euclid(1.0),
        }
    }
}
