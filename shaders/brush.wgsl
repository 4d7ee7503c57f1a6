// The pigment of a stroke at one pixel: an sRGB colour, with the pressure as alpha.
// Edges, dashes and the paper's grain are applied afterwards.
//
//   in.color     vec4f  the brush's colour and alpha, with its texture
//   in.across    f32    -1 at one edge of the stroke, 1 at the other
//   in.phase     f32    0 to 1 along one repeat of the pattern; it sticks to the line
//   in.width     f32    the stroke's width here, in points
//   in.softness  f32    the brush's softness
//   in.position  vec2f  in points from the top left
//   in.paper     f32    the paper's height, 0 to 1
//   in.time      f32    in seconds
fn brush(in: BrushInput) -> vec4f {
    let pressure = saturate((1.0 - abs(in.across)) / max(in.softness, 1e-4));
    return vec4f(in.color.rgb, in.color.a * pressure);
}
