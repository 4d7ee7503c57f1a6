//! Finds the edges of a mesh that have one colour on one side, and another on the other.

use glam::{Vec2, Vec3};

use super::contrast::{self, MIN_CONTRAST};
use super::{ColorEdgeLink, ColorEdgeSeat, ColorSegment, PaintedMesh, contacts};
use crate::engine::mesh::HalfEdge;

/// A texture is read at both of these distances inside a face, in texels, and the lesser step
/// counts. The first may hit the rim of an island, and the second a line that crosses the edge.
const INSETS: [f32; 2] = [0.6, 2.0];
const TEXELS_PER_SAMPLE: f32 = 2.0;
const MAX_SAMPLES: usize = 64;
/// Bounds the work at an edge where very many faces meet.
const MAX_FAN: usize = 8;
/// Neighbouring samples share a segment if their contrasts differ by less than this factor.
const MAX_CONTRAST_RATIO: f32 = 1.4;

pub fn find(painted: PaintedMesh) -> Vec<ColorSegment> {
    let topology = &painted.mesh.topology;
    let mut segments = Vec::new();
    for edge in topology.edges() {
        let fan = topology.non_manifold_fan(edge);
        if topology.lower_half(edge) != edge || fan.first().is_some_and(|&first| first != edge) {
            continue;
        }
        let mut contrasts = Vec::new();
        if !painted.is_seamless(edge) {
            let twin = topology.twin(edge);
            for &other in twin.iter().chain(fan.iter().skip(1).take(MAX_FAN)) {
                let across = contrasts_across(painted, edge, other);
                if highest(&across) > highest(&contrasts) {
                    contrasts = across;
                }
            }
        }
        let resting = contacts::resting_contrast(painted, edge);
        if resting > highest(&contrasts) {
            contrasts = vec![resting];
        }
        add_runs(painted, edge, &contrasts, &mut segments);
    }
    segments
}

fn highest(values: &[f32]) -> f32 {
    values.iter().copied().fold(0.0, f32::max)
}

/// Adds a segment for each run of like `contrasts`, which are spread evenly along `edge`.
fn add_runs(
    painted: PaintedMesh,
    edge: HalfEdge,
    contrasts: &[f32],
    segments: &mut Vec<ColorSegment>,
) {
    let [start, end] = [edge, edge.next()].map(|corner| painted.mesh.topology.start(corner));
    let mut first = 0;
    for run in contrasts.chunk_by(|a, b| a.max(*b) <= MAX_CONTRAST_RATIO * a.min(*b)) {
        let fractions = [first, first + run.len()].map(|it| it as f32 / contrasts.len() as f32);
        first += run.len();
        let link = ColorEdgeLink {
            face: edge.face(),
            seat: ColorEdgeSeat::Edge(edge),
            contrast: run.iter().sum::<f32>() / run.len() as f32,
        };
        if link.contrast >= MIN_CONTRAST {
            let ends = fractions.map(|fraction| start * (1.0 - fraction) + end * fraction);
            segments.push(ColorSegment::exact(link, ends));
        }
    }
}

/// The contrasts between the faces of two half edges on one edge, at even steps along the first.
fn contrasts_across(painted: PaintedMesh, edge: HalfEdge, other: HalfEdge) -> Vec<f32> {
    let topology = &painted.mesh.topology;
    let sides = [edge, other].map(|side| EdgeSide::new(painted, side));
    let texels = sides[0].texel_length.max(sides[1].texel_length);
    let count = ((texels / TEXELS_PER_SAMPLE) as usize).clamp(1, MAX_SAMPLES);
    let is_reversed = topology.vertex(edge) != topology.vertex(other);

    let mut contrasts = vec![f32::MAX; count];
    for inset in INSETS {
        let colors = sides[0].colors(count, inset);
        let mut other_colors = sides[1].colors(count, inset);
        if is_reversed {
            other_colors.reverse();
        }
        let grain = grain(&colors) + grain(&other_colors);
        for ((contrast, own), other) in contrasts.iter_mut().zip(colors).zip(other_colors) {
            *contrast = contrast.min((own.distance(other) - grain).max(0.0));
        }
    }
    // A median of three drops the lone samples at which two islands are out of register.
    let mut filtered = contrasts.clone();
    for (i, &window) in contrasts.array_windows::<3>().enumerate() {
        filtered[i + 1] = contrast::quantile(&mut { window }, 0.5);
    }
    filtered
}

/// The usual step between neighbouring colours. A few samples say nothing of that.
fn grain(colors: &[Vec3]) -> f32 {
    const MIN_SAMPLES: usize = 4;
    if colors.len() < MIN_SAMPLES {
        return 0.0;
    }
    let mut steps: Vec<f32> = colors
        .array_windows()
        .map(|[a, b]| a.distance(*b))
        .collect();
    contrast::quantile(&mut steps, 0.5)
}

/// The face on one side of an edge.
struct EdgeSide<'a> {
    painted: PaintedMesh<'a>,
    edge: HalfEdge,
    /// The edge's length in texels.
    texel_length: f32,
    /// The change in texture coordinates for a step of one texel into the face.
    inward: Vec2,
    /// The deepest inset that stays well inside the face, in texels.
    max_inset: f32,
}

impl<'a> EdgeSide<'a> {
    fn new(painted: PaintedMesh<'a>, edge: HalfEdge) -> Self {
        let size = painted
            .texture(edge.face())
            .map_or(Vec2::ZERO, |it| it.size());
        let uvs = painted.paint(edge.face()).uvs;
        let [start, end, apex] = [0, 1, 2].map(|i| uvs[(edge.index() + i) % 3] * size);
        let normal = (end - start).normalize_or_zero().perp();
        let height = normal.dot(apex - start);
        Self {
            painted,
            edge,
            texel_length: start.distance(end),
            inward: height.signum() * normal / size.max(Vec2::ONE),
            max_inset: height.abs() / 3.0,
        }
    }

    fn colors(&self, count: usize, inset: f32) -> Vec<Vec3> {
        let [start, end] = [self.edge, self.edge.next()].map(|it| Vec3::AXES[it.index() % 3]);
        let uv_shift = self.inward * inset.min(self.max_inset);
        let color = |sample: usize| {
            let weights = start.lerp(end, (sample as f32 + 0.5) / count as f32);
            self.painted.color(self.edge.face(), weights, uv_shift)
        };
        (0..count).map(color).collect()
    }
}
