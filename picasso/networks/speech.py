"""The networks that read the front end's frames: one for phones, and any number for voices."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.features import Frames
from picasso.networks.graph import Graph

VOICE_STRIDE = 2
# Log energies are shifted and scaled by these, to about unit size.
INPUT_SHIFT, INPUT_SCALE = 7, 3


class Embedding(NamedTuple):
    """What a network hears of a voice."""

    vector: NDArray[np.float32]  # (E,)
    frames: NDArray[np.float32] | None = None  # (N, H) at even steps, if it describes each moment too


def network_input(frames: Frames) -> NDArray[np.float32]:
    """(T, F + 2): the spectrum and `pitch_input`, each of about unit size."""
    return np.concatenate([(frames.spectrum + INPUT_SHIFT) / INPUT_SCALE, pitch_input(frames.pitch)], axis=1)


def pitch_input(pitch: NDArray[np.float32]) -> NDArray[np.float32]:
    """(T, 2): the pitch where it is voiced, and the voicing."""
    inputs = 3 * pitch
    inputs[:, 0] *= np.minimum(np.maximum(2.5 * pitch[:, 1] - 1, 0), 1)
    inputs[:, 1] -= 1.5
    return inputs


def log_softmax(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(np.maximum(shifted, -40)).sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class PhoneNetwork:
    """Estimates which of the M states of the phone HMMs each frame belongs to.

    Its graph maps a `network_input` of T frames to scores (T or more, M).
    """

    graph: Graph
    log_priors: NDArray[np.float32]  # (M,)

    def log_posteriors(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        """(T, M)."""
        scores = self.graph(inputs)[0]
        if scores.shape[1:] != self.log_priors.shape or scores.ndim != 2 or len(scores) < len(inputs):
            raise SettingError("a phone network needs an output for each state in each frame")
        return log_softmax(scores[: len(inputs)])


@dataclass(frozen=True, eq=False)
class VoiceNetwork:
    """Sums up a voice, whatever it says.

    Its graph maps a `network_input` of T frames to a vector (E,) and to rows (⌈T / VOICE_STRIDE⌉, H).
    """

    graph: Graph

    def embed(self, inputs: NDArray[np.float32]) -> Embedding:
        outputs = self.graph(inputs)
        if [each.ndim for each in outputs] != [1, 2] or len(outputs[1]) != -(-len(inputs) // VOICE_STRIDE):
            raise SettingError(f"a voice network needs a vector, and a row for each {VOICE_STRIDE} frames")
        return Embedding(*outputs)
