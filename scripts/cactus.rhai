// The cactus sways once in two seconds, and dips at each end of its swing.
object("cactus")
    .bend(26 * sine(0.5))
    .twist(38 * sine(0.25))
    .squash(-0.07 * cos(time * 2 * PI()))
    .wave(0.05, 1.1, time / 2);

brush("outline").like("ink").width(5.2).wiggle(1.6).period(260).color("#17301f");
brush("clay").like("ink").width(4).color("#3d1c10");
brush("ribs").like("pencil").color("#1d4a2b");
brush("rust").like("pencil").color("#7a2c12");
hatching("ribs").brush("ribs").angle(90).spacing(8).length(140).cross(35);
hatching("rust").brush("rust").angle(70).spacing(7).length(70);

object("cactus").silhouette("outline").hatch("ribs").color("#8fc27ad8").shade("#1f5a4848");
object("pot").silhouette("clay").crease("clay").hatch("rust").color("#e89a68d8");

camera().orbit(12 + 14 * sine(0.05), 12);
