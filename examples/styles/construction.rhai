// An architect's study in sanguine: straight strokes that run past each other, and the shadows laid out.
brush("study").like("pencil").color("#8c3520").alpha(0.72).width(3).period(640).wiggle(0.4).taper(30).fade(26)
    .pieces(7).straighten(1).overshoot(24).under("guides", "long guides");
brush("guides").like("study").alpha(0.42).width(2).pieces(4).overshoot(60).fade(70).stray(3).seed(2);
brush("long guides").like("guides").alpha(0.3).pieces(3).overshoot(150).fade(160).seed(5);
brush("edge of shadow").like("pencil").color("#8c3520").alpha(0.55).width(2).dashes(14).dash(0.6);
brush("rule").like("pencil").color("#8c3520").alpha(0.45).width(2).wiggle(0.3).fade(20);
hatching("rule").brush("rule").angle(90).spacing(6.5).layers(2).cross(-40).length(260).highlight(0.62);

blank();
background("#f0e2c6");
paper("laid");
all().silhouette("study").crease("study").shadow_outline("edge of shadow").hatch("rule");
