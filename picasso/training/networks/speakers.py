"""Trains the two voice networks: one tells the training speakers apart, and a pupil imitates a teacher."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from picasso.networks.projection import group_means
from picasso.networks.speech import VOICE_STRIDE, VoiceNetwork
from picasso.training.networks.architectures import VoiceEncoder, export
from picasso.training.networks.classifiers import Augment
from picasso.training.networks.crops import Crops
from picasso.training.networks.distillation import Lessons
from picasso.training.networks.optimiser import Steps, optimise, seed_torch

BATCH_FRAMES = 8000
CALLED = 0.4  # the share of crops that are heard over a call
# Additive-margin softmax: the scale of the cosines, and the margin that the right speaker must win by.
_SCALE, _MARGIN = 24.0, 0.2
# The weight of telling the speaker from single frames as well.
_BY_FRAME = 0.3
# The weight of a pupil's frames beside its vector, at the first step and at the last.
_FRAME_WEIGHTS = (2.0, 0.3)
_SIZE, _WIDTH, _PUPIL_WIDTH = 128, 192, 224


def train_speaker_network(
    crops: Crops, lessons: Lessons | None, augment: Augment, *, steps: int, track: Steps = iter
) -> VoiceNetwork:
    """With `lessons`, each voice starts where the teacher hears it. Thousands are slow to find a place."""
    rng, inputs = seed_torch(0), crops.examples.inputs.shape[2]
    if lessons:
        start = torch.from_numpy(group_means(lessons.vectors[:, -_SIZE:], crops.voices))
    else:
        start = torch.randn(int(crops.voices.max()) + 1, _SIZE)
    centres, size = nn.Parameter(0.6 * functional.normalize(start)), start.shape[1]
    network = VoiceEncoder(inputs, size, width=_WIDTH, dilations=(1, 2))
    frame_head = nn.Sequential(nn.Linear(_WIDTH, size), nn.BatchNorm1d(size))
    batches = crops.batches(steps, BATCH_FRAMES, rng)

    def loss(step: int) -> torch.Tensor:
        chosen = batches[step]
        heard = augment(crops.inputs(chosen, rng.random(len(chosen)) < CALLED))
        vectors, descriptions = network(torch.from_numpy(heard))
        truth, rows = torch.from_numpy(crops.voices[chosen]).long(), torch.arange(len(chosen))
        frames = frame_head(descriptions[rows, torch.randint(descriptions.shape[1], rows.shape)])
        logits = _SCALE * functional.normalize(torch.cat([vectors, frames])) @ functional.normalize(centres).T
        logits[rows, truth] -= _SCALE * _MARGIN * min(1, 3 * step / steps)
        whole, by_frame = functional.cross_entropy(logits, truth.repeat(2), reduction="none").view(2, -1)
        return (whole + _BY_FRAME * by_frame).mean()

    optimise(nn.ModuleList([network, frame_head]), [centres], loss, steps, track)
    return VoiceNetwork(export(network, inputs))


def train_pupil(
    crops: Crops, lessons: Lessons, augment: Augment, *, steps: int, track: Steps = iter
) -> VoiceNetwork:
    """It is told no speaker's name, so it cannot learn to know them by their microphones."""
    rng, inputs = seed_torch(1), crops.examples.inputs.shape[2]
    network = VoiceEncoder(
        inputs, lessons.vectors.shape[1], width=_PUPIL_WIDTH, dilations=(1, 1), centred=True
    )
    frame_head = nn.Linear(2 * _PUPIL_WIDTH, lessons.frames.shape[1])
    batches = crops.batches(steps, BATCH_FRAMES, rng)
    firsts = np.append(0, np.cumsum(crops.lengths // VOICE_STRIDE))

    def miss(ours: torch.Tensor, theirs: np.ndarray) -> torch.Tensor:
        return 1 - functional.cosine_similarity(ours, torch.from_numpy(theirs).float(), dim=-1).mean()

    def loss(step: int) -> torch.Tensor:
        chosen = batches[step]
        heard = augment(crops.inputs(chosen, rng.random(len(chosen)) < CALLED))
        hidden = network.describe(torch.from_numpy(heard))[1]
        rows = lessons.frames[firsts[chosen, None] + np.arange(hidden.shape[1])]
        weight = float(np.interp(step, (0, steps), _FRAME_WEIGHTS))
        return miss(network.pool(hidden), lessons.vectors[chosen]) + weight * miss(frame_head(hidden), rows)

    optimise(nn.ModuleList([network, frame_head]), [], loss, steps, track)
    return VoiceNetwork(export(network, inputs))
