// Bakes a sheet of paper into one layer of a texture, whenever the sheet or the picture's size changes.

// `paper.wgsl` describes the fields.
struct PaperInput {
    height: f32,
    position: vec2f,
    pixel_size: f32,
}

// Mirrors `SheetData` in Rust.
struct SheetData {
    // The position of the layer's top left in the picture, and the size of a texel, both in pixels.
    origin: vec2f,
    texel_size: vec2f,
    scale: f32,
    contrast: f32,
    brightness: f32,
    relief: f32,
    tone: f32,
}

// 0 for no paper, 1 for a scan, and then the variants of Rust's `Pattern` in order.
override PATTERN: u32 = 0u;

@group(2) @binding(0) var<storage, read> sheet: SheetData;
@group(3) @binding(0) var scan: texture_2d<f32>;
@group(3) @binding(1) var scan_sampler: sampler;

const TAU = 6.2831853;

// Value noise from -0.5 to 0.5 with features of `size`. It fades where pixels are too large for it.
// Each octave is rotated by its own `angle`, so that no lattice shows.
fn bumps(at: PaperInput, size: vec2f, angle: f32) -> f32 {
    let rotation = mat2x2f(cos(angle), sin(angle), -sin(angle), cos(angle));
    return (value_noise(rotation * at.position / size + 17.0 * angle) - 0.5) * saturate(0.85 * min(size.x, size.y) / at.pixel_size);
}

// A sine wave from -1 to 1, which fades where pixels are too large for it.
fn ribs(at: PaperInput, coordinate: f32, spacing: f32) -> f32 {
    return sin(TAU * coordinate / spacing) * saturate(0.7 * spacing / at.pixel_size - 1.2);
}

// The fraction of a pixel that a printed line or dot covers, at `distance` from its middle.
fn printed(at: PaperInput, distance: f32, width: f32) -> f32 {
    return saturate((width / 2.0 - distance) / at.pixel_size + 0.5) * saturate(width / at.pixel_size);
}

// The distance to the nearest grid line, along each axis.
fn to_grid(position: vec2f, spacing: f32) -> vec2f {
    return abs(fract(position / spacing + 0.5) - 0.5) * spacing;
}

// Canvas: threads that pass over and under each other, none of them quite straight or even.
fn weave(at: PaperInput) -> f32 {
    let position = at.position + 2.4 * vec2f(bumps(at, vec2f(9.0, 46.0), 0.0), bumps(at, vec2f(52.0, 8.0), 0.01));
    let threads = vec2f(ribs(at, position.x, 11.0), ribs(at, position.y, 12.0));
    let crossing = 0.5 * threads.x * threads.y;
    let slubs = vec2f(bumps(at, vec2f(5.0, 60.0), 0.02), bumps(at, vec2f(50.0, 5.5), -0.01));
    let cloth = max(abs(threads.x) + crossing + 0.6 * slubs.x, abs(threads.y) - crossing + 0.6 * slubs.y);
    return 0.6 * (cloth - 0.95 * ribs(at, 2.75, 11.0)) + 0.3 * bumps(at, vec2f(1.5), 0.6);
}

// Rice paper: sparse, thin fibres in all directions.
fn fibres(at: PaperInput) -> f32 {
    var curled = at;
    curled.position += 9.0 * vec2f(bumps(at, vec2f(33.0), 0.3), bumps(at, vec2f(29.0), 1.1));
    let strands = vec3f(bumps(curled, vec2f(1.6, 17.0), 0.5), bumps(curled, vec2f(1.5, 14.0), 1.6), bumps(curled, vec2f(1.8, 21.0), 2.7));
    let felt = 0.4 * bumps(at, vec2f(1.5), 0.6) + 0.3 * bumps(at, vec2f(4.0), 2.2) + 0.16 * bumps(at, vec2f(23.0), 0.9);
    return dot(strands * strands * strands, vec3f(3.2)) + felt;
}

// The height of the sheet's pattern or scan. Its mean is about 0.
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
            let position = at.position + 2.0 * bumps(at, vec2f(40.0, 14.0), 0.1);
            let chains = printed(at, to_grid(position, 132.0).x, 2.2);
            return 0.07 * ribs(at, position.y, 5.6) + 0.6 * tooth + 0.6 * bumps(at, vec2f(4.2, 2.6), 0.2) - 0.16 * chains;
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
            let position = mat2x2f(0.7071, 0.7071, -0.7071, 0.7071) * at.position;
            return 0.25 * (ribs(at, position.x, 8.0) + ribs(at, position.y, 8.0));
        }
        default: {
            return 0.0;
        }
    }
}

// The final height at a position in points, after the hook, the contrast and the brightness.
fn height_at(position: vec2f) -> f32 {
    var at = PaperInput(0.0, position / sheet.scale, sheet.texel_size.y / (frame.pixels_per_point * sheet.scale));
    at.height = 0.5 + pattern(at);
    return saturate(0.5 + (paper(at) - 0.5) * sheet.contrast + sheet.brightness);
}

@fragment
fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let position = (sheet.origin + pixel.xy * sheet.texel_size) / frame.pixels_per_point;
    let height = height_at(position);
    // The sheet is lit from the top left.
    let lightening = 0.075 * sheet.relief * (height - height_at(position - 0.9)) + 0.05 * sheet.tone * (height - 0.5 - sheet.brightness);
    return vec4f(height, LEVEL_RELIEF + lightening / RELIEF_RANGE, 0.0, 1.0);
}
