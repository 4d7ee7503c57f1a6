// Basecoats, and the depth that hides hatching.

struct BasecoatInput {
    color: vec4f,
    shade: vec4f,
    bands: f32,
    brightness: f32,
    normal: vec3f,
    world: vec3f,
    to_eye: vec3f,
    position: vec2f,
    paper: f32,
    time: f32,
}

struct SurfaceData {
    world_from_mesh: mat4x4f,
    world_from_normal: mat4x4f,
    color: vec4f,
    shade: vec4f,
    // x: 0 with no basecoat, 1 for a flat one, or the toon bands. y: 0 if the inside never shows,
    // and otherwise 1, or -1 on a mirrored object.
    style: vec4f,
}

@group(2) @binding(0) var<storage, read> surfaces: array<SurfaceData>;

struct SurfaceVaryings {
    @builtin(position) pixel: vec4f,
    @location(0) world: vec3f,
    @location(1) normal: vec3f,
    @location(2) @interpolate(flat) color: vec4f,
    @location(3) @interpolate(flat) shade: vec4f,
    @location(4) @interpolate(flat) style: vec2f,
}

@vertex
fn vertex_main(@builtin(instance_index) index: u32, @location(0) position: vec3f, @location(1) normal: vec3f) -> SurfaceVaryings {
    let data = surfaces[index];
    let world = data.world_from_mesh * vec4f(position, 1.0);
    let turned = (data.world_from_normal * vec4f(normal, 0.0)).xyz;
    return SurfaceVaryings(frame.clip_from_world * world, world.xyz, turned, data.color, data.shade, data.style.xy);
}

@fragment
fn fragment_main(in: SurfaceVaryings, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let sheet = paper_under(in.pixel.xy);
    let is_inside = in.style.y != 0.0 && is_front != (in.style.y > 0.0);
    let normal = in.normal * inverseSqrt(max(dot(in.normal, in.normal), 1e-12)) * select(1.0, -1.0, is_inside);
    let brightness = frame.light.w + dot(frame.light.xyz, normal);
    let position = in.pixel.xy / frame.pixels_per_point;
    let to_eye = normalize(frame.eye - in.world);
    let paint = saturate(basecoat(BasecoatInput(in.color, in.shade, in.style.x, brightness, normal, in.world, to_eye, position, sheet.x, frame.time)));
    let cover = select(deposit(paint.a, sheet.x), 0.0, in.style.x == 0.0);
    return with_relief(mix(bare_page(), vec4f(paint.rgb, 1.0), cover), sheet.y);
}
