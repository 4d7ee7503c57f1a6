// Bakes a sheet into a layer of a texture, whenever it or the picture's size changes.

struct PaperInput {
    height: f32,
    position: vec2f,
    pixel_size: f32,
}

// The twin of `SheetData` in Rust.
struct SheetData {
    scale: f32,
    contrast: f32,
    brightness: f32,
    relief: f32,
    tone: f32,
}

// 0 for no paper, 1 for a scan, and then the patterns in the order of their declaration.
override PATTERN: u32 = 0u;

@group(2) @binding(0) var<storage, read> sheet: SheetData;
@group(3) @binding(0) var scan: texture_2d<f32>;
@group(3) @binding(1) var scan_sampler: sampler;

const TAU = 6.2831853;

// Noise from -0.5 to 0.5 with features of `size`, which fades where pixels are too large for it.
// Each scale is turned by its own angle, so that no grid shows.
fn bumps(at: PaperInput, size: vec2f, angle: f32) -> f32 {
    let turn = mat2x2f(cos(angle), sin(angle), -sin(angle), cos(angle));
    return (value_noise(turn * at.position / size + 17.0 * angle) - 0.5) * saturate(0.85 * min(size.x, size.y) / at.pixel_size);
}

// From -1 to 1.
fn ribs(at: PaperInput, place: f32, spacing: f32) -> f32 {
    return sin(TAU * place / spacing) * saturate(0.7 * spacing / at.pixel_size - 1.2);
}

// The share of a pixel that is covered by lines or dots, at `distance` from the middle of one.
fn printed(at: PaperInput, distance: f32, width: f32) -> f32 {
    return saturate((width / 2.0 - distance) / at.pixel_size + 0.5) * saturate(width / at.pixel_size);
}

fn to_grid(place: vec2f, spacing: f32) -> vec2f {
    return abs(fract(place / spacing + 0.5) - 0.5) * spacing;
}

// Threads that pass over and under each other, none of them quite straight or even.
fn weave(at: PaperInput) -> f32 {
    let place = at.position + 2.4 * vec2f(bumps(at, vec2f(9.0, 46.0), 0.0), bumps(at, vec2f(52.0, 8.0), 0.01));
    let threads = vec2f(ribs(at, place.x, 11.0), ribs(at, place.y, 12.0));
    let crossing = 0.5 * threads.x * threads.y;
    let slubs = vec2f(bumps(at, vec2f(5.0, 60.0), 0.02), bumps(at, vec2f(50.0, 5.5), -0.01));
    let cloth = max(abs(threads.x) + crossing + 0.6 * slubs.x, abs(threads.y) - crossing + 0.6 * slubs.y);
    return 0.6 * (cloth - 0.95 * ribs(at, 2.75, 11.0)) + 0.3 * bumps(at, vec2f(1.5), 0.6);
}

// Thin fibres that lie every way, here and there.
fn fibres(at: PaperInput) -> f32 {
    var curled = at;
    curled.position += 9.0 * vec2f(bumps(at, vec2f(33.0), 0.3), bumps(at, vec2f(29.0), 1.1));
    let strands = vec3f(bumps(curled, vec2f(1.6, 17.0), 0.5), bumps(curled, vec2f(1.5, 14.0), 1.6), bumps(curled, vec2f(1.8, 21.0), 2.7));
    let felt = 0.4 * bumps(at, vec2f(1.5), 0.6) + 0.3 * bumps(at, vec2f(4.0), 2.2) + 0.16 * bumps(at, vec2f(23.0), 0.9);
    return dot(strands * strands * strands, vec3f(3.2)) + felt;
}

// About 0 on average.
fn pattern(at: PaperInput) -> f32 {
    let tooth = bumps(at, vec2f(1.5), 0.64);
    switch PATTERN {
        case 1u: {
            let texel = 1.0 / vec2f(textureDimensions(scan));
            return textureSampleLevel(scan, scan_sampler, at.position * texel, log2(at.pixel_size)).r - 0.5;
        }
        case 2u: { // rough
            return 0.75 * tooth + 0.7 * bumps(at, vec2f(2.7, 3.6), 1.29) + 0.3 * bumps(at, vec2f(8.0), 1.93);
        }
        case 3u: { // smooth
            return 0.45 * tooth + 0.15 * bumps(at, vec2f(3.0, 7.0), 1.29);
        }
        case 4u: { // cold-press
            return 0.25 * tooth + 0.55 * bumps(at, vec2f(3.8, 4.6), 1.29) + 0.7 * bumps(at, vec2f(7.0, 9.5), 2.1) + 0.25 * bumps(at, vec2f(21.0), 0.4);
        }
        case 5u: { // laid
            let place = at.position + 2.0 * bumps(at, vec2f(40.0, 14.0), 0.1);
            let chains = printed(at, to_grid(place, 132.0).x, 2.2);
            return 0.07 * ribs(at, place.y, 5.6) + 0.6 * tooth + 0.6 * bumps(at, vec2f(4.2, 2.6), 0.2) - 0.16 * chains;
        }
        case 6u: { // canvas
            return weave(at);
        }
        case 7u: { // rice
            return fibres(at);
        }
        case 8u: { // slate
            return 0.9 * tooth + 0.5 * bumps(at, vec2f(2.2, 5.0), 1.0) + 0.12 * bumps(at, vec2f(170.0, 420.0), 1.2) + 0.07 * bumps(at, vec2f(36.0, 210.0), 1.05);
        }
        case 9u: { // grid
            let fine = to_grid(at.position, 24.0);
            let bold = to_grid(at.position, 120.0);
            return 0.08 * tooth - max(0.24 * printed(at, min(fine.x, fine.y), 1.0), 0.45 * printed(at, min(bold.x, bold.y), 1.5));
        }
        case 10u: { // dots, as in a halftone screen
            let place = mat2x2f(0.7071, 0.7071, -0.7071, 0.7071) * at.position;
            return 0.25 * (ribs(at, place.x, 8.0) + ribs(at, place.y, 8.0));
        }
        default: {
            return 0.0;
        }
    }
}

fn height_at(position: vec2f) -> f32 {
    var at = PaperInput(0.0, position / sheet.scale, 1.0 / (frame.pixels_per_point * sheet.scale));
    at.height = 0.5 + pattern(at);
    return saturate(0.5 + (paper(at) - 0.5) * sheet.contrast + sheet.brightness);
}

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let position = pixel.xy / frame.pixels_per_point;
    let height = height_at(position);
    // The sheet is lit from the top left.
    let lightening = 0.075 * sheet.relief * (height - height_at(position - 0.9)) + 0.05 * sheet.tone * (height - 0.5 - sheet.brightness);
    return vec4f(height, LEVEL_RELIEF + lightening / RELIEF_RANGE, 0.0, 1.0);
}
