//! The list of render passes, and the WGSL files that make up each one's shader.

/// One render pipeline and its shader. Most are named after their main file in `shaders/`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PassKind {
    /// Bakes a sheet of paper, with the paper hook.
    Sheet,
    /// Draws meshes, with their basecoats and the basecoat hook.
    Surface,
    /// `Surface` with back-face culling, for a closed mesh.
    SurfaceCulled,
    /// Draws the paper wherever no surface covers it.
    Page,
    /// Draws lines and marks, with the brush hook.
    Stroke,
    /// Runs the post hook.
    PostHook,
    /// Draws the depth of one cubemap face.
    Depth,
    /// Resamples a cubemap into a wide view.
    CubemapResample,
    /// Masks the pixels that miss the screen.
    ScreenMask,
    /// Warps a picture for a projector and an analytic screen, by ray casting.
    Projection,
    /// `Projection` for a screen that is a mesh, which is rasterized.
    Wall,
    /// Draws a picture through a warp mesh.
    Warp,
    /// Composites the two eyes of a stereo pair.
    StereoComposite,
    /// Ages a trail, and adds a picture to it.
    Trail,
    /// Applies the effects, or blends two pictures.
    Effects,
    /// Draws strokes over a finished picture.
    Overlay,
}

impl PassKind {
    /// Every pass, in the order of the discriminants.
    pub const ALL: [Self; 16] = [
        Self::Sheet,
        Self::Surface,
        Self::SurfaceCulled,
        Self::Page,
        Self::Stroke,
        Self::PostHook,
        Self::Depth,
        Self::CubemapResample,
        Self::ScreenMask,
        Self::Projection,
        Self::Wall,
        Self::Warp,
        Self::StereoComposite,
        Self::Trail,
        Self::Effects,
        Self::Overlay,
    ];

    /// Whether an ordinary picture may need this pass. The rest serve screens, stereo and live shows.
    pub fn is_core(self) -> bool {
        use PassKind::*;
        matches!(
            self,
            Sheet | Surface | SurfaceCulled | Page | Stroke | PostHook
        )
    }

    /// The files that are concatenated to make this pass's shader.
    ///
    /// The hook comes last, so that an unclosed bracket in it is reported in that file.
    pub fn files(self) -> &'static [&'static str] {
        match self {
            Self::Sheet => &["venue.wgsl", "common.wgsl", "sheet.wgsl", "paper.wgsl"],
            Self::Surface | Self::SurfaceCulled => &[
                "venue.wgsl",
                "common.wgsl",
                "lighting.wgsl",
                "surface.wgsl",
                "basecoat.wgsl",
            ],
            Self::Page => &["venue.wgsl", "common.wgsl", "page.wgsl"],
            Self::Stroke | Self::Overlay => {
                &["venue.wgsl", "common.wgsl", "stroke.wgsl", "brush.wgsl"]
            }
            Self::PostHook => &["venue.wgsl", "common.wgsl", "finish.wgsl", "post.wgsl"],
            Self::Depth => &["venue.wgsl", "common.wgsl", "depth.wgsl"],
            Self::CubemapResample => &["venue.wgsl", "common.wgsl", "gather.wgsl"],
            Self::ScreenMask => &["venue.wgsl", "common.wgsl", "rim.wgsl"],
            Self::Projection | Self::Wall => &["venue.wgsl", "filter.wgsl", "throw.wgsl"],
            Self::Warp => &["venue.wgsl", "filter.wgsl", "warp.wgsl"],
            Self::Trail => &["venue.wgsl", "hue.wgsl", "trail.wgsl"],
            Self::Effects => &["venue.wgsl", "hue.wgsl", "effects.wgsl"],
            Self::StereoComposite => &["venue.wgsl", "weave.wgsl"],
        }
    }
}
