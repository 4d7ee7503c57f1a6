//! The surface pass: meshes with their basecoats, in one draw call for all the instances of a patch.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use glam::{Affine3A, Mat4, UVec2};

use super::context::ScenePass;
use super::decals::DecalBuffers;
use super::device::StreamBuffer;
use super::meshes::{GpuMesh, InstanceAttributes};
use super::packed_buffers::BufferPacker;
use super::patch_data::{self, SurfaceData, SurfacePacker};
use super::pipeline_spec::{Culling, ShaderFeatures};
use super::tessellate::TessellatedMesh;
use super::{Gpu, PassKind, decimate};
use crate::engine::camera::{Eye, HEIGHT_POINTS};
use crate::engine::display::ProjectionWarp;
use crate::engine::display::tessellation::Tessellator;
use crate::engine::drawing::{Drawing, Surface};
use crate::engine::look::Sides;
use crate::engine::mesh::Mesh;
use crate::engine::scene::asset::PatchTexture;
use crate::engine::scene::{PosedMesh, seen_sides};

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

/// The culling that leaves these `sides` of an object's faces. Mirroring reverses their winding.
fn culling_for(sides: Sides, posed: &PosedMesh) -> Culling {
    let is_mirrored = posed.scene_from_mesh.matrix3.determinant() < 0.0;
    match (sides, is_mirrored) {
        (Sides::Both, _) => Culling::None,
        (Sides::Front, false) | (Sides::Back, true) => Culling::Back,
        (Sides::Back, false) | (Sides::Front, true) => Culling::Front,
    }
}

/// One patch of one object, as it is to be drawn.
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
    features: ShaderFeatures,
    texture: Option<PatchTexture>,
    /// The distance of the object's centre from the viewer.
    distance: f32,
}

impl PatchDraw {
    /// What patches have in common if one call can draw them as instances. `None` if this one must be
    /// drawn alone, or in its turn.
    fn batch_key(&self) -> Option<impl Eq + std::hash::Hash + use<>> {
        let pose = Arc::as_ptr(&self.posed.mesh);
        let picture = self.texture.as_ref().map(|it| Arc::as_ptr(&it.picture));
        let key = (
            pose,
            self.indices.start,
            self.uniform_index,
            self.culling,
            self.features,
            picture,
        );
        (!self.is_translucent && self.tessellated.is_none()).then_some(key)
    }
}

/// Sorts `draws` into their order, and returns the range of those in each draw call.
///
/// Opaque patches go from front to back, so that the depth test spares hidden pixels their shading,
/// but each joins the first call that can take it. Translucent ones go from back to front.
fn sort_into_batches(draws: &mut Vec<PatchDraw>) -> Vec<Range<usize>> {
    let order = |draw: &PatchDraw| {
        if draw.is_translucent {
            -draw.distance
        } else {
            draw.distance
        }
    };
    draws.sort_by(|a, b| order(a).total_cmp(&order(b)));

    let mut batches: Vec<Vec<PatchDraw>> = Vec::new();
    let mut batch_of_key = HashMap::default();
    for draw in draws.drain(..) {
        let next = batches.len();
        let key = draw.batch_key();
        let batch = key.map_or(next, |key| *batch_of_key.entry(key).or_insert(next));
        if batch == next {
            batches.push(Vec::new());
        }
        batches[batch].push(draw);
    }
    let append = |batch: Vec<PatchDraw>| {
        let start = draws.len();
        draws.extend(batch);
        start..draws.len()
    };
    batches.into_iter().map(append).collect()
}

/// Draws a drawing's surfaces, and keeps their meshes on the GPU between frames.
pub struct SurfaceRenderer {
    draws: Vec<PatchDraw>,
    /// The indices in `draws` of the instances in each draw call.
    batches: Vec<Range<usize>>,
    /// The `InstanceAttributes` of each of `draws`.
    instances: StreamBuffer,
    /// For each run of decals, the index in `draws` of its patch, and its vertices in `decals`.
    decal_draws: Vec<(usize, Range<u32>)>,
    decals: DecalBuffers,
    /// By mesh id.
    meshes: HashMap<u64, GpuMesh>,
    /// The `SurfaceData` that `draws` refer to.
    uniforms: StreamBuffer,
    glaze_colors: StreamBuffer,
    /// What the pass `Guide` needs for the drawing's lights.
    guide_features: ShaderFeatures,
}

impl SurfaceRenderer {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            draws: Vec::new(),
            batches: Vec::new(),
            instances: StreamBuffer::new(gpu, wgpu::BufferUsages::VERTEX),
            decal_draws: Vec::new(),
            decals: DecalBuffers::new(gpu),
            meshes: HashMap::default(),
            uniforms: StreamBuffer::new(gpu, wgpu::BufferUsages::UNIFORM),
            glaze_colors: StreamBuffer::new(gpu, wgpu::BufferUsages::STORAGE),
            guide_features: ShaderFeatures::Plain,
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

        self.guide_features = if drawing.lighting.separate_lights.is_empty() {
            ShaderFeatures::Plain
        } else {
            ShaderFeatures::Rich
        };
        let mut packer = SurfacePacker::new(drawing);
        self.draws.clear();
        for (object, surface) in drawing.surfaces.iter().enumerate() {
            if has_faces(&surface) && !surface.is_culled {
                self.add_draws(gpu, drawing, object, vertex_warp, &mut packer);
            }
        }
        self.batches = sort_into_batches(&mut self.draws);
        let instance = |draw: &PatchDraw| InstanceAttributes::new(&draw.posed);
        let instances: Vec<_> = self.draws.iter().map(instance).collect();
        self.instances.write(gpu, &instances);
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
        let mut instances_by_id: HashMap<u64, Vec<&PosedMesh>> = HashMap::default();
        for Surface { posed, .. } in surfaces {
            let instances = instances_by_id.entry(posed.mesh.id).or_default();
            instances.push(posed);
        }
        self.meshes.retain(|id, _| instances_by_id.contains_key(id));

        let mut packer = BufferPacker::new(gpu);
        for (id, instances) in instances_by_id {
            let poses: Vec<&Arc<Mesh>> = instances.iter().map(|posed| &posed.mesh).collect();
            let pixel_sizes = instances.into_iter().map(&pixel_size_radii);
            let cell_size = decimate::cell_size(poses[0], pixel_sizes.fold(f32::MAX, f32::min));
            let reusable = self.meshes.remove(&id).filter(|cached| {
                cached.cell_size == cell_size && (cached.cpu_copy.is_some() || !needs_cpu_copy)
            });
            let mut mesh = reusable
                .unwrap_or_else(|| GpuMesh::new(&mut packer, poses[0], cell_size, needs_cpu_copy));
            mesh.set_poses(&mut packer, &poses);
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
            let (uniform_index, texture) =
                packer.add_patch(posed, paint, patch, material, shows_inside, unlit);
            self.draws.push(PatchDraw {
                source: (object, range.patch),
                posed: posed.clone(),
                tessellated: tessellated.clone(),
                indices: range.indices.clone(),
                uniform_index,
                is_translucent: !material.is_opaque(),
                culling: culling_for(sides, posed),
                features: patch_data::features_for(paint, texture, drawing),
                distance: drawing.eye_setup.head.distance(posed.centre()),
                texture: texture.cloned(),
            });
        }
    }

    /// Draws the prepared patches, with frustum culling against `eye`.
    ///
    /// The pass `Translucent` draws glass and soft sheets. `Surface`, `Depth` and `Guide` draw the rest, and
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
        let is_in_view =
            |draw: &PatchDraw| frustum.may_see(draw.posed.centre(), draw.posed.radius());
        scene
            .pass
            .set_vertex_buffer(2, self.instances.buffer.slice(..));
        let mut bound_uniforms = None;
        for batch in &self.batches {
            let draws = &self.draws[batch.clone()];
            let draw = &draws[0];
            let is_in_pass = draw.is_translucent == (kind == PassKind::Translucent);
            if !is_in_pass || !draws.iter().any(is_in_view) {
                continue;
            }
            let features = match kind {
                PassKind::Depth => ShaderFeatures::Plain,
                PassKind::Guide => self.guide_features,
                _ => draw.features,
            };
            scene.set_culling_pipeline(kind, features, draw.culling);
            // wgpu skips a binding that is repeated, but not one with an offset.
            if bound_uniforms.replace(draw.uniform_index) != Some(draw.uniform_index) {
                scene
                    .pass
                    .set_bind_group(2, &group, &[draw.uniform_index * STRIDE]);
            }
            scene.set_texture(draw.texture.as_ref());
            let pose = &draw.posed.mesh;
            match &draw.tessellated {
                Some(tessellated) => tessellated.bind(&mut scene.pass),
                None => self.meshes[&pose.id].bind(pose, &mut scene.pass),
            }
            let mut first = batch.start as u32;
            for run in draws.chunk_by(|a, b| is_in_view(a) == is_in_view(b)) {
                let instances = first..first + run.len() as u32;
                first = instances.end;
                if is_in_view(&run[0]) {
                    scene.pass.draw_indexed(draw.indices.clone(), 0, instances);
                }
            }
        }

        if kind == PassKind::Surface {
            self.decals.bind(&mut scene.pass);
            for (index, vertices) in &self.decal_draws {
                let draw = &self.draws[*index];
                scene.set_pipeline(PassKind::Decal, draw.features);
                scene
                    .pass
                    .set_bind_group(2, &group, &[draw.uniform_index * STRIDE]);
                scene.set_texture(draw.texture.as_ref());
                let instance = *index as u32;
                scene.pass.draw(vertices.clone(), instance..instance + 1);
            }
        }
    }
}
