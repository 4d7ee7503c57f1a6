// Flat, matte strokes of opaque colour, with shadows of two clear tones.
paint("gouache").technique("gouache").size(36).shade("#9094c0e8").sunlight("#fff6e0b0").softness(0.08).contact(0.35).haze("#cfe0e470")
    .variation(0.35).detail(0.7).wobble(2).grain(0.5);

unstyle();
background("#f7f0df");
paper("smooth");
sky("#f3d9b080", "#f6ead090", "#bfdcd8d0", "#8fc0d4f0"); sky_paint("gouache");
all().paint("gouache").basecoat("flat").tint(1);
all().polyline("rigger").marked("rigger");
