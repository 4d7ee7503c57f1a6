// The frame's uniforms, the paper, and helpers that every scene pass shares.
// Colours are sRGB and are blended as such, as ink is in most drawing programs.

// Each pass has a plain, a standard and a rich variant, because a software rasterizer pays for every
// branch, taken or not. `ShaderFeatures` in Rust lists what each can draw.
override PLAIN: bool = false;
override RICH: bool = true;

// The target of this pass: 0 for the viewer's own picture, `BENT` for the projector's picture by the
// vertex method, and `CUBE_FACE` for one face of a wide view's cubemap. `ViewKind` in Rust.
override VIEW: u32 = 0u;
const BENT = 1u;
const CUBE_FACE = 2u;

// Mirrors `FrameData` in Rust.
struct Frame {
    clip_from_scene: mat4x4f,
    // The page's colour, with straight alpha.
    background: vec4f,
    // xyz: the summed direction of the lights that are not in `scene_lights`. w: the brightness of a surface that is
    // edge-on to that direction.
    light: vec4f,
    // The eye's homogeneous position in the scene. w is 0 in a parallel projection.
    eye: vec4f,
    // The scene's unit sphere in world coordinates. xyz: its centre. w: its radius.
    world: vec4f,
    // The page's paper, in the form that `paper_under` takes.
    paper: vec4f,
    // The picture's size in points.
    extent: vec2f,
    // The fraction of the backdrop's width and height that the picture shows.
    backdrop_crop: vec2f,
    // In seconds. It wraps to 0 every 2,840 seconds.
    time: f32,
    pixels_per_point: f32,
    light_count: u32,
    // How far to the right this eye sees the paper, in pixels.
    paper_shift: f32,
    // The projector and the screen, when `VIEW` is `BENT`.
    bend: ScreenProjection,
    // This field and those below are for a wide view. The chart takes directions in scene space.
    chart: SphereChart,
    eye_from_scene: mat3x3f,
    // The tangent of half of a cube face's field of view. It is just over 1, so that faces overlap.
    face_slope: f32,
    // A bit for each cube face that has anything drawn on it.
    drawn_faces: u32,
    // The pixel of the picture at the target's top left. It is 0 unless the picture is drawn in tiles.
    tile_origin: vec2f,
    // The part of the picture that the target holds, in UV. xy: its origin. zw: its size.
    tile: vec4f,
}

@group(0) @binding(0) var<uniform> frame: Frame;
// A layer for each paper stock. r: the paper's height. g: how much its relief lightens what is on it.
@group(1) @binding(0) var paper_sheets: texture_2d_array<f32>;
@group(1) @binding(1) var mirroring: sampler;
@group(1) @binding(2) var backdrop: texture_2d<f32>;

// The stored relief of flat paper.
const LEVEL_RELIEF = 128.0 / 255.0;
// What one whole unit of relief adds to a colour.
const RELIEF_RANGE = 0.6;

// The paper's height and relief at a pixel of the unwarped picture.
// `paper.xy` is the origin that the sheet is pinned to, `paper.z` its zoom in octaves (below 0 if it
// is not pinned), and `paper.w` its layer.
fn paper_under(unshifted_pixel: vec2f, paper: vec4f) -> vec2f {
    let pixel = unshifted_pixel - vec2f(frame.paper_shift, 0.0);
    if !RICH || paper.z < 0.0 {
        let size = vec2f(textureDimensions(paper_sheets));
        if VIEW != 0u {
            return textureSampleLevel(paper_sheets, mirroring, pixel / size, i32(paper.w), 0.0).rg;
        }
        let in_tile = pixel - frame.tile_origin;
        let mirrored = vec2f(min(abs(in_tile.x), 2.0 * size.x - in_tile.x), in_tile.y);
        return textureLoad(paper_sheets, vec2i(clamp(mirrored, vec2f(0.0), size - 1.0)), i32(paper.w), 0).rg;
    }
    let uv = (pixel / frame.pixels_per_point - paper.xy) / frame.extent / exp2(paper.z);
    let coarse = textureSampleLevel(paper_sheets, mirroring, 0.5 + uv, i32(paper.w), 0.0).rg - LEVEL_RELIEF;
    let fine = textureSampleLevel(paper_sheets, mirroring, 0.5 + 2.0 * uv, i32(paper.w), 0.0).rg - LEVEL_RELIEF;
    // Cross-fade two octaves. They are uncorrelated, so weights of unit length keep the variance.
    let weights = normalize(vec2f(1.0 - paper.z, paper.z));
    return saturate(LEVEL_RELIEF + weights.x * coarse + weights.y * fine);
}

// The pigment that a given pressure leaves on paper of a given height (Kalnins, equations 3.1 to 3.3).
// `grain` scales the paper's tooth. At a height of 0.5, the result equals the pressure.
fn deposit(pressure: f32, height: f32, grain: f32) -> f32 {
    let tooth = saturate(0.5 + (height - 0.5) * grain);
    return mix(saturate(2.0 * pressure - 1.0), saturate(2.0 * pressure), tooth);
}

fn premultiplied(color: vec4f) -> vec4f {
    return vec4f(color.rgb * color.a, color.a);
}

// Porter and Duff's "over", for premultiplied colours.
fn over(top: vec4f, bottom: vec4f) -> vec4f {
    return top + bottom * (1.0 - top.a);
}

// The premultiplied colour of the page: the backdrop over the background.
fn bare_page(pixel: vec2f) -> vec4f {
    if !RICH {
        return premultiplied(frame.background);
    }
    let uv_per_pixel = frame.backdrop_crop / (frame.extent * frame.pixels_per_point);
    let uv = (pixel - vec2f(frame.paper_shift, 0.0)) * uv_per_pixel + (1.0 - frame.backdrop_crop) / 2.0;
    let color = textureSampleGrad(backdrop, mirroring, uv, vec2f(uv_per_pixel.x, 0.0), vec2f(0.0, uv_per_pixel.y));
    return over(premultiplied(color), premultiplied(frame.background));
}

// Lightens or darkens a premultiplied colour by the paper's relief.
fn with_relief(color: vec4f, relief: f32) -> vec4f {
    return vec4f(clamp(color.rgb + RELIEF_RANGE * (relief - LEVEL_RELIEF) * color.a, vec3f(0.0), color.aaa), color.a);
}

// Maps a UV position in the whole picture to one in the tile that is being drawn.
fn uv_in_tile(uv: vec2f) -> vec2f {
    return (uv - frame.tile.xy) / frame.tile.zw;
}

// The pixel of the unwarped picture that a pixel of the target shows.
fn unbent_pixel(pixel: vec2f) -> vec2f {
    if VIEW != BENT {
        return pixel + frame.tile_origin;
    }
    let uv = carried_over(frame.bend.hollow, frame.bend.lens, frame.bend.source, pixel / frame.bend.size);
    return uv * frame.extent * frame.pixels_per_point;
}

// Maps a UV position in the unwarped picture to clip space in the target.
fn bent_uv(uv: vec2f) -> vec2f {
    if VIEW != BENT {
        return clip_from_uv(uv_in_tile(uv));
    }
    return clip_from_uv(carried_over(frame.bend.hollow, frame.bend.source, frame.bend.lens, uv));
}

// For hooks: smooth noise from 0 to 1, with features about one unit wide.
fn value_noise(at: vec2f) -> f32 {
    let cell = bitcast<vec2u>(vec2i(floor(at)));
    let blend = smoothstep(vec2f(0.0), vec2f(1.0), fract(at));
    var hashes = (cell.x + vec4u(0u, 1u, 0u, 1u)) * 0x9e3779b9u + (cell.y + vec4u(0u, 0u, 1u, 1u)) * 0x85ebca6bu;
    hashes = (hashes ^ (hashes >> vec4u(16u))) * 0x7feb352du;
    hashes = (hashes ^ (hashes >> vec4u(15u))) * 0x846ca68bu;
    let corner_values = vec4f(hashes >> vec4u(8u)) / 16777216.0;
    let rows = mix(corner_values.xz, corner_values.yw, blend.x);
    return mix(rows.x, rows.y, blend.y);
}
