// The lowest layer of settings: the stock that every style can use, and the style of a model that
// has no script. What the presets name is added to it.

// A pattern grows with its object, and a wiggle shrinks with it but never grows (Kalnins §4.3.3).
// Both start afresh at each cut.
lod().period(shot_size).offset(min(shot_size, 1)).width(min(sqrt(shot_size), 1));
lod("constant").period(1).offset(1).width(1);
lod("scaled").period(|size| size).offset(|size| size).width(|size| size);
lod("receding").width(|size| min(size, 1)).alpha(|size| min(0.25 + size, 1));
lod("deep").local(true).width(|size| min(size, 1.5));

for name in ["rough", "smooth", "cold-press", "laid", "canvas", "rice", "slate", "grid", "dots"] {
    sheet(name).pattern(name);
}
sheet("smooth").relief(0.6);
sheet("cold-press").relief(1.7);
sheet("laid").relief(0.8);
sheet("canvas").relief(1.5);
sheet("rice").relief(0.3).tone(1.6);
sheet("slate").relief(0.25).tone(0.8);
sheet("grid").relief(0).tone(5);
sheet("dots").relief(0);

for name in ["flat", "smooth", "textured", "toon", "cool-warm"] {
    basecoat(name).shading(name);
}
basecoat("toon").shift(0.08);

paint("halftone").technique("halftone").shade("#1c1a24");
paint("dither").technique("dither").shade("#1c1a24");
paint("smudge").shade("transparent").smudge(0.6);

brush("section lines").width(1).lod("constant");
hatching("section lines").brush("section lines").tone(1).angle(45).spacing(5).jitter(0).length(5000);

modifier("nib").by("direction").width(0.2, 1.25);
modifier("depth").by("depth").range(0.1, 0.8).width(1.3, 0.5);
modifier("shadow").by("light").range(0.2, 0.9).width(1.6, 0.5);
modifier("bends").by("curvature").width(0.7, 1.9);
modifier("tremor").by("noise").length(7).offset(-0.6, 0.6);
modifier("skips").by("noise").length(30).alpha(0.45, 1, 1.1);

light("key");
background("#f6f1e5");
paper("rough");
all().silhouette("ink").crease("ink").border("ink").polyline("ink").marked("ink").hatch("pencil");
all().section("ink").section_color("#4b4755");
all().basecoat("toon").color("#fffdf6").tint(0.55).shade("#7d746430");
