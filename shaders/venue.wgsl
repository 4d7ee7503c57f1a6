// Screens, and the rays that meet them: the twins of `venue/shape.rs`, `venue/throw.rs` and `screen/chart.rs`.
// No branch in a pass on finished pictures may go by its uniforms alone. Mesa 22's software Vulkan would
// compile such a shader again for every draw, and leak it.
// Lengths are in screen radii. Places in a picture are shares of its size, from the top left.

struct Pinhole {
    ray_from_place: mat3x3f,
    place_from_ray: mat3x3f,
    origin: vec3f,
}

struct SphereChart {
    // Brings a direction into the chart's axes, in which `viewer` is given too.
    turn: mat3x3f,
    viewer: vec3f,
    // The radius of a dome's picture, in points. It is 0 for a panorama.
    reach: f32,
    centre: vec2f,
    scale: f32,
}

struct ScreenThrow {
    lens: Pinhole,
    source: Pinhole,
    // Half the opening's size, the z of the axis, and 1 for the conCave.
    hollow: vec4f,
    // The result's, in pixels.
    size: vec2f,
    // The irradiance that is left as it is, or 0 if all is; and the power by which the rest follows it.
    level: f32,
    evenness: f32,
}

struct ScreenHit {
    point: vec3f,
    normal: vec3f,
    // Above 0 on the screen and below 0 beside it. It passes smoothly through 0, for anti-aliasing.
    margin: f32,
}

// Light adds up in these colours' power of this.
const SCREEN_GAMMA = 2.2;

fn ray_of(lens: Pinhole, place: vec2f) -> vec3f {
    return lens.ray_from_place * vec3f(place, 1.0);
}

fn place_in(lens: Pinhole, point: vec3f) -> vec2f {
    let place = lens.place_from_ray * (point - lens.origin);
    return place.xy / place.z;
}

// The larger t at which |origin + t·ray| = 1, and a number that is below 0 if there is none.
fn sphere_exit(origin: vec3f, ray: vec3f) -> vec2f {
    let a = dot(ray, ray);
    let aside = cross(origin, ray);
    let discriminant = a - dot(aside, aside);
    return vec2f(sqrt(max(discriminant, 0.0)) - dot(origin, ray), discriminant) / a;
}

fn opening_crossing(origin: vec3f, ray: vec3f) -> vec3f {
    return origin - ray * (origin.z / ray.z);
}

fn opening_margin(hollow: vec4f, at: vec2f) -> f32 {
    let arch = min(1.0 + at.y, 1.0 - length(vec2f(at.x, max(at.y, 0.0))));
    return select(hollow.x - abs(at.x), arch, hollow.w > 0.0);
}

// Where a ray leaves it. The margin is that of a cutaway.
fn hollow_exit(hollow: vec4f, origin: vec3f, ray: vec3f) -> ScreenHit {
    let level = vec3f(1.0, 0.0, 1.0);
    let axis = vec3f(0.0, 0.0, hollow.z);
    let wall = sphere_exit((origin - axis) * level, ray * level);
    let point = origin + wall.x * ray;
    if (hollow.w > 0.0) & (point.y >= 0.0) {
        let vault = sphere_exit(origin, ray);
        let above = origin + vault.x * ray;
        return ScreenHit(above, -above, min(vault.y, -above.z));
    }
    if (hollow.w > 0.0) & (point.y < -1.0) {
        let below = origin - ray * ((origin.y + 1.0) / ray.y);
        return ScreenHit(below, vec3f(0.0, 1.0, 0.0), min(select(1.0 - length(below.xz), 1.0, wall.y > 0.0 && dot(below.xz, ray.xz) > 0.0 && ray.y < 0.0), -below.z));
    }
    return ScreenHit(point, (axis - point) * level, min(min(wall.y, -point.z), hollow.y + hollow.w - abs(point.y)));
}

fn hollow_hit(hollow: vec4f, origin: vec3f, ray: vec3f) -> ScreenHit {
    var hit = hollow_exit(hollow, origin, ray);
    hit.margin = min(opening_margin(hollow, opening_crossing(origin, ray).xy), hollow.y + hollow.w - abs(hit.point.y));
    return hit;
}

// Where a place in the picture of `seer` lies in that of `other`. The plane of the opening catches what
// misses the screen. From the viewer to the projector, this is the vertex method.
fn carried_over(hollow: vec4f, seer: Pinhole, other: Pinhole, place: vec2f) -> vec2f {
    let ray = ray_of(seer, place);
    let crossing = opening_crossing(seer.origin, ray);
    return place_in(other, select(crossing, hollow_exit(hollow, seer.origin, ray).point, opening_margin(hollow, crossing.xy) >= 0.0));
}

fn irradiance_at(projector: vec3f, hit: ScreenHit) -> f32 {
    let way = hit.point - projector;
    return abs(dot(hit.normal, way) / (way.z * way.z * way.z));
}

// What a colour is multiplied by, so that the screen is lit evenly.
fn evening_gain(light: ScreenThrow, hit: ScreenHit) -> f32 {
    let gain = pow(min(light.level / irradiance_at(light.lens.origin, hit), 1.0), light.evenness / SCREEN_GAMMA);
    return select(gain, 1.0, light.level == 0.0);
}

// In points.
fn chart_place(chart: SphereChart, direction: vec3f) -> vec2f {
    let ray = chart.turn * direction;
    let on = chart.viewer + sphere_exit(chart.viewer, ray).x * ray;
    let fisheye = on.xy / max(length(on.xy), 1e-9) * atan2(length(on.xy), -on.z);
    let panorama = vec2f(atan2(on.x, -on.z), atan2(on.y, length(on.xz)));
    return chart.centre + chart.scale * select(panorama, fisheye, chart.reach > 0.0) * vec2f(1.0, -1.0);
}

fn chart_direction(chart: SphereChart, place: vec2f) -> vec3f {
    let angles = (place - chart.centre) * vec2f(1.0, -1.0) / chart.scale;
    var on = vec3f(0.0);
    if chart.reach > 0.0 {
        let angle = max(length(angles), 1e-9);
        on = vec3f(angles / angle * sin(angle), -cos(angle));
    } else {
        on = vec3f(sin(angles.x) * cos(angles.y), sin(angles.y), -cos(angles.x) * cos(angles.y));
    }
    return normalize((on - chart.viewer) * chart.turn);
}

fn chart_margin(chart: SphereChart, place: vec2f) -> f32 {
    return select(1.0, chart.reach - distance(place, chart.centre), chart.reach > 0.0);
}

fn picture_margin(place: vec2f) -> f32 {
    return 0.5 - max(abs(place.x - 0.5), abs(place.y - 0.5));
}

fn place_to_clip(place: vec2f) -> vec2f {
    return (place - 0.5) * vec2f(2.0, -2.0);
}

// One triangle that covers the picture, at the far plane.
@vertex
fn whole_picture(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 1.0, 1.0);
}

// The share of a pixel that has a margin above 0.
fn margin_coverage(margin: f32) -> f32 {
    return saturate(0.5 + margin / max(length(vec2f(dpdx(margin), dpdy(margin))), 1e-9));
}
