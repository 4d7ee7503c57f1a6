// A dip pen: lines that swell and taper, and fine cross-hatching.
brush("ink")
    .color("#1d1a26").width(4).taper(34).period(420)
    .wiggle(1.1).swell(0.42).softness(0.12).grain(0.6).simplify(1);
brush("ink outline").like("ink").width(4.6).modifiers("shadow", "nib");
brush("ink hairline").like("ink").width(2.1).taper(26).wiggle(0.7).swell(0.3).seed(2);
hatching("ink").brush("ink hairline").spacing(7).angle(62).layers(2.3).cross(48).length(75).highlight(0.76);

blank();
background("#faf6ec");
paper("smooth");
all().silhouette("ink outline").crease("ink").border("ink").polyline("ink").marked("ink");
all().section("ink outline").section_color("#2a2733");
all().color_edge("ink hairline").hatch("ink");
