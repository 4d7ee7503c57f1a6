param("ring_width").value(17);

preset("charcoal");
background("#e3c69a");
paper("rough").tone(-2.5);
