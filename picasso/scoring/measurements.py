"""What can be measured of a take against a client. A calibration names those that it reads."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.features import FRAMES_PER_SECOND
from picasso.hmm import NoPathError
from picasso.lazy import cached_property
from picasso.networks.speech import BACKWARDS, SPEECH
from picasso.numerics.kernel import kernel
from picasso.numerics.logistic import Floats
from picasso.scoring.back_end import Voices
from picasso.scoring.phrase_check import Match, lowest_mean
from picasso.scoring.scorer import Scorer
from picasso.scoring.spotting import Spot, spot
from picasso.world import GARBAGE, Take


class Capped(NamedTuple):
    """Means of log ratios against the world, in which no frame counts beyond a cap."""

    client: float
    cohort: float
    dip: float  # how far the client's falls where it is lowest


class Evidence(dict[str, float]):
    """One trial's measurements by name. Each is taken when it is first read, and not before.

    The attributes are the work that several measurements share. Raises `NoPathError` if the take is
    too short to be the phrase.
    """

    def __init__(self, scorer: Scorer, take: Take, *, whole: bool = False) -> None:
        """Only the phrase's own stretch of `take` is measured, unless it is to be taken `whole`."""
        self.spot = Spot(take) if whole else spot(scorer, take)
        self.scorer, self.take, self.path = scorer, self.spot.take, scorer.phrase.decode(self.spot.take)
        self.mixtures = scorer.phrase.mixtures_on(self.path)
        self.inside = (self.mixtures > GARBAGE).nonzero()[0]  # the phrase's own frames
        self.frames, self.settings = len(self.inside), take.extractor.settings.measuring
        if not self.frames:
            raise NoPathError.of(self.path.states)
        self._measurements = self.measurements(tuple(take.extractor.voices))

    def __missing__(self, name: str) -> float:
        self[name] = value = float(self._measurements[name].measure(self))
        return value

    @staticmethod
    @cache
    def measurements(voices: tuple[str, ...]) -> dict[str, "Measurement"]:
        """All that can be measured with an extractor that has voices of these names."""
        of_voices = {
            voice + suffix: Measurement(partial(_of_voice, voice, measure), 1)
            for voice in voices
            for suffix, measure in VOICE_MEASUREMENTS.items()
        }
        if len(of_voices | MEASUREMENTS) < len(voices) * len(VOICE_MEASUREMENTS) + len(MEASUREMENTS):
            raise SettingError("a voice has the name of a measurement; give it another")
        return of_voices | MEASUREMENTS

    @property
    def speech(self) -> Take:
        """What the voice networks hear."""
        return self.take

    @property
    def stretch(self) -> tuple[float, float]:
        """Where the phrase starts and ends in the recording, in seconds."""
        times, half = self.take.frames.times, 0.5 / FRAMES_PER_SECOND
        return round(times.item(self.inside[0]) - half, 3), round(times.item(self.inside[-1]) + half, 3)

    @cached_property
    def by_frame(self) -> Floats:
        """(models, frames): the world's, the client's and the cohort's log likelihoods along the phrase."""
        return self.scorer.stack.follow(self.take.frames.cepstra, self.path, only=self.inside)

    @cached_property
    def capped(self) -> Capped:
        cap, span = float(self.settings.frame_cap), 0.75 * self.settings.word_frames
        return Capped._make(_capped(self.by_frame, cap, span))

    @cached_property
    def match(self) -> Match:
        return self.scorer.check_phrase(self.take)

    @cached_property
    def distances(self) -> tuple[float, float]:
        """From the client's own spectra, along the path of the `match`: as a whole, and in the worst word."""
        span = self.settings.word_frames * self.scorer.model.takes
        return self.scorer.distance(self.take.frames.cepstra, self.match.mixtures, span)


class Measurement(NamedTuple):
    measure: Callable[[Any], float]  # of the `Evidence`
    sign: int  # 1 if more of it speaks for the client, -1 if less does, and 0 if it describes the conditions


def _misfit(e: Evidence) -> float:
    lost = e.take.free_path(e.scorer.phrase.transcriber).log_likelihood - e.path.log_likelihood
    return math.log1p(max(lost, 0) / e.frames)


def _worst_misfit(e: Evidence) -> float:
    """Over all frames, since the path may give a wrong word to the garbage."""
    phrase = e.scorer.phrase
    scores, free = e.take.scores(phrase.transcriber), e.take.free_path(phrase.transcriber).states
    gain = _lowest_gain(scores, phrase.origins.take(e.mixtures), free, float(e.settings.syllable_frames))
    return math.log1p(max(-gain, 0))


@kernel
def _lowest_gain(scores: NDArray, ours: NDArray, theirs: NDArray, span: float) -> float:
    """The lowest mean, over `span` frames, by which one path's `scores` lie above another's."""
    gains, ones = np.empty(len(ours)), np.empty(len(ours))
    for t in range(len(ours)):
        gains[t], ones[t] = scores[t, ours[t]] - scores[t, theirs[t]], 1
    return lowest_mean(gains, ones, ones, span)


@kernel
def _capped(by_frame: NDArray, cap: float, span: float) -> tuple[float, float, float]:
    models, frames = by_frame.shape
    ratios, ones, own, cohort = np.empty(frames), np.empty(frames), 0.0, 0.0
    for model in range(1, models):
        for t in range(frames):
            ratio = by_frame[model, t] - by_frame[0, t]
            ratio = cap if ratio > cap else -cap if ratio < -cap else ratio
            if model == 1:
                ratios[t], ones[t], own = ratio, 1, own + ratio / frames
            else:
                cohort += ratio
    return own, cohort / ((models - 2) * frames), own - lowest_mean(ratios, ones, ones, span)


def _forwards(e: Evidence) -> float:
    if _forwards not in e.take.derived:
        e.take.derived[_forwards] = np.clip(e.take.kinds[:, SPEECH] - e.take.kinds[:, BACKWARDS], -4, 4)
    return np.add.reduce(e.take.derived[_forwards].take(e.inside)) / e.frames


def _of_voice(voice: str, measure: Callable[[Voices, str, Take], float], e: Evidence) -> float:
    return measure(e.scorer.voices, voice, e.speech)


@lru_cache(256)
def _experience(takes: float, knots: tuple[float, ...]) -> float:
    return float(np.interp(takes, knots, range(len(knots)))) / (len(knots) - 1)


# A stored calibration relies on what each name means, so a changed measurement needs a new name.
# These are taken for each of the extractor's voices, and follow its name. They are 0 without its vectors.
# The cube suits a network that hears the line: a high cosine proves much, and a low one may be a new handset.
VOICE_MEASUREMENTS = {
    "": Voices.cosine,
    "_ratio": Voices.ratio,
    "_cubed": lambda *of: Voices.cosine(*of) ** 3,
}
MEASUREMENTS = {
    # The synchronous client/world log ratio for each frame of the phrase, of which none counts beyond a cap.
    # The second is the same for the cohort, whose share of the ratio says nothing of the voice.
    "capped_ratio": Measurement(lambda e: e.capped.client, 1),
    "capped_cohort": Measurement(lambda e: e.capped.cohort, -1),
    # How much better any units fit than the phrase's, for each frame, on a log scale.
    "misfit": Measurement(_misfit, -1),
    # See `Match` for these.
    "similarity": Measurement(lambda e: e.match.similarity, 1),
    "coverage": Measurement(lambda e: e.match.coverage, 1),
    "unexplained": Measurement(lambda e: e.match.unexplained, -1),
    "pace": Measurement(lambda e: e.match.pace, -1),
    "rhythm": Measurement(lambda e: e.match.rhythm, 1),
    # The similarity where a word is least like the client's; the misfit and coverage of the worst syllable.
    "worst_word": Measurement(lambda e: e.match.worst_word, 1),
    "worst_misfit": Measurement(_worst_misfit, -1),
    "worst_coverage": Measurement(lambda e: e.match.worst_coverage, 1),
    # The log distance of its spectra from the client's, which tells sounds apart that no unit stands for.
    "spectral_distance": Measurement(lambda e: e.distances[0], -1),
    # How far the worst word falls below the whole: in similarity, in the ratio and in that distance.
    # Noise lowers all words alike, and a wrong word only one.
    "dip": Measurement(lambda e: max(e["similarity"] - e["worst_word"], 0), -1),
    "ratio_dip": Measurement(lambda e: e.capped.dip, -1),
    "spectral_dip": Measurement(lambda e: e.distances[1] - e.distances[0], -1),
    # The log share of its usual time that the world's path gives to the syllable which it hurries most.
    "worst_pace": Measurement(lambda e: e.scorer.check_phrase.worst_pace(e.mixtures, e.settings), 1),
    # The seconds of other speech around the phrase, on a log scale. The more, the likelier a chance match.
    "other_speech": Measurement(lambda e: math.log1p(4 * e.spot.other_seconds), -1),
    # How much likelier the sound network finds its frames forwards than backwards.
    "forwards": Measurement(_forwards, 1),
    # How many takes the client's model rests on, from 0 for few to 1 for many.
    "experience": Measurement(lambda e: _experience(e.scorer.model.takes, e.settings.experience_takes), 0),
    "seconds": Measurement(lambda e: e.frames / FRAMES_PER_SECOND, 0),
    "snr_db": Measurement(lambda e: e.take.frames.snr_db, 0),
    "depth_db": Measurement(lambda e: e.take.depth_db, 0),
    "quiet_db": Measurement(lambda e: e.take.quiet_db, 0),
}


def tabulate(trials: Sequence[Evidence | None], names: Iterable[str]) -> dict[str, Floats]:
    """Some measurements of N trials, each (N,). They are NaN for a trial that could not be scored."""
    return {name: np.array([math.nan if each is None else each[name] for each in trials]) for name in names}
