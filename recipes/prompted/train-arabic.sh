#!/usr/bin/env bash
# A world model for a vocabulary of one's own, with no lexicon and no other speech, and its error rates.
set -euo pipefail
cd "$(dirname "$0")/../.."
corpus=$(picasso corpus path digits-ar)
out=exp/prompted/arabic
mkdir -p "$out"

picasso train "$corpus" --from-scratch --no-networks --cache "$out/cache" --out "$out/digits.world"
python recipes/prompted/run.py digits-ar --world "$out/digits.world" --out "$out" "$@"
