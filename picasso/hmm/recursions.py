"""The kernels that walk a topology. Arcs are sorted by target, and sums of logs are float64.

Indices that come from arrays are cast to unsigned, which spares numba's test for a negative one.
"""

import math

import numpy as np
from numpy.typing import NDArray

from picasso.numerics.kernel import inlined, kernel

# More frames than any utterance has.
_NEVER = 2**30
# A term this far below the greatest adds less than the rounding of the float32 scores.
_NEGLIGIBLE = -20.0
# A state that is less likely than this at some frame passes nothing back and gathers nothing.
_MIN_POSTERIOR = 1e-9


@kernel
def find_margins(
    emitters: NDArray,
    log_initial: NDArray,
    final: NDArray,
    sources: NDArray,
    targets: NDArray,
    margins: NDArray,
) -> None:
    """Fill `margins` (M, 2) with the fewest frames that any path has before and after each mixture."""
    steps = np.empty((len(emitters), 2), np.int32)
    for s in range(len(emitters)):
        steps[s, 0] = 0 if log_initial[s] > -np.inf else _NEVER
        steps[s, 1] = 0 if final[s] else _NEVER
    changed = True
    while changed:
        changed = False
        for arc in range(len(sources)):
            if steps[targets[arc], 0] > steps[sources[arc], 0] + 1:
                steps[targets[arc], 0], changed = steps[sources[arc], 0] + 1, True
        for arc in range(len(sources) - 1, -1, -1):
            if steps[sources[arc], 1] > steps[targets[arc], 1] + 1:
                steps[sources[arc], 1], changed = steps[targets[arc], 1] + 1, True
    for end in range(2):
        for m in range(len(margins)):
            margins[m, end] = _NEVER
        for s in range(len(emitters)):
            if steps[s, end] < margins[emitters[s], end]:
                margins[emitters[s], end] = steps[s, end]


@kernel
def best_path(
    scores: NDArray,
    emitters: NDArray,
    final: NDArray,
    first_arcs: NDArray,
    sources: NDArray,
    log_moves: NDArray,
    track: NDArray,
) -> float:
    """Fill `track` (2, T) with each frame's state, and the place in `log_moves` of the move into it.

    Returns the log likelihood: −inf if there is no path.
    """
    frames, count = len(scores), len(emitters)
    if frames == 0:
        return -np.inf
    totals = np.empty((frames, count), np.float64)
    for s in range(count):
        totals[0, s] = log_moves[len(sources) + s] + scores[0, emitters[s]]
    for t in range(frames - 1):
        arc = np.uintp(0)
        for s in range(count):
            best = -np.inf
            while arc < first_arcs[s + 1]:
                value = totals[t, np.uintp(sources[arc])] + log_moves[arc]
                best = value if value > best else best
                arc += np.uintp(1)
            totals[t + 1, s] = best + scores[t + 1, np.uintp(emitters[s])]
    result, state = -np.inf, 0
    for s in range(count):
        if final[s] and totals[-1, s] > result:
            result, state = totals[-1, s], s
    if result == -np.inf:
        return result
    # Finding the winning arc again, for one state a frame, costs less than noting it for all.
    for t in range(frames - 1, 0, -1):
        best, winner = -np.inf, first_arcs[state]
        for rival in range(first_arcs[state], first_arcs[state + 1]):
            value = totals[t - 1, sources[rival]] + log_moves[rival]
            if value > best:
                best, winner = value, rival
        track[0, t], track[1, t] = state, winner
        state = sources[winner]
    track[0, 0], track[1, 0] = state, len(sources) + state
    return result


@kernel
def best_within(
    scores: NDArray,
    emitters: NDArray,
    final: NDArray,
    first_arcs: NDArray,
    sources: NDArray,
    log_moves: NDArray,
    bands: NDArray,
) -> float:
    """The log likelihood of the best path that keeps to each frame's band of states, `bands` (T, 2).

    It keeps no path, so its memory does not grow with the frames.
    """
    totals = np.empty((2, len(emitters)))
    totals[:] = -np.inf
    for t in range(len(scores)):
        now, before = totals[t % 2], totals[1 - t % 2]
        for s in range(bands[t, 0], bands[t, 1]):
            best = -np.inf if t else log_moves[len(sources) + s]
            for arc in range(first_arcs[s], first_arcs[s + 1]):
                value = before[np.uintp(sources[arc])] + log_moves[arc]
                best = value if value > best else best
            now[s] = best + scores[t, np.uintp(emitters[s])]
        if t:
            before[bands[t - 1, 0] : bands[t - 1, 1]] = -np.inf
    result = -np.inf
    for s in range(len(emitters)):
        if final[s] and totals[1 - len(scores) % 2, s] > result:
            result = totals[1 - len(scores) % 2, s]
    return result


@kernel
def all_paths(
    scores: NDArray,
    emitters: NDArray,
    final: NDArray,
    first_arcs: NDArray,
    sources: NDArray,
    log_moves: NDArray,
    occupied: NDArray,
    counts: NDArray,
) -> float:
    """Add the posteriors of mixtures to `occupied` (M, T) and of arcs to `counts` (A,).

    Returns the log likelihood over all paths: −inf if there is none.
    """
    frames, count = len(scores), len(emitters)
    if frames == 0:
        return -np.inf
    alpha = np.empty((frames, count), np.float64)
    for s in range(count):
        alpha[0, s] = log_moves[len(sources) + s] + scores[0, emitters[s]]
    for t in range(frames - 1):
        for s in range(count):
            peak, mass = _inflow(alpha, t, first_arcs[s], first_arcs[s + 1], sources, log_moves)
            alpha[t + 1, s] = peak + (math.log(mass) if mass > 1 else 0) + scores[t + 1, emitters[s]]

    top, total = -np.inf, 0.0
    for s in range(count):
        if final[s] and alpha[-1, s] > top:
            top = alpha[-1, s]
    if top == -np.inf:
        return top
    gamma = np.empty((2, count), np.float64)  # the posteriors of states at even and at odd frames
    for s in range(count):
        gamma[(frames - 1) % 2, s] = math.exp(alpha[-1, s] - top) if final[s] else 0
        total += gamma[(frames - 1) % 2, s]
    # Going back, a state shares its posterior among its arcs as they shared in its α. No β is needed,
    # and the many states that the utterance cannot have been in cost nothing.
    for t in range(frames - 1, -1, -1):
        for s in range(count):
            gamma[1 - t % 2, s] = 0
        for s in range(count):
            if gamma[t % 2, s] > _MIN_POSTERIOR:
                occupied[emitters[s], t] += gamma[t % 2, s] / total
                if t:
                    peak, mass = _inflow(alpha, t - 1, first_arcs[s], first_arcs[s + 1], sources, log_moves)
                    for arc in range(first_arcs[s], first_arcs[s + 1]):
                        share = math.exp(alpha[t - 1, sources[arc]] + log_moves[arc] - peak) / mass
                        gamma[1 - t % 2, sources[arc]] += gamma[t % 2, s] * share
                        counts[arc] += gamma[t % 2, s] * share / total
    return top + math.log(total)


@inlined
def _inflow(
    alpha: NDArray, t: int, first: int, last: int, sources: NDArray, log_moves: NDArray
) -> tuple[float, float]:
    """What some arcs carry from frame t: the greatest log term, and the sum of all over that term."""
    peak, mass = -np.inf, 0.0
    for arc in range(first, last):
        value = alpha[t, np.uintp(sources[arc])] + log_moves[arc]
        if value > peak:
            mass = 1 + (mass * math.exp(peak - value) if peak - value > _NEGLIGIBLE else 0)
            peak = value
        elif value - peak > _NEGLIGIBLE:
            mass += math.exp(value - peak)
    return peak, mass
