//! Draws what one eye sees: surfaces, page and strokes, and then the post hook.

use super::cube::Cube;
use super::frame::{FrameBuffers, FrameData};
use super::optics::ThrowData;
use super::recipes::View;
use super::shaders::Pass;
use super::sheets::Sheets;
use super::strokes::Strokes;
use super::surfaces::Surfaces;
use super::targets::{self, Pool, Targets, Use};
use super::textures::Textures;
use super::{Gpu, Pipelines};
use crate::engine::display::Route;
use crate::engine::drawing::Drawing;

/// What every pass draws with.
pub struct Studio {
    pub gpu: Gpu,
    pub pipelines: Pipelines,
    pub targets: Targets,
    pub textures: Textures,
}

pub struct ViewRenderer {
    frame: FrameBuffers,
    sheets: Pool<Sheets>,
    cubes: Pool<Cube>,
    surfaces: Surfaces,
    strokes: Strokes,
}

/// A render pass of the scene, with what its parts need.
pub struct Canvas<'a> {
    pub gpu: &'a Gpu,
    pub pipelines: &'a Pipelines,
    pub textures: &'a mut Textures,
    pub pass: wgpu::RenderPass<'a>,
    pub view: View,
}

/// The bind groups of the frame and of the paper.
pub type Groups<'a> = [&'a wgpu::BindGroup; 2];

/// The black beside a screen. It comes after the effects, which would otherwise move or colour it.
pub struct Rim {
    view: View,
    groups: [wgpu::BindGroup; 2],
}

impl Rim {
    pub fn draw(&self, studio: &Studio, target: &wgpu::TextureView) {
        studio.cover(
            Pass::Rim,
            self.view.variant(false),
            target,
            &self.groups.each_ref(),
        );
    }
}

impl Studio {
    pub fn new(gpu: &Gpu, pipelines: Pipelines) -> Self {
        Self {
            gpu: gpu.clone(),
            pipelines,
            targets: Targets::new(gpu),
            textures: Textures::new(),
        }
    }

    /// Submits one pass over the scene, which clears `target` first.
    pub fn paint(
        &mut self,
        target: &wgpu::TextureView,
        view: View,
        groups: Groups,
        draw: impl FnOnce(&mut Canvas),
    ) {
        let Self {
            gpu,
            pipelines,
            targets,
            textures,
        } = self;
        gpu.record(|encoder| {
            let mut pass = targets.begin(
                gpu,
                pipelines,
                Pass::Surface,
                encoder,
                target,
                wgpu::Color::TRANSPARENT,
            );
            (0..)
                .zip(groups)
                .for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
            draw(&mut Canvas {
                gpu,
                pipelines,
                textures,
                pass,
                view,
            });
        });
    }

    pub fn picture(&mut self, size: [u32; 2], purpose: Use) -> wgpu::TextureView {
        self.targets
            .picture(&self.gpu, &self.pipelines, size, purpose)
    }

    pub fn cover(
        &self,
        pass: Pass,
        variant: u32,
        target: &wgpu::TextureView,
        groups: &[&wgpu::BindGroup],
    ) {
        let groups: Vec<_> = groups.iter().copied().map(Some).collect();
        targets::cover(
            &self.gpu,
            pass,
            self.pipelines.variant(&self.gpu, pass, variant),
            target,
            &groups,
        );
    }
}

impl Canvas<'_> {
    pub fn use_pass(&mut self, pass: Pass, is_rich: bool) {
        self.pass.set_pipeline(
            self.pipelines
                .variant(self.gpu, pass, self.view.variant(is_rich)),
        );
    }

    fn cover(&mut self, pass: Pass, is_rich: bool) {
        self.use_pass(pass, is_rich);
        self.pass.draw(0..3, 0..1);
    }
}

impl ViewRenderer {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            frame: FrameBuffers::new(gpu),
            sheets: Pool::default(),
            cubes: Pool::default(),
            surfaces: Surfaces::new(gpu),
            strokes: Strokes::new(gpu),
        }
    }

    pub fn tidy(&mut self) {
        self.sheets.tidy();
        self.cubes.tidy();
    }

    /// `target` has the route's source size or, with the vertex method, that of the output.
    /// Returns the rim that the picture still needs.
    pub fn expose(
        &mut self,
        studio: &mut Studio,
        drawing: &Drawing,
        route: &Route,
        target: &wgpu::TextureView,
    ) -> Option<Rim> {
        let (size, height) = (targets::size_of_view(target), route.source_size[1]);
        let (mut data, view) = (
            FrameData::new(drawing, height),
            if route.bend.is_some() {
                View::Bent
            } else {
                View::Plain
            },
        );
        data.bend = route
            .bend
            .as_ref()
            .map_or(data.bend, |bend| ThrowData::new(bend, size));
        let frame = self
            .frame
            .write(&studio.gpu, &studio.pipelines, drawing, data);
        let groups = [
            &frame,
            &self.paper(studio, drawing, route.source_size, &frame),
        ];
        self.surfaces.prepare(
            studio,
            drawing,
            height,
            route.bend.as_ref().map(|bend| (bend, size)),
        );
        let faces = drawing.eye.chart.map(|chart| {
            let side = Cube::side_for(&chart, height);
            let cube = self.cubes.get(([side; 2], 0), || Cube::new(studio, side));
            cube.expose(
                studio,
                drawing,
                &self.surfaces,
                (&mut self.frame, data),
                groups,
            )
        });
        let unfinished = studio
            .pipelines
            .finishes
            .then(|| studio.picture(size, Use::Unfinished));
        studio.paint(
            unfinished.as_ref().unwrap_or(target),
            view,
            groups,
            |canvas| self.draw_scene(drawing, faces, canvas),
        );
        if let Some(unfinished) = &unfinished {
            use wgpu::BindingResource::{Sampler, TextureView};
            let drawn = studio.gpu.bind(
                &studio.pipelines.layouts.picture,
                &[TextureView(unfinished), Sampler(&studio.targets.sampler)],
            );
            studio.cover(Pass::Finish, 0, target, &[groups[0], groups[1], &drawn]);
        }
        (view == View::Bent || drawing.eye.is_dome()).then(|| Rim {
            view,
            groups: groups.map(Clone::clone),
        })
    }

    pub fn glaze(&mut self, studio: &mut Studio, glass: &Drawing, target: &wgpu::TextureView) {
        let frame = self.frame.write(
            &studio.gpu,
            &studio.pipelines,
            glass,
            FrameData::new(glass, targets::size_of_view(target)[1]),
        );
        // Plain strokes take nothing from the paper, so the least will do.
        let paper = self.paper(studio, glass, [1, 1], &frame);
        let Studio {
            gpu,
            pipelines,
            textures,
            ..
        } = studio;
        gpu.record(|encoder| {
            let mut pass =
                targets::begin_flat(gpu, Pass::Glass, encoder, target, wgpu::LoadOp::Load);
            (0..)
                .zip([&frame, &paper])
                .for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
            self.strokes.draw(
                glass,
                Pass::Glass,
                &mut Canvas {
                    gpu,
                    pipelines,
                    textures,
                    pass,
                    view: View::Plain,
                },
            );
        });
    }

    fn paper(
        &mut self,
        studio: &mut Studio,
        drawing: &Drawing,
        size: [u32; 2],
        frame: &wgpu::BindGroup,
    ) -> wgpu::BindGroup {
        let Studio {
            gpu,
            pipelines,
            textures,
            ..
        } = studio;
        let make = || Sheets::new(gpu, size, drawing.stocks.len());
        let sheets = self.sheets.get((size, 0), make);
        if !sheets.holds(drawing.stocks.len()) {
            *sheets = make();
        }
        sheets.bake(gpu, pipelines, textures, drawing, frame);
        sheets.group(
            gpu,
            pipelines,
            &textures
                .get(gpu, pipelines, drawing.ground.backdrop.as_ref())
                .view,
        )
    }

    /// A wide view has its surfaces on the `faces` of a cube.
    fn draw_scene(
        &mut self,
        drawing: &Drawing,
        faces: Option<wgpu::BindGroup>,
        canvas: &mut Canvas,
    ) {
        if let Some(faces) = faces {
            canvas.cover(Pass::Page, drawing.ground.is_rich());
            canvas.pass.set_bind_group(2, &faces, &[]);
            canvas.cover(Pass::Gather, false);
        } else {
            self.surfaces.draw(&drawing.eye, canvas, None);
            // After the surfaces, so that the depth test spares the pixels that they cover.
            canvas.cover(Pass::Page, drawing.ground.is_rich());
        }
        self.strokes.draw(drawing, Pass::Stroke, canvas);
    }
}
