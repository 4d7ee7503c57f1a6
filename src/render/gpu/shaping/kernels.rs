//! The pipelines of `shaping.wgsl`.

use wgpu::{Buffer, ComputePass, ComputePipeline};

use crate::engine::mesh::{BOX_MARGIN, CLUSTER_FACES};
use crate::engine::scene::FARTHEST;
use crate::render::gpu::Gpu;

const TEXT: &str = include_str!("../../../../shaders/shaping.wgsl");
/// The threads of a workgroup.
const GROUP: usize = 256;

pub struct Kernels {
    pub gpu: Gpu,
    pub skin: ComputePipeline,
    pub subdivide: ComputePipeline,
    pub deform: ComputePipeline,
    pub confine: ComputePipeline,
    pub find_planes: ComputePipeline,
    pub fit_boxes: ComputePipeline,
    pub find_contours: ComputePipeline,
}

impl Kernels {
    pub fn new(gpu: Gpu) -> anyhow::Result<Self> {
        let constants = &[
            ("FARTHEST", FARTHEST.into()),
            ("BOX_MARGIN", BOX_MARGIN.into()),
            ("CLUSTER_FACES", CLUSTER_FACES as f64),
        ];
        Ok(gpu.catching(|| {
            let module = gpu.module(TEXT);
            let kernel = |name: &str| gpu.kernel(&module, name, constants);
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
        })?)
    }

    pub fn run(
        &self,
        pass: &mut ComputePass,
        kernel: &ComputePipeline,
        threads: usize,
        buffers: &[&Buffer],
    ) {
        let resources: Vec<_> = buffers
            .iter()
            .map(|buffer| buffer.as_entire_binding())
            .collect();
        pass.set_pipeline(kernel);
        pass.set_bind_group(
            0,
            &self.gpu.bind(&kernel.get_bind_group_layout(0), &resources),
            &[],
        );
        pass.dispatch_workgroups(threads.div_ceil(GROUP) as u32, 1, 1);
    }
}
