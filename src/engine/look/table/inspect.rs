//! The parameters of the inspectors' overlays.

use super::*;

parameters!(Inspect in Inspect {
    /// Every silhouette loop, where it folds towards the eye and away, and its cusps.
    loops: bool = ParamKind::Flag(false),
    /// The visible and the hidden stretches of the lines, and the gaps that were bridged.
    stretches: bool = ParamKind::Flag(false),
    /// The ID image, in place of the picture.
    ids: bool = ParamKind::Flag(false),
    /// The samples that this frame leaves for the next.
    samples: bool = ParamKind::Flag(false),
    /// Where the last frame's samples came down, their searches, and their votes.
    votes: bool = ParamKind::Flag(false),
    /// The samples that had no say, by the reason.
    rejected: bool = ParamKind::Flag(false),
    /// The votes, in a colour for each group.
    groups: bool = ParamKind::Flag(false),
    /// The brush paths, in a colour for each id.
    paths: bool = ParamKind::Flag(false),
    /// The knots of T(s), and the start of each repeat.
    knots: bool = ParamKind::Flag(false),
    /// The seams between brush paths, and how far healing pulls.
    healing: bool = ParamKind::Flag(false),
    /// Hatching and marks, in a colour for each level of detail.
    levels: bool = ParamKind::Flag(false),
    /// A heat map of how far the pattern slid in this frame, with each pop and its cause.
    slide: bool = ParamKind::Flag(false),
    /// A heat map of how far the pattern is stretched or squeezed.
    stretch: bool = ParamKind::Flag(false),
    /// Enlarges the picture about a place, given as shares of its width and height. The lines are not worked out anew.
    zoom: [f64; 3] = several(&["factor", "x", "y"], &[1.0, 0.5, 0.5], 0.0, 64.0),
});
