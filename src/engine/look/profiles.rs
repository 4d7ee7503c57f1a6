//! Values that are tables: profiles of numbers, colour ramps, and lists of points.

use std::fmt;
use std::sync::Arc;

use glam::Vec4;

use super::Color;
use crate::base::diagnostic::{Diagnostic, Result};

/// The most numbers in a profile, and colours in a ramp.
pub const MAX_ENTRIES: usize = 256;
/// The most lists in one setting.
pub const MAX_LISTS: usize = 8;
/// The most points in one list.
pub const MAX_POINTS: usize = 1000;
/// An offset list may reach this many repeats before and past its own.
const MAX_OVERHANG: f64 = 2.0;
/// The farthest that an offset list may reach to the side, in points.
pub const MAX_OFFSET: f64 = 1000.0;
const MAX_PRESSURE: f64 = 10.0;

/// The entries on each side of `input`, which runs from 0 to 1, and the fraction of the way between
/// them.
fn bracket<T: Copy>(entries: &[T], input: f32) -> (T, T, f32) {
    let position = if input > 0.0 {
        input.min(1.0) * (entries.len() - 1) as f32
    } else {
        0.0
    };
    let below = position as usize;
    let above = (below + 1).min(entries.len() - 1);
    (entries[below], entries[above], position.fract())
}

/// A piecewise linear function on 0 to 1, given by evenly spaced values. There is at least one.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile(pub Vec<f32>);

impl Profile {
    pub fn at(&self, input: f32) -> f32 {
        let (a, b, fraction) = bracket(&self.0, input);
        a + (b - a) * fraction
    }
}

/// A gradient on 0 to 1, given by evenly spaced colours. There is at least one.
#[derive(Clone, Debug, PartialEq)]
pub struct Ramp(pub Arc<[Color]>);

impl Ramp {
    /// The premultiplied colour at `input`. Premultiplying keeps "transparent" from bringing black
    /// into its neighbours.
    pub fn at(&self, input: f32) -> Vec4 {
        let (a, b, fraction) = bracket(&self.0, input);
        a.premultiplied().lerp(b.premultiplied(), fraction)
    }
}

/// Lists of points. A point without numbers is a break.
#[derive(Clone, Debug, PartialEq)]
pub struct PointLists(pub Arc<[Vec<Vec<f64>>]>);

impl PointLists {
    /// The runs of points between the breaks, in all the lists.
    pub fn runs(&self) -> impl Iterator<Item = &[Vec<f64>]> {
        self.0
            .iter()
            .flat_map(|list| list.split(Vec::is_empty))
            .filter(|run| !run.is_empty())
    }

    /// Checks the lists' sizes, and each point with `problem_with`.
    fn check(&self, problem_with: impl Fn(&[f64]) -> Option<String>) -> Result<()> {
        if self.0.len() > MAX_LISTS || self.0.iter().any(|list| list.len() > MAX_POINTS) {
            return Err(Diagnostic::error(format!(
                "there may be at most {MAX_LISTS} lists, with at most {MAX_POINTS} points in each"
            )));
        }
        for list in self.0.iter() {
            for (index, point) in list.iter().enumerate() {
                if point.is_empty() {
                    continue;
                }
                if let Some(problem) = problem_with(point) {
                    return Err(Diagnostic::error(format!(
                        "point {} is {point:?}, but {problem}",
                        index + 1
                    )));
                }
            }
            if !list.split(Vec::is_empty).any(|run| run.len() > 1) {
                return Err(Diagnostic::error(
                    "a list needs at least two points in a row",
                ));
            }
        }
        Ok(())
    }

    pub(super) fn check_offsets(&self) -> Result<()> {
        self.check(Self::offset_problem)
    }

    fn offset_problem(point: &[f64]) -> Option<String> {
        match *point {
            [_] | [_, _, _, _, ..] => {
                Some("it must be [along, offset] or [along, offset, pressure]".into())
            }
            [along, ..] if !(-MAX_OVERHANG..=1.0 + MAX_OVERHANG).contains(&along) => Some(format!(
                "`along` counts repeats: one runs from 0 to 1, and a list may overhang it by {MAX_OVERHANG}"
            )),
            [_, offset, ..] if !(0.0..=MAX_OFFSET).contains(&offset.abs()) => {
                Some(format!("an offset is at most ±{MAX_OFFSET} points"))
            }
            [_, _, pressure] if !(0.0..=MAX_PRESSURE).contains(&pressure) => {
                Some(format!("pressure runs from 0 to {MAX_PRESSURE}"))
            }
            _ => None,
        }
    }

    pub(super) fn check_positions(&self) -> Result<()> {
        let is_position =
            |point: &[f64]| point.len() == 3 && point.iter().all(|part| part.is_finite());
        self.check(|point| (!is_position(point)).then(|| "it must be [x, y, z]".into()))
    }
}

impl fmt::Display for PointLists {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let lists: Vec<String> = self.0.iter().map(|list| format!("{list:?}")).collect();
        write!(out, "{}", lists.join(", "))
    }
}
