// A flight over hills that never end. Key 1 brings the dusk.
blank(); paper("laid"); background("#e9efe6");
brush("line").like("ink").width(4).color("#22303a").lod("deep");
brush("shade").like("ink").width(1.4).color("#2d4a4a"); hatching("shade").brush("shade").spacing(8).angle(55);
all().silhouette("line").basecoat("toon").hatch("shade");
light("key").fixed(true).orbit(-75, 28);

let ahead = -travel(1.6);
let valley = smoothstep(0, 6, abs(x - 1.5 * sin(z / 5)));
let land = heights(valley * 1.7 + (0.7 + 2.2 * valley) * fbm(x / 4, z / 4, 0, 3), 44, 40).scroll(0, ahead);
add("hills", land.resolution(176)).color("#b9c78b").shade("#2f5d6a55");

let wood = heights(valley * 1.7 + (0.7 + 2.2 * valley) * fbm(x / 4, z / 4, 0, 3), 16, 40).scroll(0, ahead);
add("pine", cone(0.17, 0.7).at(0, 0.3, 0).resolution(12)).places(scatter(wood.resolution(80), 130, 0)).color("#4f7f66");
add("sun", ball(2.6).at(9, 6.5, -30)).color("#f2b84b").hatch(false).unlit(1);
add("cloud", melt([ball(1.1), ball(0.8).at(1.4, -0.3, 0), ball(0.7).at(-1.3, -0.4, 0)], 0.2).scale(1.4, 0.8, 1))
    .row(3, 15).position(2 * sine(0.02) - 4, 7 + 1.5 * sin(2 * index), -24).color("white").hatch(false);

camera().position(1.5 * sin((ahead + 19) / 5), 3.6, 19).target(0, 1.6, 0).fov(42).roll(4 * cos((ahead + 19) / 5));
cue("dusk", || { dissolve(8); background("#f0c9a0"); object("hills").color("#8f8a86"); object("sun").color("#e4572e"); }).key("1");
