// Reads a picture through a warp, without aliasing (Chelliah §7.3.2).

@group(0) @binding(1) var source: texture_2d<f32>;
@group(0) @binding(3) var source_sampler: sampler;

// A bilinear tap stands for up to this many texels, and a pixel takes up to this many taps each way.
const TEXELS_PER_TAP = 1.3;
const MOST_TAPS = 6.0;

// The mean over a pixel's footprint. `across` and `down` are how far `place` moves in a pixel.
fn filtered(place: vec2f, across: vec2f, down: vec2f) -> vec4f {
    let size = vec2f(textureDimensions(source));
    let spans = vec2f(length(across * size), length(down * size));
    let taps = clamp(ceil(spans / TEXELS_PER_TAP), vec2f(1.0), vec2f(MOST_TAPS));
    // The taps move apart from nothing, so that no seam shows where their number changes.
    let spread = saturate(1.0 - TEXELS_PER_TAP / spans) / max(taps - 1.0, vec2f(1.0));
    var sum = vec4f(0.0);
    for (var y = 0.0; y < taps.y; y += 1.0) {
        for (var x = 0.0; x < taps.x; x += 1.0) {
            let offset = (vec2f(x, y) - (taps - 1.0) / 2.0) * spread;
            sum += textureSampleLevel(source, source_sampler, place + offset.x * across + offset.y * down, 0.0);
        }
    }
    return sum / (taps.x * taps.y);
}

// Over black, of which `coverage` leaves the rest showing.
fn dimmed(color: vec4f, gain: f32, coverage: f32) -> vec4f {
    return vec4f(color.rgb * gain * coverage, mix(1.0, color.a, coverage));
}
