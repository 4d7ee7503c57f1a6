//! Tells the shallow edges between flat panels from the facets of a curved surface.
//!
//! A curve is sampled in stretches of about equal width, with a gentle bend after each. A ridge or
//! a chamfer stands alone, between stretches of different widths or next to sharp corners.

use super::facets::{Facets, STRAIGHT_DEGREES, Stretch};
use crate::engine::mesh::HalfEdge;

/// Stretches whose widths differ by less than this factor may be samples of one curve.
const SIMILAR_WIDTH_RATIO: f32 = 2.5;
/// The sharpest bend within a sampled curve, in degrees. A quarter circle in two steps has 45°.
const MAX_CURVE_DEGREES: f32 = 50.0;

fn are_similar(a: Stretch, b: Stretch) -> bool {
    a.width.max(b.width) < SIMILAR_WIDTH_RATIO * a.width.min(b.width)
}

/// The first two stretches of the cross-section that leads away from `edge` over its face.
fn first_stretches(facets: &Facets, edge: HalfEdge) -> Option<(Stretch, Option<Stretch>)> {
    let mut section = facets.section(edge);
    Some((section.next()?, section.next()))
}

/// Whether `edge` is neither within a sampled curve nor at the end of one.
pub fn stands_alone(facets: &Facets, edge: HalfEdge) -> bool {
    let twin = facets.topology.twin(edge);
    let other_side = twin.and_then(|twin| first_stretches(facets, twin));
    let (Some((left, far_left)), Some((right, far_right))) =
        (first_stretches(facets, edge), other_side)
    else {
        return false;
    };
    let is_curved = |near: Stretch, far: Option<Stretch>| {
        let bends_gently = near
            .exit
            .is_some_and(|exit| facets.bend(exit) < MAX_CURVE_DEGREES);
        let is_regular = are_similar(left, right) || far.is_some_and(|far| are_similar(near, far));
        bends_gently && is_regular
    };
    !is_curved(left, far_left) && !is_curved(right, far_right)
}

/// Whether the face of `edge` is in a panel that is much wider than the facet across that edge.
/// Such a panel is flat, and the narrow facet does all the turning.
pub fn is_wide_side(facets: &Facets, edge: HalfEdge) -> bool {
    let width = |edge: HalfEdge| facets.section(edge).next().map_or(0.0, |it| it.width);
    let Some(twin) = facets.topology.twin(edge) else {
        return false;
    };
    facets.bend(edge) > STRAIGHT_DEGREES
        && facets.is_in_panel(edge.face())
        && width(edge) > SIMILAR_WIDTH_RATIO * width(twin)
}
