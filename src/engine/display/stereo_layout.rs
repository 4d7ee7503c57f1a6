//! Stereo packing: where the two eyes' pictures lie in the output.

use glam::{UVec2, Vec2, uvec2};

use crate::engine::look::{Stereo, StereoMode};

/// The left eye or the right one.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum EyeSide {
    Left,
    Right,
}

/// How the pictures of two eyes are packed into one output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StereoLayout {
    pub mode: StereoMode,
    /// Whether the right eye comes first.
    pub is_swapped: bool,
    /// Whether each eye is drawn for the whole output and squeezed into its panel (anamorphic).
    is_squeezed: bool,
}

impl StereoLayout {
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

    /// The size of a panel: the part of `output` that one eye gets. The first panel lies at the top
    /// left, and the second at the bottom right.
    pub fn panel_size(&self, output: [u32; 2]) -> UVec2 {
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
            self.panel_size(output).into()
        }
    }

    /// Takes a uv in the whole output to a uv in the panel that holds it.
    pub fn panel_uv(&self, uv: Vec2, output: [u32; 2]) -> Vec2 {
        let output_size = UVec2::from(output).as_vec2();
        let panel_size = self.panel_size(output).as_vec2();
        let second_origin = output_size - panel_size;
        let pixel = uv * output_size;
        let is_in_second = pixel.cmpge(panel_size) & output_size.cmpgt(panel_size);
        Vec2::select(is_in_second, pixel - second_origin, pixel) / panel_size
    }
}
