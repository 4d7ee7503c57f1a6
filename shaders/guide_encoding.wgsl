// The guide: a picture that tells the painting passes about the surface at each pixel.
//
// rg: the logarithm of its distance, in 16 bits. b: its shade, which is 1 less its brightness.
// a: 1 more than the index of its style of paint. Where there is no surface, all four are 0.

// The shade of what is neither lit nor in shadow, such as the sky.
const NEUTRAL_SHADE = 0.25;
// The index in the table of styles that stands for no paint.
const NO_STYLE = 127u;
// Distances run down from 2 to the power of this, in radii, over so many octaves.
const FARTHEST_OCTAVE = 14.0;
const DISTANCE_OCTAVES = 36.0;
// Two distances that differ by less than this fraction may be the same.
const GUIDE_PRECISION = 0.0005;
// The distance that an orthographic eye is given from the scene's centre.
const ORTHOGRAPHIC_DISTANCE = 16.0;

fn eye_distance(position: vec3f) -> f32 {
    return select(distance(position, frame.eye.xyz), ORTHOGRAPHIC_DISTANCE - dot(position, frame.eye.xyz), frame.eye.w == 0.0);
}

fn packed_guide(distance: f32, shade: f32, style_index: u32) -> vec4f {
    let code = 255.0 * saturate((FARTHEST_OCTAVE - log2(max(distance, 1e-9))) / DISTANCE_OCTAVES);
    return vec4f(floor(code) / 255.0, fract(code), shade, f32(style_index + 1u) / 255.0);
}

fn guide_distance(texel: vec4f) -> f32 {
    return exp2(FARTHEST_OCTAVE - DISTANCE_OCTAVES * (texel.r + texel.g / 255.0));
}

fn has_surface(texel: vec4f) -> bool {
    return texel.a > 0.0;
}
