//! The kinds of line that an object can have.

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    Silhouette,
    Crease,
    Border,
    Polyline,
    Patch,
    Marked,
    Intersection,
    Suggestive,
    Ridge,
    Valley,
    ApparentRidge,
    Shadow,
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

    /// The setting of an object that names its brush.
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
        }
    }

    /// Whether its lines are chains of the mesh, each of which can be drawn over.
    pub fn is_fixed(self) -> bool {
        Self::FIXED.contains(&self)
    }

    /// Whether the line always stays on the same place of the surface.
    pub fn is_static(self) -> bool {
        !matches!(
            self,
            Self::Silhouette
                | Self::Intersection
                | Self::Suggestive
                | Self::ApparentRidge
                | Self::Shadow
        )
    }
}
