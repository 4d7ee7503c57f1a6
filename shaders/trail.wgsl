// Ages a trail, and adds the new picture to it.
//
// A texel holds a colour's difference from the page, and keeps the larger of the old and the new one.
// The old difference falls at a fixed rate, so nothing outlasts the trail's length.

// Mirrors `TrailData` in Rust.
struct Job {
    // The page's premultiplied colour.
    page: vec4f,
    // Maps a position to where it was in the last frame. Positions are in picture heights from the middle.
    back: mat3x3f,
    // In pixels.
    size: vec2f,
    // How much strength the trail loses in this frame.
    fading: f32,
    // How far its hue rotates in this frame, in radians.
    hue_turn: f32,
}

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var drawn: texture_2d<f32>;
@group(0) @binding(2) var trail: texture_2d<f32>;
@group(0) @binding(3) var trail_sampler: sampler;

// A trail that stands out by less than this blends into the picture, so that the paper's grain does not smear.
const GRAIN = 0.05;

fn strength(difference: vec4f) -> f32 {
    let magnitudes = abs(difference);
    return max(max(magnitudes.r, magnitudes.g), max(magnitudes.b, magnitudes.a));
}

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let current = textureLoad(drawn, vec2i(pixel.xy), 0) - job.page;
    let previous_uv = (job.back * vec3f((pixel.xy - job.size / 2.0) / job.size.y, 1.0)).xy * job.size.y / job.size + 0.5;
    let previous = textureSampleLevel(trail, trail_sampler, previous_uv, 0.0);
    let remaining = select(0.0, strength(previous) - job.fading, picture_margin(previous_uv) >= 0.0);
    if remaining <= strength(current) {
        return current;
    }
    let hue_shifted = vec4f(hue_turned(previous.rgb, job.hue_turn), previous.a);
    return mix(current, hue_shifted * remaining / strength(hue_shifted), smoothstep(0.0, GRAIN, remaining - strength(current)));
}
