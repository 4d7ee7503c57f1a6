// White lines on blue, with the construction left in and the hidden edges dashed.
brush("blueprint").color("#eef6ff").width(3).period(600).softness(0.25).grain(0.3).lod("constant").under("blueprint guide").simplify(1);
brush("blueprint guide").color("#cfe4ff").alpha(0.5).width(1.2).period(600).pieces(3).straighten(1).overshoot(60).fade(60).shortest(90);
brush("blueprint hidden").color("#cfe4ff").alpha(0.45).width(1.8).period(20).dash(0.6).lod("constant").shortest(90).simplify(1);
brush("blueprint rule").color("#cfe4ff").alpha(0.5).width(1.1).lod("constant").simplify(1);
hatching("blueprint").brush("blueprint rule").spacing(9).angle(45).layers(1).jitter(0).length(5000).highlight(0.6);
sheet("blueprint").pattern("grid").relief(0).tone(-6);

blank();
background("#16457f");
paper("blueprint");
all().silhouette("blueprint").crease("blueprint").border("blueprint").polyline("blueprint").marked("blueprint");
all().section("blueprint").section_color("#cfe4ff90");
all().intersection("blueprint rule").hidden("blueprint hidden").hatch("blueprint").basecoat("flat").color("#ffffff14");
