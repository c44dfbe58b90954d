"""A take as the engine heard it, frame by frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from picasso.engine.judge import Judge
from picasso.features import FRAMES_PER_SECOND
from picasso.hmm import NoPathError
from picasso.scoring import Scorer
from picasso.world import GARBAGE, Take
from picasso.world.strings import Answer


@dataclass(frozen=True, eq=False)
class Trace:
    """It is empty for a take that could not be aligned."""

    frame_times: NDArray[np.float32]  # (T,) seconds
    states: NDArray[np.int32]  # (T,)
    units: list[tuple[str, float, float]]  # each one's name, start and end
    ratios: NDArray[np.float64]  # (T,) client against world; 0 in pause and garbage
    similarities: NDArray[np.float64]  # (T,) of the sounds to the client's own, up to 1; 0 outside the phrase
    stretch: tuple[float, float] | None = None  # where the phrase starts and ends
    llrs: tuple[float, float] | None = None  # the presentation's ratios for the voice and for the phrase


_EMPTY = Trace(np.zeros(0, np.float32), np.zeros(0, np.int32), [], np.zeros(0), np.zeros(0))


def trace(client: Judge, answer: Answer, prompt: Sequence[str] = ()) -> Trace:
    """The units of a prompt are its digits, whose states are numbered on from one to the next."""
    judgement, parts, digits = client.hear(answer, prompt)
    if judgement.start is None or judgement.end is None:
        return _EMPTY
    traces, first = [], 0
    for word, take, offset in parts:
        each = _trace(client.scorers[word], take)
        traces.append(replace(each, frame_times=each.frame_times + offset, states=each.states + first))
        first += len(client.scorers[word].phrase.topology)
    return Trace(
        np.concatenate([each.frame_times for each in traces]),
        np.concatenate([each.states for each in traces]),
        [(each.digit, each.start, each.end) for each in digits] or traces[0].units,
        np.concatenate([each.ratios for each in traces]),
        np.concatenate([each.similarities for each in traces]),
        (judgement.start, judgement.end),
        (judgement.speaker_llr, judgement.phrase_llr),
    )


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
    ratios = np.where(scorer.phrase.mixtures_on(path) > GARBAGE, alignment.ratios, 0)
    return Trace(times, path.states, units, ratios, scorer.check_phrase(take).along)
