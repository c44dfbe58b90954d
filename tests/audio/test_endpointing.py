import numpy as np
import pytest
import soxr

from picasso.audio import RATE, load
from picasso.audio.endpointing import EndPointer
from picasso.corpus import read_corpus
from picasso.errors import AudioError, SettingError
from picasso.features import FrontEnd


def quiet(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def tone(seconds, *hertz):
    return 0.1 * np.sin(2 * np.pi * np.outer(hertz, np.arange(round(seconds * RATE)) / RATE)).sum(axis=0)


def line(*parts, noise=0.002):
    samples = np.concatenate(parts)
    return (samples + np.random.default_rng(0).normal(0, noise, len(samples))).astype(np.float32)


def takes(samples, size=160, rate=RATE, **options):
    """Each take, with the time at which it was given."""
    end_pointer, found = EndPointer(rate, **options), []
    for start in range(0, len(samples), size):
        chunk = samples[start : start + size]
        while (take := end_pointer.feed(chunk)) is not None:
            found.append((take, (start + size) / rate))
            chunk = chunk[:0]
    return found


@pytest.fixture(scope="module")
def phrase(demo):
    """Three words, without the pause at each end of the file."""
    return load(demo("client-4")).samples[2400:11000]


def test_a_take_is_the_whole_phrase_with_a_pause_at_each_end(phrase):
    samples = line(quiet(2), phrase, quiet(2))
    [(take, given)] = takes(samples)
    start = np.correlate(samples, take.samples).argmax() / RATE
    end = 2 + len(phrase) / RATE
    assert 1.5 < start < 1.8
    assert end + 0.15 < start + take.seconds < given < end + 0.8


@pytest.mark.parametrize("size", [1, 77, 4000, 10**6])
def test_the_size_of_the_chunks_changes_nothing(phrase, size):
    samples = line(quiet(0.5), phrase, quiet(1.5), phrase[::-1], quiet(1))
    expected = [take.digest for take, _ in takes(samples)]
    assert len(expected) == 2
    assert [take.digest for take, _ in takes(samples, size)] == expected


@pytest.mark.parametrize("rate", [11025, 16000, 44100, 48000])
def test_any_rate_and_integer_samples_give_the_same_take(phrase, rate):
    samples = line(quiet(1), phrase, quiet(1))
    [(expected, _)] = takes(samples)
    [(take, _)] = takes((soxr.resample(samples, RATE, rate) * 32767).astype(np.int16), 960, rate)
    assert take.seconds == pytest.approx(expected.seconds, abs=0.07)


@pytest.mark.parametrize("noise", [0, 0.002])
def test_speech_from_the_very_first_sample_is_kept(phrase, noise):
    samples = line(phrase, quiet(1), noise=noise)
    [(take, _)] = takes(samples)
    assert np.allclose(take.samples[: len(phrase)], samples[: len(phrase)], atol=1e-3)


@pytest.mark.parametrize(("pause", "prompted", "count"), [(0.35, False, 1), (0.9, False, 2), (0.9, True, 1)])
def test_it_waits_through_pauses_and_longer_between_digits(phrase, pause, prompted, count):
    assert len(takes(line(quiet(1), phrase, quiet(pause), phrase, quiet(2)), prompted=prompted)) == count


SOUNDS = {
    "beep": tone(0.4, 1000),
    "buzzer": tone(0.3, 500, 1500, 2500),
    "dial tone": tone(1.5, 350, 440),
    "keys": np.concatenate([np.append(tone(0.07, low, 1336), quiet(0.06)) for low in (697, 770, 852, 941)]),
    "click": np.random.default_rng(1).normal(0, 0.3, 300) * np.exp(-np.arange(300) / 60),
}


@pytest.mark.parametrize("noise", [0.0, 0.002, 0.01])
@pytest.mark.parametrize("sound", SOUNDS)
def test_other_sounds_start_no_take(phrase, sound, noise):
    before = line(quiet(1), SOUNDS[sound], quiet(1.5), noise=noise)
    [(take, given)] = takes(np.append(before, line(phrase, quiet(1), noise=noise)))
    assert given > len(before) / RATE + 1
    assert take.seconds < len(phrase) / RATE + 0.9


def test_it_gives_up_on_silence_and_on_endless_talk(phrase):
    assert [given for _, given in takes(line(quiet(7)), patience=3)] == [3, 6]
    take, _ = takes(line(*[phrase] * 6), longest=4)[0]
    assert 4 <= take.seconds <= 4.5


def test_finish_ends_a_take_at_once_but_makes_none_of_silence(phrase):
    end_pointer = EndPointer()
    assert end_pointer.feed(line(quiet(1))) is None
    assert end_pointer.finish() is None
    assert end_pointer.feed(line(phrase)) is None
    assert end_pointer.finish().seconds > len(phrase) / RATE
    assert end_pointer.finish() is None


def test_impossible_streams_are_refused():
    with pytest.raises(SettingError, match="8000 to"):
        EndPointer(100)
    for chunk in (b"\0\0", np.zeros((10, 2))):
        with pytest.raises(AudioError, match="mono samples"):
            EndPointer().feed(chunk)


def test_real_calls_end_soon_after_their_word(corpora):
    said = [u for u in read_corpus(corpora / "telephone").select(split="train").values() if "alone" in u.id]
    delays = []
    for utterance in said[::10]:
        samples = utterance.load().samples
        frames = FrontEnd().analyse(samples)
        _, given = takes(line(quiet(1), samples, quiet(8), noise=0.0005))[0]
        delays.append(given - 1 - frames.times[frames.speech][-1])
    assert np.mean([0.2 < delay < 0.8 for delay in delays]) > 0.9


def test_noise_that_stops_or_starts_is_no_take(phrase):
    rumble = np.convolve(line(quiet(2), noise=0.01), np.hanning(12), "same")
    [(_, given)] = takes(np.concatenate([rumble, quiet(1.5), rumble, quiet(1), phrase, quiet(1)]))
    assert given > 7.5
