// Finds the colour and the opacity of each dab, and places its quad. `dab_marks.wgsl` fills the quads.

// The values of `DabKind` in Rust.
const BROAD_NOISE = 0u;
const FINE_NOISE = 1u;
const BROAD_STROKE = 2u;
const MEDIUM_STROKE = 3u;
const FINE_STROKE = 4u;
const DOT = 5u;
const SMUDGE = 6u;

// The width of `dab_colors`.
const DABS_PER_ROW = 512u;

// Mirrors `Dab` in Rust, which describes the fields.
struct Dab {
    position: vec2f,
    direction: vec2f,
    distance: f32,
    slope: f32,
    spacing: f32,
    weight: f32,
    seed: u32,
    style_index: u32,
    kind: u32,
    rank: f32,
}

@group(2) @binding(1) var<storage, read> dabs: array<Dab>;

// Four numbers from −0.5 to 0.5 that stay with a dab. Each `salt` gives four others.
fn dab_random(seed: u32, salt: u32) -> vec4f {
    var hash = (seed + salt) * 0x9e3779b9u;
    hash = (hash ^ (hash >> 16u)) * 0x7feb352du;
    return unpack4x8unorm(hash ^ (hash >> 15u)) - 0.5;
}

// How far a surface is behind a dab's own, in units of what that could be `reach` points from the dab's centre.
// It is below −1 for a surface in front, and above 1 for one behind.
fn depth_offset(guide_texel: vec4f, distance: f32, slope: f32, reach: f32) -> f32 {
    let on_sky = select(0.0, -9.0, has_surface(guide_texel));
    let offset = (guide_distance(guide_texel) - distance) / (slope * (reach + 3.0) + 2.0 * GUIDE_PRECISION * distance);
    return select(offset, on_sky, distance == 0.0);
}

// What the reference shows around a dab.
struct Surroundings {
    // The mean over what is like the centre, on the dab's own surface.
    mean: vec4f,
    // The fraction that is that surface, and the fraction that is hidden.
    own: f32,
    hidden: f32,
    // How much the colour and the shade vary.
    contrast: f32,
}

// Takes several samples, so that a dab fades as it goes behind something.
fn surroundings(dab: Dab, radius: f32) -> Surroundings {
    const TAPS = 10;
    const GOLDEN_ANGLE = 2.39996;
    let centre = filtered(reference, saturate(dab.position / frame.extent));
    var sum = vec4f(0.0);
    var total_weight = 1e-4;
    var own = 0.0;
    var hidden = 0.0;
    var all = vec4f(0.0);
    var squares = vec4f(0.0);
    for (var tap = 0; tap < TAPS; tap++) {
        let reach = radius * sqrt(f32(tap) / TAPS);
        let uv = (dab.position + reach * vec2f(cos(GOLDEN_ANGLE * f32(tap)), sin(GOLDEN_ANGLE * f32(tap)))) / frame.extent;
        // A dab whose centre is outside the picture is judged by the picture's edge.
        let inside = saturate(uv);
        let guide_texel = nearest(guide, inside);
        let offset = depth_offset(guide_texel, dab.distance, dab.slope, reach + length((uv - inside) * frame.extent));
        let is_own = (1.0 - smoothstep(1.0, 2.0, abs(offset))) * f32(style_index_of(guide_texel) == dab.style_index);
        let texel = filtered(reference, inside);
        // Colours from across an edge count for little, or the strokes there would blur it.
        let weight = is_own / (1.0 + 60.0 * dot(texel - centre, texel - centre));
        sum += weight * texel;
        total_weight += weight;
        own += is_own;
        hidden += smoothstep(1.0, 2.0, -offset);
        all += texel / TAPS;
        squares += texel * texel / TAPS;
    }
    let variance = max(squares - all * all, vec4f(0.0));
    return Surroundings(sum / total_weight, own / TAPS, hidden / TAPS, sqrt(dot(variance, vec4f(0.4, 0.5, 0.3, 1.0))));
}

// How much a stroke is wanted. Broad ones go everywhere, and finer ones where there is more to show (Hertzmann 1998).
fn stroke_need(dab: Dab, around: Surroundings, style: PaintStyle) -> f32 {
    let uv = saturate(dab.position / frame.extent);
    let blurred = select(filtered(near_blur, uv), filtered(far_blur, uv), dab.kind == MEDIUM_STROKE);
    let unlike_broader = max(color_distance(around.mean.rgb, blurred.rgb), abs(around.mean.a - blurred.a));
    let interest = max(unlike_broader, around.contrast) * style.detail;
    let chance = dab_random(dab.seed, 3u).x;
    let medium = smoothstep(0.0, 0.035, interest - 0.04 * (chance + 0.55));
    let fine = smoothstep(0.0, 0.03, interest - 0.035 - 0.04 * chance);
    return select(select(fine, medium, dab.kind == MEDIUM_STROKE), 1.0, dab.kind == BROAD_STROKE);
}

// The colour that a stroke is mixed to: a little lighter or darker than it should be, warmer or cooler, and now
// and then much purer.
fn stroke_color(dab: Dab, texel: vec4f, style: PaintStyle) -> vec3f {
    // Small strokes are mixed with more care, and the sky must not compete with the subject.
    let care = select(1.0, 0.6, dab.kind == FINE_STROKE || dab.distance == 0.0);
    let random = style.variation * care * dab_random(dab.seed, 1u);
    // A few strokes in the brightest light are highlights.
    let is_highlight = smoothstep(0.3, 0.45, dab_random(dab.seed, 5u).x) * smoothstep(0.6, 0.85, sunlit_amount(texel.a));
    let lit = lit_color(texel + vec4f(0.0, 0.0, 0.0, 0.14 * random.w), style);
    let color = mix(lit, style.sunlight.rgb, 0.6 * is_highlight * style.sunlight.a * style.variation);
    let luma = dot(color, LUMA);
    let shift = random.x * vec3f(0.2) + random.y * vec3f(0.17, 0.02, -0.19) + random.z * vec3f(-0.06, 0.07, -0.05);
    let accent = 1.0 + 2.5 * max(random.z, 0.0) * abs(random.w);
    return saturate(mix(vec3f(luma), color, accent) + shift * (0.25 + 2.2 * luma * (1.0 - luma)));
}

// The radius of a dot, as a fraction of the spacing. A dot grows from nothing while its rank rises by √2, over
// which the number of dots doubles, so the tone stays the same.
fn dot_radius(dab: Dab, shade: f32, style: PaintStyle) -> f32 {
    let tone = 0.72 * smoothstep(0.18, 0.8, shade);
    let squared_rank = dab.rank * dab.rank;
    let area = select(tone * saturate(squared_rank - 1.0), saturate(tone * squared_rank - 1.0), style.technique == DITHER);
    return sqrt(area / 3.14159);
}

@fragment
fn dab_color_fragment(in: PicturePosition) -> @location(0) vec4f {
    let dab = dabs[min(u32(in.pixel.y) * DABS_PER_ROW + u32(in.pixel.x), arrayLength(&dabs) - 1u)];
    let style = table.styles[min(dab.style_index, NO_STYLE)];
    let is_noise = dab.kind <= FINE_NOISE;
    let around = surroundings(dab, select(0.55, 0.3, is_noise) * dab.spacing);
    if dab.kind == DOT {
        return vec4f(style.shade.rgb, dot_radius(dab, around.mean.a, style) * smoothstep(0.0, 0.3, around.own));
    }
    if is_noise || dab.kind == SMUDGE {
        return vec4f(vec3f(0.0), dab.weight * smoothstep(0.0, 0.7, 1.0 - around.hidden));
    }
    let uv = saturate(dab.position / frame.extent);
    let is_inside = smoothstep(0.0, 0.5 * dab.spacing, margin_clearance(uv));
    let covers = over(filtered(surface_colors, uv), bare_page(uv * frame.extent * frame.pixels_per_point)).a;
    let seen = smoothstep(select(0.3, 0.05, dab.kind == FINE_STROKE), select(0.85, 0.5, dab.kind == FINE_STROKE), around.own);
    return vec4f(stroke_color(dab, around.mean, style), dab.weight * seen * stroke_need(dab, around, style) * is_inside * covers);
}

struct DabVaryings {
    @builtin(position) pixel: vec4f,
    // The position within the dab, from −1 to 1: along it, and across it.
    @location(0) local: vec2f,
    @location(1) uv: vec2f,
    // xy: the UV position of the centre. zw: half the length and half the width, in points.
    @location(2) @interpolate(flat) shape: vec4f,
    // Its texel of `dab_colors`. A patch of noise has no colour, and has its rank in r.
    @location(3) @interpolate(flat) color: vec4f,
    @location(4) @interpolate(flat) random: vec4f,
    // xy: its direction. z: its distance. w: its slope.
    @location(5) @interpolate(flat) pose: vec4f,
    // x: the style's grain. y: its impasto, in oil. z: its wobble. w: 1 for oil, or the amount of a smudge, or a dot's alpha.
    @location(6) @interpolate(flat) style: vec4f,
    // The reference at its centre.
    @location(7) @interpolate(flat) subject: vec4f,
}

// The angle by which a stroke turns to run along the edges of the reference around it. Directions are summed with
// their angles doubled, so that opposite ones agree. Without an edge, the angle is `usual`.
fn turn_to_edges(dab: Dab, usual: f32, is_needed: bool) -> f32 {
    const TAPS = 6;
    // How strong an edge must be to count as much as the usual direction.
    const EDGE_STRENGTH = 0.004;
    let centre = filtered(near_blur, saturate(dab.position / frame.extent));
    var doubled = EDGE_STRENGTH * vec2f(cos(2.0 * usual), sin(2.0 * usual));
    for (var tap = 0; tap < select(0, TAPS, is_needed); tap++) {
        let angle = 6.28319 * f32(tap) / TAPS;
        let offset = (3.0 + 0.6 * dab.spacing) * turned(dab.direction, angle);
        let difference = filtered(near_blur, saturate((dab.position + offset) / frame.extent)) - centre;
        // Differences of a level or two are only rounding.
        doubled -= max(dot(difference, difference) - 4e-4, 0.0) * vec2f(cos(2.0 * angle), sin(2.0 * angle));
    }
    return atan2(doubled.y, doubled.x) / 2.0;
}

fn turned(direction: vec2f, angle: f32) -> vec2f {
    return cos(angle) * direction + sin(angle) * vec2f(-direction.y, direction.x);
}

// Vertex 6i + k is corner k of the two triangles of dab i.
@vertex
fn dab_vertex(@builtin(vertex_index) vertex: u32) -> DabVaryings {
    let index = vertex / 6u;
    let dab = dabs[index];
    let style = table.styles[dab.style_index];
    let color = textureLoad(dab_colors, vec2u(index % DABS_PER_ROW, index / DABS_PER_ROW), 0);
    let random = dab_random(dab.seed, 2u);
    let is_stroke = dab.kind >= BROAD_STROKE && dab.kind <= FINE_STROKE;

    var half_size = vec2f(1.2 * dab.spacing);
    if is_stroke || dab.kind == SMUDGE {
        // A stroke grows a little with its surface, by under a quarter either way, so that it slides less in a zoom.
        half_size = dab.spacing * pow(dab.rank / 1.7, 0.4) * vec2f(1.75 + 1.7 * random.x, 0.7 + 0.55 * random.y);
    } else if dab.kind == DOT {
        half_size = vec2f(color.a * dab.spacing + 1.0 / frame.pixels_per_point);
    }
    let along = turned(dab.direction, turn_to_edges(dab, f32(is_stroke) * 0.9 * random.z, is_stroke && color.a > 0.0));

    let corner = vertex % 6u;
    let local = vec2f(select(-1.0, 1.0, corner % 2u == 1u), select(-1.0, 1.0, corner >= 2u && corner != 3u));
    // A dab that does not show has no area.
    let offset = f32(color.a > 0.0) * local * half_size;
    let uv = (dab.position + offset.x * along + offset.y * vec2f(-along.y, along.x)) / frame.extent;
    let is_oil = f32(style.technique == OIL);
    let amount = select(select(is_oil, style.shade.a, dab.kind == DOT), style.smudge, dab.kind == SMUDGE);
    let centre = dab.position / frame.extent;
    // The sky is painted thinly, and small strokes are placed with more care.
    let impasto = is_oil * style.impasto * select(1.0, 0.35, dab.distance == 0.0);
    let wobble = style.wobble * select(1.0, 0.55, dab.kind == FINE_STROKE);
    return DabVaryings(
        vec4f(bent_uv(uv), 0.0, 1.0),
        local,
        uv,
        vec4f(centre, half_size),
        select(color, vec4f(dab.rank, color.gba), dab.kind <= FINE_NOISE),
        dab_random(dab.seed, 4u),
        vec4f(along, dab.distance, dab.slope),
        vec4f(style.grain, impasto, wobble, amount),
        filtered(source, saturate(centre)),
    );
}
