//! A minimal drawing that exercises every render pass.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Affine3A, Vec2, Vec3};

use super::media::{Paper, PaperPin, PatchPaint};
use super::{Background, Drawing, Medium, StrokePoint, Surface};
use crate::engine::look::{Color, Name};
use crate::engine::mesh::{Mesh, MeshOptions, PatchMap, built_in};
use crate::engine::scene::PosedMesh;

const WHITE: Color = Color([1.0; 4]);

impl Drawing {
    /// A drawing with a plain surface, a mirrored surface and a stroke in view. On pinned paper it
    /// takes the rich variant of each pass.
    pub fn specimen(is_pinned: bool) -> Self {
        let cube = built_in::generate("cube").unwrap_or_default();
        let cube = Arc::new(Mesh::new(cube, MeshOptions::default()));
        let pin = PaperPin {
            origin: Vec2::ZERO,
            zoom: 0.0,
        };
        let paper = Paper {
            stock: 0,
            pin: is_pinned.then_some(pin),
        };
        let start = StrokePoint {
            radius: 100.0,
            overlap_count: 1,
            ..Zeroable::zeroed()
        };
        let end = StrokePoint {
            position: Vec2::splat(500.0),
            overlap_count: 0,
            ..start
        };
        Self {
            page: Background {
                color: WHITE,
                backdrop: None,
                paper,
            },
            surfaces: vec![surface_in_view(&cube, 1.0), surface_in_view(&cube, -1.0)],
            media: vec![Medium {
                paper,
                ..Medium::default()
            }],
            strokes: vec![start, end],
            ..Self::transparent(1.0)
        }
    }
}

/// With a `side` of 1 the mesh is on the right. With −1 it is on the left, and mirrored.
fn surface_in_view(mesh: &Arc<Mesh>, side: f32) -> Surface {
    let translation = Affine3A::from_translation(Vec3::new(side, 0.0, -5.0));
    Surface {
        unlit: Default::default(),
        object: Name::default(),
        posed: PosedMesh {
            mesh: mesh.clone(),
            scene_from_mesh: translation * Affine3A::from_scale(Vec3::splat(side)),
            materials: Default::default(),
        },
        patches: Arc::default(),
        base_paint: PatchPaint::without_coats(WHITE).into(),
        patch_paints: PatchMap::default(),
        is_culled: false,
    }
}
