//! Renders pictures with the real binary, and reads them.

use std::path::Path;

use glam::{Vec2, Vec3};
use image::RgbaImage;
use serde_json::Value;

use crate::{inkloop, read_trace};

pub const BARE: &str =
    "all().remove(); blank(); camera().orbit(20, 15).distance(3.4).fov(35).pan(0, 0);";

/// The pictures and trace records of some frames.
pub fn render(folder: &Path, arguments: &[&str]) -> Vec<(RgbaImage, Value)> {
    inkloop(
        folder,
        &[
            &["render", "--out", "out/###.png", "--trace", "trace.jsonl"],
            arguments,
        ]
        .concat(),
    )
    .ok();
    let picture = |record: &Value| {
        image::open(folder.join(format!("out/{:03}.png", record["frame"].as_u64().unwrap())))
            .unwrap()
            .into_rgba8()
    };
    read_trace(&folder.join("trace.jsonl"))
        .into_iter()
        .map(|record| (picture(&record), record))
        .collect()
}

pub fn render_bare(code: &str, arguments: &[&str]) -> Vec<(RgbaImage, Value)> {
    render(
        tempfile::tempdir().unwrap().path(),
        &[&["-e", BARE, "-e", code], arguments].concat(),
    )
}

/// From 0 for white to 1 for black, between pixel centres too.
pub fn ink_at(picture: &RgbaImage, at: Vec2) -> f32 {
    1.0 - f32::from(
        image::imageops::interpolate_bilinear(picture, at.x - 0.5, at.y - 0.5).unwrap()[0],
    ) / 255.0
}

pub fn total_ink(picture: &RgbaImage) -> f32 {
    picture
        .pixels()
        .map(|pixel| 1.0 - f32::from(pixel[0]) / 255.0)
        .sum()
}

/// The mean and the 99.9th percentile of the difference that the eye would see: both pictures are
/// blurred a little, and lightness counts for more than hue. The percentile catches one lost line.
pub fn perceived_difference(a: &RgbaImage, b: &RgbaImage) -> (f32, f32) {
    let [a, b] = [a, b].map(|picture| image::imageops::blur(picture, 0.8));
    let difference = |(a, b): (&image::Rgba<u8>, &image::Rgba<u8>)| {
        let [red, green, blue] =
            [0, 1, 2].map(|part| (f32::from(a[part]) - f32::from(b[part])) / 255.0);
        let lightness = 0.299 * red + 0.587 * green + 0.114 * blue;
        Vec3::new(lightness, 0.4 * (red - lightness), 0.3 * (blue - lightness)).length()
    };
    let mut all: Vec<f32> = a.pixels().zip(b.pixels()).map(difference).collect();
    all.sort_by(f32::total_cmp);
    (
        all.iter().sum::<f32>() / all.len() as f32,
        all[all.len() * 999 / 1000],
    )
}

pub fn looks_the_same(a: &RgbaImage, b: &RgbaImage) -> bool {
    let (mean, worst) = perceived_difference(a, b);
    println!("difference: mean {mean:.4}, 99.9th percentile {worst:.4}");
    mean < 0.004 && worst < 0.06
}
