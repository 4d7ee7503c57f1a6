//! Decides what a file's blended alpha stands for: an opaque surface, a cut-out, glass or a soft
//! sheet.
//!
//! Formats have one switch for all four, and one material often serves several, as on a car whose
//! body and windows share a texture. So each *island* is judged by the alpha that it shows. An island
//! is a set of faces that are connected both in space and in the texture. A patch whose islands differ
//! is split into patches with the same names.

use std::collections::{BTreeMap, HashMap};

use glam::{Vec2, Vec3};
use image::RgbaImage;

use crate::engine::look::Transparency;
use crate::engine::mesh::{DisjointSets, FacePaint, Geometry};
use crate::engine::scene::Opacity;
use crate::engine::scene::asset::{AlphaMode, ModelAsset, Patch};

/// An alpha under this shows nothing.
const CLEAR_ALPHA: f32 = 0.04;
/// From this alpha on, too little shows through to be worth its lines.
const OPAQUE_ALPHA: f32 = 0.8;
/// A cut-out that has no cutoff of its own is cut at this alpha.
const CUTOFF: f32 = 0.5;
/// Edges are hard if they take up less than this fraction of the area that shows.
const HARD_EDGE_FRACTION: f32 = 0.2;
/// They are hard too if alpha changes by this much from texel to texel. Blades of grass are mostly
/// edge.
const HARD_EDGE_SLOPE: f32 = 0.12;
/// An island fades to nothing if this fraction of it is clear. Glass does not.
const MIN_CLEAR_FRACTION: f32 = 0.02;
/// An island has an opaque core if that is this fraction of the area that shows.
const MIN_OPAQUE_FRACTION: f32 = 0.05;
/// An island's alpha is sampled at about this many points, and at least once on each face.
const SAMPLES_PER_ISLAND: f32 = 256.0;

/// What an island is drawn as.
#[derive(Clone, Copy, PartialEq)]
struct IslandKind {
    transparency: Transparency,
    /// Whether its alpha has hard edges, along which it is cut.
    is_cut: bool,
}

/// Gives every patch whose alpha may show its transparency and its cutoff.
pub fn classify_patches(asset: &mut ModelAsset) {
    let originals = asset.patches.clone();
    if !originals.iter().any(is_undecided) {
        return;
    }
    // For each original patch, the kinds of its islands with the patch that holds each kind.
    let mut splits: Vec<Vec<(IslandKind, usize)>> = vec![Vec::new(); originals.len()];
    for mesh in &mut asset.meshes {
        for geometry in mesh.later_frames.iter_mut().chain([&mut mesh.geometry]) {
            for island in islands(geometry, &originals) {
                let index = island[0].paint.patch as usize;
                let original = &originals[index];
                let kind = AlphaSurvey::new(&island, original).kind(original);
                let known = splits[index].iter().find(|(known, _)| *known == kind);
                let patch = match known {
                    Some(&(_, patch)) => patch,
                    None if splits[index].is_empty() => index,
                    None => {
                        asset.patches.push(Patch::default());
                        asset.patches.len() - 1
                    }
                };
                if known.is_none() {
                    asset.patches[patch] = patch_of_kind(original, kind);
                    splits[index].push((kind, patch));
                }
                for face in island {
                    move_to_patch(geometry, face.index, patch);
                }
            }
        }
    }
}

fn move_to_patch(geometry: &mut Geometry, face: usize, patch: usize) {
    // Without paint, all faces look alike and stay in patch 0.
    if let Some(paint) = geometry.paint.get_mut(face) {
        paint.patch = patch as u32;
    }
}

fn is_undecided(patch: &Patch) -> bool {
    patch.alpha.mode == AlphaMode::Blend || patch.alpha.transmission > 0.0
}

fn patch_of_kind(original: &Patch, kind: IslandKind) -> Patch {
    let mut patch = original.clone();
    let alpha = &mut patch.alpha;
    let material = &mut patch.material;
    material.transparency = kind.transparency;
    material.opacity = match kind.transparency {
        Transparency::Opaque => Opacity::FULL,
        Transparency::Glass => Opacity::of_glass(alpha.factor * (1.0 - alpha.transmission)),
        Transparency::Soft => Opacity::of_sheet(alpha.factor),
    };
    if kind.is_cut {
        let cutoff = CUTOFF * alpha.factor;
        alpha.mode = AlphaMode::Mask { cutoff };
    }
    patch
}

/// The mode for a texture whose file does not say what its alpha channel is for. The channel may
/// hold gloss, or be left all 0, so it only counts if it is plainly a shape.
pub fn mode_of_undeclared_alpha(picture: &RgbaImage) -> AlphaMode {
    let alphas = || picture.pixels().map(|pixel| f32::from(pixel[3]) / 255.0);
    let clear = alphas().filter(|&alpha| alpha < CLEAR_ALPHA).count();
    let opaque = alphas().filter(|&alpha| alpha >= OPAQUE_ALPHA).count();
    let partial = alphas().len() - clear - opaque;
    if partial < clear.min(2 * opaque) {
        AlphaMode::Mask { cutoff: CUTOFF }
    } else {
        AlphaMode::Opaque
    }
}

/// One face of an island.
struct IslandFace {
    index: usize,
    paint: FacePaint,
    area: f32,
}

/// The islands of the faces whose patches are undecided, in the order of their first faces.
fn islands(geometry: &Geometry, patches: &[Patch]) -> Vec<Vec<IslandFace>> {
    let mut faces = Vec::new();
    let mut sets = DisjointSets::new(geometry.corners.len());
    let mut first_face_at_corner = HashMap::new();
    for (index, (corners, paint)) in geometry.painted_faces().enumerate() {
        if !patches.get(paint.patch as usize).is_some_and(is_undecided) {
            continue;
        }
        let positions = corners.map(|vertex| geometry.positions[vertex as usize]);
        for (position, uv) in positions.into_iter().zip(paint.uvs) {
            // Adding zero turns −0 into 0.
            let position_bits = (position + 0.0).to_array().map(f64::to_bits);
            let key = (paint.patch, position_bits, uv.to_array().map(f32::to_bits));
            sets.merge(index, *first_face_at_corner.entry(key).or_insert(index));
        }
        let [a, b, c] = positions;
        let area = ((b - a).cross(c - a).length() as f32).max(f32::MIN_POSITIVE);
        faces.push(IslandFace { index, paint, area });
    }
    let mut by_root: BTreeMap<usize, Vec<IslandFace>> = BTreeMap::new();
    for face in faces {
        by_root.entry(sets.root(face.index)).or_default().push(face);
    }
    by_root.into_values().collect()
}

/// How the alpha of an island's texture and vertices is spread. Each field is an integral over the
/// island, whose area is 1.
#[derive(Default)]
struct AlphaSurvey {
    /// The area that shows nothing.
    clear: f32,
    /// The area that is neither clear nor opaque.
    partial: f32,
    /// The change of alpha from texel to texel, over the partial area.
    slope: f32,
    alpha: f32,
    /// The fraction of the light that the surface stops, with its factor and transmission.
    opacity: f32,
}

impl AlphaSurvey {
    fn new(island: &[IslandFace], patch: &Patch) -> Self {
        let mut survey = Self::default();
        let total_area: f32 = island.iter().map(|face| face.area).sum();
        for face in island {
            let fraction = face.area / total_area;
            let count = ((fraction * SAMPLES_PER_ISLAND) as u32).max(1);
            for index in 0..count {
                let weights = sample_point(face.index as u32 + index);
                survey.add_sample(&face.paint, weights, patch, fraction / count as f32);
            }
        }
        survey
    }

    /// Adds the point with these barycentric `weights`, which stands for an `area`.
    fn add_sample(&mut self, paint: &FacePaint, weights: Vec3, patch: &Patch, area: f32) {
        let uv = paint.uv_at(weights);
        let is_blended = patch.alpha.mode == AlphaMode::Blend;
        let alpha = if is_blended {
            patch.texture_alpha(uv) * paint.alphas().dot(weights)
        } else {
            1.0
        };
        if alpha < CLEAR_ALPHA {
            self.clear += area;
        } else if alpha < OPAQUE_ALPHA {
            self.partial += area;
            self.slope += area * alpha_slope(patch, uv);
        }
        self.alpha += area * alpha;
        self.opacity += area * alpha * patch.alpha.factor * (1.0 - patch.alpha.transmission_at(uv));
    }

    fn has_hard_edges(&self) -> bool {
        let shown = (1.0 - self.clear).max(0.0);
        let has_narrow_edges = self.partial <= HARD_EDGE_FRACTION * shown;
        let has_steep_edges = self.slope >= HARD_EDGE_SLOPE * self.partial;
        // Dirt on glass has steep changes too, but not from clear to opaque.
        let has_full_range =
            self.clear > MIN_CLEAR_FRACTION && shown - self.partial > MIN_OPAQUE_FRACTION * shown;
        has_narrow_edges || (has_steep_edges && has_full_range)
    }

    fn kind(&self, patch: &Patch) -> IslandKind {
        let alpha = &patch.alpha;
        let is_blended = alpha.mode == AlphaMode::Blend;
        let is_cut = is_blended && patch.texture.is_some() && self.has_hard_edges();
        // What is cut away does not make the rest any clearer.
        let opaque_from = OPAQUE_ALPHA * if is_cut { self.alpha } else { 1.0 };
        let fades_out = !is_cut && self.clear > MIN_CLEAR_FRACTION;
        let is_sheet = (fades_out || alpha.factor == 0.0) && alpha.transmission == 0.0;
        let transparency = if is_blended && is_sheet {
            Transparency::Soft
        } else if self.opacity < opaque_from {
            Transparency::Glass
        } else {
            Transparency::Opaque
        };
        IslandKind {
            transparency,
            is_cut,
        }
    }
}

/// The barycentric weights of a point of Roberts's R2 sequence, which covers a triangle evenly.
fn sample_point(index: u32) -> Vec3 {
    const STEP: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];
    let [u, v] = STEP.map(|step| (0.3 + step * f64::from(index)).fract() as f32);
    if u + v <= 1.0 {
        Vec3::new(1.0 - u - v, u, v)
    } else {
        Vec3::new(u + v - 1.0, 1.0 - u, 1.0 - v)
    }
}

/// The largest change of the texture's alpha from `uv` to a neighbouring texel.
fn alpha_slope(patch: &Patch, uv: Vec2) -> f32 {
    let Some(texture) = &patch.texture else {
        return 0.0;
    };
    let texel_size = texture.size().recip();
    let alpha = patch.texture_alpha(uv);
    [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]
        .map(|step| (patch.texture_alpha(uv + step * texel_size) - alpha).abs())
        .into_iter()
        .fold(0.0, f32::max)
}
