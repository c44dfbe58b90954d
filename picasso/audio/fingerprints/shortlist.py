"""The first passes, which pick, by their tracks, the few remembered stretches that are worth a close look."""

import numpy as np
from numpy.typing import NDArray

from picasso.audio.fingerprints.layout import Kept
from picasso.audio.fingerprints.movement_search import nearest
from picasso.audio.fingerprints.movements import WORD_FRAMES, Movements, Words

# So many pieces of each track, of so many words, are sought, at frames with this share of the sound's level.
_PIECES, _PIECE_WORDS, _AUDIBLE = 6, 4, 0.04
# One run of at most so many words is sought. It may reach so many frames beyond the sound.
_RUN_WORDS, _REACH = 48, 80
# The fewest stretches that are picked. A short sound is quick to compare, and gets this many frames' worth.
_FEWEST, _MOVING_FRAMES, _PHASED_FRAMES = 10, 3000, 6000
# Half of its bits are set, so it is no nearer than chance to any word, nor to a track's silence.
_NEUTRAL = np.uint64(0x00FF_FF00_FF00_00FF)

Indices = NDArray[np.int64]


def for_movements(sound: Movements, kept: Kept, chosen: Indices) -> Indices:
    """Those whose loud pieces fit best, each at any time and warp, as they do after any edit."""
    if len(chosen) <= (most := max(_FEWEST, _MOVING_FRAMES // len(sound.powers))):
        return chosen
    frames = np.flatnonzero(sound.powers > _AUDIBLE) + WORD_FRAMES * np.arange(_PIECE_WORDS)[:, None]
    words = _padded(sound.words, _PIECE_WORDS // 2)
    # Neighbouring warps are much alike, so they take turns at the frames. The first has two turns.
    placements = [each[frames[:, turn % 2 :: 2]] for turn, each in enumerate([words[0], *words])]
    starts = _loud_runs(kept, chosen, _PIECES, _PIECE_WORDS).ravel()
    gains = nearest(kept.tracks.words, starts, np.full(len(starts), _PIECE_WORDS), np.hstack(placements))
    return chosen[np.argsort(-gains.reshape(-1, _PIECES).sum(axis=1))[:most]]


def for_phases(sound: Movements, kept: Kept, chosen: Indices) -> Indices:
    """Those whose middle fits best as it is. A long run shows even the faint likeness that a room leaves."""
    if len(chosen) <= (most := max(_FEWEST, _PHASED_FRAMES // len(sound.powers))):
        return chosen
    rows = min(_RUN_WORDS, 2 + len(sound.powers) // (2 * WORD_FRAMES) * 2)
    lengths = np.minimum(np.diff(kept.track_bounds)[chosen], rows)
    lags = np.arange(2 * _REACH + max(len(sound.powers) - rows * WORD_FRAMES, 0))
    words = _padded(sound.words[:1], _REACH // WORD_FRAMES)[0]
    placements = words.take(lags + WORD_FRAMES * np.arange(rows)[:, None], mode="clip")
    starts = _loud_runs(kept, chosen, 1, lengths[:, None]).ravel()
    gains = nearest(kept.tracks.words, starts, lengths, placements) / np.sqrt(lengths)
    return chosen[np.argsort(-gains)[:most]]


def _padded(words: Words, count: int) -> Words:
    """With so many words of silence on each side, and all silence neutral."""
    padded = np.full((len(words), words.shape[1] + 2 * count * WORD_FRAMES), _NEUTRAL)
    np.copyto(padded[:, count * WORD_FRAMES : -count * WORD_FRAMES], words, where=words > 0)
    return padded


def _loud_runs(kept: Kept, chosen: Indices, count: int, length: int | Indices) -> Indices:
    """(chosen, count): the starts of runs around words that are spread evenly over each track's loud ones."""
    loud = np.append(np.flatnonzero(kept.tracks.loud), 0)
    first, end = (kept.track_bounds[chosen + side, None] for side in (0, 1))
    before, until = np.searchsorted(loud[:-1], [first, end])
    middles = loud[before + (until - before) * (2 * np.arange(count) + 1) // (2 * count)]
    return np.clip(middles - length // 2, first, end - length)
