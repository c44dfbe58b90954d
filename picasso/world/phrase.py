"""The world HMM of one phrase."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.hmm import Hmm, Path, Topology, viterbi
from picasso.lazy import cached_property
from picasso.world.extractor import Extractor
from picasso.world.take import Take
from picasso.world.units import GARBAGE, PAUSE, UnitGraph


@dataclass(frozen=True, eq=False)
class Phrase:
    """Units joined into one topology, over M mixtures of its own.

    The first two are pause and garbage, shared by all such states. Every other state has its own,
    even where a unit comes twice, since a client says it differently each time.
    """

    transcriber: str
    topology: Topology
    origins: NDArray[np.int32]  # (M,) the state of the transcriber's units that each mixture copies
    nodes: NDArray[np.int32]  # (S,) the place in the graph of the unit that each state belongs to

    def __post_init__(self) -> None:
        if self.origins.shape != (self.topology.mixtures_needed,) or self.nodes.shape != (
            len(self.topology),
        ):
            raise SettingError("a phrase needs an origin for each mixture and a node for each state")
        if not 0 <= self.nodes.min() <= self.nodes.max() < len(self.nodes):
            raise SettingError("a phrase has no more nodes than states")
        if self.origins[GARBAGE + 1 :].min(initial=GARBAGE + 1) <= GARBAGE:
            raise SettingError("only a phrase's first two mixtures may be pause and garbage")

    @classmethod
    def join(cls, extractor: Extractor, transcriber: str, graph: UnitGraph) -> Self:
        shared, nodes = extractor.transcriber(transcriber).units.join(
            graph, skip=extractor.settings.decoding.skip
        )
        spoken = shared.emitters > GARBAGE
        topology = replace(shared, emitters=np.where(spoken, GARBAGE + np.cumsum(spoken), shared.emitters))
        origins = np.concatenate([[PAUSE, GARBAGE], shared.emitters[spoken]])
        return cls(transcriber, topology, origins.astype(np.int32), nodes.astype(np.int32))

    def hmm(self, extractor: Extractor) -> Hmm:
        return Hmm(extractor.transcriber(self.transcriber).units.mixtures.select(self.origins), self.topology)

    def decode(self, take: Take) -> Path:
        """The world's path, which every client of this phrase shares. Raises `NoPathError`."""
        latest = take.latest_path
        if latest is None or latest[0] != self._identity:
            scores = take.scores(self.transcriber).take(self.origins, axis=1)
            take.latest_path = latest = self._identity, viterbi(self.topology, scores)
        return latest[1]

    @cached_property
    def _identity(self) -> tuple:
        """Equal for the phrases of all clients of one text."""
        topology = self.topology
        return self.transcriber, self.origins.tobytes(), topology.log_moves.tobytes(), topology.outline

    def mixtures_on(self, path: Path) -> NDArray[np.int32]:
        """(T,): each frame's mixture. Those above `GARBAGE` are the phrase itself."""
        return self.topology.emitters.take(path.states)

    def units_on(self, extractor: Extractor, path: Path) -> list[tuple[str, int, int]]:
        """The name, first frame and end frame of each unit that `path` goes through, fillers too."""
        units = extractor.transcriber(self.transcriber).units
        starts = np.flatnonzero(np.diff(self.nodes[path.states], prepend=-1))
        names = [units.names[owner] for owner in units.owners[self.origins[self.mixtures_on(path)[starts]]]]
        return list(zip(names, starts.tolist(), [*starts[1:].tolist(), len(path.states)], strict=True))
