"""The worlds that a recipe trains: whole words, phones or ALISP units, or a one-state UBM."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from picasso.batch.cache import Cache, digest
from picasso.corpus import Utterance
from picasso.errors import SettingError
from picasso.experiment.recipe.features import Features
from picasso.experiment.recipe.settings import WorldTable
from picasso.experiment.variances import Prior
from picasso.features import Frames, FrontEnd
from picasso.hmm import Hmm, Mixtures, Topology, train
from picasso.parallel import Workers
from picasso.training.units import inventories
from picasso.training.units.estimation import train_units
from picasso.training.units.inventories import Spoken
from picasso.world import GARBAGE, Extractor, Lexicon, Take, Units, infer_phrase, look_up_phrase

# A word gets a model if this many speakers say it this often in all.
MIN_WORD_SPEAKERS, MIN_WORD_TAKES = 2, 4


@dataclass(frozen=True, eq=False)
class Ubm:
    """One state for any text. It has no pause, so pauses are dropped."""

    mixture: Mixtures
    overall: NDArray[np.float32]
    by_text = True

    def prior(self, takes: Sequence[Frames], text: str | None, *, graph: bool) -> Prior:
        # The places of pause and garbage are filled, and never visited.
        topology = replace(Topology.left_right(1), emitters=np.array([GARBAGE + 1], np.int32))
        places = np.arange(GARBAGE + 2, dtype=np.int32)
        return Prior(Hmm(self.mixture.select(0 * places), topology), places, self.overall)

    def cepstra(self, frames: Frames) -> NDArray[np.float32]:
        return frames.cepstra[frames.speech]


class _AnyUnits(Extractor):
    """Unlike the product's world, it may have only words, and features that no front end made."""

    def __post_init__(self) -> None:
        pass


@dataclass(frozen=True, eq=False)
class UnitWorld:
    """Units that are joined into phrases just as the product joins them."""

    kind: str  # the product's name for the units
    units: Units
    lexicon: Lexicon
    overall: NDArray[np.float32]

    @property
    def by_text(self) -> bool:
        """Whether the text alone decides a phrase, so that its clients can share one."""
        return self.kind == "words"

    @cached_property
    def _extractor(self) -> Extractor:
        return _AnyUnits(FrontEnd(), {self.kind: self.units}, self.lexicon)

    def prior(self, takes: Sequence[Frames], text: str | None, *, graph: bool) -> Prior:
        """The world of `text` or, without one, of the password in `takes`. Raises `EnrolmentError`."""
        extractor = self._extractor
        heard = [Take(extractor, frames) for frames in takes]
        if text is None:
            phrase = infer_phrase(extractor, heard, transcriber=self.kind, graph=graph)
        else:
            phrase = look_up_phrase(extractor, heard, text, transcriber=self.kind)
        units = np.zeros(len(phrase.origins), np.int32)
        units[phrase.topology.emitters] = phrase.nodes
        return Prior(phrase.hmm(extractor), units, self.overall)

    def cepstra(self, frames: Frames) -> NDArray[np.float32]:
        """(T, D): the frames that are scored."""
        return frames.cepstra


def fit_world(
    table: WorldTable,
    utterances: Sequence[Utterance],
    features: Features,
    lexicon: Lexicon,
    *,
    workers: Workers,
    cache: Cache,
) -> Ubm | UnitWorld:
    usable = [utterance for utterance in utterances if utterance.id in features.frames]
    if not usable:
        raise SettingError("the world population has no usable speech; run `picasso corpus check`")
    speech = [Spoken(u.text, u.speaker, features.frames[u.id]) for u in usable]
    key = digest(table.model_dump(), lexicon, [(u.text, u.speaker, features.digests[u.id]) for u in usable])
    if table.units == "ubm":
        return cache.fetch("worlds", key, Ubm, lambda: _fit_ubm(table, speech))
    return cache.fetch("worlds", key, UnitWorld, lambda: _fit_units(table, speech, lexicon, workers))


def _spoken_frames(speech: Sequence[Spoken]) -> NDArray[np.float32]:
    return np.concatenate([each.frames.cepstra[each.frames.speech] for each in speech])


def _fit_ubm(table: WorldTable, speech: Sequence[Spoken]) -> Ubm:
    frames = _spoken_frames(speech)
    return Ubm(train([frames], states=1, gaussians=table.gaussians).mixtures, frames.var(axis=0))


def _fit_units(table: WorldTable, speech: Sequence[Spoken], lexicon: Lexicon, workers: Workers) -> UnitWorld:
    if table.units == "words":
        inventory = inventories.words(
            speech,
            min_takes=MIN_WORD_TAKES,
            min_speakers=MIN_WORD_SPEAKERS,
            frames_a_state=table.frames_a_state,
        )
        advice = (
            f"a word needs {MIN_WORD_TAKES} takes from {MIN_WORD_SPEAKERS} speakers; check the column text"
        )
    elif table.units == "phones":
        inventory = inventories.phones(speech, lexicon)
        advice = "check the column text, or give world.lexicon"
    else:
        inventory, advice = inventories.alisp(speech, count=table.alisp_units), ""
    if not inventory:
        raise SettingError(f"no {table.units} can be trained on the world population: {advice}")
    units = train_units(
        *inventory, gaussians=table.gaussians, workers=workers, label=f"world ({table.units})"
    )
    kind = "hmm" if table.units == "phones" else table.units
    return UnitWorld(kind, units, lexicon, _spoken_frames(speech).var(axis=0))
