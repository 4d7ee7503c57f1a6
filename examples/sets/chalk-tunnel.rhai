// Chalk that streams out of the picture, by feedback. Keys 1 to 3 change the flow, and MIDI control 1 twists.
blank(); paper("slate"); background("#15191c"); tempo(124);
brush("line").like("chalk").width(7 + 9 * pulse(beat)).color(["#ffffff", "#ffd166", "#ef767a", "#7bdff2"]);
all().silhouette("line").crease("line");

add("knot").rotation(0, 25 * sine(0.1), 30 * ease_out(beat)).twist(180 * smooth(cc(1), 0.3));
camera().orbit(0, 0).distance(6.5);
effects().trail(2.5).zoom(1.1).turn(20 * sine(0.03)).rainbow(70).vignette(0.6);

cue("out", || { glide(4); effects().zoom(1.1).kaleidoscope(0); camera().distance(6.5); }).key("1");
cue("in", || { glide(4); effects().zoom(-1.2); camera().distance(2.6); }).key("2");
cue("rose", || { wait("bar"); dissolve(2); effects().kaleidoscope(steps([5, 6, 8, 3], bar)); }).key("3");
