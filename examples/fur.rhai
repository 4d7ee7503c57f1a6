// Three strokes, spread over a ball. It is also the benchmark for marks.
add("ball", "sphere").hatch(false);
brush("hair").like("ink").color("#4a2f1b").width(2.4).taper(8);
sketch("fur").on("ball").brush("hair").spread(true).strokes([
    [0, 0, 1], [0.004, -0.014, 1], [0.013, -0.026, 1], [],
    [0.024, 0.006, 1], [0.026, -0.008, 1], [0.032, -0.022, 1], [],
    [0.004, -0.036, 1], [0.009, -0.05, 1], [0.02, -0.06, 1],
]);
