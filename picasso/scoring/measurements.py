"""What can be measured of a take against a client. A calibration names those that it reads."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from picasso.features import FRAMES_PER_SECOND
from picasso.hmm import NoPathError
from picasso.lazy import cached_property
from picasso.numerics.logistic import Floats
from picasso.scoring.phrase_check import Match
from picasso.scoring.scorer import Scorer
from picasso.world import GARBAGE, Take


class Evidence(dict[str, float]):
    """One trial's measurements by name. Each is taken when it is first read, and not before.

    The attributes are the work that several measurements share. Raises `NoPathError` if the take is
    too short to be the phrase.
    """

    def __init__(self, scorer: Scorer, take: Take) -> None:
        self.scorer, self.take, self.path = scorer, take, scorer.phrase.decode(take)
        self.mixtures = scorer.phrase.mixtures_on(self.path)
        self.frames = int(np.count_nonzero(self.mixtures > GARBAGE))
        if not self.frames:
            raise NoPathError.of(self.path.states)

    def __missing__(self, name: str) -> float:
        return self.setdefault(name, float(MEASUREMENTS[name].measure(self)))

    @cached_property
    def likelihoods(self) -> list[float]:
        """The world's, the client's and the cohort's mean log likelihood for a frame of the phrase."""
        each = self.scorer.stack.follow(self.take.frames.cepstra, self.path, only=self.mixtures > GARBAGE)
        return (each.sum(axis=1) / self.frames).tolist()

    @cached_property
    def match(self) -> Match:
        return self.scorer.check_phrase(self.take)


class Measurement(NamedTuple):
    measure: Callable[[Evidence], float]
    sign: int  # 1 if more of it speaks for the client, -1 if less does, and 0 if it describes the conditions


def _misfit(e: Evidence) -> float:
    lost = e.take.free_path(e.scorer.phrase.transcriber).log_likelihood - e.path.log_likelihood
    return math.log1p(max(lost, 0) / e.frames)


def _experience(e: Evidence) -> float:
    takes = e.take.extractor.settings.measuring.experience_takes
    return float(np.interp(e.scorer.model.takes, takes, range(len(takes)))) / (len(takes) - 1)


# A stored calibration relies on what each name means, so a changed measurement needs a new name.
MEASUREMENTS = {
    # The synchronous client/world log ratio, for each frame of the phrase.
    "ratio": Measurement(lambda e: e.likelihoods[1] - e.likelihoods[0], 1),
    # The same for the cohort, whose share of the ratio says nothing of the voice.
    "cohort": Measurement(lambda e: sum(e.likelihoods[2:]) / len(e.likelihoods[2:]) - e.likelihoods[0], -1),
    # The cosines of the voice networks' vectors, and of the outside network's.
    "voice": Measurement(lambda e: e.take.voice @ e.scorer.voice, 1),
    "embedding": Measurement(lambda e: e.take.embedding @ e.scorer.embedding, 1),
    # From the client's means, state by state: of the cepstra, and of what the voice networks hear.
    "distance": Measurement(lambda e: e.scorer.distance(e.take, e.mixtures), -1),
    "timbre": Measurement(lambda e: e.scorer.timbre_distance(e.take, e.mixtures), -1),
    # How much better any units fit than the phrase's, for each frame, on a log scale.
    "misfit": Measurement(_misfit, -1),
    # See `Match` for these.
    "similarity": Measurement(lambda e: e.match.similarity, 1),
    "weakest": Measurement(lambda e: e.match.weakest, 1),
    "coverage": Measurement(lambda e: e.match.coverage, 1),
    "unexplained": Measurement(lambda e: e.match.unexplained, -1),
    "pace": Measurement(lambda e: e.match.pace, -1),
    "rhythm": Measurement(lambda e: e.match.rhythm, 1),
    # How many takes the client's model rests on, from 0 for few to 1 for many.
    "experience": Measurement(_experience, 0),
    "seconds": Measurement(lambda e: e.frames / FRAMES_PER_SECOND, 0),
    "snr_db": Measurement(lambda e: e.take.frames.snr_db, 0),
    "depth_db": Measurement(lambda e: e.take.depth_db, 0),
}


def tabulate(trials: Sequence[Evidence | None], names: Iterable[str]) -> dict[str, Floats]:
    """Some measurements of N trials, each (N,). They are NaN for a trial that could not be scored."""
    return {name: np.array([math.nan if each is None else each[name] for each in trials]) for name in names}
