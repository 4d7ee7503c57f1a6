//! Where the two eyes' pictures lie in the output.

use glam::{UVec2, Vec2, uvec2};

use crate::engine::look::{Stereo, StereoMode};

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Left,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub mode: StereoMode,
    pub is_swapped: bool,
    is_squeezed: bool,
}

impl Layout {
    pub const MONO: Self = Self {
        mode: StereoMode::Off,
        is_swapped: false,
        is_squeezed: false,
    };

    pub fn new(stereo: &Stereo) -> Self {
        Self {
            mode: stereo.mode,
            is_swapped: stereo.swap,
            is_squeezed: stereo.squeeze,
        }
    }

    /// The size of the part of `output` that an eye gets. The first lies at the top left, and the
    /// second at the bottom right.
    pub fn panel(&self, output: [u32; 2]) -> UVec2 {
        let [width, height] = output;
        let panel = match self.mode {
            StereoMode::SideBySide => uvec2(width / 2, height),
            StereoMode::TopBottom => uvec2(width, height / 2),
            // HDMI leaves 45 lines between pictures of 1080, and 30 between those of 720.
            StereoMode::FramePacking => uvec2(width, height * 24 / 49),
            _ => uvec2(width, height),
        };
        panel.max(UVec2::ONE)
    }

    /// The size at which an eye's picture is drawn.
    pub fn eye_size(&self, output: [u32; 2]) -> [u32; 2] {
        if self.is_squeezed && self.mode != StereoMode::FramePacking {
            output
        } else {
            self.panel(output).into()
        }
    }

    /// The place in an eye's picture that a place in the output shows, both as shares of their sizes.
    pub fn in_panel(&self, place: Vec2, output: [u32; 2]) -> Vec2 {
        let (whole, panel) = (UVec2::from(output).as_vec2(), self.panel(output).as_vec2());
        let pixel = place * whole;
        let is_in_second = pixel.cmpge(panel) & whole.cmpgt(panel);
        Vec2::select(is_in_second, pixel - (whole - panel), pixel) / panel
    }
}
