// Shared by every pass. Colours are sRGB and are blended as such, as ink is in most drawing programs.

// Each pass has a plain variant and a rich one, because a software rasterizer pays for every branch,
// taken or not. The rich one adds pinned paper, backdrops, textures, lamps and stacked coats.
override RICH: bool = true;

// What is drawn into: the picture itself, the projector's by the vertex method, or a face of a wide view's cube.
override VIEW: u32 = 0u;
const BENT = 1u;
const CUBE_FACE = 2u;

struct Frame {
    clip_from_scene: mat4x4f,
    background: vec4f,
    // xyz: the plain lights' summed direction. w: their brightness on a surface that is edge-on to it.
    light: vec4f,
    // Where the rays meet: w is 0 if they are parallel.
    eye: vec4f,
    // The centre and the radius in the world of the scene's unit sphere.
    world: vec4f,
    // The page's, as `paper_under` takes it.
    paper: vec4f,
    // The picture's size in points.
    extent: vec2f,
    // The share of the backdrop that the picture shows.
    backdrop_crop: vec2f,
    time: f32,
    pixels_per_point: f32,
    lamp_count: u32,
    // How far to the right this eye sees the paper, in pixels.
    paper_shift: f32,
    bend: ScreenThrow,
    // The rest is of a wide view. Its chart takes directions in the scene.
    chart: SphereChart,
    eye_from_scene: mat3x3f,
    depth_range: vec2f,
    face_slope: f32,
    // A bit for each face that anything is drawn on.
    drawn_faces: u32,
}

@group(0) @binding(0) var<uniform> frame: Frame;
// A layer for each stock. r: the paper's height. g: how much its relief lightens what is on it.
@group(1) @binding(0) var paper_sheets: texture_2d_array<f32>;
@group(1) @binding(1) var mirroring: sampler;
@group(1) @binding(2) var backdrop: texture_2d<f32>;

// The stored relief of a level place, and what a whole unit of it adds to a colour.
const LEVEL_RELIEF = 128.0 / 255.0;
const RELIEF_RANGE = 0.6;

// `paper` is the origin that the sheet is pinned to, its zoom (below 0 if it is not pinned), and its layer.
fn paper_under(seen: vec2f, paper: vec4f) -> vec2f {
    let pixel = seen - vec2f(frame.paper_shift, 0.0);
    if !RICH || paper.z < 0.0 {
        let size = vec2f(textureDimensions(paper_sheets));
        if VIEW != 0u {
            return textureSampleLevel(paper_sheets, mirroring, pixel / size, i32(paper.w), 0.0).rg;
        }
        let mirrored = vec2f(min(abs(pixel.x), 2.0 * size.x - pixel.x), pixel.y);
        return textureLoad(paper_sheets, vec2i(clamp(mirrored, vec2f(0.0), size - 1.0)), i32(paper.w), 0).rg;
    }
    let place = (pixel / frame.pixels_per_point - paper.xy) / frame.extent / exp2(paper.z);
    let coarse = textureSampleLevel(paper_sheets, mirroring, 0.5 + place, i32(paper.w), 0.0).rg - LEVEL_RELIEF;
    let fine = textureSampleLevel(paper_sheets, mirroring, 0.5 + 2.0 * place, i32(paper.w), 0.0).rg - LEVEL_RELIEF;
    // The two are unrelated, so their variances add up.
    let weights = normalize(vec2f(1.0 - paper.z, paper.z));
    return saturate(LEVEL_RELIEF + weights.x * coarse + weights.y * fine);
}

// The pigment that stays at a pressure, on paper of a height (Kalnins, equations 3.1 to 3.3).
// `grain` multiplies the tooth. At a height of a half, all of the pressure stays.
fn deposit(pressure: f32, height: f32, grain: f32) -> f32 {
    let tooth = saturate(0.5 + (height - 0.5) * grain);
    return mix(saturate(2.0 * pressure - 1.0), saturate(2.0 * pressure), tooth);
}

fn premultiplied(color: vec4f) -> vec4f {
    return vec4f(color.rgb * color.a, color.a);
}

// Both are premultiplied.
fn over(top: vec4f, bottom: vec4f) -> vec4f {
    return top + bottom * (1.0 - top.a);
}

// Premultiplied.
fn bare_page(pixel: vec2f) -> vec4f {
    if !RICH {
        return premultiplied(frame.background);
    }
    let step = frame.backdrop_crop / (frame.extent * frame.pixels_per_point);
    let uv = (pixel - vec2f(frame.paper_shift, 0.0)) * step + (1.0 - frame.backdrop_crop) / 2.0;
    let color = textureSampleGrad(backdrop, mirroring, uv, vec2f(step.x, 0.0), vec2f(0.0, step.y));
    return over(premultiplied(color), premultiplied(frame.background));
}

fn with_relief(color: vec4f, relief: f32) -> vec4f {
    return vec4f(clamp(color.rgb + RELIEF_RANGE * (relief - LEVEL_RELIEF) * color.a, vec3f(0.0), color.aaa), color.a);
}

// The pixel of the unwarped picture that a pixel of the target shows.
fn unbent_pixel(pixel: vec2f) -> vec2f {
    if VIEW != BENT {
        return pixel;
    }
    let place = carried_over(frame.bend.hollow, frame.bend.lens, frame.bend.source, pixel / frame.bend.size);
    return place * frame.extent * frame.pixels_per_point;
}

// Where a place in the unwarped picture is drawn, in clip space.
fn bent_place(place: vec2f) -> vec2f {
    if VIEW != BENT {
        return place_to_clip(place);
    }
    return place_to_clip(carried_over(frame.bend.hollow, frame.bend.source, frame.bend.lens, place));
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
