"""What is wrong with a corpus, found before an experiment trusts it."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from picasso.corpus.utterance import Utterance
from picasso.errors import PicassoError

SILENT_PEAK = 10 ** (-70 / 20)  # about 10 steps of 16-bit audio: dither and idle lines stay below it


class Problem(NamedTuple):
    utterance: str
    kind: str  # missing, unreadable, silent, duplicate or conflict
    detail: str


def check_corpus(utterances: Iterable[Utterance]) -> Iterator[Problem]:
    """Decode every take. Duplicates have equal samples; a conflict is a speaker in two splits or genders."""
    heard: dict[bytes, str] = {}
    labels: dict[tuple[str, str], list[str]] = {}
    for take in utterances:
        for column, value in (("split", take.split), ("gender", take.gender)):
            values = labels.setdefault((take.speaker, column), [])
            if take.speaker and value and value not in values:
                values.append(value)
                if len(values) > 1:
                    detail = f"{take.speaker!r} has the {column} {value!r} here, and {values[0]!r} before"
                    yield Problem(take.id, "conflict", detail)
        if not os.path.lexists(take.path):
            yield Problem(take.id, "missing", f"no file {take.path}")
            continue
        try:
            recording = take.load()
        except PicassoError as error:
            yield Problem(take.id, "unreadable", str(error))
            continue
        if abs(recording.samples).max(initial=0) < SILENT_PEAK:
            yield Problem(take.id, "silent", f"nothing above -70 dBFS in {recording.seconds:.2f} s")
        elif (first := heard.setdefault(recording.digest, take.id)) != take.id:
            yield Problem(take.id, "duplicate", f"the same audio as {first!r}")
