// Kalnins's figure 4.9: the same motion under the four covers, without healing. From the left they are
// mixed, majority, one-to-one and trimmed. As each cactus turns, the outline of an arm runs into that of
// the trunk, and their two groups of votes land on one path.
blank();
for (cover, column) in ["mixed", "majority", "one-to-one", "trimmed"] {
    coherence(cover).cover(cover).heal(0);
    brush(cover).width(17).period(44).dash(0.5).coherence(cover);
    add(cover, "cactus").silhouette(cover).position(1.1 * column, 0, 0).rotation(0, min(55 + 10 * time, 85), 0);
}
camera().orthographic(true).orbit(0, 0).distance(2).fov(30);
inspect().paths(true);
