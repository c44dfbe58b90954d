#!/usr/bin/env bash
# Results go to exp/variance. Extra arguments, such as --jobs 2, go to `picasso run`.
set -euo pipefail
cd "$(dirname "$0")/../.."
picasso run recipes/variance/recipe.toml --cache exp/cache "$@"
