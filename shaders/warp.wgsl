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

// Each vertex is one node of the warp mesh.
@vertex
fn vertex_main(@location(0) output_uv: vec2f, @location(1) source_uv: vec2f, @location(2) intensity: f32) -> WarpVaryings {
    let homogeneous = job.placing * vec3f(output_uv, 1.0);
    let clip = vec4f(clip_from_uv(homogeneous.xy / homogeneous.z), 0.0, 1.0) * homogeneous.z;
    return WarpVaryings(clip, vec2f(source_uv.x, source_uv.y * job.flip.x + job.flip.y), intensity);
}

@fragment
fn fragment_main(in: WarpVaryings) -> @location(0) vec4f {
    let color = filtered(in.source, dpdx(in.source), dpdy(in.source));
    return dimmed(color, saturate(in.intensity), margin_coverage(picture_margin(in.source)));
}
