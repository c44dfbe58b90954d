"""A store's own clients as a cohort. Where all were recorded alike, a likeness of voices means less."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from picasso import archive
from picasso.engine.model import WorldModel
from picasso.engine.voiceprint import Voiceprint
from picasso.errors import SettingError
from picasso.networks.projection import group_means, unit_length
from picasso.scoring.back_end import BackEnd, Placed
from picasso.world import Take

MIN_CLIENTS, MAX_CLIENTS = 30, 500
# The mean of fewer people's voices is mostly chance.
MIN_PEOPLE = 8
# Clients whose voices have this cosine are taken for one person.
SAME_PERSON = 0.3
# The calibration allows for a mean cosine of this much between strangers. Nothing costs more than the cap.
USUAL_LIKENESS, MAX_DISCOUNT = 0.03, 3.0


@dataclass(frozen=True, eq=False)
class Population:
    voices: NDArray[np.float32]  # (people, E) the mean over each presumed person's clients
    clients: int
    space: int  # a checksum of the back ends in whose spaces the voices lie

    def __post_init__(self) -> None:
        if self.voices.ndim != 2 or not self.voices.size:
            raise SettingError("a population needs voices")

    @property
    def people(self) -> int:
        return len(self.voices)

    def to_bytes(self) -> bytes:
        return archive.dumps(self, kind="population")

    @staticmethod
    def from_bytes(data: bytes) -> "Population":
        return archive.loads(data, Population, kind="population", name="the population", finite=True)


def fit_population(model: WorldModel, voiceprints: Iterable[Voiceprint]) -> Population | None:
    """From clients of `model`, with no labels. None if they are too few, or its calibration takes none."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if not (back_ends := _back_ends(model)):
        return None
    clients = np.array([_client(back_ends, each) for each in islice(voiceprints, MAX_CLIENTS)])
    if len(clients) < MIN_CLIENTS:
        return None
    people = fcluster(linkage(clients, "average", "cosine"), 1 - SAME_PERSON, "distance") - 1
    if people.max() + 1 < MIN_PEOPLE:
        return None
    return Population(group_means(clients, people), len(clients), _checksum(back_ends))


class Discount:
    """What one client's ratio for the voice loses, if the client and the caller are like everybody else."""

    def __init__(self, model: WorldModel, voiceprint: Voiceprint, population: Population | None) -> None:
        self._weight, self._back_ends = model.calibration.population_weight, _back_ends(model)
        self._others: NDArray[np.float32] | None = None
        if population and self._back_ends and population.space == _checksum(self._back_ends):
            client = _client(self._back_ends, voiceprint)
            likeness = np.einsum("pe,e", population.voices, client)
            # A client of many words is a mean of unit vectors, and so is shorter than one.
            own = (likeness >= SAME_PERSON * np.linalg.norm(client)) | (likeness == likeness.max())
            if np.count_nonzero(~own) >= MIN_PEOPLE - 1:
                self._others, self._client = population.voices[~own].mean(axis=0), likeness[~own].mean()

    def __call__(self, words: Sequence[Take]) -> float:
        """In nats, and never below 0. `words` are the password, or the digits of an answer."""
        if self._others is None or not (words := [take for take in words if len(take.frames)]):
            return 0.0
        heard = [[Placed.take(b, name, take) for name, b in self._back_ends.items()] for take in words]
        likeness = (self._client + _voice(heard) @ self._others) / 2
        return float(np.clip(self._weight * (likeness - USUAL_LIKENESS), 0, MAX_DISCOUNT))


def _back_ends(model: WorldModel) -> dict[str, BackEnd]:
    """Those of the model's own networks, which hear the line too, and cost no more time."""
    calibration, voices = model.calibration, model.extractor.voices
    own = {name: b for name, b in calibration.back_ends.items() if b.space and not voices[name].needs_audio}
    return own if calibration.population_weight else {}


def _checksum(back_ends: dict[str, BackEnd]) -> int:
    return zlib.crc32(b"".join(each.space.mean.tobytes() for each in back_ends.values() if each.space))


def _client(back_ends: dict[str, BackEnd], voiceprint: Voiceprint) -> NDArray[np.float32]:
    words = voiceprint.models.values()
    return _voice([[Placed.client(b, word.voices[name]) for name, b in back_ends.items()] for word in words])


def _voice(words: Sequence[Sequence[Placed | None]]) -> NDArray[np.float32]:
    """The mean, over words, of all networks' directions side by side."""
    joined = [np.concatenate([each.direction for each in word if each]) for word in words]
    return unit_length(np.array(joined)).mean(axis=0)
