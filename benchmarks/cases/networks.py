"""A verification with an outside network, beside that network alone."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from benchmarks.harness import Contender, Contest, Unavailable
from benchmarks.workloads import corpus_folder
from picasso import Verifier
from picasso.corpus import read_corpus
from picasso.networks.projection import unit_length
from picasso.shipped import TAKES


def strong() -> Iterator[Contest]:
    """A whole verify with the model in $BENCHMARK_WORLD, beside sherpa-onnx on $BENCHMARK_NETWORK."""
    world, network = (os.environ.get(f"BENCHMARK_{name}") for name in ("WORLD", "NETWORK"))
    if not (world and network):
        raise Unavailable("set $BENCHMARK_WORLD to a strong model, and $BENCHMARK_NETWORK to its ONNX file")
    import sherpa_onnx

    peer = sherpa_onnx.SpeakerEmbeddingExtractor(sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=network))

    def embed(paths: list[Path]) -> np.ndarray:
        vectors = []
        for path in paths:
            stream, (samples, rate) = peer.create_stream(), soundfile.read(path, dtype="float32")
            stream.accept_waveform(rate, samples)
            stream.input_finished()
            vectors.append(peer.compute(stream))
        return unit_length(np.array(vectors))

    def verify(verifier: Verifier, paths: list[Path]) -> list[float]:
        return [verifier.verify("client", path).llr for path in paths]

    for label, (own, others) in _voices().items():
        with (
            TemporaryDirectory() as folder,
            Verifier.open(f"{folder}/clients.db", world=world, guarded=False) as verifier,
        ):
            verifier.enroll("client", own[:3])
            tests, client = own[3:] + others, embed(own[:3]).mean(axis=0)

            def check(llrs: list[float], vectors: np.ndarray, client=client, strangers=len(others)) -> None:  # noqa: B008
                """The two answer different questions, but each must prefer the client to other voices."""
                for scores in (llrs, vectors @ client):
                    assert np.mean(scores[:-strangers]) > np.mean(scores[-strangers:])

            contenders = [
                Contender("Picasso", partial(verify, verifier, tests), len(tests)),
                Contender("sherpa-onnx", partial(embed, tests), len(tests)),
            ]
            yield Contest(label, contenders, check, unit="file")


def _voices() -> dict[str, tuple[list[Path], list[Path]]]:
    """One speaker's takes of a phrase, and other speakers' takes of it."""
    said = list(read_corpus(corpus_folder("words")).select(split="train", text="open").values())
    own = [each.path for each in said if each.speaker == said[0].speaker]
    return {
        "one word in a file of 2 s": (
            own[:6],
            list({each.speaker: each.path for each in said}.values())[1:4],
        ),
        "three synthetic words, closely cut": (
            sorted(TAKES.glob("client-?.flac")),
            sorted(TAKES.glob("impostor-?.flac")),
        ),
    }
