// Basecoats, and the depth that hides hatching.

struct BasecoatInput {
    color: vec4f,
    shade: vec4f,
    bands: f32,
    brightness: f32,
    normal: vec3f,
    world: vec3f,
    uv: vec2f,
    to_eye: vec3f,
    position: vec2f,
    paper: f32,
    time: f32,
}

struct SurfaceData {
    scene_from_mesh: mat4x4f,
    scene_from_normal: mat4x4f,
    color: vec4f,
    shade: vec4f,
    // rgb: the patch's own colour. a: 1 if it has a colour or a texture.
    own: vec4f,
    // x: 0 with no basecoat, 1 for a flat one, or the toon bands. y: 0 if the inside never shows,
    // and otherwise 1, or -1 on a mirrored object. z: the tint. w: 1 if there is a texture.
    style: vec4f,
}

@group(2) @binding(0) var<storage, read> surfaces: array<SurfaceData>;
@group(3) @binding(0) var patch_texture: texture_2d<f32>;
@group(3) @binding(1) var patch_sampler: sampler;

struct SurfaceVertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    // Its alpha is 0 where the file gives no colour.
    @location(3) color: vec4f,
}

struct SurfaceVaryings {
    @builtin(position) pixel: vec4f,
    @location(0) scene: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    // The model's own colour, and as alpha its share in the paint.
    @location(3) own: vec4f,
    @location(4) @interpolate(flat) color: vec4f,
    @location(5) @interpolate(flat) shade: vec4f,
    @location(6) @interpolate(flat) style: vec3f,
}

@vertex
fn vertex_main(@builtin(instance_index) index: u32, in: SurfaceVertex) -> SurfaceVaryings {
    let data = surfaces[index];
    let scene = data.scene_from_mesh * vec4f(in.position, 1.0);
    let turned = (data.scene_from_normal * vec4f(in.normal, 0.0)).xyz;
    let own = vec4f(data.own.rgb * in.color.rgb, data.style.z * max(data.own.a, in.color.a));
    return SurfaceVaryings(frame.clip_from_scene * scene, scene.xyz, turned, in.uv, own, data.color, data.shade, data.style.xyw);
}

fn tinted(in: SurfaceVaryings) -> vec4f {
    let across = dpdx(in.uv);
    let down = dpdy(in.uv);
    var own = in.own;
    if in.style.z != 0.0 {
        own *= textureSampleGrad(patch_texture, patch_sampler, in.uv, across, down);
    }
    return vec4f(mix(in.color.rgb, own.rgb, own.a), in.color.a);
}

@fragment
fn fragment_main(in: SurfaceVaryings, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let sheet = paper_under(in.pixel.xy);
    let is_inside = in.style.y != 0.0 && is_front != (in.style.y > 0.0);
    let normal = in.normal * inverseSqrt(max(dot(in.normal, in.normal), 1e-12)) * select(1.0, -1.0, is_inside);
    let brightness = frame.light.w + dot(frame.light.xyz, normal);
    let position = in.pixel.xy / frame.pixels_per_point;
    let to_eye = normalize(frame.eye.xyz - frame.eye.w * in.scene);
    let world = frame.world.xyz + frame.world.w * in.scene;
    let paint = saturate(basecoat(BasecoatInput(tinted(in), in.shade, in.style.x, brightness, normal, world, in.uv, to_eye, position, sheet.x, frame.time)));
    let cover = select(deposit(paint.a, sheet.x), 0.0, in.style.x == 0.0);
    return with_relief(mix(bare_page(), vec4f(paint.rgb, 1.0), cover), sheet.y);
}
