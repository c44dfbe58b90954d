"""Whether a recording was heard before, for callers that hold a `Hearing`."""

from collections.abc import Sequence

from picasso.audio import Recording, fingerprints
from picasso.audio.fingerprints import Stretch, Verdict
from picasso.engine.judge import Hearing


def fingerprint(recording: Recording, hearing: Hearing | None = None) -> bytes:
    return fingerprints.fingerprint(recording, hearing and _stretches(recording, hearing))


def is_copy(recording: Recording, known: Sequence[bytes]) -> bool:
    return _memory(known).has_copy(recording)


def is_replay(recording: Recording, known: Sequence[bytes], hearing: Hearing) -> bool:
    stretches = [] if hearing.judgement.fault else _stretches(recording, hearing)
    return _memory(known).check(recording, stretches) is not Verdict.FRESH


def _memory(known: Sequence[bytes]) -> fingerprints.Memory:
    return fingerprints.Memory(b"\3" + each[1:] if each[:1] == b"\2" else each for each in known)


def _stretches(recording: Recording, hearing: Hearing) -> list[Stretch]:
    whole = Stretch(hearing.judgement.start or 0.0, hearing.judgement.end or recording.seconds)
    return [Stretch(each.start, each.end, each.digit) for each in hearing.digits] or [whole]
