"""Trials on random models. A size is (states, Gaussians, dimensions, frames)."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from numpy.testing import assert_allclose, assert_array_equal, assert_array_less
from numpy.typing import NDArray

from benchmarks.harness import Contender, Contest
from benchmarks.workloads import LARGE, MEDIUM, SMALL, Size, random_client, random_take, random_world
from picasso.hmm import Alignment, Stack, align, align_separately, to_hmmlearn

CLIENTS = 1000
# Kaldi takes as long for each client, so it is timed on a few. They then stay in its cache.
KALDI_CLIENTS = 20


def trial() -> Iterator[Contest]:
    """One exact trial, beside two decodes by Kaldi and by hmmlearn."""
    return (_trial(size, full=True) for size in (SMALL, MEDIUM, LARGE))


def clients() -> Iterator[Contest]:
    """One utterance against 1,000 clients of one text."""
    return map(_clients, (SMALL, MEDIUM))


def synchronous() -> Iterator[Contest]:
    """Synchronous against separate decoding."""
    return map(_synchronous, (SMALL, MEDIUM, LARGE))


def growth_with_frames() -> Iterator[Contest]:
    """Time and memory as the utterance grows."""
    for frames in (100, 400, 1600, 6400):
        yield replace(_trial(MEDIUM._replace(frames=frames)), label=f"{frames} frames", size=frames)


def growth_with_states() -> Iterator[Contest]:
    """Time and memory as the model grows."""
    for states in (4, 16, 64, 256):
        size = MEDIUM._replace(states=states, frames=1000)
        yield replace(_trial(size), label=f"{states} states", size=states)


def _trial(size: Size, *, full: bool = False) -> Contest:
    from benchmarks.kaldi import KaldiDecoder

    world = random_world(size)
    client = random_client(world)
    frames = random_take(client, size.frames)
    kaldi = KaldiDecoder(client), KaldiDecoder(world)
    contenders = [
        Contender("Picasso", partial(align, client, world, frames)),
        Contender("Kaldi", lambda: [each.decode(frames) for each in kaldi]),
    ]
    if full:
        learn = to_hmmlearn(client), to_hmmlearn(world)
        contenders.append(Contender("hmmlearn", lambda: [each.decode(frames) for each in learn]))

    def check(ours: Alignment, by_kaldi: Any, by_hmmlearn: Any = None) -> None:
        separate = align_separately(client, world, frames)
        best = separate.client.sum(), ours.world.sum()
        (_, client_best), (labels, world_best) = by_kaldi
        assert_array_equal(ours.path.states + 1, labels)
        assert_allclose((client_best, world_best), best, rtol=1e-5)
        densities = [each.density_along(frames, labels) for each in kaldi]
        assert_allclose(ours.score, densities[0] - densities[1], rtol=1e-4)
        if by_hmmlearn:
            (client_best, _), (world_best, states) = by_hmmlearn
            assert_array_equal(ours.path.states, states)
            assert_allclose((client_best, world_best), best, rtol=1e-5)

    return Contest(str(size), contenders, check)


def _clients(size: Size) -> Contest:
    from benchmarks.kaldi import KaldiDecoder

    world = random_world(size)
    models = [random_client(world, seed) for seed in range(1, CLIENTS + 1)]
    frames = random_take(models[0], size.frames)
    kaldi = [KaldiDecoder(model) for model in models[:KALDI_CLIENTS]]

    def check(ours: NDArray, theirs: Any) -> None:
        decoder = KaldiDecoder(world)
        labels, world_best = decoder.decode(frames)
        along = [each.density_along(frames, labels) - decoder.density_along(frames, labels) for each in kaldi]
        assert_allclose(ours[:KALDI_CLIENTS], along, atol=0.01)
        separate = [align_separately(model, world, frames).score for model in models[:KALDI_CLIENTS]]
        assert_allclose(separate, [best - world_best for _, best in theirs], atol=0.05)

    # Kaldi too needs the world only once for an utterance, so it is charged one decode a trial.
    contenders = [
        Contender("Picasso", partial(Stack(models).score, world, frames), work=CLIENTS),
        Contender("Kaldi", lambda: [each.decode(frames) for each in kaldi], work=KALDI_CLIENTS),
    ]
    return Contest(str(size), contenders, check)


def _synchronous(size: Size) -> Contest:
    from benchmarks.kaldi import KaldiDecoder

    world = random_world(size)
    client = random_client(world)
    trial = client, world, random_take(client, size.frames)
    kaldi = KaldiDecoder(client), KaldiDecoder(world)

    def check(joint: Alignment, on_world: Alignment, separate: Alignment, by_kaldi: Any) -> None:
        """The three answer different questions, but each must win by its own criterion."""
        assert_array_equal(on_world.world, separate.world)
        assert_allclose(
            [best for _, best in by_kaldi], [separate.client.sum(), separate.world.sum()], rtol=1e-5
        )
        assert_array_less([on_world.client.sum(), joint.client.sum()], separate.client.sum() + 1e-3)
        assert_array_less((on_world.client + on_world.world).sum(), (joint.client + joint.world).sum() + 1e-3)

    contenders = [
        Contender("a = 0.5", partial(align, *trial, weight=0.5)),
        Contender("a = 0", partial(align, *trial)),
        Contender("separate", partial(align_separately, *trial)),
        Contender("Kaldi", lambda: [each.decode(trial[2]) for each in kaldi]),
    ]
    return Contest(str(size), contenders, check)
