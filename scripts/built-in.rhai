// The lowest layer of settings: the presets, and the style of a model that has no script.

// A pattern grows with its object, and a wiggle shrinks with it but never grows (Kalnins §4.3.3).
lod().period(|size| size).offset(|size| min(size, 1)).width(|size| min(sqrt(size), 1));

brush("ink")
    .color("#1d1a26").width(4).taper(34).period(420)
    .wiggle(1.1).swell(0.42).softness(0.12).grain(0.6);

brush("pencil")
    .color("#33323a").alpha(0.66).width(2.8).taper(22).period(300)
    .wiggle(0.9).swell(0.25).softness(0.45).seed(1);

hatching("pencil").brush("pencil").spacing(7.5).angle(50);

light("key");
background("#f6f1e5");
paper("rough");
all().silhouette("ink").crease("ink").border("ink").polyline("ink").hatch("pencil");
all().basecoat("toon").color("#fffdf6").tint(0.55).shade("#7d746430");
