//! Repaints the flat colours of the surfaces as washes, brush strokes or dots.
//!
//! The steps work on whole pictures, as in Montesdeoca's MNPR. All that is irregular in them comes from dabs, which
//! are fixed to the surfaces, so the paint moves with the scene and not with the screen.

mod data;
mod noise;

use std::ops::Range;

use wgpu::{BufferUsages, LoadOp, TextureView};

use super::context::{RenderContext, SceneBindGroups, ScenePass};
use super::device::StreamBuffer;
use super::pipeline_spec::ViewKind;
use super::targets::{self, DepthUse, TargetRole};
use super::tiles::PictureRegion;
use super::{Gpu, PassKind};
use crate::engine::drawing::Drawing;
use crate::engine::drawing::media::DabKind;
use crate::engine::look::Technique;
#[cfg(test)]
pub use data::PaintStyleData;
pub use data::PaintTableData;
use noise::NOISE_TILE;

/// The width of [`PaintPicture::DabColors`]. `dabs.wgsl` has the same number.
const DABS_PER_ROW: u32 = 512;
const VERTICES_PER_DAB: u32 = 6;
/// The format of the pictures in which noise is summed. Its values have signs.
pub const NOISE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

/// The pictures on the way to a painting. `painting.wgsl` says what each holds.
#[derive(Clone, Copy, PartialEq)]
pub enum PaintPicture {
    Colors,
    Guide,
    Contact,
    Reference,
    NearBlur,
    FarBlur,
    DabColors,
    FineNoise,
    BroadNoise,
    /// The picture that a blur or a copy reads.
    Source,
    HalfBlur,
    MiddleBlur,
    UnderStrokes,
    Unsmudged,
}

impl PaintPicture {
    /// Those that the shaders read, in the order of their bindings.
    pub const INPUTS: [Self; 10] = [
        Self::Colors,
        Self::Guide,
        Self::Contact,
        Self::Reference,
        Self::NearBlur,
        Self::FarBlur,
        Self::DabColors,
        Self::FineNoise,
        Self::BroadNoise,
        Self::Source,
    ];

    /// The most rows that it has. They are fixed, so that a blur is as wide in points at every size.
    fn max_height(self) -> u32 {
        match self {
            Self::HalfBlur | Self::FineNoise => 540,
            Self::NearBlur | Self::Contact => 270,
            Self::MiddleBlur | Self::BroadNoise => 135,
            Self::FarBlur => 54,
            _ => u32::MAX,
        }
    }
}

/// One pipeline of the pass `Paint`.
#[derive(Clone, Copy, PartialEq)]
pub enum PaintStep {
    Contact,
    Reference,
    Blur,
    DabColors,
    Wash,
    Underpainting,
    Copy,
    /// `Copy` within a pass that has the depth of the surfaces.
    CopyUnderStrokes,
    Noise,
    Strokes,
    Dots,
    Smudges,
}

impl PaintStep {
    /// Every step with its fragment shader, in the order of the discriminants.
    const ALL: [(Self, &str); 12] = [
        (Self::Contact, "contact_fragment"),
        (Self::Reference, "reference_fragment"),
        (Self::Blur, "blur_fragment"),
        (Self::DabColors, "dab_color_fragment"),
        (Self::Wash, "wash_fragment"),
        (Self::Underpainting, "underpainting_fragment"),
        (Self::Copy, "copy_fragment"),
        (Self::CopyUnderStrokes, "copy_fragment"),
        (Self::Noise, "noise_fragment"),
        (Self::Strokes, "brush_stroke_fragment"),
        (Self::Dots, "dot_fragment"),
        (Self::Smudges, "smudge_fragment"),
    ];

    /// The lowest bit of a variant's number says whether it is rich.
    pub fn of_variant(variant: u32) -> Self {
        Self::ALL[variant as usize / 2].0
    }

    pub fn entry_point(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// Whether it blends dabs into its target, and does not shade every pixel.
    pub fn draws_dabs(self) -> bool {
        matches!(
            self,
            Self::Noise | Self::Strokes | Self::Dots | Self::Smudges
        )
    }
}

/// Paints drawings whose [`PaintPicture::Colors`] and [`PaintPicture::Guide`] have been drawn.
pub struct PaintRenderer {
    table: StreamBuffer,
    dabs: StreamBuffer,
    /// The pictures of the latest overview, which its tiles read.
    overview: Vec<(PaintPicture, TextureView)>,
}

/// The painting of one picture.
struct PaintJob<'a> {
    renderer: &'a PaintRenderer,
    context: &'a mut RenderContext,
    drawing: &'a Drawing,
    groups: &'a SceneBindGroups,
    /// In pixels.
    size: [u32; 2],
    /// Whether the shaders must allow for a backdrop, pinned paper, a wide view or a palette.
    is_rich: bool,
    /// The pictures that have been drawn, which later steps may read.
    finished: Vec<(PaintPicture, TextureView)>,
}

/// All that one draw call of a step needs.
struct StepCall {
    variant: u32,
    group: wgpu::BindGroup,
    vertices: Range<u32>,
}

impl StepCall {
    fn draw(&self, scene: &mut ScenePass) {
        scene.pass.set_pipeline(
            scene
                .pipelines
                .variant(scene.gpu, PassKind::Paint, self.variant),
        );
        scene.pass.set_bind_group(2, &self.group, &[]);
        scene.set_texture(Some(&NOISE_TILE));
        scene.pass.draw(self.vertices.clone(), 0..1);
    }
}

impl PaintRenderer {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            table: StreamBuffer::new(gpu, BufferUsages::UNIFORM),
            dabs: StreamBuffer::new(gpu, BufferUsages::STORAGE),
            overview: Vec::new(),
        }
    }

    /// Paints into `target`. `draw_strokes` draws the lines and the hatching, in a pass of the given kind.
    pub fn render(
        &mut self,
        context: &mut RenderContext,
        drawing: &Drawing,
        groups: &SceneBindGroups,
        target: &TextureView,
        draw_strokes: impl FnOnce(PassKind, &mut ScenePass),
    ) {
        let painting = &drawing.painting;
        self.table
            .write(&context.gpu, &[PaintTableData::new(drawing)]);
        self.dabs.write(&context.gpu, &painting.dabs);
        let mut job = PaintJob {
            renderer: self,
            context,
            drawing,
            groups,
            size: targets::size_of_view(target),
            is_rich: drawing.page.is_rich()
                || drawing.eye.wide_projection.is_some()
                || painting.styles.iter().any(|style| style.palette.is_some()),
            finished: Vec::new(),
        };
        match job.context.region {
            PictureRegion::Whole => job.prepare_inputs(),
            PictureRegion::Tile(_) => job.prepare_tile(),
            PictureRegion::Overview => {
                job.prepare_inputs();
                self.overview = job.finished;
                return;
            }
        }
        job.finish(target, draw_strokes);
    }
}

impl PaintJob<'_> {
    fn finish(
        &mut self,
        target: &TextureView,
        draw_strokes: impl FnOnce(PassKind, &mut ScenePass),
    ) {
        let smudges = self
            .drawing
            .painting
            .dabs_between(DabKind::Smudge, DabKind::Smudge);
        if smudges.is_empty() {
            return self.paint_with_strokes(target, draw_strokes);
        }
        let unsmudged = self.view_of(PaintPicture::Unsmudged);
        self.paint_with_strokes(&unsmudged, draw_strokes);
        self.set_source(unsmudged);
        let calls = [
            self.call(PaintStep::Copy, None),
            self.call(PaintStep::Smudges, Some(smudges)),
        ];
        self.run(&calls, target, targets::CLEAR);
    }

    fn view_of(&mut self, picture: PaintPicture) -> TextureView {
        let [width, height] = self.size;
        let rows = height.min(picture.max_height());
        let size = match picture {
            PaintPicture::DabColors => {
                let rows = (self.drawing.painting.dabs.len() as u32).div_ceil(DABS_PER_ROW);
                // The height changes seldom, so that the same texture serves many frames.
                [DABS_PER_ROW, (rows + 1).next_multiple_of(32)]
            }
            _ => [(width * rows).div_ceil(height), rows],
        };
        let format = match picture {
            PaintPicture::FineNoise | PaintPicture::BroadNoise => NOISE_FORMAT,
            _ => self.context.pipelines.format,
        };
        self.context.targets.color(
            &self.context.gpu,
            format,
            size,
            TargetRole::Painting(picture),
        )
    }

    fn set_source(&mut self, view: TextureView) {
        self.finished.push((PaintPicture::Source, view));
    }

    /// A call that draws these `dabs`, or else the whole picture. What has not been drawn reads as transparent.
    fn call(&mut self, step: PaintStep, dabs: Option<Range<u32>>) -> StepCall {
        let RenderContext {
            gpu,
            pipelines,
            textures,
            ..
        } = &mut *self.context;
        let blank = &textures.get(gpu, pipelines, None).view;
        let mut resources = vec![self.renderer.table.binding(), self.renderer.dabs.binding()];
        for input in PaintPicture::INPUTS {
            let latest = self.finished.iter().rfind(|(picture, _)| *picture == input);
            resources.push(wgpu::BindingResource::TextureView(
                latest.map_or(blank, |(_, view)| view),
            ));
        }
        StepCall {
            variant: 2 * step as u32 + u32::from(self.is_rich),
            group: gpu.bind_group(&pipelines.layouts.painting, &resources),
            vertices: dabs.map_or(0..3, |dabs| {
                VERTICES_PER_DAB * dabs.start..VERTICES_PER_DAB * dabs.end
            }),
        }
    }

    fn run(&mut self, calls: &[StepCall], target: &TextureView, load: LoadOp<wgpu::Color>) {
        self.context
            .flat_pass(PassKind::Paint, target, load, self.groups, |scene| {
                for call in calls {
                    call.draw(scene);
                }
            });
    }

    /// Draws one of the pictures that later steps read.
    fn draw_input(
        &mut self,
        picture: PaintPicture,
        step: PaintStep,
        dabs: Option<Range<u32>>,
    ) -> TextureView {
        let view = self.view_of(picture);
        let load = if dabs.is_some() {
            targets::CLEAR
        } else {
            LoadOp::Load
        };
        let call = self.call(step, dabs);
        self.run(&[call], &view, load);
        self.finished.push((picture, view.clone()));
        view
    }

    fn has_washes(&self) -> bool {
        self.drawing
            .painting
            .styles
            .iter()
            .any(|style| style.technique == Technique::Wash)
    }

    fn add_surface_pictures(&mut self) {
        for picture in [PaintPicture::Colors, PaintPicture::Guide] {
            let view = self.view_of(picture);
            self.finished.push((picture, view));
        }
    }

    /// Takes the small pictures from the overview, and draws those that have every pixel.
    fn prepare_tile(&mut self) {
        self.finished = self.renderer.overview.clone();
        self.add_surface_pictures();
        self.draw_input(PaintPicture::Reference, PaintStep::Reference, None);
    }

    fn prepare_inputs(&mut self) {
        use PaintPicture::*;
        let painting = &self.drawing.painting;
        self.add_surface_pictures();
        if painting.styles.iter().any(|style| style.contact > 0.0) {
            self.draw_input(Contact, PaintStep::Contact, None);
        }
        let reference = self.draw_input(Reference, PaintStep::Reference, None);
        let mut sharper = reference.clone();
        for blurred in [HalfBlur, NearBlur, MiddleBlur, FarBlur] {
            self.set_source(sharper);
            sharper = self.draw_input(blurred, PaintStep::Blur, None);
        }
        // Strokes read the colour at their centre from the source, since that may lie outside a tile.
        self.set_source(reference);
        if !painting.dabs.is_empty() {
            self.draw_input(DabColors, PaintStep::DabColors, None);
        }
        if self.has_washes() {
            for (picture, kind) in [
                (BroadNoise, DabKind::BroadNoise),
                (FineNoise, DabKind::FineNoise),
            ] {
                self.draw_input(
                    picture,
                    PaintStep::Noise,
                    Some(painting.dabs_between(kind, kind)),
                );
            }
        }
    }

    fn paint(&mut self, target: &TextureView) {
        let painting = &self.drawing.painting;
        let mut calls = Vec::new();
        if self.has_washes() {
            calls.push(self.call(PaintStep::Wash, None));
        }
        if painting
            .styles
            .iter()
            .any(|style| style.technique != Technique::Wash)
        {
            calls.push(self.call(PaintStep::Underpainting, None));
        }
        let strokes = painting.dabs_between(DabKind::BroadStroke, DabKind::FineStroke);
        let dots = painting.dabs_between(DabKind::Dot, DabKind::Dot);
        for (step, dabs) in [(PaintStep::Strokes, strokes), (PaintStep::Dots, dots)] {
            if !dabs.is_empty() {
                calls.push(self.call(step, Some(dabs)));
            }
        }
        self.run(&calls, target, LoadOp::Load);
    }

    fn paint_with_strokes(
        &mut self,
        target: &TextureView,
        draw_strokes: impl FnOnce(PassKind, &mut ScenePass),
    ) {
        // Only hatching needs the depth of the surfaces, which costs a copy of the picture.
        if self.drawing.strokes.iter().all(|point| point.is_on_top()) {
            self.paint(target);
            self.context.flat_pass(
                PassKind::Stroke,
                target,
                LoadOp::Load,
                self.groups,
                |scene| {
                    draw_strokes(PassKind::Overlay, scene);
                },
            );
            return;
        }
        let painted = self.view_of(PaintPicture::UnderStrokes);
        self.paint(&painted);
        self.set_source(painted);
        let copy = self.call(PaintStep::CopyUnderStrokes, None);
        let start = (targets::CLEAR, DepthUse::Reused);
        self.context
            .scene_pass(target, start, ViewKind::Direct, self.groups, |scene| {
                copy.draw(scene);
                draw_strokes(PassKind::Stroke, scene);
            });
    }
}
