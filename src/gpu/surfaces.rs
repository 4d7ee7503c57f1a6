//! The surface pass: meshes with their basecoats, a patch at a time.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Mat4};

use super::meshes::Uploaded;
use super::shaders::Pass;
use super::textures::Textures;
use super::{Gpu, Pipelines, Stream, thinning};
use crate::lines::Posed;
use crate::look::{Basecoat, Color};
use crate::mesh::Mesh;
use crate::scene::asset::{Patch, Texture};
use crate::screen::HEIGHT_POINTS;
use crate::stroke::{Drawing, Surface};

/// `surface.wgsl` has its twin.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct SurfaceData {
    scene_from_mesh: Mat4,
    scene_from_normal: Mat4,
    color: [f32; 4],
    shade: [f32; 4],
    own: [f32; 4],
    style: [f32; 4],
}

impl SurfaceData {
    /// Also returns the texture that shows on this patch.
    fn new<'a>(
        surface: &Surface,
        patch: Option<&'a Patch>,
        shows_inside: bool,
    ) -> (Self, Option<&'a Texture>) {
        let linear = Mat3::from(surface.posed.scene_from_mesh.matrix3);
        let bands = surface
            .basecoat
            .map_or(0.0, |basecoat| if basecoat == Basecoat::Toon { surface.bands } else { 1.0 });
        let inside = if shows_inside { linear.determinant().signum() } else { 0.0 };
        let recolor =
            patch.and_then(|patch| surface.recolors.iter().find(|(name, _)| patch.names.contains(name)));
        let (color, tint) = recolor.map_or((surface.color, surface.tint), |(_, color)| (*color, 0.0));
        let texture = patch.and_then(|patch| patch.texture.as_ref()).filter(|_| tint > 0.0);
        let own = patch.and_then(|patch| patch.color).or(texture.map(|_| Color([1.0; 4])));
        let data = Self {
            scene_from_mesh: surface.posed.scene_from_mesh.into(),
            scene_from_normal: Mat4::from_mat3(linear.inverse().transpose() * surface.posed.rest_radius()),
            color: color.0,
            shade: surface.shade.0,
            own: own.map_or([1.0, 1.0, 1.0, 0.0], |Color([red, green, blue, _])| [red, green, blue, 1.0]),
            style: [bands, inside, tint, f32::from(texture.is_some())],
        };
        (data, texture)
    }
}

/// A mirrored object has its faces the other way round, and a pose or the near plane may lay any open.
fn shows_only_front_faces(posed: &Posed, drawing: &Drawing) -> bool {
    !drawing.eye.may_cut(posed.centre(), posed.radius())
        && !posed.mesh.is_deformed()
        && posed.scene_from_mesh.matrix3.determinant() > 0.0
}

pub struct Surfaces {
    meshes: HashMap<u64, Uploaded>,
    textures: Textures,
    data: Stream,
}

impl Surfaces {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            meshes: HashMap::new(),
            textures: Textures::new(),
            data: Stream::new(gpu, wgpu::BufferUsages::STORAGE),
        }
    }

    /// `pixel_size` gives the least length of a pixel on a mesh, in its radii.
    fn upload(&mut self, gpu: &Gpu, surfaces: &[&Surface], pixel_size: impl Fn(&Posed) -> f32) {
        let mut uses: HashMap<u64, Vec<&Posed>> = HashMap::new();
        surfaces.iter().for_each(|Surface { posed, .. }| uses.entry(posed.mesh.id).or_default().push(posed));
        self.meshes.retain(|id, _| uses.contains_key(id));
        for (id, uses) in uses {
            let poses: Vec<&Arc<Mesh>> = uses.iter().map(|posed| &posed.mesh).collect();
            let cell =
                thinning::cell_size(poses[0], uses.into_iter().map(&pixel_size).fold(f32::MAX, f32::min));
            let known = self.meshes.remove(&id).filter(|known| known.cell == cell);
            let mut uploaded = known.unwrap_or_else(|| Uploaded::new(gpu, poses[0], cell));
            uploaded.set_poses(gpu, &poses);
            self.meshes.insert(id, uploaded);
        }
        self.textures.tidy();
    }

    /// `height` is the picture's, in pixels.
    pub fn draw(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        drawing: &Drawing,
        height: u32,
        pass: &mut wgpu::RenderPass,
    ) {
        let has_faces = |surface: &&Surface| !surface.posed.mesh.topology.corners.is_empty();
        let surfaces: Vec<&Surface> = drawing.surfaces.iter().filter(has_faces).collect();
        self.upload(gpu, &surfaces, |posed| {
            let nearest = (drawing.eye.position().distance(posed.centre()) - posed.radius()).max(0.0);
            drawing.eye.point_size(nearest) * HEIGHT_POINTS / height as f32 / posed.rest_radius()
        });
        let (mut data, mut draws) = (Vec::new(), Vec::new());
        for surface @ Surface { posed, patches, .. } in surfaces {
            let shows_inside = posed.mesh.shows_inside(drawing.eye.seeing(posed.scene_from_mesh).eye);
            let is_solid = !shows_inside && shows_only_front_faces(posed, drawing);
            for (patch, indices) in &self.meshes[&posed.mesh.id].patches {
                let (of_patch, texture) = SurfaceData::new(surface, patches.get(*patch), shows_inside);
                data.push(of_patch);
                draws.push((
                    if is_solid { Pass::Solid } else { Pass::Surface },
                    &posed.mesh,
                    texture,
                    indices.clone(),
                ));
            }
        }
        self.data.write(gpu, &data);
        pass.set_bind_group(
            2,
            &gpu.bind(&pipelines.layouts.storage, &[self.data.buffer.as_entire_binding()]),
            &[],
        );
        for (index, (which, mesh, texture, indices)) in (0..).zip(draws) {
            pass.set_pipeline(pipelines.of(which));
            pass.set_bind_group(3, self.textures.group(gpu, pipelines, texture), &[]);
            self.meshes[&mesh.id].bind(mesh, pass);
            pass.draw_indexed(indices, 0, index..index + 1);
        }
    }
}
