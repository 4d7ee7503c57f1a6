//! One mesh on the GPU, and its way through the kernels.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3, Vec4};
use wgpu::{Buffer, BufferUsages, ComputePass};

use super::kernels::Kernels;
use crate::engine::mesh::{CLUSTER_FACES, ContourCandidates, Deformation, Stencils};
use crate::engine::scene::{DeformPlan, Deformer, NOISE_WAVES};
use crate::render::gpu::Gpu;

const STORED: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_SRC);
/// Marks the vertex of a wedge that has no normal at rest.
const BLANK: u32 = 1 << 31;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct DeformerData {
    frame_from_mesh: Mat4,
    mesh_from_frame: Mat4,
    wave: [f32; 3],
    length: f32,
    towards: Vec3,
    curvature: f32,
    squash: f32,
    twist: f32,
    lump_count: u32,
    padding: u32,
    lumps: [[Vec4; 2]; NOISE_WAVES],
}

impl From<&Deformer> for DeformerData {
    fn from(deformer: &Deformer) -> Self {
        let &Deformer {
            frame_from_mesh,
            length,
            squash,
            twist,
            wave,
            curvature,
            towards,
            ref noise,
        } = deformer;
        let mut lumps = [[Vec4::ZERO; 2]; NOISE_WAVES];
        for (lump, &(wave, phase, shift)) in lumps.iter_mut().zip(noise) {
            *lump = [wave.extend(phase), shift.extend(0.0)];
        }
        Self {
            frame_from_mesh: frame_from_mesh.into(),
            mesh_from_frame: frame_from_mesh.inverse().into(),
            lump_count: noise.len() as u32,
            padding: 0,
            wave,
            length,
            towards,
            curvature,
            squash,
            twist,
            lumps,
        }
    }
}

struct Sums {
    terms: Buffer,
    ends: Buffer,
}

impl Sums {
    fn new(gpu: &Gpu, stencils: &Stencils) -> Self {
        Self {
            terms: terms(gpu, &stencils.terms),
            ends: gpu.filled(&stencils.ends, STORED),
        }
    }
}

fn terms(gpu: &Gpu, terms: &[(impl Into<u32> + Copy, f32)]) -> Buffer {
    let words: Vec<[u32; 2]> = terms
        .iter()
        .map(|&(index, weight)| [index.into(), weight.to_bits()])
        .collect();
    gpu.filled(&words, STORED)
}

fn room_for<T>(gpu: &Gpu, count: usize) -> Buffer {
    gpu.buffer((count * size_of::<T>()) as u64, STORED)
}

fn count_in<T>(buffer: &Buffer) -> usize {
    buffer.size() as usize / size_of::<T>()
}

pub struct Resident {
    cage: Buffer,
    influences: Buffer,
    subdivisions: Vec<Sums>,
    /// The positions of the cage, and then those after each subdivision.
    levels: Vec<Buffer>,
    corners: Buffer,
    wedges: Buffer,
    anchors: Buffer,
    fans: Sums,
    planes: Buffer,
    branches: Buffer,
    leaves: Buffer,
    tiers: Vec<Buffer>,
    /// For reading the positions, the planes and the branches.
    results: [Buffer; 3],
}

impl Resident {
    pub fn new(gpu: &Gpu, plan: &DeformPlan) -> Self {
        let (topology, wedges, rays) = (&plan.rest.topology, &plan.rest.wedges, &plan.rest.rays);
        let anchor = |(wedge, vertex): (usize, &u32)| {
            vertex | if wedges.is_blank(wedge) { BLANK } else { 0 }
        };
        let anchors: Vec<u32> = wedges.vertices.iter().enumerate().map(anchor).collect();
        let counts = [plan.cage.len()]
            .into_iter()
            .chain(plan.subdivisions.iter().map(|level| level.ends.len()));
        let (planes, branches) = (
            room_for::<Vec4>(gpu, anchors.len()),
            gpu.filled(&rays.branches, STORED),
        );
        let sizes = [
            size_of_val(&*topology.positions) as u64,
            planes.size(),
            branches.size(),
        ];
        Self {
            cage: gpu.filled(plan.cage, STORED),
            influences: terms(gpu, plan.influences),
            subdivisions: plan
                .subdivisions
                .iter()
                .map(|level| Sums::new(gpu, level))
                .collect(),
            levels: counts.map(|count| room_for::<Vec3>(gpu, count)).collect(),
            corners: gpu.filled(&topology.corners, STORED),
            wedges: gpu.filled(&wedges.of_corner, STORED),
            anchors: gpu.filled(&anchors, STORED),
            fans: Sums::new(gpu, &wedges.fans(topology)),
            leaves: gpu.filled(&rays.leaves, STORED),
            tiers: rays
                .tiers()
                .iter()
                .map(|tier| gpu.filled(tier, STORED))
                .collect(),
            results: sizes.map(|size| gpu.buffer(size, BufferUsages::MAP_READ)),
            planes,
            branches,
        }
    }

    pub fn shape(&self, kernels: &Kernels, plan: &DeformPlan) -> anyhow::Result<Deformation> {
        let (gpu, clusters) = (
            &kernels.gpu,
            plan.rest.topology.corners.len().div_ceil(CLUSTER_FACES),
        );
        let morphed = plan.morphed.as_ref().map(|cage| gpu.filled(cage, STORED));
        let flags = room_for::<u32>(gpu, plan.eyes.len().max(1) * clusters);
        let ([positions, planes, branches], found) = (
            &self.results,
            gpu.buffer(flags.size(), BufferUsages::MAP_READ),
        );
        gpu.record(|encoder| {
            encoder.copy_buffer_to_buffer(
                morphed.as_ref().unwrap_or(&self.cage),
                0,
                &self.levels[0],
                0,
                None,
            );
            let mut pass = encoder.begin_compute_pass(&Default::default());
            self.move_vertices(kernels, &mut pass, plan);
            self.index(kernels, &mut pass, plan.eyes, &flags);
            drop(pass);
            let written = [self.positions(), &self.planes, &self.branches, &flags];
            for (from, to) in written
                .into_iter()
                .zip([positions, planes, branches, &found])
            {
                encoder.copy_buffer_to_buffer(from, 0, to, 0, None);
            }
        });
        let suspects = |(&eye, flags): (&Vec4, &[u32])| ContourCandidates {
            eye,
            flags: flags.into(),
        };
        Ok(Deformation {
            suspects: plan
                .eyes
                .iter()
                .zip(items(gpu, &found)?.chunks(clusters))
                .map(suspects)
                .collect(),
            positions: items(gpu, positions)?,
            planes: items(gpu, planes)?,
            branches: items(gpu, branches)?,
        })
    }

    fn positions(&self) -> &Buffer {
        &self.levels[self.subdivisions.len()]
    }

    fn move_vertices(&self, kernels: &Kernels, pass: &mut ComputePass, plan: &DeformPlan) {
        if !plan.joints.is_empty() && !plan.influences.is_empty() {
            let joints: Vec<Mat4> = plan.joints.iter().map(|&joint| joint.into()).collect();
            let joints = kernels.gpu.filled(&joints, STORED);
            kernels.run(
                pass,
                &kernels.skin,
                plan.cage.len(),
                &[&self.levels[0], &self.influences, &joints],
            );
        }
        for (Sums { terms, ends }, [coarse, fine]) in
            self.subdivisions.iter().zip(self.levels.array_windows())
        {
            kernels.run(
                pass,
                &kernels.subdivide,
                count_in::<Vec3>(fine),
                &[fine, terms, ends, coarse],
            );
        }
        let (positions, count) = (self.positions(), count_in::<Vec3>(self.positions()));
        for deformer in plan.deformers {
            let data = kernels.gpu.filled(&[DeformerData::from(deformer)], STORED);
            kernels.run(pass, &kernels.deform, count, &[positions, &data]);
        }
        kernels.run(pass, &kernels.confine, count, &[positions]);
    }

    /// Finds the tangent planes, the boxes of the ray tree, and the clusters on the contour from each of `eyes`.
    fn index(&self, kernels: &Kernels, pass: &mut ComputePass, eyes: &[Vec4], flags: &Buffer) {
        let Self {
            corners,
            wedges,
            anchors,
            fans,
            planes,
            branches,
            leaves,
            ..
        } = self;
        let for_planes = [
            self.positions(),
            &fans.terms,
            &fans.ends,
            corners,
            anchors,
            planes,
        ];
        kernels.run(
            pass,
            &kernels.find_planes,
            count_in::<Vec4>(planes),
            &for_planes,
        );
        for tier in &self.tiers {
            let for_boxes = [self.positions(), branches, leaves, corners, tier];
            kernels.run(pass, &kernels.fit_boxes, count_in::<u32>(tier), &for_boxes);
        }
        if !eyes.is_empty() {
            let eyes = kernels.gpu.filled(eyes, STORED);
            kernels.run(
                pass,
                &kernels.find_contours,
                count_in::<u32>(flags),
                &[flags, planes, wedges, &eyes],
            );
        }
    }
}

/// They are copied as bytes, since a mapping need not be aligned for them.
fn items<T: Pod>(gpu: &Gpu, buffer: &Buffer) -> anyhow::Result<Vec<T>> {
    let mut items = vec![T::zeroed(); count_in::<T>(buffer)];
    bytemuck::cast_slice_mut(&mut items).copy_from_slice(&gpu.read(buffer)?);
    buffer.unmap();
    Ok(items)
}
