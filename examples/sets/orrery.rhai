// Brass and ink: moons that take a step on each beat. Keys 1 to 3 change the scene.
blank(); paper("laid"); background("#f1e8d2"); tempo(96);
brush("line").like("ink").width(3.5 + 2.5 * pulse(beat)).color("#2b2118");
hatching("shade").brush("engraver").spacing(9); brush("engraver").like("ink").width(1.4).color("#2b2118");
all().silhouette("line").crease("line").basecoat("toon").hatch("shade");

add("sun", "sphere").scale(0.9 + 0.06 * pulse(beat) + 0.2 * smooth(bass, 0.1)).color("#e9a93a");
add("rider", "torus").ring(3, 1.7).scale(0.4).rotation(45 * ease_out(beat), 0, 90 * index).color("#4f7f86");
add("wheel", "gear").ring(6, 3).scale(0.75).rotation(0, 0, 15 * ease(beat)).color("#c9b27c");
add("moon", "sphere").ring(12, 4.3).scale(0.16 + 0.16 * pulse(beat / 4 - index / 12))
    .position(0, 0.7 * sin(bar + index), 0).color(steps(["#b5452f", "#4f7f86", "#f7f1e1"], index));
camera().orbit(15 * ease(bar) + travel(3), 24).distance(2.3).pan(0, -0.08);

cue("above", || { wait("bar"); glide(8); camera().orbit(15 * ease(bar) + travel(3), 80).distance(3.3); }).key("1");
cue("among", || { wait("bar"); glide(8); camera().orbit(15 * ease(bar) + travel(3), 12).distance(1.5); }).key("2");
cue("night", || {
    wait("bar"); dissolve(8); background("#101726"); all().color("#18233a").shade("#00000060");
    brush().color("#e8d9a8"); effects().trail(1.2).vignette(0.5);
}).key("3");
