brush("edge").like("ink").width(3.2).taper(10).wiggle(0.8);
all().silhouette("edge").crease("edge").crease_angle(35);
hatching("pencil").spacing(6.5).length(60).highlight(0.7);

object("large").color("#e8c474d0");
object("middle").color("#a9c4d4d0");
object("small").color("#e39a78d0");
