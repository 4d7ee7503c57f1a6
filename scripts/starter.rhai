// Save this file and the picture follows. In the console, Tab completes and :help explains.

brush("outline").like("ink").width(5).wiggle(2);
brush("dashes").like("ink").width(3.5).period(120).dashes(5).dash(0.6).taper(0).swell(0);
all().silhouette("outline").crease("outline");
object("ball").silhouette("dashes");

hatching("shade").brush("pencil").spacing(8).angle(40);
all().hatch("shade");

object("knot").color("#e8846bd0");
object("ball").color("#f2cf6bd0");
object("box").color("#8fb8a8d0");
