// The README's animation: the harbour, from a camera that holds still, which keeps a GIF small.
camera().position(5, 9, 56).target(0, 9.6, -10).fov(30);
