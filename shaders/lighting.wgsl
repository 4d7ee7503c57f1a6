// Lights and shadow mapping. `Lighting::brightness` in Rust computes the same on the CPU.

// Mirrors `SceneLightData` in Rust.
struct SceneLight {
    // The light's position or, if w is 0, the direction to it.
    source: vec4f,
    intensity: f32,
    falloff: f32,
    cascade_count: u32,
    // The views of the whole scene: 0 without shadows, 1 for a single view, and 6 for a cubemap.
    view_count: u32,
    // The cascades from the finest, and then the views of the whole scene.
    views: array<ShadowView, 12>,
}

// One image of a shadow map. Mirrors `ShadowViewData` in Rust.
struct ShadowView {
    clip_from_scene: mat4x4f,
    // The sphere in which a cascade is used. xyz: its centre. w: its radius.
    region: vec4f,
    // How far a point is moved off its surface before the shadow test, for each unit of depth.
    bias: f32,
    // The side of the image, in texels.
    side: u32,
    // Where the image starts in `shadow_depths`.
    first_texel: u32,
}

// Neither binding is a storage buffer. Mesa's software rasterizer reads zeros from one in pixels just
// outside a triangle, which would spoil the derivatives of the brightness.
@group(0) @binding(1) var<uniform> scene_lights: array<SceneLight, 8>;
// The texels of all shadow maps in sequence, wrapped at this texture's width.
@group(0) @binding(2) var shadow_depths: texture_2d<f32>;

// In shadow, the cosine to the light is at most `SHADOW_COSINE + SHADOW_FORM * cosine`, which keeps
// some of the form.
const SHADOW_COSINE = -0.38;
const SHADOW_FORM = 0.25;
// Shadows fade in as the cosine to the light rises from 0 to this.
const TERMINATOR = 0.25;
// A cascade fades into the next from this fraction of its radius on.
const CASCADE_CORE = 0.85;

fn shadow_depth(texel: u32) -> f32 {
    return textureLoad(shadow_depths, vec2u(texel % 4096u, texel / 4096u), 0).r;
}

// The fraction of a light that reaches a point in one of its views, by 3×3 percentage-closer
// filtering with quadratic B-spline weights.
fn light_in_view(index: u32, view: u32, position: vec3f, normal: vec3f, to_light: vec3f) -> f32 {
    let clip_from_scene = scene_lights[index].views[view].clip_from_scene;
    let side = scene_lights[index].views[view].side;
    let first = scene_lights[index].views[view].first_texel;
    let bias = scene_lights[index].views[view].bias * (clip_from_scene * vec4f(position, 1.0)).w;
    let clip = clip_from_scene * vec4f(position + bias * (normal + to_light), 1.0);
    let texel = (clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5) * f32(side);
    let weight_before = (1.0 - fract(texel)) * (1.0 - fract(texel)) / 2.0;
    let weight_after = fract(texel) * fract(texel) / 2.0;
    let weights = transpose(mat3x2f(weight_before, 1.0 - weight_before - weight_after, weight_after));
    let columns = vec3u(clamp(texel.x + vec3f(-1.0, 0.0, 1.0), vec3f(0.0), vec3f(f32(side - 1u))));
    var lit = 0.0;
    for (var row = 0; row < 3; row++) {
        let taps = first + side * u32(clamp(texel.y + f32(row - 1), 0.0, f32(side - 1u))) + columns;
        let depths = vec3f(shadow_depth(taps.x), shadow_depth(taps.y), shadow_depth(taps.z));
        lit += weights[1][row] * dot(weights[0], step(depths, vec3f(clip.z / clip.w)));
    }
    return lit;
}

// The fraction of a light that reaches a point, by the finest views that hold it.
fn light_at(index: u32, position: vec3f, normal: vec3f, to_light: vec3f) -> f32 {
    let cascade_count = scene_lights[index].cascade_count;
    var lit = 0.0;
    var undecided = 1.0;
    for (var view = 0u; view < cascade_count && undecided > 0.0; view++) {
        let region = scene_lights[index].views[view].region;
        let weight = undecided * saturate((1.0 - distance(position, region.xyz) / region.w) / (1.0 - CASCADE_CORE));
        if weight > 0.0 {
            lit += weight * light_in_view(index, view, position, normal, to_light);
            undecided -= weight;
        }
    }
    let magnitudes = abs(to_light);
    let axis = select(select(2u, 1u, magnitudes.y >= magnitudes.z), 0u, magnitudes.x >= max(magnitudes.y, magnitudes.z));
    let face = (2u * axis + u32(to_light[axis] > 0.0)) % scene_lights[index].view_count;
    return lit + undecided * light_in_view(index, cascade_count + face, position, normal, to_light);
}

// x: the brightness. y: how much it changes across the edge of a shadow, if there is one here. Such
// an edge may be too sharp for derivatives to see.
fn brightness_at(position: vec3f, normal: vec3f) -> vec2f {
    var brightness = vec2f(frame.light.w + dot(frame.light.xyz, normal), 0.0);
    if !RICH {
        return brightness;
    }
    for (var index = 0u; index < frame.light_count; index++) {
        let to_light = scene_lights[index].source.xyz - scene_lights[index].source.w * position;
        var cosine = dot(normal, normalize(to_light));
        var edge_contrast = 0.0;
        if scene_lights[index].view_count > 0u {
            let visibility = light_at(index, position, normal, normalize(to_light));
            let terminator_fade = saturate(cosine / TERMINATOR);
            let shadowed = min(cosine, SHADOW_COSINE + SHADOW_FORM * cosine);
            edge_contrast = 4.0 * visibility * (1.0 - visibility) * terminator_fade * (cosine - shadowed);
            cosine = mix(shadowed, cosine, terminator_fade * visibility);
        }
        let scaled_distance = length(to_light) * scene_lights[index].falloff;
        brightness += scene_lights[index].intensity * vec2f(1.0 + cosine, edge_contrast) / 2.0 / (1.0 + scaled_distance * scaled_distance);
    }
    return brightness;
}
