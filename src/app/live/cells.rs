//! A drawing as terminal cells: the lines in braille dots, over the picture's colours.
//!
//! At this size a line is far thinner than a dot, and would vanish from a shrunken picture.

use glam::{UVec2, uvec2};
use image::RgbaImage;

use crate::engine::drawing::Drawing;

const DOTS_PER_CELL: UVec2 = uvec2(2, 4);
/// The bit of each dot in a braille pattern, by row and column.
const DOT_BITS: [[u8; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];
/// Backgrounds keep their top bits only. Fewer cells then change, which counts over SSH.
const COLOR_MASK: u8 = 0xf8;

#[derive(Clone, Copy)]
pub struct Cell {
    dots: u8,
    pub ink: [u8; 3],
    pub background: [u8; 3],
}

impl Cell {
    pub fn symbol(&self) -> char {
        char::from_u32(0x2800 + u32::from(self.dots))
            .filter(|_| self.dots != 0)
            .unwrap_or(' ')
    }
}

pub struct Cells {
    pub columns: usize,
    /// Row by row.
    pub cells: Vec<Cell>,
}

impl Cells {
    /// The size in dots of a picture that fills these columns and rows.
    pub fn dots(room: [u16; 2]) -> [u32; 2] {
        (UVec2::from(room.map(u32::from)).clamp(UVec2::splat(4), UVec2::splat(1000))
            * DOTS_PER_CELL)
            .into()
    }

    /// `picture` is `size` dots large.
    pub fn new(drawing: &Drawing, picture: Option<&RgbaImage>, size: [u32; 2]) -> Self {
        let grid = UVec2::from(size) / DOTS_PER_CELL;
        let cell = |index: u32| {
            let corner = uvec2(index % grid.x, index / grid.x) * DOTS_PER_CELL;
            let [red, green, blue, _] = picture
                .map_or(drawing.ground.background.bytes(), |picture| {
                    mean_color(picture, corner)
                });
            Cell {
                dots: 0,
                ink: [0; 3],
                background: [red, green, blue].map(|part| part & COLOR_MASK | !COLOR_MASK >> 1),
            }
        };
        let mut cells = Self {
            columns: grid.x as usize,
            cells: (0..grid.element_product()).map(cell).collect(),
        };
        // Behind a warp the strokes are not where the picture has them.
        if picture.is_none() || drawing.seat.venue.is_plain() {
            cells.trace_lines(drawing, size.into());
        }
        cells
    }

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
        }
    }

    /// Hatching has a depth, and shows as tone in the picture.
    fn trace_lines(&mut self, drawing: &Drawing, size: UVec2) {
        let dots_per_point = size.y as f32 / drawing.eye.extent.y;
        for point in drawing
            .strokes
            .iter()
            .filter(|point| point.depth == 0.0 && drawing.is_inked(point))
        {
            let place = point.position * dots_per_point;
            if place.min_element() >= 0.0 && place.as_uvec2().cmplt(size).all() {
                let (at, within) = (
                    place.as_uvec2() / DOTS_PER_CELL,
                    place.as_uvec2() % DOTS_PER_CELL,
                );
                let cell = &mut self.cells[at.y as usize * self.columns + at.x as usize];
                cell.dots |= DOT_BITS[within.y as usize][within.x as usize];
                cell.ink.copy_from_slice(&point.color[..3]);
            }
        }
    }
}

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
