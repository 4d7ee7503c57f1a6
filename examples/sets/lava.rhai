// Wax that melts and splits to the beat. Keys 1 and 2 loosen and tighten it.
blank(); paper("cold-press"); background("#f4ead6"); tempo(84);
brush("line").like("ink").width(6).color("#3a1420");
brush("shade").like("ink").width(1.7).color("#7c1f2e");
hatching("shade").brush("shade").spacing(8).angle(35);
all().silhouette("line").basecoat("toon").color("#f0803c").shade("#a01e4660").hatch("shade");

fn wax(blend) {
    let drops = [ball(0.8 + 0.08 * pulse(beat))];
    for i in 0..7 {
        let phase = beat * (0.16 + 0.03 * i) + 2.4 * i;
        drops.push(ball(0.32 + 0.045 * i).at(2.1 * sin(phase), 0.85 * sin(1.3 * phase + i), 0.5 * cos(phase)));
    }
    add("wax", melt(drops, blend));
}
wax(0.55);
camera().position(0, 0.4, 6.4).target(0, 0, 0).fov(30);

cue("loose", || { wait("bar"); wax(0.2); }).key("1");
cue("tight", || { wait("bar"); wax(0.9); }).key("2");
