// Deforms a large mesh and prepares its lines. Each kernel has a twin in Rust, named in its comment.
//
// A kernel has a thread for each item that it writes. Its buffers are bound in their order, from 0, so the
// numbers below repeat, and a kernel may use a variable that an earlier section declares.

const PI: f32 = 3.14159265;
const GROUP: u32 = 256;
override FARTHEST: f32;
override BOX_MARGIN: f32;
override CLUSTER_FACES: u32;

// A `vec3` in an array would take 16 bytes.
struct Point { x: f32, y: f32, z: f32 }
struct Triple { a: u32, b: u32, c: u32 }
struct Term { index: u32, weight: f32 }

fn vector(point: Point) -> vec3f { return vec3f(point.x, point.y, point.z); }
fn point(vector: vec3f) -> Point { return Point(vector.x, vector.y, vector.z); }

fn unit_or_zero(vector: vec3f) -> vec3f {
    let square = dot(vector, vector);
    return select(vec3f(), vector * inverseSqrt(square), square > 1e-37 && square < 1e38);
}

// WGSL's own may be off by 2⁻¹¹, which would show in the normals of a fine mesh. This is Taylor's series to x¹¹.
fn sine(angle: f32) -> f32 {
    let half_turns = round(angle / PI);
    let x = (angle - half_turns * PI) * (1.0 - 4.0 * fract(half_turns / 2.0));
    let s = x * x;
    return x * (1.0 - s / 6.0 * (1.0 - s / 20.0 * (1.0 - s / 42.0 * (1.0 - s / 72.0 * (1.0 - s / 110.0)))));
}

// 1 − cos θ, without its loss of precision near 0.
fn versine(angle: f32) -> f32 {
    let half = sine(angle / 2.0);
    return 2.0 * half * half;
}

// This is binding 0 of every kernel but `find_contours`.
@group(0) @binding(0) var<storage, read_write> positions: array<Point>;

// ---- `scene::body::skin`

@group(0) @binding(1) var<storage> influences: array<Term>;
@group(0) @binding(2) var<storage> joints: array<mat4x4f>;

@compute @workgroup_size(GROUP)
fn skin(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&positions) { return; }
    let each = arrayLength(&influences) / arrayLength(&positions);
    let rest = vector(positions[id.x]);
    var pull = vec3f();
    for (var i = id.x * each; i < (id.x + 1) * each; i++) {
        let term = influences[i];
        if term.weight != 0.0 { pull += term.weight * ((joints[term.index] * vec4f(rest, 1.0)).xyz - rest); }
    }
    positions[id.x] = point(rest + pull);
}

// ---- `mesh::Stencils::apply`

@group(0) @binding(1) var<storage> terms: array<Term>;
@group(0) @binding(2) var<storage> ends: array<u32>;
@group(0) @binding(3) var<storage> coarse: array<Point>;

fn first_term(sum: u32) -> u32 { return select(0u, ends[max(sum, 1u) - 1], sum > 0); }

@compute @workgroup_size(GROUP)
fn subdivide(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&positions) { return; }
    var sum = vec3f();
    for (var i = first_term(id.x); i < ends[id.x]; i++) { sum += terms[i].weight * vector(coarse[terms[i].index]); }
    positions[id.x] = point(sum);
}

// ---- `scene::Deformer`

struct Lump { wave: vec3f, phase: f32, shift: vec3f }

struct Deformer {
    frame_from_mesh: mat4x4f,
    mesh_from_frame: mat4x4f,
    wave: vec3f,
    length: f32,
    towards: vec3f,
    curvature: f32,
    squash: f32,
    twist: f32,
    lump_count: u32,
    lumps: array<Lump, 9>,
}

@group(0) @binding(1) var<storage> deformer: Deformer;

fn bent(at: vec3f, curvature: f32) -> vec3f {
    if abs(curvature) < 1e-6 { return at; }
    let angle = curvature * at.y;
    let arm = 1.0 / curvature - dot(at, deformer.towards);
    return vec3f(at.x, arm * sine(angle), at.z) + arm * versine(angle) * deformer.towards;
}

@compute @workgroup_size(GROUP)
fn deform(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&positions) { return; }
    let rest = (deformer.frame_from_mesh * vec4f(vector(positions[id.x]), 1.0)).xyz;
    let shortening = 1.0 - deformer.squash;
    let turn = vec2f(1.0 - versine(deformer.twist * rest.y), sine(deformer.twist * rest.y)) / sqrt(shortening);
    var at = vec3f(dot(turn, rest.xz), rest.y * shortening, turn.x * rest.z - turn.y * rest.x);
    at.x += deformer.wave.x * rest.y / deformer.length * sine(deformer.wave.y * rest.y - deformer.wave.z);
    at = bent(at, deformer.curvature / shortening);
    for (var i = 0u; i < deformer.lump_count; i++) {
        at += deformer.lumps[i].shift * sine(dot(deformer.lumps[i].wave, rest) + deformer.lumps[i].phase);
    }
    positions[id.x] = point((deformer.mesh_from_frame * vec4f(at, 1.0)).xyz);
}

// ---- The end of `scene::body::carry_out`

@compute @workgroup_size(GROUP)
fn confine(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&positions) { return; }
    // By its bits, since a compiler may take every number to be finite.
    const EXPONENT = vec3u(0x7f800000);
    let at = vector(positions[id.x]);
    let is_finite = all((bitcast<vec3u>(at) & EXPONENT) != EXPONENT);
    positions[id.x] = point(select(vec3f(), at * (FARTHEST / max(length(at), FARTHEST)), is_finite));
}

// ---- `mesh::normals::Wedges::moved`. The terms are those of the faces around each wedge.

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
        let at = triangle(corners[terms[i].index]);
        sum += terms[i].weight * unit_or_zero(cross(at[1] - at[0], at[2] - at[0]));
    }
    let normal = select(unit_or_zero(sum), vec3f(), anchors[id.x] >= BLANK && length(sum) > 1.0);
    planes[id.x] = vec4f(normal, -dot(normal, vector(positions[anchors[id.x] & ~BLANK])));
}

// ---- `mesh::rays::RayTree::refitted`, for one tier of branches

// The lanes of a vector are its four children. The two masks say which are branches and which are leaves.
struct Branch { low: mat3x4f, high: mat3x4f, children: vec4u, branches: u32, leaves: u32 }

const NO_FACE: u32 = 0xffffffff;

@group(0) @binding(1) var<storage, read_write> branches: array<Branch>;
@group(0) @binding(2) var<storage> leaves: array<vec4u>;
@group(0) @binding(4) var<storage> tier: array<u32>;

const NO_BOX = mat2x3f(vec3f(1e30), vec3f(-1e30));

fn box_of_leaf(faces: vec4u) -> mat2x3f {
    var box = NO_BOX;
    for (var lane = 0; lane < 4; lane++) {
        let at = triangle(corners[select(faces[lane], faces[0], faces[lane] == NO_FACE)]);
        box = mat2x3f(min(box[0], min(at[0], min(at[1], at[2]))), max(box[1], max(at[0], max(at[1], at[2]))));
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
    let own = branches[tier[id.x]];
    var low = transpose(own.low);
    var high = transpose(own.high);
    for (var lane = 0u; lane < 4; lane++) {
        var box = NO_BOX;
        if extractBits(own.leaves, lane, 1u) == 1 {
            box = box_of_leaf(leaves[own.children[lane]]);
        } else if extractBits(own.branches, lane, 1u) == 1 {
            box = box_of_branch(branches[own.children[lane]]);
        }
        low[lane] = box[0];
        high[lane] = box[1];
    }
    branches[tier[id.x]].low = transpose(low);
    branches[tier[id.x]].high = transpose(high);
}

// ---- `mesh::clusters::Clusters::faces_on_contour`, with a flag for each cluster

// The CPU rounds differently, and has the last word. So g counts as both signs within this share of its terms.
const SLACK: f32 = 1e-6;

@group(0) @binding(0) var<storage, read_write> flags: array<u32>;
@group(0) @binding(1) var<storage> tangents: array<vec4f>;
@group(0) @binding(2) var<storage> wedges: array<Triple>;
@group(0) @binding(3) var<storage> eyes: array<vec4f>;

// The least and the greatest that g may be.
fn facing(wedge: u32, eye: vec4f) -> vec2f {
    return dot(tangents[wedge], eye) + vec2f(-SLACK, SLACK) * dot(abs(tangents[wedge]), abs(eye));
}

@compute @workgroup_size(GROUP)
fn find_contours(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&flags) { return; }
    let clusters = arrayLength(&flags) / arrayLength(&eyes);
    let eye = eyes[id.x / clusters];
    let first = id.x % clusters * CLUSTER_FACES;
    var is_crossed = false;
    for (var face = first; face < min(first + CLUSTER_FACES, arrayLength(&wedges)); face++) {
        let g = transpose(mat3x2f(facing(wedges[face].a, eye), facing(wedges[face].b, eye), facing(wedges[face].c, eye)));
        is_crossed |= any(g[0] < vec3f()) && any(g[1] >= vec3f());
    }
    flags[id.x] = u32(is_crossed);
}
