// Willow charcoal on laid paper: broken blacks over a smudge.
brush("charcoal")
    .color("#171413").alpha(0.8).width(10).period(780).taper(26).fade(22).softness(0.55).grain(2.6)
    .wiggle(1.6).swell(0.5).response(0.8, 0.35).pieces(4).stray(4).overshoot(10)
    .texture("ragged").modifiers("shadow").under("charcoal smudge").simplify(1);
brush("charcoal smudge").color("#2a2523").alpha(0.2).width(34).period(780).fade(60).softness(1).swell(0.6).response(0.6, 1).wiggle(4).seed(5);
brush("charcoal fine").like("charcoal").width(4).alpha(0.6).under(false).overshoot(0).stray(1.5);
brush("charcoal side").color("#1d1918").alpha(0.4).width(13).period(260).fade(40).softness(0.8).grain(1.5).wiggle(1.5).swell(0.4).simplify(1);
hatching("charcoal").brush("charcoal side").spacing(15).angle(55).layers(2.2).cross(20).length(150).jitter(0.45).highlight(0.78);
basecoat("charcoal dust").shading("smooth").ramp("#1d191880", "#1d191848", "#1d191810", "#1d191800").mottle(0.6).grain(0.8);

blank();
background("#ebe6dc");
paper("laid");
all().silhouette("charcoal").crease("charcoal").border("charcoal").polyline("charcoal").marked("charcoal");
all().section("charcoal");
all().color_edge("charcoal fine").hatch("charcoal").basecoat("charcoal dust");
