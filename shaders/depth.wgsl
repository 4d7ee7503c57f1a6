// Draws the depth of one cubemap face. It has its own pass, because the colour pass may be multisampled.

// The first member of `SurfaceData`.
@group(2) @binding(0) var<uniform> scene_from_mesh: mat4x4f;

@vertex
fn vertex_main(@location(0) position: vec3f) -> @builtin(position) vec4f {
    return frame.clip_from_scene * (scene_from_mesh * vec4f(position, 1.0));
}
