"""Kaldi's `FasterDecoder` on a Picasso model."""

import math
from typing import Any

import kaldi_hmm_gmm as khg
import kaldifst
import numpy as np
from numpy.typing import NDArray

from picasso.hmm import Hmm, Topology


class KaldiDecoder:
    """The acoustic model, the graph and the decoder are built once, and serve every utterance."""

    def __init__(self, model: Hmm, *, beam: float = math.inf) -> None:
        mixtures = model.mixtures
        self.model = khg.AmDiagGmm()
        for weights, means, variances in zip(
            mixtures.weights, mixtures.means, mixtures.variances, strict=True
        ):
            mixture = khg.DiagGmm(*means.shape)
            mixture.set_weights(weights)
            mixture.set_invvars_and_means(1 / variances, means)
            mixture.compute_gconsts()
            self.model.add_pdf(mixture)
        self.graph = _graph(model.topology)
        # By default 20 tokens survive any beam, which for models this small would be most of them.
        self.decoder = khg.FasterDecoder(self.graph, khg.FasterDecoderOptions(beam=beam, min_active=0))

    def decode(self, frames: NDArray) -> tuple[list[int], float]:
        """Each frame's mixture, counted from 1, and the log likelihood."""
        self.decoder.decode(khg.DecodableAmDiagGmmUnmapped(self.model, frames))
        _, labels, _, cost = kaldifst.get_linear_symbol_sequence(self.decoder.get_best_path()[1])
        return labels, -cost.value1 - cost.value2

    def density_along(self, frames: NDArray, labels: list[int]) -> float:
        """The log density of frames along a given path. This is for checks, and is never timed."""
        return sum(self.model.log_likelihood(label - 1, x) for label, x in zip(labels, frames, strict=True))


def _graph(topology: Topology) -> Any:
    graph, labels = kaldifst.StdVectorFst(), (topology.emitters + 1).tolist()
    for _ in range(len(topology)):
        graph.add_state()
    graph.start = graph.add_state()
    starts = [(graph.start, s, topology.log_initial[s]) for s in np.flatnonzero(topology.initial)]
    arcs = zip(topology.sources, topology.targets, topology.log_probabilities, strict=True)
    for source, target, log_probability in (*starts, *arcs):
        graph.add_arc(source, kaldifst.StdArc(labels[target], 0, -log_probability, target))
    for state in np.flatnonzero(topology.final):
        graph.set_final(state, 0.0)
    return kaldifst.StdConstFst(graph)
