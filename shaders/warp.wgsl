// Draws a picture through a warp mesh.

// Mirrors `WarpMeshData` in Rust.
struct Job {
    // A homography that moves the mesh's UV positions within the output.
    placing: mat3x3f,
    // The scale and the offset of the source's v coordinate.
    flip: vec2f,
}

@group(0) @binding(0) var<uniform> job: Job;

struct WarpVaryings {
    @builtin(position) pixel: vec4f,
    @location(0) source: vec2f,
    @location(1) intensity: f32,
}

// `place` is a node's UV position in the output, and `at` is its UV position in the source.
@vertex
fn vertex_main(@location(0) place: vec2f, @location(1) at: vec2f, @location(2) intensity: f32) -> WarpVaryings {
    let homogeneous = job.placing * vec3f(place, 1.0);
    let clip = vec4f(place_to_clip(homogeneous.xy / homogeneous.z), 0.0, 1.0) * homogeneous.z;
    return WarpVaryings(clip, vec2f(at.x, at.y * job.flip.x + job.flip.y), intensity);
}

@fragment
fn fragment_main(in: WarpVaryings) -> @location(0) vec4f {
    let color = filtered(in.source, dpdx(in.source), dpdy(in.source));
    return dimmed(color, saturate(in.intensity), margin_coverage(picture_margin(in.source)));
}
