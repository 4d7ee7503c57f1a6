// A ribbon that ties itself around a golden ball. Key 1 turns the page to night.
blank(); paper("rice"); background("#f3eee2"); tempo(72);
brush("line").like("ink").width(6).color("#1d1a22");
brush("strand").like("ink").width(2.5).color("#1d1a22");
brush("shade").like("ink").width(1.4).color("#3b1018"); hatching("shade").brush("shade").spacing(8);
all().silhouette("line").border("line").polyline("strand").basecoat("toon").hatch("shade");

let turn = 2 * PI() * u;
let reach = 1.25 + 0.62 * cos(2 * turn + bar / 2);
let knot = curve(1.75 * reach * cos(3 * turn), 0.92 * reach * sin(3 * turn), 1.1 * sin(2 * turn + bar / 2));
let width = 0.52 + 0.12 * sin(3 * turn - beat) + 0.1 * smooth(bass, 0.2);
add("ribbon", ribbon(knot, width, 1440 * u + 15 * beat)).color("#dc5444").shade("#40102070");
add("ball", ball(0.36)).scale(1 + 0.12 * pulse(beat)).color("#e9b44c");

let orbit = curve(3.9 * cos(turn), 0.9 * cos(turn) + 1.5 * sin(turn), -1.6 - 0.5 * sin(turn));
add("strand", orbit);
add("bead", ball(0.1).resolution(24)).places(along(orbit, 18, beat / 72)).color("#3f7f86").silhouette("strand");
camera().position(1.2 * sine(0.03), 0.3, 8.8).target(0, 0, 0).fov(30);

cue("night", || { wait("bar"); dissolve(8); background("#14182a"); brush().color("#efe6d0"); }).key("1");
