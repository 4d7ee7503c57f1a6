// A city of sixteen bands, for any sound input. With no sound it sways to the beat. Keys 1 to 3 change the view.
blank(); paper("grid"); background("#f7f5ee"); tempo(120);
brush("line").like("ballpoint").width(3).color("#1d2b6b");
hatching("shade").brush("line").spacing(13);
all().silhouette("line").crease("line").basecoat("toon").shade("#1d2b6b30");

let bands = []; for number in 0..16 { bands.push(band(number)); }
let height = 0.4 + 5 * envelope(steps(bands, index), 0.02, 0.4) + 3.5 * wave(bar - index / 16 - floor(index / 16) / 5) ** 2;
add("tower", "cube").grid(16, 1, 3, 2.3).scale(0.85, height, 0.85).position(0, height, 0).hatch("shade")
    .color(steps(["#ffd447", "#ffffff", "#ffffff", "#ff7a59", "#ffffff"], index + count(onset) + floor(beat)));
camera().orbit(25 * sine(0.02), 20).distance(2.3);

cue("front", || { wait("beat"); glide(4); camera().orbit(25 * sine(0.02), 20).distance(2.3); }).key("1");
cue("street", || { wait("beat"); glide(4); camera().orbit(68, 12).distance(1.35); }).key("2");
cue("flash", || { effects().invert(max(pulse(bar) ** 4, onset)).fringe(8 * bass + 6 * pulse(beat)); }).key("3");
