//! The calls that move, turn, scale and copy a shape of any kind.

use glam::{DAffine3, DQuat, DVec3, EulerRot, UVec3};

use super::ShapeBuilder;
use crate::base::diagnostic::Result;
use crate::engine::look::{Shape, ShapeOp};
use crate::engine::mesh::GeneratedMesh;

const MAX_REPEATS: usize = 1000;

/// A built shape that can be moved, and joined with others of its kind.
pub trait Arrangeable: Clone + Default {
    fn move_by(&mut self, transform: DAffine3);
    fn join(&mut self, other: Self);
    /// Its size in the units of the budget.
    fn size(&self) -> usize;
}

impl Arrangeable for GeneratedMesh {
    fn move_by(&mut self, transform: DAffine3) {
        self.transform(transform);
    }

    fn join(&mut self, other: Self) {
        self.append(other);
    }

    fn size(&self) -> usize {
        self.corners.len() + self.wires.len()
    }
}

/// The transform of `at`, `rotate` or `scale`, or the reflection of `mirror`.
pub fn transform_of(shape: &Shape) -> Result<DAffine3> {
    let has_one_number = shape.arguments.len() == 2;
    Ok(match shape.call.op {
        ShapeOp::Rotate if has_one_number => {
            DAffine3::from_rotation_y(shape.number(1)?.to_radians())
        }
        ShapeOp::Rotate => {
            let DVec3 { x, y, z } = shape.vector(1)?.map(f64::to_radians);
            DAffine3::from_quat(DQuat::from_euler(EulerRot::ZYX, z, y, x))
        }
        ShapeOp::Scale if has_one_number => DAffine3::from_scale(DVec3::splat(shape.number(1)?)),
        ShapeOp::Scale => DAffine3::from_scale(shape.vector(1)?),
        ShapeOp::Mirror => {
            let sign = |axis: &str| if **shape.text(1) == *axis { -1.0 } else { 1.0 };
            DAffine3::from_scale(["x", "y", "z"].map(sign).into())
        }
        _ => DAffine3::from_translation(shape.vector(1)?),
    })
}

/// The grid of a `repeat`, which is centred on the origin.
#[derive(Clone, Copy)]
pub struct RepeatGrid {
    pub counts: UVec3,
    pub spacing: f64,
}

impl RepeatGrid {
    pub fn of(shape: &Shape) -> Result<Self> {
        let count = |index: usize| shape.count(index, 1, MAX_REPEATS).map(|it| it as u32);
        Ok(Self {
            counts: UVec3::new(count(1)?, count(2)?, count(3)?),
            spacing: shape.number(4)?.abs(),
        })
    }

    pub fn count(self) -> usize {
        self.counts.element_product() as usize
    }

    /// The offset of the last copy. That of the first is its opposite.
    pub fn reach(self) -> DVec3 {
        (self.counts - 1).as_dvec3() * self.spacing / 2.0
    }

    fn offsets(self) -> impl Iterator<Item = DVec3> {
        let UVec3 {
            x: columns,
            y: rows,
            ..
        } = self.counts;
        (0..self.counts.element_product()).map(move |index| {
            let cell = UVec3::new(
                index % columns,
                index / columns % rows,
                index / (columns * rows),
            );
            cell.as_dvec3() * self.spacing - self.reach()
        })
    }
}

impl<'a> ShapeBuilder<'a> {
    /// Builds a shape whose call arranges its parts, which `build` builds.
    pub(super) fn arrange<T: Arrangeable>(
        self,
        shape: &'a Shape,
        build: &mut dyn FnMut(Self, &'a Shape) -> Result<T>,
    ) -> Result<T> {
        let mut whole = T::default();
        for part in shape.parts() {
            whole.join(build(self, part)?);
        }
        match shape.call.op {
            ShapeOp::Together => {}
            ShapeOp::Mirror => {
                self.budget.spend(whole.size())?;
                let mut image = whole.clone();
                image.move_by(transform_of(shape)?);
                whole.join(image);
            }
            ShapeOp::Repeat => {
                let grid = RepeatGrid::of(shape)?;
                self.budget
                    .spend(whole.size().max(1).saturating_mul(grid.count() - 1))?;
                let one = std::mem::take(&mut whole);
                for offset in grid.offsets() {
                    let mut copy = one.clone();
                    copy.move_by(DAffine3::from_translation(offset));
                    whole.join(copy);
                }
            }
            _ => whole.move_by(transform_of(shape)?),
        }
        Ok(whole)
    }
}
