"""Finds the phrase among other speech, so that nothing else is measured."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.features import FRAMES_PER_SECOND, runs, widen
from picasso.scoring.scorer import Scorer
from picasso.world import Take


class Spot(NamedTuple):
    """The part of a take that is most like the phrase."""

    take: Take  # without any other speech, and with a level, a mean and a voice vector of its own
    other_seconds: float = 0.0  # of the speech that was left out
    rivals: tuple[float, ...] = ()  # the seconds of each other burst as loud as the phrase, left out or not
    dropped: NDArray[np.bool_] | None = None  # (T,) the whole take's frames that were left out


def spot(scorer: Scorer, take: Take) -> Spot:
    """Decode the client's own sounds between fillers that stand for any speech. Raises `NoPathError`."""
    frames, settings = take.frames, take.extractor.settings.spotting
    if (
        np.count_nonzero(frames.speech)
        < scorer.model.usual_frames + settings.least_seconds * FRAMES_PER_SECOND / 2
    ):
        return Spot(take)
    first, last, similarity = scorer.check_phrase.find(take)
    level = take.level_db

    def edge(at: int, step: int) -> int:
        """The first quiet frame outwards from `at`, or failing that the quietest within reach."""
        ahead = range(at, min(max(at + step * settings.reach, -1), len(level)), step)
        quiet = (t for t in ahead if not frames.speech[t] or t in (0, len(level) - 1))
        return found if (found := next(quiet, None)) is not None else ahead[level[ahead].argmin()]

    low, high = edge(first, -1), edge(last, 1)
    other = frames.speech.copy()
    other[low : high + 1] = False
    seconds = float(other @ (1 - take.pause)) / FRAMES_PER_SECOND
    near = level[first : last + 1].max() - settings.rival_db
    rivals = tuple((b - a) / FRAMES_PER_SECOND for a, b in runs(other).tolist() if level[a:b].max() > near)
    whole = Spot(take, 0.0, rivals)
    if seconds < settings.least_seconds or similarity < settings.promising:
        return whole
    dropped = widen(other, settings.fringe)
    dropped[low : high + 1] = False
    part = take.without(dropped)
    return Spot(part, seconds, rivals, dropped) if part.has_speech else whole
