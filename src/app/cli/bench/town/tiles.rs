//! The kit: the mesh of each kind of tile, of 200 to 400 triangles.
//!
//! A tile is centred on the origin, with the road's surface at y = 0. What stands on the ground is
//! sunk into it, so that no two faces that can be seen from above lie in one plane.

use glam::{Vec2, Vec3};

use super::solids::Solids;

/// The side of a tile. The ground of each tile fills it exactly.
pub const TILE_SIZE: f32 = 10.0;
const PAVEMENT_WIDTH: f32 = 2.0;
/// The distance from the middle of a road to the middle of its pavement.
const PAVEMENT_OFFSET: f32 = (TILE_SIZE - PAVEMENT_WIDTH) / 2.0;
const KERB_HEIGHT: f32 = 0.15;
/// How far the ground reaches below the road's surface. The roadway is thinner than the pavements,
/// so that they share no vertex.
const PAVEMENT_DEPTH: f32 = 0.5;
const ROADWAY_DEPTH: f32 = 0.4;
const STOREY_HEIGHT: f32 = 3.0;
/// How far a roof reaches beyond the walls.
const EAVES: f32 = 0.4;

/// One of the kit's meshes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TileKind {
    /// A piece of street that runs along Z.
    Road,
    Crossing,
    Park,
    Cottage,
    House,
    Tenement,
    Tower,
}

impl TileKind {
    /// Every kind, in the order of the declaration.
    pub const ALL: [Self; 7] = [
        Self::Road,
        Self::Crossing,
        Self::Park,
        Self::Cottage,
        Self::House,
        Self::Tenement,
        Self::Tower,
    ];
    /// The kinds that fill the blocks between streets.
    pub const LOTS: [Self; 5] = [
        Self::Park,
        Self::Cottage,
        Self::House,
        Self::Tenement,
        Self::Tower,
    ];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn mesh(self) -> Solids {
        match self {
            Self::Road => road(),
            Self::Crossing => crossing(),
            Self::Park => park(),
            Self::Cottage => building(Vec2::new(8.0, 6.0), [3, 2], 1),
            Self::House => building(Vec2::new(8.5, 7.5), [2, 2], 2),
            Self::Tenement => building(Vec2::new(9.0, 8.0), [2, 1], 3),
            Self::Tower => building(Vec2::new(7.0, 6.5), [1, 1], 5),
        }
    }
}

fn road() -> Solids {
    let mut tile = roadway();
    for side in [-1.0, 1.0] {
        let x = side * PAVEMENT_OFFSET;
        add_pavement(&mut tile, x, 0.0, Vec2::new(PAVEMENT_WIDTH, TILE_SIZE));
        add_lamp_post(&mut tile, Vec3::new(x, 0.0, 1.0 + 2.0 * side));
        // A dash of the centre line.
        let dash_base = Vec3::new(0.0, -0.02, side * TILE_SIZE / 4.0);
        tile.add_box(dash_base, Vec2::new(0.2, 2.5), 0.04);
    }
    tile
}

fn crossing() -> Solids {
    let mut tile = roadway();
    for x in [-PAVEMENT_OFFSET, PAVEMENT_OFFSET] {
        for z in [-PAVEMENT_OFFSET, PAVEMENT_OFFSET] {
            add_pavement(&mut tile, x, z, Vec2::splat(PAVEMENT_WIDTH));
        }
        add_lamp_post(&mut tile, Vec3::new(x, 0.0, x));
    }
    tile
}

fn park() -> Solids {
    let mut tile = empty_lot();
    add_tree(&mut tile, Vec3::new(-2.5, 0.0, -2.2), 1.2);
    add_tree(&mut tile, Vec3::new(2.6, 0.0, -2.8), 0.8);
    add_tree(&mut tile, Vec3::new(2.0, 0.0, 2.4), 1.0);
    add_tree(&mut tile, Vec3::new(-2.9, 0.0, 3.0), 0.7);
    tile
}

/// A building with a hipped roof and a chimney. `size` and `bays` are along X and Z, and X is the
/// longer side.
fn building(size: Vec2, bays: [u32; 2], storeys: u32) -> Solids {
    let mut tile = empty_lot();
    tile.add_walls(Vec3::ZERO, size, bays, storeys, STOREY_HEIGHT);

    let roof_base = (storeys as f32 * STOREY_HEIGHT - 0.1) * Vec3::Y;
    let roof_height = 0.35 * size.y;
    let ridge_size = Vec2::new(0.5 * size.x, 0.2);
    tile.add_frustum(roof_base, size + 2.0 * EAVES, ridge_size, roof_height);

    let chimney_base = roof_base + Vec3::new(0.2 * size.x, 0.3, 0.15 * size.y);
    tile.add_box(chimney_base, Vec2::splat(0.7), roof_height + 0.3);
    tile
}

fn roadway() -> Solids {
    let mut tile = Solids::default();
    let base = -ROADWAY_DEPTH * Vec3::Y;
    tile.add_box(base, Vec2::splat(TILE_SIZE), ROADWAY_DEPTH);
    tile
}

fn empty_lot() -> Solids {
    let mut tile = Solids::default();
    add_pavement(&mut tile, 0.0, 0.0, Vec2::splat(TILE_SIZE));
    tile
}

fn add_pavement(tile: &mut Solids, x: f32, z: f32, size: Vec2) {
    let base = Vec3::new(x, -PAVEMENT_DEPTH, z);
    tile.add_box(base, size, PAVEMENT_DEPTH + KERB_HEIGHT);
}

fn add_lamp_post(tile: &mut Solids, base: Vec3) {
    let post = [(0.18, 0.05), (0.16, 0.8), (0.07, 1.0), (0.05, 3.9)];
    let lantern = [(0.14, 3.8), (0.3, 4.3), (0.04, 4.55)];
    tile.add_lathe(base, 6, &post);
    tile.add_lathe(base, 6, &lantern);
}

fn add_tree(tile: &mut Solids, base: Vec3, scale: f32) {
    let scaled = |(radius, height): (f32, f32)| (scale * radius, scale * height);
    let trunk = [(0.3, 0.0), (0.2, 2.2)];
    let crown = [(0.8, 2.0), (1.8, 3.0), (1.4, 4.6), (0.3, 5.6)];
    tile.add_lathe(base, 6, &trunk.map(scaled));
    tile.add_lathe(base, 7, &crown.map(scaled));
}
