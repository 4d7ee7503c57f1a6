// Point lights and shadows: the twin of `Lighting::brightness` in Rust.

struct Lamp {
    // Its place or, with w = 0, the direction to it.
    source: vec4f,
    intensity: f32,
    falloff: f32,
    bias: f32,
    // Of each of its shadow map's views, in texels.
    side: u32,
    // Where those start in `shadow_depths`, and how many there are: 0, 1 or 6.
    first_texel: u32,
    view_count: u32,
    views: array<mat4x4f, 6>,
}

// Neither is a storage buffer: Mesa's software rasterizer reads zeros from those just outside a
// triangle, which would spoil the derivatives of the brightness.
@group(0) @binding(1) var<uniform> lamps: array<Lamp, 8>;
// The texels of all the maps in a row, wrapped at this texture's width.
@group(0) @binding(2) var shadow_depths: texture_2d<f32>;

const SHADOW_COSINE = -0.38;
const SHADOW_FORM = 0.25;
const TERMINATOR = 0.25;

fn shadow_depth(texel: u32) -> f32 {
    return textureLoad(shadow_depths, vec2u(texel % 2048u, texel / 2048u), 0).r;
}

fn light_at(index: u32, position: vec3f, normal: vec3f, to_lamp: vec3f) -> f32 {
    let size = abs(to_lamp);
    let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
    let view = (2u * axis + u32(to_lamp[axis] > 0.0)) % lamps[index].view_count;
    let clip_from_scene = lamps[index].views[view];
    let side = lamps[index].side;
    let first = lamps[index].first_texel + view * side * side;
    let bias = lamps[index].bias * (clip_from_scene * vec4f(position, 1.0)).w;
    let clip = clip_from_scene * vec4f(position + bias * (normal + to_lamp), 1.0);
    let texel = (clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5) * f32(side);
    let before = (1.0 - fract(texel)) * (1.0 - fract(texel)) / 2.0;
    let after = fract(texel) * fract(texel) / 2.0;
    let weights = transpose(mat3x2f(before, 1.0 - before - after, after));
    let columns = vec3u(clamp(texel.x + vec3f(-1.0, 0.0, 1.0), vec3f(0.0), vec3f(f32(side - 1u))));
    var lit = 0.0;
    for (var row = 0; row < 3; row++) {
        let taps = first + side * u32(clamp(texel.y + f32(row - 1), 0.0, f32(side - 1u))) + columns;
        let depths = vec3f(shadow_depth(taps.x), shadow_depth(taps.y), shadow_depth(taps.z));
        lit += weights[1][row] * dot(weights[0], step(vec3f(clip.z / clip.w), depths));
    }
    return lit;
}

// The brightness, and how much it changes across the edge of a shadow, if there is one here. Such an
// edge may be too sharp for derivatives to see.
fn brightness_at(position: vec3f, normal: vec3f) -> vec2f {
    var brightness = vec2f(frame.light.w + dot(frame.light.xyz, normal), 0.0);
    if !RICH {
        return brightness;
    }
    for (var index = 0u; index < frame.lamp_count; index++) {
        let way = lamps[index].source.xyz - lamps[index].source.w * position;
        var cosine = dot(normal, normalize(way));
        var edge = 0.0;
        if lamps[index].view_count > 0u {
            let reaching = light_at(index, position, normal, normalize(way));
            let at_stake = saturate(cosine / TERMINATOR);
            let shadowed = min(cosine, SHADOW_COSINE + SHADOW_FORM * cosine);
            edge = 4.0 * reaching * (1.0 - reaching) * at_stake * (cosine - shadowed);
            cosine = mix(shadowed, cosine, at_stake * reaching);
        }
        let remoteness = length(way) * lamps[index].falloff;
        brightness += lamps[index].intensity * vec2f(1.0 + cosine, edge) / 2.0 / (1.0 + remoteness * remoteness);
    }
    return brightness;
}
