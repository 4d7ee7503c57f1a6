// The paint on a surface at one pixel: an sRGB colour and alpha. The paper shows through the alpha.
//
//   in.color       vec4f  the object's colour, with the model's own mixed in
//   in.shade       vec4f  the colour that is glazed over its dark side
//   in.bands       f32    1 for a flat basecoat, or the number of toon tones
//   in.brightness  f32    0 facing away from a light, 1 facing it
//   in.normal      vec3f  of unit length, in the world
//   in.world       vec3f  the place in the world
//   in.uv          vec2f  the model's texture coordinates, from the top left, or 0
//   in.to_eye      vec3f  of unit length
//   in.position    vec2f  in points from the top left
//   in.paper       f32    the paper's height, 0 to 1
//   in.time        f32    in seconds
fn basecoat(in: BasecoatInput) -> vec4f {
    // The paper's tooth roughens the edge of each band, as it does a wash's.
    let level = (in.brightness - 0.08 + 0.03 * (in.paper - 0.5)) * in.bands;
    let edge = fwidth(in.brightness) * in.bands + 0.01;
    let band = round(level) + saturate((level - round(level)) / edge + 0.5) - 1.0;
    let darkness = select(1.0 - saturate(band / (in.bands - 1.0)), 0.0, in.bands <= 1.0);
    let glaze = in.shade.a * darkness;
    let alpha = mix(in.color.a, 1.0, glaze);
    return vec4f(mix(in.color.rgb * in.color.a, in.shade.rgb, glaze) / max(alpha, 1e-4), alpha);
}
