"""`picasso extract`: what a world model makes of each utterance, for use in other tools."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picasso.corpus import Utterance
from picasso.corpus.textgrid import Interval
from picasso.engine.model import WorldModel
from picasso.errors import AudioError, EnrolmentError
from picasso.features import FRAMES_PER_SECOND
from picasso.parallel import Workers
from picasso.scoring.back_end import Placed
from picasso.world import Take, Units, look_up_phrase

_BATCH = 32  # utterances in a task


@dataclass(frozen=True, eq=False)
class Extracted:
    """One utterance. Long pauses have no frames."""

    id: str
    seconds: float
    features: NDArray[np.float32]  # (T, D) cepstra with their derivatives
    times: NDArray[np.float32]  # (T,) each frame's centre, in seconds
    voice: NDArray[np.float32]  # (E,) of length 1: the first voice network's, as its back end places it
    states: NDArray[np.int32]  # (T,) among the states of all the transcriber's units

    def intervals(self, units: Units) -> list[Interval]:
        """Each unit that the states go through. One ends where frames are missing."""
        owners, half = units.owners[self.states], 0.5 / FRAMES_PER_SECOND
        changes = (np.diff(owners) != 0) | (np.diff(self.states) < 0) | (np.diff(self.times) > 3 * half)
        firsts, times = [0, *(np.flatnonzero(changes) + 1).tolist()], self.times.tolist()
        return [
            (units.names[owners[first]], round(times[first] - half, 4), round(times[end - 1] + half, 4))
            for first, end in zip(firsts, [*firsts[1:], len(times)], strict=True)
        ]


def extract(
    model: WorldModel, utterances: Sequence[Utterance], transcriber: str, *, forced: bool, workers: Workers
) -> Iterator[Extracted | str]:
    """For each utterance in order, the result or the reason why there is none.

    The alignment is with any sequence of units or, if it is `forced`, with the utterance's text.
    """
    return workers.batched(_extract_all, (model, transcriber, forced), utterances, "extracting", size=_BATCH)


def _extract_all(shared: tuple[WorldModel, str, bool], part: Sequence[Utterance]) -> list[Extracted | str]:
    return [_extract(*shared, utterance) for utterance in part]


def _extract(model: WorldModel, transcriber: str, forced: bool, utterance: Utterance) -> Extracted | str:
    try:
        take = Take.of(model.extractor, recording := utterance.load())
        if not take.has_speech:
            return "no-speech"
        if forced:
            phrase = look_up_phrase(model.extractor, [take], utterance.text, transcriber=transcriber)
            states = phrase.origins[phrase.mixtures_on(phrase.decode(take))]
        else:
            states = take.free_path(transcriber).states
    except AudioError:
        return "unreadable"
    except EnrolmentError:
        return "unknown-text"
    frames, voice = take.frames, np.zeros(0, np.float32)
    for name in list(model.extractor.voices)[:1]:
        if placed := Placed.take(model.calibration.back_ends[name], name, take):
            voice = placed.direction
    return Extracted(utterance.id, recording.seconds, frames.cepstra, frames.times, voice, states)
