// The README's animation: the demo, in a loop of three seconds. The camera holds still, which keeps a GIF small.
camera().orbit(2, 21).fov(19).pan(0.025, -0.09);

let hop = abs(sin(time * PI() * 2 / 3));
let landing = max(0, 1 - 3 * hop);
object("orange").position(-1.72, 0.41 + 0.6 * hop, -0.8).squash(0.2 * landing * landing - 0.05 * hop);
object("steam").spin(120);
object("biscuit").position(-1.62, 0.1, 0.62).rotation(16 + 16 * sine(1 / 3), 0, 14 * cos(time * PI() * 2 / 3));
object("sugar").spin(120);

// Bolder than the demo, since the picture is small.
brush("outline").width(6.5).wiggle(2);
brush("detail").width(3.8);
brush("vapour").width(5.5).color("#3f5068").dashes(3);
for name in ["cup", "saucer", "orange", "biscuit", "tea"] {
    brush(name).width(4.2);
    hatching(name).spacing(11);
}
