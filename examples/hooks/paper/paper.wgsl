// A plank: growth rings that wander around knots. Every stroke becomes a rubbing of it.
fn paper(in: PaperInput) -> f32 {
    let wander = 150.0 * value_noise(in.position / vec2f(620.0, 170.0)) + 9.0 * value_noise(in.position / vec2f(120.0, 30.0));
    let ring = fract((in.position.y + wander) / params.ring_width);
    let latewood = smoothstep(0.0, 0.75, ring) - smoothstep(0.8, 1.0, ring);
    let pores = value_noise(in.position / vec2f(22.0, 1.6));
    return mix(in.height, 0.7 * latewood + 0.3 * pores, 0.75);
}
