//! The list of render passes, and the WGSL files that make up each one's shader.

/// One render pipeline and its shader. Most are named after their main file in `shaders/`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PassKind {
    /// Bakes a sheet of paper, with the paper hook.
    PaperBake,
    /// Draws meshes, with their basecoats and the basecoat hook.
    Surface,
    /// `Surface` again, for the faces that lie on a larger surface.
    Decal,
    /// `Surface` for glass and soft sheets, whose paint is blended and hides nothing.
    Translucent,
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
    MeshProjection,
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
    /// Draws the distance, the shade and the style of paint of the surfaces.
    Guide,
    /// Resamples a cubemap of `Guide` into a wide view.
    GuideResample,
    /// Paints the picture. Each `PaintStep` is a variant of it.
    Paint,
}

impl PassKind {
    /// Every pass, in the order of the discriminants.
    pub const ALL: [Self; 20] = [
        Self::PaperBake,
        Self::Surface,
        Self::Decal,
        Self::Translucent,
        Self::Page,
        Self::Stroke,
        Self::PostHook,
        Self::Depth,
        Self::CubemapResample,
        Self::ScreenMask,
        Self::Projection,
        Self::MeshProjection,
        Self::Warp,
        Self::StereoComposite,
        Self::Trail,
        Self::Effects,
        Self::Overlay,
        Self::Guide,
        Self::GuideResample,
        Self::Paint,
    ];

    /// Whether an ordinary picture may need this pass. The rest serve screens, stereo and live shows.
    pub fn is_core(self) -> bool {
        use PassKind::*;
        matches!(self, PaperBake | Surface | Page | Stroke | PostHook)
    }

    /// The files that are concatenated to make this pass's shader.
    ///
    /// The hook comes last, so that an unclosed bracket in it is reported in that file.
    pub fn files(self) -> &'static [&'static str] {
        match self {
            Self::PaperBake => &[
                "screen_geometry.wgsl",
                "common.wgsl",
                "paper_bake.wgsl",
                "paper.wgsl",
            ],
            Self::Surface | Self::Decal | Self::Translucent => &[
                "screen_geometry.wgsl",
                "common.wgsl",
                "lighting.wgsl",
                "pigment.wgsl",
                "surface.wgsl",
                "basecoat.wgsl",
            ],
            Self::Guide => &[
                "screen_geometry.wgsl",
                "common.wgsl",
                "lighting.wgsl",
                "pigment.wgsl",
                "surface.wgsl",
                "guide_encoding.wgsl",
                "guide.wgsl",
                "basecoat.wgsl",
            ],
            Self::Paint => &[
                "screen_geometry.wgsl",
                "common.wgsl",
                "pigment.wgsl",
                "guide_encoding.wgsl",
                "painting.wgsl",
                "paint_reference.wgsl",
                "wash.wgsl",
                "dabs.wgsl",
                "dab_marks.wgsl",
            ],
            Self::Page => &["screen_geometry.wgsl", "common.wgsl", "page.wgsl"],
            Self::Stroke | Self::Overlay => &[
                "screen_geometry.wgsl",
                "common.wgsl",
                "stroke.wgsl",
                "brush.wgsl",
            ],
            Self::PostHook => &[
                "screen_geometry.wgsl",
                "common.wgsl",
                "post_pass.wgsl",
                "post.wgsl",
            ],
            Self::Depth => &["screen_geometry.wgsl", "common.wgsl", "depth.wgsl"],
            Self::CubemapResample | Self::GuideResample => &[
                "screen_geometry.wgsl",
                "common.wgsl",
                "cubemap_resample.wgsl",
            ],
            Self::ScreenMask => &["screen_geometry.wgsl", "common.wgsl", "screen_mask.wgsl"],
            Self::Projection | Self::MeshProjection => {
                &["screen_geometry.wgsl", "filter.wgsl", "projection.wgsl"]
            }
            Self::Warp => &["screen_geometry.wgsl", "filter.wgsl", "warp.wgsl"],
            Self::Trail => &["screen_geometry.wgsl", "hue.wgsl", "trail.wgsl"],
            Self::Effects => &["screen_geometry.wgsl", "hue.wgsl", "effects.wgsl"],
            Self::StereoComposite => &["screen_geometry.wgsl", "stereo_composite.wgsl"],
        }
    }
}
