// Fills the quads of dabs: as patches of noise, brush strokes, printed dots and smudges.

// How much of a pixel is on the dab's own surface. The dab may run `spill` points out over what lies behind.
fn on_own_surface(in: DabVaryings, spill: f32) -> f32 {
    let reach = length(in.local * in.shape.zw);
    let pulled_in = mix(in.uv, in.shape.xy, saturate(spill / (reach + 1e-3)));
    let here = depth_offset(nearest(guide, in.uv), in.pose.z, in.pose.w, reach);
    let further_in = depth_offset(nearest(guide, pulled_in), in.pose.z, in.pose.w, reach);
    return saturate(2.0 + here) * saturate(2.0 - further_in);
}

// The patches are summed, which is sparse convolution noise (Lewis 1989; Bénard and others 2010).
@fragment
fn noise_fragment(in: DabVaryings) -> @location(0) vec4f {
    // The noise grows with its surface in a zoom, while patches of finer noise fade in (Bénard and others 2009).
    let texels_per_radius = vec2f(24.0, 32.0) / in.color.r;
    let opacity = in.color.a * (1.0 - smoothstep(0.3, 1.0, dot(in.local, in.local))) * on_own_surface(in, 3.0 * in.style.z);
    return 0.75 * opacity * tile_at(TILE_SIDE * in.random.xy + texels_per_radius * in.local);
}

// The paint of a stroke at one point.
struct StrokeSample {
    // How far inside the stroke's edge it is, in half widths.
    inside: f32,
    // The groove or the ridge of a bristle, about −0.25 to 0.25.
    bristle: f32,
    // A broader streak of paint that is not quite mixed.
    streak: f32,
    height: f32,
}

fn stroke_sample(in: DabVaryings, local: vec2f) -> StrokeSample {
    // The stroke is an arc that starts blunt and narrows to its tail.
    let across = (local.y - 0.9 * in.random.z * (local.x * local.x - 0.4)) / (0.78 - (0.2 + 0.3 * in.random.w) * local.x - 0.1 * local.x * local.x);
    let noise = tile_at(TILE_SIDE * in.random.xy + vec2f(1.3 * local.x, 0.42 * across * in.shape.w) + vec2f(3.0, 0.0) * local.x * (1.0 - in.style.w));
    let ends = 1.0 - abs(local.x) - (0.28 + 0.6 * noise.a + 1.2 * noise.r) * saturate(0.45 + 0.7 * local.x) - (0.16 + 0.3 * in.random.w) * across * across;
    let inside = min(1.0 - abs(across) + 0.35 * noise.g, ends * in.shape.z / in.shape.w);
    // The brush pushes paint to its sides, and runs dry towards the tail.
    let body = smoothstep(0.0, 0.32, inside) * (1.0 - 0.35 * smoothstep(0.25, 0.7, inside)) * (0.75 - 0.35 * local.x);
    return StrokeSample(inside, noise.a, noise.r, body * (1.0 + 1.1 * in.style.x * noise.a + noise.r));
}

@fragment
fn brush_stroke_fragment(in: DabVaryings) -> @location(0) vec4f {
    const TO_LIGHT = vec2f(-0.6, -0.8);
    let here = stroke_sample(in, in.local);

    // A stroke stops soon after it has run into another colour, or off its surface.
    let reach = length(in.local * in.shape.zw);
    let overshoot = in.style.z * (1.0 + 1.6 * in.random.w + in.style.w * (2.0 * here.streak + 0.8 * here.bristle));
    let further_in = mix(in.uv, in.shape.xy, saturate(overshoot / (reach + 1e-3)));
    let under = filtered_in_tile(reference, further_in);
    // The guide has no anti-aliasing, so it is read further in still, and the colours decide the edge if they can.
    let guide_uv = mix(in.uv, in.shape.xy, saturate((overshoot + 2.5) / (reach + 1e-3)));
    let depth = depth_offset(nearest(guide, guide_uv), in.pose.z, in.pose.w, reach);
    let mismatch = max(color_distance(under.rgb, in.subject.rgb), abs(under.a - in.subject.a));
    let belongs = (1.0 - smoothstep(0.1, 0.2, mismatch + 0.1 * here.bristle)) * saturate(3.0 - abs(depth));

    // A stroke that comes in starts as a few bristles, as from a dry brush.
    let load = smoothstep(0.0, 0.5, 1.5 * in.color.a - 0.5 + (1.0 - in.color.a) * 2.0 * here.bristle) * saturate(4.0 * in.color.a);
    let edge_width = 1.2 * fwidth(here.inside) + 0.02 + 0.06 * in.style.w;
    let alpha = saturate(here.inside / edge_width) * belongs * load * (1.0 + in.style.w * (0.35 * in.style.x * here.bristle - 0.08));

    // Impasto is lit by the slope of the paint's height (Hertzmann 2002).
    let to_light = vec2f(dot(TO_LIGHT, in.pose.xy), dot(TO_LIGHT, vec2f(-in.pose.y, in.pose.x)));
    let step = max(1.0, 1.0 / frame.pixels_per_point);
    let rise = here.height - stroke_sample(in, in.local + step * to_light / in.shape.zw).height;
    let thickness = in.style.y * (0.3 + dot(in.color.rgb, LUMA)) * (1.0 + 1.6 * in.random.z) * sqrt(in.shape.w / 16.0);
    let relief = thickness * clamp(0.55 * rise + 0.4 * max(rise - 0.1, 0.0), -0.12, 0.16);
    let streaks = in.style.x * (0.2 * here.streak * vec3f(1.0, 0.8, 0.5) + 0.08 * here.bristle) * (0.3 + in.color.rgb);
    // Gouache dries chalky, and shows the tooth of the paper.
    let tooth = (1.0 - in.style.w) * 0.16 * in.style.x * tile_at(TILE_SIDE * in.random.yx + 0.55 * in.local * in.shape.zw).a;
    return premultiplied(saturate(vec4f(in.color.rgb + streaks + tooth + relief * (0.35 + 0.65 * in.color.rgb), alpha)));
}

@fragment
fn dot_fragment(in: DabVaryings) -> @location(0) vec4f {
    let radius = in.shape.z * frame.pixels_per_point - 1.0;
    let from_centre = length(in.local) * (radius + 1.0);
    let coverage = saturate(radius + 0.5 - from_centre) * saturate(2.0 * radius);
    return premultiplied(vec4f(in.color.rgb, in.style.w * coverage * on_own_surface(in, 0.0)));
}

// Drags the finished picture along the dab, as a finger does.
@fragment
fn smudge_fragment(in: DabVaryings) -> @location(0) vec4f {
    const TAPS = 6;
    let noise = tile_at(TILE_SIDE * in.random.xy + vec2f(3.0, 14.0) * in.local);
    let drag = (0.4 + noise.a) * in.shape.z * in.pose.xy / frame.extent;
    var dragged = vec4f(0.0);
    for (var tap = 0; tap < TAPS; tap++) {
        dragged += filtered_in_tile(source, in.uv - drag * (f32(tap) + 0.5 + noise.a) / TAPS) / TAPS;
    }
    let pressure = (1.0 - smoothstep(0.1, 1.0, dot(in.local, in.local))) * (0.7 + 1.5 * noise.r);
    return dragged * saturate(in.style.w * in.color.a * pressure) * on_own_surface(in, 0.5 * in.shape.z);
}
