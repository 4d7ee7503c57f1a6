// A risograph: the drawing is printed in two inks, which are speckled and slightly out of register.
fn post(in: PostInput) -> vec4f {
    let slip = vec2f(params.slip, -0.6 * params.slip) / in.size;
    let speckle = 0.3 * (value_noise(in.position / 1.3) - 0.5);
    let cool = smoothstep(0.25, 0.85, 1.0 - picture(in.uv).r + speckle);
    let warm = smoothstep(0.05, 0.7, 1.0 - picture(in.uv + slip).g - speckle);
    let printed = mix(vec3f(1.0), param_colors.cool.rgb, cool) * mix(vec3f(1.0), param_colors.warm.rgb, warm);
    return vec4f(printed * vec3f(0.98, 0.96, 0.91), 1.0);
}
