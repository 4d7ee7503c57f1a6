// Blackens what is beside the screen: around a dome's circle, or for the vertex method, which it also evens.

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    var light = margin_coverage(chart_margin(frame.chart, pixel.xy / frame.pixels_per_point));
    if VIEW == BENT {
        let lens = frame.bend.lens;
        let hit = hollow_hit(frame.bend.hollow, lens.origin, ray_of(lens, pixel.xy / frame.bend.size));
        let seen = margin_coverage(hit.margin) * margin_coverage(picture_margin(place_in(frame.bend.source, hit.point)));
        light = select(0.0, seen * evening_gain(frame.bend, hit), seen > 0.0);
    }
    return vec4f(0.0, 0.0, 0.0, 1.0 - light);
}
