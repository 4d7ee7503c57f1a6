#!/usr/bin/env bash
# Renders one part of a film as a task of a Slurm job array. All nodes must see the same folder.
#
#   sbatch --array=0-3 examples/farm/slurm.sh FRAMES 4 scene.ron --out 'out/####.png'
#
# A task that is requeued, or submitted again alone, finishes what is missing.
#SBATCH --job-name=inkloop
#SBATCH --output=inkloop-%A-%a.log
#SBATCH --requeue
set -euo pipefail
declare -i frames=${1:?the number of frames} parts=${2:?the number of parts} part=${SLURM_ARRAY_TASK_ID:?submit it with --array}
shift 2

declare -i from=$((frames * part / parts)) to=$((frames * (part + 1) / parts))
if ((from < to && part < parts)); then
    exec inkloop render "$@" --resume --frames "$from..$to"
fi
