//! Structured hatching (Kalnins §5.3.1): the order of drawn strokes, and the strokes between them.

use glam::{Mat3, Vec3, Vec4, Vec4Swizzles};

use super::laid::LaidLevel;
use super::polyline::Polyline;
use super::rows::MOST_HALVINGS;
use super::scatter::compass;
use crate::engine::look::{Hatching, Lay};
use crate::engine::scene::Opening;

/// Strokes come in between so many times.
const DOUBLINGS: u32 = 3;
/// Those are sampled about this many points apart, in the view that the sketch is meant for.
const SAMPLE_STEP: f32 = 6.0;

/// What lies between two neighbouring strokes.
struct Gap {
    place: Vec3,
    along: Vec3,
    across: Vec3,
}

/// The hatching that stands for a sketch which is spread.
pub struct SpreadTone {
    pub opening: Opening,
    pub hatching: Hatching,
    pub up: Vec3,
}

pub struct Structure {
    gaps: Vec<Gap>,
    /// The mean length of the drawn strokes, in radii.
    length: f32,
}

impl Structure {
    /// `drawn` are at least two. Each stroke that is returned has the rank of a row of scripted hatching at
    /// its place in the order. `radius` is the mesh's on screen.
    pub fn new(drawn: Vec<Polyline>, radius: f32) -> (Self, Vec<(Polyline, f32)>) {
        let (drawn, between) = (side_by_side(drawn), 1 << DOUBLINGS);
        let stroke = |index: usize| {
            let rank = (1 << index.trailing_zeros().min(MOST_HALVINGS + DOUBLINGS)) as f32
                / between as f32;
            let (first, share) = (index / between, (index % between) as f32 / between as f32);
            if share == 0.0 {
                return (drawn[first].clone(), rank);
            }
            let steps = (drawn[first].length() * radius / SAMPLE_STEP).clamp(4.0, 256.0) as usize;
            let [a, b] = [first, first + 1].map(|index| drawn[index].resampled(steps));
            (
                Polyline::made_of(a.iter().zip(&b).map(|(a, b)| a.lerp(*b, share)).collect()),
                rank,
            )
        };
        let gap = |pair: &[Polyline]| Gap {
            place: pair[0].middle().midpoint(pair[1].middle()),
            along: pair[0].chord() + pair[1].chord(),
            across: pair[1].middle() - pair[0].middle(),
        };
        let length = drawn.iter().map(Polyline::length).sum::<f32>() / drawn.len() as f32;
        let strokes = (0..=(drawn.len() - 1) * between).map(stroke).collect();
        (
            Self {
                gaps: drawn.windows(2).map(gap).collect(),
                length,
            },
            strokes,
        )
    }

    fn spacings(&self, eye: Vec4) -> impl Iterator<Item = f32> {
        let seen = move |gap: &Gap| {
            gap.along
                .cross(eye.xyz() - eye.w * gap.place)
                .normalize_or_zero()
                .dot(gap.across)
                .abs()
        };
        self.gaps.iter().map(seen)
    }

    /// The mean distance between the drawn strokes as `eye` sees it, in radii.
    pub fn spacing(&self, eye: Vec4) -> f32 {
        self.spacings(eye).sum::<f32>() / self.gaps.len() as f32
    }

    /// Strokes over the whole mesh that have the spacing, the length and the unevenness of `level`'s, and their
    /// angle to `up`. The rest is as in `usual`.
    pub fn spread(&self, level: &LaidLevel, up: Vec3, usual: Hatching) -> SpreadTone {
        let (eye, count) = (level.eye, self.gaps.len() as f32);
        let centre = self.gaps.iter().map(|gap| gap.place).sum::<Vec3>() / count;
        let normal = level
            .rows
            .points
            .iter()
            .map(|point| point.normal)
            .sum::<Vec3>()
            .normalize_or(Vec3::Z);
        let along =
            compass(up, normal).transpose() * self.gaps.iter().map(|gap| gap.along).sum::<Vec3>();
        // The strokes are nearer to the eye than the outline, by which the radius is measured.
        let nearness =
            (eye.xyz().length_squared() - 1.0).max(0.25).sqrt() / eye.xyz().distance(centre);
        let (scale, spacing) = (
            level.radius * if eye.w > 0.0 { nearness } else { 1.0 },
            self.spacing(eye).max(f32::EPSILON),
        );
        let unevenness = self
            .spacings(eye)
            .map(|own| (own / spacing - 1.0).abs())
            .sum::<f32>()
            / count;
        let hatching = Hatching {
            lay: Lay::Curvature,
            angle: along.y.atan2(along.x).to_degrees(),
            layers: 1.0,
            spacing: (spacing * scale).clamp(2.0, 500.0),
            length: (self.length * scale).max(10.0),
            jitter: (0.1 + unevenness).min(1.0),
            ..usual
        };
        SpreadTone {
            opening: Opening {
                apparent_radius: level.radius,
                view_from_mesh: Mat3::IDENTITY * scale,
            },
            hatching,
            up,
        }
    }
}

/// All running one way, and in their order across, however they were drawn.
fn side_by_side(mut lines: Vec<Polyline>) -> Vec<Polyline> {
    let (along, start) = (lines[0].chord().normalize_or_zero(), lines[0].middle());
    lines
        .iter_mut()
        .filter(|line| line.chord().dot(along) < 0.0)
        .for_each(|line| line.points.reverse());
    let offsets = lines
        .iter()
        .map(|line| (line.middle() - start).reject_from_normalized(along));
    let across = offsets
        .max_by(|a, b| a.length().total_cmp(&b.length()))
        .unwrap_or_default();
    let mut keyed: Vec<(f32, Polyline)> = lines
        .into_iter()
        .map(|line| (line.middle().dot(across), line))
        .collect();
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    keyed.into_iter().map(|(_, line)| line).collect()
}
