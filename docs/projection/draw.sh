#!/usr/bin/env bash
# Draws the pictures in this folder. It needs inkloop and ImageMagick's montage on the PATH.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

# draw NAME SIZE CODE...
draw() { inkloop render --size "$2" --supersample 2 --out "$1.png" -e "${*:3}"; }
sheet() { montage "${@:3}" -tile "$2" -geometry +4+4 -quality 85 "$here/$1.jpg"; }

# A folding screen of four panels, and a warp mesh like a convex mirror's.
awk 'BEGIN { for (i = 0; i < 5; i++) printf "v %f -1 %f\nv %f 1 %f\n%s", i / 2 - 1, -0.4 * (i % 2), i / 2 - 1, -0.4 * (i % 2),
    i ? "f -4 -2 -1 -3\n" : "" }' >wall.obj
awk 'BEGIN { print "2\n41 41"; for (j = 0; j <= 40; j++) for (i = 0; i <= 40; i++) { x = i / 20 - 1; y = j / 20 - 1
    print 1.4 * x, y, 0.5 + x * (0.42 + 0.14 * y), 0.42 + 0.42 * y + 0.16 * x * x, 1 } }' >mirror.data

aside='screen().simulate(true).observer(2.2, 0.9, 2.6);'
screens=('screen("concave").viewer(0, 0, 1.4);' 'screen("cylinder").aperture(150).height(1.3).viewer(0, 0, 1.4);'
    'screen().mesh("wall.obj").viewer(0.7, 0.4, 1.6);' 'screen("dome");')
for i in 0 1 2 3; do
    draw "a$i" 360x360 "${screens[i]}"
    draw "b$i" 360x360 "${screens[i]}$aside"
done
sheet screens 4x2 a?.png b?.png
draw c0 400x300 'screen("window").viewer(-1.5, 0.5, 2.5)'
draw c1 600x300 'screen("equirectangular")'
draw c2 420x300 'screen().warp("mirror.data")'
sheet wide 3x1 c?.png
grid='screen("concave").projector(0, 0.4, 2.6).viewer(0, 0, 1.2).pattern("grid");'
draw d0 480x480 "$grid"
draw d1 480x480 "$grid$aside"
draw d2 480x480 "$grid screen().simulate(true)"
sheet grid 3x1 d?.png
draw e0 960x320 'stereo("side-by-side")'
draw e1 480x320 'stereo("anaglyph")'
sheet stereo 2x1 e?.png
