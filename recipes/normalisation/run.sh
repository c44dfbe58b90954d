#!/usr/bin/env bash
# Results go to exp/normalisation and exp/handsets. Extra arguments, such as --jobs 2, go to `picasso run`.
set -euo pipefail
cd "$(dirname "$0")/../.."
picasso run recipes/normalisation/recipe.toml --cache exp/cache "$@"
picasso run recipes/normalisation/handsets.toml --cache exp/cache "$@"
