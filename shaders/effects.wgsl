// Applies the effects to a finished picture or a trail. Its other variant cross-fades two pictures,
// and also serves to upscale and to darken one.

// True to cross-fade, and false to apply the effects.
override MIXES: bool = false;

// Mirrors `EffectsData` in Rust.
struct Job {
    // Added to the first picture, because a trail holds differences from the page.
    page: vec4f,
    // The size of the whole picture, in pixels.
    size: vec2f,
    // The weight of the second picture in a cross-fade.
    second: f32,
    // The weight of black in a cross-fade.
    darkness: f32,
    // The number of the kaleidoscope's wedges, or 0.
    mirrors: f32,
    // The side of a mosaic tile, in pixels.
    mosaic: f32,
    // The offset of the red and blue channels, in pixels.
    fringe: f32,
    // In radians.
    hue_turn: f32,
    invert: f32,
    vignette: f32,
    brightness: f32,
    // 1 if the wedge that the mirrors repeat points down, and -1 if up.
    wedge_direction: f32,
    // The part of the picture that the source and the target hold, in UV. xy: its origin. zw: its size.
    tile: vec4f,
}

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var first: texture_2d<f32>;
@group(0) @binding(2) var second: texture_2d<f32>;
@group(0) @binding(3) var picture_sampler: sampler;

// Samples the first picture at a position in pixels from its middle. It is mirrored beyond its edges.
fn read(position: vec2f) -> vec4f {
    let uv = 1.0 - abs(2.0 * fract((position / job.size + 0.5) / 2.0) - 1.0);
    return job.page + textureSampleLevel(first, picture_sampler, (uv - job.tile.xy) / job.tile.zw, 0.0);
}

// The kaleidoscope: folds a position into one wedge.
fn mirrored(position: vec2f) -> vec2f {
    let wedge = radians(360.0) / job.mirrors;
    let angle = abs(fract(atan2(position.x, job.wedge_direction * position.y) / wedge + 0.5) - 0.5) * wedge;
    return length(position) * vec2f(sin(angle), job.wedge_direction * cos(angle));
}

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    // This is always 0, but it is not uniform. `screen_geometry.wgsl` says why the branches below need that.
    let zero = min(pixel.x, 0.0);
    if MIXES {
        let uv = pixel.xy / job.size;
        var mixed = textureSampleLevel(first, picture_sampler, uv, 0.0);
        if job.second > zero {
            mixed = mix(mixed, textureSampleLevel(second, picture_sampler, uv, 0.0), job.second);
        }
        return mix(mixed, vec4f(0.0, 0.0, 0.0, 1.0), job.darkness);
    }
    let from_middle = pixel.xy + round(job.tile.xy * job.size) - job.size / 2.0;
    var position = select(from_middle, (floor(from_middle / job.mosaic) + 0.5) * job.mosaic, job.mosaic > 1.0);
    if job.mirrors > zero {
        position = mirrored(position);
    }
    var color = read(position);
    if job.fringe != zero {
        color = vec4f(read(position + vec2f(job.fringe, 0.0)).r, color.g, read(position - vec2f(job.fringe, 0.0)).b, color.a);
    }
    let hue_shifted = hue_turned(color.rgb, job.hue_turn);
    let vignette = 1.0 - job.vignette * smoothstep(0.25, 0.72, length(from_middle / job.size));
    let inverted = mix(hue_shifted, color.a - hue_shifted, job.invert);
    return vec4f(clamp(inverted * vignette * job.brightness, vec3f(0.0), color.aaa), color.a);
}
