// The paper's height at one place, from 0 (a valley, which resists pigment) to 1 (a peak).
// Keep its mean near 0.5. It is baked once for each paper and picture size.
//
//   in.position    vec2f  in points from the top left
//   in.pixel_size  f32    in points; finer detail cannot be seen
//   in.kind        u32    0 for no paper, 1 for "rough"
fn paper(in: PaperInput) -> f32 {
    if in.kind == 0u {
        return 0.5;
    }
    // Each scale is turned against the last, so that no grid shows.
    let turn = mat2x2f(0.8, 0.6, -0.6, 0.8);
    let tooth = value_noise(turn * in.position / 1.5) - 0.5;
    let grain = value_noise(turn * turn * in.position / vec2f(2.7, 3.6)) - 0.5;
    let hills = value_noise(turn * turn * turn * in.position / 8.0) - 0.5;
    return 0.5 + 0.75 * tooth * saturate(1.2 / in.pixel_size) + 0.7 * grain * saturate(2.5 / in.pixel_size) + 0.3 * hills;
}
