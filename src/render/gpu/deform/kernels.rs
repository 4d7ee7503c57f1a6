//! The compute pipelines of `deform.wgsl`.

use wgpu::{Buffer, ComputePass, ComputePipeline};

use crate::engine::mesh::{BOX_MARGIN, CLUSTER_FACES};
use crate::engine::scene::MAX_VERTEX_DISTANCE;
use crate::render::gpu::Gpu;

pub const WGSL: &str = include_str!("../../../../shaders/deform.wgsl");
/// The threads in a workgroup. It equals `GROUP` in `deform.wgsl`.
const WORKGROUP_SIZE: usize = 256;

/// A device, with a pipeline for each entry point, listed in the order in which they run.
pub struct DeformKernels {
    pub gpu: Gpu,
    /// Linear blend skinning.
    pub skin: ComputePipeline,
    /// One level of subdivision.
    pub subdivide: ComputePipeline,
    /// One deformer: squash, twist, wave, bend and noise.
    pub deform: ComputePipeline,
    /// Brings back positions that are too far away or not finite.
    pub confine: ComputePipeline,
    /// The tangent plane of each wedge.
    pub find_planes: ComputePipeline,
    /// Refits one level of the BVH.
    pub fit_boxes: ComputePipeline,
    /// Flags the clusters of faces that a contour may cross.
    pub find_contours: ComputePipeline,
}

impl DeformKernels {
    pub fn new(gpu: Gpu) -> anyhow::Result<Self> {
        let constants = &[
            ("FARTHEST", MAX_VERTEX_DISTANCE.into()),
            ("BOX_MARGIN", BOX_MARGIN.into()),
            ("CLUSTER_FACES", CLUSTER_FACES as f64),
        ];
        let kernels = gpu.catch_errors(|| {
            let module = gpu.shader_module(WGSL);
            let kernel = |entry_point: &str| gpu.compute_pipeline(&module, entry_point, constants);
            Self {
                skin: kernel("skin"),
                subdivide: kernel("subdivide"),
                deform: kernel("deform"),
                confine: kernel("confine"),
                find_planes: kernel("find_planes"),
                fit_boxes: kernel("fit_boxes"),
                find_contours: kernel("find_contours"),
                gpu: gpu.clone(),
            }
        })?;
        Ok(kernels)
    }

    /// Records at least `thread_count` threads of `kernel`, with `buffers` bound in order from 0.
    pub fn dispatch(
        &self,
        pass: &mut ComputePass,
        kernel: &ComputePipeline,
        thread_count: usize,
        buffers: &[&Buffer],
    ) {
        let resources: Vec<_> = buffers
            .iter()
            .map(|buffer| buffer.as_entire_binding())
            .collect();
        let layout = kernel.get_bind_group_layout(0);
        pass.set_pipeline(kernel);
        pass.set_bind_group(0, &self.gpu.bind_group(&layout, &resources), &[]);
        pass.dispatch_workgroups(thread_count.div_ceil(WORKGROUP_SIZE) as u32, 1, 1);
    }
}
