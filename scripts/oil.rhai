// Thick strokes on a warm canvas, from broad to fine, in the scene's own colours.
paint("oil").technique("oil").size(36).shade("#8488b4f0").sunlight("#fff0d0d0").softness(0.9).contact(0.5).haze("#c4d0dc50")
    .variation(0.6).detail(0.6).wobble(3).grain(0.6).impasto(0.65);
// Curves in space have no surface to paint, so they get a thin brush.
brush("rigger").color("#3a3850").alpha(0.75).width(3.5).period(500).taper(20).wiggle(1).swell(0.5).grain(0).simplify(1);

// A brush and a hatching, for oil strokes that are lines.
modifier("oil palette").by("light").range(0.15, 1).color("#1d2447c8", "#33507f90", "#5f8fa830", "#fbefc918", "#fbefc968");
modifier("oil mixing").by("noise").length(140).range(0.1, 0.9)
    .color("#2a1c4a48", "#8a3f5c28", "transparent", "#2fa39a24", "transparent", "#fff3d048");
brush("oil dab").tint(1).saturation(1.15).alpha(0.96).width(20).period(1000).taper(10).wiggle(2).swell(0.2).grain(0.7)
    .texture("bristle").dashes(3).modifiers("oil palette", "oil mixing");
brush("oil").color("#1b1f3d").tint(0.5).darken(0.6).alpha(0.92).width(11).period(760).taper(40).wiggle(2).swell(0.5).grain(0.9)
    .pieces(5).stray(3.5).texture("bristle").modifiers("shadow").simplify(1);
hatching("oil").brush("oil dab").tone(2).spacing(24).angle(68).cross(38).length(70).jitter(0.45);

unstyle();
background("#e6d3b0");
paper("canvas");
sky("#c9a47c70", "#f3e2c0a0", "#c4d3d0d0", "#7fa5c4f0"); sky_paint("oil");
all().paint("oil").basecoat("flat").tint(1);
all().polyline("rigger").marked("rigger");
