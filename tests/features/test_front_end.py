import numpy as np
import pytest
from scipy.fft import dct

from picasso.audio import RATE, load
from picasso.audio.simulate import add_noise
from picasso.errors import SettingError
from picasso.features import FrontEnd

FRONT_END = FrontEnd()
TIMES = np.arange(RATE // 2) / RATE


def vowel(hertz, lowest=1):
    """Half a second of harmonics, between two quarter seconds of faint noise."""
    harmonics = sum(np.sin(2 * np.pi * k * hertz * TIMES) / k for k in range(lowest, int(3000 / hertz)))
    return in_quiet(0.1 * harmonics)


def in_quiet(sound):
    padded = np.pad(sound, RATE // 4)
    return (padded + 1e-5 * np.random.default_rng(0).normal(0, 3, len(padded))).astype(np.float32)


@pytest.fixture(scope="module")
def take(demo):
    return load(demo("client-1")).samples


def test_cepstra_are_the_cosine_transform_of_the_spectrum_and_its_slopes(take):
    frames = FrontEnd(subtract_mean=False).analyse(take)
    assert frames.cepstra.shape == (len(frames), 60)
    np.testing.assert_allclose(
        frames.cepstra[:, 1:20], dct(frames.spectrum, norm="ortho")[:, 1:20], atol=1e-3
    )
    slope = np.polyfit(np.arange(5), frames.cepstra[48:53, :20], 1)[0]
    np.testing.assert_allclose(frames.cepstra[50, 20:40], slope, atol=1e-3)


def test_the_mel_bands_of_a_tone_sum_to_its_power():
    energies = FRONT_END.mel_energies(0.2 * np.sin(2 * np.pi * 1000 * TIMES))
    np.testing.assert_allclose(energies.sum(axis=1), 0.2**2 / 2, rtol=0.01)


def test_gain_and_added_silence_change_nothing(take):
    plain = FRONT_END.analyse(take)
    assert np.array_equal(FRONT_END.analyse(take).cepstra, plain.cepstra)
    moved = FRONT_END.analyse(np.pad(0.1 * take, 3 * RATE))
    np.testing.assert_allclose(moved.cepstra[moved.speech], plain.cepstra[plain.speech], atol=0.02)
    np.testing.assert_allclose(moved.times[moved.speech], plain.times[plain.speech] + 3, atol=1e-4)


@pytest.mark.parametrize(("hertz", "lowest"), [(80, 4), (110, 1), (190, 2), (320, 1)])
def test_pitch_is_found_even_without_the_lowest_harmonics(hertz, lowest):
    frames = FRONT_END.analyse(vowel(hertz, lowest))
    pitch, voicing = np.median(frames.pitch[frames.speech], axis=0)
    assert 150 * 2**pitch == pytest.approx(hertz, rel=0.02)
    assert voicing > 0.8
    assert frames.speech_seconds == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("snr_db", [10, 20, 35])
def test_snr_is_that_of_the_added_noise(snr_db):
    rng = np.random.default_rng(0)
    # The detector listens above 200 Hz, so the vowel has nothing below.
    noisy = add_noise(vowel(250), rng.standard_normal(RATE).astype(np.float32), snr_db, rng)
    assert FRONT_END.analyse(noisy).snr_db == pytest.approx(snr_db, abs=2)


def test_snr_stays_sensible_with_no_pause_with_digital_silence_and_behind_a_gate(take):
    rng = np.random.default_rng(0)
    noisy = add_noise(take, rng.standard_normal(RATE).astype(np.float32), 15, rng)
    frames = FRONT_END.analyse(noisy)
    start, end = (frames.times[frames.speech][[0, -1]] * RATE).astype(int)
    gated = np.zeros_like(noisy)
    gated[start:end] = noisy[start:end]
    for samples in (noisy[start:end], np.pad(noisy, 2 * RATE), gated):
        assert FRONT_END.analyse(samples).snr_db == pytest.approx(frames.snr_db, abs=5)
    assert frames.snr_db == pytest.approx(15, abs=4)


@pytest.mark.parametrize("samples", [np.zeros(0), np.zeros(RATE), np.ones(30), np.eye(1, RATE, 4000)[0]])
def test_silence_and_a_click_give_no_frames(samples):
    assert FRONT_END.analyse(samples.astype(np.float32)).cepstra.shape == (0, 60)


def test_a_warp_moves_a_tone_by_its_factor():
    front_end = FrontEnd(subtract_mean=False, cepstra=12)
    low, high = (front_end.analyse(in_quiet(0.1 * np.sin(2 * np.pi * f * TIMES))) for f in (1000, 1130))
    gaps = [np.linalg.norm(front_end.warp(low, factor)[30] - high.cepstra[30]) for factor in (1, 1.13)]
    assert gaps[1] < 0.4 * gaps[0]


@pytest.mark.parametrize("settings", [{"cepstra": 41}, {"high_hz": 5000}, {"deltas": 3}])
def test_impossible_settings_are_refused(settings):
    with pytest.raises(SettingError):
        FrontEnd(**settings)
