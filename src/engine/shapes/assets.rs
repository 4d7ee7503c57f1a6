//! What shapes take from fonts and files. The engine reads no files, so these are loaded beforehand.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use glam::DVec2;

use super::ShapeBuilder;
use crate::engine::look::{Name, Shape, ShapeOp};
use crate::engine::mesh::Geometry;

/// A polygon with holes: an anticlockwise ring, and then clockwise ones. No two rings cross.
pub type FlatRegion = Vec<Vec<DVec2>>;

/// Everything that some shapes need.
pub type ShapeAssets = BTreeMap<ShapeAssetKey, ShapeAsset>;

/// Says how to load a [`ShapeAsset`].
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum ShapeAssetKey {
    /// Without a font, the bundled one is used.
    Text {
        text: Name,
        font: Option<PathBuf>,
    },
    Svg(PathBuf),
    Model(PathBuf),
}

/// Letters and drawings have only regions, and models have only geometry.
#[derive(Default)]
pub struct ShapeAsset {
    pub regions: Vec<FlatRegion>,
    pub geometry: Geometry,
}

impl ShapeAssetKey {
    /// The asset that one call needs, if any.
    fn of_call(shape: &Shape, font: Option<&Path>) -> Option<Self> {
        match shape.call.op {
            ShapeOp::Text => Some(Self::Text {
                text: shape.text(0).clone(),
                font: font.map(Into::into),
            }),
            ShapeOp::Svg => Some(Self::Svg(shape.file(0).into())),
            ShapeOp::Model => Some(Self::Model(shape.file(0).into())),
            _ => None,
        }
    }

    /// Adds the keys of all that `shape` needs. `font` is that of the calls around it.
    pub fn collect<'a>(shape: &'a Shape, mut font: Option<&'a Path>, keys: &mut BTreeSet<Self>) {
        if shape.call.op == ShapeOp::Font {
            font = Some(shape.file(1));
        }
        keys.extend(Self::of_call(shape, font));
        for part in shape.parts() {
            Self::collect(part, font, keys);
        }
    }
}

impl<'a> ShapeBuilder<'a> {
    /// The asset of a `text`, an `svg` or a `model`.
    pub(super) fn asset(self, shape: &Shape) -> &'a ShapeAsset {
        let key = ShapeAssetKey::of_call(shape, self.font);
        let asset = key.and_then(|key| self.assets.get(&key));
        asset.expect("the assets are loaded with the model")
    }
}
