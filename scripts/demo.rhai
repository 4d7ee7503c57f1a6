// The demo: ink outlines, coloured pencil and a light wash.

brush("outline").like("ink").width(4.8).wiggle(1.5);
brush("detail").like("ink").width(2.8).taper(14).seed(4);
all().silhouette("outline").crease("detail").border("detail");

// Each wash gets a pencil in a deeper shade of its own colour.
fn paint(name, wash, pencil, angle) {
    brush(name).like("pencil").color(pencil);
    hatching(name).brush(name).spacing(7).angle(angle).length(80);
    object(name).color(wash).hatch(name);
}

paint("cup", "#a9d3dcc0", "#1f4e6b", 62);
paint("saucer", "#bfdde2b8", "#1f4e6b", 20);
paint("orange", "#f8a53ad0", "#a8380f", 40);
paint("biscuit", "#e9bd7cd0", "#7a4318", 70);
paint("tea", "#c97a30d8", "#5d2a0a", 5);
hatching("tea").tone(0.5);

brush("vapour").like("pencil").color("#5b6b80").width(3.4).wiggle(2.2).dashes(4).dash(0.85);
object("steam").silhouette("vapour").hatch(false).color("#ffffffa0").shade("#8fa3bd38");

camera().orbit(2 + 28 * sine(0.06), 21 + 3 * sine(0.031));
