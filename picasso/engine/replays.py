"""Whether a recording was heard before, for callers that hold a `Hearing`."""

from collections.abc import Sequence

from picasso.audio import Recording, fingerprints
from picasso.audio.fingerprints import Stretch, Verdict
from picasso.engine.judge import Hearing
from picasso.formats import fingerprints as stored


def fingerprint(recording: Recording, hearing: Hearing | None = None) -> bytes:
    return fingerprints.fingerprint(recording, hearing and _stretches(recording, hearing))


def is_copy(recording: Recording, known: Sequence[bytes]) -> bool:
    return stored.read_memory(known).has_copy(recording)


def is_replay(recording: Recording, known: Sequence[bytes], hearing: Hearing) -> bool:
    stretches = [] if hearing.judgement.fault else _stretches(recording, hearing)
    return stored.read_memory(known).check(recording, stretches) is not Verdict.FRESH


def _stretches(recording: Recording, hearing: Hearing) -> list[Stretch]:
    whole = Stretch(hearing.judgement.start or 0.0, hearing.judgement.end or recording.seconds)
    return [Stretch(each.start, each.end, each.digit) for each in hearing.digits] or [whole]
