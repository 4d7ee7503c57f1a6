// Strokes, as one quad a segment, anti-aliased by distance.
//
// Two segments that meet are parted along their bisector, so each pixel of a translucent stroke
// is blended once, while real crossings still darken.

struct BrushInput {
    color: vec4f,
    across: f32,
    phase: f32,
    width: f32,
    softness: f32,
    position: vec2f,
    paper: f32,
    time: f32,
}

// The twin of `StrokePoint` in Rust.
struct StrokePoint {
    position: vec2f,
    tangent: vec2f,
    radius: f32,
    depth: f32,
    phase: f32,
    phase_step: f32,
    color: u32,
    medium: u32,
    rivals: u32,
    tilt: f32,
}

struct Medium {
    // Softness, grain, the inked share of a dash, and the dashes in a repeat.
    // A softness below 0 marks an overlay, which the hook must not restyle.
    style: vec4f,
    paper: vec4f,
}

@group(2) @binding(0) var<storage, read> stroke_points: array<StrokePoint>;
@group(2) @binding(1) var<storage, read> media: array<Medium>;
// a: the pigment. r: the shade, where a half leaves the colour as it is.
@group(3) @binding(0) var swatch: texture_2d<f32>;
@group(3) @binding(1) var swatch_sampler: sampler;

// All lengths are in pixels.
struct StrokeVaryings {
    @builtin(position) pixel: vec4f,
    @location(0) @interpolate(flat) ends: vec4f,
    @location(1) @interpolate(flat) tangents: vec4f,
    // The two radii, the phase, and its step.
    @location(2) @interpolate(flat) shape: vec4f,
    // The colours at the two ends, the rivals, and the segment's index.
    @location(3) @interpolate(flat) segment: vec4u,
    @location(4) @interpolate(flat) style: vec4f,
    @location(5) @interpolate(flat) paper: vec4f,
}

// Room around a segment, so that every pixel that it shades lies wholly inside its quad.
// A warp may shrink that room, and bends the segment inside its quad.
override FRINGE: f32 = select(0.85, 4.0, VIEW == BENT);

// In clip space. Where the wall meets the floor, a warped segment has a corner that its quad would cut off.
fn room_for_kink(ends: vec4f, side: f32) -> vec2f {
    const PIXELS = 2.0;
    if VIEW != BENT {
        return vec2f(0.0);
    }
    let size = frame.extent * frame.pixels_per_point;
    let way = normalize((bent_place(ends.zw / size) - bent_place(ends.xy / size)) * frame.bend.size + vec2f(1e-9, 0.0));
    return side * vec2f(way.y, -way.x) * 2.0 * PIXELS / frame.bend.size;
}

@vertex
fn vertex_main(@builtin(vertex_index) index: u32) -> StrokeVaryings {
    let a = stroke_points[index / 4u];
    let b = stroke_points[index / 4u + 1u];
    let ends = vec4f(a.position, b.position) * frame.pixels_per_point;
    let radii = vec2f(a.radius, b.radius) * frame.pixels_per_point;
    let reach = max(radii.x, radii.y) + FRINGE;
    let direction = normalize(ends.zw - ends.xy + vec2f(1e-9, 0.0));
    let is_far_end = (index & 2u) != 0u;
    // The quad runs past each end as far as the bisector leans, or the round cap reaches.
    let cosine = max(dot(select(a.tangent, b.tangent, is_far_end), direction), 0.5);
    let overhang = reach * min(sqrt(max(1.0 - cosine * cosine, 0.0)) / cosine, 1.0) + FRINGE;
    let to_the_right = select(-reach, reach, (index & 1u) != 0u);
    let sideways = vec2f(-direction.y, direction.x) * to_the_right;
    let corner = select(ends.xy - direction * overhang, ends.zw + direction * overhang, is_far_end) + sideways;
    let clip = bent_place(corner / (frame.extent * frame.pixels_per_point)) + room_for_kink(ends, sign(to_the_right));
    // Hatching lies in the surface's tangent plane, so it need not float to pass the depth test.
    let along = select(-overhang, overhang, is_far_end) / max(distance(ends.xy, ends.zw), overhang);
    let spine_depth = mix(a.depth, b.depth, along + f32(is_far_end));
    let depth = spine_depth + select(a.tilt, b.tilt, is_far_end) * to_the_right / frame.pixels_per_point;
    let pixel = vec4f(clip, saturate(depth), 1.0);
    let shape = vec4f(radii, a.phase, a.phase_step);
    let segment = vec4u(a.color, b.color, a.rivals - 1u, index / 4u);
    return StrokeVaryings(pixel, ends, vec4f(a.tangent, b.tangent), shape, segment, media[a.medium].style, media[a.medium].paper);
}

// The share of a pixel at `distance` from the middle of a band that the band covers.
fn band_coverage(distance: f32, radius: f32) -> f32 {
    return saturate(min(distance + 0.5, radius) - max(distance - 0.5, -radius));
}

// Each dash is a capsule that fits exactly within its share of the repeat. Returns how far along
// the stroke a place is from the capsule's spine, and the capsule's radius.
fn dash_shape(phase: f32, share: f32, repeat_length: f32, radius: f32) -> vec2f {
    let half_length = share * repeat_length / 2.0;
    let from_middle = abs(fract(phase - share / 2.0 + 0.5) - 0.5) * repeat_length;
    let rounding = min(radius, half_length);
    return vec2f(max(from_middle - (half_length - rounding), 0.0), rounding);
}

// Inside a bend that is tighter than the stroke is wide, segments overlap that are not neighbours.
// Returns how near the nearest of the `rivals` on one side of segment `own` comes, in points.
fn nearest_rival(place: vec2f, own: u32, rivals: u32, step: i32) -> f32 {
    var nearest = 1e9;
    for (var count = 1; count <= i32(rivals); count++) {
        let index = i32(own) + count * step;
        if index < 0 || stroke_points[index].rivals == 0u {
            break;
        }
        let from_start = place - stroke_points[index].position;
        let span = stroke_points[index + 1].position - stroke_points[index].position;
        let distance = length(from_start - span * saturate(dot(from_start, span) / max(dot(span, span), 1e-12)));
        nearest = select(nearest, min(nearest, distance), count > 1);
    }
    return nearest;
}

// How many pixels of the target one of the unwarped picture covers, in a direction. Edges are
// smoothed over one pixel of the target, so that the warp does not blur them.
fn enlargement(pixel: vec2f, direction: vec2f) -> f32 {
    if VIEW != BENT {
        return 1.0;
    }
    return 1.0 / clamp(length(vec2f(dot(dpdx(pixel), direction), dot(dpdy(pixel), direction))), 0.05, 8.0);
}

// `steps` are how far `along` and `across` move in a pixel.
fn textured(color: vec4f, along: f32, across: f32, steps: vec2f) -> vec4f {
    if !RICH {
        return color;
    }
    // A texture that is squeezed along the stroke may blur across it by two pixels, and no more.
    let texels = steps * vec2f(textureDimensions(swatch)) * vec2f(1.0, 0.5);
    let level = log2(clamp(texels.x, texels.y, 2.0 * texels.y));
    let texel = textureSampleLevel(swatch, swatch_sampler, vec2f(along, 0.5 + across / 2.0), level);
    return vec4f(color.rgb + (texel.r - 128.0 / 255.0) * (0.16 + 0.3 * color.rgb), color.a * texel.a);
}

@fragment
fn fragment_main(in: StrokeVaryings) -> @location(0) vec4f {
    let pixel = unbent_pixel(in.pixel.xy);
    let from_start = pixel - in.ends.xy;
    var is_ours = dot(from_start, in.tangents.xy) >= 0.0
        && (dot(pixel - in.ends.zw, in.tangents.zw) < 0.0 || all(in.tangents.zw == vec2f(0.0)));
    let span = in.ends.zw - in.ends.xy;
    let span_length = max(length(span), 1e-6);
    let along = dot(from_start, span) / (span_length * span_length);
    let side = sign(span.x * from_start.y - span.y * from_start.x);
    let radius = mix(in.shape.x, in.shape.y, saturate(along));
    let phase = in.shape.z + in.shape.w * along;
    let repeat_length = span_length / max(abs(in.shape.w) * in.style.w, 1e-6);

    let from_spine = from_start - span * saturate(along);
    let distance = length(from_spine);
    let sharpness = enlargement(pixel, select(from_spine / distance, vec2f(-span.y, span.x) / span_length, distance < 1e-3));
    var coverage = band_coverage(distance * sharpness, radius * sharpness);
    if in.style.z < 1.0 {
        let shape = dash_shape(phase * in.style.w, in.style.z, repeat_length, radius);
        let from_dash = length(vec2f(shape.x, max(distance - (radius - shape.y), 0.0)));
        // Dashes that are finer than pixels are seen as their tone.
        coverage = mix(coverage * in.style.z, min(coverage, band_coverage(from_dash * sharpness, shape.y * sharpness)), saturate(repeat_length - 1.0));
    }

    let sheet = paper_under(pixel, in.paper);
    let points = 1.0 / frame.pixels_per_point;
    let place = pixel * points;
    if in.segment.z > 0u {
        let nearest = min(nearest_rival(place, in.segment.w, in.segment.z, -1), nearest_rival(place, in.segment.w, in.segment.z, 1));
        is_ours = is_ours && distance * points <= nearest + 1e-3;
    }
    let across = side * saturate(distance / (radius + 0.5));
    let plain = mix(unpack4x8unorm(in.segment.x), unpack4x8unorm(in.segment.y), saturate(along));
    let color = textured(plain, phase * in.style.w, across, 1.0 / vec2f(repeat_length, radius + 0.5));
    let hooked = brush(BrushInput(color, across, fract(phase), 2.0 * radius * points, in.style.x, place, sheet.x, frame.time));
    let paint = saturate(select(hooked, color, in.style.x < 0.0));
    let alpha = select(0.0, coverage * deposit(paint.a, sheet.x, in.style.y), is_ours);
    return with_relief(vec4f(paint.rgb * alpha, alpha), mix(LEVEL_RELIEF, sheet.y, 0.7 * min(in.style.y, 1.0)));
}
