import numpy as np
import pytest
from scipy.signal import welch

from picasso.audio import RATE, load, simulate


def tone(hertz, seconds=1.0, amplitude=0.1):
    return (amplitude * np.sin(2 * np.pi * hertz * np.arange(int(seconds * RATE)) / RATE)).astype(np.float32)


def db(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)))


def spectrum_db(samples, hertz):
    frequencies, power = welch(samples, RATE, nperseg=400)
    return 10 * np.log10(np.interp(hertz, frequencies, power) + 1e-30)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def white(rng):
    return rng.standard_normal(4 * RATE).astype(np.float32)


@pytest.fixture(scope="module")
def speech(demo):
    return load(demo("client-1")).samples


@pytest.mark.parametrize("snr_db", [-5, 0, 20, 55])
@pytest.mark.parametrize("pause_seconds", [0, 5])
def test_noise_lies_the_stated_snr_below_the_active_speech_whatever_the_pauses(
    rng, white, snr_db, pause_seconds
):
    clean = np.pad(tone(400), pause_seconds * RATE)
    noisy = simulate.add_noise(clean, white, snr_db, rng)
    assert noisy.dtype == np.float32
    assert 10 * np.log10(0.1**2 / 2) - db(noisy - clean) == pytest.approx(snr_db, abs=0.01)


def test_a_faint_background_is_not_active_speech_but_a_soft_syllable_is():
    loud = tone(400)
    assert simulate.active_power(np.concatenate([loud, loud / 100])) == pytest.approx(0.005)
    assert simulate.active_power(np.concatenate([loud, loud / 10])) == pytest.approx(0.005 * 1.01 / 2)


def test_the_snr_holds_in_each_stretch_of_a_noise_that_swells(rng, white):
    swelling, clean = white * np.geomspace(0.01, 1, len(white), dtype=np.float32), tone(400, 0.5)
    added = [simulate.add_noise(clean, swelling, 10, rng) - clean for _ in range(5)]
    assert [db(clean) - db(noise) for noise in added] == pytest.approx([10] * 5, abs=0.01)
    assert abs(np.corrcoef(added)[np.triu_indices(5, 1)]).max() < 0.2


def test_silence_on_either_side_adds_nothing(rng, white):
    silence = np.zeros(RATE, np.float32)
    assert np.array_equal(simulate.add_noise(tone(400), silence, 10, rng), tone(400))
    assert not simulate.add_noise(silence, white, 10, rng).any()


def test_babble_holds_as_many_talkers_as_asked_all_equally_loud(rng):
    hertz = [400, 800, 1200, 1600, 2000]
    voices = [tone(each, amplitude=10.0**-number) for number, each in enumerate(hertz)]
    crowd = simulate.babble(voices, 3 * RATE, rng, talkers=3)
    levels = np.sort(spectrum_db(crowd, hertz))
    assert len(crowd) == 3 * RATE
    assert np.ptp(levels[2:]) < 0.1 and levels[2] - levels[1] > 60


def test_coloured_noise_falls_by_0_to_6_db_an_octave(rng):
    hertz = [125, 250, 500, 1000, 2000]
    levels = [spectrum_db(simulate.coloured_noise(RATE, rng), hertz) for _ in range(60)]
    slopes = np.polyfit(np.log2(hertz), np.transpose(levels), 1)[0]
    assert slopes.mean() == pytest.approx(-3, abs=0.8) and slopes.std() > 1


@pytest.mark.parametrize("length", [100, 2 * RATE])
def test_non_speech_is_audible_and_fills_the_length(rng, length):
    for _ in range(20):
        sound = simulate.non_speech(length, rng)
        assert sound.shape == (length,) and 0.01 < np.abs(sound).max() <= 1.2


@pytest.mark.parametrize("factor", [0.8, 1, 1.25])
def test_speed_changes_length_and_pitch_together(factor):
    changed = simulate.change_speed(tone(1000), factor)
    assert len(changed) == pytest.approx(RATE / factor, abs=1)
    assert np.abs(np.fft.rfft(changed)).argmax() * RATE / len(changed) == pytest.approx(1000 * factor, abs=2)


def test_a_room_keeps_the_direct_sound_and_adds_a_weaker_tail_after_it(rng):
    click = np.eye(1, RATE, 1000, dtype=np.float32)[0]
    for _ in range(10):
        heard = simulate.reverberate(click, rng)
        assert heard[:1001] == pytest.approx(click[:1001], abs=1e-5)
        assert -18.5 < 10 * np.log10(np.square(heard[1001:]).sum()) < -3
        assert db(heard[1001:1400]) > db(heard[2600:3000]) + 15


def test_a_handset_passes_the_telephone_band(rng, white):
    gains = [spectrum_db(simulate.handset(white, rng), [40, 1000, 3980]) for _ in range(20)]
    low, middle, high = np.mean(gains, axis=0) - spectrum_db(white, 1000)
    assert abs(middle) < 3 and low < -20 and high < -10


@pytest.mark.parametrize("gain", [1e-3, 1, 30])
def test_the_mobile_codec_keeps_speech_roughly_at_any_level(speech, gain):
    said = speech * np.float32(gain)
    assert 5 < db(said) - db(simulate.through_codec(said, "gsm") - said) < 30


def test_another_call_depends_on_the_seed_alone(speech, white):
    calls = [simulate.another_call(speech, white, np.random.default_rng(seed)) for seed in (0, *range(8))]
    assert all(call.shape == speech.shape and call.dtype == np.float32 for call in calls)
    assert np.array_equal(calls[0], calls[1])
    assert len({call.tobytes() for call in calls}) == 8
    assert all(abs(db(call) - db(speech)) < 15 for call in calls)
