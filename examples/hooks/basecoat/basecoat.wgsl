// A glaze with a sharp highlight and a band of reflected light, as an animator paints them.
fn basecoat(in: BasecoatInput) -> vec4f {
    let facing = abs(dot(in.normal, in.to_eye));
    let shine = 0.5 * (in.brightness + facing) + 0.012 * (value_noise(in.position / 5.0) - 0.5);
    let highlight = saturate((shine - (1.0 - params.gloss)) / (fwidth(shine) + 1e-4));
    let rim = saturate((params.rim - facing) / (fwidth(facing) + 1e-4)) * (1.0 - smoothstep(0.35, 0.5, in.brightness));
    let reflected = mix(in.color.rgb, param_colors.rim.rgb, rim * param_colors.rim.a);
    return vec4f(mix(reflected, vec3f(1.0), 0.9 * highlight), max(in.color.a, highlight));
}
