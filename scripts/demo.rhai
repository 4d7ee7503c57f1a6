// The demo: ink outlines, coloured pencil and a light wash.

brush("outline").like("ink").width(4.6).wiggle(1.5);
brush("detail").like("ink").width(2.6).seed(4);
all().silhouette("outline").crease("detail").border("detail");

// Each wash gets a pencil of a deeper shade of its own colour.
fn paint(name, wash, pencil, angle) {
    brush(name).like("pencil").color(pencil);
    hatching(name).brush(name).spacing(7).angle(angle).length(80);
    object(name).color(wash).hatch(name);
}

paint("cup", "#a9cfd8c8", "#1f4e6b", 62);
paint("saucer", "#bcd9dec0", "#1f4e6b", 20);
paint("orange", "#f6a53cd0", "#a8380f", 40);
paint("biscuit", "#e9c58cd0", "#7a4318", 70);
paint("pretzel", "#d99a58d0", "#6b3410", 30);
paint("tea", "#c4772fd8", "#4d2208", 5);
hatching("tea").tone(0.6);
object("tea").crease(false).silhouette("detail");

camera().orbit(8 + time * 9, 23 + 3 * sine(0.05));
