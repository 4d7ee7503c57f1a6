//! Joins the pieces that the visibility test leaves into the long paths that a hand would draw.
//!
//! A contour on a noisy mesh is a series of short pieces that overlap on screen. Overlaps are
//! trimmed first, then ends that meet are joined, and the specks that remain are dropped. All
//! distances are in points.

use std::cell::LazyCell;

use glam::Vec2;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::grid::SegmentGrid;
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
/// The widest gap that is bridged between two ends that an occluder has cut. A wider one is a
/// railing or a wire, which the line must not cross.
const MAX_CUT_GAP: f32 = 2.0;
/// A path on a smooth surface is a speck of noise if its extent is less than this.
const MAX_SPECK_EXTENT: f32 = 7.0;
/// The extent of the smallest path that is drawn at all.
pub const MIN_EXTENT: f32 = 1.5;

/// A visible or a hidden part of one curve.
pub struct Piece {
    pub path: Path,
    /// Whether the start, and the end, is where the exact test cut the curve.
    pub is_cut: [bool; 2],
    /// Whether the piece is a real feature however short it is, and cannot be noise.
    pub is_certain: bool,
}

impl Piece {
    /// A piece with no cut ends.
    pub fn uncut(path: Path, is_certain: bool) -> Self {
        Self {
            path,
            is_cut: [false; 2],
            is_certain,
        }
    }

    /// Like [`Path::parts_where`]. A part keeps the cut ends that it shares with this piece.
    pub fn parts_where(
        self,
        spacing: f32,
        predicate: impl Fn(&Path, f32) -> bool,
    ) -> impl Iterator<Item = Self> {
        let ends = self.cut_ends();
        let parts = self.path.parts_where(spacing, predicate);
        parts
            .into_iter()
            .map(move |path| Self::within(path, ends, self.is_certain))
    }

    /// The position on screen of each end that is cut.
    fn cut_ends(&self) -> [Option<Vec2>; 2] {
        let ends = self.path.screen_ends();
        [0, 1].map(|end| self.is_cut[end].then_some(ends[end]))
    }

    /// The piece along `path`, which is a part of a piece with these `cut_ends`.
    fn within(path: Path, cut_ends: [Option<Vec2>; 2], is_certain: bool) -> Self {
        const SAME_END_DISTANCE: f32 = 0.05;
        let ends = path.screen_ends();
        let is_cut = [0, 1].map(|end| {
            cut_ends[end].is_some_and(|cut| cut.distance(ends[end]) < SAME_END_DISTANCE)
        });
        Self {
            path,
            is_cut,
            is_certain,
        }
    }

    fn is_noise_if_short(&self) -> bool {
        !self.is_certain && self.is_cut == [false; 2]
    }
}

/// Trims overlapping pieces, links those whose ends meet, and drops the paths too small to draw.
pub fn join(mut pieces: Vec<Piece>, kind: LineKind) -> Vec<Path> {
    if !kind.is_static() {
        pieces = trim_overlaps(pieces);
    }
    let successors = match_ends(&pieces, kind);
    let mut paths = Vec::new();
    for (members, is_loop) in follow_successors(&successors) {
        let may_be_noise = members
            .iter()
            .all(|&piece| pieces[piece].is_noise_if_short());
        let min_extent = if may_be_noise {
            MAX_SPECK_EXTENT
        } else {
            MIN_EXTENT
        };
        let path = match members[..] {
            [only] if !is_loop => Some(pieces[only].path.take()),
            _ => concatenate(&pieces, &members, is_loop),
        };
        paths.extend(path.filter(|path| path.extent() >= min_extent));
    }
    paths
}

/// The chains that `successors` links, each with whether it is a loop.
pub fn follow_successors(successors: &[Option<usize>]) -> Vec<(SmallVec<[usize; 4]>, bool)> {
    let mut has_predecessor = vec![false; successors.len()];
    for &next in successors.iter().flatten() {
        has_predecessor[next] = true;
    }
    let open_starts = (0..successors.len()).filter(|&index| !has_predecessor[index]);

    let mut is_used = vec![false; successors.len()];
    let mut chains = Vec::new();
    // Open chains are walked first, so anything that is left over belongs to a loop.
    for first in open_starts.chain(0..successors.len()) {
        let mut members = SmallVec::new();
        let mut next = Some(first);
        while let Some(index) = next.filter(|&index| !is_used[index]) {
            is_used[index] = true;
            members.push(index);
            next = successors[index];
        }
        if !members.is_empty() {
            chains.push((members, next.is_some()));
        }
    }
    chains
}

/// Makes one path of the pieces with the indices in `members`.
fn concatenate(pieces: &[Piece], members: &[usize], is_loop: bool) -> Option<Path> {
    let first = &pieces[members[0]].path;
    let mut points: Vec<PathPoint> = Vec::new();
    let mut append = |more: &[PathPoint]| {
        // The segment that bridges the gap from the last piece is not on the mesh.
        if let Some(last) = points.last_mut() {
            last.site = None;
        }
        points.extend(more);
    };
    for &piece in members {
        append(&pieces[piece].path.points);
    }
    if is_loop {
        append(&first.points[..1]);
    }
    Path::new(points, is_loop || first.closed)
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
            other.is_alongside(&visible[other.path])
                && other.direction.dot(heading).abs() > PARALLEL_COSINE
        })
    };
    pieces
        .into_par_iter()
        .flat_map_iter(|piece| piece.parts_where(2.0 * HEADING_RADIUS, is_clear))
        .collect()
}

/// What is left of a piece once its overlapping ends are cut off.
enum TrimResult {
    Whole,
    Shortened(Path),
    Nothing,
}

/// Cuts each piece back from both ends for as long as it duplicates a longer one.
fn trim_overlaps(mut pieces: Vec<Piece>) -> Vec<Piece> {
    pieces.sort_by(|a, b| b.path.length().total_cmp(&a.path.length()));
    let (ends, paths): (Vec<_>, Vec<Path>) = pieces
        .into_iter()
        .map(|piece| ((piece.cut_ends(), piece.is_certain), piece.path))
        .unzip();
    let grid = SegmentGrid::new(&paths);
    let results: Vec<TrimResult> = (0..paths.len())
        .into_par_iter()
        .map(|index| trim_piece(&paths, index, &grid))
        .collect();

    let mut trimmed = Vec::new();
    for ((path, (cut_ends, is_certain)), result) in paths.into_iter().zip(ends).zip(results) {
        let rest = match result {
            TrimResult::Whole => path,
            TrimResult::Shortened(part) => part,
            TrimResult::Nothing => continue,
        };
        trimmed.push(Piece::within(rest, cut_ends, is_certain));
    }
    trimmed
}

/// Trims the piece at `index` against those before it. `pieces` are sorted longest first.
fn trim_piece(pieces: &[Path], index: usize, grid: &SegmentGrid) -> TrimResult {
    const SAME_DIRECTION_COSINE: f32 = 0.5;
    let piece = &pieces[index];
    let is_duplicate = |s: f32| {
        let heading = LazyCell::new(|| piece.heading(s, HEADING_RADIUS));
        grid.near_filtered(piece.screen_at(s), OVERLAP_DISTANCE, |other| other < index)
            .any(|other| {
                other.is_alongside(&pieces[other.path])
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
    is_cut: bool,
}

/// A possible link from the end of one piece to the start of another.
struct JoinCandidate {
    cost: f32,
    from: usize,
    to: usize,
}

/// For each piece, the piece that continues it. The matching is greedy, cheapest link first.
fn match_ends(pieces: &[Piece], kind: LineKind) -> Vec<Option<usize>> {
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
fn join_candidates(pieces: &[Piece], kind: LineKind) -> Vec<JoinCandidate> {
    let endpoint = |piece: usize, end: usize| {
        let Piece { path, is_cut, .. } = &pieces[piece];
        let s = [0.0, path.length()][end];
        Endpoint {
            piece,
            screen: path.screen_at(s),
            heading: path.heading(s, HEADING_RADIUS),
            is_cut: is_cut[end],
        }
    };
    let open_pieces = || (0..pieces.len()).filter(|&piece| !pieces[piece].path.closed);
    let mut starts: Vec<Endpoint> = open_pieces().map(|piece| endpoint(piece, 0)).collect();
    starts.sort_unstable_by(|a, b| a.screen.x.total_cmp(&b.screen.x));

    let max_gap = if kind.is_static() {
        CORNER_GAP
    } else {
        MAX_GAP
    };
    let mut candidates = Vec::new();
    for piece in open_pieces() {
        let end = endpoint(piece, 1);
        let may_close_itself = pieces[piece].path.length() > 3.0 * MAX_GAP;
        let first = starts.partition_point(|start| start.screen.x < end.screen.x - max_gap);
        let in_range = starts[first..]
            .iter()
            .take_while(|start| start.screen.x <= end.screen.x + max_gap)
            .filter(|start| (start.screen.y - end.screen.y).abs() <= max_gap);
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
        let max_gap = if end.is_cut && start.is_cut {
            MAX_CUT_GAP
        } else {
            MAX_GAP
        };
        distance < max_gap && turn_cosine > 0.2 && is_ahead
    };
    may_join.then_some(distance + TURN_COST * (1.0 - turn_cosine))
}
