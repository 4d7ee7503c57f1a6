//! The parameters of the focus, around which a drawing has its detail.

use super::*;

parameters!(Focus in Focus {
    /// The object, group, part or joint that is drawn in full. Detail falls off around it.
    on: Option<Name> = ParamKind::Anchor,
    /// A position around which detail falls off, in the models' units, if `on` names nothing.
    position: Option<DVec3> = xyz(&[], "", &[]).example("0, 1, 0"),
    /// Detail is full within this distance of the focus, and least from three times as far. With false, the object's radius, or a fifth of the scene's.
    radius: Option<f64> = number(&[], 0.0, ANY, "").example("2"),
    /// Detail falls off with the distance from the camera, and is least from this distance on, in the models' units.
    far: Option<f64> = number(&[], 0.0, ANY, "").example("40"),
    /// Detail is full up to this distance from the camera. With false, a third of `far`.
    near: Option<f64> = number(&[], 0.0, ANY, "").example("5"),
    /// The emphasis where detail is least. At 0 no line or hatching is drawn there.
    rest: f32 = fraction(&[0.3]),
});
