"""Writes picasso/numerics/ahead.json again. Run it twice: only a run that compiles nothing sees the order."""

import json
from tempfile import TemporaryDirectory

from picasso import Verifier
from picasso.numerics import ahead, kernel
from picasso.shipped import TAKES

if __name__ == "__main__":
    rows, load = [], kernel._Cache.load_overload

    def noting(cache, signature, context):
        function = cache._py_func
        rows.append(json.dumps([function.__module__, function.__name__, ", ".join(map(repr, signature))]))
        return load(cache, signature, context)

    kernel._Cache.load_overload = noting
    with TemporaryDirectory() as folder, Verifier.open(f"{folder}/clients.db") as verifier:
        verifier.enroll("alice", sorted(TAKES.glob("client-[123].flac")))
    ahead.LIST.write_text("[\n" + ",\n".join(rows) + "\n]\n")
