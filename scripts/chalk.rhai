// White chalk on a blackboard. It is the light that is drawn, not the shade.
brush("chalk")
    .color("#f4f3ea").alpha(0.74).width(9).period(840).taper(8).fade(14).softness(0.4).grain(2.8)
    .wiggle(1.8).swell(0.35).response(0.5, 0.5).pieces(3).stray(3.5).overshoot(6)
    .texture("ragged").under("chalk dust").simplify(1);
brush("chalk dust").color("#e8eee6").alpha(0.09).width(36).period(840).fade(40).softness(1).swell(0.7).response(0.4, 1).seed(2);
brush("chalk fine").like("chalk").width(4.5).alpha(0.6).under(false).overshoot(0).stray(1.5);
modifier("chalk highlights").by("light").range(0.62, 1).alpha(0, 1);
brush("chalk side").color("#f4f3ea").alpha(0.4).width(8).period(240).fade(30).softness(0.7).grain(2.8).wiggle(1.6)
    .swell(0.4).response(0.4, 0.8).modifiers("chalk highlights").simplify(1);
hatching("chalk").brush("chalk side").tone(1).spacing(11).angle(58).length(130).jitter(0.35);

blank();
background("#26332e");
paper("slate");
all().silhouette("chalk").crease("chalk").border("chalk").polyline("chalk").marked("chalk");
all().section("chalk");
all().color_edge("chalk fine").hatch("chalk");
