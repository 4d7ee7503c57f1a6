// Shifts a colour's hue: rotates it about the grey axis by `angle` radians, with Rodrigues's formula.
fn hue_turned(color: vec3f, angle: f32) -> vec3f {
    let axis = normalize(vec3f(1.0));
    return mix(axis * dot(axis, color), color, cos(angle)) + cross(axis, color) * sin(angle);
}
