#!/usr/bin/env bash
# Renders a film in parts with GNU parallel. Run it again to finish what is missing.
#
#   examples/farm/parallel.sh FRAMES PARTS scene.ron --out 'out/####.png'
#
# Options for parallel itself, such as --jobs or --sshlogin, go in $PARALLEL.
set -euo pipefail
declare -i frames=${1:?the number of frames} parts=${2:?the number of parts}
shift 2

for ((part = 0; part < parts; part++)); do
    declare -i from=$((frames * part / parts)) to=$((frames * (part + 1) / parts))
    # Each line is a whole command, quoted, so that parallel replaces nothing in it.
    if ((from < to)); then
        printf '%q ' inkloop render "$@" --resume --frames "$from..$to"
        echo
    fi
done | PARALLEL_SHELL=bash parallel
