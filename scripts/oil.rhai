// Thick paint on canvas. Each dab takes its colour from the light where it lies.
modifier("oil palette").by("light").range(0.15, 1).color("#1d2447", "#33507f", "#5f8fa8", "#c9cdb0", "#fbefc9");
modifier("oil mixing").by("noise").length(140).range(0.1, 0.9)
    .color("#2a1c4a70", "#8a3f5c40", "transparent", "#2fa39a38", "transparent", "#fff3d060");
brush("oil dab").alpha(0.96).width(27).period(1000).taper(10).wiggle(2).swell(0.2).grain(0.7)
    .texture("bristle").dashes(3).modifiers("oil palette", "oil mixing");
brush("oil").color("#1b1f3d").alpha(0.92).width(13).period(760).taper(40).wiggle(2).swell(0.5).grain(0.9)
    .pieces(5).stray(3.5).texture("bristle").modifiers("shadow").simplify(1);
hatching("oil").brush("oil dab").tone(2).spacing(30).angle(68).cross(38).length(85).jitter(0.45);
basecoat("oil ground").shading("smooth").ramp("#1d2447", "#2b3f6b", "#4a739a", "#a9bbab", "#fbefc9");

blank();
background("#d6a35f");
paper("canvas");
all().silhouette("oil").crease("oil").border("oil").polyline("oil").marked("oil");
all().hatch("oil").basecoat("oil ground");
