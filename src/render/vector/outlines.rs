//! A stroke as SVG elements: its outline, or a plain line where its width is even.

use std::f32::consts::PI;

use glam::{FloatExt, Vec2, Vec4};

use super::spines::{Bead, Spine};
use super::{TOLERANCE, painted, path_through};
use crate::engine::drawing::Medium;

/// A stroke is cut where its colour has changed by this much.
const COLOR_STEP: f32 = 0.05;
/// In radians.
const ARC_STEP: f32 = 0.3;
/// The pigment of a texture is sampled at about this many places.
const TEXTURE_SAMPLES: usize = 97;

pub fn elements(Spine { medium, beads }: &Spine) -> String {
    let mut beads = beads.clone();
    // A soft edge or a texture thins the pigment, and the same amount at full strength makes a narrower stroke.
    let coverage = ((1.0 - medium.softness / 2.0) * mean_pigment(medium)).sqrt();
    beads.iter_mut().for_each(|bead| {
        (bead.radius, bead.color.w) = (bead.radius * coverage, bead.color.w * coverage)
    });
    let (mut svg, mut first) = (String::new(), 0);
    while first + 1 < beads.len() {
        let differs = |bead: &Bead| !bead.color.abs_diff_eq(beads[first].color, COLOR_STEP);
        let last = beads[first + 1..]
            .iter()
            .position(differs)
            .map_or(beads.len() - 1, |index| first + 1 + index);
        svg += &element(&beads, first, last);
        first = last;
    }
    svg
}

fn mean_pigment(medium: &Medium) -> f32 {
    medium.texture.as_ref().map_or(1.0, |texture| {
        let samples = texture
            .picture
            .pixels()
            .step_by((texture.picture.pixels().len() / TEXTURE_SAMPLES) | 1);
        samples
            .clone()
            .map(|pixel| f32::from(pixel[3]))
            .sum::<f32>()
            / 255.0
            / samples.len() as f32
    })
}

/// The part from bead `first` to bead `last`. Only the ends of an open stroke are round.
fn element(beads: &[Bead], first: usize, last: usize) -> String {
    let (part, end) = (&beads[first..=last], beads.len() - 1);
    let color = part.iter().map(|bead| bead.color).sum::<Vec4>() / part.len() as f32;
    if part.len() == beads.len()
        && part
            .iter()
            .all(|bead| (bead.radius - part[0].radius).abs() < TOLERANCE / 2.0)
    {
        let data = path_through(
            &part.iter().map(|bead| bead.position).collect::<Vec<_>>(),
            TOLERANCE,
        );
        return format!(
            "<path d=\"{data}\" fill=\"none\" {} stroke-width=\"{:.2}\"/>\n",
            painted("stroke", color),
            2.0 * part[0].radius
        );
    }
    let heading =
        |index: usize| (beads[index + 1].position - beads[index].position).normalize_or(Vec2::X);
    let is_closed = end > 1 && beads[0].position == beads[end].position;
    let headings = |index: usize| {
        if is_closed {
            [(index + end - 1) % end, index % end]
        } else {
            [index.saturating_sub(1), index.min(end - 1)]
        }
        .map(heading)
    };
    let mut outline = Vec::new();
    (first..=last).for_each(|index| join(&beads[index], headings(index), &mut outline));
    if last == end && !is_closed {
        arc(&beads[end], heading(end - 1).perp(), -PI, &mut outline);
    }
    for index in (first..=last).rev() {
        let [before, after] = headings(index);
        join(&beads[index], [-after, -before], &mut outline);
    }
    if first == 0 && !is_closed {
        arc(&beads[0], -heading(0).perp(), -PI, &mut outline);
    }
    format!(
        "<path d=\"{} Z\" {}/>\n",
        path_through(&outline, TOLERANCE),
        painted("fill", color)
    )
}

/// The right side of the stroke at one bead. Inside a sharp turn it goes by the spine, so that no hole opens.
fn join(bead: &Bead, [before, after]: [Vec2; 2], outline: &mut Vec<Vec2>) {
    match before.angle_to(after) {
        turn if turn.abs() < ARC_STEP => {
            outline.push(bead.position + bead.radius * (before + after).normalize().perp())
        }
        turn if turn < 0.0 => arc(bead, before.perp(), turn, outline),
        _ => outline.extend(
            [before.perp(), Vec2::ZERO, after.perp()]
                .map(|side| bead.position + bead.radius * side),
        ),
    }
}

fn arc(bead: &Bead, from: Vec2, angle: f32, outline: &mut Vec<Vec2>) {
    let steps = (angle.abs() / ARC_STEP).ceil();
    let side = |step: usize| Vec2::from_angle(0.0.lerp(angle, step as f32 / steps)).rotate(from);
    outline.extend((0..=steps as usize).map(|step| bead.position + bead.radius * side(step)));
}
