// Compute kernels that skin, subdivide and deform a large mesh, refit its BVH, and find candidates for
// its contour. Each kernel does the same as some CPU code, which its section names.
//
// A kernel has a thread for each item that it writes. Its buffers are bound in order from 0, so the binding
// numbers below repeat, and a kernel may use a variable that an earlier section declares.

const PI: f32 = 3.14159265;
const GROUP: u32 = 256;
override FARTHEST: f32;
override BOX_MARGIN: f32;
override CLUSTER_FACES: u32;

// Packed vectors, because a `vec3` in an array would take 16 bytes.
struct Point { x: f32, y: f32, z: f32 }
struct Triple { a: u32, b: u32, c: u32 }
struct Term { index: u32, weight: f32 }

fn vector(point: Point) -> vec3f { return vec3f(point.x, point.y, point.z); }
fn point(vector: vec3f) -> Point { return Point(vector.x, vector.y, vector.z); }

fn unit_or_zero(vector: vec3f) -> vec3f {
    let square = dot(vector, vector);
    return select(vec3f(), vector * inverseSqrt(square), square > 1e-37 && square < 1e38);
}

// A sine by the Taylor series to x¹¹. WGSL's own may be off by 2⁻¹¹, which would show in the normals of a fine mesh.
fn sine(angle: f32) -> f32 {
    let half_turns = round(angle / PI);
    let x = (angle - half_turns * PI) * (1.0 - 4.0 * fract(half_turns / 2.0));
    let x2 = x * x;
    return x * (1.0 - x2 / 6.0 * (1.0 - x2 / 20.0 * (1.0 - x2 / 42.0 * (1.0 - x2 / 72.0 * (1.0 - x2 / 110.0)))));
}

// 1 − cos θ, without its loss of precision near 0.
fn versine(angle: f32) -> f32 {
    let half = sine(angle / 2.0);
    return 2.0 * half * half;
}

// This is binding 0 of every kernel but `find_contours`.
@group(0) @binding(0) var<storage, read_write> positions: array<Point>;

// ---- Linear blend skinning, as in `engine::scene`

@group(0) @binding(1) var<storage> influences: array<Term>;
@group(0) @binding(2) var<storage> joints: array<mat4x4f>;

@compute @workgroup_size(GROUP)
fn skin(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&positions) { return; }
    let influence_count = arrayLength(&influences) / arrayLength(&positions);
    let rest = vector(positions[id.x]);
    var displacement = vec3f();
    for (var i = id.x * influence_count; i < (id.x + 1) * influence_count; i++) {
        let term = influences[i];
        if term.weight != 0.0 { displacement += term.weight * ((joints[term.index] * vec4f(rest, 1.0)).xyz - rest); }
    }
    positions[id.x] = point(rest + displacement);
}

// ---- Subdivision, as by `Stencils` in `engine::mesh`

@group(0) @binding(1) var<storage> terms: array<Term>;
@group(0) @binding(2) var<storage> ends: array<u32>;
@group(0) @binding(3) var<storage> coarse: array<Point>;

// The index in `terms` at which a weighted sum starts.
fn first_term(sum: u32) -> u32 { return select(0u, ends[max(sum, 1u) - 1], sum > 0); }

@compute @workgroup_size(GROUP)
fn subdivide(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&positions) { return; }
    var sum = vec3f();
    for (var i = first_term(id.x); i < ends[id.x]; i++) { sum += terms[i].weight * vector(coarse[terms[i].index]); }
    positions[id.x] = point(sum);
}

// ---- Deformers, as by `Deformer` in `engine::scene`

// One sine wave of noise: its wave vector, its phase and its displacement.
struct NoiseWave { wave: vec3f, phase: f32, shift: vec3f }

// Mirrors `DeformerData` in Rust. The deformer acts along the y axis of its own frame.
struct Deformer {
    frame_from_mesh: mat4x4f,
    mesh_from_frame: mat4x4f,
    // x: the height. y: the radians for each unit of y. z: the phase in radians.
    wave: vec3f,
    length: f32,
    // The direction of the bend.
    towards: vec3f,
    curvature: f32,
    squash: f32,
    // In radians for each unit of y.
    twist: f32,
    noise_wave_count: u32,
    noise_waves: array<NoiseWave, 9>,
}

@group(0) @binding(1) var<storage> deformer: Deformer;

// Bends the y axis into a circular arc.
fn bent(position: vec3f, curvature: f32) -> vec3f {
    if abs(curvature) < 1e-6 { return position; }
    let angle = curvature * position.y;
    let radius = 1.0 / curvature - dot(position, deformer.towards);
    return vec3f(position.x, radius * sine(angle), position.z) + radius * versine(angle) * deformer.towards;
}

@compute @workgroup_size(GROUP)
fn deform(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&positions) { return; }
    let rest = (deformer.frame_from_mesh * vec4f(vector(positions[id.x]), 1.0)).xyz;
    let shortening = 1.0 - deformer.squash;
    let turn = vec2f(1.0 - versine(deformer.twist * rest.y), sine(deformer.twist * rest.y)) / sqrt(shortening);
    var position = vec3f(dot(turn, rest.xz), rest.y * shortening, turn.x * rest.z - turn.y * rest.x);
    position.x += deformer.wave.x * rest.y / deformer.length * sine(deformer.wave.y * rest.y - deformer.wave.z);
    position = bent(position, deformer.curvature / shortening);
    for (var i = 0u; i < deformer.noise_wave_count; i++) {
        position += deformer.noise_waves[i].shift * sine(dot(deformer.noise_waves[i].wave, rest) + deformer.noise_waves[i].phase);
    }
    positions[id.x] = point((deformer.mesh_from_frame * vec4f(position, 1.0)).xyz);
}

// ---- Clamping of distant and non-finite positions, the last step of a pose in `engine::scene`

@compute @workgroup_size(GROUP)
fn confine(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&positions) { return; }
    // Test the bits, because a compiler may assume that every number is finite.
    const EXPONENT = vec3u(0x7f800000);
    let position = vector(positions[id.x]);
    let is_finite = all((bitcast<vec3u>(position) & EXPONENT) != EXPONENT);
    positions[id.x] = point(select(vec3f(), position * (FARTHEST / max(length(position), FARTHEST)), is_finite));
}

// ---- Tangent planes, as by `Wedges` in `engine::mesh`. The terms are the faces around each wedge.

const BLANK: u32 = 1u << 31;

@group(0) @binding(3) var<storage> corners: array<Triple>;
// The vertex of each wedge, with `BLANK` if it has no normal at rest.
@group(0) @binding(4) var<storage> anchors: array<u32>;
@group(0) @binding(5) var<storage, read_write> planes: array<vec4f>;

fn triangle(face: Triple) -> mat3x3f {
    return mat3x3f(vector(positions[face.a]), vector(positions[face.b]), vector(positions[face.c]));
}

@compute @workgroup_size(GROUP)
fn find_planes(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&planes) { return; }
    var sum = vec3f();
    for (var i = first_term(id.x); i < ends[id.x]; i++) {
        let vertices = triangle(corners[terms[i].index]);
        sum += terms[i].weight * unit_or_zero(cross(vertices[1] - vertices[0], vertices[2] - vertices[0]));
    }
    let normal = select(unit_or_zero(sum), vec3f(), anchors[id.x] >= BLANK && length(sum) > 1.0);
    planes[id.x] = vec4f(normal, -dot(normal, vector(positions[anchors[id.x] & ~BLANK])));
}

// ---- Refitting one level of the BVH, as by `Bvh` in `engine::mesh`

// A BVH node with four children, one in each lane of its vectors. The two masks say which children are
// branches and which are leaves.
struct Branch { low: mat3x4f, high: mat3x4f, children: vec4u, branches: u32, leaves: u32 }

const NO_FACE: u32 = 0xffffffff;

@group(0) @binding(1) var<storage, read_write> branches: array<Branch>;
@group(0) @binding(2) var<storage> leaves: array<vec4u>;
@group(0) @binding(4) var<storage> tier: array<u32>;

const NO_BOX = mat2x3f(vec3f(1e30), vec3f(-1e30));

fn box_of_leaf(faces: vec4u) -> mat2x3f {
    var box = NO_BOX;
    for (var lane = 0; lane < 4; lane++) {
        let vertices = triangle(corners[select(faces[lane], faces[0], faces[lane] == NO_FACE)]);
        box = mat2x3f(min(box[0], min(vertices[0], min(vertices[1], vertices[2]))), max(box[1], max(vertices[0], max(vertices[1], vertices[2]))));
    }
    return mat2x3f(box[0] - BOX_MARGIN, box[1] + BOX_MARGIN);
}

fn box_of_branch(branch: Branch) -> mat2x3f {
    var box = NO_BOX;
    let low = transpose(branch.low);
    let high = transpose(branch.high);
    for (var lane = 0u; lane < 4; lane++) {
        if extractBits(branch.branches | branch.leaves, lane, 1u) == 1 {
            box = mat2x3f(min(box[0], low[lane]), max(box[1], high[lane]));
        }
    }
    return box;
}

@compute @workgroup_size(GROUP)
fn fit_boxes(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&tier) { return; }
    let node = branches[tier[id.x]];
    var low = transpose(node.low);
    var high = transpose(node.high);
    for (var lane = 0u; lane < 4; lane++) {
        var box = NO_BOX;
        if extractBits(node.leaves, lane, 1u) == 1 {
            box = box_of_leaf(leaves[node.children[lane]]);
        } else if extractBits(node.branches, lane, 1u) == 1 {
            box = box_of_branch(branches[node.children[lane]]);
        }
        low[lane] = box[0];
        high[lane] = box[1];
    }
    branches[tier[id.x]].low = transpose(low);
    branches[tier[id.x]].high = transpose(high);
}

// ---- Contour candidates, as by `Clusters` in `engine::mesh`, with a flag for each eye and cluster

// The CPU rounds differently, and makes the final test. So g = n·(eye − p) counts as having both
// signs while it is within this fraction of the size of its terms.
const SLACK: f32 = 1e-6;

@group(0) @binding(0) var<storage, read_write> flags: array<u32>;
@group(0) @binding(1) var<storage> tangents: array<vec4f>;
@group(0) @binding(2) var<storage> wedges: array<Triple>;
@group(0) @binding(3) var<storage> eyes: array<vec4f>;

// The lower and upper bounds of g at a wedge.
fn facing(wedge: u32, eye: vec4f) -> vec2f {
    return dot(tangents[wedge], eye) + vec2f(-SLACK, SLACK) * dot(abs(tangents[wedge]), abs(eye));
}

@compute @workgroup_size(GROUP)
fn find_contours(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&flags) { return; }
    let cluster_count = arrayLength(&flags) / arrayLength(&eyes);
    let eye = eyes[id.x / cluster_count];
    let first_face = id.x % cluster_count * CLUSTER_FACES;
    var is_crossed = false;
    for (var face = first_face; face < min(first_face + CLUSTER_FACES, arrayLength(&wedges)); face++) {
        let g = transpose(mat3x2f(facing(wedges[face].a, eye), facing(wedges[face].b, eye), facing(wedges[face].c, eye)));
        is_crossed |= any(g[0] < vec3f()) && any(g[1] >= vec3f());
    }
    flags[id.x] = u32(is_crossed);
}
