//! The steps from what one eye sees to the picture that is put out for it.

use std::sync::Arc;

use glam::{Mat3, UVec2, Vec2, Vec3, vec2, vec3};

use super::throw::is_in_picture;
use super::{EyeSetup, Light, Mapping, Pinhole, ProjectionWarp, Shape, WarpMesh};
use crate::engine::camera::Chart;

/// The unwarped picture is drawn at most this many times as fine as the output, and this many pixels a side.
const MOST_FINENESS: f32 = 2.0;
const LARGEST_SOURCE: f32 = 8192.0;
/// Evenness brings the screen down to the light that this share of it stays under. The rest is
/// mostly grazed, and matching it would waste the lamp.
const DIM_SHARE: f32 = 0.15;
const BRIGHT_SHARE: f32 = 0.9;

pub enum Step {
    Throw(ProjectionWarp),
    /// `placing` moves the mesh's places in the output.
    Warp {
        mesh: Arc<WarpMesh>,
        placing: Mat3,
        is_flipped: bool,
    },
}

pub struct Route {
    /// That of the unwarped picture. With the vertex method only the paper has it.
    pub source_size: [u32; 2],
    /// With the vertex method, what the scene is drawn through.
    pub bend: Option<ProjectionWarp>,
    /// Each makes a picture of the output's size from the last.
    pub steps: Vec<Step>,
}

impl Step {
    fn source_of(&self, place: Vec2) -> Option<Vec2> {
        match self {
            Self::Throw(throw) => throw.source_of(place),
            Self::Warp {
                mesh,
                placing,
                is_flipped,
            } => {
                let on_mesh = placing.inverse() * place.extend(1.0);
                let source = mesh.source_of(on_mesh.truncate() / on_mesh.z)?;
                Some(if *is_flipped {
                    source.with_y(1.0 - source.y)
                } else {
                    source
                })
                .filter(is_in_picture)
            }
        }
    }
}

/// The largest size of whole pixels with this aspect that fits in `room`.
fn fitted(aspect: f32, room: Vec2) -> Vec2 {
    (vec2(aspect, 1.0) * room.y.min(room.x / aspect))
        .round()
        .max(Vec2::ONE)
}

/// Puts a picture of this aspect in the middle of `room`, on whole pixels.
fn letterbox(aspect: f32, room: Vec2) -> Mat3 {
    let size = fitted(aspect, room);
    Mat3::from_scale_angle_translation(size / room, 0.0, ((room - size) / 2.0).floor() / room)
}

impl EyeSetup {
    /// `size` is that of this eye's output. `bends` asks for the vertex method, where there is one.
    pub fn route(&self, size: [u32; 2], bends: bool) -> Route {
        let (venue, room) = (&self.venue, UVec2::from(size).as_vec2());
        // The simulator has no model of the optics that a warp file stands for.
        let warp = venue.warp.clone().filter(|_| !venue.is_simulated);
        let is_last =
            warp.is_none() && !(venue.is_simulated && matches!(venue.shape, Shape::Sphere(_)));
        let corners = if is_last {
            venue.corners
        } else {
            Mat3::IDENTITY
        };
        let mut route = match &venue.shape {
            Shape::Hollow(_) | Shape::Wall(_) => {
                self.thrown(room, corners, bends && venue.can_bend())
            }
            Shape::Sphere(spread) if !is_last => {
                let height = (room.max_element() / spread.aspect()).max(room.y);
                Route::unwarped(
                    vec2(spread.aspect(), 1.0) * height.min(LARGEST_SOURCE / spread.aspect()),
                )
            }
            Shape::Sphere(spread) => Route::placed(
                fitted(spread.aspect(), room),
                corners * letterbox(spread.aspect(), room),
            ),
            Shape::Plane => Route::placed(room, corners),
        };
        route.steps.extend(warp.map(|mesh| {
            Step::Warp {
                placing: venue.corners
                    * mesh
                        .aspect
                        .map_or(Mat3::IDENTITY, |aspect| letterbox(aspect, room)),
                is_flipped: venue.is_warp_flipped,
                mesh,
            }
        }));
        route.steps.extend(
            venue
                .is_simulated
                .then(|| Step::Throw(self.simulator(room.x / room.y))),
        );
        route
    }

    /// The size of the unwarped picture at the scale of an output of `size`. Traces and slide are in its pixels.
    pub fn unwarped_size(&self, size: [u32; 2]) -> [u32; 2] {
        let room = UVec2::from(self.venue.layout.eye_size(size)).as_vec2();
        fitted(self.venue.source_aspect(size), room)
            .as_uvec2()
            .into()
    }

    /// The place in the unwarped picture that a place in an output of `size` shows.
    pub fn source_of(&self, place: Vec2, size: [u32; 2]) -> Option<Vec2> {
        let layout = self.venue.layout;
        let route = self.route(layout.eye_size(size), false);
        route
            .steps
            .iter()
            .rev()
            .try_fold(layout.in_panel(place, size), |place, step| {
                step.source_of(place)
            })
    }

    /// The rectangle of this aspect that just holds the opening, halved.
    fn around_opening(&self, aspect: f32) -> Vec2 {
        let opening = self.venue.shape.opening(aspect);
        vec2(aspect, 1.0) * opening.y.max(opening.x / aspect)
    }

    fn projector(&self, aspect: f32) -> Pinhole {
        Pinhole::through(
            self.venue.projector,
            self.venue.plane * Vec3::Z,
            self.around_opening(aspect),
        )
    }

    fn thrown(&self, room: Vec2, corners: Mat3, bends: bool) -> Route {
        let (shape, evenness, projector) = (
            self.venue.shape.clone(),
            self.venue.evenness,
            self.projector(room.x / room.y),
        );
        let light = match evenness {
            0.0 => Light::Plain,
            _ => Light::Evened {
                dimmest: projector.irradiance_quantile(&shape, DIM_SHARE),
                evenness,
            },
        };
        let source = Mapping::Pinhole(Pinhole::through(self.place, Vec3::ZERO, self.window));
        let throw = ProjectionWarp {
            shape,
            lens: projector.moved(corners),
            source,
            light,
        };
        let size = fitted(self.window.x / self.window.y, room) * self.fineness();
        let size = size * (LARGEST_SOURCE / size.max_element()).min(1.0);
        if bends {
            Route {
                bend: Some(throw),
                ..Route::unwarped(size)
            }
        } else {
            Route {
                steps: vec![Step::Throw(throw)],
                ..Route::unwarped(size)
            }
        }
    }

    /// How much the warp enlarges the back of the screen. It moves in steps, since each new size costs new textures.
    fn fineness(&self) -> f32 {
        let (depth, projector) = (self.venue.shape.depth(), self.venue.projector.z);
        let enlargement =
            (1.0 + depth / self.place.z) * (projector - self.venue.plane) / (projector + depth);
        ((4.0 * enlargement).round() / 4.0).clamp(1.0, MOST_FINENESS)
    }

    fn simulator(&self, aspect: f32) -> ProjectionWarp {
        let (shape, projector) = (self.venue.shape.clone(), self.projector(aspect));
        let (source, brightest) = match shape {
            Shape::Sphere(spread) => (Mapping::Chart(Chart::new(spread, Vec3::ZERO)), 0.0),
            Shape::Plane => (Mapping::Pinhole(projector), 0.0),
            _ => (
                Mapping::Pinhole(projector),
                projector.irradiance_quantile(&shape, BRIGHT_SHARE),
            ),
        };
        ProjectionWarp {
            lens: self.observer(aspect),
            light: Light::Observed { brightest },
            shape,
            source,
        }
    }

    fn observer(&self, aspect: f32) -> Pinhole {
        let (shape, slopes) = (&self.venue.shape, vec2(aspect, 1.0) / aspect.min(1.0));
        let is_sphere = matches!(shape, Shape::Sphere(_));
        let (centre, radius) = match shape.depth() / 2.0 {
            _ if is_sphere => (Vec3::ZERO, 1.0),
            behind => (
                -behind * Vec3::Z,
                shape.opening(aspect).extend(behind).length(),
            ),
        };
        let Some(observer) = self.venue.observer.map(|observer| observer + self.offset) else {
            return if is_sphere {
                Pinhole::aimed(self.place, self.place - Vec3::Z, slopes)
            } else {
                Pinhole::through(self.place, Vec3::ZERO, self.around_opening(aspect))
            };
        };
        if is_sphere && observer.length() < 1.0 {
            return Pinhole::aimed(observer, vec3(0.0, 0.0, -1.0), slopes);
        }
        let sine = (1.05 * radius / observer.distance(centre)).min(0.8);
        Pinhole::aimed(observer, centre, slopes * sine.asin().tan())
    }
}

impl Route {
    fn unwarped(size: Vec2) -> Self {
        Self {
            source_size: size.round().max(Vec2::ONE).as_uvec2().into(),
            bend: None,
            steps: Vec::new(),
        }
    }

    /// A picture of `size` whose places are moved by a homography.
    fn placed(size: Vec2, placing: Mat3) -> Self {
        let square = Pinhole::through(Vec3::Z, Vec3::ZERO, Vec2::ONE);
        let throw = ProjectionWarp {
            shape: Shape::Plane,
            lens: square.moved(placing),
            source: Mapping::Pinhole(square),
            light: Light::Plain,
        };
        Self {
            steps: Vec::from_iter((placing != Mat3::IDENTITY).then_some(Step::Throw(throw))),
            ..Self::unwarped(size)
        }
    }
}
