// Draws the depth of one cubemap face. It has its own pass, because the colour pass may be multisampled.

// The rows are those of `SurfaceInstance`.
@vertex
fn vertex_main(
    @location(0) position: vec3f,
    @location(4) row_x: vec4f,
    @location(5) row_y: vec4f,
    @location(6) row_z: vec4f,
) -> @builtin(position) vec4f {
    let scene = vec4f(position, 1.0) * mat3x4f(row_x, row_y, row_z);
    return frame.clip_from_scene * vec4f(scene, 1.0);
}
