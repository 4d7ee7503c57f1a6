// Ray casting against projection screens, and the mappings of wide views. Every render pass includes this file.
// The `display` and `camera` modules in Rust have the same geometry.
//
// Lengths are in screen radii. A position in a picture is a uv: 0 to 1 from the top left.
// A "hollow" is a concave screen: a cylinder, or the conCave, which adds a spherical vault and a floor.
// A "margin" is a signed distance to an edge, which is positive inside.
//
// In a pass that reads finished pictures, no branch may depend on uniforms alone. Mesa 22's software
// Vulkan would compile such a shader again for every draw, and leak it.

// A pinhole camera or projector. The matrices map homogeneous UV positions to rays, and back.
struct Pinhole {
    ray_from_uv: mat3x3f,
    uv_from_ray: mat3x3f,
    origin: vec3f,
}

// The mapping between directions and a fisheye (dome) or equirectangular (panorama) picture.
struct SphereChart {
    // Rotates a direction into the chart's axes.
    turn: mat3x3f,
    // The viewer's position inside the unit sphere, in the chart's axes.
    viewer: vec3f,
    // The radius of a dome's picture, in points. It is 0 for a panorama.
    reach: f32,
    // The middle of the picture, in points.
    centre: vec2f,
    // In points per radian.
    scale: f32,
}

// A projection by way of a screen, from one picture to another.
struct ScreenProjection {
    // The projector or the observer, whose picture is being made.
    lens: Pinhole,
    // The camera of the picture that is being read.
    source: Pinhole,
    // xy: half the size of the opening. z: the z of the cylinder's axis. w: 1 for the conCave.
    hollow: vec4f,
    // The size of the target, in pixels.
    size: vec2f,
    // The irradiance that is left unchanged, or 0 to leave all of it unchanged.
    level: f32,
    // The exponent with which brighter parts are dimmed towards `level`.
    evenness: f32,
}

// The intersection of a ray with a screen.
struct ScreenHit {
    point: vec3f,
    normal: vec3f,
    // Above 0 on the screen and below 0 beside it. It passes smoothly through 0, for anti-aliasing.
    margin: f32,
}

// Stored colours raised to this power are linear in light.
const SCREEN_GAMMA = 2.2;

// The direction of the ray through a UV position. It is not normalized.
fn ray_of(lens: Pinhole, uv: vec2f) -> vec3f {
    return lens.ray_from_uv * vec3f(uv, 1.0);
}

// Projects a point to a UV position.
fn pinhole_project(lens: Pinhole, point: vec3f) -> vec2f {
    let projected = lens.uv_from_ray * (point - lens.origin);
    return projected.xy / projected.z;
}

// Intersects a ray with the unit sphere. x: the larger t at which |origin + t·ray| = 1. y: below 0
// if the ray misses.
fn sphere_exit(origin: vec3f, ray: vec3f) -> vec2f {
    let ray_length_squared = dot(ray, ray);
    let moment = cross(origin, ray);
    let discriminant = ray_length_squared - dot(moment, moment);
    return vec2f(sqrt(max(discriminant, 0.0)) - dot(origin, ray), discriminant) / ray_length_squared;
}

// Intersects a ray with the plane of the screen's opening, z = 0.
fn opening_crossing(origin: vec3f, ray: vec3f) -> vec3f {
    return origin - ray * (origin.z / ray.z);
}

// The margin of a point in that plane, from the edge of the opening.
fn opening_margin(hollow: vec4f, at: vec2f) -> f32 {
    let arch = min(1.0 + at.y, 1.0 - length(vec2f(at.x, max(at.y, 0.0))));
    return select(hollow.x - abs(at.x), arch, hollow.w > 0.0);
}

// Where a ray leaves a hollow screen. The margin is for a cutaway view, which ignores the opening.
fn hollow_exit(hollow: vec4f, origin: vec3f, ray: vec3f) -> ScreenHit {
    let horizontal = vec3f(1.0, 0.0, 1.0);
    let axis = vec3f(0.0, 0.0, hollow.z);
    let wall = sphere_exit((origin - axis) * horizontal, ray * horizontal);
    let point = origin + wall.x * ray;
    if (hollow.w > 0.0) & (point.y >= 0.0) {
        let vault = sphere_exit(origin, ray);
        let on_vault = origin + vault.x * ray;
        return ScreenHit(on_vault, -on_vault, min(vault.y, -on_vault.z));
    }
    if (hollow.w > 0.0) & (point.y < -1.0) {
        let on_floor = origin - ray * ((origin.y + 1.0) / ray.y);
        let edge_margin = 1.0 - length(on_floor.xz);
        let heads_for_wall = wall.y > 0.0 && dot(on_floor.xz, ray.xz) > 0.0 && ray.y < 0.0;
        return ScreenHit(on_floor, vec3f(0.0, 1.0, 0.0), min(select(edge_margin, 1.0, heads_for_wall), -on_floor.z));
    }
    return ScreenHit(point, (axis - point) * horizontal, min(min(wall.y, -point.z), hollow.y + hollow.w - abs(point.y)));
}

// Where a ray that enters through the opening hits a hollow screen.
fn hollow_hit(hollow: vec4f, origin: vec3f, ray: vec3f) -> ScreenHit {
    var hit = hollow_exit(hollow, origin, ray);
    hit.margin = min(opening_margin(hollow, opening_crossing(origin, ray).xy), hollow.y + hollow.w - abs(hit.point.y));
    return hit;
}

// Reprojects a UV position from the picture of `seer` to that of `other`, by way of the screen. The
// plane of the opening catches rays that miss. From the viewer to the projector, this is the vertex method.
fn carried_over(hollow: vec4f, seer: Pinhole, other: Pinhole, uv: vec2f) -> vec2f {
    let ray = ray_of(seer, uv);
    let crossing = opening_crossing(seer.origin, ray);
    return pinhole_project(other, select(crossing, hollow_exit(hollow, seer.origin, ray).point, opening_margin(hollow, crossing.xy) >= 0.0));
}

// The relative irradiance that a projector, facing along z, casts on a point of the screen.
fn irradiance_at(projector: vec3f, hit: ScreenHit) -> f32 {
    let to_point = hit.point - projector;
    return abs(dot(hit.normal, to_point) / (to_point.z * to_point.z * to_point.z));
}

// The factor on a colour that makes the screen evenly lit.
fn evening_gain(light: ScreenProjection, hit: ScreenHit) -> f32 {
    let gain = pow(min(light.level / irradiance_at(light.lens.origin, hit), 1.0), light.evenness / SCREEN_GAMMA);
    return select(gain, 1.0, light.level == 0.0);
}

// Maps a direction to a position in a wide view's picture, in points.
fn chart_project(chart: SphereChart, direction: vec3f) -> vec2f {
    let ray = chart.turn * direction;
    let on_sphere = chart.viewer + sphere_exit(chart.viewer, ray).x * ray;
    let fisheye = on_sphere.xy / max(length(on_sphere.xy), 1e-9) * atan2(length(on_sphere.xy), -on_sphere.z);
    let panorama = vec2f(atan2(on_sphere.x, -on_sphere.z), atan2(on_sphere.y, length(on_sphere.xz)));
    return chart.centre + chart.scale * select(panorama, fisheye, chart.reach > 0.0) * vec2f(1.0, -1.0);
}

// The inverse of `chart_project`.
fn chart_direction(chart: SphereChart, position: vec2f) -> vec3f {
    let angles = (position - chart.centre) * vec2f(1.0, -1.0) / chart.scale;
    var on_sphere = vec3f(0.0);
    if chart.reach > 0.0 {
        let angle = max(length(angles), 1e-9);
        on_sphere = vec3f(angles / angle * sin(angle), -cos(angle));
    } else {
        on_sphere = vec3f(sin(angles.x) * cos(angles.y), sin(angles.y), -cos(angles.x) * cos(angles.y));
    }
    return normalize((on_sphere - chart.viewer) * chart.turn);
}

// The margin from the edge of a dome's circle, in points. A panorama has no edge.
fn chart_margin(chart: SphereChart, position: vec2f) -> f32 {
    return select(1.0, chart.reach - distance(position, chart.centre), chart.reach > 0.0);
}

// The margin of a UV position from the edges of the picture.
fn picture_margin(uv: vec2f) -> f32 {
    return 0.5 - max(abs(uv.x - 0.5), abs(uv.y - 0.5));
}

fn clip_from_uv(uv: vec2f) -> vec2f {
    return (uv - 0.5) * vec2f(2.0, -2.0);
}

// One triangle that covers the picture, at the far plane.
@vertex
fn whole_picture(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

// The fraction of this pixel in which `margin` is above 0.
fn margin_coverage(margin: f32) -> f32 {
    return saturate(0.5 + margin / max(length(vec2f(dpdx(margin), dpdy(margin))), 1e-9));
}
