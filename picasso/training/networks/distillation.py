"""What an outside speaker network hears in each crop: its vector, and its last layer of frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.audio import RATE, simulate
from picasso.batch.cache import Cache, digest, identity
from picasso.corpus import Utterance
from picasso.errors import SettingError
from picasso.features.spectra import HOP, WINDOW
from picasso.networks.embedder import Embedder
from picasso.networks.graph import Graph
from picasso.networks.projection import Projection, unit_length
from picasso.networks.speech import VOICE_STRIDE
from picasso.parallel import Workers, batches
from picasso.training.networks.examples import Examples, Talker

# The principal directions of the teacher's vectors, and of its frames, that are imitated. Directions that
# tell the training speakers apart would be those of their microphones.
VECTOR_SIZE, FRAME_SIZE = 192, 160
# The passages in which the directions of the frames are found, and those of one task.
_SAMPLE, _TASK = 400, 1500
# 3D-Speaker's networks clip their ReLUs at 20.
_RECTIFIERS = ("Relu", "Clip")


@dataclass(frozen=True, eq=False)
class Lessons:
    vectors: NDArray[np.float32]  # (C, E) for each crop, of unit length, with the largest direction last
    frames: NDArray[np.float16]  # (R, H) a row for each `VOICE_STRIDE` frames, crop after crop


class _Passage(NamedTuple):
    utterance: Utterance
    speed: float
    times: NDArray[np.float32]  # of its voiced frames
    crops: NDArray[np.int32]  # (C, 2) the first of those frames, and the length


def teach(
    examples: Examples, voices: Sequence[Talker], teacher: Embedder, *, workers: Workers, cache: Cache
) -> Lessons:
    """The teacher hears each crop clean, so that its pupil learns to hear through the line."""
    starts = examples.starts
    firsts = np.searchsorted(examples.crops[:, 0], np.arange(len(examples.passages) + 1))
    passages = [
        _Passage(
            voices[voice].utterances[place],
            voices[voice].speed,
            examples.times[starts[n] : starts[n + 1]][examples.voiced[starts[n] : starts[n + 1]]],
            examples.crops[firsts[n] : firsts[n + 1], 1:],
        )
        for n, (voice, place, _) in enumerate(examples.passages)
    ]
    opened = _opened(teacher)
    sample = np.concatenate([rows for _, rows in _hear(opened, passages[:: 1 + len(passages) // _SAMPLE])])
    space = Projection.principal(sample, FRAME_SIZE, shrinkage=1.0)
    tasks = [passages[part] for part in batches(len(passages), _TASK)]
    results = workers.tracked(_fetch, (opened, space, cache), tasks, "the teacher")
    vectors, frames = map(np.concatenate, zip(*results, strict=True))
    return Lessons(unit_length(Projection.principal(vectors, VECTOR_SIZE, shrinkage=2.0)(vectors)), frames)


def _opened(teacher: Embedder) -> Embedder:
    """The teacher, with its last rectified layer that has a time axis as its first output."""
    import onnx

    model = onnx.load_from_string(teacher.graph.onnx)
    vector = model.graph.output[-1].name
    layers = [node.output[0] for node in model.graph.node if node.op_type in _RECTIFIERS]

    def giving(*names: str) -> Graph:
        del model.graph.output[:]
        model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
        return Graph(model.SerializeToString())

    bank, every = teacher.filterbank, giving(*layers, vector)
    short, long = (every(bank.input(bank(np.zeros(n * RATE, np.float32), RATE), RATE)) for n in (1, 2))
    timed = [name for name, a, b in zip(layers, short, long, strict=False) if a.shape[-1] < b.shape[-1]]
    if not timed:
        raise SettingError(
            "the teacher has no ReLU layer whose last axis is time; give a TDNN, an ECAPA or a ResNet",
            settings=["teacher"],
        )
    return replace(teacher, graph=giving(timed[-1], vector))


def _fetch(
    shared: tuple[Embedder, Projection, Cache], passages: Sequence[_Passage]
) -> tuple[NDArray, NDArray]:
    teacher, space, cache = shared
    key = digest(teacher, space, [(identity(each.utterance), *each[1:]) for each in passages])
    return cache.fetch(
        "teacher", key, tuple[np.ndarray, np.ndarray], partial(_lessons, teacher, space, passages)
    )


def _lessons(teacher: Embedder, space: Projection, passages: Sequence[_Passage]) -> tuple[NDArray, NDArray]:
    heard = [(vector, space(rows).astype(np.float16)) for vector, rows in _hear(teacher, passages)]
    return unit_length(np.array([vector for vector, _ in heard])), np.concatenate([rows for _, rows in heard])


def _hear(teacher: Embedder, passages: Sequence[_Passage]) -> Iterator[tuple[NDArray, NDArray]]:
    """Each crop's vector, and its rows."""
    for utterance, speed, times, crops in passages:
        rows = np.rint((times / speed * RATE - WINDOW // 2) / HOP).astype(int)
        samples = simulate.change_speed(utterance.load().samples, speed)[
            rows[0] * HOP : rows[-1] * HOP + WINDOW
        ]
        bands = teacher.filterbank(samples, RATE).take(rows - rows[0], axis=0, mode="clip")
        for first, length in crops:
            layer, vector = teacher.graph(
                teacher.filterbank.input(bands.take(first + np.arange(length), 0, mode="wrap"), RATE)
            )
            steps = np.arange(0, length, VOICE_STRIDE) * layer.shape[-1] // length
            yield vector[0], np.ascontiguousarray(layer.reshape(-1, layer.shape[-1]).T[steps])
