#!/usr/bin/env bash
# Plain folders to a report in exp/template: run.sh FOLDER PATTERN [options of `picasso run`]
# It adds utterances.tsv and recipe.toml to FOLDER, unless they are there.
set -euo pipefail
folder=${1:?give the folder of recordings} pattern=${2:?give a pattern for their paths}
shift 2

[ -e "$folder/utterances.tsv" ] || picasso corpus scan "$folder" --pattern "$pattern" --eval-share 0.3
[ -e "$folder/recipe.toml" ] || cp "$(dirname "$0")/recipe.toml" "$folder"
picasso run "$folder/recipe.toml" --out exp/template "$@"
