//! Edges of colour as lines: picks those of a model's edges that are drawn, and poses them.

use super::LineQuery;
use super::curve::{FoldKind, MeshCurve};
use crate::engine::mesh::{EdgeKind, Mesh, MeshPrimitive};
use crate::engine::occlusion::SeenFaces;
use crate::engine::scene::{ColorEdge, ColorEdgeLink, ColorEdgeSeat, Occluders};

/// The contrast at which a line starts to show, and that at which it has full strength, at
/// `detail(1)`. In 8-bit grey they are steps of about 14 and 24 levels.
const CONTRAST_FADE: [f32; 2] = [0.045, 0.075];

/// The edges of colour of one object, but for those that lie on no face that is `seen`.
pub fn curves(occluders: &Occluders, query: LineQuery, seen: SeenFaces) -> Vec<MeshCurve> {
    let Some(model) = query.model else {
        return Vec::new();
    };
    let mesh = &*occluders.objects[query.object].mesh;
    let role = occluders.roles[query.object];
    let has_other_line = |seat: ColorEdgeSeat| match seat {
        ColorEdgeSeat::Face => false,
        ColorEdgeSeat::Contact => role.draws_intersections,
        ColorEdgeSeat::Edge(edge) | ColorEdgeSeat::BesideEdge(edge) => match mesh.edge_kind(edge) {
            EdgeKind::Border => role.draws_borders,
            EdgeKind::Crease => query.creases_drawn,
            _ => query.creases_drawn && mesh.bevel_at(edge).is_some_and(|bevel| bevel.is_middle),
        },
    };
    let strength = |link: &ColorEdgeLink| {
        if has_other_line(link.seat) {
            return 0.0;
        }
        let [faintest, full] = CONTRAST_FADE;
        ((query.detail * link.contrast - faintest) / (full - faintest)).clamp(0.0, 1.0)
    };
    let is_seen = |link: &ColorEdgeLink| match link.seat {
        ColorEdgeSeat::Edge(edge) => seen.any_at(&mesh.topology, edge),
        _ => seen.contains(link.face),
    };

    let mut curves = Vec::new();
    let mut strengths = Vec::new();
    for edge in model.color_edges.of(mesh, &model.patches).iter() {
        if edge.links.iter().any(is_seen) {
            strengths.clear();
            strengths.extend(edge.links.iter().map(strength));
            add_drawn_runs(mesh, edge, &strengths, &mut curves);
        }
    }
    curves
}

/// Adds a curve for each run of links whose strength is above 0.
fn add_drawn_runs(mesh: &Mesh, edge: &ColorEdge, strengths: &[f32], curves: &mut Vec<MeshCurve>) {
    let count = strengths.len();
    let first_gap = strengths.iter().position(|&strength| strength == 0.0);
    // A loop is entered at a gap, so that no run is cut in two.
    let first = if edge.closed {
        first_gap.unwrap_or(0)
    } else {
        0
    };
    let order: Vec<usize> = (first..first + count).map(|i| i % count).collect();
    for run in order.split(|&i| strengths[i] == 0.0) {
        let Some(&last) = run.last() else {
            continue;
        };
        let closed = edge.closed && first_gap.is_none();
        let is_on_mesh_edge = |&i: &usize| matches!(edge.links[i].seat, ColorEdgeSeat::Edge(_));
        let fold = if run.iter().all(is_on_mesh_edge) {
            FoldKind::Sharp
        } else {
            FoldKind::Flat
        };
        let posed_point = |point: usize, link: usize| {
            let site = MeshPrimitive::Face(edge.links[link].face);
            let mut position = edge.points[point];
            if mesh.is_deformed() {
                position = mesh.position(mesh.rest().locate(site, position));
            }
            (position, site)
        };

        let mut curve = MeshCurve::new(Vec::with_capacity(run.len() + 1), closed, fold);
        let mut previous = if closed { last } else { run[0] };
        for &i in run {
            curve.points.push(posed_point(i, i));
            curve
                .strengths
                .push(strengths[previous].midpoint(strengths[i]));
            previous = i;
        }
        if closed {
            curve.points.push(curve.points[0]);
            curve.strengths.push(curve.strengths[0]);
        } else {
            curve.points.push(posed_point(last + 1, last));
            curve.strengths.push(strengths[last]);
        }
        curves.push(curve);
    }
}
