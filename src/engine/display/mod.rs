//! The room that the picture is shown in: its screen, its projector and its viewer's eyes (Chelliah).
//!
//! Lengths are in screen radii.

mod layout;
mod route;
mod seat;
pub mod sequential;
mod shape;
pub mod splitting;
mod throw;
mod warp;

use std::sync::Arc;

use glam::{DVec2, Mat3, Vec2, Vec3, vec2};

pub use layout::{Layout, Side};
pub use route::{Route, Step};
pub use seat::{EyeArrangement, EyeSetup};
pub use shape::{Hollow, Shape, Wall, net};
pub use throw::{Light, Mapping, Pinhole, ProjectionWarp};
pub use warp::{WarpMesh, WarpNode};

use crate::base::diagnostic::Diagnostic;
use crate::engine::camera::Spread;
use crate::engine::look::{Group, Key, Look, Node, Screen, ScreenKind, Stereo, WarpMethod};

/// A viewer and a projector stay this far before the opening...
const LEAST_Z: f32 = 0.01;
/// ...and a viewer this near to the centre of a dome.
const MOST_OFF_CENTRE: f32 = 0.95;

/// What the files that the screen names hold.
#[derive(Clone, Default)]
pub struct ProjectionAssets {
    pub wall: Option<Arc<Wall>>,
    pub warp: Option<Arc<WarpMesh>>,
}

pub struct DisplaySetup {
    pub kind: ScreenKind,
    pub shape: Shape,
    pub layout: Layout,
    pub method: WarpMethod,
    /// Of the vertex method, in pixels.
    pub tolerance: f32,
    projector: Vec3,
    plane: f32,
    evenness: f32,
    /// Moves the places of the output.
    corners: Mat3,
    warp: Option<Arc<WarpMesh>>,
    is_warp_flipped: bool,
    is_simulated: bool,
    observer: Option<Vec3>,
}

/// A setting that cannot be as it is, and why. The nearest that can be is used.
pub struct InvalidSetting {
    pub key: Key,
    pub error: Diagnostic,
}

impl InvalidSetting {
    fn new(param: &str, cause: String, hint: impl Into<String>) -> Self {
        Self {
            key: Node::defaults(Group::Screen).key(param),
            error: Diagnostic::error(cause).hint(hint),
        }
    }

    pub fn blamed(self, look: &Look) -> Diagnostic {
        self.error.or_at(look.setting(&self.key).span.as_ref())
    }
}

/// Where the output's corners are moved to, clockwise from the top left.
pub fn corners_of(screen: &Screen) -> [Vec2; 4] {
    let shifts = [
        screen.top_left,
        screen.top_right,
        screen.bottom_right,
        screen.bottom_left,
    ];
    std::array::from_fn(|i| CORNERS[i].1 + DVec2::from(shifts[i]).as_vec2() * vec2(1.0, -1.0))
}

/// The setting of each, and its place before it is moved.
pub const CORNERS: [(&str, Vec2); 4] = [
    ("top_left", Vec2::ZERO),
    ("top_right", Vec2::X),
    ("bottom_right", Vec2::ONE),
    ("bottom_left", Vec2::Y),
];

fn implied_kind(screen: &Screen, fittings: &ProjectionAssets) -> ScreenKind {
    match fittings {
        ProjectionAssets { wall: Some(_), .. } => ScreenKind::Mesh,
        ProjectionAssets {
            warp: Some(warp), ..
        } if warp.takes_fisheye => ScreenKind::Dome,
        _ if screen.viewer.is_some() || screen.track => ScreenKind::Window,
        _ => ScreenKind::Flat,
    }
}

impl DisplaySetup {
    pub fn new(
        screen: &Screen,
        stereo: &Stereo,
        fittings: &ProjectionAssets,
        misfits: &mut Vec<InvalidSetting>,
    ) -> Self {
        let kind = screen
            .kind
            .unwrap_or_else(|| implied_kind(screen, fittings));
        let (aperture, tilt) = (screen.aperture.to_radians(), screen.tilt.to_radians());
        let shape = match (kind, &fittings.wall) {
            (ScreenKind::Flat | ScreenKind::Window, _) => Shape::Plane,
            (ScreenKind::Concave, _) => Shape::Hollow(Hollow::CONCAVE),
            (ScreenKind::Cylinder, _) => Shape::Hollow(Hollow::cylinder(aperture, screen.height)),
            (ScreenKind::Dome, _) => Shape::Sphere(Spread::Dome { aperture, tilt }),
            (ScreenKind::Equirectangular, _) => Shape::Sphere(Spread::Panorama),
            (ScreenKind::Mesh, Some(wall)) => Shape::Wall(wall.clone()),
            (ScreenKind::Mesh, None) => {
                let cause = "a mesh screen needs a model".into();
                misfits.push(InvalidSetting::new(
                    "kind",
                    cause,
                    "screen().mesh(\"wall.obj\") gives it one",
                ));
                Shape::Plane
            }
        };
        let mut venue = Self {
            layout: Layout::new(stereo),
            method: screen.method,
            tolerance: screen.tolerance,
            evenness: screen.evenness,
            warp: fittings.warp.clone(),
            is_warp_flipped: screen.flip,
            is_simulated: screen.simulate,
            observer: screen.observer.map(|observer| observer.as_vec3()),
            kind,
            shape,
            ..Self::default()
        };
        venue.set_corners(screen, misfits);
        if venue.has_projector() {
            venue.set_projector(screen, misfits);
        }
        venue
    }

    fn set_corners(&mut self, screen: &Screen, misfits: &mut Vec<InvalidSetting>) {
        let corners = corners_of(screen);
        let Some((moved, _)) = CORNERS
            .iter()
            .zip(corners)
            .rfind(|((_, home), corner)| home != corner)
        else {
            return;
        };
        match throw::homography(corners) {
            Some(homography) => self.corners = homography,
            None => misfits.push(InvalidSetting::new(
                moved.0,
                "the corners fold the picture over".into(),
                "they must make a convex shape",
            )),
        }
    }

    fn set_projector(&mut self, screen: &Screen, misfits: &mut Vec<InvalidSetting>) {
        let (projector, plane) = (screen.projector.as_vec3(), screen.plane as f32);
        self.projector = projector.with_z(projector.z.max(LEAST_Z));
        self.plane = plane.min(self.projector.z - LEAST_Z);
        if self.projector != projector {
            let hint =
                format!("the opening is at z = 0, and the projector's z must be {LEAST_Z} or more");
            misfits.push(InvalidSetting::new(
                "projector",
                "the projector is on or behind the screen".into(),
                hint,
            ));
        } else if self.plane != plane {
            let cause = "the image plane is on or behind the projector".into();
            misfits.push(InvalidSetting::new(
                "plane",
                cause,
                "it must be less than the projector's z",
            ));
        }
    }

    fn has_projector(&self) -> bool {
        matches!(self.shape, Shape::Hollow(_) | Shape::Wall(_))
    }

    /// Whether the vertex method can draw it.
    pub fn can_bend(&self) -> bool {
        matches!(self.shape, Shape::Hollow(_))
    }

    /// Whether the output is one eye's picture as a plain camera takes it.
    pub fn is_plain(&self) -> bool {
        matches!(self.shape, Shape::Plane)
            && self.layout.mode == Layout::MONO.mode
            && self.corners == Mat3::IDENTITY
            && self.warp.is_none()
            && !self.is_simulated
    }

    /// The nearest place to `viewer` that sees the screen.
    fn admitted(&self, viewer: Vec3) -> Vec3 {
        match self.shape {
            Shape::Sphere(_) => viewer.clamp_length_max(MOST_OFF_CENTRE),
            _ => viewer.with_z(viewer.z.max(LEAST_Z)),
        }
    }

    fn misplaced_viewer(&self) -> InvalidSetting {
        let hint = match self.shape {
            Shape::Sphere(_) => {
                format!("it must be within {MOST_OFF_CENTRE} of the centre, which is at (0, 0, 0)")
            }
            _ => format!("the opening is at z = 0, and the viewer's z must be {LEAST_Z} or more"),
        };
        InvalidSetting::new(
            "viewer",
            "the viewer is on or behind the screen".into(),
            hint,
        )
    }
}

impl Default for DisplaySetup {
    fn default() -> Self {
        Self {
            kind: ScreenKind::Flat,
            shape: Shape::Plane,
            layout: Layout::MONO,
            method: WarpMethod::Auto,
            tolerance: 1.0,
            projector: Vec3::Z,
            plane: 0.0,
            evenness: 0.0,
            corners: Mat3::IDENTITY,
            warp: None,
            is_warp_flipped: false,
            is_simulated: false,
            observer: None,
        }
    }
}

#[cfg(test)]
mod tests;
