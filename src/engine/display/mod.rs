//! The physical display: a screen, its projector, and the viewer's eyes (after Chelliah's thesis).
//!
//! A [`DisplaySetup`] is read from the look. `eyes` places it in the scene, which gives one or two
//! off-axis or wide views. `warp_plan` then lists the passes that take each view to the output, so
//! that it looks undistorted on a curved screen.
//!
//! *Display space* has the screen's opening centred in the plane z = 0, with the viewer towards +Z.
//! Its unit is the screen's radius. A *uv* is a position in a picture, as fractions of the width
//! and the height from the top left.

mod eyes;
mod graticule;
mod keystone;
mod projection;
pub mod sequential;
mod stereo_layout;
mod surface;
pub mod tessellation;
mod warp_mesh;
mod warp_plan;

use std::sync::Arc;

use glam::{Mat3, Vec3};

pub use eyes::{EyeArrangement, EyeSetup};
pub use graticule::grid_lines;
pub use keystone::{CORNERS, keystone_corners};
pub use projection::{LightCorrection, Pinhole, ProjectionWarp, ScreenMapping};
pub use stereo_layout::{EyeSide, StereoLayout};
pub use surface::{CylindricalScreen, MeshScreen, ScreenShape};
pub use warp_mesh::{WarpMesh, WarpNode};
pub use warp_plan::{WarpPass, WarpPlan};

use crate::base::diagnostic::Diagnostic;
use crate::engine::camera::WideKind;
use crate::engine::look::{
    Group, Look, LookNode, Screen, ScreenKind, SettingKey, Stereo, StereoMode, WarpMethod,
};

/// A viewer and a projector stay at least this far in front of the opening.
const MIN_Z: f32 = 0.01;
/// A viewer in a dome stays within this distance of its centre.
const MAX_DOME_OFFSET: f32 = 0.95;

/// The contents of the files that the screen's settings name.
#[derive(Clone, Default)]
pub struct ProjectionAssets {
    /// The model of a mesh screen.
    pub mesh_screen: Option<Arc<MeshScreen>>,
    pub warp: Option<Arc<WarpMesh>>,
}

/// The validated settings of the screen, the projector and the stereo output.
pub struct DisplaySetup {
    pub kind: ScreenKind,
    pub shape: ScreenShape,
    pub layout: StereoLayout,
    pub method: WarpMethod,
    /// The error that the vertex method may make, in pixels.
    pub tolerance: f32,
    projector_position: Vec3,
    /// The z of the plane in which the projector's picture just covers the opening.
    image_plane_z: f32,
    /// How far to even out the projector's light across the screen, from 0 to 1.
    evenness: f32,
    /// The homography on the output's uvs that moves its corners.
    keystone: Mat3,
    warp_mesh: Option<Arc<WarpMesh>>,
    is_warp_flipped: bool,
    /// Whether the output shows the screen as someone in the room would see it.
    is_simulated: bool,
    /// Where the simulator looks from. `None` is the viewer's position.
    observer: Option<Vec3>,
}

/// A screen setting with an impossible value, and the reason. The nearest possible value is used.
pub struct InvalidSetting {
    pub key: SettingKey,
    pub error: Diagnostic,
}

impl InvalidSetting {
    fn new(param: &str, message: &str, hint: impl Into<String>) -> Self {
        Self {
            key: LookNode::defaults(Group::Screen).key(param),
            error: Diagnostic::error(message.to_owned()).hint(hint),
        }
    }

    /// The error, pointing at the place where `look` got the setting from.
    pub fn into_diagnostic(self, look: &Look) -> Diagnostic {
        self.error.or_at(look.setting(&self.key).span.as_ref())
    }
}

impl DisplaySetup {
    /// Reads the settings, and adds those that it has to correct to `invalid`.
    pub fn new(
        screen: &Screen,
        stereo: &Stereo,
        assets: &ProjectionAssets,
        invalid: &mut Vec<InvalidSetting>,
    ) -> Self {
        let kind = screen.kind.unwrap_or_else(|| implied_kind(screen, assets));
        let shape = screen_shape(kind, screen, assets, invalid);
        let keystone = keystone::from_settings(screen, invalid);
        let mut setup = Self {
            kind,
            shape,
            layout: StereoLayout::new(stereo),
            method: screen.method,
            tolerance: screen.tolerance,
            evenness: screen.evenness,
            keystone,
            warp_mesh: assets.warp.clone(),
            is_warp_flipped: screen.flip,
            is_simulated: screen.simulate,
            observer: screen.observer.map(|observer| observer.as_vec3()),
            ..Self::default()
        };
        if matches!(setup.shape, ScreenShape::Cylinder(_) | ScreenShape::Mesh(_)) {
            setup.place_projector(screen, invalid);
        }
        setup
    }

    fn place_projector(&mut self, screen: &Screen, invalid: &mut Vec<InvalidSetting>) {
        let wanted_position = screen.projector.as_vec3();
        let wanted_plane_z = screen.plane as f32;
        self.projector_position = wanted_position.with_z(wanted_position.z.max(MIN_Z));
        self.image_plane_z = wanted_plane_z.min(self.projector_position.z - MIN_Z);
        if self.projector_position != wanted_position {
            invalid.push(InvalidSetting::new(
                "projector",
                "the projector is on or behind the screen",
                format!("the opening is at z = 0, and the projector's z must be {MIN_Z} or more"),
            ));
        } else if self.image_plane_z != wanted_plane_z {
            invalid.push(InvalidSetting::new(
                "plane",
                "the image plane is on or behind the projector",
                "`plane` must be less than the projector's z",
            ));
        }
    }

    /// Whether the vertex method can draw for this screen.
    pub fn supports_vertex_method(&self) -> bool {
        matches!(self.shape, ScreenShape::Cylinder(_))
    }

    /// Whether the output is one eye's picture, with no warp of any kind.
    pub fn is_plain(&self) -> bool {
        matches!(self.shape, ScreenShape::Plane)
            && self.layout.mode == StereoMode::Off
            && self.keystone == Mat3::IDENTITY
            && self.warp_mesh.is_none()
            && !self.is_simulated
    }

    /// The nearest position to `viewer` from which the screen can be seen.
    fn clamp_viewer(&self, viewer: Vec3) -> Vec3 {
        if self.shape.is_sphere() {
            viewer.clamp_length_max(MAX_DOME_OFFSET)
        } else {
            viewer.with_z(viewer.z.max(MIN_Z))
        }
    }

    fn misplaced_viewer_error(&self) -> InvalidSetting {
        let hint = if self.shape.is_sphere() {
            format!("it must be within {MAX_DOME_OFFSET} of the centre, which is at (0, 0, 0)")
        } else {
            format!("the opening is at z = 0, and the viewer's z must be {MIN_Z} or more")
        };
        InvalidSetting::new("viewer", "the viewer is on or behind the screen", hint)
    }
}

impl Default for DisplaySetup {
    fn default() -> Self {
        Self {
            kind: ScreenKind::Flat,
            shape: ScreenShape::Plane,
            layout: StereoLayout::MONO,
            method: WarpMethod::Auto,
            tolerance: 1.0,
            projector_position: Vec3::Z,
            image_plane_z: 0.0,
            evenness: 0.0,
            keystone: Mat3::IDENTITY,
            warp_mesh: None,
            is_warp_flipped: false,
            is_simulated: false,
            observer: None,
        }
    }
}

/// The kind of screen that the other settings suggest, for when none is named.
fn implied_kind(screen: &Screen, assets: &ProjectionAssets) -> ScreenKind {
    if assets.mesh_screen.is_some() {
        ScreenKind::Mesh
    } else if assets.warp.as_ref().is_some_and(|warp| warp.takes_fisheye) {
        ScreenKind::Dome
    } else if screen.viewer.is_some() || screen.track {
        ScreenKind::Window
    } else {
        ScreenKind::Flat
    }
}

fn screen_shape(
    kind: ScreenKind,
    screen: &Screen,
    assets: &ProjectionAssets,
    invalid: &mut Vec<InvalidSetting>,
) -> ScreenShape {
    let aperture = screen.aperture.to_radians();
    let tilt = screen.tilt.to_radians();
    match (kind, &assets.mesh_screen) {
        (ScreenKind::Flat | ScreenKind::Window, _) => ScreenShape::Plane,
        (ScreenKind::Concave, _) => ScreenShape::Cylinder(CylindricalScreen::CONCAVE),
        (ScreenKind::Cylinder, _) => {
            ScreenShape::Cylinder(CylindricalScreen::new(aperture, screen.height))
        }
        (ScreenKind::Dome, _) => ScreenShape::Sphere(WideKind::Dome { aperture, tilt }),
        (ScreenKind::Equirectangular, _) => ScreenShape::Sphere(WideKind::Panorama),
        (ScreenKind::Mesh, Some(mesh)) => ScreenShape::Mesh(mesh.clone()),
        (ScreenKind::Mesh, None) => {
            invalid.push(InvalidSetting::new(
                "kind",
                "a mesh screen needs a model",
                "set the model with screen().mesh(\"wall.obj\")",
            ));
            ScreenShape::Plane
        }
    }
}

#[cfg(test)]
mod tests;
