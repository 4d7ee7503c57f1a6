//! Puts the screen in the scene, and the viewer's eyes before it.

use std::sync::Arc;

use glam::{Affine3A, UVec2, Vec2, Vec3, Vec3Swizzles};

use super::{DisplaySetup, InvalidSetting, Shape, Side};
use crate::engine::camera::{Aim, Chart, Eye, HEIGHT_POINTS};
use crate::engine::look::{Screen, ScreenKind, Stereo, StereoMode};

/// One eye's place in the venue.
#[derive(Clone, Default)]
pub struct EyeSetup {
    pub venue: Arc<DisplaySetup>,
    /// `None` unless in stereo.
    pub side: Option<Side>,
    pub(super) place: Vec3,
    /// From the middle of the head to this eye.
    pub(super) offset: Vec3,
    /// Half the size of the rectangle in the opening's plane that its picture spans.
    pub(super) window: Vec2,
    /// How far to the right it sees the paper, in points.
    pub paper_shift: f32,
    /// Where the middle of the head is in the scene.
    pub head: Vec3,
    /// The width over the height of the whole output.
    pub output_aspect: f32,
}

pub struct EyeArrangement {
    /// An eye in the middle of the head. It makes the choices that both eyes must share.
    pub judge: Eye,
    pub eyes: Vec<(Eye, EyeSetup)>,
    pub scene_from_venue: Affine3A,
}

/// What both eyes share.
struct Head<'a> {
    venue: &'a Arc<DisplaySetup>,
    aim: &'a Aim,
    place: Vec3,
    window: Vec2,
    /// The length of a screen radius in the scene.
    unit: f32,
    /// The distances of the screen, of the place where the eyes agree, and of the paper.
    to_screen: f32,
    convergence: f32,
    to_paper: f32,
    output_aspect: f32,
}

impl DisplaySetup {
    /// The width over the height of what an eye sees before any warp, in an output of `size`.
    pub fn source_aspect(&self, size: [u32; 2]) -> f32 {
        let eye_size = UVec2::from(self.layout.eye_size(size)).as_vec2();
        match &self.shape {
            Shape::Sphere(spread) => spread.aspect(),
            shape => {
                let half = shape.opening(eye_size.x / eye_size.y);
                half.x / half.y
            }
        }
    }

    /// `head` is how far a tracked viewer has moved. It comes with the output's size.
    pub fn seat(
        self: &Arc<Self>,
        aim: &Aim,
        (screen, stereo): (&Screen, &Stereo),
        (head, [width, height]): (Vec3, [u32; 2]),
        misfits: &mut Vec<InvalidSetting>,
    ) -> EyeArrangement {
        let (opening, is_wide) = (
            self.shape.opening(aim.eye.extent.x / HEIGHT_POINTS),
            matches!(self.shape, Shape::Sphere(_)),
        );
        let unit = if is_wide {
            aim.distance
        } else {
            aim.half_height / opening.y
        };
        let camera = if is_wide {
            Vec3::ZERO
        } else {
            Vec3::Z * aim.distance / unit
        };
        let wanted = match self.kind {
            ScreenKind::Flat => camera,
            _ => screen.viewer.map_or(camera, |viewer| viewer.as_vec3()) + head,
        };
        let place = self.admitted(wanted);
        misfits.extend((place != wanted).then(|| self.misplaced_viewer()));
        let to_screen = if is_wide { 1.0 } else { place.z };
        let convergence = stereo.convergence.unwrap_or(to_screen);
        let to_paper = (convergence + stereo.paper_depth).max(0.1 * convergence);
        let reach = if stereo.mode == StereoMode::Off {
            0.0
        } else {
            stereo.separation / 2.0
        };
        let window = self.window(opening, place, reach);
        Head {
            venue: self,
            aim,
            place,
            window,
            unit,
            to_screen,
            convergence,
            to_paper,
            output_aspect: width as f32 / height as f32,
        }
        .seating(reach)
    }

    /// The opening, grown until it holds all that the viewer can see of the screen.
    fn window(&self, opening: Vec2, viewer: Vec3, reach: f32) -> Vec2 {
        let seen_past = match self.shape {
            Shape::Hollow(hollow) if hollow.is_concave => Vec2::ZERO,
            Shape::Hollow(_) => Vec2::Y,
            _ => Vec2::ONE,
        };
        let outside = (viewer.xy().abs() + reach * Vec2::X - opening).max(Vec2::ZERO) * seen_past;
        let depth = self.shape.depth();
        opening * (1.0 + (outside / opening).max_element() * depth / (depth + viewer.z).max(1e-3))
    }
}

impl Head<'_> {
    fn seating(&self, reach: f32) -> EyeArrangement {
        let is_mono = self.venue.layout.mode == StereoMode::Off;
        let judge = if is_mono && self.venue.kind == ScreenKind::Flat {
            self.aim.eye
        } else {
            self.eye(0.0)
        };
        let seat = |side: Option<Side>, offset: f32| EyeSetup {
            venue: self.venue.clone(),
            place: self.venue.admitted(self.place + offset * Vec3::X),
            offset: offset * Vec3::X,
            window: self.window,
            paper_shift: offset * (self.convergence.recip() - self.to_paper.recip())
                / judge.point_size(1.0),
            head: judge.position(),
            output_aspect: self.output_aspect,
            side,
        };
        let eyes = if is_mono {
            vec![(judge, seat(None, 0.0))]
        } else {
            [(Side::Left, -reach), (Side::Right, reach)]
                .map(|(side, offset)| (self.eye(offset), seat(Some(side), offset)))
                .into()
        };
        EyeArrangement {
            judge,
            eyes,
            scene_from_venue: self.scene_from_venue(),
        }
    }

    /// The opening is at the camera's target. A sphere is around the camera, and passes through that target.
    fn scene_from_venue(&self) -> Affine3A {
        let Aim {
            target,
            rotation,
            distance,
            ..
        } = *self.aim;
        let back = if matches!(self.venue.shape, Shape::Sphere(_)) {
            distance
        } else {
            0.0
        };
        Affine3A::from_scale_rotation_translation(
            Vec3::splat(self.unit),
            rotation,
            target + rotation * Vec3::Z * back,
        )
    }

    /// The axes stay parallel, and the frustum leans so that both eyes agree at the convergence distance (§2.2.2).
    fn eye(&self, offset: f32) -> Eye {
        let position = self
            .scene_from_venue()
            .transform_point3(self.place + offset * Vec3::X);
        let scene_from_eye = Affine3A::from_rotation_translation(self.aim.rotation, position);
        let range = self.aim.depth_range(self.unit * self.to_screen);
        let lean = offset / self.convergence * Vec3::X;
        match self.venue.shape {
            Shape::Sphere(spread) => Eye::wide(
                scene_from_eye,
                Chart::new(spread, self.venue.admitted(self.place + lean)),
                range,
            ),
            _ => {
                let centre = -self.place.xy() / self.place.z - lean.xy();
                Eye::off_axis(scene_from_eye, centre, self.window / self.place.z, range)
            }
        }
    }
}
