#!/usr/bin/env bash
# Makes docs/demo.gif: the harbour, which changes after each line of script is typed under it.
# Usage: docs/demo.sh INKLOOP, in the root of the repository.
set -euo pipefail

inkloop=$1
lines=(
    'preset("watercolour")'
    'object("sea").color("#2f8fa8")'
    'preset("oil")'
    ''
)
fps=10
frames_per_line=24
typing_frames=14
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

typed=()
captions='pad=iw:ih+40:color=#1b1b2f'
frame=0
for line in "${lines[@]}"; do
    "$inkloop" render scenes/harbour.rhai docs/demo.rhai "${typed[@]}" --size 1280x640 --fps $fps \
        --frames "$frame..$((frame + frames_per_line))" --out "$work/###.png" 2>/dev/null
    for ((step = 0; step < frames_per_line; step++, frame++)); do
        length=$((${#line} * (step - frames_per_line + typing_frames + 4) / typing_frames))
        printf '> %s_' "${line:0:length < 0 ? 0 : length}" >"$work/$frame.txt"
        captions+=",drawtext=textfile=$work/$frame.txt:enable='eq(n,$frame)':font=monospace:fontsize=20:fontcolor=white:x=14:y=h-12-ascent"
    done
    typed+=(-e "$line")
done

palette='split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none:diff_mode=rectangle'
ffmpeg -v error -framerate $fps -i "$work/%03d.png" -vf "scale=800:400:flags=area,$captions,$palette" -y docs/demo.gif
