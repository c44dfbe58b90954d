#!/usr/bin/env bash
# Rebuilds models/default.world from the `train` speakers of the public corpora: run.sh TEACHER.onnx
# Further arguments go to `picasso train`. Stages are cached in exp/, so a second run resumes.
set -euo pipefail
teacher=$(realpath "${1:?give the teacher, an ONNX network in the convention of WeSpeaker}")
cd "$(dirname "$0")/../.."
found=$(picasso corpus path telephone words words-more commands commands-more digits-ar commands-ar-more \
    telephone-sentences an4 librispeech-more librispeech librispeech-100 speechocean common-voice)
corpora=()
while IFS= read -r folder; do corpora+=("$folder"); done <<<"$found"

picasso train "${corpora[@]}" \
    --from-scratch --keep-held-out --teacher "$teacher" \
    --noises "$(picasso corpus path esc-10)" --responses "$(picasso corpus path responses)" \
    --lexicon "$(picasso corpus path an4)/lexicon.txt" --lexicon recipes/default-model/arabic-digits.txt \
    --cache exp/default-model/cache --jobs 2 --out models/default.world "${@:2}"
