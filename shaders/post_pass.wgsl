// Runs the post hook over the finished drawing. This pass is skipped while the hook is the built-in one.

// `post.wgsl` describes the fields.
struct PostInput {
    color: vec4f,
    uv: vec2f,
    position: vec2f,
    size: vec2f,
    time: f32,
}

@group(2) @binding(0) var drawn: texture_2d<f32>;
@group(2) @binding(1) var drawn_sampler: sampler;

// For the hook: the drawing at any UV position.
fn picture(uv: vec2f) -> vec4f {
    return textureSampleLevel(drawn, drawn_sampler, uv_in_tile(uv), 0.0);
}

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let position = unbent_pixel(pixel.xy) / frame.pixels_per_point;
    return post(PostInput(textureLoad(drawn, vec2i(pixel.xy), 0), position / frame.extent, position, frame.extent, frame.time));
}
