"""The front end's kernels against the same sums in numpy and scipy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import binary_dilation, correlate1d

from picasso.features import FrontEnd, widen
from picasso.features.pitch import PitchTracker


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype(np.float32)


@pytest.mark.parametrize("front_end", [FrontEnd(), FrontEnd(filters=64, low_hz=0, high_hz=4000)])
@pytest.mark.parametrize("length", [0, 199, 200, 279, 280, 1400, 1480, 5001])
def test_mel_energies_are_those_of_numpys_fft(front_end, length):
    samples = noise(length)
    frames = sliding_window_view(np.pad(samples, (0, max(200 - length, 0))), 200)[::80].astype(float)
    power = np.abs(np.fft.rfft(frames * front_end._window, 256)) ** 2
    assert_allclose(front_end.mel_energies(samples), power @ front_end._filterbank.T, rtol=1e-4, atol=1e-8)


@pytest.mark.parametrize("count", [1, 2, 4, 30])
def test_slopes_repeat_the_frames_at_both_ends(count):
    parts = np.split(FrontEnd().to_cepstra(noise(count, 40), np.ones(count, bool)), 3, axis=1)
    slopes = [correlate1d(part, [-0.2, -0.1, 0, 0.1, 0.2], axis=0, mode="nearest") for part in parts[:2]]
    assert_allclose(parts[1:], slopes, atol=1e-5)


@given(st.lists(st.booleans(), min_size=1, max_size=30), st.integers(0, 40))
def test_widening_is_a_dilation(mask, margin):
    assert_array_equal(widen(np.array(mask), margin), binary_dilation(mask, np.ones(2 * margin + 1)))


@pytest.mark.parametrize("length", [4000, 4001])
def test_voicing_is_the_normalised_correlation_at_the_period(length):
    samples = np.sin(2 * np.pi * np.arange(length) / 80).astype(np.float32) + 0.3 * noise(length)
    low = np.convolve(samples, np.sinc(np.arange(-16, 17) / 4) * np.hamming(33) / 4, "same")[::2]
    centres = np.array([500, 580, 660, 3000])
    for centre, hertz, voicing in zip(centres, *PitchTracker()(samples, centres), strict=True):
        lag = round(4000 / hertz)
        early, late = (low[centre // 2 - (112 + lag) // 2 + shift :][:112] for shift in (0, lag))
        assert hertz == pytest.approx(100, abs=2)
        assert voicing == pytest.approx(early @ late / np.sqrt((early @ early) * (late @ late)), abs=1e-3)
