//! The storage buffers of one deforming mesh, and the sequence of dispatches that poses it.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3, Vec4};
use wgpu::{Buffer, BufferUsages, ComputePass};

use super::kernels::DeformKernels;
use crate::engine::mesh::{CLUSTER_FACES, ContourCandidates, Deformation, Stencils};
use crate::engine::scene::{DeformPlan, Deformer, NOISE_WAVES};
use crate::render::gpu::Gpu;

const STORAGE: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_SRC);
/// Set in the vertex index of a wedge that has no normal at rest. It is `BLANK` in `deform.wgsl`.
const NO_NORMAL_BIT: u32 = 1 << 31;

/// Mirrors `Deformer` in `deform.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct DeformerData {
    pub frame_from_mesh: Mat4,
    pub mesh_from_frame: Mat4,
    pub wave: [f32; 3],
    pub length: f32,
    pub towards: Vec3,
    pub curvature: f32,
    pub squash: f32,
    pub twist: f32,
    pub noise_wave_count: u32,
    padding: u32,
    pub noise_waves: [NoiseWaveData; NOISE_WAVES],
}

/// Mirrors `NoiseWave` in `deform.wgsl`: one sine wave of a deformer's noise.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct NoiseWaveData {
    pub wave: Vec3,
    pub phase: f32,
    pub shift: Vec3,
    padding: f32,
}

/// Mirrors `Term` in `deform.wgsl`: one term of a weighted sum.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct TermData {
    pub index: u32,
    pub weight: f32,
}

impl From<&Deformer> for DeformerData {
    fn from(deformer: &Deformer) -> Self {
        let mut noise_waves = [NoiseWaveData::zeroed(); NOISE_WAVES];
        for (packed, &(wave, phase, shift)) in noise_waves.iter_mut().zip(&deformer.noise) {
            *packed = NoiseWaveData {
                wave,
                phase,
                shift,
                padding: 0.0,
            };
        }
        Self {
            frame_from_mesh: deformer.frame_from_mesh.into(),
            mesh_from_frame: deformer.frame_from_mesh.inverse().into(),
            wave: deformer.wave,
            length: deformer.length,
            towards: deformer.bend_direction,
            curvature: deformer.curvature,
            squash: deformer.squash,
            twist: deformer.twist,
            noise_wave_count: deformer.noise.len() as u32,
            padding: 0,
            noise_waves,
        }
    }
}

/// The GPU's copy of a [`Stencils`].
struct StencilBuffers {
    terms: Buffer,
    ends: Buffer,
}

impl StencilBuffers {
    fn new(gpu: &Gpu, stencils: &Stencils) -> Self {
        Self {
            terms: upload_terms(gpu, &stencils.terms),
            ends: gpu.buffer_with(&stencils.ends, STORAGE),
        }
    }
}

/// Everything that the kernels read and write for one mesh, apart from the inputs of one pose.
pub struct DeformBuffers {
    /// The control cage's positions at rest.
    cage: Buffer,
    /// The joint and weight of each skinning influence.
    influences: Buffer,
    subdivisions: Vec<StencilBuffers>,
    /// The posed positions of the cage, followed by those after each subdivision.
    level_positions: Vec<Buffer>,
    /// Three vertex indices for each face.
    face_vertices: Buffer,
    /// Three wedge indices for each face.
    face_wedges: Buffer,
    /// The vertex index of each wedge, with [`NO_NORMAL_BIT`].
    wedge_vertices: Buffer,
    /// The faces around each wedge, and their weights in its normal.
    normal_stencils: StencilBuffers,
    tangent_planes: Buffer,
    bvh_branches: Buffer,
    bvh_leaves: Buffer,
    /// The indices of the BVH's branches at each height, lowest first.
    bvh_levels: Vec<Buffer>,
    positions_readback: Buffer,
    planes_readback: Buffer,
    branches_readback: Buffer,
}

impl DeformBuffers {
    pub fn new(gpu: &Gpu, plan: &DeformPlan) -> Self {
        let topology = &plan.rest.topology;
        let wedges = &plan.rest.wedges;
        let bvh = &plan.rest.bvh;

        let mut wedge_vertices = wedges.vertices.to_vec();
        for (wedge, vertex) in wedge_vertices.iter_mut().enumerate() {
            if wedges.has_no_normal(wedge) {
                *vertex |= NO_NORMAL_BIT;
            }
        }

        let mut subdivisions = Vec::new();
        let mut level_positions = vec![storage_for::<Vec3>(gpu, plan.cage.len())];
        for stencils in plan.subdivisions {
            subdivisions.push(StencilBuffers::new(gpu, stencils));
            level_positions.push(storage_for::<Vec3>(gpu, stencils.ends.len()));
        }

        let tangent_planes = storage_for::<Vec4>(gpu, wedge_vertices.len());
        let bvh_branches = gpu.buffer_with(&bvh.branches, STORAGE);
        let readback = |size_bytes: u64| gpu.empty_buffer(size_bytes, BufferUsages::MAP_READ);
        Self {
            cage: gpu.buffer_with(plan.cage, STORAGE),
            influences: upload_terms(gpu, plan.influences),
            subdivisions,
            level_positions,
            face_vertices: gpu.buffer_with(&topology.corners, STORAGE),
            face_wedges: gpu.buffer_with(&wedges.of_corner, STORAGE),
            wedge_vertices: gpu.buffer_with(&wedge_vertices, STORAGE),
            normal_stencils: StencilBuffers::new(gpu, &wedges.normal_stencils(topology)),
            bvh_leaves: gpu.buffer_with(&bvh.leaves, STORAGE),
            bvh_levels: bvh
                .branches_by_height()
                .iter()
                .map(|level| gpu.buffer_with(level, STORAGE))
                .collect(),
            positions_readback: readback(size_of_val(&*topology.positions) as u64),
            planes_readback: readback(tangent_planes.size()),
            branches_readback: readback(bvh_branches.size()),
            tangent_planes,
            bvh_branches,
        }
    }

    /// Runs every kernel for one pose, waits, and reads back the results.
    pub fn deform(
        &self,
        kernels: &DeformKernels,
        plan: &DeformPlan,
    ) -> anyhow::Result<Deformation> {
        let gpu = &kernels.gpu;
        let cluster_count = plan.rest.topology.corners.len().div_ceil(CLUSTER_FACES);
        let morphed_cage = plan.morphed.as_ref();
        let morphed_cage = morphed_cage.map(|cage| gpu.buffer_with(cage, STORAGE));
        let contour_flags = storage_for::<u32>(gpu, plan.eyes.len().max(1) * cluster_count);
        let flags_readback = gpu.empty_buffer(contour_flags.size(), BufferUsages::MAP_READ);

        gpu.submit(|encoder| {
            let cage = morphed_cage.as_ref().unwrap_or(&self.cage);
            encoder.copy_buffer_to_buffer(cage, 0, &self.level_positions[0], 0, None);

            let mut pass = encoder.begin_compute_pass(&Default::default());
            self.move_vertices(kernels, &mut pass, plan);
            self.find_tangent_planes(kernels, &mut pass);
            self.refit_bvh(kernels, &mut pass);
            self.flag_contour_clusters(kernels, &mut pass, plan.eyes, &contour_flags);
            drop(pass);

            for (result, readback) in [
                (self.positions(), &self.positions_readback),
                (&self.tangent_planes, &self.planes_readback),
                (&self.bvh_branches, &self.branches_readback),
                (&contour_flags, &flags_readback),
            ] {
                encoder.copy_buffer_to_buffer(result, 0, readback, 0, None);
            }
        });

        let flags: Vec<u32> = read_items(gpu, &flags_readback)?;
        let flags_by_eye = plan.eyes.iter().zip(flags.chunks(cluster_count));
        let candidates = flags_by_eye.map(|(&eye, flags)| ContourCandidates {
            eye,
            flags: flags.into(),
        });
        Ok(Deformation {
            contour_candidates: candidates.collect(),
            positions: read_items(gpu, &self.positions_readback)?,
            planes: read_items(gpu, &self.planes_readback)?,
            branches: read_items(gpu, &self.branches_readback)?,
        })
    }

    /// The positions after the last subdivision.
    fn positions(&self) -> &Buffer {
        &self.level_positions[self.subdivisions.len()]
    }

    /// Records the skinning, the subdivisions and the deformers.
    fn move_vertices(&self, kernels: &DeformKernels, pass: &mut ComputePass, plan: &DeformPlan) {
        let gpu = &kernels.gpu;
        if !plan.joints.is_empty() && !plan.influences.is_empty() {
            let matrices: Vec<Mat4> = plan.joints.iter().map(|&joint| joint.into()).collect();
            let joints = gpu.buffer_with(&matrices, STORAGE);
            let buffers = [&self.level_positions[0], &self.influences, &joints];
            kernels.dispatch(pass, &kernels.skin, plan.cage.len(), &buffers);
        }

        let level_pairs = self.level_positions.array_windows();
        for (stencils, [coarse, fine]) in self.subdivisions.iter().zip(level_pairs) {
            let buffers = [fine, &stencils.terms, &stencils.ends, coarse];
            kernels.dispatch(pass, &kernels.subdivide, item_count::<Vec3>(fine), &buffers);
        }

        let positions = self.positions();
        let vertex_count = item_count::<Vec3>(positions);
        for deformer in plan.deformers {
            let data = gpu.buffer_with(&[DeformerData::from(deformer)], STORAGE);
            kernels.dispatch(pass, &kernels.deform, vertex_count, &[positions, &data]);
        }
        kernels.dispatch(pass, &kernels.confine, vertex_count, &[positions]);
    }

    fn find_tangent_planes(&self, kernels: &DeformKernels, pass: &mut ComputePass) {
        let buffers = [
            self.positions(),
            &self.normal_stencils.terms,
            &self.normal_stencils.ends,
            &self.face_vertices,
            &self.wedge_vertices,
            &self.tangent_planes,
        ];
        let wedge_count = item_count::<Vec4>(&self.tangent_planes);
        kernels.dispatch(pass, &kernels.find_planes, wedge_count, &buffers);
    }

    fn refit_bvh(&self, kernels: &DeformKernels, pass: &mut ComputePass) {
        for level in &self.bvh_levels {
            let buffers = [
                self.positions(),
                &self.bvh_branches,
                &self.bvh_leaves,
                &self.face_vertices,
                level,
            ];
            kernels.dispatch(pass, &kernels.fit_boxes, item_count::<u32>(level), &buffers);
        }
    }

    /// Writes one flag for each eye and cluster of faces: whether that eye's contour may cross it.
    fn flag_contour_clusters(
        &self,
        kernels: &DeformKernels,
        pass: &mut ComputePass,
        eyes: &[Vec4],
        flags: &Buffer,
    ) {
        if eyes.is_empty() {
            return;
        }
        let eyes = kernels.gpu.buffer_with(eyes, STORAGE);
        let buffers = [flags, &self.tangent_planes, &self.face_wedges, &eyes];
        let flag_count = item_count::<u32>(flags);
        kernels.dispatch(pass, &kernels.find_contours, flag_count, &buffers);
    }
}

fn upload_terms(gpu: &Gpu, terms: &[(impl Into<u32> + Copy, f32)]) -> Buffer {
    let packed: Vec<TermData> = terms
        .iter()
        .map(|&(index, weight)| TermData {
            index: index.into(),
            weight,
        })
        .collect();
    gpu.buffer_with(&packed, STORAGE)
}

/// Creates a storage buffer with room for `count` items.
fn storage_for<T>(gpu: &Gpu, count: usize) -> Buffer {
    gpu.empty_buffer((count * size_of::<T>()) as u64, STORAGE)
}

fn item_count<T>(buffer: &Buffer) -> usize {
    buffer.size() as usize / size_of::<T>()
}

/// Reads a whole `MAP_READ` buffer, and unmaps it for reuse.
fn read_items<T: Pod>(gpu: &Gpu, buffer: &Buffer) -> anyhow::Result<Vec<T>> {
    let mut items = vec![T::zeroed(); item_count::<T>(buffer)];
    // Copy bytes, because the mapping need not be aligned for `T`.
    bytemuck::cast_slice_mut(&mut items).copy_from_slice(&gpu.read_buffer(buffer)?);
    buffer.unmap();
    Ok(items)
}
