// The pixel method (Chelliah §4.1), and the simulator: from a lens to the screen, and on into a picture.

// 0 for a plane, 1 for a hollow screen and 2 for a sphere. A mesh is rasterized instead.
override SHAPE: u32 = 0u;
// Whether the lens is an observer's.
override OBSERVED: bool = false;

struct Job {
    light: ScreenThrow,
    chart: SphereChart,
}

@group(0) @binding(0) var<uniform> job: Job;

// The simulator's room, and its screen where no light falls.
const ROOM = vec3f(0.07, 0.075, 0.09);
const UNLIT = 0.03;

fn thrown(hit: ScreenHit) -> vec4f {
    var place = place_in(job.light.source, hit.point);
    var margin = picture_margin(place);
    var steps = mat2x2f(dpdx(place), dpdy(place));
    if SHAPE == 2u {
        let points = chart_place(job.chart, hit.point);
        place = points / (2.0 * job.chart.centre);
        margin = chart_margin(job.chart, points);
        // A panorama's two edges are neighbours.
        steps = mat2x2f(dpdx(place) - round(dpdx(place)), dpdy(place) - round(dpdy(place)));
    }
    let on_screen = margin_coverage(hit.margin);
    let in_picture = margin_coverage(margin);
    var color = vec4f(0.0);
    if on_screen * in_picture > 0.0 {
        color = filtered(place, steps[0], steps[1]);
    }
    if !OBSERVED {
        return dimmed(color, evening_gain(job.light, hit), on_screen * in_picture);
    }
    return observed(hit, color.rgb * in_picture, on_screen * select(1.0, in_picture, SHAPE == 2u));
}

fn observed(hit: ScreenHit, color: vec3f, coverage: f32) -> vec4f {
    let projector = job.light.source.origin;
    let is_lit_side = dot(hit.normal, projector - hit.point) * dot(hit.normal, job.light.lens.origin - hit.point) > 0.0;
    let lit = pow(saturate(irradiance_at(projector, hit) / job.light.level), 1.0 / SCREEN_GAMMA) * f32(is_lit_side);
    let gain = select(1.0, lit, job.light.level > 0.0);
    return vec4f(select(ROOM, mix(ROOM, max(color * gain, vec3f(UNLIT)), coverage), coverage > 0.0), 1.0);
}

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let origin = job.light.lens.origin;
    let ray = ray_of(job.light.lens, pixel.xy / job.light.size);
    var hit = ScreenHit(opening_crossing(origin, ray), vec3f(0.0, 0.0, 1.0), 1.0);
    if SHAPE == 0u && OBSERVED {
        hit.margin = select(-1.0, picture_margin(place_in(job.light.source, hit.point)), origin.z * ray.z < 0.0);
    } else if SHAPE == 1u && OBSERVED {
        hit = hollow_exit(job.light.hollow, origin, ray);
    } else if SHAPE == 1u {
        hit = hollow_hit(job.light.hollow, origin, ray);
    } else if SHAPE == 2u {
        let exit = sphere_exit(origin, ray);
        hit = ScreenHit(origin + exit.x * ray, -(origin + exit.x * ray), exit.y);
    }
    return thrown(hit);
}

struct WallVaryings {
    @builtin(position) pixel: vec4f,
    @location(0) point: vec3f,
    @location(1) normal: vec3f,
}

@vertex
fn wall_vertex(@location(0) point: vec3f, @location(1) normal: vec3f) -> WallVaryings {
    const NEAR = 1e-2;
    let place = job.light.lens.place_from_ray * (point - job.light.lens.origin);
    return WallVaryings(vec4f(2.0 * place.x - place.z, place.z - 2.0 * place.y, place.z - NEAR, place.z), point, normal);
}

@fragment
fn wall_fragment(in: WallVaryings) -> @location(0) vec4f {
    return thrown(ScreenHit(in.point, normalize(in.normal), 1.0));
}
