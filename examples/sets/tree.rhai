// A cherry tree that grows for eight bars, blossoms, and sways. Key 1 brings the autumn.
blank(); paper("rice"); background("#f4efe4"); tempo(90);
brush("line").like("ink").width(4).color("#2a1d1a").simplify(1);
brush("shade").like("ink").width(1.3).color("#2a1d1a"); hatching("shade").brush("shade").spacing(7);
all().silhouette("line").basecoat("toon").hatch("shade");

let rules = #{ A: "'[&&F^FA]>>>>>[&&F-F^A]>>>>>>[&&&F^F^A]" };
let tree = turtle("FA", rules, 5, 21 + sine(0.2), 12).grow(min(0.35 + bar / 12, 1)).scale(1.25, 0.95, 1.25);
add("tree", tube(tree, 0.085, 8)).color("#8a6a55");
let cluster = ball(0.05).at(0.045, 0, 0).mirror("x").melt(ball(0.05).at(0, 0.03, 0.05).mirror("z"), 0.02);
add("blossom", cluster.resolution(16)).places(tips(tree)).silhouette("shade").shade("#b04a7030")
    .scale(0.8 + 0.7 * random(index)).color(steps(["#f4b6c2", "#fbdde0", "#ee94a8"], index)).hatch(false);

let falling = stream(24, 3 * v - 1.8 + 0.9 * u + 0.1 * sin(14 * u), 1.4 - 1.4 * u, 0.8 * sin(40 * v), time / 7);
add("petal", ball(0.035).scale(1, 0.3, 1).resolution(12)).places(falling)
    .scale(smoothstep(7, 9, bar)).spin(70, 0, 110).color("#f4b6c2").hatch(false);
add("hill", heights(0.02 - 0.035 * (x * x + z * z) + 0.1 * noise(x, z), 12).resolution(64)).color("#c3cf9a");
camera().position(4.8 * sin(time / 14), 1.2, 4.8 * cos(time / 14)).target(0, 0.92, 0).fov(30);

cue("autumn", || { glide(16); object(["blossom", "petal"]).color("#e08a2e"); object("hill").color("#cdb887"); }).key("1");
