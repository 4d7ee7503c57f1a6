// Graphite: a searching line, gone over twice, with soft shading under the hatching.
brush("pencil")
    .color("#33323a").alpha(0.66).width(2.8).taper(22).period(300)
    .wiggle(0.9).swell(0.25).softness(0.45).seed(1).simplify(1);
brush("pencil search").like("pencil").width(2).alpha(0.4).period(720).pieces(3).stray(7).overshoot(16).fade(50).seed(7);
brush("pencil outline").like("pencil").width(3.6).alpha(0.74).period(720).pieces(5).stray(2).fade(18).swell(0.5).response(0.6, 0.5)
    .under("pencil search");
brush("pencil light").like("pencil").alpha(0.34).width(2.3).fade(30).grain(0.7);
hatching("pencil").brush("pencil").spacing(7.5).angle(50);
hatching("pencil light").brush("pencil light").spacing(6).angle(58).layers(3).cross(16).length(110).jitter(0.45).highlight(0.84);
basecoat("graphite").shading("smooth").ramp("#33323a68", "#33323a28", "#33323a00", "#33323a00").grain(0.7).mottle(0.25);

blank();
background("#f5f3ee");
paper("rough");
all().silhouette("pencil outline").crease("pencil outline").border("pencil outline").polyline("pencil").marked("pencil");
all().section("pencil outline");
all().color_edge("pencil light").hatch("pencil light").basecoat("graphite");
