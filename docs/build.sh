#!/bin/sh
# Builds the manual as a site, in build/site. Its pages link to files all over the clone, so those are gathered first.
set -eu
cd "$(dirname "$0")/.."
rm -rf build/manual
mkdir -p build/manual
tar -cf - --exclude __pycache__ README.md CHANGELOG.md docs recipes deploy demo models/README.md | tar -xf - -C build/manual
python -m typer picasso.cli utils docs --name picasso --title Commands >build/manual/docs/commands.md
mkdocs build --strict
