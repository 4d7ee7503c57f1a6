// A band's name, whose letters jump in turn in front of a wheel of rays. Key 1 is the encore.
blank(); paper("rough"); background("#f5e9cf"); tempo(116);
brush("line").like("ink").width(5).taper(6).color("#20141c");
brush("shade").like("ink").width(1.6).color("#20141c"); hatching("shade").brush("shade").spacing(7);
all().silhouette("line").crease("line").basecoat("toon").hatch("shade");
light("key").orbit(-30, 25);

let colors = ["#e4572e", "#f2b84b", "#4f9d96"];
for (letter, i) in "LOOPERS".chars() {
    add(`letter ${i}`, text(`${letter}`).depth(0.55)).color(colors[i % 3])
        .position(1.08 * (i - 3), 0.45 * wave(clamp(fract(bar - i / 12) * 4, 0, 1)) - 0.3, 0)
        .rotation(8 * sine(0.3) - 8, 16 * sin(beat / 2 + i), 4 * sin(beat + 2 * i));
}
add("billing", text("tonight: the").depth(0.3).scale(0.42).at(0, 1.25, 0)).color("#fffaf0");
add("place", text("live in ink").depth(0.3).scale(0.42).at(0, -1.45, 0)).color("#fffaf0");

let rays = [];
for i in 0..14 { rays.push(mesh([[0, 0], [9, -1], [9, 1]], [[0, 1, 2]]).rotate(0, 0, 360 * i / 14)); }
add("rays", together(rays)).pivot("origin").position(0, 0, -2).rotation(0, 0, 6 * ease(beat))
    .hatch(false).unlit(1).color("#efcf94");
camera().position(0.6 * sine(0.05), 0.7, 9).target(0, 0, 0).fov(30);

cue("encore", || { wait("bar"); dissolve(4); background("#20141c"); object("rays").color("#4a2440"); }).key("1");
