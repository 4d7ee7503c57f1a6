//! The town's plan: which tile goes where, and how it is turned.
//!
//! Rows run from z = 0 towards −Z, and are centred on x = 0. A tile depends only on its place, so a
//! larger town is a smaller one with more around it.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};

use super::tiles::{TILE_SIZE, TileKind};
use crate::base::random;

/// Every so many rows and columns are a street.
const STREET_PERIOD: i32 = 4;

/// One instance of a tile.
#[derive(Debug, PartialEq)]
pub struct PlacedTile {
    pub kind: TileKind,
    pub position: Vec3,
    pub rotation: Quat,
}

/// Fills the smallest square that holds `count` tiles, row by row.
pub fn place_tiles(count: u32) -> Vec<PlacedTile> {
    let side = f64::from(count).sqrt().ceil() as i32;
    (0..count as i32)
        .map(|index| tile_at(index % side - side / 2, index / side))
        .collect()
}

fn tile_at(column: i32, row: i32) -> PlacedTile {
    let seed = random::mix(random::mix(0, column as u64), row as u64);
    let any_turns = random::mix(seed, 0) % 4;
    let half_turns = 2 * (any_turns % 2);
    let is_street_along_z = column % STREET_PERIOD == 0;
    let is_street_along_x = row % STREET_PERIOD == 0;
    let (kind, quarter_turns) = match (is_street_along_z, is_street_along_x) {
        (true, true) => (TileKind::Crossing, any_turns),
        (true, false) => (TileKind::Road, half_turns),
        (false, true) => (TileKind::Road, half_turns + 1),
        (false, false) => {
            let choice = random::mix(seed, 1) % TileKind::LOTS.len() as u64;
            (TileKind::LOTS[choice as usize], any_turns)
        }
    };
    PlacedTile {
        kind,
        position: TILE_SIZE * Vec3::new(column as f32, 0.0, -row as f32),
        rotation: Quat::from_rotation_y(FRAC_PI_2 * quarter_turns as f32),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_larger_town_contains_a_smaller_one_and_both_have_a_straight_street() {
        let large = place_tiles(961);
        for tile in place_tiles(90) {
            assert!(large.contains(&tile), "{tile:?}");
        }
        let street: Vec<_> = large.iter().filter(|tile| tile.position.x == 0.0).collect();
        assert_eq!(street.len(), 31);
        for tile in street {
            let is_along_z = (tile.rotation * Vec3::Z).x.abs() < 1e-6;
            assert!(tile.kind == TileKind::Crossing || (tile.kind == TileKind::Road && is_along_z));
        }
    }
}
