"""What an application waits for: the front end, and `verify` with the shipped model."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.testing import assert_allclose
from numpy.typing import NDArray

from benchmarks.commands import baseline, picasso, picasso_peak, python
from benchmarks.harness import Contender, Contest
from benchmarks.workloads import corpus_folder
from picasso import Result, Verifier
from picasso.audio import RATE, load
from picasso.corpus import read_corpus
from picasso.features import FrontEnd

CLIENT = "client-000050"
IMPORTS = "import numpy, numba, soundfile"


def cepstra() -> Iterator[Contest]:
    """Samples to cepstra, beside kaldi-native-fbank."""
    takes = [load(path).samples for path in _takes()[0]]
    return (_cepstra(samples) for samples in (takes[0], np.concatenate(takes)))


def verify() -> Iterator[Contest]:
    """A whole warm verify of one word, beside Resemblyzer's embedding of it."""
    import torch
    from resemblyzer import VoiceEncoder, preprocess_wav

    torch.set_num_threads(1)
    encoder, (own, impostors) = VoiceEncoder("cpu", verbose=False), _takes()
    tests = own[3:]
    prepared = [preprocess_wav(path) for path in tests]

    def embed(paths: list[Path]) -> NDArray:
        return np.array([encoder.embed_utterance(preprocess_wav(path)) for path in paths])

    with _enrolled() as (verifier, _):

        def verify_all(paths: list[Path], *, recent: bool = True) -> list[float | None]:
            llrs = []
            for path in paths:
                if not recent:
                    verifier._roster.forget_clients()
                llrs.append(verifier.verify(CLIENT, path).llr)
            return llrs

        def check(llrs: list[float], embeddings: list[NDArray], from_files: NDArray) -> None:
            """The two answer different questions, but each must prefer the client to other voices."""
            client = embed(own[:3]).mean(axis=0)
            assert_allclose(embeddings, from_files)
            assert np.mean(from_files @ client) > np.mean(embed(impostors) @ client)
            assert np.mean(llrs) > np.mean(verify_all(impostors))

        work = len(tests)
        peers = [
            Contender("Resemblyzer, the embedding", lambda: [*map(encoder.embed_utterance, prepared)], work),
            Contender("Resemblyzer, from the file", partial(embed, tests), work),
        ]
        for label, recent in {"a recent client": True, "any other client": False}.items():
            ours = Contender("Picasso", partial(verify_all, tests, recent=recent), work)
            yield Contest(label, [ours, *peers], check, unit="take")


def start_up() -> Iterator[Contest]:
    """The command as a new process, by the wall clock."""
    take = _takes()[0][3]
    with _enrolled() as (verifier, path):
        arguments = "verify", "--store", path, "--json", "--unguarded", CLIENT, take

        def check(_: Any, printed: str, usage: str) -> None:
            assert json.loads(printed)["llr"] == verifier.verify(CLIENT, take).llr and "verify" in usage
            log = python("-X", "importtime", "-m", "picasso", "--help").stderr
            imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
            assert "typer" in imported and not imported & {"numpy", "numba", "scipy"}

        contenders = [
            Contender(IMPORTS, partial(python, "-c", IMPORTS)),
            Contender("picasso verify", partial(picasso, *arguments)),
            Contender("picasso --help", partial(picasso, "--help")),
        ]
        peak = partial(picasso_peak, *arguments)
        yield Contest("kernels cached", contenders, check, "process", time.perf_counter, peak_bytes=peak)


def first_run() -> Iterator[Contest]:
    """The first `enroll`, which compiles its kernels, beside $BENCHMARK_BASELINE, by the wall clock."""
    takes = _takes()[0][:3]

    def enroll(interpreter: str) -> str:
        with TemporaryDirectory() as folder:
            command = [
                interpreter,
                "-P",
                "-m",
                "picasso",
                "enroll",
                "--store",
                f"{folder}/a.db",
                CLIENT,
                *takes,
            ]
            empty = os.environ | {"NUMBA_CACHE_DIR": folder}
            return subprocess.run(command, env=empty, capture_output=True, text=True, check=True).stderr

    def check(ours: str, _: str) -> None:
        assert "compiling" in ours

    interpreters = {"Picasso": sys.executable, "the baseline": baseline()}
    contenders = [Contender(name, partial(enroll, each)) for name, each in interpreters.items()]
    yield Contest(
        "no kernel cached", contenders, check, "process", time.perf_counter, rounds=2, peak_bytes=int
    )


def store() -> Iterator[Contest]:
    """A verify in a store of 100 clients and in one of 100,000, by the wall clock."""
    take = _takes()[0][3]
    with _enrolled(clients=100) as (small, _), _enrolled(clients=100_000) as (large, _):

        def check(one: Result, other: Result) -> None:
            assert one == other and one.llr is not None
            assert (len(small.clients()), len(large.clients())) == (100, 100_000)

        contenders = [
            Contender("100 clients", partial(small.verify, CLIENT, take)),
            Contender("100,000 clients", partial(large.verify, CLIENT, take)),
        ]
        yield Contest("the others are stand-ins", contenders, check, "take", time.perf_counter)


def _cepstra(samples: NDArray[np.float32]) -> Contest:
    import kaldi_native_fbank as knf

    front_end, options = FrontEnd(deltas=0, subtract_mean=False), knf.MfccOptions()
    frame, mel = options.frame_opts, options.mel_opts
    frame.samp_freq, frame.window_type = RATE, "hanning"
    frame.dither, frame.preemph_coeff, frame.remove_dc_offset = 0, 0, False
    mel.num_bins, mel.low_freq, mel.high_freq = front_end.filters, front_end.low_hz, front_end.high_hz
    options.num_ceps, options.use_energy, options.cepstral_lifter = front_end.cepstra, False, 0
    # Kaldi expects the scale of 16 bits, and its wrapper reads a list sooner than an array.
    listed, whole = (32768 * samples).tolist(), FrontEnd()

    def ours() -> NDArray:
        spectrum = np.log(front_end.mel_energies(samples) + np.float32(1e-20))
        return front_end.to_cepstra(spectrum, np.ones(len(spectrum), bool))

    def theirs() -> NDArray:
        mfcc = knf.OnlineMfcc(options)
        mfcc.accept_waveform(RATE, listed)
        mfcc.input_finished()
        return np.array([mfcc.get_frame(t) for t in range(mfcc.num_frames_ready)])

    def check(by_picasso: NDArray, by_kaldi: NDArray, _: Any) -> None:
        """The windows and the filters' sides differ slightly. The first cepstrum differs by the scale."""
        gaps = by_picasso[:, 1:] - by_kaldi[:, 1:]
        assert np.sqrt(np.mean(gaps**2)) < 0.03 * by_kaldi[:, 1:].std()

    contenders = [
        Contender("Picasso", ours),
        Contender("kaldi-native-fbank", theirs),
        Contender("Picasso's whole front end", partial(whole.analyse, samples)),
    ]
    return Contest(f"{len(samples) / RATE:.0f} s", contenders, check, unit="recording")


def _takes() -> tuple[list[Path], list[Path]]:
    """One speaker's ten takes of a word, and five other speakers' takes of it."""
    said = list(read_corpus(corpus_folder("words")).select(split="train", text="open").values())
    own = [each.path for each in said if each.speaker == said[0].speaker]
    return own, list({each.speaker: each.path for each in said}.values())[1:6]


@contextmanager
def _enrolled(*, clients: int = 1) -> Iterator[tuple[Verifier, Path]]:
    """A store with one real client. The others' voiceprints are a few bytes: real ones would fill 3 GB."""
    with (
        TemporaryDirectory() as folder,
        Verifier.open(path := Path(folder) / "clients.db", guarded=False) as verifier,
    ):
        verifier.enroll(CLIENT, _takes()[0][:3])
        stand_in = replace(verifier.store.get(CLIENT), voiceprint=b"stand-in", enrolled=b"stand-in")
        with verifier.store.transaction("write") as tables:
            for name in sorted({f"client-{number:06}" for number in range(clients)} - {CLIENT})[
                : clients - 1
            ]:
                tables.clients.put(replace(stand_in, name=name))
        yield verifier, path
