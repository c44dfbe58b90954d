#!/usr/bin/env bash
# Rebuilds models/default.world from the `train` speakers of the shared corpora.
# Extra arguments go to `picasso train`. Stages are cached in exp/, so a second run resumes.
set -euo pipefail
cd "$(dirname "$0")/../.."
corpora=${PICASSO_CORPORA:-../shared/corpora}

picasso train "$corpora"/{telephone,words,commands,digits-ar,an4,librispeech} \
    --from-scratch \
    --lexicon "$corpora/an4/lexicon.txt" --lexicon recipes/default-model/arabic-digits.txt \
    --unseen digits-ar \
    --cache exp/default-model/cache --jobs 2 --out models/default.world "$@"
