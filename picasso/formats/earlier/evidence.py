"""What only the calibrations and clients of world models 1 to 3 measure and weigh."""

import math
from dataclasses import dataclass, replace
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from picasso.client import ClientModel
from picasso.engine.model import Calibration
from picasso.errors import SettingError
from picasso.lazy import cached_property
from picasso.numerics.logistic import Floats
from picasso.scoring import Evidence, Llr, Scorer
from picasso.scoring.back_end import Placed
from picasso.scoring.distance import Distance
from picasso.scoring.measurements import Measurement
from picasso.scoring.phrase_check import lowest_mean
from picasso.world import GARBAGE, Take

# An end of a phrase may be an echo if this many of its frames lie this far below the loudest.
_ECHO_FRAMES, _ECHO_DB = 45, 7.0
_WORD_STATES = 11
_NEARNESS: WeakKeyDictionary[Placed, float] = WeakKeyDictionary()
_DISTANCES: WeakKeyDictionary[Scorer, Distance] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class UnseparatedClient(ClientModel):
    """One of voiceprint 1, whose takes still held the line's sounds. It may have learned an echo."""

    unseparated: bool


class EarlierEvidence(Evidence):
    @staticmethod
    @cache
    def measurements(voices: tuple[str, ...]) -> dict[str, Measurement]:
        return Evidence.measurements(voices) | _MEASUREMENTS

    @cached_property
    def voiced(self) -> tuple[Take, NDArray[np.int32]]:
        """The take and the path's mixtures by which the voice is judged: without what may be an echo."""
        if isinstance(self.scorer.model, UnseparatedClient) and (echo := _faint_ends(self)).any():
            return self.take.without(echo), np.where(echo, np.int32(GARBAGE), self.mixtures)
        return self.take, self.mixtures

    @cached_property
    def by_frame(self) -> Floats:
        return self.scorer.stack.follow(self.take.frames.cepstra, self.path, only=self.voiced[1] > GARBAGE)

    @property
    def speech(self) -> Take:
        return self.voiced[0]


@dataclass(frozen=True, eq=False)
class EarlierCalibration(Calibration):
    evidence = EarlierEvidence

    # One that does not read `forwards` has a take below this `phrase_llr` heard backwards too.
    sure_phrase: float | None = None

    def weigh(self, evidence: Evidence) -> Llr:
        total, speaker, phrase = llr = super().weigh(evidence)
        if self.sure_phrase is None or not (total > 0 and phrase < self.sure_phrase):
            return llr
        # If the take is the phrase backwards too, it must fit better as it came.
        fusion = self.fusion(evidence.scorer.phrase.transcriber)
        backwards = EarlierEvidence(evidence.scorer, _backwards(evidence.take), whole=True)
        phrase = phrase - max(fusion.phrase(backwards).item(), 0)
        return Llr(fusion.total(speaker, phrase), speaker, phrase)


def _backwards(take: Take) -> Take:
    if _backwards not in take.derived:
        turned = {name: getattr(take.frames, name)[::-1].copy() for name in ("spectrum", "pitch", "speech")}
        cepstra = take.extractor.front_end.to_cepstra(turned["spectrum"], turned["speech"])
        take.derived[_backwards] = Take(take.extractor, replace(take.frames, cepstra=cepstra, **turned))
    return take.derived[_backwards]


def _faint_ends(e: Evidence) -> NDArray[np.bool_]:
    """(T,): long, faint speech at either end of the phrase, where the echo of a prompt would lie."""
    spoken, fringe = e.mixtures > GARBAGE, e.take.extractor.settings.spotting.fringe
    level, faint = np.where(spoken, e.take.level_db, -np.inf), np.zeros(len(spoken), bool)
    first, last = np.flatnonzero(level > level.max() - _ECHO_DB)[[0, -1]]
    for end in (slice(max(first - fringe, 0)), slice(last + 1 + fringe, None)):
        faint[end] = np.count_nonzero((spoken & e.take.frames.speech)[end]) >= _ECHO_FRAMES
    return faint


def _weakest(e: Evidence) -> float:
    """The similarity of the worst run of a word's worth of the states that the path visits."""
    visited = e.match.frames > 0
    weights = e.scorer.check_phrase.weights[visited]
    return lowest_mean(e.match.similarities[visited], weights, np.ones(len(weights)), _WORD_STATES)


def _distance(e: EarlierEvidence) -> float:
    if e.scorer not in _DISTANCES:
        world, count = e.scorer.phrase.hmm(e.take.extractor).mixtures, e.take.extractor.front_end.cepstra
        steady = slice(min(e.settings.unsteady_cepstra, count - 1), count)
        _DISTANCES[e.scorer] = Distance.of_cepstra(e.scorer.model, world, steady)
    return _DISTANCES[e.scorer](e.take.frames.cepstra, e.voiced[1])[0]


def _timbre(e: EarlierEvidence) -> float:
    template, mixtures = e.scorer.model.template, e.voiced[1]
    frames = np.array(template.occupancy, np.float32)
    heard = e.take.tracks.get("timbre", np.zeros((len(mixtures), 1), np.float32))
    usual = np.array(template.means.get("timbre", np.zeros((len(frames), 1))), np.float32, order="C")
    if usual.shape != (len(frames), heard.shape[1]):
        raise SettingError("a client's template must fit its extractor")
    return Distance(slice(None), usual, np.ones_like(usual), frames, 0.0)(heard, mixtures)[0]


def _crowding(e: EarlierEvidence) -> float:
    pair = e.scorer.voices.pair(next(iter(e.take.extractor.voices), ""), e.speech)
    return (_nearness(pair.client) + _nearness(pair.take)) / 2 if pair else 0.0


def _nearness(voice: Placed) -> float:
    """The mean cosine between a voice and the nearest of the cohort's. It is 0 without a cohort."""
    if (cohort := voice.back_end.cohort) is not None and voice not in _NEARNESS:
        cosines = np.sort(np.einsum("ke,e", cohort, voice.direction))
        _NEARNESS[voice] = float(cosines[-voice.back_end.neighbours :].mean())
    return _NEARNESS.get(voice, 0.0)


def _steadiness(e: EarlierEvidence) -> float:
    """The mean cosine between the voices of two takes, from the length of their mean."""
    client = e.scorer.voices.get(next(iter(e.take.extractor.voices), ""))
    if client is None or client.takes <= 1:
        return 0.6
    return float((client.takes * client.place @ client.place - 1) / (client.takes - 1))


def _line_db(e: EarlierEvidence) -> float:
    line = e.scorer.model.line
    return 10 / math.log(10) * float(np.std(e.take.line - line)) if len(line) else 0.0


_MEASUREMENTS = {
    "ratio": Measurement(lambda e: (e.by_frame[1] - e.by_frame[0]).mean(), 1),
    "cohort": Measurement(lambda e: (e.by_frame[2:] - e.by_frame[0]).mean(), -1),
    "distance": Measurement(_distance, -1),
    # How near both are to the cohort, by the first voice.
    "crowding": Measurement(_crowding, -1),
    "steadiness": Measurement(_steadiness, -1),
    # The root mean square difference of the mean spectra.
    "line_db": Measurement(_line_db, 0),
    "timbre": Measurement(_timbre, -1),
    "weakest": Measurement(_weakest, 1),
}
