// Draws the page, wherever no surface covers it.

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let unwarped_pixel = unbent_pixel(pixel.xy);
    return with_relief(bare_page(unwarped_pixel), paper_under(unwarped_pixel, frame.paper).y);
}
