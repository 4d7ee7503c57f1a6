//! Places the display in the scene, and gives each of the viewer's eyes its view through the
//! screen.

use std::sync::Arc;

use glam::{Affine3A, UVec2, Vec2, Vec3, Vec3Swizzles};

use super::{DisplaySetup, EyeSide, InvalidSetting, ScreenShape};
use crate::engine::camera::{CameraAim, Eye, HEIGHT_POINTS, WideProjection};
use crate::engine::look::{Screen, ScreenKind, Stereo, StereoMode};

/// The paper lies at least this fraction of the convergence distance from the viewer.
const MIN_PAPER_DISTANCE: f32 = 0.1;

/// How one eye relates to the display.
#[derive(Clone, Default)]
pub struct EyeSetup {
    pub display: Arc<DisplaySetup>,
    /// Which eye this is. `None` unless in stereo.
    pub side: Option<EyeSide>,
    /// The eye's position in display space.
    pub(super) position: Vec3,
    /// The vector from the middle of the head to this eye, in display space.
    pub(super) offset: Vec3,
    /// Half the size of the rectangle in the plane z = 0 that this eye's picture spans.
    pub(super) half_window: Vec2,
    /// How far to the right this eye sees the paper, in points.
    pub paper_shift: f32,
    /// The position in the scene of the middle of the head.
    pub head: Vec3,
    /// The width over the height of the whole output.
    pub output_aspect: f32,
}

/// All the eyes of one frame.
pub struct EyeArrangement {
    /// The centre (cyclopean) eye, which makes the choices that both eyes must share.
    pub center_eye: Eye,
    /// One eye, or in stereo the left and the right.
    pub eyes: Vec<(Eye, EyeSetup)>,
    pub scene_from_display: Affine3A,
}

impl EyeArrangement {
    /// Narrows the depth range of an orthographic view to the display and to some spheres, each a
    /// centre and a radius.
    pub fn fit_depth_ranges(&mut self, spheres: impl Iterator<Item = (Vec3, f32)> + Clone) {
        let display = self.scene_from_display;
        let spheres = spheres.chain([(display.translation.into(), display.x_axis.length())]);
        self.center_eye = self.center_eye.with_depth_range_around(spheres.clone());
        for (eye, _) in &mut self.eyes {
            *eye = eye.with_depth_range_around(spheres.clone());
        }
    }
}

/// The viewer's head: what the views of both eyes are derived from. Lengths are in display space.
struct ViewerHead<'a> {
    display: &'a Arc<DisplaySetup>,
    camera: &'a CameraAim,
    position: Vec3,
    /// Half the distance between the eyes.
    half_separation: f32,
    half_window: Vec2,
    /// The length in the scene of one screen radius.
    scene_scale: f32,
    /// The distance at which there is no parallax.
    convergence: f32,
    paper_distance: f32,
    output_aspect: f32,
}

impl DisplaySetup {
    /// The aspect ratio of what an eye sees before any warp, for an output of `size` pixels.
    pub fn source_aspect(&self, size: [u32; 2]) -> f32 {
        if let ScreenShape::Sphere(spread) = &self.shape {
            return spread.aspect();
        }
        let eye_size = UVec2::from(self.layout.eye_size(size)).as_vec2();
        let half_opening = self.shape.half_opening(eye_size.x / eye_size.y);
        half_opening.x / half_opening.y
    }

    /// Arranges the eyes so that the screen frames what `camera` does.
    ///
    /// `head_offset` is how far a tracked viewer has moved, and `width` and `height` are the
    /// output's.
    pub fn arrange_eyes(
        self: &Arc<Self>,
        camera: &CameraAim,
        (screen, stereo): (&Screen, &Stereo),
        (head_offset, [width, height]): (Vec3, [u32; 2]),
        invalid: &mut Vec<InvalidSetting>,
    ) -> EyeArrangement {
        let half_opening = self.shape.half_opening(camera.eye.extent.x / HEIGHT_POINTS);
        let (scene_scale, camera_position) = if self.shape.is_sphere() {
            (camera.distance, Vec3::ZERO)
        } else {
            let scale = camera.half_height / half_opening.y;
            (scale, Vec3::Z * camera.distance / scale)
        };

        let wanted_position = match self.kind {
            ScreenKind::Flat => camera_position,
            _ => {
                screen
                    .viewer
                    .map_or(camera_position, |viewer| viewer.as_vec3())
                    + head_offset
            }
        };
        let position = self.clamp_viewer(wanted_position);
        if position != wanted_position {
            invalid.push(self.misplaced_viewer_error());
        }

        let screen_distance = if self.shape.is_sphere() {
            1.0
        } else {
            position.z
        };
        let convergence = stereo.convergence.unwrap_or(screen_distance);
        let half_separation = match stereo.mode {
            StereoMode::Off => 0.0,
            _ => stereo.separation / 2.0,
        };
        let head = ViewerHead {
            display: self,
            camera,
            position,
            half_separation,
            half_window: self.half_window(half_opening, position, half_separation),
            scene_scale,
            convergence,
            paper_distance: (convergence + stereo.paper_depth)
                .max(MIN_PAPER_DISTANCE * convergence),
            output_aspect: width as f32 / height as f32,
        };
        head.arrangement()
    }

    /// Grows the opening until it holds all that the viewer can see of the screen. A viewer who
    /// stands beside the opening sees past its edge, unless the screen is closed on that side.
    fn half_window(&self, half_opening: Vec2, viewer: Vec3, half_separation: f32) -> Vec2 {
        const MIN_DISTANCE: f32 = 1e-3;
        let open_axes = match self.shape {
            ScreenShape::Cylinder(screen) if screen.is_concave => Vec2::ZERO,
            ScreenShape::Cylinder(_) => Vec2::Y,
            _ => Vec2::ONE,
        };
        let outer_eye = viewer.xy().abs() + half_separation * Vec2::X;
        let overhang = (outer_eye - half_opening).max(Vec2::ZERO) * open_axes;
        let depth = self.shape.depth();
        let distance_to_back = (depth + viewer.z).max(MIN_DISTANCE);
        let growth = (overhang / half_opening).max_element() * depth / distance_to_back;
        half_opening * (1.0 + growth)
    }
}

impl ViewerHead<'_> {
    fn arrangement(&self) -> EyeArrangement {
        let is_mono = self.display.layout.mode == StereoMode::Off;
        let center_eye = if is_mono && self.display.kind == ScreenKind::Flat {
            self.camera.eye
        } else {
            self.eye(0.0)
        };
        let eyes = if is_mono {
            vec![(center_eye, self.eye_setup(None, 0.0, &center_eye))]
        } else {
            let stereo_eye = |side: EyeSide, offset: f32| {
                (
                    self.eye(offset),
                    self.eye_setup(Some(side), offset, &center_eye),
                )
            };
            vec![
                stereo_eye(EyeSide::Left, -self.half_separation),
                stereo_eye(EyeSide::Right, self.half_separation),
            ]
        };
        EyeArrangement {
            center_eye,
            eyes,
            scene_from_display: self.scene_from_display(),
        }
    }

    fn eye_setup(&self, side: Option<EyeSide>, offset: f32, center_eye: &Eye) -> EyeSetup {
        let paper_parallax = offset * (self.convergence.recip() - self.paper_distance.recip());
        EyeSetup {
            display: self.display.clone(),
            side,
            position: self.display.clamp_viewer(self.position + offset * Vec3::X),
            offset: offset * Vec3::X,
            half_window: self.half_window,
            paper_shift: paper_parallax / center_eye.point_size(1.0),
            head: center_eye.position(),
            output_aspect: self.output_aspect,
        }
    }

    /// Puts the opening at the camera's target. A sphere is centred on the camera instead, and
    /// passes through that target.
    fn scene_from_display(&self) -> Affine3A {
        let camera = self.camera;
        let target_to_origin = if self.display.shape.is_sphere() {
            camera.distance
        } else {
            0.0
        };
        let origin = camera.target + camera.rotation * Vec3::Z * target_to_origin;
        Affine3A::from_scale_rotation_translation(
            Vec3::splat(self.scene_scale),
            camera.rotation,
            origin,
        )
    }

    /// The view from `offset` to the right of the middle of the head.
    ///
    /// The eyes' axes stay parallel, and each frustum is skewed so that there is no parallax at the
    /// convergence distance (§2.2.2).
    fn eye(&self, offset: f32) -> Eye {
        let position = self
            .scene_from_display()
            .transform_point3(self.position + offset * Vec3::X);
        let scene_from_eye = Affine3A::from_rotation_translation(self.camera.rotation, position);
        let skew = offset / self.convergence * Vec3::X;
        if let ScreenShape::Sphere(spread) = self.display.shape {
            let chart =
                WideProjection::new(spread, self.display.clamp_viewer(self.position + skew));
            Eye::wide(scene_from_eye, chart, self.camera.near)
        } else {
            // The window is given on the plane at a depth of 1.
            let mut centre = -self.position.xy() / self.position.z - skew.xy();
            if self.display.kind == ScreenKind::Flat {
                centre += self.camera.lens_shift;
            }
            let half_size = self.half_window / self.position.z;
            Eye::off_axis(scene_from_eye, centre, half_size, self.camera.near)
        }
    }
}
