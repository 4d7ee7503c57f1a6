// A blue ballpoint: thin and even, with skips, and drawn over again where it matters.
brush("ballpoint")
    .color("#1f2f94").alpha(0.9).width(2).period(660).taper(10).fade(14)
    .wiggle(1.3).swell(0.3).response(0.5, 0.4).grain(0.9).modifiers("skips")
    .pieces(3).stray(2.6).overshoot(4).over("ballpoint again").simplify(1);
brush("ballpoint again").like("ballpoint").alpha(0.7).width(1.7).pieces(4).stray(5.5).shortest(90).seed(3);
brush("ballpoint shade").color("#1f2f94").alpha(0.62).width(1.35).period(240).fade(22).wiggle(1.2).grain(1.2).modifiers("skips").simplify(1);
hatching("ballpoint").brush("ballpoint shade").spacing(5.5).angle(66).layers(4).cross(27).length(105).jitter(0.7).highlight(0.78);

blank();
background("#fbfaf4");
paper("smooth");
all().silhouette("ballpoint").crease("ballpoint").border("ballpoint").polyline("ballpoint").marked("ballpoint");
all().section("ballpoint");
all().color_edge("ballpoint shade").hatch("ballpoint");
