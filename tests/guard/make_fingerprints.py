"""Made format-2.json with release 0.2.0. It runs on no later one, and the file must never change."""

import json
from pathlib import Path

import numpy as np
from picasso.audio.copies import Fingerprints
from picasso.verifier.judge import Hearing
from picasso.verifier.judging import Digit, Judgement
from picasso.verifier.replays import fingerprint

from picasso.audio import Recording, load
from picasso.audio.codecs import through_codec

HERE = Path(__file__).parent
client, digits = (load(HERE.parent / "verifier/format-1" / f"{name}.flac") for name in ("client", "digits"))
phrase, third = Hearing(Judgement(0, 0, 0, 0, 0)), digits.seconds / 3
spans = tuple(Digit(digit, at * third, (at + 1) * third, 0, 0) for at, digit in enumerate("470"))
made = {
    "password": fingerprint(client, phrase),
    "its copy, whole": fingerprint(Recording(through_codec(np.pad(client.samples, (777, 0)), "ulaw"))),
    "digits": fingerprint(digits, phrase._replace(digits=spans)),
    "hash": Fingerprints.of([client]).table[0].tobytes(),
}
(HERE / "format-2.json").write_text(json.dumps({name: each.hex() for name, each in made.items()}, indent=1))
