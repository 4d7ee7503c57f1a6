// The effects on a finished picture, which may be a trail. Also mixes two pictures, and enlarges one.

override MIXES: bool = false;

struct Job {
    // What the first picture holds the difference from.
    page: vec4f,
    size: vec2f,
    // The share of the second picture, and of black.
    second: f32,
    darkness: f32,
    mirrors: f32,
    // These two are in pixels.
    mosaic: f32,
    fringe: f32,
    hue_turn: f32,
    invert: f32,
    vignette: f32,
    brightness: f32,
    // 1 if the wedge that the mirrors repeat points down, and -1 if up.
    wedge_way: f32,
}

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var first: texture_2d<f32>;
@group(0) @binding(2) var second: texture_2d<f32>;
@group(0) @binding(3) var picture_sampler: sampler;

// `place` is in pixels from the middle. Beyond its edges the picture is mirrored.
fn read(place: vec2f) -> vec4f {
    let folded = 1.0 - abs(2.0 * fract((place / job.size + 0.5) / 2.0) - 1.0);
    return job.page + textureSampleLevel(first, picture_sampler, folded, 0.0);
}

fn mirrored(place: vec2f) -> vec2f {
    let wedge = radians(360.0) / job.mirrors;
    let angle = abs(fract(atan2(place.x, job.wedge_way * place.y) / wedge + 0.5) - 0.5) * wedge;
    return length(place) * vec2f(sin(angle), job.wedge_way * cos(angle));
}

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    // It is 0, but no constant: `venue.wgsl` says why a branch needs that.
    let zero = min(pixel.x, 0.0);
    if MIXES {
        let uv = pixel.xy / job.size;
        var mixed = textureSampleLevel(first, picture_sampler, uv, 0.0);
        if job.second > zero {
            mixed = mix(mixed, textureSampleLevel(second, picture_sampler, uv, 0.0), job.second);
        }
        return mix(mixed, vec4f(0.0, 0.0, 0.0, 1.0), job.darkness);
    }
    let from_middle = pixel.xy - job.size / 2.0;
    var place = select(from_middle, (floor(from_middle / job.mosaic) + 0.5) * job.mosaic, job.mosaic > 1.0);
    if job.mirrors > zero {
        place = mirrored(place);
    }
    var color = read(place);
    if job.fringe != zero {
        color = vec4f(read(place + vec2f(job.fringe, 0.0)).r, color.g, read(place - vec2f(job.fringe, 0.0)).b, color.a);
    }
    let turned = hue_turned(color.rgb, job.hue_turn);
    let shade = 1.0 - job.vignette * smoothstep(0.25, 0.72, length(from_middle / job.size));
    return vec4f(clamp(mix(turned, color.a - turned, job.invert) * shade * job.brightness, vec3f(0.0), color.aaa), color.a);
}
