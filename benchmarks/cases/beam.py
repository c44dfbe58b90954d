"""Trials on real speech, where a beam spares Kaldi much of the work."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import NDArray

from benchmarks.harness import Contender, Contest
from benchmarks.workloads import corpus_folder
from picasso.audio import load
from picasso.corpus import read_table
from picasso.features import FrontEnd
from picasso.hmm import Alignment, Hmm, Moments, accumulate, align, decode, train, update_mixtures

WORLD_SPEAKERS, FRAMES_PER_STATE, RELEVANCE = 8, 4, 3.0
BEAMS = 4 * 2 ** (np.arange(40) / 4)
# The shares of its paths that a beam must keep.
KEPT, LOOSELY_KEPT = 0.99, 0.9


def speech() -> Iterator[Contest]:
    """Trials of a trained word, beside Kaldi at the narrowest beam that keeps 99% of its paths."""
    folder, front_end = corpus_folder("words"), FrontEnd()
    table = read_table(folder / "utterances.tsv", required=["path", "speaker"])
    takes = defaultdict(list)
    for _, cells in table:
        row = dict(zip(table.columns, cells, strict=True))
        if (row["text"], row["split"]) == ("speech", "train"):
            takes[row["speaker"]].append(front_end.analyse(load(folder / row["path"]).samples).cepstra)
    speakers = list(takes.values())
    known = [take for speaker in speakers[:WORLD_SPEAKERS] for take in speaker]
    states = int(np.median([len(take) for take in known])) // FRAMES_PER_STATE
    known, tests = (
        [take for speaker in group for take in speaker if len(take) >= states]
        for group in (speakers[:WORLD_SPEAKERS], speakers[WORLD_SPEAKERS:])
    )
    for gaussians in (4, 16):
        world = train(known, states=states, gaussians=gaussians)
        yield _contest(_adapt(world, tests[:3]), world, tests[3:])


def _adapt(world: Hmm, takes: list[NDArray]) -> Hmm:
    parts = (accumulate(world, take).moments for take in takes)
    adapted = update_mixtures(world.mixtures, sum(parts, Moments.zeros_like(world.mixtures)), prior=RELEVANCE)
    return replace(world, mixtures=replace(world.mixtures, means=adapted.means))


def _contest(client: Hmm, world: Hmm, takes: list[NDArray]) -> Contest:
    from benchmarks.kaldi import KaldiDecoder

    def decode_all(decoders: list[KaldiDecoder]) -> list[tuple[list[int], float]]:
        return [decoder.decode(take) for decoder in decoders for take in takes]

    unpruned = [KaldiDecoder(world), KaldiDecoder(client)]
    exact = decode_all(unpruned)

    def narrowest(share: float) -> Contender:
        for beam in BEAMS:
            pruned = [KaldiDecoder(world, beam=beam), KaldiDecoder(client, beam=beam)]
            if _agreement(decode_all(pruned), exact) >= share:
                break
        return Contender(f"Kaldi, {share:.0%} of paths", lambda: decode_all(pruned), len(takes))

    def check(ours: list[Alignment], with_beam: Any, loosely: Any, without: Any) -> None:
        paths = [each.path for each in ours] + [decode(client, take) for take in takes]
        for path, (labels, best) in zip(paths, without, strict=True):
            assert_array_equal(path.states + 1, labels)
            assert_allclose(path.log_likelihood, best, rtol=1e-5, atol=0.05)
        assert _agreement(with_beam, without) >= KEPT
        assert _agreement(loosely, without) >= LOOSELY_KEPT

    contenders = [
        Contender("Picasso", lambda: [align(client, world, take) for take in takes], work=len(takes)),
        narrowest(KEPT),
        narrowest(LOOSELY_KEPT),
        Contender("Kaldi, no beam", lambda: decode_all(unpruned), work=len(takes)),
    ]
    size = *world.mixtures.means.shape, round(np.mean([len(take) for take in takes]))
    return Contest(str(size), contenders, check)


def _agreement(results: list[tuple[list[int], float]], exact: list[tuple[list[int], float]]) -> float:
    return float(np.mean([one[0] == other[0] for one, other in zip(results, exact, strict=True)]))
