// Thick strokes on a warm canvas, from broad to fine, in the scene's own colours.
paint("oil").technique("oil").size(36).shade("#8488b4f0").sunlight("#fff0d0d0").softness(0.9).contact(0.5).haze("#c4d0dc50")
    .variation(0.6).detail(0.6).wobble(3).grain(0.6).impasto(0.65);
// Curves in space have no surface to paint, so they get a thin brush.
brush("rigger").color("#3a3850").alpha(0.75).width(3.5).period(500).taper(20).wiggle(1).swell(0.5).grain(0).simplify(1);

unstyle();
background("#e6d3b0");
paper("canvas");
sky("#c9a47c70", "#f3e2c0a0", "#c4d3d0d0", "#7fa5c4f0"); sky_paint("oil");
all().paint("oil").basecoat("flat").tint(1);
all().polyline("rigger").marked("rigger");
