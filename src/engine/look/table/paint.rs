//! The parameters of washes, brush strokes and printed dots.

use super::*;

choices!(Technique {
    Plain = "plain", Wash = "wash", Oil = "oil", Gouache = "gouache", Halftone = "halftone", Dither = "dither"
});

parameters!(PaintStyle in Paint {
    /// How the paint is put on: evenly, as transparent washes, in opaque strokes, or with dots for the shade.
    technique: Technique = ParamKind::Choice(Technique::WORDS),
    /// The width of the broadest strokes, or the size of a wash's mottling. Dots are a quarter of this apart.
    size: f32 = number(&[30.0], 16.0, 200.0, "points"),
    /// The colour that is glazed over the shadows, or the ink of the dots. Its alpha is its strength.
    shade: Color = ParamKind::Color("#50608cb0"),
    /// The colour that is mixed into the lights. A wash is thinned there instead, by this alpha.
    sunlight: Color = ParamKind::Color("transparent"),
    /// How softly the shadows end. At 0 they are two glazes with hard edges.
    softness: f32 = fraction(&[0.5]),
    /// How much shade gathers where surfaces meet, which sets an object on the ground.
    contact: f32 = fraction(&[0.0]),
    /// The colour that far things fade to. Its alpha is its strength.
    haze: Color = ParamKind::Color("transparent"),
    /// How far behind the front of the scene the haze has two thirds of its strength.
    haze_distance: f32 = number(&[2.0], 0.001, 1000.0, "radii"),
    /// Up to eight colours, to which those of the surfaces are limited before they are shaded.
    palette: Option<Ramp> = ParamKind::Ramp,
    /// How much the colour varies from stroke to stroke, or the density within a wash.
    variation: f32 = fraction(&[0.5]),
    /// How much of a surface's fine texture is kept. In opaque paint, it brings in the smallest strokes.
    detail: f32 = fraction(&[0.5]),
    /// How far edges stray from their true place.
    wobble: f32 = number(&[3.0], 0.0, 30.0, "points"),
    /// How much the pigment settles in the paper's tooth, or how strongly the bristles show in a stroke.
    grain: f32 = fraction(&[0.5]),
    /// How much pigment a wash has. At 1 it gives the surface's own colour.
    density: f32 = number(&[1.0], 0.0, 4.0, ""),
    /// How much darker a wash dries along its edges.
    edge_darkening: f32 = fraction(&[0.5]),
    /// How strongly water runs back into a wash, and leaves pale blooms with dark rims.
    blooms: f32 = fraction(&[0.0]),
    /// How much of the paper is wet, so that neighbouring washes bleed into each other.
    bleed: f32 = fraction(&[0.0]),
    /// How often two washes leave a white gap between them, or overlap.
    gaps: f32 = fraction(&[0.0]),
    /// How much bare paper a dry brush leaves in the lights of a wash.
    dry_brush: f32 = fraction(&[0.0]),
    /// How thickly oil stands on the canvas, and catches the light.
    impasto: f32 = fraction(&[0.5]),
    /// How much the finished drawing is rubbed along the surface, lines and hatching included.
    smudge: f32 = fraction(&[0.0]),
});
