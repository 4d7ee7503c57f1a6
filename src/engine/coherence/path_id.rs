//! The ids of brush paths, and their short form for people.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

/// Each track numbers its brush paths within a block of this many ids.
pub const IDS_PER_TRACK: u64 = 1_000_000_000;

/// An id as it is shown: its track, a dot, and its number there. The trace's 7000000042 is 7.42.
#[derive(Debug, PartialEq)]
pub struct ShortId(pub u64);

impl fmt::Display for ShortId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}", self.0 / IDS_PER_TRACK, self.0 % IDS_PER_TRACK)
    }
}

/// Reads the short form, or the trace's.
impl FromStr for ShortId {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        let (track, number) = text.split_once('.').unwrap_or(("0", text));
        let first = track.parse::<u64>()?.saturating_mul(IDS_PER_TRACK);
        Ok(Self(first.saturating_add(number.parse()?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_name_the_same_path() {
        assert_eq!(ShortId(7_000_000_042).to_string(), "7.42");
        assert_eq!("7.42".parse::<ShortId>(), "7000000042".parse());
    }
}
