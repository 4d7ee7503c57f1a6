//! Sets a scene up as the thesis did, draws it, and measures its frame rate.

use std::sync::Arc;
use std::time::Instant;

use anyhow::anyhow;
use image::RgbaImage;

use super::ExperimentRunner;
use crate::engine::display::{ProjectionWarp, WarpPass};
use crate::engine::drawing::Drawing;
use crate::engine::pipeline::{self, FrameState, Request, Show};
use crate::render::gpu::{GpuRenderer, OFFSCREEN_FORMAT, Pipelines, Shaders};
use crate::session::{Inputs, Session};

/// The script that every scene starts with: shaded surfaces without lines, on a concave screen.
/// The camera makes the world's unit a screen radius.
const SET_UP: &str = r##"all().remove(); blank(); background("#dfe6ee");
    all().basecoat("smooth").color("#f08c28").shade("#2a1400d0");
    camera().position(0, 0, 1).target(0, 0, 0).fov(90).pan(0, 0);
    screen("concave").viewer(0, 0, 1).projector(0, 0, 2.5);"##;
pub const PIXEL: &str = r#"screen().method("pixel");"#;
pub const VERTEX: &str = r#"screen().method("vertex");"#;
/// The vertex method without edge splitting, so the mesh must bring its own vertices.
pub const UNSPLIT: &str = r#"screen().method("vertex").tolerance(1000);"#;
pub const UNWARPED: &str = r#"screen("window");"#;
pub const STEREO: &str = r#"stereo("rows");"#;
/// Frames are a second apart, so that even a few of them sample the motion.
const FPS: f64 = 1.0;
/// The fewest frames that a rate is measured over.
const MIN_FRAMES: usize = 3;

/// A show for square pictures of one size.
pub struct ExperimentScene {
    show: Arc<Show>,
    pub side: u32,
}

impl ExperimentScene {
    /// Runs [`SET_UP`] and then the pieces of `code`.
    pub fn new(code: &[&str], side: u32) -> anyhow::Result<Self> {
        let mut session = Session::new(Inputs {
            files: Vec::new(),
            code: vec![SET_UP.into(), code.concat()],
        });
        session.start().map_err(|errors| anyhow!("{}", errors[0]))?;
        Ok(Self {
            show: session.show(),
            side,
        })
    }

    /// Computes a frame from a fresh state, and returns each eye's drawing.
    pub fn drawings(&self, frame: u64) -> Vec<Drawing> {
        let request = Request::of_film(&self.show, frame, FPS, [self.side; 2]);
        let views = pipeline::frame(&self.show, &request, &FrameState::default()).views;
        views.into_iter().map(|view| view.drawing).collect()
    }

    /// The pixel method's warp for an eye.
    pub fn pixel_warp(&self, drawing: &Drawing) -> anyhow::Result<ProjectionWarp> {
        match drawing
            .eye_setup
            .warp_plan([self.side; 2], false)
            .passes
            .pop()
        {
            Some(WarpPass::Projection(warp)) => Ok(warp),
            _ => Err(anyhow!("the screen has no warp")),
        }
    }

    pub fn picture(
        &self,
        renderer: &mut GpuRenderer,
        drawings: &[Drawing],
    ) -> anyhow::Result<RgbaImage> {
        renderer.render_image(&Vec::from_iter(drawings), [self.side; 2])
    }
}

impl ExperimentRunner {
    pub(super) fn pipelines(&self) -> anyhow::Result<Pipelines> {
        Pipelines::for_live(&self.gpu, OFFSCREEN_FORMAT, &Shaders::default())
            .map_err(|error| anyhow!("{error}"))
    }

    /// A renderer that is set up like the window's.
    pub(super) fn live_renderer(&self) -> anyhow::Result<GpuRenderer> {
        Ok(GpuRenderer::new(&self.gpu, self.pipelines()?))
    }

    /// The frames a second of `draw`, from its median time. The first frame compiles shaders and
    /// uploads meshes, so it does not count.
    pub(super) fn frame_rate(
        &self,
        mut draw: impl FnMut(u64) -> anyhow::Result<()>,
    ) -> anyhow::Result<f64> {
        draw(0)?;
        let mut times = Vec::new();
        let start = Instant::now();
        while times.len() < MIN_FRAMES || start.elapsed() < self.measuring_time {
            let frame_start = Instant::now();
            draw(times.len() as u64)?;
            times.push(frame_start.elapsed());
        }
        times.sort();
        Ok(times[times.len() / 2].as_secs_f64().recip())
    }

    /// The rate of whole frames on the GPU. `replace_meshes` may change each drawing's meshes.
    pub(super) fn gpu_frame_rate(
        &self,
        scene: &ExperimentScene,
        mut replace_meshes: impl FnMut(&mut Drawing),
    ) -> anyhow::Result<f64> {
        let mut renderer = self.live_renderer()?;
        self.frame_rate(|frame| {
            let mut drawings = scene.drawings(frame);
            for drawing in &mut drawings {
                replace_meshes(drawing);
            }
            renderer.draw_off_screen(&Vec::from_iter(&drawings), [scene.side; 2].into());
            self.gpu.finish()
        })
    }
}
