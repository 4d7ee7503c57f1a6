//! Clips strokes to the parts that leave ink, without the gaps between dashes or hidden hatching.
//!
//! The GPU does this for each pixel, in `stroke.wgsl` and with the depth test. Vector output has to
//! cut the geometry instead.

use glam::{FloatExt, U8Vec4, Vec2, Vec4};

use super::visibility::VisibilityBuffer;
use crate::engine::drawing::{Drawing, Medium, StrokePoint};
use crate::engine::look::Name;

/// The spacing of the depth tests along a mark.
const DEPTH_STEP_POINTS: f32 = 1.0;
const MAX_DEPTH_STEPS_PER_SEGMENT: f32 = 64.0;
/// Dashes with a period no longer than this are drawn as a solid line of the same mean tone.
const MIN_DASH_PERIOD_POINTS: f32 = 1.5;
/// The most that each round end may take from a dash, as a fraction of the dash's length.
const MAX_CAP_FRACTION: f32 = 0.49;
/// A dot is a line whose ends are this far apart on each axis.
const DOT_OFFSET_POINTS: f32 = 0.01;
/// The approximate number of texels from which a texture's mean alpha is estimated.
const TEXTURE_SAMPLES: usize = 97;

/// A vertex of a centre line. Lengths are in points.
#[derive(Clone, Copy)]
pub struct CenterlinePoint {
    pub position: Vec2,
    pub radius: f32,
    /// The value for the depth buffer. It is 0 on an overlay, which is not in the scene.
    pub depth: f32,
    /// With straight alpha.
    pub color: Vec4,
}

/// An unbroken, visible part of a stroke. It has at least two points.
pub struct Centerline<'a> {
    pub medium: &'a Medium,
    pub points: Vec<CenterlinePoint>,
}

impl Centerline<'_> {
    /// The points of a plain stroke that lays down as much pigment as this one.
    ///
    /// A soft edge or a texture lays down less. A solid stroke matches that by being both narrower and
    /// lighter, each by the square root.
    pub fn as_solid_stroke(&self) -> Vec<CenterlinePoint> {
        let coverage = (1.0 - self.medium.softness / 2.0) * mean_texture_alpha(self.medium);
        let scale = coverage.sqrt();
        let mut points = self.points.clone();
        for point in &mut points {
            point.radius *= scale;
            point.color.w *= scale;
        }
        points
    }
}

fn mean_texture_alpha(medium: &Medium) -> f32 {
    let Some(texture) = &medium.texture else {
        return 1.0;
    };
    let texels = texture.picture.pixels();
    // An odd stride does not keep to the same few columns of a power-of-two texture.
    let stride = (texels.len() / TEXTURE_SAMPLES) | 1;
    let samples = texels.step_by(stride);
    let sample_count = samples.len();
    let alpha_sum: f32 = samples.map(|texel| f32::from(texel[3])).sum();
    alpha_sum / 255.0 / sample_count as f32
}

/// All that one brush draws. It has at least one line.
pub struct BrushLayer<'a> {
    pub brush: Name,
    pub lines: Vec<Centerline<'a>>,
}

/// Clips all strokes, and groups them by brush, in the order in which the brushes first draw.
pub fn by_brush<'a>(drawing: &'a Drawing, visibility: &VisibilityBuffer) -> Vec<BrushLayer<'a>> {
    let mut layers: Vec<BrushLayer> = Vec::new();
    let is_stroke_end = |point: &StrokePoint| !point.starts_segment();
    for stroke in drawing.strokes.split_inclusive(is_stroke_end) {
        let medium = drawing.medium(&stroke[0]);
        let lines = inked_runs(stroke, medium, visibility)
            .into_iter()
            .map(|points| Centerline { medium, points });
        match layers.iter_mut().find(|layer| layer.brush == medium.brush) {
            Some(layer) => layer.lines.extend(lines),
            None => layers.push(BrushLayer {
                brush: medium.brush.clone(),
                lines: lines.collect(),
            }),
        }
    }
    layers.retain(|layer| !layer.lines.is_empty());
    layers
}

/// Splits one stroke into its runs of ink.
fn inked_runs(
    stroke: &[StrokePoint],
    medium: &Medium,
    visibility: &VisibilityBuffer,
) -> Vec<Vec<CenterlinePoint>> {
    let mut runs = Vec::new();
    let mut run = Vec::new();
    for [a, b] in stroke.array_windows() {
        let segment = DashedSegment::new(a, b, medium);
        for &[from, to] in segment.cut_fractions().array_windows() {
            let middle = from.midpoint(to);
            if !segment.has_ink_at(middle, visibility) {
                if !run.is_empty() {
                    runs.push(std::mem::take(&mut run));
                }
            } else if let Some(bar) = segment.crossbar_at(middle) {
                // A point of the stroke may cut so short a dash in two, but it gets only one bar.
                if run.is_empty() {
                    run = bar;
                }
            } else {
                if run.is_empty() {
                    run.push(segment.point_at(from));
                }
                run.push(segment.point_at(to));
            }
        }
    }
    if !run.is_empty() {
        runs.push(run);
    }

    if let Some([a, b]) = stroke.first_chunk() {
        runs.extend(DashedSegment::new(a, b, medium).dot_in_cap(0, visibility));
    }
    if let Some([a, b]) = stroke.last_chunk() {
        runs.extend(DashedSegment::new(a, b, medium).dot_in_cap(1, visibility));
    }
    runs
}

/// One segment of a stroke, with its dash pattern. A `fraction` runs from 0 to 1 along it.
struct DashedSegment<'a> {
    ends: [&'a StrokePoint; 2],
    /// The position in the dash pattern at each end, in dash periods.
    phases: [f32; 2],
    /// The part of each period between the centres of a dash's two round ends. `None` if the
    /// segment is drawn solid.
    dash_span: Option<[f32; 2]>,
    /// Half of a dash's length, in points. `f32::MAX` if the segment is drawn solid.
    half_dash_length: f32,
    /// The inked fraction of the period if dashes are too fine to draw, and otherwise 1.
    alpha_scale: f32,
}

impl<'a> DashedSegment<'a> {
    fn new(a: &'a StrokePoint, b: &'a StrokePoint, medium: &Medium) -> Self {
        let phases = [a.phase, a.phase + a.phase_step].map(|phase| phase * medium.dashes);
        let period_points = a.position.distance(b.position) / (phases[1] - phases[0]).abs();
        let solid = Self {
            ends: [a, b],
            phases,
            dash_span: None,
            half_dash_length: f32::MAX,
            alpha_scale: medium.dash,
        };
        let is_dashed = medium.dash < 1.0 && period_points > MIN_DASH_PERIOD_POINTS;
        if !is_dashed {
            return solid;
        }
        let cap = (a.radius.midpoint(b.radius) / period_points).min(MAX_CAP_FRACTION * medium.dash);
        Self {
            dash_span: Some([cap, medium.dash - cap]),
            half_dash_length: medium.dash * period_points / 2.0,
            alpha_scale: 1.0,
            ..solid
        }
    }

    fn point_at(&self, fraction: f32) -> CenterlinePoint {
        let [a, b] = self.ends;
        // `Vec4::from(color.map(f32::from))` can be miscompiled: see `FacePaint::within`.
        let color_of = |end: &StrokePoint| U8Vec4::from(end.color).as_vec4() / 255.0;
        let color = color_of(a).lerp(color_of(b), fraction);
        CenterlinePoint {
            position: a.position.lerp(b.position, fraction),
            radius: a.radius.lerp(b.radius, fraction),
            depth: a.depth.lerp(b.depth, fraction).abs(),
            color: color * Vec4::ONE.with_w(self.alpha_scale),
        }
    }

    /// Whether the point at `fraction` is within a dash, and passes the depth test.
    fn has_ink_at(&self, fraction: f32, visibility: &VisibilityBuffer) -> bool {
        if let Some([dash_start, dash_end]) = self.dash_span {
            let phase = self.phases[0].lerp(self.phases[1], fraction);
            if !(dash_start..=dash_end).contains(&phase.rem_euclid(1.0)) {
                return false;
            }
        }
        let [a, b] = self.ends;
        let surface_depth = visibility.depth_at(a.position.lerp(b.position, fraction));
        a.is_on_top() || a.depth.lerp(b.depth, fraction) >= surface_depth
    }

    /// The dash at `fraction` as a bar across the stroke, if it is shorter than the stroke is wide.
    fn crossbar_at(&self, fraction: f32) -> Option<Vec<CenterlinePoint>> {
        let [a, b] = self.ends;
        let centre = self.point_at(fraction);
        let across = (b.position - a.position).normalize_or_zero().perp();
        let bar_end = |side: f32| CenterlinePoint {
            position: centre.position + side * (centre.radius - self.half_dash_length) * across,
            radius: self.half_dash_length,
            ..centre
        };
        (self.half_dash_length < centre.radius).then(|| vec![bar_end(-1.0), bar_end(1.0)])
    }

    /// The dot where a dash that lies just beyond a stroke's end overlaps the stroke's round cap.
    ///
    /// `end` is 0 for the start of this segment, and 1 for its end.
    fn dot_in_cap(
        &self,
        end: usize,
        visibility: &VisibilityBuffer,
    ) -> Option<Vec<CenterlinePoint>> {
        let [a, b] = self.ends;
        let tip = self.ends[end];

        // The signed distances from the tip to the nearest start and end of a dash, in segments.
        let offsets = self.dash_span?.map(|edge| {
            let phase_offset = (edge - self.phases[end] + 0.5).rem_euclid(1.0) - 0.5;
            phase_offset / (self.phases[1] - self.phases[0])
        });
        let nearest_offset = offsets
            .into_iter()
            .min_by(|a, b| a.abs().total_cmp(&b.abs()))?;
        let to_dash = nearest_offset * (b.position - a.position);

        // The largest circle within both the cap and the dash's round end.
        let cap = self.point_at(end as f32);
        let dot = CenterlinePoint {
            position: cap.position + to_dash / 2.0,
            radius: cap.radius - to_dash.length() / 2.0,
            ..cap
        };

        let has_round_cap = tip.tangent == Vec2::ZERO;
        let is_beyond_tip = to_dash.dot(tip.position - a.position.midpoint(b.position)) > 0.0;
        let is_drawn = has_round_cap
            && is_beyond_tip
            && dot.radius > 0.0
            && cap.radius <= self.half_dash_length
            && (tip.is_on_top() || tip.depth >= visibility.depth_at(cap.position))
            && !self.has_ink_at(end as f32, visibility);
        let dot_end = CenterlinePoint {
            position: dot.position + DOT_OFFSET_POINTS,
            ..dot
        };
        is_drawn.then(|| vec![dot, dot_end])
    }

    /// The sorted fractions at which ink may start or stop: dash edges and depth-test steps.
    fn cut_fractions(&self) -> Vec<f32> {
        let [a, b] = self.ends;
        let [from, to] = self.phases;
        let mut cuts = Vec::new();
        if let Some(dash_span) = self.dash_span {
            let first_period = from.min(to).floor() as i32;
            let last_period = from.max(to).floor() as i32;
            for period in first_period..=last_period {
                for edge in dash_span {
                    let edge_phase = period as f32 + edge;
                    let fraction = (edge_phase - from) / (to - from);
                    if 0.0 < fraction && fraction < 1.0 {
                        cuts.push(fraction);
                    }
                }
            }
        }

        let step_count = if a.is_on_top() {
            1.0
        } else {
            let needed = (a.position.distance(b.position) / DEPTH_STEP_POINTS).ceil();
            needed.clamp(1.0, MAX_DEPTH_STEPS_PER_SEGMENT)
        };
        cuts.extend((0..=step_count as usize).map(|step| step as f32 / step_count));
        cuts.sort_by(f32::total_cmp);
        cuts
    }
}
