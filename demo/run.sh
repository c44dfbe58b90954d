#!/bin/sh
# Enrols a synthetic voice in a temporary store, then tries it, a replay, another voice and a wrong phrase.
set -eu
cd "$(dirname "$0")/takes"
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export PICASSO_STORE="$folder/clients.db"

# Usage: expect STATUS COMMENT ARGUMENTS...
expect() {
    wanted=$1
    printf '\n# %s\n' "$2"
    shift 2
    echo "\$ picasso $*"
    status=0
    picasso "$@" || status=$?
    [ "$status" -eq "$wanted" ] || { echo "expected exit status $wanted, got $status" >&2; exit 1; }
}

expect 0 'A synthetic voice says "seven yellow lemons" three times. The first run compiles the kernels.' \
    enroll alice client-1.flac client-2.flac client-3.flac
expect 0 'The same voice says it a fourth time.' verify alice client-4.flac
expect 1 'That recording is played again.' verify alice client-4.flac
expect 1 'Another voice says the password.' verify alice impostor-1.flac
expect 1 'The right voice says something else.' verify alice client-wrong-phrase.flac
