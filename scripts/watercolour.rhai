// Washes that pool and dry with darker edges, over a faint pencil line.
brush("watercolour pencil").like("pencil").width(1.8).alpha(0.45).period(800).pieces(3).stray(3).overshoot(10).fade(30);
brush("watercolour")
    .color("#2c4f86").tint(0.6).darken(0.45).alpha(0.6).width(15).period(800).taper(70).wiggle(2.5).swell(0.6).grain(0.3)
    .pieces(3).stray(4).texture("wash").modifiers("shadow").under("watercolour pencil").simplify(1);
basecoat("watercolour first").shading("toon").ramp("#3a56a838", "#3a56a800").shift(0.23).mottle(0.8).bleed(0.035).grain(0.2);
basecoat("watercolour second").shading("toon").ramp("#4a3a6838", "#4a3a6800").shift(-0.02).mottle(0.9).bleed(0.04).grain(0.3);
basecoat("watercolour wash").mottle(0.85).grain(0.18);

blank();
background("#fcf9f1");
paper("cold-press");
all().silhouette("watercolour").crease("watercolour").border("watercolour").polyline("watercolour").marked("watercolour");
all().basecoat("watercolour wash", "watercolour first", "watercolour second").color("#62b5cfa8").tint(1);
