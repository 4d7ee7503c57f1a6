//! Where a field is at its highest across a given direction: ridges, valleys and apparent ridges.

use glam::Vec3;

use super::{Cut, Face, Mesh};

/// Gentler ridges and valleys than this, in inverse radii, are never drawn.
const FAINTEST: f32 = 0.5;

impl Mesh {
    /// Ridges and then valleys (Ohtake and others, 2004). The strengths are curvatures.
    pub fn ridges_and_valleys(&self) -> &[Vec<Cut>; 2] {
        super::cached(&self.ridges_and_valleys, || {
            // Only a bend that outweighs the one across it counts, so a saddle is neither.
            let lead = |first: f32, second: f32| first - second.abs();
            let all = self.curvatures().iter();
            let ridges = all.clone().map(|at| Height {
                value: at.most,
                across: at.steepest,
                strength: lead(at.most, at.least),
            });
            let valleys = all.map(|at| Height {
                value: -at.least,
                across: at.flattest(),
                strength: lead(-at.least, at.most),
            });
            [ridges.collect(), valleys.collect()]
                .map(|heights: Vec<Height>| self.crests(&heights, FAINTEST))
        })
    }

    /// `heights` has one for each wedge. Faces that are nowhere stronger than `faintest` are skipped.
    pub fn crests(&self, heights: &[Height], faintest: f32) -> Vec<Cut> {
        let gradients = self.gradients(
            &heights
                .iter()
                .map(|height| height.value)
                .collect::<Vec<_>>(),
        );
        let uphill = |wedge: usize| {
            gradients[wedge].project_onto_normalized(heights[wedge].across.normalize_or(Vec3::X))
        };
        let is_strong = |face: &Face| {
            self.wedges_of(*face)
                .iter()
                .any(|&wedge| heights[wedge].strength > faintest)
        };
        let faces = self.topology.faces().filter(is_strong);
        faces
            .filter_map(|face| self.crest_on(face, heights, self.wedges_of(face).map(uphill)))
            .collect()
    }

    /// A crest parts the one corner whose way uphill opposes those of the other two.
    fn crest_on(&self, face: Face, heights: &[Height], uphill: [Vec3; 3]) -> Option<Cut> {
        let (wedges, corners) = (self.wedges_of(face), self.topology.triangle(face));
        let others = |lone: usize| [(lone + 1) % 3, (lone + 2) % 3];
        let lone = (0..3).find(|&lone| {
            others(lone)
                .iter()
                .all(|&other| uphill[lone].dot(uphill[other]) < 0.0)
        })?;
        let share =
            |other: usize| uphill[lone].length() / (uphill[lone].length() + uphill[other].length());
        let ends = others(lone).map(|other| corners[lone].lerp(corners[other], share(other)));
        let onward = (ends[0] - corners[lone])
            .reject_from_normalized((ends[1] - ends[0]).normalize_or_zero());
        let key = |other: usize| {
            [
                wedges[lone].min(wedges[other]) as u32,
                wedges[lone].max(wedges[other]) as u32,
                0,
                0,
            ]
        };
        let strength = |other: usize| {
            glam::FloatExt::lerp(
                heights[wedges[lone]].strength,
                heights[wedges[other]].strength,
                share(other),
            )
        };
        (uphill[lone].dot(onward) > 0.0).then(|| Cut {
            face,
            keys: others(lone).map(key),
            ends,
            strengths: others(lone).map(strength),
        })
    }
}

/// A field at one wedge.
#[derive(Clone, Copy)]
pub struct Height {
    pub value: f32,
    /// The direction, in either sense, along which the value must peak.
    pub across: Vec3,
    /// What a crest through here gets as its strength.
    pub strength: f32,
}
