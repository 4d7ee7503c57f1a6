// Transparent washes that bleed, bloom and dry with darker edges, under a faint pencil line.
paint("watercolour").technique("wash").density(0.92).shade("#8290c4d0").sunlight("#ffffff60").softness(0.55).contact(0.4).haze("#c8d8e860")
    .variation(0.6).detail(0.5).wobble(2).grain(0.55).edge_darkening(0.7).blooms(0.6).bleed(0.3).gaps(0.5).dry_brush(0.45);
brush("watercolour outline").like("pencil").color("#4a4038").width(1.5).alpha(0.4).period(800).pieces(3).stray(2).overshoot(5).fade(30)
    .modifiers("skips").simplify(1);
brush("watercolour crease").like("watercolour outline").alpha(0.14);

unstyle();
background("#fcf9f1");
paper("cold-press");
sky("#e8c48c00", "#f0d09838", "#9cc4e060", "#5f9fd4a0"); sky_paint("watercolour"); margin(44);
all().silhouette("watercolour outline").crease("watercolour crease").border("watercolour outline");
all().section("watercolour outline");
all().polyline("watercolour outline").marked("watercolour outline");
all().paint("watercolour").basecoat("flat").tint(1);
