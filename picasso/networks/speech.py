"""The networks that read the front end's frames: for kinds of sound, for phones and for voices."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.features import Frames, FrontEnd
from picasso.networks.graph import Graph
from picasso.shipped import MODELS

VOICE_STRIDE = 2
# The kinds of frame. A sound is anything loud but speech: a tone, music, a noise, or speech at a wrong rate.
KINDS = QUIET, SPEECH, BACKWARDS, SOUND = range(4)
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


def _log_posteriors(graph: Graph, inputs: NDArray[np.float32], classes: int) -> NDArray[np.float32]:
    scores = graph(inputs)[0]
    if scores.shape[1:] != (classes,) or len(scores) < len(inputs):
        raise SettingError(f"the network needs {classes} outputs for each frame")
    return log_softmax(scores[: len(inputs)])


@dataclass(frozen=True, eq=False)
class SoundNetwork:
    """Estimates the kind of each frame. Its graph maps a `network_input` of T frames to (T or more, 4)."""

    graph: Graph

    @classmethod
    def shipped(cls, front_end: FrontEnd) -> Self | None:
        """The one in the package, if `front_end` has the bands that it was trained on."""
        if (front_end.filters, front_end.low_hz, front_end.high_hz) != (40, 80, 3700):
            return None
        return cls(Graph((MODELS / "sounds.onnx").read_bytes()))

    def log_posteriors(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        """(T, 4)."""
        return _log_posteriors(self.graph, inputs, len(KINDS))


@dataclass(frozen=True, eq=False)
class PhoneNetwork:
    """Estimates which of the M states of the phone HMMs each frame belongs to.

    Its graph maps a `network_input` of T frames to scores (T or more, M).
    """

    graph: Graph
    log_priors: NDArray[np.float32]  # (M,)

    def __post_init__(self) -> None:
        if self.log_priors.ndim != 1:
            raise SettingError("a phone network needs one prior for each state")

    def log_posteriors(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        """(T, M)."""
        return _log_posteriors(self.graph, inputs, len(self.log_priors))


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
