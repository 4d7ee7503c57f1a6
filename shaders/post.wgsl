// The final colour of one pixel: sRGB, premultiplied by alpha. `picture(uv)` reads any other place.
//
//   in.color     vec4f  the drawing here
//   in.uv        vec2f  0 to 1 from the top left
//   in.position  vec2f  in points from the top left
//   in.size      vec2f  the picture's size in points
//   in.time      f32    in seconds
fn post(in: PostInput) -> vec4f {
    return in.color;
}
