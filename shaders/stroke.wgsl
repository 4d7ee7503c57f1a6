// Draws strokes, as one quad for each segment, anti-aliased by the distance to the centre line.
//
// Two segments that meet are clipped at their bisector, so each pixel of a translucent stroke
// is blended once, while real crossings still darken.

// `brush.wgsl` describes the fields.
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

// Mirrors `StrokePoint` in Rust, which describes the fields.
struct StrokePoint {
    position: vec2f,
    tangent: vec2f,
    radius: f32,
    depth: f32,
    phase: f32,
    phase_step: f32,
    color: u32,
    medium: u32,
    // 0 unless a segment starts here. Otherwise, 1 more than the number of segments on each side that
    // may overlap it.
    overlap_count: u32,
    tilt: f32,
}

// Mirrors `MediumData` in Rust.
struct Medium {
    // x: softness. y: grain. z: the inked fraction of a dash period. w: the dash periods in one repeat.
    // A softness below 0 marks an overlay, which the hook must not restyle.
    style: vec4f,
    paper: vec4f,
}

@group(2) @binding(0) var<storage, read> stroke_points: array<StrokePoint>;
@group(2) @binding(1) var<storage, read> media: array<Medium>;
// The brush's texture. a: the pigment. r: the shade, where 0.5 leaves the colour unchanged.
@group(3) @binding(0) var swatch: texture_2d<f32>;
@group(3) @binding(1) var swatch_sampler: sampler;

// All lengths are in pixels.
struct StrokeVaryings {
    @builtin(position) pixel: vec4f,
    // The segment's start and end.
    @location(0) @interpolate(flat) ends: vec4f,
    @location(1) @interpolate(flat) tangents: vec4f,
    // xy: the radii at the two ends. z: the phase at the start. w: its increase along the segment.
    @location(2) @interpolate(flat) shape: vec4f,
    // xy: the packed colours at the two ends. z: how many segments on each side may overlap this one.
    // w: the segment's index.
    @location(3) @interpolate(flat) segment: vec4u,
    @location(4) @interpolate(flat) style: vec4f,
    @location(5) @interpolate(flat) paper: vec4f,
}

// The padding around a segment in pixels, so that every pixel that it shades lies wholly inside its quad.
// The vertex method needs more, because a warp may shrink the padding and bends the segment.
override FRINGE: f32 = select(0.85, 4.0, VIEW == BENT);

// An extra offset for a quad's corner, in clip space. Where the screen's wall meets its floor, a
// warped segment has a kink that its quad would otherwise cut off.
fn room_for_kink(ends: vec4f, side: f32) -> vec2f {
    const PIXELS = 2.0;
    if VIEW != BENT {
        return vec2f(0.0);
    }
    let size = frame.extent * frame.pixels_per_point;
    let direction = normalize((bent_uv(ends.zw / size) - bent_uv(ends.xy / size)) * frame.bend.size + vec2f(1e-9, 0.0));
    return side * vec2f(direction.y, -direction.x) * 2.0 * PIXELS / frame.bend.size;
}

// Vertex 4i + k is corner k of the segment that starts at point i. Bit 0 of k picks the side, and
// bit 1 the end.
@vertex
fn vertex_main(@builtin(vertex_index) index: u32) -> StrokeVaryings {
    let a = stroke_points[index / 4u];
    let b = stroke_points[index / 4u + 1u];
    let ends = vec4f(a.position, b.position) * frame.pixels_per_point;
    let radii = vec2f(a.radius, b.radius) * frame.pixels_per_point;
    let half_width = max(radii.x, radii.y) + FRINGE;
    let direction = normalize(ends.zw - ends.xy + vec2f(1e-9, 0.0));
    let is_far_end = (index & 2u) != 0u;
    // The quad runs past each end as far as the bisector leans, or the round cap reaches.
    let cosine = max(dot(select(a.tangent, b.tangent, is_far_end), direction), 0.5);
    let overhang = half_width * min(sqrt(max(1.0 - cosine * cosine, 0.0)) / cosine, 1.0) + FRINGE;
    let side_offset = select(-half_width, half_width, (index & 1u) != 0u);
    let sideways = vec2f(-direction.y, direction.x) * side_offset;
    let corner = select(ends.xy - direction * overhang, ends.zw + direction * overhang, is_far_end) + sideways;
    let clip = bent_uv(corner / (frame.extent * frame.pixels_per_point)) + room_for_kink(ends, sign(side_offset));
    // Hatching lies in the surface's tangent plane, so it need not float to pass the depth test.
    let along = select(-overhang, overhang, is_far_end) / max(distance(ends.xy, ends.zw), overhang);
    let centre_depth = mix(a.depth, b.depth, along + f32(is_far_end));
    let depth = centre_depth + select(a.tilt, b.tilt, is_far_end) * side_offset / frame.pixels_per_point;
    // A depth that is not positive marks a stroke that nothing hides.
    let pixel = vec4f(clip, select(saturate(depth), 1.0, a.depth <= 0.0), 1.0);
    let shape = vec4f(radii, a.phase, a.phase_step);
    let segment = vec4u(a.color, b.color, a.overlap_count - 1u, index / 4u);
    return StrokeVaryings(pixel, ends, vec4f(a.tangent, b.tangent), shape, segment, media[a.medium].style, media[a.medium].paper);
}

// The fraction of a pixel that a band covers, if the pixel is at `distance` from its middle.
fn band_coverage(distance: f32, radius: f32) -> f32 {
    return saturate(min(distance + 0.5, radius) - max(distance - 0.5, -radius));
}

// Each dash is a capsule that exactly fits its fraction of the period. x: the distance along the
// stroke from the capsule's axis segment. y: the capsule's radius.
fn dash_shape(phase: f32, inked_fraction: f32, period: f32, radius: f32) -> vec2f {
    let half_length = inked_fraction * period / 2.0;
    let from_middle = abs(fract(phase - inked_fraction / 2.0 + 0.5) - 0.5) * period;
    let rounding = min(radius, half_length);
    return vec2f(max(from_middle - (half_length - rounding), 0.0), rounding);
}

// The distance in points to the nearest overlapping segment on one side, not counting the neighbour.
// Such segments overlap inside a bend that is tighter than the stroke is wide. `step` is -1 or 1.
fn nearest_overlap(position: vec2f, segment: u32, overlap_count: u32, step: i32) -> f32 {
    var nearest = 1e9;
    for (var count = 1; count <= i32(overlap_count); count++) {
        let index = i32(segment) + count * step;
        if index < 0 || stroke_points[index].overlap_count == 0u {
            break;
        }
        let from_start = position - stroke_points[index].position;
        let span = stroke_points[index + 1].position - stroke_points[index].position;
        let distance = length(from_start - span * saturate(dot(from_start, span) / max(dot(span, span), 1e-12)));
        nearest = select(nearest, min(nearest, distance), count > 1);
    }
    return nearest;
}

// How many pixels of the target one pixel of the unwarped picture covers, along `direction`. Edges
// are anti-aliased over one pixel of the target, so that the warp does not blur them.
fn enlargement(pixel: vec2f, direction: vec2f) -> f32 {
    if VIEW != BENT {
        return 1.0;
    }
    return 1.0 / clamp(length(vec2f(dot(dpdx(pixel), direction), dot(dpdy(pixel), direction))), 0.05, 8.0);
}

// Applies the brush's texture. `steps` holds the change of `along` and `across` over one pixel.
fn textured(color: vec4f, along: f32, across: f32, steps: vec2f) -> vec4f {
    if !RICH {
        return color;
    }
    // A texture that is squeezed along the stroke may blur across it by two pixels, and no more.
    let texels = steps * vec2f(textureDimensions(swatch)) * vec2f(1.0, 0.5);
    let mip_level = log2(clamp(texels.x, texels.y, 2.0 * texels.y));
    let texel = textureSampleLevel(swatch, swatch_sampler, vec2f(along, 0.5 + across / 2.0), mip_level);
    return vec4f(color.rgb + (texel.r - 128.0 / 255.0) * (0.16 + 0.3 * color.rgb), color.a * texel.a);
}

@fragment
fn fragment_main(in: StrokeVaryings) -> @location(0) vec4f {
    let pixel = unbent_pixel(in.pixel.xy);
    let from_start = pixel - in.ends.xy;
    // The segment owns the pixels between the bisectors at its two ends.
    var owns_pixel = dot(from_start, in.tangents.xy) >= 0.0
        && (dot(pixel - in.ends.zw, in.tangents.zw) < 0.0 || all(in.tangents.zw == vec2f(0.0)));
    let span = in.ends.zw - in.ends.xy;
    let span_length = max(length(span), 1e-6);
    let along = dot(from_start, span) / (span_length * span_length);
    let side = sign(span.x * from_start.y - span.y * from_start.x);
    let radius = mix(in.shape.x, in.shape.y, saturate(along));
    let phase = in.shape.z + in.shape.w * along;
    let period = span_length / max(abs(in.shape.w) * in.style.w, 1e-6);

    // Coverage by the solid stroke, and then by its dashes.
    let from_centre = from_start - span * saturate(along);
    let distance = length(from_centre);
    let sharpness = enlargement(pixel, select(from_centre / distance, vec2f(-span.y, span.x) / span_length, distance < 1e-3));
    var coverage = band_coverage(distance * sharpness, radius * sharpness);
    if !PLAIN && in.style.z < 1.0 {
        let dash = dash_shape(phase * in.style.w, in.style.z, period, radius);
        let from_dash = length(vec2f(dash.x, max(distance - (radius - dash.y), 0.0)));
        // Dashes that are finer than pixels fade to their mean tone.
        let mean_coverage = coverage * in.style.z;
        let dash_coverage = min(coverage, band_coverage(from_dash * sharpness, dash.y * sharpness));
        coverage = mix(mean_coverage, dash_coverage, saturate(period - 1.0));
    }

    let paper_sample = paper_under(pixel, in.paper);
    let points_per_pixel = 1.0 / frame.pixels_per_point;
    let position = pixel * points_per_pixel;
    if !PLAIN && in.segment.z > 0u {
        // Of the segments that overlap here, only the nearest draws the pixel.
        let nearest_before = nearest_overlap(position, in.segment.w, in.segment.z, -1);
        let nearest_after = nearest_overlap(position, in.segment.w, in.segment.z, 1);
        let nearest = min(nearest_before, nearest_after);
        owns_pixel = owns_pixel && distance * points_per_pixel <= nearest + 1e-3;
    }

    // Colour, from the vertices, the texture, the hook and the paper.
    let across = side * saturate(distance / (radius + 0.5));
    let vertex_color = mix(unpack4x8unorm(in.segment.x), unpack4x8unorm(in.segment.y), saturate(along));
    let color = textured(vertex_color, phase * in.style.w, across, 1.0 / vec2f(period, radius + 0.5));
    let hook_color = brush(BrushInput(color, across, fract(phase), 2.0 * radius * points_per_pixel, in.style.x, position, paper_sample.x, frame.time));
    let paint = saturate(select(hook_color, color, in.style.x < 0.0));
    let alpha = select(0.0, coverage * deposit(paint.a, paper_sample.x, in.style.y), owns_pixel);
    return with_relief(vec4f(paint.rgb * alpha, alpha), mix(LEVEL_RELIEF, paper_sample.y, 0.7 * min(in.style.y, 1.0)));
}
