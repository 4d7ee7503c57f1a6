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

// Brushes for washes that are lines.
brush("watercolour pencil").like("pencil").width(1.8).alpha(0.45).period(800).pieces(3).stray(3).overshoot(10).fade(30);
brush("watercolour")
    .color("#2c4f86").tint(0.6).darken(0.45).alpha(0.6).width(15).period(800).taper(70).wiggle(2.5).swell(0.6).grain(0.3)
    .pieces(3).stray(4).texture("wash").modifiers("shadow").under("watercolour pencil").simplify(1);

// A brush and a hatching, for oil strokes that are lines.
modifier("oil palette").by("light").range(0.15, 1).color("#1d2447c8", "#33507f90", "#5f8fa830", "#fbefc918", "#fbefc968");
modifier("oil mixing").by("noise").length(140).range(0.1, 0.9)
    .color("#2a1c4a48", "#8a3f5c28", "transparent", "#2fa39a24", "transparent", "#fff3d048");
brush("oil dab").tint(1).saturation(1.15).alpha(0.96).width(20).period(1000).taper(10).wiggle(2).swell(0.2).grain(0.7)
    .texture("bristle").dashes(3).modifiers("oil palette", "oil mixing");
brush("oil").color("#1b1f3d").tint(0.5).darken(0.6).alpha(0.92).width(11).period(760).taper(40).wiggle(2).swell(0.5).grain(0.9)
    .pieces(5).stray(3.5).texture("bristle").modifiers("shadow").simplify(1);
hatching("oil").brush("oil dab").tone(2).spacing(24).angle(68).cross(38).length(70).jitter(0.45);

light("key");
background("#f6f1e5");
paper("rough");
all().silhouette("ink").crease("ink").border("ink").polyline("ink").marked("ink").hatch("pencil");
all().section("ink").section_color("#4b4755");
all().basecoat("toon").color("#fffdf6").tint(0.55).shade("#7d746430");
