//! A drawing as terminal cells: the lines in braille dots, over the picture's colours.
//!
//! At this size a line is far thinner than a dot, and would vanish from a shrunken picture.

use glam::{UVec2, uvec2};
use image::RgbaImage;

use crate::engine::drawing::Drawing;

/// The dots across and down a braille pattern.
pub const DOTS_PER_CELL: UVec2 = uvec2(2, 4);
/// The bit of each dot in a braille pattern, by row and column.
const DOT_BITS: [[u8; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];
/// Backgrounds keep their top bits only. Fewer cells then change, which counts over SSH.
const COLOR_MASK: u8 = 0xf8;

/// One character cell of a [`TerminalPicture`].
#[derive(Clone, Copy)]
pub struct TerminalCell {
    dots: u8,
    pub ink: [u8; 3],
    pub background: [u8; 3],
}

impl TerminalCell {
    /// The braille pattern of the cell's dots, or a space if it has none.
    pub fn symbol(&self) -> char {
        const BRAILLE_BLOCK: u32 = 0x2800;
        if self.dots == 0 {
            return ' ';
        }
        char::from_u32(BRAILLE_BLOCK + u32::from(self.dots)).unwrap_or(' ')
    }
}

/// A picture as a grid of character cells.
pub struct TerminalPicture {
    pub columns: usize,
    /// The cells, row by row.
    pub cells: Vec<TerminalCell>,
    /// The picture itself, for a terminal that can show it in place of the cells.
    pub pixels: Option<RgbaImage>,
}

impl TerminalPicture {
    /// The size in dots of a picture that fills these columns and rows.
    pub fn size_in_dots(area: [u16; 2]) -> [u32; 2] {
        (UVec2::from(area.map(u32::from)).clamp(UVec2::splat(4), UVec2::splat(1000))
            * DOTS_PER_CELL)
            .into()
    }

    /// Makes the cells of `drawing`, `size` dots large. The backgrounds come from `picture`, which
    /// has a pixel for each dot, or else from the drawing's background colour.
    pub fn new(drawing: &Drawing, picture: Option<&RgbaImage>, size: [u32; 2]) -> Self {
        let grid = UVec2::from(size) / DOTS_PER_CELL;
        let cell = |index: u32| {
            let corner = uvec2(index % grid.x, index / grid.x) * DOTS_PER_CELL;
            let [red, green, blue, _] = picture.map_or(drawing.page.color.bytes(), |picture| {
                mean_color(picture, corner)
            });
            TerminalCell {
                dots: 0,
                ink: [0; 3],
                background: [red, green, blue].map(|part| (part & COLOR_MASK) | (!COLOR_MASK >> 1)),
            }
        };
        let mut cells = Self {
            columns: grid.x as usize,
            cells: (0..grid.element_product()).map(cell).collect(),
            pixels: None,
        };
        // Behind a warp the strokes are not where the picture has them.
        if picture.is_none() || drawing.eye_setup.display.is_plain() {
            cells.trace_lines(drawing, size.into());
        }
        cells
    }

    /// Joins two pictures side by side.
    pub fn beside(self, right: Self) -> Self {
        let rows = self
            .cells
            .chunks(self.columns)
            .zip(right.cells.chunks(right.columns));
        Self {
            columns: self.columns + right.columns,
            cells: rows
                .flat_map(|(left, right)| [left, right].concat())
                .collect(),
            pixels: None,
        }
    }

    /// Sets a dot for each inked point of a line. Hatching is left out: it is tested against the depth buffer, and shows
    /// as tone in the backgrounds.
    fn trace_lines(&mut self, drawing: &Drawing, size: UVec2) {
        let dots_per_point = size.y as f32 / drawing.eye.extent.y;
        for point in &drawing.strokes {
            if !point.is_on_top() || !drawing.is_inked(point) {
                continue;
            }
            let position = point.position * dots_per_point;
            let dot = position.as_uvec2();
            if position.min_element() >= 0.0 && dot.cmplt(size).all() {
                let at = dot / DOTS_PER_CELL;
                let within = dot % DOTS_PER_CELL;
                let cell = &mut self.cells[at.y as usize * self.columns + at.x as usize];
                cell.dots |= DOT_BITS[within.y as usize][within.x as usize];
                cell.ink.copy_from_slice(&point.color[..3]);
            }
        }
    }
}

/// The mean colour of the cell whose top left dot is `corner`.
fn mean_color(picture: &RgbaImage, corner: UVec2) -> [u8; 4] {
    let count = DOTS_PER_CELL.element_product();
    let pixel = |i: u32| {
        picture.get_pixel(
            corner.x + i % DOTS_PER_CELL.x,
            corner.y + i / DOTS_PER_CELL.x,
        )
    };
    std::array::from_fn(|part| {
        ((0..count).map(|i| u32::from(pixel(i)[part])).sum::<u32>() / count) as u8
    })
}
