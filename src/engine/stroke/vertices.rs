//! Converts the samples of a stroke to the vertices that are rendered, with their final width and
//! colour.

use glam::{FloatExt, Vec2};

use super::Pen;
use super::modifiers::ModifierEffect;
use super::sample::{SampledStroke, StrokeSample, taper_shape, wrap_phase};
use crate::engine::coherence::StrokePosition;
use crate::engine::drawing::StrokePoint;
use crate::engine::look::Color;

/// Offsets move a vertex along the stroke's normal, estimated from this many samples on each side.
const NORMAL_RADIUS: isize = 2;

impl Pen {
    /// The usual width of the pen's strokes, in points.
    #[inline]
    pub fn full_width(&self) -> f32 {
        self.brush.width * self.levels.lod.width
    }

    /// About what fraction of that width's ink a line of this `strength` gets at a position.
    #[inline]
    pub fn ink_fraction(&self, position: StrokePosition, strength: f32) -> f32 {
        let brush = &self.brush;
        // A short line may lose its tapers in a crowd, so it is counted without them.
        let longness = (position.length / brush.taper.max(1.0) - 1.0).clamp(0.0, 1.0);
        let taper = 1.0.lerp(taper_shape(taper_fraction(position, brush.taper)), longness)
            * taper_shape(strength);
        let alpha = brush.color.0[3] * brush.alpha * self.levels.lod.alpha.min(1.0);
        taper * alpha * brush.dash * self.short_line_alpha(position.length)
    }

    /// Appends a vertex for each sample of `stroke` to `output`.
    pub(super) fn emit_vertices(&self, stroke: SampledStroke, output: &mut Vec<StrokePoint>) {
        let first = output.len();
        let effects = self.modifier_effects(stroke);
        let no_effect = self.unmodified();
        output.extend(stroke.samples.iter().enumerate().map(|(i, sample)| {
            let effect = effects.get(i).unwrap_or(&no_effect);
            let mut vertex = self.vertex(sample, effect);
            if let Some(next) = stroke.samples.get(i + 1) {
                vertex.phase_step = (next.phase_in - sample.phase_out) as f32;
            }
            let offset = sample.offset + sample.offset_scale * effect.offset;
            if offset != 0.0 {
                vertex.position += offset * stroke.right_normal(i, NORMAL_RADIUS);
                // Move the depth too, so that a stroke on a surface stays in its tangent plane.
                vertex.depth += offset * vertex.tilt;
            }
            vertex.depth = vertex.depth.max(f32::MIN_POSITIVE);
            vertex
        }));
        link_vertices(&mut output[first..], stroke.closed);
    }

    /// The vertex for a sample, without its offset and without what depends on adjacent samples.
    #[inline]
    fn vertex(&self, sample: &StrokeSample, effect: &ModifierEffect) -> StrokePoint {
        let brush = &self.brush;
        let position = sample.stroke_position;
        let mut pressure = sample.pressure;
        if let Some(profile) = &brush.pressure {
            pressure *= profile.at(position.along);
        }
        let respond = |response: f64| (1.0 + (pressure - 1.0) * response as f32).max(0.0);
        let pressure_width = respond(brush.response[0]);
        let pressure_alpha = respond(brush.response[1]);
        let taper = taper_shape(taper_fraction(position, brush.taper));
        let fade = taper_shape(taper_fraction(position, brush.fade));

        let Color([red, green, blue, opacity]) = effect.color;
        let alpha = opacity * brush.alpha * sample.alpha * effect.alpha * pressure_alpha * fade;
        StrokePoint {
            position: sample.screen,
            radius: brush.width / 2.0 * sample.width * effect.width * pressure_width * taper,
            depth: sample.depth,
            tilt: sample.tilt,
            phase: wrap_phase(sample.phase_out),
            color: Color([red, green, blue, alpha]).bytes(),
            medium: self.medium,
            ..bytemuck::Zeroable::zeroed()
        }
    }
}

/// How far a position is through a taper: 0 at the tip, and 1 where the stroke has its full width.
fn taper_fraction(position: StrokePosition, taper_length: f32) -> f32 {
    if taper_length <= 0.0 || position.to_end >= taper_length {
        return 1.0;
    }
    // A line too short for two full tapers, such as a gear's tooth, would be a hairline. Shorten
    // its tapers to the geometric mean of `taper_length` and half its length, so that its width
    // still goes to 0 with its length.
    let fitted_length = if position.length >= 2.0 * taper_length {
        taper_length
    } else {
        (taper_length * position.length / 2.0).sqrt()
    };
    (position.to_end / fitted_length.max(f32::EPSILON)).min(1.0)
}

/// How many segments on each side can overlap a segment of this size in a bend.
fn overlaps_per_side(radius: f32, segment_length: f32) -> u32 {
    /// In points. Below this radius, the overlaps are too small to see.
    const MIN_RADIUS: f32 = 4.0;
    const MAX_COUNT: f32 = 24.0;
    if radius < MIN_RADIUS {
        0
    } else {
        (2.5 * radius / segment_length).ceil().min(MAX_COUNT) as u32
    }
}

/// Joins `vertices` into one stroke: gives each its tangent, and the segment to the next.
fn link_vertices(vertices: &mut [StrokePoint], closed: bool) {
    let last = vertices.len() - 1;
    let mut incoming = None;
    if closed {
        vertices[last] = StrokePoint {
            phase_step: 0.0,
            ..vertices[0]
        };
        let last_segment = vertices[last].position - vertices[last - 1].position;
        incoming = Some(last_segment.normalize_or_zero());
    }
    for i in 0..last {
        let next = vertices[i + 1];
        let vertex = &mut vertices[i];
        let length = next.position.distance(vertex.position);
        let outgoing = if length > 0.0 {
            (next.position - vertex.position) / length
        } else {
            Vec2::ZERO
        };
        let is_visible =
            vertex.radius + next.radius > 0.0 && vertex.color[3].max(next.color[3]) > 0;
        // A count of 0 means that the segment is not drawn.
        vertex.overlap_count = if is_visible {
            1 + overlaps_per_side(vertex.radius, length)
        } else {
            0
        };
        vertex.tangent = match incoming {
            Some(incoming) => (incoming + outgoing).normalize_or_zero(),
            None => Vec2::ZERO,
        };
        incoming = Some(outgoing);
    }
    if closed {
        vertices[last].tangent = vertices[0].tangent;
    }
}
