//! The kinds of line that an object can have.

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
/// A kind of line. Each kind has its own brush setting on an object.
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    /// The contour, where the surface turns away from the eye.
    Silhouette,
    Crease,
    /// A boundary edge of an open surface.
    Border,
    Polyline,
    /// A border between materials or groups.
    Patch,
    Marked,
    Intersection,
    /// A suggestive contour, where a slight turn would show a silhouette.
    Suggestive,
    Ridge,
    Valley,
    ApparentRidge,
    /// The outline of a cast shadow.
    Shadow,
    /// The outer outline of a figure, which may have many objects.
    Outline,
    /// A sharp change in the colour of the surface.
    ColorEdge,
    /// The edge along which the camera's `section` cuts a surface.
    Section,
}

impl LineKind {
    /// The kinds whose lines are chains of mesh edges.
    pub const FIXED: [Self; 5] = [
        Self::Crease,
        Self::Border,
        Self::Marked,
        Self::Polyline,
        Self::Patch,
    ];

    /// The name of the object's setting that chooses the brush for this kind.
    pub fn setting(self) -> &'static str {
        match self {
            Self::Silhouette => "silhouette",
            Self::Crease => "crease",
            Self::Border => "border",
            Self::Polyline => "polyline",
            Self::Patch => "patch_border",
            Self::Marked => "marked",
            Self::Intersection => "intersection",
            Self::Suggestive => "suggestive",
            Self::Ridge => "ridge",
            Self::Valley => "valley",
            Self::ApparentRidge => "apparent_ridge",
            Self::Shadow => "shadow_outline",
            Self::Outline => "outline",
            Self::ColorEdge => "color_edge",
            Self::Section => "section",
        }
    }

    /// Whether lines of this kind are chains of mesh edges, each of which can be drawn over.
    pub fn is_fixed(self) -> bool {
        Self::FIXED.contains(&self)
    }

    /// Whether lines of this kind run where the surface turns away from the eye.
    pub fn is_contour(self) -> bool {
        matches!(self, Self::Silhouette | Self::Outline)
    }

    /// Whether lines of this kind stay in the same place on the surface.
    pub fn is_static(self) -> bool {
        !matches!(
            self,
            Self::Silhouette
                | Self::Intersection
                | Self::Suggestive
                | Self::ApparentRidge
                | Self::Shadow
                | Self::Outline
        )
    }
}
