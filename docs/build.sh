#!/bin/sh
# Writes the reference from the code, and builds the manual as a site in build/site. A broken link fails it.
set -eu
cd "$(dirname "$0")/.."
python docs/reference/write.py
# The pages link to files all over the clone, so those are gathered first.
rm -rf build/manual
mkdir -p build/manual
tar -cf - --exclude __pycache__ README.md CHANGELOG.md docs recipes deploy demo models/README.md | tar -xf - -C build/manual
mkdocs build --strict
