//! Basecoats as filled shapes, one for each tone and each colour of each patch.
//!
//! Every sample of the visibility buffer is shaded and quantized to a tone. Marching squares then
//! traces the outline of each set of samples that share a colour. Glass and soft sheets are not in that
//! buffer: rays find them, and their shapes are laid over the opaque ones.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use contour::ContourBuilder;
use glam::{Affine3A, UVec2, Vec2, Vec3, Vec4, uvec2, vec2};
use rayon::prelude::*;

use super::document::{VectorGroup, VectorPath, VectorPen};
use super::fill_colors::{self, OwnColor};
use super::visibility::VisibilityBuffer;
use crate::base::polyline::simplify;
use crate::engine::drawing::media::Coat;
use crate::engine::drawing::{Drawing, Surface};
use crate::engine::look::{Follows, MAX_COATS};
use crate::engine::mesh::{Face, MeshPrimitive};

/// The most tones that a gradient is quantized to.
const MAX_TONES: f32 = 16.0;
/// How far simplification may move an outline, in samples.
const TOLERANCE_SAMPLES: f32 = 0.3;
/// The width of the line around an opaque shape, in samples. Without it, the page would show through the
/// anti-aliased edges of two shapes that abut.
const SEAM_WIDTH_SAMPLES: f32 = 0.8;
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
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct FillKey {
    surface: usize,
    patch: usize,
    /// The quantized tone of each coat.
    tones: [u8; MAX_COATS],
    /// How much of what is behind them they cover, up to 255.
    opacity: u8,
    /// The model's colour here, if that varies over the patch and shows.
    own_color: Option<OwnColor>,
}

/// Adjacent samples in one row.
#[derive(Clone)]
struct SampleRun {
    row: u32,
    columns: Range<u32>,
}

/// The samples of each fill.
type FillRegions = BTreeMap<FillKey, Vec<SampleRun>>;

/// The basecoats' paths, in a group for each object.
pub fn basecoat_groups(drawing: &Drawing, visibility: &VisibilityBuffer) -> Vec<VectorGroup> {
    let shader = SampleShader::new(drawing, visibility);
    let whole_picture = [UVec2::ZERO, visibility.raster.size];
    let opaque = samples_by_fill(whole_picture, |sample| shader.opaque_fill_at(sample));
    let mut groups = region_groups(with_few_colors(opaque), drawing, visibility);

    // The painter's algorithm, as on the GPU.
    let mut translucent: Vec<(usize, &Surface)> = drawing.surfaces.iter().enumerate().collect();
    translucent.retain(|(_, surface)| !surface.posed.materials.are_all_opaque());
    let distance = |surface: &Surface| drawing.eye_setup.head.distance(surface.posed.centre());
    translucent.sort_by(|(_, a), (_, b)| distance(b).total_cmp(&distance(a)));
    for (index, surface) in translucent {
        let fill_at = |sample| shader.translucent_fill_at(index, sample);
        let regions = samples_by_fill(shader.sample_bounds(surface), fill_at);
        groups.extend(region_groups(regions, drawing, visibility));
    }
    groups
}

fn sample_count(runs: &[SampleRun]) -> usize {
    runs.iter().map(|run| run.columns.len()).sum()
}

/// Merges the regions whose colours are alike, so that each patch has a small palette.
fn with_few_colors(regions: FillRegions) -> FillRegions {
    let mut histograms: BTreeMap<(usize, usize), BTreeMap<OwnColor, usize>> = BTreeMap::new();
    for (key, runs) in &regions {
        if let Some(color) = key.own_color {
            let histogram = histograms.entry((key.surface, key.patch)).or_default();
            *histogram.entry(color).or_default() += sample_count(runs);
        }
    }
    let palettes: BTreeMap<_, _> = histograms
        .into_par_iter()
        .map(|(patch, histogram)| (patch, fill_colors::palette(&histogram)))
        .collect();

    let mut merged = FillRegions::new();
    for (mut key, runs) in regions {
        if let Some(color) = &mut key.own_color {
            *color = color.nearest_in(&palettes[&(key.surface, key.patch)]);
        }
        merged.entry(key).or_default().extend(runs);
    }
    merged
}

/// The paths of `regions`, in a group for each object.
fn region_groups(
    regions: FillRegions,
    drawing: &Drawing,
    visibility: &VisibilityBuffer,
) -> Vec<VectorGroup> {
    let regions: Vec<(FillKey, Vec<SampleRun>)> = regions.into_iter().collect();
    let group_of = |regions: &[(FillKey, Vec<SampleRun>)]| {
        let (first, _) = regions[0];
        let surface = &drawing.surfaces[first.surface];
        let patches = regions.chunk_by(|(a, _), (b, _)| a.patch == b.patch);
        let paths = patches.flat_map(|regions| patch_paths(regions, surface, visibility));
        VectorGroup {
            title: Some(surface.object.clone()),
            paths: paths.collect(),
        }
    };
    let by_surface = regions.par_chunk_by(|(a, _), (b, _)| a.surface == b.surface);
    by_surface
        .map(group_of)
        .filter(|group| !group.paths.is_empty())
        .collect()
}

/// The paths of the regions of one patch.
fn patch_paths(
    regions: &[(FillKey, Vec<SampleRun>)],
    surface: &Surface,
    visibility: &VisibilityBuffer,
) -> Vec<VectorPath> {
    let mut paths = Vec::new();
    // Specks of a texture are too small to trace. The commonest colour lies under all, and shows there.
    let commonest = regions.iter().max_by_key(|(_, runs)| sample_count(runs));
    if let Some((key, _)) = commonest
        && regions
            .iter()
            .any(|(other, _)| other.own_color != key.own_color)
        && regions
            .iter()
            .all(|(key, _)| fill_color(surface, key).w > OPAQUE_ALPHA)
    {
        let all: Vec<SampleRun> = regions.iter().flat_map(|(_, runs)| runs.clone()).collect();
        paths.extend(fill_path(&all, visibility, fill_color(surface, key)));
    }
    let of_region = |(key, runs): &(FillKey, Vec<SampleRun>)| {
        fill_path(runs, visibility, fill_color(surface, key))
    };
    paths.par_extend(regions.par_iter().filter_map(of_region));
    paths
}

/// Groups the samples from `first` up to `end` by their fill.
fn samples_by_fill(
    [first, end]: [UVec2; 2],
    fill_at: impl Fn(UVec2) -> Option<FillKey> + Sync,
) -> FillRegions {
    let runs_in_row = |row: u32| {
        let mut runs: Vec<(FillKey, SampleRun)> = Vec::new();
        for column in first.x..end.x {
            let Some(key) = fill_at(uvec2(column, row)) else {
                continue;
            };
            match runs.last_mut() {
                Some((last_key, run)) if *last_key == key && run.columns.end == column => {
                    run.columns.end += 1
                }
                _ => runs.push((
                    key,
                    SampleRun {
                        row,
                        columns: column..column + 1,
                    },
                )),
            }
        }
        runs
    };
    let rows: Vec<_> = (first.y..end.y).into_par_iter().map(runs_in_row).collect();

    let mut regions = FillRegions::new();
    for (key, run) in rows.into_iter().flatten() {
        regions.entry(key).or_default().push(run);
    }
    regions
}

/// Finds the tones at samples of the visibility buffer, as `surface.wgsl` does for pixels.
struct SampleShader<'a> {
    drawing: &'a Drawing,
    visibility: &'a VisibilityBuffer,
    /// One for each surface.
    mesh_from_scene: Vec<Affine3A>,
}

impl<'a> SampleShader<'a> {
    fn new(drawing: &'a Drawing, visibility: &'a VisibilityBuffer) -> Self {
        Self {
            drawing,
            visibility,
            mesh_from_scene: drawing
                .surfaces
                .iter()
                .map(|surface| surface.posed.scene_from_mesh.inverse())
                .collect(),
        }
    }

    /// The opaque surface and face that a sample shows, and the position there in the scene.
    fn opaque_hit(&self, sample: UVec2) -> Option<(usize, Face, Vec3)> {
        let (depth, hit) = self.visibility.raster.at(sample.as_vec2());
        let (surface_index, face) = hit?;
        let position = self
            .drawing
            .eye
            .unproject(self.visibility.position_of(sample), depth);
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
        let size = self.visibility.raster.size;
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
        let [start, step] = self
            .drawing
            .eye
            .ray_through(self.visibility.position_of(sample));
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
        (opacity > 0).then_some(FillKey {
            opacity,
            own_color: None,
            ..fill
        })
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

        let normal = self.drawing.seen_normal(surface, face, position);

        let mut tones = [0; MAX_COATS];
        for (tone, coat) in tones.iter_mut().zip(coats) {
            let level = if coat.settings.by == Follows::View {
                normal.dot(self.drawing.direction_to_eye(position)).abs()
            } else {
                let brightness = self.drawing.lighting.brightness(position, normal);
                surface.unlit.lift(brightness, mesh, face)
            };
            let count = tone_count(coat);
            *tone = ((level - coat.settings.shift) * count).min(count - 1.0) as u8;
        }
        let in_mesh = self.mesh_from_scene[surface_index].transform_point3(position);
        let is_tinted = coats.iter().any(|coat| coat.tint > 0.0);
        Some(FillKey {
            own_color: if is_tinted {
                OwnColor::at(surface, face, in_mesh)
            } else {
                None
            },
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
    let model_color = match key.own_color {
        Some(color) => Some(color.to_vec3().extend(1.0)),
        None => surface
            .patches
            .get(key.patch)
            .and_then(fill_colors::mean_color),
    };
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

/// The path that covers `runs`, or `None` if it would be invisible.
fn fill_path(runs: &[SampleRun], visibility: &VisibilityBuffer, color: Vec4) -> Option<VectorPath> {
    let mut rings = trace_outline(runs);
    if rings.is_empty() || color.w <= 0.0 {
        return None;
    }
    for point in rings.iter_mut().flatten() {
        *point *= visibility.points_per_sample;
    }
    let width = SEAM_WIDTH_SAMPLES * visibility.points_per_sample.y;
    Some(VectorPath {
        is_even_odd: true,
        pen: (color.w > OPAQUE_ALPHA).then_some(VectorPen { color, width }),
        ..VectorPath::filled(rings, color)
    })
}

/// The closed curves around `runs`, in samples.
fn trace_outline(runs: &[SampleRun]) -> Vec<Vec<Vec2>> {
    let samples = || {
        runs.iter()
            .flat_map(|run| run.columns.clone().map(|column| uvec2(column, run.row)))
    };
    let low = samples().fold(UVec2::MAX, UVec2::min);
    let high = samples().fold(UVec2::ZERO, UVec2::max);
    let grid_size = high - low + 1 + 2 * MARGIN_SAMPLES;

    let mut coverage = vec![0.0; grid_size.element_product() as usize];
    for sample in samples() {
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
            .map(|in_grid| in_grid + low.as_vec2() - MARGIN_SAMPLES as f32)
            .collect();
        rings.push(simplify(&points, TOLERANCE_SAMPLES));
    }
    rings
}
