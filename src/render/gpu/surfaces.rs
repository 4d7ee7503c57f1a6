//! The surface pass: meshes with their basecoats, in one draw call for each patch.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4, UVec2, Vec4};

use super::context::ScenePass;
use super::decals::DecalBuffers;
use super::device::StreamBuffer;
use super::meshes::GpuMesh;
use super::pipeline_spec::Culling;
use super::tessellate::TessellatedMesh;
use super::{Gpu, PassKind, decimate};
use crate::engine::camera::{Eye, HEIGHT_POINTS};
use crate::engine::display::ProjectionWarp;
use crate::engine::display::tessellation::Tessellator;
use crate::engine::drawing::media::{Coat, PatchPaint};
use crate::engine::drawing::{Drawing, Surface};
use crate::engine::look::{Color, Follows, MAX_COATS, Sides};
use crate::engine::mesh::Mesh;
use crate::engine::scene::asset::{AlphaMode, Patch, PatchTexture};
use crate::engine::scene::{Material, PosedMesh, seen_sides};

/// Mirrors `SurfaceData` in `surface.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SurfaceData {
    pub scene_from_mesh: Mat4,
    pub scene_from_normal: Mat4,
    pub color: [f32; 4],
    pub own: [f32; 4],
    pub alpha: [f32; 4],
    pub style: [f32; 3],
    pub coat_count: u32,
    pub coats: [CoatData; MAX_COATS],
    pub unlit: Vec4,
    /// Pads to a multiple of 256 bytes, the largest alignment that a dynamic offset may need.
    pub padding: [Vec4; 7],
}

/// Mirrors `Coat` in `surface.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct CoatData {
    pub color: [f32; 4],
    pub dark: Vec4,
    pub lit: Vec4,
    pub tones: [f32; 4],
    pub pigment: [f32; 4],
    pub paper: Vec4,
    pub glaze: [u32; 2],
    pub mottle_frequency: f32,
    padding: u32,
}

/// The warp that the vertex method applies to the geometry.
#[derive(Clone, Copy)]
pub struct VertexWarp<'a> {
    pub projection: &'a ProjectionWarp,
    /// In pixels.
    pub target_size: [u32; 2],
}

impl<'a> VertexWarp<'a> {
    /// Splits the triangles of one of the drawing's meshes until the warp keeps them nearly straight.
    pub fn tessellator(self, drawing: &Drawing, posed: &PosedMesh) -> Tessellator<'a> {
        Tessellator {
            warp: self.projection,
            clip_from_mesh: drawing.eye.clip_from_scene * Mat4::from(posed.scene_from_mesh),
            size: UVec2::from(self.target_size).as_vec2(),
            tolerance: drawing.eye_setup.display.tolerance,
        }
    }
}

/// Collects the contents of the surface pass's two buffers.
struct SurfacePacker {
    /// The page's paper, which a surface without coats shows.
    page_paper: Vec4,
    surfaces: Vec<SurfaceData>,
    /// The premultiplied colours of every coat's glaze, in sequence.
    glaze_colors: Vec<Vec4>,
}

impl SurfacePacker {
    /// Appends the uniforms of one patch, and returns the texture that shows on it.
    fn add_patch<'a>(
        &mut self,
        posed: &PosedMesh,
        paint: &PatchPaint,
        patch: Option<&'a Patch>,
        material: Material,
        shows_inside: bool,
        unlit: f32,
    ) -> Option<&'a PatchTexture> {
        let winding_sign = if shows_inside {
            posed.scene_from_mesh.matrix3.determinant().signum()
        } else {
            0.0
        };
        // A model's texture only shows through a tint, or by its alpha.
        let is_tinted = paint.coats.iter().any(|coat| coat.tint + paint.tint > 0.0);
        let texture = match patch {
            Some(patch) if is_tinted || material.opacity.by_alpha > 0.0 => patch.texture.as_ref(),
            _ => None,
        };
        let model_color = match patch.and_then(|patch| patch.color) {
            Some(Color([red, green, blue, _])) => [red, green, blue, 1.0],
            None => [1.0, 1.0, 1.0, f32::from(texture.is_some())],
        };

        let unused_coat = CoatData {
            paper: self.page_paper,
            ..CoatData::zeroed()
        };
        let mut coats = [unused_coat; MAX_COATS];
        for (packed, coat) in coats.iter_mut().zip(&paint.coats) {
            *packed = self.add_coat(coat);
        }
        self.surfaces.push(SurfaceData {
            scene_from_mesh: posed.scene_from_mesh.into(),
            scene_from_normal: Mat4::from_mat3(posed.scene_from_normal()),
            color: paint.color.0,
            own: model_color,
            alpha: [
                material.opacity.base,
                material.opacity.by_alpha,
                patch.map_or(0.0, texture_cutoff),
                0.0,
            ],
            style: [winding_sign, paint.tint, f32::from(texture.is_some())],
            coat_count: paint.coats.len() as u32,
            coats,
            unlit: Vec4::splat(unlit),
            padding: [Vec4::ZERO; 7],
        });
        texture
    }

    /// Appends a coat's glaze colours, and returns its uniforms.
    fn add_coat(&mut self, coat: &Coat) -> CoatData {
        let first_color = self.glaze_colors.len() as u32;
        let colors = coat.glaze.0.iter().map(|color| color.premultiplied());
        self.glaze_colors.extend(colors);
        let last_color = self.glaze_colors.len() as u32 - 1;

        let settings = &coat.settings;
        let follows_view = f32::from(settings.by == Follows::View);
        CoatData {
            color: coat.color.0,
            dark: coat.glaze.at(0.0),
            lit: coat.glaze.at(1.0),
            tones: [coat.steps, settings.shift, settings.bleed, follows_view],
            pigment: [settings.alpha, settings.grain, coat.tint, settings.mottle],
            paper: coat.paper.packed(),
            glaze: [first_color, last_color],
            mottle_frequency: coat.mottle_frequency,
            padding: 0,
        }
    }
}

/// The alpha of a patch's texture at which the file cuts it out, or 0 if it does not.
fn texture_cutoff(patch: &Patch) -> f32 {
    match patch.alpha.mode {
        AlphaMode::Mask { cutoff } => (cutoff / patch.alpha.factor).min(1.0),
        AlphaMode::Opaque | AlphaMode::Blend => 0.0,
    }
}

/// The culling that leaves these `sides` of an object's faces. Mirroring reverses their winding.
fn culling_for(sides: Sides, posed: &PosedMesh) -> Culling {
    let is_mirrored = posed.scene_from_mesh.matrix3.determinant() < 0.0;
    match (sides, is_mirrored) {
        (Sides::Both, _) => Culling::None,
        (Sides::Front, false) | (Sides::Back, true) => Culling::Back,
        (Sides::Back, false) | (Sides::Front, true) => Culling::Front,
    }
}

/// Whether `paint` uses a feature that the plain shader variant leaves out.
fn needs_rich_variant(paint: &PatchPaint, drawing: &Drawing) -> bool {
    match &paint.coats[..] {
        [] => false,
        [coat] => {
            coat.glaze.0.len() > 2
                || coat.settings.mottle > 0.0
                || coat.paper.pin.is_some()
                || !drawing.lighting.separate_lights.is_empty()
        }
        _ => true,
    }
}

/// The draw call for one patch of one object.
struct PatchDraw {
    /// The index of the object among the drawing's surfaces, and that of the patch in its model.
    source: (usize, usize),
    posed: PosedMesh,
    /// Replaces the mesh's own triangles, if the vertex method needs finer ones.
    tessellated: Option<Arc<TessellatedMesh>>,
    indices: Range<u32>,
    /// Its index among the `SurfaceData`.
    uniform_index: u32,
    is_translucent: bool,
    culling: Culling,
    is_rich: bool,
    texture: Option<PatchTexture>,
}

/// Draws a drawing's surfaces, and keeps their meshes on the GPU between frames.
pub struct SurfaceRenderer {
    draws: Vec<PatchDraw>,
    /// For each run of decals, the index in `draws` of its patch, and its vertices in `decals`.
    decal_draws: Vec<(usize, Range<u32>)>,
    decals: DecalBuffers,
    /// By mesh id.
    meshes: HashMap<u64, GpuMesh>,
    /// One `SurfaceData` for each of `draws`.
    uniforms: StreamBuffer,
    glaze_colors: StreamBuffer,
}

impl SurfaceRenderer {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            draws: Vec::new(),
            decal_draws: Vec::new(),
            decals: DecalBuffers::new(gpu),
            meshes: HashMap::new(),
            uniforms: StreamBuffer::new(gpu, wgpu::BufferUsages::UNIFORM),
            glaze_colors: StreamBuffer::new(gpu, wgpu::BufferUsages::STORAGE),
        }
    }

    /// Uploads the meshes and uniforms that [`Self::draw`] needs. `unwarped_height` is in pixels.
    pub fn prepare(
        &mut self,
        gpu: &Gpu,
        drawing: &Drawing,
        unwarped_height: u32,
        vertex_warp: Option<VertexWarp>,
    ) {
        let has_faces = |surface: &&Surface| !surface.posed.mesh.topology.corners.is_empty();
        let surfaces: Vec<&Surface> = drawing.surfaces.iter().filter(has_faces).collect();
        let pixel_size_radii = |posed: &PosedMesh| {
            // Measured from between the eyes, so that both eyes can share the meshes.
            let distance =
                (drawing.eye_setup.head.distance(posed.centre()) - posed.radius()).max(0.0);
            let picture_height = drawing.eye.point_size(distance) * HEIGHT_POINTS;
            picture_height / unwarped_height as f32 / posed.rest_radius()
        };
        self.upload_meshes(gpu, &surfaces, vertex_warp.is_some(), pixel_size_radii);

        let mut packer = SurfacePacker {
            page_paper: drawing.page.paper.packed(),
            surfaces: Vec::new(),
            glaze_colors: Vec::new(),
        };
        self.draws.clear();
        for (object, surface) in drawing.surfaces.iter().enumerate() {
            if has_faces(&surface) {
                self.add_draws(gpu, drawing, object, vertex_warp, &mut packer);
            }
        }
        // The painter's algorithm for the translucent patches. The sort leaves the opaque ones in
        // their order.
        let distance = |draw: &PatchDraw| {
            let distance = drawing.eye_setup.head.distance(draw.posed.centre());
            if draw.is_translucent { distance } else { 0.0 }
        };
        self.draws
            .sort_by(|a, b| distance(b).total_cmp(&distance(a)));
        self.uniforms.write(gpu, &packer.surfaces);
        self.glaze_colors.write(gpu, &packer.glaze_colors);
        self.prepare_decals(gpu, drawing, vertex_warp);
    }

    /// Uploads the decals, and pairs each run of them with the draw call whose uniforms it shares.
    fn prepare_decals(&mut self, gpu: &Gpu, drawing: &Drawing, vertex_warp: Option<VertexWarp>) {
        self.decal_draws.clear();
        let runs = self.decals.upload(gpu, drawing, vertex_warp);
        if runs.is_empty() {
            return;
        }
        let sources = self.draws.iter().map(|draw| draw.source);
        let draw_of_source: HashMap<(usize, usize), usize> = sources.zip(0..).collect();
        for run in runs {
            if let Some(&draw) = draw_of_source.get(&(run.object, run.patch)) {
                self.decal_draws.push((draw, run.vertices));
            }
        }
    }

    /// Uploads the meshes and poses of `surfaces`, and drops all others.
    ///
    /// `pixel_size_radii` gives the least length that a pixel covers on a mesh, in the mesh's radii.
    fn upload_meshes(
        &mut self,
        gpu: &Gpu,
        surfaces: &[&Surface],
        needs_cpu_copy: bool,
        pixel_size_radii: impl Fn(&PosedMesh) -> f32,
    ) {
        let mut instances_by_id: HashMap<u64, Vec<&PosedMesh>> = HashMap::new();
        for Surface { posed, .. } in surfaces {
            let instances = instances_by_id.entry(posed.mesh.id).or_default();
            instances.push(posed);
        }
        self.meshes.retain(|id, _| instances_by_id.contains_key(id));

        for (id, instances) in instances_by_id {
            let poses: Vec<&Arc<Mesh>> = instances.iter().map(|posed| &posed.mesh).collect();
            let pixel_sizes = instances.into_iter().map(&pixel_size_radii);
            let cell_size = decimate::cell_size(poses[0], pixel_sizes.fold(f32::MAX, f32::min));
            let reusable = self.meshes.remove(&id).filter(|cached| {
                cached.cell_size == cell_size && (cached.cpu_copy.is_some() || !needs_cpu_copy)
            });
            let mut mesh =
                reusable.unwrap_or_else(|| GpuMesh::new(gpu, poses[0], cell_size, needs_cpu_copy));
            mesh.set_poses(gpu, &poses);
            self.meshes.insert(id, mesh);
        }
    }

    /// Adds a draw call for each patch of the drawing's surface at index `object`.
    fn add_draws(
        &mut self,
        gpu: &Gpu,
        drawing: &Drawing,
        object: usize,
        vertex_warp: Option<VertexWarp>,
        packer: &mut SurfacePacker,
    ) {
        let surface = &drawing.surfaces[object];
        let posed = &surface.posed;
        let shows_inside = posed.shows_inside(&drawing.eye);
        // A deformation may expose back faces.
        let hides_own_back = !shows_inside && !posed.mesh.is_deformed();

        let mesh = &self.meshes[&posed.mesh.id];
        let tessellated = vertex_warp.and_then(|warp| {
            let splitter = warp.tessellator(drawing, posed);
            TessellatedMesh::new(gpu, mesh, &posed.mesh, &splitter).map(Arc::new)
        });
        let ranges = match &tessellated {
            Some(tessellated) => &tessellated.patches,
            None => &mesh.patches,
        };

        for range in ranges {
            let paint = surface.paint(range.patch);
            let patch = surface.patches.get(range.patch);
            let unlit = surface.unlit.fraction(range.patch);
            let material = posed.materials.of_patch(range.patch);
            if !material.is_opaque() && paint.coats.is_empty() {
                continue;
            }
            let sides = if hides_own_back {
                Sides::Front
            } else {
                seen_sides(material.sides, range.front)
            };
            let uniform_index = packer.surfaces.len() as u32;
            let texture = packer.add_patch(posed, paint, patch, material, shows_inside, unlit);
            self.draws.push(PatchDraw {
                source: (object, range.patch),
                posed: posed.clone(),
                tessellated: tessellated.clone(),
                indices: range.indices.clone(),
                uniform_index,
                is_translucent: !material.is_opaque(),
                culling: culling_for(sides, posed),
                is_rich: drawing.page.is_rich() || needs_rich_variant(paint, drawing),
                texture: texture.cloned(),
            });
        }
    }

    /// Draws the prepared patches, with frustum culling against `eye`.
    ///
    /// The pass `Translucent` draws glass and soft sheets. `Surface` and `Depth` draw the rest, and
    /// `Surface` ends with the decals.
    pub fn draw(&self, eye: &Eye, scene: &mut ScenePass, kind: PassKind) {
        const STRIDE: u32 = size_of::<SurfaceData>() as u32;
        let one_patch = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &self.uniforms.buffer,
            offset: 0,
            size: wgpu::BufferSize::new(STRIDE.into()),
        });
        let group = scene.gpu.bind_group(
            &scene.pipelines.layouts.surface,
            &[one_patch, self.glaze_colors.binding()],
        );

        let frustum = eye.object_view(Affine3A::IDENTITY);
        for draw in &self.draws {
            let is_in_pass = draw.is_translucent == (kind == PassKind::Translucent);
            if !is_in_pass || !frustum.may_see(draw.posed.centre(), draw.posed.radius()) {
                continue;
            }
            let is_rich = draw.is_rich && kind != PassKind::Depth;
            scene.set_culling_pipeline(kind, is_rich, draw.culling);
            scene
                .pass
                .set_bind_group(2, &group, &[draw.uniform_index * STRIDE]);
            scene.set_texture(draw.texture.as_ref());
            let pose = &draw.posed.mesh;
            match &draw.tessellated {
                Some(tessellated) => tessellated.bind(&mut scene.pass),
                None => self.meshes[&pose.id].bind(pose, &mut scene.pass),
            }
            scene.pass.draw_indexed(draw.indices.clone(), 0, 0..1);
        }

        if kind == PassKind::Surface {
            self.decals.bind(&mut scene.pass);
            for (index, vertices) in &self.decal_draws {
                let draw = &self.draws[*index];
                scene.set_pipeline(PassKind::Decal, draw.is_rich);
                scene
                    .pass
                    .set_bind_group(2, &group, &[draw.uniform_index * STRIDE]);
                scene.set_texture(draw.texture.as_ref());
                scene.pass.draw(vertices.clone(), 0..1);
            }
        }
    }
}
