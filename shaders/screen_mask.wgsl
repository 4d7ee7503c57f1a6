// The screen mask: blends black over the pixels outside a dome's circle or, with the vertex method,
// over those that miss the screen. With the vertex method it also evens out the brightness.

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    var gain = margin_coverage(chart_margin(frame.chart, pixel.xy / frame.pixels_per_point));
    if VIEW == BENT {
        let lens = frame.bend.lens;
        let hit = hollow_hit(frame.bend.hollow, lens.origin, ray_of(lens, pixel.xy / frame.bend.size));
        let coverage = margin_coverage(hit.margin) * margin_coverage(picture_margin(pinhole_project(frame.bend.source, hit.point)));
        gain = select(0.0, coverage * evening_gain(frame.bend, hit), coverage > 0.0);
    }
    return vec4f(0.0, 0.0, 0.0, 1.0 - gain);
}
