// For slow music: a table that draws itself, rests, and is rubbed out. Keys 1 to 4 change the medium.
tempo(72);
add("saucer").scale(1.3); add("teacup").position(0, 0.5, 0).spin(5).color("#b9d3de");
add("cactus").position(-2.3, 1.2, -1).bend(10 * sine(0.07)).color("#8fae74");
add("pot").position(-2.3, 0.3, -1).scale(0.55).color("#c87f5b");
add("fruit", "sphere").row(3, 0.75).position(2.4, 0.3, 0.3 * cos(2.4 * index)).scale(0.33).color("#e9a23b");
camera().orbit(35 * sine(0.01), 17).distance(2.3);

// Two bars to draw, five to stay and one to go.
fn in_medium(name) {
    preset(name);
    brush().reveal(min(bar % 8 / 2, 1) + max(bar % 8 - 7, 0));
}
in_medium("ink");

for (name, number) in ["ink", "pencil", "sumi-e", "blueprint"] {
    let medium = name;
    cue(medium, || { wait("bar"); dissolve(8); in_medium(medium); }).key(`${number + 1}`);
}
