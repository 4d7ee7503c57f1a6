//! A vector drawing as plain data, which `svg` and `pdf` write.

use std::sync::Arc;

use glam::{Vec2, Vec4};
use image::RgbaImage;

use crate::engine::look::Name;

/// Layers of paths. Coordinates run from the top left, and colours are sRGB with straight alpha.
pub struct VectorDocument {
    /// The width and the height, in the units of the paths.
    pub(super) extent: Vec2,
    /// From the lowest up.
    pub(super) layers: Vec<VectorLayer>,
}

pub struct VectorLayer {
    pub name: Name,
    pub groups: Vec<VectorGroup>,
    /// A picture over the groups. It covers the document, and is cropped along one axis.
    pub backdrop: Option<Arc<RgbaImage>>,
}

impl VectorLayer {
    pub fn new(name: &str, groups: Vec<VectorGroup>) -> Self {
        Self {
            name: name.into(),
            groups,
            backdrop: None,
        }
    }
}

/// Paths that belong together, such as those of one object.
pub struct VectorGroup {
    pub title: Option<Name>,
    pub paths: Vec<VectorPath>,
}

/// Polylines that are painted together. They are closed if they are filled.
pub struct VectorPath {
    pub polylines: Vec<Vec<Vec2>>,
    pub fill: Option<Vec4>,
    /// Whether the fill follows the even-odd rule, and not the non-zero one.
    pub is_even_odd: bool,
    pub pen: Option<VectorPen>,
}

/// A line of constant width, with round caps and joins.
#[derive(Clone, Copy)]
pub struct VectorPen {
    pub color: Vec4,
    pub width: f32,
}

impl VectorPath {
    pub fn filled(polylines: Vec<Vec<Vec2>>, color: Vec4) -> Self {
        Self {
            polylines,
            fill: Some(color),
            is_even_odd: false,
            pen: None,
        }
    }

    pub fn stroked(polyline: Vec<Vec2>, pen: VectorPen) -> Self {
        Self {
            polylines: vec![polyline],
            fill: None,
            is_even_odd: false,
            pen: Some(pen),
        }
    }
}
