// How transparent pigments mix.

// How much bluer than the rest a colour is, and how much yellower.
fn blue_and_yellow(color: vec3f) -> vec2f {
    return saturate(vec2f(color.b - max(color.r, color.g), min(color.r, color.g) - color.b));
}

// The colour of one transparent glaze over another, each given as it looks on white.
//
// Each filters the light, so they multiply. Real blue and yellow pigments both let green through, which three
// channels cannot express, so that green is added.
fn glazed(first: vec3f, second: vec3f) -> vec3f {
    const SHARED_GREEN = 0.45;
    let green = SHARED_GREEN * dot(blue_and_yellow(first), blue_and_yellow(second).yx);
    return first * second + vec3f(0.0, green, 0.0);
}

// The colour of a premultiplied paint on white.
fn on_white(paint: vec4f) -> vec3f {
    return paint.rgb + 1.0 - paint.a;
}

// The thinnest premultiplied paint that has this colour on white.
fn as_glaze(color: vec3f) -> vec4f {
    let white = min(color.r, min(color.g, color.b));
    return vec4f(color - white, 1.0 - white);
}
