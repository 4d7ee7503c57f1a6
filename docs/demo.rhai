// The README's animation: the harbour, from a camera that holds still, which keeps a GIF small.
camera().position(5, 9, 50).target(0, 10, -10).fov(29);
