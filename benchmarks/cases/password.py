"""The decode and the Gaussian scoring that a verification runs, on real passwords with the shipped model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.testing import assert_allclose
from numpy.typing import NDArray

from benchmarks.harness import Contender, Contest
from benchmarks.workloads import corpus_folder
from picasso.audio import Recording
from picasso.client import enrol
from picasso.corpus import read_corpus
from picasso.engine.voiceprint import PASSWORD, Voiceprint
from picasso.formats.files import load_world, write_voiceprint
from picasso.world import Take, infer_phrase


def password() -> Iterator[Contest]:
    """A verification's own decode and scoring of real passwords, beside Kaldi."""
    return (_password(words) for words in (["open"], ["open", "signal", "project"]))


def _password(words: list[str]) -> Contest:
    from benchmarks.kaldi import KaldiDecoder

    model, corpus = load_world(), read_corpus(corpus_folder("words")).select(speaker="wrd01")
    extractor, transcriber = model.extractor, model.calibration.transcriber
    said = zip(*(corpus.select(text=word).values() for word in words), strict=False)
    takes = [Take.of(extractor, Recording(np.concatenate([u.load().samples for u in each]))) for each in said]
    client, tests = (
        enrol(extractor, infer_phrase(extractor, takes[:3], transcriber=transcriber), takes[:3]),
        takes[3:],
    )
    scorer, world = model.scorer(client), client.phrase.hmm(extractor)
    kaldi = [
        KaldiDecoder(hmm) for hmm in (world, *(each.hmm(world) for each in (client.client, *client.cohort)))
    ]

    def follow(take: Take) -> tuple[NDArray, NDArray]:
        take.latest_path = None
        path = client.phrase.decode(take)
        return client.phrase.mixtures_on(path), scorer.stack.follow(take.frames.cepstra, path).sum(axis=1)

    def check(
        ours: list[tuple[NDArray, NDArray]], from_frames: list[tuple[NDArray, NDArray]], theirs: Any
    ) -> None:
        """Along our path the ratios are Kaldi's, and no path beats the one that Kaldi finds for a model."""
        for take, (mixtures, sums), again, decodes in zip(tests, ours, from_frames, theirs, strict=True):
            along = np.array(
                [each.density_along(take.frames.cepstra, (mixtures + 1).tolist()) for each in kaldi]
            )
            assert_allclose(sums - sums[0], along - along[0], atol=0.1)
            assert_allclose(again[1], sums)
            assert (sums <= np.array([best for _, best in decodes]) + 0.1).all()

    contenders = [
        Contender("Picasso", lambda: [*map(follow, tests)], len(tests)),
        Contender(
            "Picasso, with the phone network",
            lambda: [follow(Take(extractor, t.frames)) for t in tests],
            len(tests),
        ),
        Contender("Kaldi", lambda: [[k.decode(t.frames.cepstra) for k in kaldi] for t in tests], len(tests)),
    ]
    frames = round(float(np.mean([len(take.frames) for take in tests])))
    size = len(write_voiceprint(Voiceprint({PASSWORD: client})))
    label = f"{' '.join(words)}: {len(world.topology)} states, {frames} frames, {size / 1000:.0f} kB"
    return Contest(label, contenders, check)
