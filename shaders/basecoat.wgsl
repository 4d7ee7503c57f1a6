// The paint on a surface at one pixel: an sRGB colour and alpha. The paper shows through the alpha.
//
//   in.color       vec4f  what the object's basecoats lay down here, all together
//   in.base        vec4f  the object's colour, with the model's own mixed in
//   in.brightness  f32    0 facing away from a light, 1 facing it, and about 0.3 in a shadow
//   in.normal      vec3f  of unit length, in the world
//   in.world       vec3f  the place in the world
//   in.uv          vec2f  the model's texture coordinates, from the top left, or else a flat projection
//   in.to_eye      vec3f  of unit length
//   in.position    vec2f  in points from the top left
//   in.paper       f32    the paper's height, 0 to 1
//   in.time        f32    in seconds
fn basecoat(in: BasecoatInput) -> vec4f {
    return in.color;
}
