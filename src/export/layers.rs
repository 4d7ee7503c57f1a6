//! Saves a picture with its layers: as one EXR in linear light, or as a PNG for each layer.

use std::collections::BTreeSet;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use exr::prelude::{
    AnyChannel, AnyChannels, Encoding, FlatSamples, Image, Layer, LayerAttributes, Text,
    WritableImage, f16,
};
use glam::{Vec3, Vec4};
use image::{DynamicImage, ImageBuffer, Luma, Rgb, Rgba};
use rayon::prelude::*;

use super::PictureFormat;
use super::picture::save_labelled;
use super::picture_label::label_text;
use crate::engine::look::Name;
use crate::render::layers::{BlendSpace, COLOR_LAYERS, LayeredPicture, PixelSurface};

/// The depth where there is no surface. Blender writes the same.
const EMPTY_DEPTH: f32 = 1e10;
/// A longer name is cut short, to fit a channel's name or a file's.
const MAX_NAME_BYTES: usize = 100;
/// An EXR with a longer name must say so, in bit 10 of the version field that follows its magic number.
const MAX_SHORT_NAME_BYTES: usize = 31;
const FLAGS_BYTE: usize = 5;
const LONG_NAMES_FLAG: u8 = 1 << 2;
const GEOMETRY_LAYERS: [&str; 3] = ["shadow", "depth", "normal"];

/// The names of the layers of these mattes. Each is unique in any letter case, and is safe as the name of a
/// file or a channel: all but letters, digits and hyphens become underscores.
fn matte_layer_names<'a>(names: impl Iterator<Item = &'a Name>) -> Vec<String> {
    let mut taken = BTreeSet::new();
    let layer_name = |name: &Name| {
        let short = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
        let safe = short.replace(|it: char| !it.is_alphanumeric() && it != '-', "_");
        let mut layer = format!("matte_{safe}");
        let mut number = 1;
        while !taken.insert(layer.to_lowercase()) {
            number += 1;
            layer = format!("matte_{safe}-{number}");
        }
        layer
    };
    names.map(layer_name).collect()
}

/// The PNG that `path` would be a layer of, if it has the name of a layer.
pub fn picture_of_layer(path: &Path) -> Option<PathBuf> {
    let without_png = path.with_extension("");
    let layer = without_png.extension()?.to_str()?;
    let is_layer = COLOR_LAYERS.contains(&layer)
        || GEOMETRY_LAYERS.contains(&layer)
        || layer.starts_with("matte_");
    (is_layer && path.extension()? == "png").then(|| without_png.with_extension("png"))
}

/// The files that [`save_pngs`] writes for the picture at `path`, in its order. The layer `lines` of
/// `shot.png` is `shot.lines.png`.
pub fn png_paths<'a>(path: &Path, mattes: impl Iterator<Item = &'a Name>) -> Vec<PathBuf> {
    let fixed = COLOR_LAYERS
        .into_iter()
        .chain(GEOMETRY_LAYERS)
        .map(String::from);
    let layers = fixed.chain(matte_layer_names(mattes));
    layers
        .map(|layer| path.with_extension(format!("{layer}.png")))
        .collect()
}

/// Writes the layers beside `path`. The picture itself is not written.
pub fn save_pngs(
    layers: &LayeredPicture,
    path: &Path,
    fingerprint: Option<&str>,
) -> anyhow::Result<()> {
    let [width, height] = layers.size().to_array();
    let surface_at = |x: u32, y: u32| layers.surfaces[(y * width + x) as usize];
    let [nearest, farthest] = layers.depth_range;
    let word = |fraction: f32| (fraction * f32::from(u16::MAX)).round() as u16;

    let colors = (0..COLOR_LAYERS.len()).map(|layer| -> DynamicImage {
        let pixel = |x: u32, y: u32| {
            let color = layers.colors.layer_at(layer, BlendSpace::Srgb, x, y);
            let straight = (color / color.w.max(f32::EPSILON)).with_w(color.w);
            Rgba((255.0 * straight).round().as_u8vec4().to_array())
        };
        ImageBuffer::from_fn(width, height, pixel).into()
    });
    let shadow = ImageBuffer::from_fn(width, height, |x, y| {
        Luma([word(surface_at(x, y).map_or(0.0, |it| it.shadow))])
    });
    let depth = ImageBuffer::from_fn(width, height, |x, y| {
        let depth = surface_at(x, y).map_or(farthest, |it| it.depth);
        Luma([word((depth - nearest) / (farthest - nearest))])
    });
    let normal = ImageBuffer::from_fn(width, height, |x, y| {
        let normal = surface_at(x, y).map_or(Vec3::ZERO, |it| it.normal);
        Rgb((0.5 + 0.5 * normal).to_array().map(word))
    });
    let mattes = layers.mattes.iter().map(|(_, matte)| matte.clone().into());

    let pictures = colors
        .chain([shadow.into(), depth.into(), normal.into()])
        .chain(mattes);
    let paths = png_paths(path, layers.mattes.iter().map(|(name, _)| name));
    for (picture, path) in pictures.zip(paths) {
        let mut bytes = Cursor::new(Vec::new());
        picture.write_to(&mut bytes, image::ImageFormat::Png)?;
        save_labelled(bytes.into_inner(), PictureFormat::Png, &path, fingerprint)?;
    }
    Ok(())
}

type ExrChannel = AnyChannel<FlatSamples>;

fn channel(name: &str, samples: FlatSamples) -> ExrChannel {
    // OpenEXR takes names as UTF-8.
    AnyChannel::new(Text::from_slice_unchecked(name.as_bytes()), samples)
}

fn half_channel(name: &str, values: impl Iterator<Item = f32>) -> ExrChannel {
    channel(name, FlatSamples::F16(values.map(f16::from_f32).collect()))
}

/// The channels R, G, B and A, each after `prefix`.
fn color_channels(
    prefix: &str,
    layers: &LayeredPicture,
    color_at: impl Fn(u32, u32) -> Vec4 + Sync,
) -> Vec<ExrChannel> {
    let size = layers.size();
    let indices = (0..size.element_product()).into_par_iter();
    let colors: Vec<Vec4> = indices
        .map(|index| color_at(index % size.x, index / size.x))
        .collect();
    let of_component = |(index, name): (usize, &str)| {
        half_channel(
            &format!("{prefix}{name}"),
            colors.iter().map(|color| color[index]),
        )
    };
    ["R", "G", "B", "A"]
        .into_iter()
        .enumerate()
        .map(of_component)
        .collect()
}

/// Writes a single-part EXR, whose channels are named `layer.channel`.
pub fn save_exr(
    layers: &LayeredPicture,
    path: &Path,
    fingerprint: Option<&str>,
) -> anyhow::Result<()> {
    let space = BlendSpace::LinearLight;
    let mut channels = color_channels("", layers, |x, y| layers.colors.picture_at(space, x, y));
    for (index, name) in COLOR_LAYERS.into_iter().enumerate() {
        let color_at = |x: u32, y: u32| layers.colors.layer_at(index, space, x, y);
        channels.extend(color_channels(&format!("{name}."), layers, color_at));
    }

    let surfaces = || layers.surfaces.iter();
    let depths = surfaces().map(|surface| surface.map_or(EMPTY_DEPTH, |it| it.depth));
    channels.push(channel("Z", FlatSamples::F32(depths.collect())));
    for (axis, name) in ["normal.X", "normal.Y", "normal.Z"].into_iter().enumerate() {
        let component = |surface: &Option<PixelSurface>| surface.map_or(0.0, |it| it.normal[axis]);
        channels.push(half_channel(name, surfaces().map(component)));
    }
    channels.push(half_channel(
        "shadow.A",
        surfaces().map(|surface| surface.map_or(0.0, |it| it.shadow)),
    ));
    let matte_names = matte_layer_names(layers.mattes.iter().map(|(name, _)| name));
    for ((_, matte), name) in layers.mattes.iter().zip(matte_names) {
        let coverage = matte.iter().map(|&byte| f32::from(byte) / 255.0);
        channels.push(half_channel(&format!("{name}.A"), coverage));
    }

    let has_long_names = channels
        .iter()
        .any(|it| it.name.bytes().len() > MAX_SHORT_NAME_BYTES);
    let attributes = LayerAttributes {
        software_name: Some(Text::from_slice_unchecked(
            label_text(0, fingerprint).as_bytes(),
        )),
        ..LayerAttributes::default()
    };
    let size = layers.size();
    let layer = Layer::new(
        (size.x as usize, size.y as usize),
        attributes,
        Encoding::SMALL_LOSSLESS,
        AnyChannels::sort(channels.into()),
    );
    let mut bytes = Cursor::new(Vec::new());
    Image::from_layer(layer).write().to_buffered(&mut bytes)?;
    let mut bytes = bytes.into_inner();
    // The `exr` crate sets this flag for the names of attributes, but not for those of channels.
    if has_long_names {
        bytes[FLAGS_BYTE] |= LONG_NAMES_FLAG;
    }
    save_labelled(bytes, PictureFormat::Exr, path, fingerprint)
}
