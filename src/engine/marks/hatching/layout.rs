//! How a hatching is divided into generations and tiles.
//!
//! A *generation* is a whole layout of strokes for one size on screen. Generation 0 is laid out for
//! the opening view, and each next one for a view four times as large. Its *magnification* at a
//! place on the surface is the size on screen there, relative to the size it was laid out for. A
//! generation shows from a magnification of ½ to one of 2, and then hands over to its neighbour. So
//! strokes have about their usual length on screen at any distance, also on a floor that reaches
//! the horizon.
//!
//! Each generation divides the mesh's space into a grid of cells. A *tile* holds the strokes of one
//! layer that are centred in one cell, down to some level of detail.

use glam::{DVec3, IVec3, Mat3, Vec3};

use super::HatchJob;
use crate::base::random;
use crate::engine::look::Lay;
use crate::engine::marks::stroke_set::StrokeSet;
use crate::engine::mesh::{Face, Mesh};

/// The distance between the vertices of a stroke at magnification 1, in points.
pub const SAMPLE_STEP_PT: f32 = 8.0;
/// A longer stroke would cross the whole page anyway, and make its tile costly.
const MAX_LENGTH_PT: f32 = 1000.0;
/// Next to no stroke leads farther from its middle than this many of the usual lengths.
const REACH_LENGTHS: f32 = 1.2;

/// The side of a cell, in points. Rows continue across cells, so theirs can be small. Dots and
/// streamlines keep their distance only within a cell, so one of theirs holds most of a page.
const ROW_CELL_PT: f32 = 300.0;
const DOT_CELL_PT: f32 = 700.0;
const STREAMLINE_CELL_PT: f32 = 1400.0;

/// All that decides where the strokes of a hatching lie on one object.
///
/// Lengths are in points, after [`Self::view_from_mesh`].
#[derive(Clone, PartialEq)]
pub struct HatchLayout {
    pub mesh_id: u64,
    /// Whether the strokes must bend with the mesh, even where they are straight at rest.
    pub is_deformed: bool,
    /// See [`Mesh::drift`].
    pub drift: DVec3,
    opening_from_mesh: Mat3,
    pub lay: Lay,
    /// The direction of the first layer's strokes.
    pub angle_degrees: f32,
    /// The angle from each layer to the next.
    pub cross_degrees: f32,
    /// See [`HatchJob::north`].
    pub north: Option<Vec3>,
    pub spacing: f32,
    pub length: f32,
    /// How far successive strokes of a row overlap, so that their tapers leave no gap.
    pub overlap: f32,
}

/// One cell of one generation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TileCell {
    pub generation: i32,
    /// The cell (0, 0, 0) is centred on the mesh, so that a small mesh needs no other.
    pub index: [i32; 3],
}

/// Identifies a tile within its layout.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TileKey {
    pub layer: u8,
    pub cell: TileCell,
    /// How many times the strokes or the dots are doubled, from the layout's spacing. A tile has
    /// all the strokes that it has with fewer doublings, in the same places.
    pub doublings: i8,
}

/// The strokes or the dots of one [`TileKey`].
#[derive(Default)]
pub struct Tile {
    pub strokes: StrokeSet,
    /// For each stroke of a row, a factor on the magnifications at which its generation hands over.
    pub handovers: Vec<f32>,
    /// For dots, the area of the surface in the cell, in square points.
    pub area: f32,
    /// For each dot on a mesh that is remeshed: its place in the order of appearance, and its seed.
    pub dot_identities: Vec<(f32, u64)>,
}

/// Sets the exponent's bits, which is much quicker than `powi`.
#[inline]
pub fn power_of_two(exponent: i32) -> f32 {
    let biased = exponent.clamp(f32::MIN_EXP, f32::MAX_EXP - 1) + f32::MAX_EXP - 1;
    f32::from_bits((biased as u32) << (f32::MANTISSA_DIGITS - 1))
}

/// How many times as large as the opening view the view of a generation is.
pub fn generation_scale(generation: i32) -> f32 {
    power_of_two(2 * generation)
}

/// How the generations of one kind of layout hand over to each other.
#[derive(Clone, Copy)]
pub struct Handover {
    /// The width of the cross-fade, as the natural logarithm of a ratio of magnifications.
    fade: f32,
    /// Each row hands over sooner or later by up to this much, in the same unit.
    pub spread: f32,
    /// A generation shows nothing above this magnification, or below its inverse.
    pub max_magnification: f32,
}

impl Handover {
    pub fn of(lay: Lay) -> Self {
        match lay {
            // Both generations have the same rows. Each row changes its strokes quickly and at its
            // own time, so that few are drawn twice at once.
            Lay::Rows => Self::new(0.14, 0.24),
            // The two generations are unrelated, and each is only even as a whole.
            Lay::Curvature | Lay::Dots => Self::new(0.3, 0.0),
        }
    }

    fn new(fade: f32, spread: f32) -> Self {
        Self {
            fade,
            spread,
            max_magnification: 2.0 * (spread + fade / 2.0).exp(),
        }
    }

    /// A generation's part of the ink, from 0 to 1. The parts of all generations add up to 1.
    #[inline]
    pub fn share(self, magnification: f32) -> f32 {
        let departure = magnification.max(magnification.recip());
        // sinh ln(2 / departure), which stands in for the logarithm and is as antisymmetric.
        let margin = departure.recip() - departure / 4.0;
        (0.5 + margin / self.fade).clamp(0.0, 1.0)
    }
}

impl HatchLayout {
    pub fn new(job: &HatchJob) -> Self {
        let hatching = job.hatching;
        let length = hatching.length.min(MAX_LENGTH_PT);
        Self {
            mesh_id: job.posed.mesh.id,
            is_deformed: job.posed.mesh.is_deformed(),
            drift: job.posed.mesh.drift,
            opening_from_mesh: job.opening.view_from_mesh,
            lay: hatching.lay,
            angle_degrees: hatching.angle,
            cross_degrees: hatching.cross,
            north: job.north,
            spacing: job.initial_spacing,
            length,
            overlap: job.brush_taper.min(length / 3.0),
        }
    }

    /// Whether the tiles of `other` cover the same cells with the same kind of mark.
    pub fn has_cells_of(&self, other: &Self) -> bool {
        self.mesh_id == other.mesh_id
            && self.lay == other.lay
            && self.opening_from_mesh == other.opening_from_mesh
    }

    /// Takes a vector of the mesh to points in the view that a generation is laid out for.
    pub fn view_from_mesh(&self, generation: i32) -> Mat3 {
        self.opening_from_mesh * generation_scale(generation)
    }

    /// The angle from the first layer to `layer`.
    pub fn turn_degrees(&self, layer: u8) -> f32 {
        f32::from(layer) * self.cross_degrees
    }

    /// How far a tile's strokes lead out of its cell, in points.
    pub fn reach(&self) -> f32 {
        match self.lay {
            Lay::Rows => REACH_LENGTHS * self.length,
            Lay::Curvature => self.overlap,
            Lay::Dots => 0.0,
        }
    }

    /// The length in the mesh of one point of a generation, along each of the mesh's axes.
    pub fn point_extent(&self, generation: i32) -> Vec3 {
        let view_from_mesh = self.view_from_mesh(generation);
        Vec3::from(Vec3::AXES.map(|axis| (view_from_mesh * axis).length().recip()))
    }

    /// The sides of a generation's cells, in the mesh's space.
    pub fn cell_size(&self, generation: i32) -> Vec3 {
        let side = match self.lay {
            Lay::Rows => ROW_CELL_PT.max(self.reach()),
            Lay::Curvature => STREAMLINE_CELL_PT,
            Lay::Dots => DOT_CELL_PT,
        };
        side * self.point_extent(generation)
    }

    /// The low and the high corner of a cell. Neighbours share their sides exactly.
    pub fn cell_bounds(&self, cell: TileCell) -> [Vec3; 2] {
        let index = IVec3::from(cell.index).as_vec3();
        [-0.5, 0.5].map(|side| (index + side) * self.cell_size(cell.generation))
    }
}

impl TileKey {
    /// The seed of the random numbers that differ from cell to cell and from layer to layer.
    pub fn seed(&self) -> u64 {
        let [x, y, z] = self.cell.index;
        let parts = [self.layer.into(), self.cell.generation, x, y, z];
        parts
            .iter()
            .fold(0, |seed, &part| random::mix(seed, part as u64))
    }

    /// The rank of the last strokes that the tile has.
    pub fn lowest_rank(&self) -> f32 {
        power_of_two(-i32::from(self.doublings))
    }
}

/// The faces that may reach into a box, in order.
pub fn faces_near(mesh: &Mesh, bounds: [Vec3; 2]) -> Vec<Face> {
    let mut faces = Vec::new();
    mesh.bvh.any_near_box(bounds, &mut |face| {
        faces.push(face);
        false
    });
    faces.sort_unstable();
    faces.dedup();
    faces
}
