// The inputs of the painting passes, and the shading that they share.
// `paint_reference.wgsl`, `wash.wgsl`, `dabs.wgsl` and `dab_marks.wgsl` have the passes themselves.

// The values of a style's `technique`.
const PLAIN_PAINT = 0u;
const WASH = 1u;
const OIL = 2u;
const GOUACHE = 3u;
const HALFTONE = 4u;
const DITHER = 5u;
const UNPAINTED = 6u;

// Mirrors `PaintStyleData` in Rust. The settings of `paint` describe the fields.
struct PaintStyle {
    shade: vec4f,
    sunlight: vec4f,
    haze: vec4f,
    // Eight packed colours.
    palette: array<vec4u, 2>,
    palette_size: u32,
    technique: u32,
    size: f32,
    softness: f32,
    contact: f32,
    haze_distance: f32,
    variation: f32,
    detail: f32,
    wobble: f32,
    grain: f32,
    density: f32,
    edge_darkening: f32,
    blooms: f32,
    bleed: f32,
    gaps: f32,
    dry_brush: f32,
    impasto: f32,
    smudge: f32,
}

// Mirrors `PaintTableData` in Rust.
struct PaintTable {
    // Premultiplied colours, from the bottom to the top.
    sky: array<vec4f, 8>,
    // The index of the style where there is no surface.
    page_style: u32,
    // In points.
    margin: f32,
    // 1 for a dome or a panorama.
    is_wide: u32,
    styles: array<PaintStyle, 128>,
}

@group(2) @binding(0) var<uniform> table: PaintTable;
// The premultiplied colours of the surfaces. Painted ones have no light and no page in them.
@group(2) @binding(2) var surface_colors: texture_2d<f32>;
@group(2) @binding(3) var guide: texture_2d<f32>;
// r: how enclosed the surface is by what is near it.
@group(2) @binding(4) var contact_shade: texture_2d<f32>;
// What is to be painted. rgb: the colour without light, on white. a: the shade.
@group(2) @binding(5) var reference: texture_2d<f32>;
// The reference, blurred over about 5 and about 25 points.
@group(2) @binding(6) var near_blur: texture_2d<f32>;
@group(2) @binding(7) var far_blur: texture_2d<f32>;
// A texel for each dab, with its colour and its opacity.
@group(2) @binding(8) var dab_colors: texture_2d<f32>;
// The channels of `noise_tile`, as dabs have laid them on the surfaces, at two scales. Each has a mean of 0.
@group(2) @binding(9) var fine_noise: texture_2d<f32>;
@group(2) @binding(10) var broad_noise: texture_2d<f32>;
@group(2) @binding(11) var source: texture_2d<f32>;
// rg: a smooth displacement. b: mottling. a: grain. Each has a mean of one half.
@group(3) @binding(0) var noise_tile: texture_2d<f32>;
@group(3) @binding(1) var repeating: sampler;

// The side of `noise_tile`, in texels.
const TILE_SIDE = 256.0;
const LUMA = vec3f(0.3, 0.55, 0.15);
// The shades at which the first and the second glaze of a shadow begin.
const GLAZE_SHADES = vec2f(0.4, 0.56);

struct PicturePosition {
    @builtin(position) pixel: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn picture_vertex(@builtin(vertex_index) corner: u32) -> PicturePosition {
    let uv = 2.0 * vec2f(f32(corner & 1u), f32(corner >> 1u));
    return PicturePosition(vec4f(clip_from_uv(uv), 0.0, 1.0), frame.tile.xy + uv * frame.tile.zw);
}

@fragment
fn copy_fragment(in: PicturePosition) -> @location(0) vec4f {
    return textureLoad(source, vec2i(in.pixel.xy), 0);
}

fn filtered(picture: texture_2d<f32>, uv: vec2f) -> vec4f {
    return textureSampleLevel(picture, mirroring, uv, 0.0);
}

// For the pictures that have every pixel, and so hold only the tile that is being drawn.
fn filtered_in_tile(picture: texture_2d<f32>, uv: vec2f) -> vec4f {
    return filtered(picture, uv_in_tile(uv));
}

fn nearest(picture: texture_2d<f32>, uv: vec2f) -> vec4f {
    let size = vec2f(textureDimensions(picture));
    return textureLoad(picture, vec2i(clamp(uv_in_tile(uv) * size, vec2f(0.0), size - 1.0)), 0);
}

// The noise at a position in texels, with a mean of 0.
fn tile_at(texel: vec2f) -> vec4f {
    return textureSampleLevel(noise_tile, repeating, texel / TILE_SIDE, 0.0) - 0.5;
}

fn style_index_of(guide_texel: vec4f) -> u32 {
    let index = min(u32(255.0 * guide_texel.a + 0.5) - 1u, NO_STYLE);
    return select(table.page_style, index, has_surface(guide_texel));
}

// How far two colours are apart, from 0 to about 1.
fn color_distance(first: vec3f, second: vec3f) -> f32 {
    let difference = abs(first - second);
    return max(difference.r, max(difference.g, difference.b));
}

// How much of the two glazes of a shadow lie on a place that has this shade.
fn glaze_amounts(shade: f32, softness: f32) -> vec2f {
    let half_width = mix(0.012, 0.15, softness);
    return smoothstep(GLAZE_SHADES - half_width, GLAZE_SHADES + half_width, vec2f(shade));
}

fn sunlit_amount(shade: f32) -> f32 {
    return saturate(1.0 - shade / NEUTRAL_SHADE);
}

// The colour of opaque paint for a texel of the reference.
fn lit_color(texel: vec4f, style: PaintStyle) -> vec3f {
    let darkness = style.shade.a * dot(glaze_amounts(texel.a, style.softness), vec2f(0.5));
    // A painter has no black, so the darkest colours are lifted.
    let color = texel.rgb + select(0.1, 0.0, style.technique == PLAIN_PAINT) * (1.0 - texel.rgb) * (1.0 - texel.rgb);
    // Shade is mixed from the colour itself and from the style's, so that it stays saturated.
    let in_shade = color * mix(color, vec3f(1.0), 0.6) * style.shade.rgb + 0.075 * style.shade.rgb;
    let in_sun = saturate(style.sunlight.rgb * (0.12 + color * (1.55 - 0.6 * color)));
    let half_width = 0.03 + 0.6 * style.softness;
    let sunlit = smoothstep(0.42 - half_width, 0.42 + half_width, sunlit_amount(texel.a));
    return mix(mix(color, in_shade, darkness), in_sun, style.sunlight.a * mix(0.7, 1.0, style.softness) * sunlit);
}

// How far inside the ragged margin a position is, in points. The margin belongs to the page, and does not move.
fn margin_clearance(uv: vec2f) -> f32 {
    let position = uv * frame.extent;
    // The corners are rounded, as a brush leaves them.
    let rounding = 2.0 * table.margin;
    let into_corner = abs(position - frame.extent / 2.0) - frame.extent / 2.0 + rounding;
    let in_picture = rounding - length(max(into_corner, vec2f(0.0))) - min(max(into_corner.x, into_corner.y), 0.0);
    let in_wide_view = select(1e4, chart_margin(frame.chart, position), frame.chart.reach > 0.0);
    let noise = tile_at(position / vec2f(15.0, 6.0));
    let ragged = table.margin * (1.0 + 1.5 * noise.b + 0.12 * noise.a);
    return select(1e4, select(in_picture, in_wide_view, table.is_wide == 1u) - ragged, table.margin > 0.0);
}

// Everything but washes: unpainted surfaces, and the even coat that lies under strokes and dots.
@fragment
fn underpainting_fragment(in: PicturePosition) -> @location(0) vec4f {
    let pixel = vec2i(in.pixel.xy);
    let guide_texel = textureLoad(guide, pixel, 0);
    let style = table.styles[style_index_of(guide_texel)];
    if style.technique == WASH {
        discard;
    }
    let texel = textureLoad(reference, pixel, 0);
    let is_printed = style.technique == HALFTONE || style.technique == DITHER;
    let color = select(lit_color(texel, style), texel.rgb, is_printed);
    let page = bare_page(unbent_pixel(in.pixel.xy));
    let unlit = over(textureLoad(surface_colors, pixel, 0), page);
    // On a transparent page, a shadow needs an alpha of its own.
    let alpha = max(unlit.a, as_glaze(color).a);
    let painted = vec4f(color - (1.0 - alpha), alpha);
    // An unpainted surface has its relief already. Between strokes, it would show as a screen that the scene moves behind.
    let is_unpainted = style.technique == UNPAINTED;
    let is_under_strokes = (style.technique == OIL || style.technique == GOUACHE) && margin_clearance(in.uv) > 0.0;
    let is_level = is_under_strokes || (is_unpainted && has_surface(guide_texel));
    let relief = select(paper_under(unbent_pixel(in.pixel.xy), frame.paper).y, LEVEL_RELIEF, is_level);
    return with_relief(select(painted, unlit, is_unpainted), relief);
}
