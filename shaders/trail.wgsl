// Ages the trail, and lays the new picture into it. It holds how each place differs from the page, and keeps the
// larger difference. That falls at a fixed rate, so nothing outlasts the trail's length.

struct Job {
    page: vec4f,
    // From a place to where it was in the last frame. Places are in heights of the picture, from its middle.
    back: mat3x3f,
    size: vec2f,
    fading: f32,
    hue_turn: f32,
}

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var drawn: texture_2d<f32>;
@group(0) @binding(2) var trail: texture_2d<f32>;
@group(0) @binding(3) var trail_sampler: sampler;

// A trail that stands out by less than this melts into the picture, so that the paper's grain does not smear.
const GRAIN = 0.05;

fn strength(difference: vec4f) -> f32 {
    let size = abs(difference);
    return max(max(size.r, size.g), max(size.b, size.a));
}

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let now = textureLoad(drawn, vec2i(pixel.xy), 0) - job.page;
    let was = (job.back * vec3f((pixel.xy - job.size / 2.0) / job.size.y, 1.0)).xy * job.size.y / job.size + 0.5;
    let old = textureSampleLevel(trail, trail_sampler, was, 0.0);
    let left = select(0.0, strength(old) - job.fading, picture_margin(was) >= 0.0);
    if left <= strength(now) {
        return now;
    }
    let turned = vec4f(hue_turned(old.rgb, job.hue_turn), old.a);
    return mix(now, turned * left / strength(turned), smoothstep(0.0, GRAIN, left - strength(now)));
}
