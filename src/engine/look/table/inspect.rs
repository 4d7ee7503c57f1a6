//! The parameters of the inspectors' overlays.

use super::*;

parameters!(Inspect in Inspect {
    /// Shows every silhouette loop, its cusps, and where the loop folds towards or away from the eye.
    loops: bool = ParamKind::Flag(false),
    /// Shows the visible and hidden parts of the lines, and the gaps that were bridged.
    stretches: bool = ParamKind::Flag(false),
    /// Shows the ID image in place of the picture.
    ids: bool = ParamKind::Flag(false),
    /// Shows the samples of the pattern that this frame passes to the next frame.
    samples: bool = ParamKind::Flag(false),
    /// Shows where the previous frame's samples landed, how they searched for a line, and their votes.
    votes: bool = ParamKind::Flag(false),
    /// Shows the samples that were rejected, and the reason for each.
    rejected: bool = ParamKind::Flag(false),
    /// Shows the votes, in one colour for each group.
    groups: bool = ParamKind::Flag(false),
    /// Shows the brush paths, in one colour for each id.
    paths: bool = ParamKind::Flag(false),
    /// Shows the knots of T(s), the fit of the pattern to the line, and the start of each repeat.
    knots: bool = ParamKind::Flag(false),
    /// Shows the seams between brush paths, and how far healing pulls the patterns.
    healing: bool = ParamKind::Flag(false),
    /// Shows hatching and marks, in one colour for each level of detail.
    levels: bool = ParamKind::Flag(false),
    /// Shows the rank of each line, over a heat map of how densely lines crowd.
    rank: bool = ParamKind::Flag(false),
    /// A heat map of how far the pattern slid in this frame, with each pop and its cause.
    slide: bool = ParamKind::Flag(false),
    /// A heat map of how far the pattern is stretched or squeezed.
    stretch: bool = ParamKind::Flag(false),
    /// Magnifies the picture around (x, y), given as fractions of its width and height. The lines are not recomputed.
    zoom: [f64; 3] = several(&["factor", "x", "y"], &[1.0, 0.5, 0.5], 0.0, 64.0),
});
