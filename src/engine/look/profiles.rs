//! Values that are tables: profiles, ramps of colour, and lists of points.

use std::fmt;
use std::sync::Arc;

use glam::Vec4;

use super::Color;
use crate::base::diagnostic::{Diagnostic, Result};

/// The most numbers in a profile, and colours in a ramp.
pub const MAX_ENTRIES: usize = 256;
pub const MAX_LISTS: usize = 8;
pub const MAX_POINTS: usize = 1000;
/// An offset list may reach this many repeats before and past its own...
const MOST_OVERHANG: f64 = 2.0;
/// ...and this many points to the side.
pub const LARGEST_OFFSET: f64 = 1000.0;
const HARDEST_PRESSURE: f64 = 10.0;

/// The entries on each side of `input`, which runs from 0 to 1, and the share of the way between them.
fn around<T: Copy>(entries: &[T], input: f32) -> (T, T, f32) {
    let place = if input > 0.0 {
        input.min(1.0) * (entries.len() - 1) as f32
    } else {
        0.0
    };
    (
        entries[place as usize],
        entries[(place as usize + 1).min(entries.len() - 1)],
        place.fract(),
    )
}

/// Never empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile(pub Vec<f32>);

impl Profile {
    pub fn at(&self, input: f32) -> f32 {
        let (a, b, share) = around(&self.0, input);
        a + (b - a) * share
    }
}

/// Never empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Ramp(pub Arc<[Color]>);

impl Ramp {
    /// Premultiplied, so that "transparent" brings no black into its neighbours.
    pub fn at(&self, input: f32) -> Vec4 {
        let (a, b, share) = around(&self.0, input);
        a.premultiplied().lerp(b.premultiplied(), share)
    }
}

/// Lists of points. A point without numbers is a break.
#[derive(Clone, Debug, PartialEq)]
pub struct Lists(pub Arc<[Vec<Vec<f64>>]>);

impl Lists {
    /// The runs of points between the breaks, in all the lists.
    pub fn runs(&self) -> impl Iterator<Item = &[Vec<f64>]> {
        self.0
            .iter()
            .flat_map(|list| list.split(Vec::is_empty))
            .filter(|run| !run.is_empty())
    }

    fn check(&self, fault_in: impl Fn(&[f64]) -> Option<String>) -> Result<()> {
        if self.0.len() > MAX_LISTS || self.0.iter().any(|list| list.len() > MAX_POINTS) {
            return Err(Diagnostic::error(format!(
                "there may be {MAX_LISTS} lists of {MAX_POINTS} points"
            )));
        }
        for list in self.0.iter() {
            for (index, point) in list
                .iter()
                .enumerate()
                .filter(|(_, point)| !point.is_empty())
            {
                if let Some(fault) = fault_in(point) {
                    return Err(Diagnostic::error(format!(
                        "point {} is {point:?}, but {fault}",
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
        self.check(|point| match *point {
            [_] | [_, _, _, _, ..] => Some("it must be [along, offset] or [along, offset, pressure]".into()),
            [along, ..] if !(-MOST_OVERHANG..=1.0 + MOST_OVERHANG).contains(&along) => Some(format!(
                "`along` counts repeats: one runs from 0 to 1, and a list may overhang it by {MOST_OVERHANG}"
            )),
            [_, offset, ..] if !(0.0..=LARGEST_OFFSET).contains(&offset.abs()) => {
                Some(format!("an offset is at most ±{LARGEST_OFFSET} points"))
            }
            [_, _, pressure] if !(0.0..=HARDEST_PRESSURE).contains(&pressure) => {
                Some(format!("pressure runs from 0 to {HARDEST_PRESSURE}"))
            }
            _ => None,
        })
    }

    pub(super) fn check_places(&self) -> Result<()> {
        let is_place =
            |point: &[f64]| point.len() == 3 && point.iter().all(|part| part.is_finite());
        self.check(|point| (!is_place(point)).then(|| "it must be [x, y, z]".into()))
    }
}

impl fmt::Display for Lists {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{}",
            self.0
                .iter()
                .map(|list| format!("{list:?}"))
                .collect::<Vec<_>>()
                .join(", ")
        )
    }
}
