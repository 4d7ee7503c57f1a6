// Brings the surfaces from a cube's faces into a wide view, with the depth that hides hatching.

@group(2) @binding(0) var face_colors: texture_2d_array<f32>;
@group(2) @binding(1) var face_depths: texture_2d_array<f32>;

struct Gathered {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

// A plane's depth varies evenly across a face, so it is mixed from four texels without error.
fn face_depth(place: vec2f, face: i32) -> f32 {
    let texel = place * vec2f(textureDimensions(face_depths)) - 0.5;
    let first = vec2i(texel);
    let upper = vec2f(textureLoad(face_depths, first, face, 0).r, textureLoad(face_depths, first + vec2i(1, 0), face, 0).r);
    let lower = vec2f(textureLoad(face_depths, first + vec2i(0, 1), face, 0).r, textureLoad(face_depths, first + 1, face, 0).r);
    let between = mix(upper, lower, fract(texel.y));
    return mix(between.x, between.y, fract(texel.x));
}

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> Gathered {
    let ray = frame.eye_from_scene * chart_direction(frame.chart, pixel.xy / frame.pixels_per_point);
    let size = abs(ray);
    let axis = select(select(2, 1, size.y >= size.z), 0, size.x >= max(size.y, size.z));
    // Along the face's right, its up, and its axis.
    let turned = select(select(ray, ray.zxy, axis == 1), ray.yzx, axis == 0);
    let face = 2 * axis + i32(turned.z < 0.0);
    if (frame.drawn_faces & (1u << u32(face))) == 0u {
        discard;
    }
    let place = 0.5 - 0.5 * vec2f(turned.x / turned.z, turned.y / abs(turned.z)) / frame.face_slope;
    // The face's buffer has the depth along its axis, and this one has the distance.
    let farthest = frame.depth_range.y / (frame.depth_range.y - frame.depth_range.x);
    let depth = mix(farthest, face_depth(place, face), abs(turned.z));
    return Gathered(textureSampleLevel(face_colors, mirroring, place, face, 0.0), min(depth, 1.0));
}
