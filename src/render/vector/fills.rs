//! Basecoats as filled SVG shapes, one for each tone of each patch.
//!
//! Every sample of the visibility buffer is shaded and quantized to a tone. Marching squares then
//! traces the outline of each set of samples that share a colour. Glass and soft sheets are not in that
//! buffer: rays find them, and their shapes are laid over the opaque ones.

use std::cell::RefCell;
use std::collections::BTreeMap;

use contour::ContourBuilder;
use glam::{Affine3A, DVec4, Mat4, U8Vec4, UVec2, Vec2, Vec3, Vec4, uvec2, vec2};
use rayon::prelude::*;

use super::{VisibilityBuffer, svg};
use crate::engine::drawing::media::Coat;
use crate::engine::drawing::{Drawing, Surface};
use crate::engine::look::{Color, Follows, MAX_COATS};
use crate::engine::mesh::{Face, MeshPrimitive};
use crate::engine::scene::asset::{AlphaMode, Patch};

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
/// An alpha that varies over a sheet is quantized to this many steps.
const ALPHA_STEPS: f32 = 12.0;
/// Two hits of a ray are on one layer if their distances differ by at most this factor, which is
/// above their rounding error. A painted shadow thus shows on the floor that it lies on.
const LAYER_REACH: f32 = 1.0001;

/// Identifies the samples that get one colour. The order of the fields is the drawing order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FillKey {
    surface: usize,
    patch: usize,
    /// The quantized tone of each coat.
    tones: [u8; MAX_COATS],
    /// How much of what is behind them they cover, up to 255.
    opacity: u8,
}

/// The samples of each fill.
type FillRegions = BTreeMap<FillKey, Vec<UVec2>>;

/// The basecoats' paths, in a group for each object.
pub fn basecoat_elements(drawing: &Drawing, visibility: &VisibilityBuffer) -> String {
    let shader = SampleShader::new(drawing, visibility);
    let whole_picture = [UVec2::ZERO, visibility.size];
    let opaque = samples_by_fill(whole_picture, |sample| shader.opaque_fill_at(sample));
    let mut groups = region_elements(&opaque, drawing, visibility);

    // The painter's algorithm, as on the GPU.
    let mut translucent: Vec<(usize, &Surface)> = drawing.surfaces.iter().enumerate().collect();
    translucent.retain(|(_, surface)| !surface.posed.materials.are_all_opaque());
    let distance = |surface: &Surface| drawing.eye_setup.head.distance(surface.posed.centre());
    translucent.sort_by(|(_, a), (_, b)| distance(b).total_cmp(&distance(a)));
    for (index, surface) in translucent {
        let fill_at = |sample| shader.translucent_fill_at(index, sample);
        let regions = samples_by_fill(shader.sample_bounds(surface), fill_at);
        groups += &region_elements(&regions, drawing, visibility);
    }
    groups
}

fn region_elements(
    regions: &FillRegions,
    drawing: &Drawing,
    visibility: &VisibilityBuffer,
) -> String {
    let points_per_sample = drawing.eye.extent / visibility.size.as_vec2();
    let paths: Vec<(usize, String)> = regions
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

/// Groups the samples from `first` up to `end` by their fill.
fn samples_by_fill(
    [first, end]: [UVec2; 2],
    fill_at: impl Fn(UVec2) -> Option<FillKey> + Sync,
) -> FillRegions {
    let size = end.saturating_sub(first);
    let shaded: Vec<(FillKey, UVec2)> = (0..size.element_product())
        .into_par_iter()
        .filter_map(|index| {
            let sample = first + uvec2(index % size.x, index / size.x);
            Some((fill_at(sample)?, sample))
        })
        .collect();

    let mut regions = FillRegions::new();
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

    /// The opaque surface and face that a sample shows, and the position there in the scene.
    fn opaque_hit(&self, sample: UVec2) -> Option<(usize, Face, Vec3)> {
        let (depth, hit) = self.visibility.at(sample.as_vec2());
        let (surface_index, face) = hit?;
        let uv = (sample.as_vec2() + 0.5) / self.visibility.size.as_vec2();
        let clip = (uv - 0.5) * vec2(2.0, -2.0);
        let position = self.scene_from_clip.project_point3(clip.extend(depth));
        Some((surface_index as usize, face, position))
    }

    fn opaque_fill_at(&self, sample: UVec2) -> Option<FillKey> {
        let (surface_index, face, position) = self.opaque_hit(sample)?;
        // Of surfaces in one plane, rounding decided which the sample hit.
        let posed = &self.drawing.surfaces[surface_index].posed;
        let in_mesh = self.mesh_from_scene[surface_index].transform_point3(position);
        let decals = self.drawing.decals.on(surface_index, posed);
        match decals.and_then(|decals| decals.top_at(face, in_mesh)) {
            Some(decal) => self.fill_on(decal.object, decal.face, position),
            None => self.fill_on(surface_index, face, position),
        }
    }

    /// The first sample and the end of a box that holds all the samples which may show `surface`.
    fn sample_bounds(&self, surface: &Surface) -> [UVec2; 2] {
        let eye = &self.drawing.eye;
        let size = self.visibility.size;
        let view = eye.object_view(surface.posed.scene_from_mesh);
        let mut low = Vec2::MAX;
        let mut high = Vec2::MIN;
        for &position in surface.posed.mesh.topology.positions.iter() {
            let projected = view.project(position);
            if projected.depth <= 0.0 {
                return [UVec2::ZERO, size];
            }
            low = low.min(projected.screen);
            high = high.max(projected.screen);
        }
        [low, high + 1.0].map(|corner| (corner / eye.extent * size.as_vec2()).as_uvec2().min(size))
    }

    /// The fill of all the glass and soft sheets of one surface that a sample shows. It has the
    /// colour of the nearest, and the opacity of all together.
    fn translucent_fill_at(&self, surface_index: usize, sample: UVec2) -> Option<FillKey> {
        let surface = &self.drawing.surfaces[surface_index];
        let posed = &surface.posed;
        let eye = &self.drawing.eye;
        let screen = (sample.as_vec2() + 0.5) / self.visibility.size.as_vec2() * eye.extent;
        let [start, step] = eye.ray_through(screen);
        let max_t = match self.opaque_hit(sample) {
            Some((.., position)) => (position - start).dot(step) / step.length_squared(),
            None => f32::MAX,
        };

        let origin = self.mesh_from_scene[surface_index].transform_point3(start);
        let direction = self.mesh_from_scene[surface_index].transform_vector3(step);
        let hits = RefCell::new(Vec::new());
        posed
            .mesh
            .any_hit(origin, direction, max_t * LAYER_REACH, |face, t| {
                if !posed.material(face).is_opaque() && posed.is_seen(face, -direction) {
                    hits.borrow_mut().push((face, t));
                }
                false
            });
        let mut hits = hits.into_inner();
        hits.sort_by(|(_, a), (_, b)| a.total_cmp(b));
        // A ray through an edge hits both of its faces.
        hits.dedup_by(|(_, t), (_, nearer_t)| *t <= *nearer_t * LAYER_REACH);

        let mut transmitted = 1.0;
        for &(face, t) in &hits {
            let alpha = alpha_at(surface, face, origin + t * direction);
            let alpha = (alpha * ALPHA_STEPS).round() / ALPHA_STEPS;
            transmitted *= 1.0 - posed.material(face).opacity.at(alpha);
        }
        let &(face, t) = hits.first()?;
        let opacity = (255.0 * (1.0 - transmitted)).round() as u8;
        let fill = self.fill_on(surface_index, face, start + t * step)?;
        (opacity > 0).then_some(FillKey { opacity, ..fill })
    }

    /// The fill of a face at a `position` in the scene, as if it were opaque. Returns `None` if the
    /// face has no basecoat.
    fn fill_on(&self, surface_index: usize, face: Face, position: Vec3) -> Option<FillKey> {
        let surface = &self.drawing.surfaces[surface_index];
        let mesh = &surface.posed.mesh;
        let patch = mesh.patch_at(MeshPrimitive::Face(face))?;
        let coats = &surface.paint(patch).coats;
        if coats.is_empty() {
            return None;
        }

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
            opacity: u8::MAX,
        })
    }
}

/// The alpha of a face's texture and vertices, at a `position` on the mesh.
fn alpha_at(surface: &Surface, face: Face, position: Vec3) -> f32 {
    let mesh = &surface.posed.mesh;
    let Some(paint) = mesh.paint.get(face.0 as usize) else {
        return 1.0;
    };
    let weights = mesh.locate(MeshPrimitive::Face(face), position).weights;
    let patch = surface.patches.get(paint.patch as usize);
    let in_texture = patch.map_or(1.0, |patch| patch.texture_alpha(paint.uv_at(weights)));
    in_texture * paint.alphas().dot(weights)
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
    (color / color.w.max(f32::EPSILON)).with_w(color.w * f32::from(key.opacity) / 255.0)
}

/// The patch's colour multiplied by the mean of its texture, or `None` if it has neither.
fn mean_patch_color(patch: &Patch) -> Option<Vec4> {
    let color = patch.color.map(|Color(color)| Vec4::from(color));
    let Some(texture) = &patch.texture else {
        return color;
    };
    // Texels that do not show are often black, so each counts by its alpha.
    let mut sum = DVec4::ZERO;
    for &image::Rgba(texel) in texture.picture.pixels() {
        let texel = U8Vec4::from(texel).as_dvec4() / 255.0;
        let weight = if patch.alpha.mode == AlphaMode::Opaque {
            1.0
        } else {
            texel.w
        };
        sum += weight * texel.with_w(1.0);
    }
    let mean = (sum / sum.w.max(f64::EPSILON)).as_vec4();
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
