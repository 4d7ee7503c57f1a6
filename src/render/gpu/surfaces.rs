//! The surface pass: meshes with their basecoats, a patch at a time.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4, UVec2, Vec4};

use super::bending::Bent;
use super::meshes::Uploaded;
use super::plate::{Canvas, Studio};
use super::shaders::Pass;
use super::{Gpu, Stream, thinning};
use crate::engine::camera::{Eye, HEIGHT_POINTS};
use crate::engine::display::ProjectionWarp;
use crate::engine::display::splitting::Splitter;
use crate::engine::drawing::media::{Coat, Paint};
use crate::engine::drawing::{Drawing, Surface};
use crate::engine::look::{Color, Follows, MAX_COATS};
use crate::engine::mesh::Mesh;
use crate::engine::scene::PosedMesh;
use crate::engine::scene::asset::{Patch, Texture};

/// `surface.wgsl` has the twins of these two.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct SurfaceData {
    scene_from_mesh: Mat4,
    scene_from_normal: Mat4,
    color: [f32; 4],
    own: [f32; 4],
    style: [f32; 3],
    coat_count: u32,
    coats: [CoatData; MAX_COATS],
    /// Up to a multiple of 256 bytes, the coarsest alignment that an adapter may ask of a uniform.
    padding: [Vec4; 9],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct CoatData {
    color: [f32; 4],
    dark: Vec4,
    lit: Vec4,
    tones: [f32; 4],
    pigment: [f32; 4],
    paper: Vec4,
    glaze: [u32; 4],
}

/// The contents of the two buffers.
struct Tables {
    /// The page's.
    paper: Vec4,
    surfaces: Vec<SurfaceData>,
    glazes: Vec<Vec4>,
}

impl Tables {
    /// Returns the texture that shows on this patch.
    fn add<'a>(
        &mut self,
        posed: &PosedMesh,
        paint: &Paint,
        patch: Option<&'a Patch>,
        shows_inside: bool,
    ) -> Option<&'a Texture> {
        let inside = if shows_inside {
            posed.scene_from_mesh.matrix3.determinant().signum()
        } else {
            0.0
        };
        let is_tinted = paint.coats.iter().any(|coat| coat.tint + paint.tint > 0.0);
        let texture = patch
            .and_then(|patch| patch.texture.as_ref())
            .filter(|_| is_tinted);
        let own = patch
            .and_then(|patch| patch.color)
            .or(texture.map(|_| Color([1.0; 4])));
        let mut coats = [CoatData {
            paper: self.paper,
            ..CoatData::zeroed()
        }; MAX_COATS];
        coats
            .iter_mut()
            .zip(&paint.coats)
            .for_each(|(data, coat)| *data = self.coat(coat));
        self.surfaces.push(SurfaceData {
            scene_from_mesh: posed.scene_from_mesh.into(),
            scene_from_normal: Mat4::from_mat3(posed.scene_from_normal()),
            color: paint.color.0,
            own: own.map_or([1.0, 1.0, 1.0, 0.0], |Color([red, green, blue, _])| {
                [red, green, blue, 1.0]
            }),
            style: [inside, paint.tint, f32::from(texture.is_some())],
            coat_count: paint.coats.len() as u32,
            coats,
            padding: [Vec4::ZERO; 9],
        });
        texture
    }

    fn coat(
        &mut self,
        Coat {
            settings,
            color,
            tint,
            glaze,
            steps,
            paper,
        }: &Coat,
    ) -> CoatData {
        let first = self.glazes.len() as u32;
        self.glazes
            .extend(glaze.0.iter().map(|color| color.premultiplied()));
        CoatData {
            color: color.0,
            dark: glaze.at(0.0),
            lit: glaze.at(1.0),
            tones: [
                *steps,
                settings.shift,
                settings.bleed,
                f32::from(settings.by == Follows::View),
            ],
            pigment: [settings.alpha, settings.grain, *tint, settings.mottle],
            paper: paper.packed(),
            glaze: [first, self.glazes.len() as u32 - 1, 0, 0],
        }
    }
}

fn is_rich(paint: &Paint, drawing: &Drawing) -> bool {
    match &paint.coats[..] {
        [] => false,
        [only] => {
            only.glaze.0.len() > 2
                || only.settings.mottle > 0.0
                || only.paper.pin.is_some()
                || !drawing.lighting.lamps.is_empty()
        }
        _ => true,
    }
}

/// A mirrored object has its faces the other way round, and a pose or the near plane may lay any open.
fn shows_only_front_faces(posed: &PosedMesh, drawing: &Drawing) -> bool {
    !drawing.eye.may_cut(posed.centre(), posed.radius())
        && !posed.mesh.is_deformed()
        && posed.scene_from_mesh.matrix3.determinant() > 0.0
}

/// One patch of one object.
struct Draw {
    posed: PosedMesh,
    /// With the vertex method, its finer triangles, if it needs any.
    bent: Option<Arc<Bent>>,
    indices: Range<u32>,
    pass: Pass,
    is_rich: bool,
    texture: Option<Texture>,
}

pub struct Surfaces {
    /// In the order of `data`.
    draws: Vec<Draw>,
    meshes: HashMap<u64, Uploaded>,
    data: Stream,
    glazes: Stream,
}

impl Surfaces {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            meshes: HashMap::new(),
            draws: Vec::new(),
            data: Stream::new(gpu, wgpu::BufferUsages::UNIFORM),
            glazes: Stream::storage(gpu),
        }
    }

    /// `pixel_size` gives the least length of a pixel on a mesh, in its radii.
    fn upload(
        &mut self,
        gpu: &Gpu,
        surfaces: &[&Surface],
        bends: bool,
        pixel_size: impl Fn(&PosedMesh) -> f32,
    ) {
        let mut uses: HashMap<u64, Vec<&PosedMesh>> = HashMap::new();
        surfaces
            .iter()
            .for_each(|Surface { posed, .. }| uses.entry(posed.mesh.id).or_default().push(posed));
        self.meshes.retain(|id, _| uses.contains_key(id));
        for (id, uses) in uses {
            let poses: Vec<&Arc<Mesh>> = uses.iter().map(|posed| &posed.mesh).collect();
            let cell = thinning::cell_size(
                poses[0],
                uses.into_iter().map(&pixel_size).fold(f32::MAX, f32::min),
            );
            let known = self
                .meshes
                .remove(&id)
                .filter(|known| known.cell == cell && (known.can_bend() || !bends));
            let mut uploaded = known.unwrap_or_else(|| Uploaded::new(gpu, poses[0], cell, bends));
            uploaded.set_poses(gpu, &poses);
            self.meshes.insert(id, uploaded);
        }
    }

    /// Makes a drawing ready for [`Self::draw`]. `height` is the unwarped picture's. `bend` comes with the output's size.
    pub fn prepare(
        &mut self,
        Studio { gpu, .. }: &Studio,
        drawing: &Drawing,
        height: u32,
        bend: Option<(&ProjectionWarp, [u32; 2])>,
    ) {
        let has_faces = |surface: &&Surface| !surface.posed.mesh.topology.corners.is_empty();
        let surfaces: Vec<&Surface> = drawing.surfaces.iter().filter(has_faces).collect();
        // From the middle of the head, so that both eyes share the meshes.
        self.upload(gpu, &surfaces, bend.is_some(), |posed| {
            let nearest = (drawing.seat.head.distance(posed.centre()) - posed.radius()).max(0.0);
            drawing.eye.point_size(nearest) * HEIGHT_POINTS / height as f32 / posed.rest_radius()
        });
        let mut tables = Tables {
            paper: drawing.ground.paper.packed(),
            surfaces: Vec::new(),
            glazes: Vec::new(),
        };
        self.draws.clear();
        for surface @ Surface { posed, patches, .. } in surfaces {
            let shows_inside = posed
                .mesh
                .shows_inside(drawing.eye.seeing(posed.scene_from_mesh).eye);
            let pass = if !shows_inside && shows_only_front_faces(posed, drawing) {
                Pass::Solid
            } else {
                Pass::Surface
            };
            let uploaded = &self.meshes[&posed.mesh.id];
            let bent = bend.and_then(|(bend, size)| {
                let clip_from_mesh =
                    drawing.eye.clip_from_scene * Mat4::from(posed.scene_from_mesh);
                let splitter = Splitter {
                    bend,
                    clip_from_mesh,
                    size: UVec2::from(size).as_vec2(),
                    tolerance: drawing.seat.venue.tolerance,
                };
                Bent::new(gpu, uploaded, &posed.mesh, &splitter).map(Arc::new)
            });
            for (patch, indices) in bent
                .as_ref()
                .map_or(&uploaded.patches, |bent| &bent.patches)
            {
                let paint = surface.paint(*patch);
                self.draws.push(Draw {
                    texture: tables
                        .add(posed, paint, patches.get(*patch), shows_inside)
                        .cloned(),
                    is_rich: drawing.ground.is_rich() || is_rich(paint, drawing),
                    posed: posed.clone(),
                    bent: bent.clone(),
                    indices: indices.clone(),
                    pass,
                });
            }
        }
        self.data.write(gpu, &tables.surfaces);
        self.glazes.write(gpu, &tables.glazes);
    }

    /// Draws those that `eye` may see, each with its own pass unless one is given.
    pub fn draw(&self, eye: &Eye, canvas: &mut Canvas, pass: Option<Pass>) {
        let (gpu, pipelines, view) = (canvas.gpu, canvas.pipelines, eye.seeing(Affine3A::IDENTITY));
        let one = wgpu::BufferBinding {
            buffer: &self.data.buffer,
            offset: 0,
            size: wgpu::BufferSize::new(size_of::<SurfaceData>() as u64),
        };
        let group = gpu.bind(
            &pipelines.layouts.surface,
            &[wgpu::BindingResource::Buffer(one), self.glazes.binding()],
        );
        for (index, draw) in (0..)
            .zip(&self.draws)
            .filter(|(_, it)| view.may_see(it.posed.centre(), it.posed.radius()))
        {
            canvas.use_pass(pass.unwrap_or(draw.pass), draw.is_rich && pass.is_none());
            canvas
                .pass
                .set_bind_group(2, &group, &[index * size_of::<SurfaceData>() as u32]);
            canvas.pass.set_bind_group(
                3,
                &canvas
                    .textures
                    .get(gpu, pipelines, draw.texture.as_ref())
                    .group,
                &[],
            );
            match &draw.bent {
                Some(bent) => bent.bind(&mut canvas.pass),
                None => self.meshes[&draw.posed.mesh.id].bind(&draw.posed.mesh, &mut canvas.pass),
            }
            canvas.pass.draw_indexed(draw.indices.clone(), 0, 0..1);
        }
    }
}
