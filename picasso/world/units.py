"""Speaker-independent units (phones, ALISP units or whole words), and the HMM of a graph of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.hmm import Mixtures, Topology
from picasso.lazy import cached_property
from picasso.world.settings import DECODING, Decoding

# Every set of units starts with these two, of one state each. Garbage is any sound but the phrase:
# a click, a breath, a voice in the background.
PAUSE, GARBAGE = 0, 1
FILLERS = ("(pause)", "(garbage)")


@dataclass(frozen=True)
class UnitGraph:
    """Nodes that each hold a unit, and the weighted links between them."""

    units: tuple[int, ...]
    links: dict[tuple[int, int], float]
    starts: dict[int, float]
    ends: tuple[int, ...]


def phrase_graph(
    slots: Sequence[Iterable[Sequence[int]]], weights: Decoding = DECODING, *, pauses_within: bool = False
) -> UnitGraph:
    """The graph of a phrase, each of whose slots is filled by one of several unit sequences.

    A pause may stand between slots, or with `pauses_within` between any two units, and pauses and
    garbage at both ends. An empty sequence lets its slot be skipped.
    """
    units = [PAUSE, GARBAGE]
    links = {(0, 1): weights.garbage_weight, (1, 0): 1.0}
    starts, tails, may_start = [0, 1], [0, 1], True

    def follow(nodes: list[int], unit: int, weight: float = 1.0) -> int:
        links.update({(node, len(units)): weight for node in nodes})
        units.append(unit)
        return len(units) - 1

    for number, slot in enumerate(slots):
        if number:
            tails = [*tails, follow(tails, PAUSE, weights.pause_weight)]
        choices = list(slot)
        skippable = not all(choices)
        reached = list(tails) if skippable else []
        for first, *rest in filter(None, choices):
            node = follow(tails, first)
            starts += [node] if may_start else []
            for unit in rest:
                node = follow(
                    [node, follow([node], PAUSE, weights.pause_weight)] if pauses_within else [node], unit
                )
            reached.append(node)
        tails, may_start = reached, may_start and skippable
    pause, garbage = len(units), len(units) + 1
    for node in tails:
        links |= {(node, pause): 1.0, (node, garbage): weights.garbage_weight}
    links |= {(pause, garbage): weights.garbage_weight, (garbage, pause): 1.0}
    entries = {node: weights.garbage_weight if units[node] == GARBAGE else 1.0 for node in starts}
    return UnitGraph((*units, PAUSE, GARBAGE), links, entries, (*tails, pause, garbage))


@dataclass(frozen=True, eq=False)
class Units:
    """U left-right HMMs, whose states are numbered one after another."""

    names: tuple[str, ...]
    lengths: NDArray[np.int32]  # (U,) states in each unit
    mixtures: Mixtures  # one for each of the M states
    stay: NDArray[np.float32]  # (M,) the probability of staying in a state

    def __post_init__(self) -> None:
        if self.names[:2] != FILLERS or len(self.names) != len(self.lengths) or self.lengths.min() < 1:
            raise SettingError("units start with pause and garbage, and each has a name and states")
        if self.lengths.ndim != 1 or not (self.lengths.sum(),) == (len(self.mixtures),) == self.stay.shape:
            raise SettingError("units need one mixture and one transition for each state")

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    @cached_property
    def owners(self) -> NDArray[np.intp]:
        """(M,): the unit of each state."""
        return np.repeat(np.arange(len(self.names)), self.lengths)

    def states(self, unit: int) -> range:
        return range(*self._bounds[unit : unit + 2])

    def spell(self, states: NDArray) -> tuple[int, ...]:
        """The units, other than pause and garbage, that a path through `states` (T,) enters."""
        owners = self.owners[states]
        entered = (np.diff(owners, prepend=-1) != 0) | (np.diff(states, prepend=0) < 0)
        return tuple(owners[entered & (owners > GARBAGE)].tolist())

    @cached_property
    def _bounds(self) -> list[int]:
        return [0, *np.cumsum(self.lengths).tolist()]

    def join(self, graph: UnitGraph, *, skip: float = 0.0) -> tuple[Topology, NDArray[np.intp]]:
        """The topology of `graph` over these units' mixtures, and the node of each of its states.

        `skip` is the weight of jumping over a state inside a unit.
        """
        lengths = self.lengths[list(graph.units)]
        last = np.cumsum(lengths) - 1
        first = last + 1 - lengths
        emitters = np.array([state for unit in graph.units for state in self.states(unit)])
        stay = self.stay[emitters].tolist()
        arcs: dict[tuple[int, int], float] = defaultdict(float)
        for state, chance in enumerate(stay):
            arcs[state, state] = chance
        for begin, end in zip(first.tolist(), last.tolist(), strict=True):
            for state in range(begin, end):
                arcs[state, state + 1] = 1 - stay[state]
                if skip and state + 2 <= end:
                    arcs[state, state + 2] = skip * (1 - stay[state])
        for (source, target), weight in graph.links.items():
            arcs[int(last[source]), int(first[target])] += weight * (1 - stay[last[source]])
        initial, final = np.zeros(len(emitters)), np.zeros(len(emitters), bool)
        initial[first[list(graph.starts)]] = list(graph.starts.values())
        final[last[list(graph.ends)]] = True
        return Topology.from_arcs(emitters, initial, final, arcs), np.repeat(np.arange(len(lengths)), lengths)

    def loop(self, weight: float, garbage_weight: float) -> Topology:
        """Any unit after any other, each at the cost of `weight`. State s uses mixture s."""
        count, bounds = len(self.mixtures), np.array(self._bounds)
        first, last, leave = bounds[:-1], bounds[1:] - 1, 1 - self.stay
        matrix = np.diag(leave[:-1].astype(np.float64), 1)
        entries = np.where(first == GARBAGE, garbage_weight, weight)
        matrix[np.ix_(last, first)] = np.outer(leave[last], entries)
        np.fill_diagonal(matrix, self.stay)
        states = np.arange(count)
        initial = np.zeros(count)
        initial[first] = entries / weight
        return Topology.from_matrix(states, np.minimum(initial, 1), np.isin(states, last), matrix)
