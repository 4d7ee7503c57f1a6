// The paper, wherever no surface covers it.

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let seen = unbent_pixel(pixel.xy);
    return with_relief(bare_page(seen), paper_under(seen, frame.paper).y);
}
