//! The meshes and the cameras that a program hands to the library.

use glam::DVec3;

use super::Error;
use crate::engine::camera::Lens;
use crate::engine::mesh::{Geometry, MAX_TRIANGLES};
use crate::engine::scene::CameraPlacement;

/// The largest magnitude of a coordinate, as in a model's file.
const MAX_COORDINATE: f64 = 1e15;

/// Triangles in memory, for [`Sources::mesh`](super::Sources::mesh). They are repaired as a file's are, so
/// vertices need not be shared.
#[derive(Clone, Debug)]
pub struct TriangleMesh(Geometry);

impl TriangleMesh {
    /// Each triangle is three indices into `positions`, anticlockwise as seen from outside. Y is up.
    ///
    /// # Errors
    ///
    /// If there are no triangles or over 12 million, an index is out of range, or a coordinate is not a
    /// finite number within ±10¹⁵.
    pub fn new(positions: &[[f64; 3]], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        if !(1..=MAX_TRIANGLES).contains(&triangles.len()) {
            return Err(Error::from_message(format!(
                "a mesh must have 1 to {MAX_TRIANGLES} triangles"
            )));
        }
        if let Some(index) = positions.iter().position(|position| !is_in_range(position)) {
            return Err(Error::from_message(format!(
                "position {index} must be finite numbers within ±{MAX_COORDINATE:e}"
            )));
        }
        let count = positions.len();
        let is_broken = |corners: &[u32; 3]| corners.iter().any(|&vertex| vertex as usize >= count);
        if let Some(index) = triangles.iter().position(is_broken) {
            return Err(Error::from_message(format!(
                "triangle {index} has the indices {:?}, but there are {count} positions",
                triangles[index]
            )));
        }
        Ok(Self(Geometry {
            positions: positions.iter().copied().map(DVec3::from).collect(),
            corners: triangles.to_vec(),
            ..Geometry::default()
        }))
    }

    pub(super) fn into_geometry(self) -> Geometry {
        self.0
    }
}

fn is_in_range(vector: &[f64; 3]) -> bool {
    vector.iter().all(|number| number.abs() <= MAX_COORDINATE)
}

/// A camera that takes the place of the scripted one. Its lengths are in the units of the meshes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewpoint {
    /// Where the eye is.
    pub position: [f64; 3],
    /// A point on the line of sight.
    pub target: [f64; 3],
    /// A direction that is upwards in the picture.
    pub up: [f64; 3],
    /// How much the camera sees.
    pub projection: ViewProjection,
}

/// The projection of a [`Viewpoint`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ViewProjection {
    /// Perspective, with this vertical field of view: 0.1 to 170 degrees.
    Perspective(f32),
    /// Parallel rays, with a view of this height.
    Orthographic(f32),
}

impl Viewpoint {
    pub(super) fn placement(self) -> Result<CameraPlacement, Error> {
        let (lens, is_valid_lens) = match self.projection {
            ViewProjection::Perspective(fov) => {
                (Lens::Perspective { fov }, (0.1..=170.0).contains(&fov))
            }
            ViewProjection::Orthographic(height) => (
                Lens::Orthographic { height },
                (1e-9..=1e15).contains(&height),
            ),
        };
        if !is_valid_lens {
            return Err(Error::from_message(format!(
                "the camera's projection {:?} is out of range",
                self.projection
            )));
        }
        let vectors = [self.position, self.target, self.up];
        let [position, target, up] = vectors.map(DVec3::from);
        if !vectors.iter().all(is_in_range) || (target - position).cross(up) == DVec3::ZERO {
            return Err(Error::from_message(
                "the camera needs finite numbers, a target apart from its position, and an `up` off its line of sight",
            ));
        }
        Ok(CameraPlacement {
            position,
            target,
            up,
            lens,
        })
    }
}

/// The script that sets the camera to `placement`.
pub(super) fn camera_code(placement: &CameraPlacement) -> String {
    /// Turns off the settings that would change such a camera.
    const PLAIN: &str = "view(false).from_model(false).follow(false).orthographic(false).height(false)\
        .upright(false).shift(0, 0).pan(0, 0)";
    let numbers = |DVec3 { x, y, z }: DVec3| format!("{x:e}, {y:e}, {z:e}");
    let lens = match placement.lens {
        Lens::Perspective { fov } => format!("fov({fov:e})"),
        Lens::Orthographic { height } => format!("height({height:e})"),
    };
    let position = numbers(placement.position);
    let target = numbers(placement.target);
    format!(
        "camera().{PLAIN}.position({position}).target({target}).roll({:e}).{lens}",
        placement.roll()
    )
}
