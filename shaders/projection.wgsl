// The pixel method (Chelliah §4.1), and the simulator of a projection room.
// Each pixel casts a ray from the lens to the screen, and projects the hit into the source picture.

// 0 for a plane, 1 for a hollow screen and 2 for a sphere. A mesh is rasterized instead.
override SHAPE: u32 = 0u;
// Whether the lens is an observer in the simulator, and not a projector.
override OBSERVED: bool = false;

// Mirrors `ProjectionPassData` in Rust.
struct Job {
    light: ScreenProjection,
    chart: SphereChart,
}

@group(0) @binding(0) var<uniform> job: Job;

// The colour around the screen in the simulator.
const ROOM = vec3f(0.07, 0.075, 0.09);
// The brightness of the simulated screen where no light falls.
const UNLIT = 0.03;

// The colour of the pixel whose ray has this hit.
fn projected_color(hit: ScreenHit) -> vec4f {
    var uv = pinhole_project(job.light.source, hit.point);
    var margin = picture_margin(uv);
    var uv_derivatives = mat2x2f(dpdx(uv), dpdy(uv));
    if SHAPE == 2u {
        let chart_position = chart_project(job.chart, hit.point);
        uv = chart_position / (2.0 * job.chart.centre);
        margin = chart_margin(job.chart, chart_position);
        // A panorama's two edges are neighbours.
        uv_derivatives = mat2x2f(dpdx(uv) - round(dpdx(uv)), dpdy(uv) - round(dpdy(uv)));
    }
    let on_screen = margin_coverage(hit.margin);
    let in_picture = margin_coverage(margin);
    var color = vec4f(0.0);
    if on_screen * in_picture > 0.0 {
        color = filtered(uv, uv_derivatives[0], uv_derivatives[1]);
    }
    if !OBSERVED {
        return dimmed(color, evening_gain(job.light, hit), on_screen * in_picture);
    }
    return observed(hit, color.rgb * in_picture, on_screen * select(1.0, in_picture, SHAPE == 2u));
}

// What an observer sees of a point on the screen, onto which `color` is projected.
fn observed(hit: ScreenHit, color: vec3f, coverage: f32) -> vec4f {
    let projector = job.light.source.origin;
    let is_lit_side = dot(hit.normal, projector - hit.point) * dot(hit.normal, job.light.lens.origin - hit.point) > 0.0;
    let lit = pow(saturate(irradiance_at(projector, hit) / job.light.level), 1.0 / SCREEN_GAMMA) * f32(is_lit_side);
    let gain = select(1.0, lit, job.light.level > 0.0);
    return vec4f(select(ROOM, mix(ROOM, max(color * gain, vec3f(UNLIT)), coverage), coverage > 0.0), 1.0);
}

// Ray-casts an analytic screen.
@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let origin = job.light.lens.origin;
    let ray = ray_of(job.light.lens, pixel.xy / job.light.size);
    var hit = ScreenHit(opening_crossing(origin, ray), vec3f(0.0, 0.0, 1.0), 1.0);
    if SHAPE == 0u && OBSERVED {
        hit.margin = select(-1.0, picture_margin(pinhole_project(job.light.source, hit.point)), origin.z * ray.z < 0.0);
    } else if SHAPE == 1u && OBSERVED {
        hit = hollow_exit(job.light.hollow, origin, ray);
    } else if SHAPE == 1u {
        hit = hollow_hit(job.light.hollow, origin, ray);
    } else if SHAPE == 2u {
        let exit = sphere_exit(origin, ray);
        hit = ScreenHit(origin + exit.x * ray, -(origin + exit.x * ray), exit.y);
    }
    return projected_color(hit);
}

struct MeshScreenVaryings {
    @builtin(position) pixel: vec4f,
    @location(0) point: vec3f,
    @location(1) normal: vec3f,
}

// Rasterizes a screen that is a mesh, with reversed depth and an infinite far plane.
@vertex
fn mesh_screen_vertex(@location(0) point: vec3f, @location(1) normal: vec3f) -> MeshScreenVaryings {
    const NEAR = 1e-2;
    let projected = job.light.lens.uv_from_ray * (point - job.light.lens.origin);
    let clip = vec4f(2.0 * projected.x - projected.z, projected.z - 2.0 * projected.y, NEAR, projected.z);
    return MeshScreenVaryings(clip, point, normal);
}

@fragment
fn mesh_screen_fragment(in: MeshScreenVaryings) -> @location(0) vec4f {
    return projected_color(ScreenHit(in.point, normalize(in.normal), 1.0));
}
