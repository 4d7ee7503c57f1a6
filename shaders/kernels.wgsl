// The pixel method as Chelliah's six compute kernels lay it out (§5.3.2), with their unfiltered sampling.
// Only the benchmark runs them. The cylinder and sphere kernels each take half of the picture, which is
// correct for a level projector.

// 0 for the cylinder and the floor, 1 for the sphere, and 2 for all of them.
override PART: u32 = 2u;

@group(0) @binding(0) var<uniform> light: ScreenProjection;
@group(0) @binding(1) var source: texture_2d<f32>;
@group(0) @binding(2) var result: texture_storage_2d<rgba8unorm, write>;

// Where a ray hits this part of the screen.
fn screen_point(origin: vec3f, ray: vec3f) -> vec3f {
    if PART == 0u {
        let horizontal = vec3f(1.0, 0.0, 1.0);
        let to_floor = (1.0 + origin.y) / max(-ray.y, 1e-9);
        return origin + min(sphere_exit(origin * horizontal, ray * horizontal).x, to_floor) * ray;
    }
    if PART == 1u {
        return origin + sphere_exit(origin, ray).x * ray;
    }
    return hollow_exit(light.hollow, origin, ray).point;
}

// Warps one pixel. `row` counts from the top of this part's half of the picture.
fn transform(column: u32, row: u32) {
    let size = vec2u(light.size);
    let pixel = vec2u(column, row + select(0u, size.y / 2u, PART == 0u));
    if column >= size.x || pixel.y >= select(size.y, size.y / 2u, PART == 1u) {
        return;
    }
    let origin = light.lens.origin;
    let ray = ray_of(light.lens, (vec2f(pixel) + 0.5) / light.size);
    let uv = pinhole_project(light.source, screen_point(origin, ray));
    var color = vec4f(0.0, 0.0, 0.0, 1.0);
    if min(opening_margin(light.hollow, opening_crossing(origin, ray).xy), picture_margin(uv)) > 0.0 {
        color = textureLoad(source, vec2u(uv * vec2f(textureDimensions(source))), 0);
    }
    textureStore(result, pixel, color);
}

@compute @workgroup_size(1, 64)
fn by_row(@builtin(global_invocation_id) thread: vec3u) {
    for (var column = 0u; column < u32(light.size.x); column++) {
        transform(column, thread.y);
    }
}

@compute @workgroup_size(16, 16)
fn by_pixel(@builtin(global_invocation_id) thread: vec3u) {
    transform(thread.x, thread.y);
}
