// A technical illustration: ruled lines in two weights, and Gooch's cool-to-warm shading.
brush("technical").color("#14161c").width(4).lod("constant").simplify(1);
brush("technical fine").like("technical").width(1.8);
brush("technical hidden").like("technical").width(1.4).alpha(0.35).period(16).dash(0.6).shortest(90);

blank();
all().silhouette("technical").whole_outline(true).border("technical").polyline("technical").marked("technical");
all().section("technical").section_color("#fff").section_hatch("section lines");
all().crease("technical fine").intersection("technical fine").patch_border("technical fine").hidden("technical hidden");
all().basecoat("cool-warm").color("#f4f4f6").tint(0.6);
