// A turning cactus in long stitches. Near 4.75 s its outline pops; docs/inspectors.md finds out why.
blank();
brush("stitch").width(7).period(90).dash(0.6).color("#22361b");
add("cactus").silhouette("stitch").basecoat("flat").color("#b5d68f").spin(20);
camera().orbit(0, 10).distance(4).fov(35);
