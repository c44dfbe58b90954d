#!/usr/bin/env bash
# Rebuilds models/default.world from the `train` speakers of the public corpora.
# Extra arguments go to `picasso train`. Stages are cached in exp/, so a second run resumes.
set -euo pipefail
cd "$(dirname "$0")/../.."
found=$(picasso corpus path telephone words commands digits-ar an4 librispeech)
corpora=()
while IFS= read -r folder; do corpora+=("$folder"); done <<<"$found"

picasso train "${corpora[@]}" \
    --from-scratch \
    --lexicon "$(picasso corpus path an4)/lexicon.txt" --lexicon recipes/default-model/arabic-digits.txt \
    --unseen digits-ar \
    --cache exp/default-model/cache --jobs 2 --out models/default.world "$@"
