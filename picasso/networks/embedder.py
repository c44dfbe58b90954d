"""Outside speaker networks, which hear samples and have a front end of their own."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from picasso.audio.recording import RATE, WIDE_RATE, Samples
from picasso.errors import FormatError, SettingError
from picasso.networks.filterbank import Filterbank
from picasso.networks.graph import Graph
from picasso.networks.speech import Embedding

MAX_NETWORK_BYTES = 200_000_000


@dataclass(frozen=True, eq=False)
class Embedder:
    """Kaldi's filterbanks (1, T, bands) in, and a vector (1, E) out."""

    graph: Graph
    rate: int = WIDE_RATE  # the highest that it is given
    filterbank: Filterbank = field(default_factory=Filterbank)

    def __post_init__(self) -> None:
        if self.rate not in (RATE, self.filterbank.rate):
            raise SettingError(f"an embedder's rate is {self.rate}; give {RATE} or {self.filterbank.rate}")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """An ONNX file, with the front end that its metadata asks for."""
        try:
            if Path(path).stat().st_size > MAX_NETWORK_BYTES:
                raise SettingError(f"it is over {MAX_NETWORK_BYTES:,} bytes")
            graph = Graph(Path(path).read_bytes())
            filterbank = Filterbank.of(graph.metadata, graph.input_shape)
            embedder = cls(graph, filterbank.rate, filterbank)
            embedder.embed(np.zeros(RATE, np.float32), RATE)
        except OSError as error:
            raise FormatError(f"{path}: cannot be read: {error.strerror}; check the path") from error
        except SettingError as error:
            raise FormatError(
                f"{path}: is no ONNX network that Picasso can feed: {error}; "
                "give a speaker network of WeSpeaker or 3D-Speaker"
            ) from error
        return embedder

    def embed(self, samples: Samples, rate: int) -> Embedding:
        vector = self.graph(self.filterbank.input(self.filterbank(samples, rate), rate))[-1]
        if vector.ndim != 2 or len(vector) != 1:
            raise SettingError("its last output is not one vector for each recording")
        return Embedding(vector[0])
