"""Log densities of frames under Gaussian mixtures, in float32."""

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.hmm.gaussians import evaluate_all, evaluate_along, pad
from picasso.hmm.model import Mixtures


def emissions(mixtures: Mixtures, frames: NDArray) -> NDArray[np.float32]:
    """(T, M): the log density of each frame (T, D) under each mixture."""
    return emissions_within(mixtures, padded(mixtures, frames), np.zeros((len(mixtures), 2), np.int32))


def emissions_along(
    mixtures: Mixtures, frames: NDArray, emitters: NDArray
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each frame under its one mixture `emitters[t]`: log densities (T,), Gaussian posteriors (T, K)."""
    rows = padded(mixtures, frames)
    densities, posteriors = np.zeros(len(rows)), np.empty((len(rows), mixtures.gaussians), np.float32)
    evaluate_along(*mixtures.packed, rows, checked_emitters(mixtures, rows, emitters), densities, posteriors)
    return densities.astype(np.float32), posteriors


def emissions_within(mixtures: Mixtures, rows: NDArray, margins: NDArray) -> NDArray[np.float32]:
    """The emissions of padded frames, skipping those that a topology's `margins` rule out."""
    scores = np.empty((len(rows), len(margins)), np.float32)
    evaluate_all(*mixtures.packed, rows, mixtures.dimensions, margins, scores)
    return scores


def shaped(mixtures: Mixtures, frames: NDArray) -> NDArray[np.float32]:
    frames = np.ascontiguousarray(frames, np.float32)
    if frames.ndim != 2 or frames.shape[1] != mixtures.dimensions:
        raise SettingError(f"frames must have the shape (T, {mixtures.dimensions}), not {frames.shape}")
    return frames


def padded(mixtures: Mixtures, frames: NDArray) -> NDArray[np.float32]:
    """Frames (T, D), checked and laid out as the kernels need them."""
    rows, finite = pad(shaped(mixtures, frames))
    if not finite:
        raise SettingError("frames must be finite")
    return rows


def checked_emitters(mixtures: Mixtures, frames: NDArray, emitters: NDArray) -> NDArray[np.int32]:
    emitters = np.asarray(emitters)
    # As unsigned numbers the negative ones are huge, so one comparison finds both faults.
    if emitters.shape != (len(frames),) or np.count_nonzero(emitters.astype(np.uint64) >= len(mixtures)):
        raise SettingError("each frame needs one mixture of the model")
    return emitters.astype(np.int32)
