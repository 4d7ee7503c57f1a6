// Draws the guide of a painting. Its vertex shader is that of `surface.wgsl`.

// The brightness that a point would have if no light cast shadows.
fn unshadowed_brightness(position: vec3f, normal: vec3f) -> f32 {
    var brightness = frame.light.w + dot(frame.light.xyz, normal);
    for (var index = 0u; RICH && index < frame.light_count; index++) {
        let to_light = scene_lights[index].source.xyz - scene_lights[index].source.w * position;
        let scaled_distance = length(to_light) * scene_lights[index].falloff;
        let wrapped_cosine = (1.0 + dot(normal, normalize(to_light))) / 2.0;
        brightness += scene_lights[index].intensity * wrapped_cosine / (1.0 + scaled_distance * scaled_distance);
    }
    return brightness;
}

@fragment
fn guide_fragment(in: SurfaceVaryings, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let normal = seen_normal(in, is_front);
    let brightness = brightness_at(in.scene, normal).x;
    let cast_shade = NEUTRAL_SHADE + 0.9 * (unshadowed_brightness(in.scene, normal) - brightness);
    let shade = select(1.0 - brightness, cast_shade, surface.paint.z == 1u);
    let style_index = select(surface.paint.x - 1u, NO_STYLE, surface.paint.x == 0u);
    return packed_guide(eye_distance(in.scene), mix(shade, NEUTRAL_SHADE, surface.alpha.w), style_index);
}
