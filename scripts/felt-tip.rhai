// Markers: a blunt black liner, and broad strokes in the model's own colours that darken where they cross.
brush("felt-tip")
    .color("#1c1b22").alpha(0.93).width(6).period(900).wiggle(1.5).swell(0.1)
    .softness(0.15).grain(0.7).pieces(3).stray(2.5).overshoot(5).simplify(1);
brush("felt-tip dye").color("#0c8f9e").tint(0.9).darken(0.2).saturation(1.5).alpha(0.34)
    .width(21).taper(12).period(400).wiggle(1.2).softness(0.14).grain(0.5).response(0.25, 1);
hatching("felt-tip").brush("felt-tip dye").spacing(21).angle(64).layers(2.6).cross(24).length(700).jitter(0.14).highlight(1);

blank();
background("#fffefa");
paper("smooth");
all().silhouette("felt-tip").crease("felt-tip").border("felt-tip").polyline("felt-tip").marked("felt-tip");
all().section("felt-tip");
all().hatch("felt-tip").color("#0fb3c6");
