//! Sets a scene up as the thesis did, and draws it.

use std::sync::Arc;
use std::time::Instant;

use anyhow::anyhow;
use image::RgbaImage;

use super::Lab;
use crate::engine::display::{ProjectionWarp, Step};
use crate::engine::drawing::Drawing;
use crate::engine::pipeline::{self, Request, Show, State};
use crate::render::gpu::{OFFSCREEN_FORMAT, Pipelines, Renderer, Shaders};
use crate::session::{Inputs, Session};

/// Shaded surfaces with no lines. The camera makes the world's unit a screen radius.
const SET_UP: &str = r##"all().remove(); blank(); background("#dfe6ee");
    all().basecoat("smooth").color("#f08c28").shade("#2a1400d0");
    camera().position(0, 0, 1).target(0, 0, 0).fov(90).pan(0, 0);
    screen("concave").viewer(0, 0, 1).projector(0, 0, 2.5);"##;
pub const PIXEL: &str = r#"screen().method("pixel");"#;
pub const VERTEX: &str = r#"screen().method("vertex");"#;
/// No edge is split, so the mesh must bring its own vertices.
pub const UNSPLIT: &str = r#"screen().method("vertex").tolerance(1000);"#;
pub const UNWARPED: &str = r#"screen("window");"#;
pub const STEREO: &str = r#"stereo("rows");"#;
/// A second apart, so that even a few frames sample the motion.
const FPS: f64 = 1.0;
const LEAST_FRAMES: usize = 3;

pub struct Staging {
    show: Arc<Show>,
    pub side: u32,
}

impl Staging {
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

    /// One for each eye.
    pub fn drawings(&self, frame: u64) -> Vec<Drawing> {
        let request = Request::of_film(&self.show, frame, FPS, [self.side; 2]);
        pipeline::frame(&self.show, &request, &State::default())
            .views
            .into_iter()
            .map(|view| view.drawing)
            .collect()
    }

    /// The pixel method's warp for an eye.
    pub fn throw(&self, drawing: &Drawing) -> anyhow::Result<ProjectionWarp> {
        match drawing.seat.route([self.side; 2], false).steps.pop() {
            Some(Step::Throw(throw)) => Ok(throw),
            _ => Err(anyhow!("the screen has no warp")),
        }
    }

    pub fn picture(
        &self,
        renderer: &mut Renderer,
        drawings: &[Drawing],
    ) -> anyhow::Result<RgbaImage> {
        renderer.picture(&Vec::from_iter(drawings), [self.side; 2])
    }
}

impl Lab {
    pub(super) fn pipelines(&self) -> anyhow::Result<Pipelines> {
        Pipelines::for_live(&self.gpu, OFFSCREEN_FORMAT, &Shaders::default())
            .map_err(|error| anyhow!("{error}"))
    }

    /// As the window has it.
    pub(super) fn renderer(&self) -> anyhow::Result<Renderer> {
        Ok(Renderer::new(&self.gpu, self.pipelines()?))
    }

    /// Frames a second, by the median frame. The first compiles and uploads, and does not count.
    pub(super) fn rate(
        &self,
        mut draw: impl FnMut(u64) -> anyhow::Result<()>,
    ) -> anyhow::Result<f64> {
        draw(0)?;
        let (mut times, start) = (Vec::new(), Instant::now());
        while times.len() < LEAST_FRAMES || start.elapsed() < self.patience {
            let before = Instant::now();
            draw(times.len() as u64)?;
            times.push(before.elapsed());
        }
        times.sort();
        Ok(times[times.len() / 2].as_secs_f64().recip())
    }

    /// The rate of whole frames on the GPU. `recast` may change the meshes of each.
    pub(super) fn rate_of(
        &self,
        staging: &Staging,
        mut recast: impl FnMut(&mut Drawing),
    ) -> anyhow::Result<f64> {
        let mut renderer = self.renderer()?;
        self.rate(|frame| {
            let mut drawings = staging.drawings(frame);
            drawings.iter_mut().for_each(&mut recast);
            renderer.draw_off_screen(&Vec::from_iter(&drawings), [staging.side; 2].into());
            self.gpu.finish()
        })
    }
}
