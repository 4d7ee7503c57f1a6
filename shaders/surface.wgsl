// Draws meshes with their basecoats, and writes the depth that hides hatching.

// `basecoat.wgsl` describes the fields.
struct BasecoatInput {
    color: vec4f,
    base: vec4f,
    brightness: f32,
    normal: vec3f,
    world: vec3f,
    uv: vec2f,
    to_eye: vec3f,
    position: vec2f,
    paper: f32,
    time: f32,
}

// The uniforms of one patch. Mirrors `SurfaceData` in Rust.
struct SurfaceData {
    color: vec4f,
    // rgb: the patch's colour in the model. a: 1 if the model gives it a colour or a texture.
    own: vec4f,
    // The paint of glass or of a soft sheet covers x + y * alpha. z: the texture's alpha at the edge of
    // a cut-out, or 0. w: how far the patch ignores the light.
    alpha: vec4f,
    // x: 0 if the inside never shows, and otherwise 1, or -1 on a mirrored object. y: the tint.
    // z: 1 if there is a texture.
    style: vec3f,
    coat_count: u32,
    // With no coats, the first only gives the paper.
    coats: array<Coat, 4>,
    // x: 0 without a style of paint, and otherwise 1 more than its index. y: 1 for a wash. z: 1 if only shadows show.
    @size(256) paint: vec4u,
}

// One basecoat: a colour with a ramp, the glaze, over it. Mirrors `CoatData` in Rust.
struct Coat {
    color: vec4f,
    // The two ends of the glaze, premultiplied.
    dark: vec4f,
    lit: vec4f,
    // x: steps. y: shift. z: bleed. w: 1 if the tones follow the view, and 0 if they follow the light.
    tones: vec4f,
    // x: alpha. y: grain. z: tint. w: mottle.
    pigment: vec4f,
    paper: vec4f,
    // The index of the glaze's first colour in `glazes`, and that of its last.
    glaze: vec2u,
    mottle_frequency: f32,
}

@group(2) @binding(0) var<uniform> surface: SurfaceData;
@group(2) @binding(1) var<storage, read> glazes: array<vec4f>;
@group(3) @binding(0) var patch_texture: texture_2d<f32>;
@group(3) @binding(1) var patch_sampler: sampler;

struct SurfaceVertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    // Its alpha is 0 where the file gives no colour.
    @location(3) color: vec4f,
}

// Mirrors `InstanceAttributes` in Rust, which describes the fields.
struct SurfaceInstance {
    @location(4) row_x: vec4f,
    @location(5) row_y: vec4f,
    @location(6) row_z: vec4f,
    @location(7) normal_x: vec3f,
    @location(8) normal_y: vec3f,
    @location(9) normal_z: vec3f,
}

struct SurfaceVaryings {
    @builtin(position) pixel: vec4f,
    @location(0) scene: vec3f,
    // The position in mesh space, at the scene's scale.
    @location(1) on_mesh: vec3f,
    @location(2) normal: vec3f,
    @location(3) uv: vec2f,
    // The model's own colour. Its alpha is 0 where there is none.
    @location(4) own: vec4f,
    @location(5) alpha: f32,
}

// The shading inputs that all coats at one pixel share.
struct Spot {
    pixel: vec2f,
    on_mesh: vec3f,
    own: vec4f,
    // x: the brightness. y: the cosine between the normal and the direction to the eye.
    levels: vec2f,
    // How much each of `levels` changes over a pixel.
    level_widths: vec2f,
}

@vertex
fn vertex_main(in: SurfaceVertex, instance: SurfaceInstance) -> SurfaceVaryings {
    let rows = mat3x4f(instance.row_x, instance.row_y, instance.row_z);
    let scene = vec4f(vec4f(in.position, 1.0) * rows, 1.0);
    let scale = sqrt((rows[0] * rows[0] + rows[1] * rows[1] + rows[2] * rows[2]).xyz);
    let normal = mat3x3f(instance.normal_x, instance.normal_y, instance.normal_z) * in.normal;
    let has_color = in.color.a > 0.0;
    let model_color = vec4f(surface.own.rgb * in.color.rgb, max(surface.own.a, f32(has_color)));
    // As `FacePaint::alphas` in Rust.
    let alpha = select(1.0, (255.0 * in.color.a - 1.0) / 254.0, has_color);
    var clip = frame.clip_from_scene * scene;
    if VIEW == BENT {
        // Depth and w stay the viewer's, so hiding and shading are as the viewer sees them (Chelliah §7.3.3).
        clip = vec4f(bent_uv(0.5 + clip.xy / clip.w * vec2f(0.5, -0.5)) * clip.w, clip.zw);
    }
    return SurfaceVaryings(clip, scene.xyz, in.position * scale, normal, in.uv, model_color, alpha);
}

// The fragment's position in the viewer's unwarped picture, in which the paper is fixed.
fn viewers_pixel(in: SurfaceVaryings) -> vec2f {
    if VIEW == CUBE_FACE {
        return chart_project(frame.chart, in.scene - frame.eye.xyz) * frame.pixels_per_point;
    }
    if VIEW == BENT {
        let clip = frame.clip_from_scene * vec4f(in.scene, 1.0);
        return (0.5 + clip.xy / clip.w * vec2f(0.5, -0.5)) * frame.extent * frame.pixels_per_point;
    }
    return unbent_pixel(in.pixel.xy);
}

// The colour and alpha of the model's texture, or opaque white.
fn texel_at(in: SurfaceVaryings) -> vec4f {
    if PLAIN {
        return vec4f(1.0);
    }
    let uv_dx = dpdx(in.uv);
    let uv_dy = dpdy(in.uv);
    if surface.style.z == 0.0 {
        return vec4f(1.0);
    }
    return textureSampleGrad(patch_texture, patch_sampler, in.uv, uv_dx, uv_dy);
}

// The model's own colour, with its texture. Past the edge of a cut-out a texture is often black, so the
// colour counts for less where filtering brings in those texels.
fn own_color(in: SurfaceVaryings, texel: vec4f) -> vec4f {
    if PLAIN {
        return in.own;
    }
    let cutoff = surface.alpha.z;
    let weight = select(1.0, saturate(texel.a / max(cutoff, 1e-3)), cutoff > 0.0);
    return in.own * vec4f(texel.rgb, weight);
}

// Mixes the model's own colour into `color`.
fn tinted(color: vec4f, own: vec4f, tint: f32) -> vec4f {
    return vec4f(mix(color.rgb, own.rgb, own.a * tint), color.a);
}

// 3D value noise from -0.5 to 0.5, on a rotated lattice.
fn solid_noise(position: vec3f) -> f32 {
    let rotated = mat3x3f(0.0, 0.8, 0.6, -0.8, 0.36, -0.48, -0.6, -0.48, 0.64) * position;
    let slice = rotated.xy + 37.0 * floor(rotated.z);
    return mix(value_noise(slice), value_noise(slice + 37.0), smoothstep(0.0, 1.0, fract(rotated.z))) - 0.5;
}

// Two mixes of noise, from about -1 to 1. x: broad pools of pigment. y: the finer wandering of an edge.
fn blotches(position: vec3f) -> vec2f {
    let octaves = vec3f(solid_noise(4.5 * position), solid_noise(12.0 * position.yzx), solid_noise(37.0 * position.zxy));
    return vec2f(dot(octaves, vec3f(1.3, 0.7, 0.25)), dot(octaves, vec3f(0.7, 0.8, 0.5)));
}

// The glaze's premultiplied colour, at a position from 0 to 1.
fn glaze_at(coat: Coat, position: f32) -> vec4f {
    if !RICH {
        return mix(coat.dark, coat.lit, position);
    }
    let entry = position * f32(coat.glaze.y - coat.glaze.x);
    let first = coat.glaze.x + u32(entry);
    return mix(glazes[first], glazes[min(first + 1u, coat.glaze.y)], fract(entry));
}

// Of a value for the light and one for the view, the one that a coat's tones follow.
fn followed(values: vec2f, coat: Coat) -> f32 {
    if PLAIN {
        return values.x;
    }
    return mix(values.x, values.y, coat.tones.w);
}

// The premultiplied colour of one coat, on paper of this `height`. `seed` gives each coat its own blotches.
fn laid(coat: Coat, spot: Spot, height: f32, seed: f32) -> vec4f {
    var pooling = vec2f(0.0);
    if RICH && coat.pigment.w > 0.0 {
        pooling = coat.pigment.w * blotches(coat.mottle_frequency * spot.on_mesh + seed);
    }
    let level = followed(spot.levels, coat) - coat.tones.y + coat.tones.z * (height - 0.5) + 0.12 * pooling.y;
    // Quantize the level into bands, with anti-aliased edges.
    let steps = coat.tones.x;
    let edge_width = followed(spot.level_widths, coat) + 0.2 * coat.tones.z;
    let past_edge = (level * steps - round(level * steps)) / (edge_width * steps + 0.01);
    let band = round(level * steps) + saturate(past_edge + 0.5) - 1.0;
    let glaze_position = saturate(select(level, band / (steps - 1.0), steps > 0.0));
    let paint = over(glaze_at(coat, glaze_position), premultiplied(tinted(coat.color, spot.own, coat.pigment.z)));
    // A wash dries darker along its edge.
    let darkening = coat.pigment.w * exp2(-abs(past_edge) / 1.5);
    let is_inner_edge = RICH && band > -0.5 && band < steps - 0.5 && abs(level - 0.5) < 0.5 - 0.25 / steps;
    let edge_darkening = select(0.0, darkening, is_inner_edge);
    let pressure = saturate(paint.a * coat.pigment.x * (1.0 + 0.7 * pooling.x + 0.6 * edge_darkening));
    return paint / max(paint.a, 1e-4) * deposit(pressure, height, coat.pigment.y);
}

// All the coats at one pixel.
struct Painted {
    // Premultiplied.
    coats: vec4f,
    pixel: vec2f,
    // The paper's relief.
    relief: f32,
    // The alpha of the texture times that of the vertices.
    alpha: f32,
}

// The unit normal on the side that is seen.
fn seen_normal(in: SurfaceVaryings, is_front: bool) -> vec3f {
    let is_inside = surface.style.x != 0.0 && is_front != (surface.style.x > 0.0);
    return in.normal * inverseSqrt(max(dot(in.normal, in.normal), 1e-12)) * select(1.0, -1.0, is_inside);
}

fn painted(in: SurfaceVaryings, is_front: bool) -> Painted {
    let normal = seen_normal(in, is_front);
    let to_eye = normalize(frame.eye.xyz - frame.eye.w * in.scene);
    let brightness = mix(brightness_at(in.scene, normal), vec2f(1.0, 0.0), surface.alpha.w);
    let texel = texel_at(in);
    let levels = vec2f(brightness.x, abs(dot(normal, to_eye)));
    let spot = Spot(viewers_pixel(in), in.on_mesh, own_color(in, texel), levels, max(fwidth(levels), vec2f(brightness.y, 0.0)));
    let paper_sample = paper_under(spot.pixel, surface.coats[0].paper);
    var paint = vec4f(0.0);
    if RICH {
        for (var layer = 0u; layer < surface.coat_count; layer++) {
            let coat = surface.coats[layer];
            let top = laid(coat, spot, paper_under(spot.pixel, coat.paper).x, 7.3 * f32(layer));
            paint = select(over(top, paint), as_glaze(glazed(on_white(top), on_white(paint))), surface.paint.y == 1u);
        }
    } else {
        paint = laid(surface.coats[0], spot, paper_sample.x, 0.0);
    }
    let hook_color = basecoat(BasecoatInput(
        vec4f(paint.rgb / max(paint.a, 1e-4), paint.a),
        tinted(surface.color, spot.own, surface.style.y),
        levels.x,
        normal,
        frame.world.xyz + frame.world.w * in.scene,
        in.uv,
        to_eye,
        spot.pixel / frame.pixels_per_point,
        paper_sample.x,
        frame.time,
    ));
    let coats = premultiplied(saturate(hook_color)) * f32(surface.coat_count > 0u);
    // With a style of paint, the paper and the page are added later.
    let relief = select(LEVEL_RELIEF, paper_sample.y, surface.paint.x == 0u);
    return Painted(coats, spot.pixel, relief, texel.a * in.alpha);
}

@fragment
fn fragment_main(in: SurfaceVaryings, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let paint = painted(in, is_front);
    let page = bare_page(paint.pixel) * f32(surface.paint.x == 0u);
    return with_relief(over(paint.coats, page), paint.relief);
}

// Glass and soft sheets are blended over whatever is behind them.
@fragment
fn translucent_fragment(in: SurfaceVaryings, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let paint = painted(in, is_front);
    return with_relief(paint.coats, paint.relief) * (surface.alpha.x + surface.alpha.y * paint.alpha);
}
