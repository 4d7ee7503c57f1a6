// Wax crayons: a wobbly outline, coloured in by scribbling back and forth.
brush("crayon")
    .color("#27379b").alpha(0.8).width(10).period(620).wiggle(3.6).swell(0.25).response(0.4, 0.6)
    .softness(0.3).grain(3).pieces(2).stray(5).overshoot(5).simplify(1);
brush("crayon scribble").color("#e2432a").tint(0.85).darken(0.25).hue(-25).saturation(1.6)
    .alpha(0.66).width(8).taper(14).period(200).wiggle(2.5).swell(0.5).response(0.3, 0.5).softness(0.4).grain(2).simplify(1);
hatching("crayon").brush("crayon scribble").spacing(15).angle(48).layers(2).cross(11).length(220).jitter(0.8).highlight(0.86);
basecoat("crayon wax").alpha(0.7).grain(1.8).mottle(0.4);

blank();
background("#fdfaf1");
paper("rough");
all().silhouette("crayon").crease("crayon").border("crayon").polyline("crayon").marked("crayon");
all().section("crayon");
all().hatch("crayon").basecoat("crayon wax").color("#f9c22e").tint(1);
