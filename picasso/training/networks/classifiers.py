"""Trains the networks that classify frames: by their phone state, and by their kind of sound."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from picasso.networks.speech import KINDS, PhoneNetwork, SoundNetwork
from picasso.training.networks.architectures import FrameClassifier, export
from picasso.training.networks.optimiser import Steps, optimise, seed_torch

Augment = Callable[[NDArray], NDArray[np.float32]]  # crops (B, T, F + 2) to others

CROP = 80
# The crops of a step that are transcribed speech, sounds other than speech, and speech with no transcript.
TRANSCRIBED, NON_SPEECH, UNTRANSCRIBED = 46, 2, 14
# The share of the steps after which the network is good enough to label speech for itself.
SELF_TAUGHT_FROM = 0.5
CALLED = 0.45  # the share of crops that are heard over a call


class Labelled(NamedTuple):
    """N frames, utterance after utterance."""

    inputs: NDArray  # (N, F + 2); or (N, 2, F + 2), clean and over a call
    labels: NDArray  # (N,) where -1 is unknown

    def rows(
        self, shape: tuple[int, int], rng: np.random.Generator, chances: NDArray | None = None
    ) -> NDArray:
        """`shape` + (1,): the first frames of crops, whose middles are drawn by their `chances` (N,)."""
        shares = None if chances is None else chances / chances.sum(dtype=float)
        return rng.choice(len(self.labels), (*shape, 1), p=shares) - CROP // 2

    def crop(self, firsts: NDArray) -> NDArray[np.intp]:
        return (firsts + np.arange(CROP)) % len(self.labels)


def train_phone_network(
    speech: Labelled,
    chances: NDArray,
    sounds: Labelled,
    augment: Augment,
    *,
    states: int,
    steps: int,
    track: Steps = iter,
) -> PhoneNetwork:
    """Learn the states of `speech`, whose frames are drawn by their `chances`, and of some other `sounds`.

    Speech with no transcript, as in other languages, teaches it to hear the same sounds over a bad line
    as it hears over a clean one.
    """
    rng, known = seed_torch(0), speech.labels >= 0
    network = FrameClassifier(sounds.inputs.shape[1], states, 224, (1, 1, 2, 3))
    batches = speech.rows((steps, TRANSCRIBED), rng, chances * known)
    noises = sounds.rows((steps, NON_SPEECH), rng)
    foreign = None if known.all() else speech.rows((steps, UNTRANSCRIBED), rng, chances * ~known)

    def heard(rows: NDArray) -> NDArray:
        return speech.inputs[rows, (rng.random((len(rows), 1)) < CALLED).astype(int)]

    def loss(step: int) -> torch.Tensor:
        rows, others = speech.crop(batches[step]), sounds.crop(noises[step])
        crops = [heard(rows), sounds.inputs[others]]
        labels = np.concatenate([speech.labels[rows], sounds.labels[others]])
        if foreign is None or step < SELF_TAUGHT_FROM * steps:
            return _cross_entropy(network(torch.from_numpy(augment(np.concatenate(crops))))[0], labels)
        rows = speech.crop(foreign[step])
        with torch.no_grad():
            guesses = network.eval()(torch.from_numpy(speech.inputs[rows, 0]).float())[0].softmax(2)
        scores = network.train()(torch.from_numpy(augment(np.concatenate([*crops, heard(rows)]))))[0]
        agreement = functional.cross_entropy(scores[len(labels) :].flatten(0, 1), guesses.flatten(0, 1))
        return _cross_entropy(scores[: len(labels)], labels) + len(rows) / len(labels) * agreement

    optimise(network.body, list(network.output.parameters()), loss, steps, track)
    labels = np.concatenate(
        [each.labels[each.crop(at[:2000])].ravel() for each, at in ((speech, batches), (sounds, noises))]
    )
    counts = np.bincount(labels[labels >= 0], minlength=states) + 1
    return PhoneNetwork(
        export(network, sounds.inputs.shape[1]), np.log(counts / counts.sum()).astype(np.float32)
    )


def train_sound_network(calls: Labelled, *, steps: int, track: Steps = iter) -> SoundNetwork:
    rng, inputs = seed_torch(0), calls.inputs.shape[1]
    network, batches = FrameClassifier(inputs, len(KINDS), 96, (1, 2, 3, 5, 8)), calls.rows((steps, 40), rng)

    def loss(step: int) -> torch.Tensor:
        rows = calls.crop(batches[step])
        return _cross_entropy(network(torch.from_numpy(calls.inputs[rows]).float())[0], calls.labels[rows])

    optimise(network.body, list(network.output.parameters()), loss, steps, track)
    return SoundNetwork(export(network, inputs))


def _cross_entropy(scores: torch.Tensor, labels: NDArray) -> torch.Tensor:
    truth = torch.from_numpy(labels).long().ravel()
    return functional.cross_entropy(scores.flatten(0, 1), truth, ignore_index=-1, label_smoothing=0.05)
