"""Copies among a few recordings, such as the takes of an enrolment."""

from collections.abc import Iterable, Iterator

from picasso.audio.fingerprints.memory import Memory, fingerprint
from picasso.audio.recording import Recording


def same_recording(a: Recording, b: Recording) -> bool:
    """True for a copy, also at another gain, rate, speed or pitch, through a codec, padded or trimmed."""
    return any(find_copies([a, b]))


def find_copies(recordings: Iterable[Recording]) -> Iterator[tuple[int, int]]:
    """The index of each recording that is a copy of an earlier one, and the index of that one."""
    memory, recordings = Memory(), list(recordings)
    for index in range(1, len(recordings)):
        memory = memory.plus(fingerprint(recordings[index - 1]))
        if (earlier := memory.original(recordings[index])) is not None:
            yield index, earlier
