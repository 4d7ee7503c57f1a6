// An offset list that runs backwards makes each thorn. Markov synthesis mixes the three examples.
fn thorn(at, height) { [[at + 0.007, 0.0, 1.3], [at - 0.014, height, 0.05], [at - 0.005, 0.0, 1.3]] }
fn stem(thorns) {
    let points = [];
    for step in 0..12 {
        points.push([step / 12.0, 1.5 * sin(step * PI() / 3), 1.0]);
        if thorns[step] != 0 { points += thorn(step / 12.0 + 0.035, thorns[step]); }
    }
    points
}

brush("thorns").color("#22361b").width(6).period(420).taper(14).wiggle(2).swell(0.3).grain(0.7).synthesis("markov").offsets(
    stem([24, 0, 15, -12, 0, 30, 0, 18, 0, -14, 21, 0]),
    stem([0, 17, 27, 0, -16, 0, 22, 13, 0, 28, 0, -10]),
    stem([19, 0, -11, 25, 0, 14, 0, 32, -13, 0, 16, 0]));
brush("ribs").like("ink").color("#2f5a2a").width(2.4).alpha(0.8).dashes(9).dash(0.7);
hatching("ribs").brush("ribs").angle(90).spacing(13).layers(1).highlight(1).length(400);

blank();
background("#f4e6c4");
paper("rough");
all().silhouette("thorns").crease("thorns").hatch("ribs").basecoat("toon").color("#93bd68").shade("#24502e58").bands(3);
