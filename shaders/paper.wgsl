// The paper's height at one place, from 0 (a valley, which resists pigment) to 1 (a peak).
// Keep its mean near 0.5. It is baked for each sheet, and contrast and brightness come afterwards.
//
//   in.height      f32    what the sheet's pattern or scan has here; 0.5 with no paper
//   in.position    vec2f  in points from the top left, divided by the sheet's scale
//   in.pixel_size  f32    in the same units; finer detail cannot be seen
fn paper(in: PaperInput) -> f32 {
    return in.height;
}
