//! Structured hatching (Kalnins §5.3.1): a group of roughly parallel drawn strokes, with more
//! interpolated between them for closer views.

use glam::{Mat3, Vec3, Vec4, Vec4Swizzles};

use super::placed::SketchLevel;
use super::polyline::Polyline;
use crate::engine::look::{Hatching, Lay};
use crate::engine::marks::lod::MAX_HALVINGS;
use crate::engine::marks::sampling::tangent_frame;
use crate::engine::scene::OpeningView;

/// The number of strokes doubles this many times.
const DOUBLINGS: u32 = 3;
/// How many strokes each drawn one becomes.
const STROKES_PER_GAP: usize = 1 << DOUBLINGS;
/// The distance between the points of an interpolated stroke, in the view that the sketch is meant
/// for.
const SAMPLE_STEP_PT: f32 = 6.0;

/// A stroke with the rank that a row of scripted hatching would have in its place.
pub struct RankedStroke {
    pub line: Polyline,
    pub rank: f32,
}

/// The scripted hatching that stands for a structured sketch which is spread over its object.
pub struct SpreadHatching {
    pub opening: OpeningView,
    pub hatching: Hatching,
    /// The mesh's axis to which the strokes keep their angle.
    pub up: Vec3,
}

/// The layout of the drawn strokes, from which their spacing in any view follows.
pub struct StructuredHatching {
    gaps: Vec<StrokeGap>,
    /// The mean length of the drawn strokes, in radii.
    mean_length: f32,
}

/// The space between two neighbouring drawn strokes.
struct StrokeGap {
    center: Vec3,
    /// The sum of the two strokes' chords.
    along: Vec3,
    /// From the middle of one stroke to the middle of the next.
    across: Vec3,
}

impl StrokeGap {
    /// The gap's width at right angles to the strokes and to the line of sight, in radii.
    fn width_seen_from(&self, eye: Vec4) -> f32 {
        let to_eye = eye.xyz() - eye.w * self.center;
        let sideways = self.along.cross(to_eye).normalize_or_zero();
        sideways.dot(self.across).abs()
    }
}

impl StructuredHatching {
    /// Orders `drawn`, which has at least two strokes, and returns them with those in between.
    /// `radius_pt` is the mesh's radius on screen.
    pub fn new(drawn: Vec<Polyline>, radius_pt: f32) -> (Self, Vec<RankedStroke>) {
        let drawn = sort_side_by_side(drawn);
        let strokes = (0..=(drawn.len() - 1) * STROKES_PER_GAP)
            .map(|index| interpolated_stroke(&drawn, index, radius_pt))
            .collect();
        let gaps = drawn.windows(2).map(|pair| StrokeGap {
            center: pair[0].middle().midpoint(pair[1].middle()),
            along: pair[0].chord() + pair[1].chord(),
            across: pair[1].middle() - pair[0].middle(),
        });
        let structure = Self {
            gaps: gaps.collect(),
            mean_length: drawn.iter().map(Polyline::length).sum::<f32>() / drawn.len() as f32,
        };
        (structure, strokes)
    }

    fn mean_over_gaps(&self, measure: impl Fn(&StrokeGap) -> f32) -> f32 {
        self.gaps.iter().map(measure).sum::<f32>() / self.gaps.len() as f32
    }

    /// The mean distance between the drawn strokes as `eye` sees it, in radii.
    pub fn mean_spacing(&self, eye: Vec4) -> f32 {
        self.mean_over_gaps(|gap| gap.width_seen_from(eye))
    }

    /// Hatching for the whole mesh with the spacing, the length and the unevenness of `level`'s
    /// strokes, and their angle to `up`. The other settings come from `defaults`.
    pub fn spread(&self, level: &SketchLevel, up: Vec3, defaults: Hatching) -> SpreadHatching {
        let normals = level.set.vertices.iter().map(|vertex| vertex.normal);
        let mean_normal = normals.sum::<Vec3>().normalize_or(Vec3::Z);
        let along: Vec3 = self.gaps.iter().map(|gap| gap.along).sum();
        let along = tangent_frame(up, mean_normal).transpose() * along;

        let eye = level.eye;
        let points_per_radius = level.radius_pt * self.perspective_scale(eye);
        let spacing = self.mean_spacing(eye).max(f32::EPSILON);
        let unevenness =
            self.mean_over_gaps(|gap| (gap.width_seen_from(eye) / spacing - 1.0).abs());
        SpreadHatching {
            opening: OpeningView {
                apparent_radius: level.radius_pt,
                view_from_mesh: Mat3::IDENTITY * points_per_radius,
            },
            hatching: Hatching {
                lay: Lay::Curvature,
                angle: along.y.atan2(along.x).to_degrees(),
                layers: 1.0,
                spacing: (spacing * points_per_radius).clamp(2.0, 500.0),
                length: (self.mean_length * points_per_radius).max(10.0),
                jitter: (0.1 + unevenness).min(1.0),
                ..defaults
            },
            up,
        }
    }

    /// How much larger the strokes look for being nearer to `eye` than the mesh's outline is, by
    /// which its radius on screen is measured.
    fn perspective_scale(&self, eye: Vec4) -> f32 {
        if eye.w > 0.0 {
            let centers = self.gaps.iter().map(|gap| gap.center);
            let center = centers.sum::<Vec3>() / self.gaps.len() as f32;
            let outline_distance = (eye.xyz().length_squared() - 1.0).max(0.25).sqrt();
            outline_distance / eye.xyz().distance(center)
        } else {
            1.0
        }
    }
}

/// Stroke `index` of the full set, in which every [`STROKES_PER_GAP`]th is a drawn one.
fn interpolated_stroke(drawn: &[Polyline], index: usize, radius_pt: f32) -> RankedStroke {
    let halvings = index.trailing_zeros().min(MAX_HALVINGS + DOUBLINGS);
    let rank = (1 << halvings) as f32 / STROKES_PER_GAP as f32;
    let gap = index / STROKES_PER_GAP;
    let fraction = (index % STROKES_PER_GAP) as f32 / STROKES_PER_GAP as f32;
    let line = if fraction == 0.0 {
        drawn[gap].clone()
    } else {
        let steps = (drawn[gap].length() * radius_pt / SAMPLE_STEP_PT).clamp(4.0, 256.0) as usize;
        let from = drawn[gap].resampled(steps);
        let to = drawn[gap + 1].resampled(steps);
        let points = from.iter().zip(to).map(|(a, b)| a.lerp(b, fraction));
        Polyline::generated(points.collect())
    };
    RankedStroke { line, rank }
}

/// Makes all strokes run one way, and sorts them across that direction, however they were drawn.
fn sort_side_by_side(mut lines: Vec<Polyline>) -> Vec<Polyline> {
    let along = lines[0].chord().normalize_or_zero();
    let origin = lines[0].middle();
    for line in &mut lines {
        if line.chord().dot(along) < 0.0 {
            line.points.reverse();
        }
    }
    let across = lines
        .iter()
        .map(|line| (line.middle() - origin).reject_from_normalized(along))
        .max_by(|a, b| a.length().total_cmp(&b.length()))
        .unwrap_or_default();
    let mut by_offset: Vec<(f32, Polyline)> = lines
        .into_iter()
        .map(|line| (line.middle().dot(across), line))
        .collect();
    by_offset.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    by_offset.into_iter().map(|(_, line)| line).collect()
}
