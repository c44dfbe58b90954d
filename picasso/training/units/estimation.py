"""Embedded Viterbi training of units, from utterances that carry no time marks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.features import Frames
from picasso.hmm import (
    Hmm,
    Mixtures,
    Moments,
    NoPathError,
    Topology,
    decode,
    moments_along,
    split,
    update_mixtures,
)
from picasso.parallel import Workers, batches
from picasso.progress import track
from picasso.world.transcribers import GaussianTranscriber
from picasso.world.units import FILLERS, GARBAGE, PAUSE, UnitGraph, Units

# No variance falls below this share of the variance of all frames.
VARIANCE_FLOOR = 0.02
# A Gaussian's old parameters count as this many frames, which steadies those of rare units.
SMOOTHING = 3.0
# Garbage stands for any sound, so it also learns from one frame in this many of everything.
GARBAGE_SAMPLING = 40
# Utterances a task. Sums are taken in this fixed order, however many workers there are.
_BATCH = 400


@dataclass(frozen=True, eq=False)
class Example:
    """An utterance to learn from."""

    frames: Frames
    copies: tuple[Frames, ...]  # the same speech over other lines; they take its alignment
    graph: UnitGraph | None  # what was said, or None if any units may have been
    guess: NDArray[np.int32] | None  # (T,) the states to start from, or None to join in later


def spread_evenly(frames: Frames, states: Sequence[int]) -> NDArray[np.int32]:
    """(T,): a flat start, which gives each of `states` an equal share of the speech."""
    guess, count = np.full(len(frames), PAUSE, np.int32), np.count_nonzero(frames.speech)
    guess[frames.speech] = np.asarray(states)[np.arange(count) * len(states) // count]
    return guess


def blank_units(lengths: dict[str, int], frames: Sequence[Frames]) -> Units:
    """Units with the given numbers of states, all alike: one Gaussian of all `frames`."""
    if not frames:
        raise SettingError("there is no speech to train on; check the corpora")
    cepstra = np.concatenate([each.cepstra for each in frames[:: 1 + len(frames) // 1000]])
    sizes = np.array([1, 1, *lengths.values()], np.int32)
    overall = Mixtures(np.ones((1, 1)), cepstra.mean(axis=0)[None, None], cepstra.var(axis=0)[None, None])
    stay = np.full(sizes.sum(), 0.65, np.float32)
    return Units((*FILLERS, *lengths), sizes, overall.select(np.zeros(len(stay), int)), stay)


def train_units(
    blank: Units, examples: Sequence[Example], *, gaussians: int, workers: Workers, label: str
) -> Units:
    """Align and re-estimate in turn, doubling the mixtures up to `gaussians`."""
    doublings = [min(2**power, gaussians) for power in range(1, (gaussians - 1).bit_length() + 1)]
    sizes = sorted([1] * 4 + doublings * 2 + doublings[-2:] + doublings[-1:])
    units, floor = blank, VARIANCE_FLOOR * blank.mixtures.variances[0, 0]
    for number, size in enumerate(track(sizes, label)):
        units = Units(units.names, units.lengths, split(units.mixtures, size), units.stay)
        # Copies wait until there are Gaussians to spare for other lines.
        tasks = [(units, part, number == 0, 2 * size >= gaussians) for part in batches(len(examples), _BATCH)]
        moments, counts = Moments.zeros_like(units.mixtures), np.ones((2, len(units.stay)))
        for more_moments, more_counts in workers.map(_expect, examples, tasks):
            moments, counts = moments + more_moments, counts + more_counts
        mixtures = update_mixtures(units.mixtures, moments, prior=SMOOTHING, floor=floor)
        stay = np.clip(counts[0] / counts.sum(axis=0), 0.3, 0.95).astype(np.float32)
        units = Units(units.names, units.lengths, mixtures, stay)
    return units


def align_examples(units: Units, examples: Sequence[Example]) -> list[NDArray[np.int32] | None]:
    """Each example's states (T,), or None where it is too short for its text."""
    topologies: dict[int, Topology] = {}  # by the graph's identity: examples of one text share theirs
    aligned: list[NDArray[np.int32] | None] = []
    for example in examples:
        graph = example.graph
        if id(graph) not in topologies:
            topologies[id(graph)] = units.join(graph)[0] if graph else GaussianTranscriber(units).loop
        topology = topologies[id(graph)]
        try:
            path = decode(Hmm(units.mixtures, topology), example.frames.cepstra)
            aligned.append(topology.emitters[path.states])
        except NoPathError:
            aligned.append(None)
    return aligned


def carry_over(states: NDArray[np.int32], frames: Frames, times: NDArray) -> NDArray[np.int32]:
    """The states at other `times`, as for a copy. Where `frames` have left time out, it is pause."""
    nearest = frames.nearest(times)
    return np.where(np.abs(frames.times[nearest] - times) < 0.01, states[nearest], PAUSE).astype(np.int32)


def _expect(everything: Sequence[Example], task: tuple[Units, slice, bool, bool]) -> tuple[Moments, NDArray]:
    """The moments of some examples, and how often (2, M) a path stays in and leaves each state."""
    units, part, first, with_copies = task
    examples, size = everything[part], len(units.stay)
    alignments = [example.guess for example in examples] if first else align_examples(units, examples)
    cepstra, labels, counts = [], [], np.zeros((2, size))
    for example, states in zip(examples, alignments, strict=True):
        sample = example.frames.cepstra[GARBAGE_SAMPLING // 2 :: GARBAGE_SAMPLING]
        cepstra.append(sample)
        labels.append(np.full(len(sample), GARBAGE))
        if states is None:
            continue
        np.add.at(counts, ((np.diff(states) != 0).astype(int), states[:-1]), 1)
        for version in (example.frames, *(example.copies if with_copies else ())):
            cepstra.append(version.cepstra)
            labels.append(carry_over(states, example.frames, version.times))
    return moments_along(units.mixtures, np.concatenate(cepstra), np.concatenate(labels))[0], counts
