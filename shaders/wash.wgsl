// Watercolour, after Bousseau and others (2006) and Montesdeoca and others (2017).
//
// Pigment is counted as absorbance: the negative logarithm of the fraction of the light that it lets through.
// Amounts of pigment then add, and multiplying one makes a colour deeper without changing its hue much.

fn absorbance(color: vec3f) -> vec3f {
    return -log2(0.03 + 0.97 * color);
}

fn transmittance(pigment: vec3f) -> vec3f {
    return saturate((exp2(-pigment) - 0.03) / 0.97);
}

// The noise at one pixel. Each number has a mean of 0, and is mostly within 0.25 of that.
struct WashNoise {
    wobble: vec2f,
    mottle: f32,
    grain: f32,
    broad_wobble: vec2f,
    broad_mottle: f32,
    broad_grain: f32,
}

fn wash_noise(uv: vec2f) -> WashNoise {
    let fine = filtered(fine_noise, uv);
    let broad = filtered(broad_noise, uv);
    return WashNoise(fine.rg, fine.b, fine.a, broad.rg, broad.b, broad.a);
}

// The factor on a wash's density where water has run back: paler inside, with a dark and frilled rim.
fn bloom_factor(noise: WashNoise, strength: f32) -> f32 {
    let inside = noise.broad_mottle + 0.2 * noise.wobble.x + 0.08 * noise.grain - 0.13;
    let rim = exp2(-abs(inside) * select(40.0, 140.0, inside > 0.0));
    // Only some stretches of the rim dry hard.
    let hardness = smoothstep(-0.06, 0.1, noise.broad_wobble.y);
    return 1.0 + strength * (0.55 * hardness * rim - 0.42 * smoothstep(0.0, mix(0.2, 0.03, hardness), inside));
}

@fragment
fn wash_fragment(in: PicturePosition) -> @location(0) vec4f {
    let pixel = vec2i(in.pixel.xy);
    let style = table.styles[style_index_of(textureLoad(guide, pixel, 0))];
    if style.technique != WASH && style.technique != UNPAINTED {
        discard;
    }
    let noise = wash_noise(in.uv);
    let point = 1.0 / frame.extent;

    // The colours and the shadows are separate washes, so each strays in its own way.
    let stray = style.wobble * point * (4.0 * noise.wobble + 0.5 * noise.grain);
    let own = filtered_in_tile(reference, in.uv + stray);
    let other = filtered_in_tile(reference, in.uv + vec2f(-stray.y, stray.x) + 5.0 * style.gaps * point * noise.broad_wobble);
    let near = filtered(near_blur, in.uv + stray);
    let far = filtered(far_blur, in.uv + point * (70.0 * noise.broad_wobble + 44.0 * noise.wobble + 4.0 * noise.grain));
    // Dark accents go on last, on dry paper, so they neither bleed nor leave gaps.
    let is_light = smoothstep(0.2, 0.45, min(dot(own.rgb, LUMA), dot(other.rgb, LUMA)));
    let wet_paper = smoothstep(0.0, 0.14, noise.broad_wobble.x + 0.2 * noise.mottle + 0.4 * (style.bleed - 0.6));
    let wetness = wet_paper * saturate(8.0 * style.bleed) * mix(0.3, 1.0, is_light);

    // Faint texture is left out.
    let contrast = color_distance(own.rgb, near.rgb);
    let threshold = 0.16 * (1.0 - style.detail);
    var pigment = absorbance(mix(near.rgb, own.rgb, smoothstep(0.4 * threshold, threshold + 1e-3, contrast)));

    // Where two washes meet, they overlap or leave a gap.
    let meeting = smoothstep(0.08, 0.3, color_distance(own.rgb, other.rgb)) * (1.0 - wetness);
    let gap = is_light * meeting * smoothstep(0.0, 0.05, noise.mottle + 0.3 * (style.gaps - 0.8)) * saturate(8.0 * style.gaps);
    let overlap = meeting * style.gaps * smoothstep(0.0, -0.08, noise.mottle);
    pigment += 0.6 * overlap * absorbance(other.rgb);

    // Pigment flows to the edge of a wash as it dries, and into its wet neighbours.
    let rim = saturate((pigment - absorbance(near.rgb)) / (0.45 * pigment + 0.03));
    let far_pigment = absorbance(far.rgb);
    let drying = style.edge_darkening * (1.0 - wetness) * (1.0 + 3.0 * noise.broad_mottle);
    pigment += 1.5 * drying * min(pigment, vec3f(1.1)) * rim;
    pigment = mix(pigment, max(far_pigment, mix(far_pigment, pigment, 0.7)), 0.85 * wetness);

    // Shadows are two more glazes, of the same colour and of the style's shade.
    let softness = style.softness * smoothstep(-0.2, 0.1, noise.broad_wobble.y + 0.3 * (style.softness - 0.5));
    let wandering = 0.08 * noise.wobble.y + 0.02 * noise.grain + 0.08 * noise.broad_mottle;
    let glazes = glaze_amounts(mix(other.a, far.a, 0.6 * softness) + wandering, softness * softness);
    let glaze_rims = saturate(glazes - glaze_amounts(near.a + wandering, 0.45));
    let shadow = style.shade.a * dot(glazes + 1.3 * style.edge_darkening * (1.0 - softness) * glaze_rims, vec2f(0.5));
    let sunlit = sunlit_amount(own.a + wandering);
    // The darkest washes are thinned the most, so that the paper shines through all of them.
    pigment /= 1.0 + 0.32 * dot(pigment, LUMA);
    pigment *= 1.0 + 0.55 * shadow - style.sunlight.a * sunlit;

    // The density varies at every scale, down to the tooth of the paper. A deep wash shows less of that.
    let depth = 0.8 + 0.45 * dot(pigment, LUMA);
    let turbulence = style.variation * (2.4 * noise.broad_mottle + 0.9 * noise.mottle + 0.3 * noise.broad_grain) / depth;
    let granulation = style.grain * noise.grain * (1.0 + 3.5 * noise.broad_wobble.y) / depth;
    let dryness = style.dry_brush * smoothstep(0.1, 0.9, sunlit_amount(own.a)) * saturate(0.5 + 5.0 * noise.broad_wobble.y + 3.0 * noise.mottle);
    let bare_peaks = 0.85 * smoothstep(0.0, 0.25, dryness - 0.55 * noise.grain - 0.38);
    let density = style.density * exp2(turbulence + granulation) * bloom_factor(noise, style.blooms) * (1.0 - gap) * (1.0 - bare_peaks);
    // A brush is never loaded twice with quite the same mixture.
    let mixture = 1.0 + style.variation * vec3f(0.7, 0.0, -0.7) * noise.broad_wobble.x;
    let color = glazed(transmittance(density * mixture * pigment), transmittance(0.75 * density * shadow * absorbance(style.shade.rgb)));

    let page = bare_page(unbent_pixel(in.pixel.xy));
    let glaze = as_glaze(color);
    let washed = vec4f(page.rgb * color + glaze.rgb * (1.0 - page.a), mix(glaze.a, 1.0, page.a));
    // Under paint, the paper's own relief would show as a screen that the scene moves behind.
    let relief = mix(paper_under(unbent_pixel(in.pixel.xy), frame.paper).y, LEVEL_RELIEF, saturate(5.0 * glaze.a));
    let unpainted = over(textureLoad(surface_colors, pixel, 0), page);
    return select(with_relief(washed, relief), unpainted, style.technique == UNPAINTED);
}
