// Brush inks over flat colour, with a screen of printed dots in the shade.
brush("comic").color("#15111a").width(9).period(700).taper(60).wiggle(0.6).swell(0.25).grain(0).modifiers("shadow").simplify(1);
brush("comic detail").like("comic").width(4.5).taper(40).shortest(30);
basecoat("comic colour").shading("flat").grain(0);
basecoat("comic screen").shading("toon").ramp("#3d1a4a88", "#3d1a4a00").shift(0.02).bleed(0.55).paper("dots").grain(0);
basecoat("comic shine").shading("toon").ramp("transparent", "white").shift(0.47).bleed(0).grain(0);

blank();
background("#ffe769");
all().silhouette("comic").crease("comic detail").border("comic").polyline("comic detail").marked("comic detail");
all().section("comic").section_color("#1c1a24");
all().whole_outline(true).suggestive("comic detail").basecoat("comic colour", "comic screen", "comic shine").color("#ff6a4d").tint(1);
