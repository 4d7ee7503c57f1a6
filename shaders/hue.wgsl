// Turns a colour about the axis of the greys, by Rodrigues's formula.
fn hue_turned(color: vec3f, angle: f32) -> vec3f {
    let axis = normalize(vec3f(1.0));
    return mix(axis * dot(axis, color), color, cos(angle)) + cross(axis, color) * sin(angle);
}
