// The paper, the paint and the pencils of the tin.
background("#cfcdc8");
paper("rough");
brush("black").like("pencil").color("#17161c").alpha(0.85).width(4.6).taper(18);
all().silhouette("black").crease("black").hatch(false).color("#a9cbea").shade("#27508f60");

brush("red").like("black").color("#cf2318").width(9).alpha(0.8).grain(1.4);
brush("green").like("red").color("#2c7d2a").width(7);
brush("letters").like("black").color("#1b2a63").width(7.5).taper(10).alpha(0.92);
brush("white").like("red").color("#fffdf4").alpha(0.9);
brush("shade").like("black").color("#1b2a63").width(3.6).alpha(0.7);
