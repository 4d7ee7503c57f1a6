// Three strokes, spread over a ball. It is also the benchmark for marks.
add("ball", "sphere").hatch(false);
brush("hair").like("ink").color("#4a2f1b").width(2.2).taper(7);
sketch("fur").on("ball").brush("hair").spread(true).strokes([
    [0, 0, 1], [0.0035, -0.012, 1], [0.011, -0.0225, 1], [],
    [0.021, 0.005, 1], [0.0225, -0.007, 1], [0.0275, -0.019, 1], [],
    [0.0035, -0.031, 1], [0.008, -0.043, 1], [0.017, -0.052, 1],
]);
