"""Log densities of frames under Gaussian mixtures, in float32."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.hmm.model import Mixtures

# Frames a matrix product: its result stays in the cache, however long the utterance.
_BLOCK = 128


def checked(mixtures: Mixtures, frames: NDArray) -> NDArray[np.float32]:
    """`frames` as the kernels need them."""
    frames = np.ascontiguousarray(frames, dtype=np.float32)
    if frames.ndim != 2 or frames.shape[1] != mixtures.dimensions:
        raise SettingError(f"frames must have the shape (T, {mixtures.dimensions}), not {frames.shape}")
    if not np.isfinite(frames).all():
        raise SettingError("frames must be finite")
    return frames


def expand(frames: NDArray[np.float32]) -> NDArray[np.float32]:
    """(T, D) to (T, 2D + 1): [x, x², 1]."""
    return np.concatenate([frames, frames * frames, np.ones((len(frames), 1), np.float32)], axis=1)


def emissions(mixtures: Mixtures, frames: NDArray) -> NDArray[np.float32]:
    """(T, M): the log density of each frame (T, D) under each mixture."""
    terms = expand(checked(mixtures, frames))
    result = np.empty((len(terms), len(mixtures)), np.float32)
    for start in range(0, len(terms), _BLOCK):
        densities = (terms[start : start + _BLOCK] @ mixtures.matrix).reshape(-1, *mixtures.weights.T.shape)
        peak = densities.max(axis=1)
        densities -= peak[:, None]
        np.exp(np.maximum(densities, -80, out=densities), out=densities)
        result[start : start + _BLOCK] = peak + np.log(densities.sum(axis=1))
    return result


def emissions_along(
    mixtures: Mixtures, frames: NDArray, emitters: NDArray
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each frame under its one mixture `emitters[t]`: log densities (T,), Gaussian posteriors (T, K)."""
    frames = checked(mixtures, frames)
    if len(emitters) != len(frames) or ((emitters < 0) | (emitters >= len(mixtures))).any():
        raise SettingError("each frame needs one mixture of the model")
    return _along(mixtures.coefficients, expand(frames), emitters.astype(np.int32))


@njit(cache=True, nogil=True, fastmath=True)
def _along(coefficients: NDArray, terms: NDArray, emitters: NDArray) -> tuple[NDArray, NDArray]:
    densities = np.empty(len(terms), np.float32)
    posteriors = np.empty((len(terms), coefficients.shape[1]), np.float32)
    for t in range(len(terms)):
        rows, row = coefficients[emitters[t]], posteriors[t]
        for k in range(len(row)):
            total = np.float32(0)
            for i in range(terms.shape[1]):
                total += rows[k, i] * terms[t, i]
            row[k] = total
        peak = row.max()
        mass = np.float32(0)
        for k in range(len(row)):
            row[k] = np.exp(max(row[k] - peak, np.float32(-60)))
            mass += row[k]
        row /= mass
        densities[t] = peak + np.log(mass)
    return densities, posteriors
