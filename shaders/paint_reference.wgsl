// Prepares the reference, which is the picture that the paint is to show, and its blurred copies.

// The length in the scene of one point on screen, at a distance from the eye.
fn point_length(distance: f32) -> f32 {
    let focal_length = length(transpose(frame.clip_from_scene)[1].xyz);
    let in_linear_view = 2.0 * select(distance, 1.0, frame.eye.w == 0.0) / (focal_length * frame.extent.y);
    return select(in_linear_view, distance / frame.chart.scale, table.is_wide == 1u);
}

// Ambient occlusion from the guide. On a plane, the inverse of the distance at a pixel is the mean of those at two
// pixels on opposite sides of it. In a corner, it is less.
@fragment
fn contact_fragment(in: PicturePosition) -> @location(0) vec4f {
    const PAIRS = 10;
    const GOLDEN_ANGLE = 2.39996;
    let texel = nearest(guide, in.uv);
    let distance = guide_distance(texel);
    let point = point_length(distance);
    var enclosure = 0.0;
    for (var pair = 0; pair < PAIRS; pair++) {
        let radius = 7.0 + 4.0 * f32(pair);
        let offset = radius * vec2f(cos(GOLDEN_ANGLE * f32(pair)), sin(GOLDEN_ANGLE * f32(pair))) / frame.extent;
        let inverses = 1.0 / vec2f(guide_distance(nearest(guide, in.uv + offset)), guide_distance(nearest(guide, in.uv - offset)));
        let rise = (distance * (1.0 - GUIDE_PRECISION) - 2.0 / (inverses.x + inverses.y)) / (radius * point);
        // What stands far in front of the surface does not touch it.
        enclosure += smoothstep(0.1, 0.8, rise) * (1.0 - smoothstep(2.0, 5.0, rise));
    }
    return vec4f(f32(has_surface(texel)) * enclosure / PAIRS);
}

// The premultiplied colour of the sky. In a wide view it follows the elevation.
fn sky_at(uv: vec2f) -> vec4f {
    var height = 1.0 - uv.y;
    if RICH {
        height = select(height, 0.5 + 0.5 * chart_direction(frame.chart, uv * frame.extent).y, table.is_wide == 1u);
    }
    let entry = 6.999 * saturate(height);
    return mix(table.sky[u32(entry)], table.sky[u32(entry) + 1u], fract(entry));
}

// The nearest colour of a style's palette. Two that are about equally near are mixed, so that nothing flickers.
fn in_palette(color: vec3f, style_index: u32) -> vec3f {
    let size = table.styles[style_index].palette_size;
    var sum = vec4f(0.0);
    for (var index = 0u; index < 8u; index++) {
        let entry = unpack4x8unorm(table.styles[style_index].palette[index / 4u][index % 4u]).rgb;
        let difference = entry - color;
        let closeness = 1.0 / (dot(difference * difference, LUMA) + 1e-3);
        sum += f32(index < size) * vec4f(entry, 1.0) * pow(closeness, 8.0);
    }
    return select(color, sum.rgb / sum.a, size > 0u);
}

@fragment
fn reference_fragment(in: PicturePosition) -> @location(0) vec4f {
    let pixel = vec2i(in.pixel.xy);
    let guide_texel = textureLoad(guide, pixel, 0);
    let style_index = style_index_of(guide_texel);
    let style = table.styles[style_index];
    var paint = textureLoad(surface_colors, pixel, 0) * f32(style.technique != UNPAINTED);
    if RICH {
        paint = vec4f(in_palette(paint.rgb / max(paint.a, 1e-4), style_index) * paint.a, paint.a);
    }
    let contact = style.contact * filtered(contact_shade, in.uv).r;
    var shade = select(NEUTRAL_SHADE, guide_texel.b + 1.1 * contact, has_surface(guide_texel));

    // Aerial perspective starts at the front of the scene's unit sphere.
    let depth = max(guide_distance(guide_texel) - max(eye_distance(vec3f(0.0)) - 1.0, 0.0), 0.0);
    let haze = f32(has_surface(guide_texel)) * style.haze.a * (1.0 - exp(-depth / style.haze_distance));
    paint = vec4f(mix(paint.rgb, style.haze.rgb * paint.a, haze), paint.a);
    shade = mix(shade, NEUTRAL_SHADE, haze);

    // A wash is transparent, so it is multiplied with the page later.
    let page = bare_page(unbent_pixel(in.pixel.xy)) * f32(style.technique != WASH);
    let inside = saturate(0.5 + margin_clearance(in.uv) * frame.pixels_per_point);
    return vec4f(on_white(over(inside * over(paint, sky_at(in.uv)), page)), mix(NEUTRAL_SHADE, shade, inside));
}

// Shrinks the source. Four bilinear taps make a tent filter over the target's texel and its neighbours.
@fragment
fn blur_fragment(in: PicturePosition) -> @location(0) vec4f {
    let reach = 0.45 * abs(vec2f(dpdx(in.uv.x), dpdy(in.uv.y)));
    let flipped = reach * vec2f(1.0, -1.0);
    return (filtered(source, in.uv + reach) + filtered(source, in.uv - reach)
        + filtered(source, in.uv + flipped) + filtered(source, in.uv - flipped)) / 4.0;
}
