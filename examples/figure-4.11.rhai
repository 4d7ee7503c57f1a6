// Kalnins's figure 4.11. The cacti on the left stand still, and the others lean back, which foreshortens them.
// Thorns should stay on the model, so they need the interpolation on the right. Dots should keep their
// spacing, so they need the phase fit in the middle.
blank();
brush("thorns").color("#22361b").width(4).period(38).offsets([[0, 0], [0.4, 0], [0.5, 17, 0.2], [0.6, 0], [1, 0]]);
brush("dots").width(8).period(20).dash(0.4);

for (style, row) in ["thorns", "dots"] {
    for (fit, column) in ["optimize", "phase", "interpolate"] {
        let name = `${style} ${fit}`;
        coherence(name).fit(fit);
        brush(name).like(style).coherence(name);
        add(name, "cactus").silhouette(name).basecoat("flat").color("#b5d68f").position(1.9 * column, -2.2 * row, 0);
        if column > 0 {
            object(name).rotation(keys([[0, 0], [2, -52]]), 0, 0);
        }
    }
}
camera().orthographic(true).orbit(0, 0).distance(2.85).fov(30);
