// Shared by every pass. Colours are sRGB and are blended as such, as ink is in most drawing programs.

struct Frame {
    clip_from_scene: mat4x4f,
    background: vec4f,
    // xyz: the lights' summed direction. w: their brightness on a surface that is edge-on to it.
    light: vec4f,
    // Where the rays meet: w is 0 if they are parallel.
    eye: vec4f,
    // The centre and the radius in the world of the scene's unit sphere.
    world: vec4f,
    // The picture's size in points.
    extent: vec2f,
    time: f32,
    pixels_per_point: f32,
    paper_kind: u32,
}

@group(0) @binding(0) var<uniform> frame: Frame;
// r: the paper's height. g: its relief, where 0.5 is level.
@group(1) @binding(0) var paper_sheet: texture_2d<f32>;

// How much the paper's relief lightens and darkens what is drawn on it.
const RELIEF_CONTRAST = 0.085;

fn paper_under(pixel: vec2f) -> vec2f {
    return textureLoad(paper_sheet, vec2i(pixel), 0).rg;
}

// The pigment that stays at a pressure, on paper of a height (Kalnins, equations 3.1 to 3.3).
fn deposit(pressure: f32, height: f32) -> f32 {
    return mix(saturate(2.0 * pressure - 1.0), saturate(2.0 * pressure), height);
}

// Premultiplied.
fn bare_page() -> vec4f {
    return vec4f(frame.background.rgb * frame.background.a, frame.background.a);
}

fn with_relief(color: vec4f, relief: f32) -> vec4f {
    return vec4f(color.rgb * (1.0 + RELIEF_CONTRAST * (relief - 0.5)), color.a);
}

// One triangle that covers the picture, at the far plane.
@vertex
fn whole_picture(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 1.0, 1.0);
}

// For hooks: smooth noise from 0 to 1, with features about one unit wide.
fn value_noise(at: vec2f) -> f32 {
    let cell = bitcast<vec2u>(vec2i(floor(at)));
    let blend = smoothstep(vec2f(0.0), vec2f(1.0), fract(at));
    var corners = (cell.x + vec4u(0u, 1u, 0u, 1u)) * 0x9e3779b9u + (cell.y + vec4u(0u, 0u, 1u, 1u)) * 0x85ebca6bu;
    corners = (corners ^ (corners >> vec4u(16u))) * 0x7feb352du;
    corners = (corners ^ (corners >> vec4u(15u))) * 0x846ca68bu;
    let levels = vec4f(corners >> vec4u(8u)) / 16777216.0;
    let rows = mix(levels.xz, levels.yw, blend.x);
    return mix(rows.x, rows.y, blend.y);
}
