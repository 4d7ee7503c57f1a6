// A woodcut in two blocks: the cuts widen in the light, and the black prints unevenly.
modifier("gouge").by("light").range(0.3, 1).width(0, 1.5);
brush("cut").color("#f0e4c8").width(8).period(330).taper(46).wiggle(1.3).swell(0.35).grain(0).texture("ragged").modifiers("gouge");
brush("key line").color("#191412").width(15).period(560).wiggle(1.5).swell(0.3).grain(1.5).alpha(0.97).texture("ragged").under("halo");
brush("halo").color("#f0e4c8").width(27).period(560).wiggle(2).swell(0.25).grain(0).texture("ragged").seed(4);
hatching("cuts").brush("cut").tone(1).spacing(14).angle(4).length(210).jitter(0.12);
basecoat("block").color("#191412").alpha(0.97).grain(4);

blank();
background("#c23a22");
paper("rice");
all().silhouette("key line").crease("key line").hatch("cuts").basecoat("block");
