//! Plans the passes that take what one eye sees to the picture that is output for it.

use std::sync::Arc;

use glam::{Mat3, UVec2, Vec2, Vec3, vec2, vec3};

use super::projection::is_in_picture;
use super::{
    EyeSetup, LightCorrection, Pinhole, ProjectionWarp, ScreenMapping, ScreenShape, WarpMesh,
};
use crate::engine::camera::WideProjection;

/// The unwarped picture is drawn at most this many times as fine as the output.
const MAX_SUPERSAMPLING: f32 = 2.0;
/// The supersampling factor is a multiple of one over this, since each new size costs new textures.
const SUPERSAMPLING_STEPS: f32 = 4.0;
/// The longest side of the unwarped picture, in pixels.
const MAX_SOURCE_SIDE: f32 = 8192.0;
/// Evenness dims the screen to this quantile of its irradiance. What is dimmer still is mostly
/// grazed, and matching it would waste the lamp.
const DIM_QUANTILE: f32 = 0.15;
/// The simulator shows this quantile of the screen's irradiance as white.
const WHITE_QUANTILE: f32 = 0.9;
/// The factor that leaves room around the screen in the simulator's picture.
const OBSERVER_MARGIN: f32 = 1.05;
/// The sine of the widest half-angle that the simulator's camera may have.
const MAX_OBSERVER_SINE: f32 = 0.8;

/// One image-space pass, which makes a picture of the output's size from the one before.
pub enum WarpPass {
    /// A warp that is computed from the screen's shape.
    Projection(ProjectionWarp),
    /// A warp that is read from a file.
    Warp {
        mesh: Arc<WarpMesh>,
        /// The homography from the mesh's uvs to the output's.
        placing: Mat3,
        /// Whether the source is read upside down.
        is_flipped: bool,
    },
}

/// How to draw one eye's picture, and the passes that warp it afterwards.
pub struct WarpPlan {
    /// The size of the unwarped picture. With the vertex method, only the paper has this size.
    pub source_size: [u32; 2],
    /// With the vertex method, the warp that is applied to vertices as the scene is drawn.
    pub vertex_warp: Option<ProjectionWarp>,
    pub passes: Vec<WarpPass>,
}

impl WarpPass {
    /// The uv in the pass's input that a uv in its result shows. `None` where the result is black.
    fn source_uv(&self, uv: Vec2) -> Option<Vec2> {
        match self {
            Self::Projection(warp) => warp.source_uv(uv),
            Self::Warp {
                mesh,
                placing,
                is_flipped,
            } => {
                let on_mesh = placing.inverse() * uv.extend(1.0);
                let mut source = mesh.source_of(on_mesh.truncate() / on_mesh.z)?;
                if *is_flipped {
                    source.y = 1.0 - source.y;
                }
                is_in_picture(source).then_some(source)
            }
        }
    }
}

impl WarpPlan {
    /// A picture of `size` pixels that is output as it is.
    fn unwarped(size: Vec2) -> Self {
        Self {
            source_size: size.round().max(Vec2::ONE).as_uvec2().into(),
            vertex_warp: None,
            passes: Vec::new(),
        }
    }

    /// A picture of `size` pixels whose uvs are moved by a homography.
    fn with_homography(size: Vec2, homography: Mat3) -> Self {
        let mut plan = Self::unwarped(size);
        if homography != Mat3::IDENTITY {
            // Two pinholes in one place, looking at a plane, differ by just the homography.
            let square = Pinhole::through_rectangle(Vec3::Z, Vec3::ZERO, Vec2::ONE);
            plan.passes.push(WarpPass::Projection(ProjectionWarp {
                shape: ScreenShape::Plane,
                lens: square.with_homography(homography),
                source: ScreenMapping::Pinhole(square),
                light: LightCorrection::Plain,
            }));
        }
        plan
    }
}

/// The largest size in whole pixels that has this aspect ratio and fits in `output`.
fn fit_size(aspect: f32, output: Vec2) -> Vec2 {
    let height = output.y.min(output.x / aspect);
    (vec2(aspect, 1.0) * height).round().max(Vec2::ONE)
}

/// The transform of uvs that centres a picture of this aspect ratio in `output`, on whole pixels.
fn letterbox(aspect: f32, output: Vec2) -> Mat3 {
    let size = fit_size(aspect, output);
    let margin = ((output - size) / 2.0).floor();
    Mat3::from_scale_angle_translation(size / output, 0.0, margin / output)
}

impl EyeSetup {
    /// Plans the passes for this eye's output of `size` pixels. The vertex method is used only
    /// where the screen allows it.
    pub fn warp_plan(&self, size: [u32; 2], prefer_vertex_method: bool) -> WarpPlan {
        let display = &self.display;
        let output = UVec2::from(size).as_vec2();
        // The simulator has no model of the optics that a warp file stands for.
        let warp_mesh = if display.is_simulated {
            None
        } else {
            display.warp_mesh.clone()
        };
        // Keystone and letterbox belong to the pass that makes the projector's picture. A warp mesh
        // takes that over, and a simulated sphere has no such pass.
        let is_simulated_sphere = display.is_simulated && display.shape.is_sphere();
        let feeds_projector = warp_mesh.is_none() && !is_simulated_sphere;
        let keystone = if feeds_projector {
            display.keystone
        } else {
            Mat3::IDENTITY
        };

        let mut plan = match &display.shape {
            ScreenShape::Plane => WarpPlan::with_homography(output, keystone),
            ScreenShape::Cylinder(_) | ScreenShape::Mesh(_) => self.curved_screen_plan(
                output,
                keystone,
                prefer_vertex_method && display.supports_vertex_method(),
            ),
            ScreenShape::Sphere(spread) if feeds_projector => {
                let aspect = spread.aspect();
                WarpPlan::with_homography(
                    fit_size(aspect, output),
                    keystone * letterbox(aspect, output),
                )
            }
            ScreenShape::Sphere(spread) => {
                let aspect = spread.aspect();
                let height = (output.max_element() / aspect)
                    .max(output.y)
                    .min(MAX_SOURCE_SIDE / aspect);
                WarpPlan::unwarped(vec2(aspect, 1.0) * height)
            }
        };
        if let Some(mesh) = warp_mesh {
            let fit = mesh
                .aspect
                .map_or(Mat3::IDENTITY, |aspect| letterbox(aspect, output));
            plan.passes.push(WarpPass::Warp {
                mesh,
                placing: display.keystone * fit,
                is_flipped: display.is_warp_flipped,
            });
        }
        if display.is_simulated {
            plan.passes.push(WarpPass::Projection(
                self.simulator_warp(output.x / output.y),
            ));
        }
        plan
    }

    /// The size of the unwarped picture at the scale of an output of `size`. Traces and slide are
    /// measured in its pixels.
    pub fn unwarped_size(&self, size: [u32; 2]) -> [u32; 2] {
        let eye_size = UVec2::from(self.display.layout.eye_size(size)).as_vec2();
        fit_size(self.display.source_aspect(size), eye_size)
            .as_uvec2()
            .into()
    }

    /// The uv in the unwarped picture that a uv in an output of `size` shows, if it shows any.
    pub fn source_uv(&self, output_uv: Vec2, size: [u32; 2]) -> Option<Vec2> {
        let layout = self.display.layout;
        let plan = self.warp_plan(layout.eye_size(size), false);
        let mut uv = layout.panel_uv(output_uv, size);
        for pass in plan.passes.iter().rev() {
            uv = pass.source_uv(uv)?;
        }
        Some(uv)
    }

    /// Half the size of the smallest rectangle of this aspect ratio that holds the opening.
    fn half_size_around_opening(&self, aspect: f32) -> Vec2 {
        let half_opening = self.display.shape.half_opening(aspect);
        vec2(aspect, 1.0) * half_opening.y.max(half_opening.x / aspect)
    }

    fn projector(&self, aspect: f32) -> Pinhole {
        let centre = self.display.image_plane_z * Vec3::Z;
        Pinhole::through_rectangle(
            self.display.projector_position,
            centre,
            self.half_size_around_opening(aspect),
        )
    }

    /// The plan for a screen that a projector lights from the front.
    fn curved_screen_plan(
        &self,
        output: Vec2,
        keystone: Mat3,
        uses_vertex_method: bool,
    ) -> WarpPlan {
        let display = &self.display;
        let projector = self.projector(output.x / output.y);
        let light = if display.evenness == 0.0 {
            LightCorrection::Plain
        } else {
            LightCorrection::Evened {
                dimmest: projector.irradiance_quantile(&display.shape, DIM_QUANTILE),
                evenness: display.evenness,
            }
        };
        let viewer = Pinhole::through_rectangle(self.position, Vec3::ZERO, self.half_window);
        let warp = ProjectionWarp {
            shape: display.shape.clone(),
            lens: projector.with_homography(keystone),
            source: ScreenMapping::Pinhole(viewer),
            light,
        };

        let wanted_size =
            fit_size(self.half_window.x / self.half_window.y, output) * self.supersampling();
        let shrink = (MAX_SOURCE_SIDE / wanted_size.max_element()).min(1.0);
        let mut plan = WarpPlan::unwarped(wanted_size * shrink);
        if uses_vertex_method {
            plan.vertex_warp = Some(warp);
        } else {
            plan.passes.push(WarpPass::Projection(warp));
        }
        plan
    }

    /// The factor on the unwarped picture's size that makes up for the warp's magnification of the
    /// back of the screen.
    fn supersampling(&self) -> f32 {
        let depth = self.display.shape.depth();
        let projector_z = self.display.projector_position.z;
        let magnification = (1.0 + depth / self.position.z)
            * (projector_z - self.display.image_plane_z)
            / (projector_z + depth);
        let quantized = (SUPERSAMPLING_STEPS * magnification).round() / SUPERSAMPLING_STEPS;
        quantized.clamp(1.0, MAX_SUPERSAMPLING)
    }

    /// The pass that puts the output on the screen, and shows that screen to the observer.
    fn simulator_warp(&self, aspect: f32) -> ProjectionWarp {
        let shape = self.display.shape.clone();
        let projector = self.projector(aspect);
        let source = match shape {
            ScreenShape::Sphere(spread) => {
                ScreenMapping::Chart(WideProjection::new(spread, Vec3::ZERO))
            }
            _ => ScreenMapping::Pinhole(projector),
        };
        let brightest = match shape {
            ScreenShape::Sphere(_) | ScreenShape::Plane => 0.0,
            _ => projector.irradiance_quantile(&shape, WHITE_QUANTILE),
        };
        ProjectionWarp {
            shape,
            lens: self.observer(aspect),
            source,
            light: LightCorrection::Observed { brightest },
        }
    }

    /// The simulator's camera.
    fn observer(&self, aspect: f32) -> Pinhole {
        let shape = &self.display.shape;
        // These give a field of view of 90° across the shorter side.
        let slopes = vec2(aspect, 1.0) / aspect.min(1.0);
        let Some(observer) = self.display.observer else {
            return if shape.is_sphere() {
                Pinhole::look_at(self.position, self.position - Vec3::Z, slopes)
            } else {
                Pinhole::through_rectangle(
                    self.position,
                    Vec3::ZERO,
                    self.half_size_around_opening(aspect),
                )
            };
        };
        let position = observer + self.offset;
        if shape.is_sphere() && position.length() < 1.0 {
            return Pinhole::look_at(position, vec3(0.0, 0.0, -1.0), slopes);
        }

        // From outside, the camera frames the screen's bounding sphere.
        let (centre, radius) = if shape.is_sphere() {
            (Vec3::ZERO, 1.0)
        } else {
            let half_depth = shape.depth() / 2.0;
            (
                -half_depth * Vec3::Z,
                shape.half_opening(aspect).extend(half_depth).length(),
            )
        };
        let half_angle_sine =
            (OBSERVER_MARGIN * radius / position.distance(centre)).min(MAX_OBSERVER_SINE);
        Pinhole::look_at(position, centre, slopes * half_angle_sine.asin().tan())
    }
}
