// A few strokes of a loaded brush on rice paper: it lands heavily, runs dry and lifts.
brush("sumi-e")
    .color("#12100f").alpha(0.97).width(23).period(1300).taper(55).wiggle(2.5).swell(0.35).grain(1.2)
    .pressure(0.9, 1.2, 0.75, 0.5, 0.85, 0.6, 0.15).pieces(3).stray(3).shortest(36)
    .texture("dry").dashes(2).modifiers("nib").under("sumi-e bleed").simplify(1);
brush("sumi-e bleed").like("sumi-e").alpha(0.13).width(30).softness(0.7).texture(false).grain(1.2);
brush("sumi-e tip").color("#12100f").alpha(0.75).width(5).taper(24).swell(0.4).shortest(24).simplify(1);
basecoat("sumi-e wash").shading("smooth").ramp("#25232278", "#25232258", "#25232238", "#25232200", "#25232200", "#25232200")
    .mottle(1).bleed(0.1).grain(0.35);

blank();
background("#f1e9d6");
paper("rice");
all().silhouette("sumi-e").crease("sumi-e").border("sumi-e").polyline("sumi-e").marked("sumi-e");
all().section("sumi-e");
all().color_edge("sumi-e tip").basecoat("sumi-e wash");
