"""Lays remembered tracks along a sound's movements, by counting the bits in which they differ."""

import numpy as np
from numpy.typing import NDArray

from picasso.audio.fingerprints.movements import WORD_FRAMES
from picasso.audio.fingerprints.phase_search import count_bits
from picasso.numerics.kernel import inlined, kernel

# In bits: what each word pays, and what a path pays to slip by one frame, by two, and to jump anywhere.
TOLL, _SLIP, _SKID, _JUMP = 11, 4, 12, 48
# Columns before a table's first frame, from which a word may come.
_EDGE = WORD_FRAMES + 2


@kernel
def nearest(words: NDArray, starts: NDArray, lengths: NDArray, placements: NDArray) -> NDArray:
    """For each run of `words`, the most bits by which it is nearer than chance to a column of `placements`.

    The lengths are even, and at most the number of rows.
    """
    most, counts = np.empty(len(starts), np.int64), np.empty(placements.shape[1], np.int64)
    for run in range(len(starts)):
        counts[:] = 0
        for row in range(0, lengths[run], 2):
            a, b = words[starts[run] + row], words[starts[run] + row + 1]
            first, second = placements[row], placements[row + 1]
            for at in range(len(counts)):
                counts[at] += count_bits(a ^ first[at]) + count_bits(b ^ second[at])
        least = chance = 32 * lengths[run]
        for at in range(len(counts)):
            least = min(least, counts[at])
        most[run] = chance - least
    return most


@kernel
def best_scores(words: NDArray, starts: NDArray, ends: NDArray, heard: NDArray) -> NDArray:
    """(tracks, warps): the score of the best path of each run of `words`, as `best_path` defines it."""
    scores = np.zeros((len(starts), len(heard)), np.int64)
    rows = np.zeros((2, _EDGE + heard.shape[1]), np.int32)
    for track in range(len(starts)):
        for warp in range(len(heard)):
            rows[:] = 0
            for at in range(starts[track], ends[track]):
                top = _extend(rows[at % 2], rows[1 - at % 2], scores[track, warp], words[at], heard[warp])
                scores[track, warp] = max(scores[track, warp], top)
    return scores


@kernel
def best_path(words: NDArray, heard: NDArray) -> tuple[int, NDArray]:
    """The best local alignment of a track with the words of one warp: its score, and each word's frame or -1.

    A word scores its agreeing bits less its differing ones and a toll, and silence scores nothing. The next
    word lies 8 frames on. A slip follows a change of tempo, and a jump follows a cut.
    """
    table = np.zeros((len(words) + 1, _EDGE + len(heard)), np.int32)
    tops, path = np.zeros(len(words) + 1, np.int64), np.full(len(words), -1)
    for row in range(len(words)):
        tops[row + 1] = max(tops[row], _extend(table[row], table[row + 1], tops[row], words[row], heard))
    column = -1  # at which the path leaves the row, or -1 if it jumps there
    for row in range(len(words), 0, -1):
        if column < 0 and tops[row] > tops[row - 1]:
            column = _EDGE
            while table[row, column] != tops[row]:
                column += 1
        if column >= 0:
            path[row - 1] = column - _EDGE
            column = _origin(table[row - 1], column, max(0, tops[row - 1] - _JUMP))
            if column < 0 and tops[row - 1] <= _JUMP:
                break
    return tops[-1], path


@inlined
def _origin(before: NDArray, column: int, anew: int) -> int:
    """The column of the row before from which a path came, or -1 if it did better to start anew."""
    best, origin = anew, -1
    for step in range(-2, 3):
        value = before[column - WORD_FRAMES + step] - (_SKID, _SLIP, 0, _SLIP, _SKID)[step + 2]
        if value > best:
            best, origin = value, column - WORD_FRAMES + step
    return origin


@inlined
def _extend(before: NDArray, after: NDArray, best: int, word: np.uint64, heard: NDArray) -> int:
    """Fill `after` with the best scores of paths that end with `word` at each frame. Returns the highest."""
    row, anew, top = after[_EDGE:], np.int32(max(0, best - _JUMP)), np.int32(0)
    for frame in range(len(heard)):
        gain = 64 - TOLL - 2 * count_bits(word ^ heard[frame])
        row[frame] = gain if (word != 0) & (heard[frame] != 0) else 0
    for frame in range(len(heard)):
        slip = np.int32(max(before[frame + 1], before[frame + 3]) - _SLIP)
        skid = np.int32(max(before[frame], before[frame + 4]) - _SKID)
        row[frame] = value = np.int32(row[frame] + max(max(before[frame + 2], anew), max(slip, skid)))
        top = max(top, value)
    return int(top)
