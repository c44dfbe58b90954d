#!/usr/bin/env bash
# Results go to exp/passwords. Extra arguments, such as --jobs 2, go to `picasso run`.
set -euo pipefail
cd "$(dirname "$0")/../.."
picasso run recipes/passwords/recipe.toml --cache exp/cache "$@"
