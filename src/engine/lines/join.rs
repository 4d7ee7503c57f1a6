//! Joins the pieces that the visibility test leaves into the long paths that a hand would draw.
//!
//! A contour on a noisy mesh is a series of short pieces that overlap on screen. Overlaps are
//! trimmed first, then ends that meet are joined, and the specks that remain are dropped. All
//! distances are in points.

use std::cell::LazyCell;

use glam::Vec2;
use rayon::prelude::*;

use super::grid::{SegmentGrid, SegmentMatch};
use super::path::{Path, PathPoint};
use crate::engine::look::LineKind;

/// A piece within this distance of a longer one that runs the same way duplicates it.
const OVERLAP_DISTANCE: f32 = 1.5;
/// The step by which an overlapping end is cut back.
const TRIM_STEP: f32 = 1.0;
/// The widest gap that is bridged.
const MAX_GAP: f32 = 9.0;
/// Ends this close are joined at any angle short of doubling back: the outline has a corner there.
const CORNER_GAP: f32 = 1.0;
/// The distance to each side over which a piece's direction is measured.
const HEADING_RADIUS: f32 = 4.0;
/// The cost of a right-angled turn, as extra length of the gap.
const TURN_COST: f32 = 6.0;
/// The extent of the smallest contour that is drawn.
const MIN_CONTOUR_EXTENT: f32 = 7.0;
/// The extent of the smallest static line, such as a crease or a border, that is drawn.
const MIN_STATIC_EXTENT: f32 = 3.0;

/// Trims overlapping pieces, links those whose ends meet, and drops the paths too small to draw.
pub fn join(mut pieces: Vec<Path>, kind: LineKind) -> Vec<Path> {
    if !kind.is_static() {
        pieces = trim_overlaps(pieces);
    }
    let successors = match_ends(&pieces, kind);
    let mut paths = concatenate(&pieces, &successors);
    let min_extent = if kind.is_static() {
        MIN_STATIC_EXTENT
    } else {
        MIN_CONTOUR_EXTENT
    };
    paths.retain(|path| path.extent() >= min_extent);
    paths
}

/// Makes one path of each chain of pieces that `successors` links.
fn concatenate(pieces: &[Path], successors: &[Option<usize>]) -> Vec<Path> {
    let mut has_predecessor = vec![false; pieces.len()];
    for &next in successors.iter().flatten() {
        has_predecessor[next] = true;
    }
    let open_starts = (0..pieces.len()).filter(|&piece| !has_predecessor[piece]);

    let mut is_used = vec![false; pieces.len()];
    let mut paths = Vec::new();
    // Open chains are walked first, so any piece that is left over belongs to a loop.
    for first in open_starts.chain(0..pieces.len()) {
        let mut points: Vec<PathPoint> = Vec::new();
        let mut next = Some(first);
        while let Some(piece) = next.filter(|&piece| !is_used[piece]) {
            is_used[piece] = true;
            next = successors[piece];
            points.extend(&pieces[piece].points);
            // The segment that bridges the gap to the next piece is not on the mesh.
            if next.is_some()
                && let Some(last) = points.last_mut()
            {
                last.site = None;
            }
        }
        let is_loop = next.is_some();
        if is_loop && let Some(&start) = points.first() {
            points.push(start);
        }
        paths.extend(Path::new(points, is_loop || pieces[first].closed));
    }
    paths
}

/// Removes the parts of hidden `pieces` that run along under a visible path.
pub fn remove_parts_under_visible(
    pieces: Vec<Path>,
    visible: &[Path],
    kind: LineKind,
) -> Vec<Path> {
    const PARALLEL_COSINE: f32 = 0.94;
    // A contour on a noisy mesh has hidden duplicates beside it, so it clears a wider band.
    let radius = if kind == LineKind::Silhouette {
        3.0
    } else {
        0.3
    };
    let grid = SegmentGrid::new(visible);
    let is_clear = |piece: &Path, s: f32| {
        let heading = piece.heading(s, HEADING_RADIUS);
        !grid.near(piece.screen_at(s), radius).any(|other| {
            is_alongside(&other, visible) && other.direction.dot(heading).abs() > PARALLEL_COSINE
        })
    };
    pieces
        .into_par_iter()
        .flat_map_iter(|piece| piece.parts_where(2.0 * HEADING_RADIUS, is_clear))
        .collect()
}

/// Whether the position that was searched for lies beside the found path, and not beyond its ends.
fn is_alongside(found: &SegmentMatch, paths: &[Path]) -> bool {
    const END_TOLERANCE: f32 = 1e-3;
    found.s > 0.0 && found.s < paths[found.path].length() - END_TOLERANCE
}

/// What is left of a piece once its overlapping ends are cut off.
enum TrimResult {
    Whole,
    Shortened(Path),
    Nothing,
}

/// Cuts each piece back from both ends for as long as it duplicates a longer one.
fn trim_overlaps(mut pieces: Vec<Path>) -> Vec<Path> {
    pieces.sort_by(|a, b| b.length().total_cmp(&a.length()));
    let grid = SegmentGrid::new(&pieces);
    let results: Vec<TrimResult> = (0..pieces.len())
        .into_par_iter()
        .map(|index| trim_piece(&pieces, index, &grid))
        .collect();
    pieces
        .into_iter()
        .zip(results)
        .filter_map(|(piece, result)| match result {
            TrimResult::Whole => Some(piece),
            TrimResult::Shortened(part) => Some(part),
            TrimResult::Nothing => None,
        })
        .collect()
}

/// Trims the piece at `index` against those before it. `pieces` are sorted longest first.
fn trim_piece(pieces: &[Path], index: usize, grid: &SegmentGrid) -> TrimResult {
    const SAME_DIRECTION_COSINE: f32 = 0.5;
    let piece = &pieces[index];
    let is_duplicate = |s: f32| {
        let heading = LazyCell::new(|| piece.heading(s, HEADING_RADIUS));
        grid.near_filtered(piece.screen_at(s), OVERLAP_DISTANCE, |other| other < index)
            .any(|other| {
                is_alongside(&other, pieces)
                    && other.direction.dot(*heading) > SAME_DIRECTION_COSINE
            })
    };
    let steps = (piece.length() / TRIM_STEP).ceil() as usize;
    let s_at = |step: usize| piece.length() * step as f32 / steps as f32;

    let Some(first) = (0..=steps).find(|&step| !is_duplicate(s_at(step))) else {
        return TrimResult::Nothing;
    };
    let Some(last) = (first..=steps).rfind(|&step| !is_duplicate(s_at(step))) else {
        return TrimResult::Nothing;
    };
    if last - first == steps {
        return TrimResult::Whole;
    }
    match piece.part(s_at(first), s_at(last)) {
        Some(part) => TrimResult::Shortened(part),
        None => TrimResult::Nothing,
    }
}

/// The start or the end of a piece.
struct Endpoint {
    piece: usize,
    screen: Vec2,
    /// The direction in which the piece runs there.
    heading: Vec2,
}

/// A possible link from the end of one piece to the start of another.
struct JoinCandidate {
    cost: f32,
    from: usize,
    to: usize,
}

/// For each piece, the piece that continues it. The matching is greedy, cheapest link first.
fn match_ends(pieces: &[Path], kind: LineKind) -> Vec<Option<usize>> {
    let mut candidates = join_candidates(pieces, kind);
    candidates.sort_by(|a, b| a.cost.total_cmp(&b.cost));

    let mut successors = vec![None; pieces.len()];
    let mut has_predecessor = vec![false; pieces.len()];
    for JoinCandidate { from, to, .. } in candidates {
        if successors[from].is_none() && !has_predecessor[to] {
            successors[from] = Some(to);
            has_predecessor[to] = true;
        }
    }
    successors
}

/// Finds every pair of an end and a start that may be joined, by a sweep along x.
fn join_candidates(pieces: &[Path], kind: LineKind) -> Vec<JoinCandidate> {
    let endpoint = |piece: usize, s: f32| Endpoint {
        piece,
        screen: pieces[piece].screen_at(s),
        heading: pieces[piece].heading(s, HEADING_RADIUS),
    };
    let open_pieces = || (0..pieces.len()).filter(|&piece| !pieces[piece].closed);
    let mut starts: Vec<Endpoint> = open_pieces().map(|piece| endpoint(piece, 0.0)).collect();
    starts.sort_by(|a, b| a.screen.x.total_cmp(&b.screen.x));

    let mut candidates = Vec::new();
    for piece in open_pieces() {
        let length = pieces[piece].length();
        let end = endpoint(piece, length);
        let may_close_itself = length > 3.0 * MAX_GAP;
        let first = starts.partition_point(|start| start.screen.x < end.screen.x - MAX_GAP);
        let in_range = starts[first..]
            .iter()
            .take_while(|start| start.screen.x <= end.screen.x + MAX_GAP);
        for start in in_range {
            if start.piece == piece && !may_close_itself {
                continue;
            }
            if let Some(cost) = join_cost(&end, start, kind) {
                candidates.push(JoinCandidate {
                    cost,
                    from: piece,
                    to: start.piece,
                });
            }
        }
    }
    candidates
}

/// The cost of bridging the gap from `end` to `start`, or `None` if they must stay apart.
fn join_cost(end: &Endpoint, start: &Endpoint, kind: LineKind) -> Option<f32> {
    let gap = start.screen - end.screen;
    let distance = gap.length();
    let turn_cosine = end.heading.dot(start.heading);
    let may_join = if kind.is_static() {
        // Chains were linked on the mesh; only a cut in one line is mended here.
        distance < CORNER_GAP && turn_cosine > 0.95
    } else if distance < CORNER_GAP {
        turn_cosine > -0.9
    } else {
        // The start must lie in a cone of about 45° ahead of the end, with room for an overlap.
        let ahead = gap.dot((end.heading + start.heading).normalize_or_zero());
        let is_ahead = ahead > 0.7 * (distance - OVERLAP_DISTANCE) - 0.5;
        distance < MAX_GAP && turn_cosine > 0.2 && is_ahead
    };
    may_join.then_some(distance + TURN_COST * (1.0 - turn_cosine))
}
