// A chorus line in comic colours. Keys 1 to 3 change the formation, as do the first drum pads, and OSC /energy adds swing.
preset("comic"); tempo(128);
background(steps(["#ffd23f", "#3bceac", "#ee4266", "#f7f3e8"], bar));

let swing = 1 + smooth(osc("/energy"), 0.5);
add("dancer", "cactus").row(5, 1.7).color(steps(["#0ead69", "#f7f3e8", "#540d6e"], index + beat))
    .bend(28 * swing * sin(PI() * beat + 0.5 * index))
    .squash(0.22 * pulse(beat)).position(0, 0.25 * abs(sin(PI() * beat)), 0)
    .rotation(180 * ease(bar + index / 8));
camera().orbit(10 * sine(0.05), 8).distance(2.35 - 0.08 * pulse(beat));

cue("line", || { wait("bar"); dissolve(1); object("dancer").row(5, 1.7).ring(1); effects().reset(); }).key("1").note(36);
cue("circle", || { wait("bar"); dissolve(1); object("dancer").row(1).ring(8, 2.4); }).key("2").note(37);
cue("print", || { effects().fringe(10 * pulse(beat)).mosaic(steps([0, 0, 0, 0, 0, 0, 14, 36], 2 * beat)); }).key("3").note(38);
