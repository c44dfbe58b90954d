"""Lays remembered tracks along a sound's movements, by counting the bits in which they differ."""

import numpy as np
from numpy.typing import NDArray

from picasso.audio.fingerprints.movements import WORD_FRAMES
from picasso.audio.fingerprints.phase_search import count_bits
from picasso.numerics.kernel import kernel


@kernel
def nearest(words: NDArray, starts: NDArray, lengths: NDArray, placements: NDArray) -> NDArray:
    """For each run of `words`, the fewest bits in which it differs from a column of `placements`."""
    fewest, counts = np.empty(len(starts), np.int64), np.empty(placements.shape[1], np.int64)
    for run in range(len(starts)):
        counts[:] = 0
        for row in range(0, lengths[run] - 1, 2):
            a, b = words[starts[run] + row], words[starts[run] + row + 1]
            for at in range(len(counts)):
                counts[at] += count_bits(a ^ placements[row, at]) + count_bits(b ^ placements[row + 1, at])
        least = np.int32(32 * lengths[run])
        for at in range(len(counts)):
            least = min(least, np.int32(counts[at]))
        fewest[run] = least
    return fewest


@kernel
def align(track: NDArray, words: NDArray, audible: NDArray, _BIAS, _SLIP, _SKID, _JUMP) -> tuple[int, int, NDArray]:
    """The best local alignment: its score, its warp, and each word's frame, or -1 where it has none.

    A word scores its agreeing bits less its differing ones and a toll. The next word lies 40 ms on. It may
    slip by a frame or two, which follows any tempo, or jump anywhere, which follows a cut.
    """
    warps, frames = words.shape
    edge = WORD_FRAMES + 2
    table = np.zeros((len(track) + 1, edge + frames), np.int32)
    tops, ends = np.zeros(len(track) + 1, np.int32), np.zeros(len(track) + 1, np.int64)
    worth, path = np.empty(frames, np.int32), np.full(len(track), -1)
    best, best_warp = 0, 0
    for warp in range(warps):
        heard, mask = words[warp], audible[warp]
        for frame in range(frames):
            worth[frame] = (count_bits(mask[frame]) * (64 - _BIAS) + 32) >> 6
        for index in range(len(track)):
            word, before, row = track[index], table[index], table[index + 1, edge:]
            anew, top = max(np.int32(0), np.int32(tops[index] - _JUMP)), np.int32(0)
            if word:
                for frame in range(frames):
                    row[frame] = worth[frame] - 2 * count_bits((word ^ heard[frame]) & mask[frame])
            else:
                row[:] = 0
            for frame in range(frames):
                slip = np.int32(max(before[frame + 1], before[frame + 3]) - _SLIP)
                skid = np.int32(max(before[frame], before[frame + 4]) - _SKID)
                value = np.int32(row[frame] + max(max(before[frame + 2], anew), max(slip, skid)))
                row[frame] = value
                top = max(top, value)
            tops[index + 1], ends[index + 1] = (top, index + 1) if top > tops[index] else (tops[index], ends[index])
        if tops[-1] > best:
            best, best_warp = tops[-1], warp
            _trace(table, tops, ends, path, _SLIP, _SKID, _JUMP)
    return best, best_warp, path


@kernel
def _trace(table: NDArray, tops: NDArray, ends: NDArray, path: NDArray, _SLIP, _SKID, _JUMP) -> None:
    """Follow the best path back. `tops` are the best scores up to each row, and `ends` their rows."""
    edge = WORD_FRAMES + 2
    path[:] = -1
    row, column = ends[-1], -1
    while row > 0:
        if column < 0:
            column = edge
            while table[row, column] != tops[row]:
                column += 1
        path[row - 1] = column - edge
        row -= 1
        came, origin = max(0, tops[row] - _JUMP), -1
        for step in range(-2, 3):
            at = column - WORD_FRAMES + step
            value = table[row, at] - (0, _SLIP, _SKID)[abs(step)]
            if value > came:
                came, origin = value, at
        if came == 0:
            return
        row, column = row if origin >= 0 else ends[row], origin
