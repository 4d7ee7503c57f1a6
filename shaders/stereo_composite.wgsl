// The stereo composite: joins the two eyes' finished pictures, at the output's own pixels.

// 0 for two panels, 1 for alternate rows or columns, and 2 for an anaglyph.
override LAYOUT: u32 = 0u;

// Mirrors `CompositeData` in Rust. Lengths are in pixels.
struct Job {
    // The size of a panel.
    panel: vec2f,
    // The top left corner of the second panel.
    second: vec2f,
    // (0, 1) to interlace rows, and (1, 0) to interlace columns.
    stripes: vec2i,
    // The output's position on its monitor.
    corner: vec2i,
    // The width of a row or column. It is over 1 when supersampling.
    stripe: i32,
}

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var first: texture_2d<f32>;
@group(0) @binding(2) var second: texture_2d<f32>;
@group(0) @binding(3) var eye_sampler: sampler;

// Eric Dubois's least-squares matrices for red and cyan glasses. They are transposed here, so the
// colour multiplies from the left.
const TO_RED = mat3x3f(0.437, 0.449, 0.164, -0.062, -0.062, -0.024, -0.048, -0.050, -0.017);
const TO_CYAN = mat3x3f(-0.011, -0.032, -0.007, 0.377, 0.761, 0.009, -0.026, -0.093, 1.234);

// Decodes sRGB.
fn linear(color: vec3f) -> vec3f {
    return select(pow((color + 0.055) / 1.055, vec3f(2.4)), color / 12.92, color <= vec3f(0.04045));
}

// Encodes linear light as sRGB.
fn encoded(light: vec3f) -> vec3f {
    return select(1.055 * pow(light, vec3f(1.0 / 2.4)) - 0.055, 12.92 * light, light <= vec3f(0.0031308));
}

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    if LAYOUT == 0u {
        if all(pixel.xy < job.panel) {
            return textureSampleLevel(first, eye_sampler, pixel.xy / job.panel, 0.0);
        }
        if all(pixel.xy > job.second) {
            return textureSampleLevel(second, eye_sampler, (pixel.xy - job.second) / job.panel, 0.0);
        }
        return vec4f(0.0, 0.0, 0.0, 1.0);
    }
    let left = textureLoad(first, vec2i(pixel.xy), 0);
    let right = textureLoad(second, vec2i(pixel.xy), 0);
    if LAYOUT == 1u {
        return select(left, right, (dot(vec2i(pixel.xy) / job.stripe + job.corner, job.stripes) & 1) == 1);
    }
    return vec4f(encoded(saturate(linear(left.rgb) * TO_RED + linear(right.rgb) * TO_CYAN)), max(left.a, right.a));
}
