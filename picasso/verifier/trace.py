"""A take as the engine heard it, frame by frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picasso.features import FRAMES_PER_SECOND
from picasso.hmm import NoPathError
from picasso.scoring import Scorer
from picasso.verifier.judge import Judge
from picasso.world import GARBAGE, Take
from picasso.world.strings import Answer


@dataclass(frozen=True, eq=False)
class Trace:
    """It is empty for a take that could not be aligned."""

    frame_times: NDArray[np.float32]  # (T,) seconds
    states: NDArray[np.int32]  # (T,)
    units: list[tuple[str, float, float]]  # each one's name, start and end
    ratios: NDArray[np.float64]  # (T,) client against world; 0 in pause and garbage


_EMPTY = Trace(np.zeros(0, np.float32), np.zeros(0, np.int32), [], np.zeros(0))


def trace(client: Judge, answer: Answer, prompt: Sequence[str] = ()) -> Trace:
    """The units of a prompt are its digits, whose states are numbered on from one to the next."""
    _, parts, digits = client.hear(answer, prompt)
    if not digits:
        return _trace(client.scorers[parts[0].word], parts[0].take) if parts else _EMPTY
    times, states, ratios, first = [], [], [], 0
    for word, take, offset in parts:
        each = _trace(client.scorers[word], take)
        times.append(each.frame_times + offset)
        states.append(each.states + first)
        ratios.append(each.ratios)
        first += len(client.scorers[word].phrase.topology)
    units = [(each.digit, each.start, each.end) for each in digits]
    return Trace(np.concatenate(times), np.concatenate(states), units, np.concatenate(ratios))


def _trace(scorer: Scorer, take: Take) -> Trace:
    try:
        alignment = scorer.align(take) if take.has_speech else None
    except NoPathError:
        alignment = None
    if alignment is None:
        return _EMPTY
    path, times, half = alignment.path, take.frames.times, 0.5 / FRAMES_PER_SECOND
    units = [
        (name, float(times[start]) - half, float(times[end - 1]) + half)
        for name, start, end in scorer.phrase.units_on(take.extractor, path)
    ]
    return Trace(
        times, path.states, units, np.where(scorer.phrase.mixtures_on(path) > GARBAGE, alignment.ratios, 0)
    )
