// A line that never leaves the paper: loops, written as a function of the place in the repeat.
fn loops(t, count, size) {
    let turn = 2 * PI() * count * t;
    let radius = size * (1 + 0.35 * sin(2 * PI() * 2 * t) + 0.2 * sin(2 * PI() * 3 * t + 1));
    [t + radius / 150 * sin(turn), radius * cos(turn)]
}

brush("coil").color("#b0203c").alpha(0.9).width(2.4).period(150).wiggle(2).swell(0.3).offsets(|t| loops(t, 7, 12)).over("second coil");
brush("second coil").like("coil").color("#3a1430").width(1.7).offsets(|t| loops(t, 5, -8)).seed(3);
brush("curl").color("#b0203c").alpha(0.75).width(1.6).period(150).wiggle(2).offsets(|t| loops(t, 8, 8));
hatching("curls").brush("curl").spacing(17).angle(30).layers(2).cross(70).length(260).jitter(0.3).highlight(0.72);

blank();
background("#fdf3ee");
paper("smooth");
all().silhouette("coil").crease("coil").hatch("curls");
