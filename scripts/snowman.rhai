// The paper, the paint and the crayons of the snowman.
background("#dbe7f1");
paper("rough");
brush("blue").color("#3561b5").alpha(0.8).width(6).taper(18).swell(0.3).period(300).softness(0.3).grain(2);
brush("pale").like("blue").color("#5f87cf").width(3.6).alpha(0.7);
brush("coal").like("blue").color("#1c1b22").alpha(0.95).width(6).taper(6).grain(1.2);
brush("green").like("blue").color("#1c5a33").alpha(0.88).width(5.5);
brush("needles").like("green").width(3.6).alpha(0.75);
brush("frost").like("needles").color("#e9f6d2").alpha(0.85);
brush("carrot").like("blue").color("#b3480c").width(4);

all().silhouette("blue").crease("blue").hatch(false).color("#ffffff").shade("#7ea2dd48");
for name in ["fir", "spruce"] {
    object(name).silhouette("green").crease("green").color("#66ad6c").shade("#1c5a3350");
}
for name in ["hat", "brim"] {
    object(name).silhouette("coal").crease("coal").color("#4a4858").shade("#1c1b2270");
}
for name in ["base", "chest"] {
    object(name).intersection("blue");
}
object("nose").silhouette("carrot").crease("carrot").color("#f6902c");

// A line that was drawn for one object can serve others.
for name in ["chest", "head", "snow"] {
    object(name).silhouette("bumps");
}
object("spruce").silhouette("boughs").crease("hem");
