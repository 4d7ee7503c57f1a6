// The paper, the paint and the pens of the eyes.
background("#f6f1e5");
brush("line").like("ink").color("#2a1c18").width(4.4).taper(26).swell(0.2);
brush("iris").like("line").color("#2d7d9a").width(3.4).taper(10);
brush("glint").like("line").color("white").width(13).taper(4).grain(0.2);
all().silhouette("line").hatch(false).color("#f7dcc0").shade("#b9714830");

// These were drawn with other pens, and come in with the second and the third level.
for side in ["left", "right"] {
    sketch(`${side} iris`).smallest(0.7);
    sketch(`${side} glint`).smallest(0.7);
}
