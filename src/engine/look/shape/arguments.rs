//! Reads the arguments of a shape's call by their positions in [`SHAPE_CALLS`](super::SHAPE_CALLS).
//!
//! Asking for an argument of another kind than the call declares is a bug, and panics.

use std::collections::BTreeMap;
use std::path::Path;

use glam::DVec3;

use super::{Shape, ShapeArgument};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Formula, Name};

impl Shape {
    /// The greatest magnitude of a number in a shape, and of a coordinate of its mesh.
    pub const MAX_MAGNITUDE: f64 = 1e9;

    fn mismatch(&self, index: usize) -> ! {
        unreachable!(
            "argument {index} of `{}` is of another kind",
            self.call.name
        )
    }

    /// An error about the argument at `index`.
    pub fn error_in(&self, index: usize, message: String) -> Diagnostic {
        let (name, _) = self.call.arguments[index];
        Diagnostic::error(message).within(self.call.describe_argument(name))
    }

    fn checked(&self, index: usize, formula: &Formula) -> Result<f64> {
        match *formula {
            Formula::Constant(value) if value.abs() <= Self::MAX_MAGNITUDE => Ok(value),
            Formula::Constant(_) => Err(self.error_in(
                index,
                format!("it must be a number within ±{:e}", Self::MAX_MAGNITUDE),
            )),
            _ => self.mismatch(index),
        }
    }

    pub fn number(&self, index: usize) -> Result<f64> {
        self.checked(index, self.formula(index))
    }

    pub fn last_number(&self) -> Result<f64> {
        self.number(self.arguments.len() - 1)
    }

    /// Three numbers in a row.
    pub fn vector(&self, first: usize) -> Result<DVec3> {
        Ok(DVec3::new(
            self.number(first)?,
            self.number(first + 1)?,
            self.number(first + 2)?,
        ))
    }

    /// A number that is rounded, and must lie in a range.
    pub fn count(&self, index: usize, least: usize, most: usize) -> Result<usize> {
        let count = self.number(index)?.round();
        if !(least as f64..=most as f64).contains(&count) {
            return Err(self.error_in(index, format!("it must be from {least} to {most}")));
        }
        Ok(count as usize)
    }

    pub fn formula(&self, index: usize) -> &Formula {
        match &self.arguments[index] {
            ShapeArgument::Number(formula) => formula,
            _ => self.mismatch(index),
        }
    }

    /// Three formulas in a row.
    pub fn formulas(&self, first: usize) -> [&Formula; 3] {
        [0, 1, 2].map(|offset| self.formula(first + offset))
    }

    /// The first argument, if it is a shape.
    pub fn part(&self) -> &Self {
        match &self.arguments[0] {
            ShapeArgument::Shape(shape) => shape,
            _ => self.mismatch(0),
        }
    }

    pub fn points(&self, index: usize) -> Result<Vec<DVec3>> {
        let ShapeArgument::Points(points) = &self.arguments[index] else {
            self.mismatch(index)
        };
        let read = |[x, y, z]: &[Formula; 3]| {
            Ok(DVec3::new(
                self.checked(index, x)?,
                self.checked(index, y)?,
                self.checked(index, z)?,
            ))
        };
        points.iter().map(read).collect()
    }

    pub fn point(&self, index: usize) -> Result<DVec3> {
        Ok(self.points(index)?[0])
    }

    pub fn text(&self, index: usize) -> &Name {
        match &self.arguments[index] {
            ShapeArgument::Text(text) => text,
            _ => self.mismatch(index),
        }
    }

    pub fn file(&self, index: usize) -> &Path {
        match &self.arguments[index] {
            ShapeArgument::File(path) => path,
            _ => self.mismatch(index),
        }
    }

    pub fn faces(&self, index: usize) -> &[Vec<u32>] {
        match &self.arguments[index] {
            ShapeArgument::Faces(faces) => faces,
            _ => self.mismatch(index),
        }
    }

    pub fn rules(&self, index: usize) -> &BTreeMap<char, String> {
        match &self.arguments[index] {
            ShapeArgument::Rules(rules) => rules,
            _ => self.mismatch(index),
        }
    }
}
