//! Joins the pieces that visibility leaves into the long paths that a hand would draw.
//!
//! A contour on a noisy mesh is a relay of short pieces that overlap in the picture. Overlaps are
//! trimmed first, then ends that meet are joined, and the specks that remain are dropped.

use std::cell::LazyCell;

use glam::Vec2;
use rayon::prelude::*;

use super::LineKind;
use super::grid::SegmentGrid;
use super::path::{Path, PathPoint};

/// A piece within this many points of a longer one that runs the same way repeats it.
const OVERLAP_DISTANCE: f32 = 1.5;
/// The step, in points, by which an overlapping end is cut back.
const TRIM_STEP: f32 = 1.0;
/// The widest gap that is bridged, in points.
const WIDEST_GAP: f32 = 9.0;
/// Ends this close, in points, are joined at any angle short of doubling back: the outline has a corner there.
const CORNER_GAP: f32 = 1.0;
/// The length, in points, over which the direction of an end is taken.
const HEADING_REACH: f32 = 4.0;
/// How much farther, in points, a right-angled turn makes a gap count.
const TURN_COST: f32 = 6.0;
/// The smallest contour, and the smallest crease or border, that is drawn, in points across.
const CONTOUR_SPECK: f32 = 7.0;
const STATIC_SPECK: f32 = 3.0;

pub fn join(mut pieces: Vec<Path>, kind: LineKind) -> Vec<Path> {
    if !kind.is_static() {
        pieces = without_overlaps(pieces);
    }
    let successors = successors(&pieces, kind);
    let mut has_predecessor = vec![false; pieces.len()];
    successors
        .iter()
        .flatten()
        .for_each(|&next| has_predecessor[next] = true);
    let mut used = vec![false; pieces.len()];
    let mut paths = Vec::new();
    // Whatever the walks from loose starts leave over is a loop.
    for first in (0..pieces.len())
        .filter(|&i| !has_predecessor[i])
        .chain(0..pieces.len())
    {
        let (mut points, mut next): (Vec<PathPoint>, _) = (Vec::new(), Some(first));
        while let Some(i) = next.filter(|&i| !used[i]) {
            used[i] = true;
            next = successors[i];
            points.extend(&pieces[i].points);
            if let (Some(last), Some(_)) = (points.last_mut(), next) {
                last.site = None;
            }
        }
        points.extend(next.and(points.first().copied()));
        paths.extend(Path::new(points, next.is_some() || pieces[first].closed));
    }
    paths.retain(|path| {
        path.extent()
            >= if kind.is_static() {
                STATIC_SPECK
            } else {
                CONTOUR_SPECK
            }
    });
    paths
}

/// The parts of hidden `pieces` that do not run along under a visible path.
pub fn clear_of(pieces: Vec<Path>, visible: &[Path], kind: LineKind) -> Vec<Path> {
    const PARALLEL_COSINE: f32 = 0.94;
    // In points. A contour on a noisy mesh has hidden twins beside it.
    let twin_distance = if kind == LineKind::Silhouette {
        3.0
    } else {
        0.3
    };
    let grid = SegmentGrid::new(visible);
    let is_clear = |piece: &Path, s: f32| {
        let heading = piece.heading(s, HEADING_REACH);
        !grid.near(piece.screen_at(s), twin_distance).any(|other| {
            let is_beside = other.s > 0.0 && other.s < visible[other.path].length() - 1e-3;
            is_beside && other.direction.dot(heading).abs() > PARALLEL_COSINE
        })
    };
    pieces
        .into_par_iter()
        .flat_map_iter(|piece| piece.parts_where(2.0 * HEADING_REACH, is_clear))
        .collect()
}

/// Cuts each piece back from both ends for as long as it repeats a longer one.
fn without_overlaps(mut pieces: Vec<Path>) -> Vec<Path> {
    pieces.sort_by(|a, b| b.length().total_cmp(&a.length()));
    let grid = SegmentGrid::new(&pieces);
    let kept = |(index, piece): (usize, &Path)| {
        let repeats = |s: f32| {
            let heading = LazyCell::new(|| piece.heading(s, HEADING_REACH));
            grid.near_among(piece.screen_at(s), OVERLAP_DISTANCE, |other| other < index)
                .any(|other| {
                    let is_beside = other.s > 0.0 && other.s < pieces[other.path].length() - 1e-3;
                    is_beside && other.direction.dot(*heading) > 0.5
                })
        };
        let steps = (piece.length() / TRIM_STEP).ceil() as usize;
        let station = |step: usize| piece.length() * step as f32 / steps as f32;
        let from = (0..=steps).find(|&step| !repeats(station(step)))?;
        let to = (from..=steps).rfind(|&step| !repeats(station(step)))?;
        Some(if to - from == steps {
            Kept::Whole
        } else {
            Kept::Part(piece.part(station(from), station(to))?)
        })
    };
    let kept: Vec<Option<Kept>> = pieces.par_iter().enumerate().map(kept).collect();
    let trimmed = |(piece, kept): (Path, Option<Kept>)| match kept? {
        Kept::Whole => Some(piece),
        Kept::Part(part) => Some(part),
    };
    pieces.into_iter().zip(kept).filter_map(trimmed).collect()
}

enum Kept {
    Whole,
    Part(Path),
}

/// A place where a piece starts or ends, and the way that the piece runs there.
struct Tip {
    piece: usize,
    screen: Vec2,
    heading: Vec2,
}

/// For each piece, the one that it runs on into. The best matches are taken first.
fn successors(pieces: &[Path], kind: LineKind) -> Vec<Option<usize>> {
    let tip = |piece: usize, s: f32| Tip {
        piece,
        screen: pieces[piece].screen_at(s),
        heading: pieces[piece].heading(s, HEADING_REACH),
    };
    let open = || (0..pieces.len()).filter(|&piece| !pieces[piece].closed);
    let mut starts: Vec<Tip> = open().map(|piece| tip(piece, 0.0)).collect();
    starts.sort_by(|a, b| a.screen.x.total_cmp(&b.screen.x));
    let mut matches = Vec::new();
    for end in open().map(|piece| tip(piece, pieces[piece].length())) {
        let first = starts.partition_point(|start| start.screen.x < end.screen.x - WIDEST_GAP);
        let near = starts[first..]
            .iter()
            .take_while(|start| start.screen.x <= end.screen.x + WIDEST_GAP);
        let near = near.filter(|start| {
            start.piece != end.piece || pieces[end.piece].length() > 3.0 * WIDEST_GAP
        });
        matches.extend(
            near.filter_map(|start| {
                Some((joining_cost(&end, start, kind)?, end.piece, start.piece))
            }),
        );
    }
    matches.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut successors, mut taken) = (vec![None; pieces.len()], vec![false; pieces.len()]);
    for (_, end, start) in matches {
        if successors[end].is_none() && !taken[start] {
            (successors[end], taken[start]) = (Some(start), true);
        }
    }
    successors
}

fn joining_cost(end: &Tip, start: &Tip, kind: LineKind) -> Option<f32> {
    let gap = start.screen - end.screen;
    let (distance, straightness) = (gap.length(), end.heading.dot(start.heading));
    let ahead = gap.dot((end.heading + start.heading).normalize_or_zero());
    let joins = if kind.is_static() {
        // Chains were linked on the mesh; only a cut in one line is mended here.
        distance < CORNER_GAP && straightness > 0.95
    } else if distance < CORNER_GAP {
        straightness > -0.9
    } else {
        distance < WIDEST_GAP
            && straightness > 0.2
            && ahead > 0.7 * (distance - OVERLAP_DISTANCE) - 0.5
    };
    joins.then_some(distance + TURN_COST * (1.0 - straightness))
}
