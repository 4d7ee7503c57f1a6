// Starlings over the sea at sunset. Key 1 gives them trails, and key 2 takes those away.
blank(); paper("cold-press"); background("#f6e3c5");
brush("line").like("ink").width(2.6).color("#1f2233");
brush("swell").like("ink").width(3).color("#2b4a63").lod("constant");
all().silhouette("line").border("line").basecoat("flat");

// A bird is one small sheet, whose wings bend more towards their tips.
let span = 2 * u - 1;
let chord = 0.34 * (1 - abs(span)) + 0.02 + 0.35 * exp(-60 * span * span);
let flap = sin(9 * time + 7 * index);
let bird = surface(span, 0.55 * flap * abs(span) ** 1.6, (v - 0.55) * chord - 0.4 * span * span).resolution(12);
add("bird", bird.scale(0.3)).places(flock(160, 5).scale(1.5, 1, 1).at(0, 2.2, 0)).color("#2b2f45");

let waves = 0.16 * sin(1.6 * z + time + 2 * noise(x / 3, z / 3)) + 0.12 * noise(x, z, time / 3);
add("sea", heights(waves, 70, 30).resolution(220)).position(0, -1.4, -7)
    .color("#8fb5bd").basecoat("toon").silhouette("swell").border(false);
add("sun", ball(4.6)).position(5, 1, -26).color("#ec8b4a").silhouette(false);
camera().position(0, 0.6, 11).target(0, 2, 0).fov(40);

cue("trails", || { effects().trail(0.8); }).key("1");
cue("clear", || { effects().trail(0); }).key("2");
