import itertools

import numpy as np
import pytest

from picasso.audio import RATE
from picasso.audio.fingerprints.movement_search import TOLL, best_path, best_scores, nearest
from picasso.audio.fingerprints.movements import WORD_FRAMES, Movements


def words(seed, *shape):
    return np.random.default_rng(seed).integers(1, 2**64, shape, np.uint64)


def score_of(track, heard, path):
    """The definition, word by word. A word that is left out inside a path makes a jump."""
    total, last = 0, None
    for index, frame in enumerate(path):
        if frame >= 0:
            if track[index] and heard[frame]:
                total += 64 - TOLL - 2 * int(track[index] ^ heard[frame]).bit_count()
            if last is not None:
                slip = abs(frame - path[last] - WORD_FRAMES) if index == last + 1 else None
                total -= {0: 0, 1: 4, 2: 12}.get(slip, 48)
            last = index
    return total


@pytest.mark.parametrize(
    "places", [(0, 8, 16), (1, 8, 17), (0, 10, 16), (12, 2, 10), (3, None, 1), (None, 5, None), (None,) * 3]
)
def test_the_best_path_is_the_best_of_every_path(places):
    heard, track = words(0, 19), words(1, 3)
    for index, frame in enumerate(places):
        if frame is not None:
            track[index] = heard[frame] ^ np.uint64(index)
    best = max(score_of(track, heard, path) for path in itertools.product(range(-1, len(heard)), repeat=3))
    score, path = best_path(track, heard)
    assert score == best == score_of(track, heard, path)
    assert best_scores(np.append(words(2, 1), track), np.array([1]), np.array([4]), heard[None]) == best


def test_a_path_crosses_silence_for_nothing():
    heard = words(0, 30)
    track = heard[2::WORD_FRAMES].copy()
    track[1], heard[18] = 0, 0
    score, path = best_path(track, heard)
    assert (score, path.tolist()) == (2 * (64 - TOLL), [2, 10, 18, 26])


def test_the_first_pass_counts_bits_as_numpy_does():
    track, placements, starts, lengths = words(0, 12), words(1, 4, 37), np.array([0, 5]), np.array([4, 2])
    expected = [
        32 * length - np.bitwise_count(track[start:][:length, None] ^ placements[:length]).sum(axis=0).min()
        for start, length in zip(starts, lengths, strict=True)
    ]
    assert nearest(track, starts, lengths, placements).tolist() == expected


def test_a_track_holds_neither_the_loudness_nor_the_line():
    samples = np.random.default_rng(0).standard_normal(RATE).astype(np.float32)
    coloured = np.convolve(samples, [-0.01, -0.004], "same") * np.linspace(1, 3, len(samples))
    plain, other = (Movements.of(each).track(99).words[1:-1] for each in (samples, coloured))
    assert np.bitwise_count(plain ^ other).mean() < 0.05 * 64


def test_of_a_long_sound_the_loudest_run_is_kept():
    samples = np.random.default_rng(0).standard_normal(3 * RATE).astype(np.float32)
    samples[: 2 * RATE] /= 10
    whole, kept = Movements.of(samples).track(99), Movements.of(samples).track(20)
    assert len(kept.words) == 20 and kept.loud.all() and set(kept.words) < set(whole.words[50:])


@pytest.mark.parametrize("length", [0, 1, RATE])
def test_silence_has_an_empty_track(length):
    assert len(Movements.of(np.zeros(length, np.float32)).track(9).words) == 0
