//! From the drawings of one or two eyes to the picture that is put out.

use std::time::Instant;

use glam::{IVec2, UVec2, Vec4};
use image::RgbaImage;

use super::choosing::AdapterChooser;
use super::finishing::Trail;
use super::plate::{Studio, ViewRenderer};
use super::targets::{self, Pool, Use};
use super::throwing::Thrower;
use super::{Gpu, OFFSCREEN_FORMAT, Pipelines, Shaders, weaving};
use crate::base::diagnostic::Result;
use crate::engine::display::{Route, Side};
use crate::engine::drawing::{Drawing, PostProcess};
use crate::engine::look::{StereoMode, WarpMethod};

/// The plate for what is drawn over finished pictures.
const GLASS: ([u32; 2], usize) = ([0, 0], 1);

pub struct Renderer {
    studio: Studio,
    /// One for each pane and each look in its dissolve, since a plate keeps the meshes and papers that it last drew.
    plates: Pool<ViewRenderer>,
    trails: Pool<Trail>,
    thrower: Thrower,
    /// Without one, "auto" is the pixel method, so that a film does not depend on timing.
    chooser: Option<AdapterChooser>,
    /// That of the last picture, if its screen has both.
    method: Option<WarpMethod>,
}

/// How a picture reaches its viewer.
#[derive(Clone, Copy)]
pub struct Delivery {
    pub size: [u32; 2],
    /// Where its top left pixel is on the monitor.
    pub corner: IVec2,
    /// How many of its pixels will be one, once it is reduced. Rows and columns alternate by as many.
    pub stripe: u32,
    /// The number of the frame, and of the window. In two modes of stereo they say which eye is shown.
    pub frame: u64,
    pub window: usize,
    /// Tells apart the looks that are shown at once.
    pub pane: usize,
}

impl From<[u32; 2]> for Delivery {
    fn from(size: [u32; 2]) -> Self {
        Self {
            size,
            corner: IVec2::ZERO,
            stripe: 1,
            frame: 0,
            window: 0,
            pane: 0,
        }
    }
}

impl Renderer {
    pub fn new(gpu: &Gpu, pipelines: Pipelines) -> Self {
        let studio = Studio::new(gpu, pipelines);
        Self {
            studio,
            plates: Pool::default(),
            trails: Pool::default(),
            thrower: Thrower::default(),
            chooser: None,
            method: None,
        }
    }

    /// A renderer that picks its method by what each costs.
    pub fn live(gpu: &Gpu, pipelines: Pipelines) -> Self {
        Self {
            chooser: Some(AdapterChooser::default()),
            ..Self::new(gpu, pipelines)
        }
    }

    /// A renderer for pictures that are kept, at full quality.
    pub fn offscreen(gpu: &Gpu, shaders: &Shaders) -> Result<Self> {
        Ok(Self::new(
            gpu,
            Pipelines::new(gpu, OFFSCREEN_FORMAT, true, shaders)?,
        ))
    }

    /// Draws with every pass of the scene once, off screen. Some drivers only compile a pipeline at its first draw.
    pub fn warm_up(gpu: &Gpu, pipelines: &Pipelines) -> anyhow::Result<()> {
        let mut renderer = Self::new(gpu, pipelines.clone());
        // A software rasterizer takes long over the rich variants, and most styles need none.
        for is_rich in [false, true]
            .into_iter()
            .filter(|&is_rich| !(is_rich && gpu.is_software()))
        {
            renderer.draw_off_screen(&[&Drawing::specimen(is_rich)], [16, 16].into());
        }
        gpu.finish()
    }

    pub fn gpu(&self) -> &Gpu {
        &self.studio.gpu
    }

    pub fn method(&self) -> Option<WarpMethod> {
        self.method
    }

    /// `pipelines` must come from this renderer's own, by `with_shaders`.
    pub fn set_pipelines(&mut self, pipelines: Pipelines) {
        self.studio.pipelines = pipelines;
    }

    pub fn set_shaders(&mut self, shaders: &Shaders) -> Result<()> {
        self.studio
            .pipelines
            .with_shaders(self.gpu(), shaders)
            .map(|pipelines| self.set_pipelines(pipelines))
    }

    pub fn picture(
        &mut self,
        eyes: &[&Drawing],
        delivery: impl Into<Delivery>,
    ) -> anyhow::Result<RgbaImage> {
        let drawn = self.draw_off_screen(eyes, delivery.into());
        targets::read_back(self.gpu(), &drawn)
    }

    /// The texture is used again by the next picture.
    pub fn draw_off_screen(&mut self, eyes: &[&Drawing], delivery: Delivery) -> wgpu::Texture {
        let target = self.studio.picture(delivery.size, Use::Output);
        self.draw(eyes, delivery, &target);
        target.texture().clone()
    }

    /// Draws only the strokes of `glass` over a finished picture, with no warp.
    pub fn glaze(&mut self, glass: &Drawing, target: &wgpu::TextureView) {
        self.plates
            .get(GLASS, || ViewRenderer::new(&self.studio.gpu))
            .glaze(&mut self.studio, glass, target);
    }

    /// Draws into the part of `target` that starts at `at`.
    pub fn draw_at(
        &mut self,
        eyes: &[&Drawing],
        delivery: Delivery,
        target: &wgpu::Texture,
        at: UVec2,
    ) {
        let drawn = self.draw_off_screen(
            eyes,
            Delivery {
                corner: delivery.corner + at.as_ivec2(),
                ..delivery
            },
        );
        let place = wgpu::TexelCopyTextureInfo {
            origin: wgpu::Origin3d {
                x: at.x,
                y: at.y,
                z: 0,
            },
            ..target.as_image_copy()
        };
        self.gpu().record(|encoder| {
            encoder.copy_texture_to_texture(drawn.as_image_copy(), place, drawn.size())
        });
    }

    /// `eyes` are one, or the left and the right. It only waits for the GPU while it times a method.
    pub fn draw(&mut self, eyes: &[&Drawing], delivery: Delivery, target: &wgpu::TextureView) {
        let (bends, is_trial) = self.choose(eyes[0], delivery.size);
        let wait = |gpu: &Gpu| {
            is_trial
                .then(|| gpu.device.poll(wgpu::PollType::wait_indefinitely()))
                .map(|_| Instant::now())
        };
        let start = wait(self.gpu());
        self.draw_eyes(eyes, delivery, bends, target);
        if let (Some(start), Some(end), Some(chooser)) =
            (start, wait(self.gpu()), &mut self.chooser)
        {
            chooser.note(end - start);
        }
        self.studio.targets.tidy();
        self.studio.textures.tidy();
        self.plates.tidy();
        self.plates.items().for_each(ViewRenderer::tidy);
        self.trails.tidy();
    }

    /// Whether to use the vertex method, and whether that is a trial.
    fn choose(&mut self, drawing: &Drawing, [width, height]: [u32; 2]) -> (bool, bool) {
        // The post hook and the effects work on the unwarped picture, which the vertex method never makes.
        let venue = &drawing.seat.venue;
        let (bends, is_trial) = match (venue.method, &mut self.chooser) {
            _ if !venue.can_bend()
                || self.studio.pipelines.finishes
                || drawing.finishing.retouches() =>
            {
                (false, false)
            }
            (WarpMethod::Auto, Some(chooser)) => {
                let triangles: usize = drawing
                    .surfaces
                    .iter()
                    .map(|it| it.posed.mesh.topology.corners.len())
                    .sum();
                (
                    chooser.takes_second(&[
                        width as usize * height as usize,
                        triangles + drawing.strokes.len(),
                    ]),
                    chooser.verdict().is_none(),
                )
            }
            (method, _) => (method == WarpMethod::Vertex, false),
        };
        self.method = venue.can_bend().then_some(if bends {
            WarpMethod::Vertex
        } else {
            WarpMethod::Pixel
        });
        (bends, is_trial)
    }

    fn draw_eyes(
        &mut self,
        eyes: &[&Drawing],
        delivery: Delivery,
        bends: bool,
        target: &wgpu::TextureView,
    ) {
        let layout = eyes[0].seat.venue.layout;
        let eye = |turn: usize| eyes[(turn + usize::from(layout.is_swapped)) % eyes.len()];
        match layout.mode {
            StereoMode::Off | StereoMode::Windows => {
                self.draw_eye(eye(delivery.window), delivery.pane, bends, target)
            }
            StereoMode::FrameSequential => self.draw_eye(
                eye((delivery.frame % 2) as usize),
                delivery.pane,
                bends,
                target,
            ),
            _ => {
                let pictures = [0, 1].map(|turn| {
                    self.studio
                        .picture(layout.eye_size(delivery.size), Use::Eye(turn))
                });
                pictures.iter().enumerate().for_each(|(turn, picture)| {
                    self.draw_eye(eye(turn), delivery.pane, bends, picture)
                });
                weaving::weave(&self.studio, layout, pictures.each_ref(), delivery, target);
            }
        }
    }

    fn draw_eye(
        &mut self,
        drawing: &Drawing,
        pane: usize,
        bends: bool,
        target: &wgpu::TextureView,
    ) {
        let PostProcess {
            coarseness,
            darkness,
            ..
        } = drawing.finishing;
        if coarseness == 0 && darkness == 0.0 {
            return self.follow_route(drawing, pane, bends, target);
        }
        let size = targets::extent(target) * (-0.5 * f32::from(coarseness)).exp2();
        let coarse = self
            .studio
            .picture(size.ceil().as_uvec2().into(), Use::Coarse);
        self.follow_route(drawing, pane, bends, &coarse);
        self.studio.mix([&coarse; 2], 0.0, darkness, target);
    }

    /// The look at `depth` in a dissolve, with those under it.
    fn expose(
        &mut self,
        drawing: &Drawing,
        route: &Route,
        [pane, depth]: [usize; 2],
        target: &wgpu::TextureView,
    ) {
        let (
            size,
            PostProcess {
                effects, fading, ..
            },
        ) = (targets::size_of_view(target), &drawing.finishing);
        let mut layer = |number: usize| self.studio.picture(size, Use::Layer(3 * depth + number));
        let layers = fading.as_ref().map(|fading| (fading, layer(0), layer(1)));
        let own = layers.as_ref().map_or(target, |(_, own, _)| own);
        let plain = if effects.is_some() {
            layer(2)
        } else {
            own.clone()
        };
        let slot = ([pane as u32, depth as u32], 0);
        let rim = self
            .plates
            .get(slot, || ViewRenderer::new(&self.studio.gpu))
            .expose(&mut self.studio, drawing, route, &plain);
        match effects {
            Some(effects) if drawing.finishing.has_trail() => {
                let trail = self.trails.get(
                    (slot.0, usize::from(drawing.seat.side == Some(Side::Right))),
                    Trail::default,
                );
                let trail = trail.after(&self.studio, drawing, effects, &plain);
                self.studio.apply(
                    effects,
                    &drawing.eye,
                    &trail,
                    drawing.ground.background.premultiplied(),
                    own,
                );
            }
            Some(effects) => self
                .studio
                .apply(effects, &drawing.eye, &plain, Vec4::ZERO, own),
            None => {}
        }
        rim.iter().for_each(|rim| rim.draw(&self.studio, own));
        if let Some(((old, share), own, under)) = &layers {
            self.expose(old, route, [pane, depth + 1], under);
            self.studio.mix([own, under], *share, 0.0, target);
        }
    }

    fn follow_route(
        &mut self,
        drawing: &Drawing,
        pane: usize,
        bends: bool,
        target: &wgpu::TextureView,
    ) {
        let size = targets::size_of_view(target);
        let route = drawing.seat.route(size, bends);
        let read_by = |step: usize| {
            self.studio.picture(
                if step == 0 && route.bend.is_none() {
                    route.source_size
                } else {
                    size
                },
                Use::Step(step),
            )
        };
        let pictures: Vec<_> = (0..route.steps.len())
            .map(read_by)
            .chain([target.clone()])
            .collect();
        self.expose(drawing, &route, [pane, 0], &pictures[0]);
        drawing
            .finishing
            .caption
            .iter()
            .for_each(|caption| self.glaze(caption, &pictures[0]));
        for (step, pair) in route.steps.iter().zip(pictures.windows(2)) {
            self.thrower.run(&mut self.studio, step, &pair[0], &pair[1]);
        }
    }
}
