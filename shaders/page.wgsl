// The paper, wherever no surface covers it.

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return with_relief(bare_page(pixel.xy), paper_under(pixel.xy, frame.paper).y);
}
