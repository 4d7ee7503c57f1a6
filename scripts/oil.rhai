// Thick paint on canvas. Each dab takes its colour from the surface and the light where it lies.
modifier("oil palette").by("light").range(0.15, 1).color("#1d2447c8", "#33507f90", "#5f8fa830", "#fbefc918", "#fbefc968");
modifier("oil mixing").by("noise").length(140).range(0.1, 0.9)
    .color("#2a1c4a48", "#8a3f5c28", "transparent", "#2fa39a24", "transparent", "#fff3d048");
brush("oil dab").tint(1).saturation(1.15).alpha(0.96).width(20).period(1000).taper(10).wiggle(2).swell(0.2).grain(0.7)
    .texture("bristle").dashes(3).modifiers("oil palette", "oil mixing");
brush("oil").color("#1b1f3d").tint(0.5).darken(0.6).alpha(0.92).width(11).period(760).taper(40).wiggle(2).swell(0.5).grain(0.9)
    .pieces(5).stray(3.5).texture("bristle").modifiers("shadow").simplify(1);
hatching("oil").brush("oil dab").tone(2).spacing(24).angle(68).cross(38).length(70).jitter(0.45);
basecoat("oil ground").shading("smooth").ramp("#1d2447d8", "#2b3f6ba0", "#4a739a48", "#fbefc910", "#fbefc950");

blank();
background("#d6a35f");
paper("canvas");
all().silhouette("oil").crease("oil").border("oil").polyline("oil").marked("oil");
all().hatch("oil").basecoat("flat", "oil ground").color("#9db8b4").tint(1);
