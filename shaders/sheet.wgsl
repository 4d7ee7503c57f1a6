// Bakes the paper hook into a texture, whenever the paper or the picture's size changes.

struct PaperInput {
    position: vec2f,
    pixel_size: f32,
    kind: u32,
}

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let pixel_size = 1.0 / frame.pixels_per_point;
    let position = pixel.xy * pixel_size;
    let height = saturate(paper(PaperInput(position, pixel_size, frame.paper_kind)));
    // The sheet is lit from the top left.
    let towards_light = saturate(paper(PaperInput(position - 0.9, pixel_size, frame.paper_kind)));
    return vec4f(height, 0.5 + height - towards_light, 0.0, 1.0);
}
