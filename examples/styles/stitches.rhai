// Embroidery on linen: a chain of cross stitches, filled with running stitches.
let crosses = [];
for index in 0..8 {
    let at = index / 8.0;
    let slip = sin(index * 2.4);
    crosses += [[at + 0.015, -8 + slip], [at + 0.105, 8 + slip], [], [at + 0.015, 8 - slip], [at + 0.105, -8], []];
}

brush("cross").color("#b3202a").width(5).period(176).taper(3).wiggle(1).grain(0.5).texture("bristle").offsets(crosses).under("under cross");
brush("under cross").like("cross").color("#3a221460").width(8).softness(1).texture(false);
brush("thread").color("#27508c").width(4.6).period(200).dashes(9).dash(0.72).wiggle(1).grain(0.5).texture("bristle").response(0.1, 1);
hatching("running").brush("thread").spacing(11).angle(10).layers(2).cross(80).length(300).jitter(0.05).highlight(0.85);

blank();
background("#e6dcc6");
paper("canvas").scale(1.2).relief(2.2);
all().silhouette("cross").crease("cross").hatch("running");
