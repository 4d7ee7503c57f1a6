// Resamples the surfaces from a cubemap into a wide view, with the depth that hides hatching.

@group(2) @binding(0) var face_colors: texture_2d_array<f32>;
@group(2) @binding(1) var face_depths: texture_2d_array<f32>;

struct Gathered {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

// Interpolates a face's depth bilinearly. That is exact for a plane, whose depth is linear across the face.
fn face_depth(uv: vec2f, face: i32) -> f32 {
    let texel = uv * vec2f(textureDimensions(face_depths)) - 0.5;
    let first = vec2i(texel);
    let upper = vec2f(textureLoad(face_depths, first, face, 0).r, textureLoad(face_depths, first + vec2i(1, 0), face, 0).r);
    let lower = vec2f(textureLoad(face_depths, first + vec2i(0, 1), face, 0).r, textureLoad(face_depths, first + 1, face, 0).r);
    let between = mix(upper, lower, fract(texel.y));
    return mix(between.x, between.y, fract(texel.x));
}

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> Gathered {
    let ray = frame.eye_from_scene * chart_direction(frame.chart, pixel.xy / frame.pixels_per_point);
    let magnitudes = abs(ray);
    let axis = select(select(2, 1, magnitudes.y >= magnitudes.z), 0, magnitudes.x >= max(magnitudes.y, magnitudes.z));
    // The ray's components along the face's right, up and forward axes.
    let in_face = select(select(ray, ray.zxy, axis == 1), ray.yzx, axis == 0);
    let face = 2 * axis + i32(in_face.z < 0.0);
    if (frame.drawn_faces & (1u << u32(face))) == 0u {
        discard;
    }
    let uv = 0.5 - 0.5 * vec2f(in_face.x / in_face.z, in_face.y / abs(in_face.z)) / frame.face_slope;
    // The face stores near / depth along its axis, but a wide view's depth buffer stores near / distance.
    let depth = face_depth(uv, face) * abs(in_face.z);
    return Gathered(textureSampleLevel(face_colors, mirroring, uv, face, 0.0), min(depth, 1.0));
}
