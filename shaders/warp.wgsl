// Draws a picture through a warp mesh.

struct Job {
    placing: mat3x3f,
    // What v is multiplied by, and what is then added.
    flip: vec2f,
}

@group(0) @binding(0) var<uniform> job: Job;

struct WarpVaryings {
    @builtin(position) pixel: vec4f,
    @location(0) source: vec2f,
    @location(1) intensity: f32,
}

@vertex
fn vertex_main(@location(0) place: vec2f, @location(1) at: vec2f, @location(2) intensity: f32) -> WarpVaryings {
    let placed = job.placing * vec3f(place, 1.0);
    let clip = vec4f(place_to_clip(placed.xy / placed.z), 0.0, 1.0) * placed.z;
    return WarpVaryings(clip, vec2f(at.x, at.y * job.flip.x + job.flip.y), intensity);
}

@fragment
fn fragment_main(in: WarpVaryings) -> @location(0) vec4f {
    let color = filtered(in.source, dpdx(in.source), dpdy(in.source));
    return dimmed(color, saturate(in.intensity), margin_coverage(picture_margin(in.source)));
}
