//! Basecoats as filled SVG shapes, one for each tone of each patch.
//!
//! Every sample of the visibility buffer is shaded and quantized to a tone. Marching squares then
//! traces the outline of each set of samples that share a colour.

use std::collections::BTreeMap;

use contour::ContourBuilder;
use glam::{Affine3A, Mat4, UVec2, Vec2, Vec4, uvec2, vec2};
use rayon::prelude::*;

use super::{VisibilityBuffer, svg};
use crate::engine::drawing::media::Coat;
use crate::engine::drawing::{Drawing, Surface};
use crate::engine::look::{Color, Follows, MAX_COATS};
use crate::engine::mesh::MeshPrimitive;
use crate::engine::scene::asset::Patch;

/// The most tones that a gradient is quantized to.
const MAX_TONES: f32 = 16.0;
/// How far simplification may move an outline, in points. Outlines come from one sample per point.
const TOLERANCE_POINTS: f32 = 0.3;
/// The empty samples around a region, which leave room for the blur that smooths its edge.
const MARGIN_SAMPLES: u32 = 2;
/// The 3×3 binomial blur is the outer product of these weights, divided by 16.
const BLUR_WEIGHTS: [u32; 3] = [1, 2, 1];
/// The blurred coverage at which an outline is traced.
const OUTLINE_COVERAGE: f64 = 0.49;
/// A fill with more alpha than this counts as opaque.
const OPAQUE_ALPHA: f32 = 0.99;

/// Identifies the samples that get one colour. The order of the fields is the drawing order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FillKey {
    surface: usize,
    patch: usize,
    /// The quantized tone of each coat.
    tones: [u8; MAX_COATS],
}

/// The basecoats' paths, in a group for each object.
pub fn basecoat_elements(drawing: &Drawing, visibility: &VisibilityBuffer) -> String {
    let points_per_sample = drawing.eye.extent / visibility.size.as_vec2();
    let paths: Vec<(usize, String)> = samples_by_fill(drawing, visibility)
        .par_iter()
        .filter_map(|(key, samples)| {
            let color = fill_color(&drawing.surfaces[key.surface], key);
            let path = path_element(samples, points_per_sample, color)?;
            Some((key.surface, path))
        })
        .collect();

    let mut groups = String::new();
    for surface_paths in paths.chunk_by(|(a, _), (b, _)| a == b) {
        let (surface, _) = surface_paths[0];
        let content: String = surface_paths.iter().map(|(_, path)| &**path).collect();
        groups += &svg::titled_group(&drawing.surfaces[surface].object, &content);
    }
    groups
}

fn samples_by_fill(
    drawing: &Drawing,
    visibility: &VisibilityBuffer,
) -> BTreeMap<FillKey, Vec<UVec2>> {
    let shader = SampleShader::new(drawing, visibility);
    let width = visibility.size.x;
    let shaded: Vec<(FillKey, UVec2)> = (0..visibility.pixels.len())
        .into_par_iter()
        .filter_map(|index| {
            let sample = uvec2(index as u32 % width, index as u32 / width);
            Some((shader.fill_at(sample)?, sample))
        })
        .collect();

    let mut regions: BTreeMap<FillKey, Vec<UVec2>> = BTreeMap::new();
    for (key, sample) in shaded {
        regions.entry(key).or_default().push(sample);
    }
    regions
}

/// Finds the tones at samples of the visibility buffer, as `surface.wgsl` does for pixels.
struct SampleShader<'a> {
    drawing: &'a Drawing,
    visibility: &'a VisibilityBuffer,
    scene_from_clip: Mat4,
    /// One for each surface.
    mesh_from_scene: Vec<Affine3A>,
}

impl<'a> SampleShader<'a> {
    fn new(drawing: &'a Drawing, visibility: &'a VisibilityBuffer) -> Self {
        Self {
            drawing,
            visibility,
            scene_from_clip: drawing.eye.clip_from_scene.inverse(),
            mesh_from_scene: drawing
                .surfaces
                .iter()
                .map(|surface| surface.posed.scene_from_mesh.inverse())
                .collect(),
        }
    }

    /// Returns `None` if the sample shows no basecoat.
    fn fill_at(&self, sample: UVec2) -> Option<FillKey> {
        let (depth, hit) = self.visibility.at(sample.as_vec2());
        let (surface_index, face) = hit?;
        let surface_index = surface_index as usize;
        let surface = &self.drawing.surfaces[surface_index];
        let mesh = &surface.posed.mesh;
        let patch = mesh.patch_at(MeshPrimitive::Face(face))?;
        let coats = &surface.paint(patch).coats;
        if coats.is_empty() {
            return None;
        }

        let uv = (sample.as_vec2() + 0.5) / self.visibility.size.as_vec2();
        let clip = (uv - 0.5) * vec2(2.0, -2.0);
        let position = self.scene_from_clip.project_point3(clip.extend(depth));
        // The eye is homogeneous: its w is 0 in a parallel projection.
        let eye = self.drawing.eye.centre_of_projection();
        let to_eye = (eye.truncate() - eye.w * position).normalize();

        let mesh_from_scene = &self.mesh_from_scene[surface_index];
        let point = mesh.locate(
            MeshPrimitive::Face(face),
            mesh_from_scene.transform_point3(position),
        );
        let smooth_normal = surface.posed.scene_from_normal() * mesh.normal_at(point);
        let to_eye_in_mesh = mesh_from_scene.transform_vector3(to_eye);
        let facing_sign = mesh.topology.normal(face).dot(to_eye_in_mesh).signum();
        let normal = facing_sign * smooth_normal.normalize_or_zero();

        let mut tones = [0; MAX_COATS];
        for (tone, coat) in tones.iter_mut().zip(coats) {
            let level = if coat.settings.by == Follows::View {
                normal.dot(to_eye).abs()
            } else {
                let brightness = self.drawing.lighting.brightness(position, normal);
                surface.unlit.lift(brightness, mesh, face)
            };
            let count = tone_count(coat);
            *tone = ((level - coat.settings.shift) * count).min(count - 1.0) as u8;
        }
        Some(FillKey {
            surface: surface_index,
            patch,
            tones,
        })
    }
}

fn tone_count(coat: &Coat) -> f32 {
    let colors = &coat.glaze.0;
    if colors.iter().all(|color| *color == colors[0]) {
        1.0
    } else if coat.steps > 0.0 {
        coat.steps.min(MAX_TONES)
    } else {
        MAX_TONES
    }
}

/// Composites the coats at their tones, and returns a colour with straight alpha.
fn fill_color(surface: &Surface, key: &FillKey) -> Vec4 {
    let model_color = surface.patches.get(key.patch).and_then(mean_patch_color);
    let mut color = Vec4::ZERO;
    for (coat, tone) in surface.paint(key.patch).coats.iter().zip(key.tones) {
        // A coat's own steps reach both ends of its glaze. Other tones take the middle of their band.
        let glaze_position = if tone_count(coat) == coat.steps {
            f32::from(tone) / (coat.steps - 1.0)
        } else {
            (f32::from(tone) + 0.5) / tone_count(coat)
        };
        let pigment = coat.pigment(glaze_position, model_color);
        color = pigment + color * (1.0 - pigment.w);
    }
    (color / color.w.max(f32::EPSILON)).with_w(color.w)
}

/// The patch's colour multiplied by the mean of its texture, or `None` if it has neither.
fn mean_patch_color(patch: &Patch) -> Option<Vec4> {
    let color = patch.color.map(|Color(color)| Vec4::from(color));
    let Some(texture) = &patch.texture else {
        return color;
    };
    let image::Rgba(mean) = image::imageops::thumbnail(&*texture.picture, 1, 1)[(0, 0)];
    let mean = Vec4::from(mean.map(f32::from)) / 255.0;
    Some(color.map_or(mean, |color| color * mean))
}

/// The `<path>` that covers `samples`, or `None` if it would be invisible.
fn path_element(samples: &[UVec2], points_per_sample: Vec2, color: Vec4) -> Option<String> {
    let data = trace_outline(samples, points_per_sample);
    let is_visible = !data.is_empty() && color.w > 0.0;
    if !is_visible {
        return None;
    }
    // Where two shapes abut, the page would show through their anti-aliased edges without a stroke.
    let seam_stroke = if color.w > OPAQUE_ALPHA {
        let stroke = svg::color_attributes("stroke", color);
        format!(" {stroke} stroke-width=\"0.8\"")
    } else {
        String::new()
    };
    let fill = svg::color_attributes("fill", color);
    Some(format!(
        "<path d=\"{data}\" fill-rule=\"evenodd\" {fill}{seam_stroke}/>\n"
    ))
}

/// The path data of the closed curves around `samples`.
fn trace_outline(samples: &[UVec2], points_per_sample: Vec2) -> String {
    let low = samples.iter().copied().fold(UVec2::MAX, UVec2::min);
    let high = samples.iter().copied().fold(UVec2::ZERO, UVec2::max);
    let grid_size = high - low + 1 + 2 * MARGIN_SAMPLES;

    let mut coverage = vec![0.0; grid_size.element_product() as usize];
    for &sample in samples {
        let top_left = sample - low + MARGIN_SAMPLES - 1;
        for (y, weight_y) in (top_left.y..).zip(BLUR_WEIGHTS) {
            for (x, weight_x) in (top_left.x..).zip(BLUR_WEIGHTS) {
                coverage[(y * grid_size.x + x) as usize] += f64::from(weight_x * weight_y) / 16.0;
            }
        }
    }

    let isolines = ContourBuilder::new(grid_size.x as usize, grid_size.y as usize, true)
        .lines(&coverage, &[OUTLINE_COVERAGE])
        .expect("there is a value for each sample");
    let mut rings = Vec::new();
    for ring in isolines.iter().flat_map(|isoline| &isoline.geometry().0) {
        let points: Vec<Vec2> = ring
            .coords()
            .map(|coord| vec2(coord.x as f32, coord.y as f32))
            .map(|in_grid| (in_grid + low.as_vec2() - MARGIN_SAMPLES as f32) * points_per_sample)
            .collect();
        rings.push(svg::path_data(&points, TOLERANCE_POINTS) + " Z");
    }
    rings.join(" ")
}
