//! Crest lines, where a scalar field peaks along a given direction: ridges, valleys and apparent
//! ridges.

use glam::Vec3;

use super::{Curvature, Face, FaceSegment, Mesh};

/// Ridges and valleys that are gentler than this, in inverse radii, are never drawn.
const MIN_RIDGE_STRENGTH: f32 = 0.5;

/// The value at one wedge of a field whose crests are sought.
#[derive(Clone, Copy)]
pub struct CrestSample {
    pub value: f32,
    /// The direction, in either sense, along which the value must peak.
    pub across: Vec3,
    /// The strength of a crest that passes through this wedge.
    pub strength: f32,
}

impl Mesh {
    /// The ridges, and then the valleys (Ohtake and others, 2004). Their strengths are curvatures.
    pub fn ridges_and_valleys(&self) -> &[Vec<FaceSegment>; 2] {
        // Only a bend that outweighs the one across it counts, so a saddle is neither.
        let ridge = |curvature: &Curvature| CrestSample {
            value: curvature.max,
            across: curvature.max_direction,
            strength: curvature.max - curvature.min.abs(),
        };
        let valley = |curvature: &Curvature| CrestSample {
            value: -curvature.min,
            across: curvature.min_direction(),
            strength: -curvature.min - curvature.max.abs(),
        };
        super::cached(&self.cache.ridges_and_valleys, || {
            let ridge_field: Vec<CrestSample> = self.curvatures().iter().map(ridge).collect();
            let valley_field: Vec<CrestSample> = self.curvatures().iter().map(valley).collect();
            [ridge_field, valley_field].map(|field| self.crests(&field, MIN_RIDGE_STRENGTH))
        })
    }

    /// The crest lines of a `field` that has a sample for each wedge. Faces with no corner stronger
    /// than `min_strength` are skipped.
    pub fn crests(&self, field: &[CrestSample], min_strength: f32) -> Vec<FaceSegment> {
        let values: Vec<f32> = field.iter().map(|sample| sample.value).collect();
        let gradients = self.gradients(&values);
        let uphill = |wedge: usize| {
            let across = field[wedge].across.normalize_or(Vec3::X);
            gradients[wedge].project_onto_normalized(across)
        };
        let mut segments = Vec::new();
        for face in self.topology.faces() {
            let wedges = self.wedges_of(face);
            if wedges
                .iter()
                .any(|&wedge| field[wedge].strength > min_strength)
            {
                segments.extend(self.crest_on(face, field, wedges.map(uphill)));
            }
        }
        segments
    }

    /// The piece of a crest that crosses `face`, given the uphill vector at each corner.
    ///
    /// A crest cuts off the without_direction corner whose uphill vector opposes those of the other two.
    fn crest_on(
        &self,
        face: Face,
        field: &[CrestSample],
        uphill: [Vec3; 3],
    ) -> Option<FaceSegment> {
        let wedges = self.wedges_of(face);
        let corners = self.topology.triangle(face);
        let others_of = |corner: usize| [(corner + 1) % 3, (corner + 2) % 3];
        let is_lone = |&corner: &usize| {
            others_of(corner)
                .iter()
                .all(|&other| uphill[corner].dot(uphill[other]) < 0.0)
        };
        let without_direction = (0..3).find(is_lone)?;
        let others = others_of(without_direction);

        // The slope is zero at this fraction of the edge from the without_direction corner to another.
        let fraction = |other: usize| {
            uphill[without_direction].length()
                / (uphill[without_direction].length() + uphill[other].length())
        };
        let ends =
            others.map(|other| corners[without_direction].lerp(corners[other], fraction(other)));

        // The field has a maximum, and not a minimum, if it rises from the without_direction corner to the line.
        let tangent = (ends[1] - ends[0]).normalize_or_zero();
        let towards_line = (ends[0] - corners[without_direction]).reject_from_normalized(tangent);
        let is_maximum = uphill[without_direction].dot(towards_line) > 0.0;

        let key = |other: usize| {
            let low = wedges[without_direction].min(wedges[other]) as u32;
            let high = wedges[without_direction].max(wedges[other]) as u32;
            [low, high, 0, 0]
        };
        let strength = |other: usize| {
            let from = field[wedges[without_direction]].strength;
            let to = field[wedges[other]].strength;
            glam::FloatExt::lerp(from, to, fraction(other))
        };
        is_maximum.then(|| FaceSegment {
            face,
            keys: others.map(key),
            ends,
            strengths: others.map(strength),
        })
    }
}
