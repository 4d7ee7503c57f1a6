// A neon tube: a white-hot core in a coloured glow, with pulses that run along it.
fn brush(in: BrushInput) -> vec4f {
    let from_core = abs(in.across);
    let pulse = 0.5 + 0.5 * cos(6.2831853 * (in.phase - params.flow));
    let core = 1.0 - smoothstep(0.06, 0.16, from_core);
    let glow = pow(1.0 - from_core, 2.5) * mix(0.55, 1.0, pulse);
    let gas = mix(in.color.rgb, param_colors.pulse.rgb, pulse);
    return vec4f(mix(gas, vec3f(1.0), 0.85 * core), in.color.a * max(core, glow));
}
