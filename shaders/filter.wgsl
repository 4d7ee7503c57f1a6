// Anisotropic filtering, to read a picture through a warp without aliasing (Chelliah §7.3.2).

@group(0) @binding(1) var source: texture_2d<f32>;
@group(0) @binding(3) var source_sampler: sampler;

// The most texels that one bilinear tap stands for.
const TEXELS_PER_TAP = 1.3;
// The most taps that a pixel takes along each axis.
const MOST_TAPS = 6.0;

// The mean of `source` over a pixel's footprint, from a UV position and its screen-space derivatives.
fn filtered(uv: vec2f, uv_dx: vec2f, uv_dy: vec2f) -> vec4f {
    let size = vec2f(textureDimensions(source));
    let footprint_texels = vec2f(length(uv_dx * size), length(uv_dy * size));
    let taps = clamp(ceil(footprint_texels / TEXELS_PER_TAP), vec2f(1.0), vec2f(MOST_TAPS));
    // The spacing of the taps grows from 0, so that no seam shows where their number changes.
    let spacing = saturate(1.0 - TEXELS_PER_TAP / footprint_texels) / max(taps - 1.0, vec2f(1.0));
    var sum = vec4f(0.0);
    for (var y = 0.0; y < taps.y; y += 1.0) {
        for (var x = 0.0; x < taps.x; x += 1.0) {
            let offset = (vec2f(x, y) - (taps - 1.0) / 2.0) * spacing;
            sum += textureSampleLevel(source, source_sampler, uv + offset.x * uv_dx + offset.y * uv_dy, 0.0);
        }
    }
    return sum / (taps.x * taps.y);
}

// Scales a colour by `gain`, and fades it to opaque black as `coverage` falls to 0.
fn dimmed(color: vec4f, gain: f32, coverage: f32) -> vec4f {
    return vec4f(color.rgb * gain * coverage, mix(1.0, color.a, coverage));
}
