import hashlib
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from picasso.audio import RATE, Recording, load, simulate
from picasso.audio.codecs import CODECS, through_codec
from picasso.audio.fingerprints import Memory, Stretch, Verdict, fingerprint, mark
from picasso.errors import FormatError

edits = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "recipes/replay/edits.py"))
WHOLE = (Stretch(0, np.inf),)
FRESH, DOUBTFUL, REPLAYED = Verdict


@pytest.fixture(scope="module")
def said(corpora):
    def said(digit, take, speaker="ara01"):
        return load(corpora / f"digits-ar/audio/{speaker}/{speaker}-{digit}-{take + 1:02}.flac").samples

    return said


@pytest.fixture(scope="module")
def word(said):
    """Ten real takes of one short word, by one speaker on one microphone."""
    return [said(7, take) for take in range(10)]


@pytest.fixture(scope="module")
def memory(word, said):
    """Of those, among so many other recordings that the first passes have to choose."""
    others = [said(digit, take) for digit in (0, 1, 2, 3, 4, 5, 6, 8) for take in range(10)]
    return remember([*others[:40], *word, *others[40:]])


def remember(takes):
    return Memory(fingerprint(Recording(samples), WHOLE) for samples in takes)


def check(memory, samples, stretches=WHOLE):
    return memory.check(Recording(samples), stretches)


def played(samples, seed=0):
    rng = np.random.default_rng(seed)
    heard = simulate.handset(simulate.reverberate(np.pad(samples, (777, 999)), rng), rng)
    return through_codec(simulate.add_noise(heard, simulate.coloured_noise(RATE, rng), 25, rng), "gsm")


def test_no_fresh_take_is_doubted_or_a_copy_of_the_others(word):
    for index, samples in enumerate(word):
        others = remember(word[:index] + word[index + 1 :])
        assert check(others, samples) is FRESH and not others.has_copy(Recording(samples))


@pytest.mark.parametrize("codec", CODECS)
def test_a_take_is_known_when_padded_and_re_encoded(word, memory, codec):
    again = through_codec(np.pad(word[4], (1001, 50)) * 0.3, codec)
    assert check(memory, again) is REPLAYED and memory.original(Recording(again)) == 44


@pytest.mark.parametrize("factor", [0.88, 0.97, 1.001, 1.05, 1.12])
@pytest.mark.parametrize("edit", [simulate.change_speed, edits.overlap_add, edits.change_pitch])
def test_a_take_is_known_at_another_speed_tempo_or_pitch(word, memory, edit, factor):
    assert check(memory, edit(word[2], factor)) is REPLAYED
    assert check(memory, through_codec(edit(word[3], factor), "opus")) is not FRESH


def test_cuts_joins_and_mixes_of_remembered_takes_are_never_fresh(word, memory):
    joined = edits.join(word[1], word[5])
    blends = [edits.cut(word[0]), joined, simulate.change_speed(joined, 1.05), edits.mix(*word[:2])]
    assert FRESH not in [check(memory, samples) for samples in (*blends, edits.mix(*word[4:7]))]


def test_a_take_that_is_only_half_known_is_doubted(word, said):
    half = np.concatenate([word[1], said(9, 0)])
    assert check(remember(word[:3]), simulate.change_speed(half, 1.02)) is DOUBTFUL


def test_a_bang_does_not_hide_an_edited_take(word, memory):
    bang = np.random.default_rng(0).standard_normal(RATE // 20) * 30 * np.abs(word[2]).max()
    samples = np.concatenate([simulate.change_speed(word[2], 1.03), bang], dtype=np.float32)
    assert check(memory, samples) is not FRESH


def test_a_take_is_known_after_a_room_a_handset_noise_and_a_codec(word, memory):
    assert [check(memory, played(word[seed], seed)) for seed in range(5)] == [REPLAYED] * 5


def test_a_take_is_known_when_trimmed_or_among_louder_words(word, memory, speech):
    peak = np.abs(word[0]).argmax()
    for samples in (word[0][peak - 800 : peak + 1200], np.concatenate([3 * speech, word[0], 3 * speech])):
        assert check(memory, samples) is REPLAYED


def test_only_the_phrase_counts(word):
    both, middle, memory = np.concatenate([word[0], word[9]]), len(word[0]) / RATE, remember(word[:3])
    assert check(memory, both, [Stretch(0, middle)]) is REPLAYED
    assert check(memory, both, [Stretch(middle, np.inf)]) is check(memory, both, []) is FRESH
    assert check(memory, word[0], []) is REPLAYED  # by its very samples


@pytest.mark.parametrize("sound", ["beep", "echo"])
def test_a_sound_in_every_call_makes_no_replay_and_hides_none(word, speech, sound):
    line = speech if sound == "echo" else np.sin(np.arange(RATE // 4), dtype=np.float32)
    line = line * np.float32(0.25 * np.sqrt(simulate.active_power(word[0]) / simulate.active_power(line)))
    calls = [np.pad(samples, (2000 + 300 * index, 2 * RATE)) for index, samples in enumerate(word)]
    calls = [samples + np.pad(line, (0, len(samples) - len(line))) for samples in calls]
    memory = remember(calls[:3])
    assert {check(memory, samples) for samples in calls[3:]} == {FRESH}
    assert not any(memory.has_copy(Recording(samples)) for samples in calls[3:])
    assert check(memory, through_codec(calls[1], "opus")) is REPLAYED


@pytest.mark.parametrize("again", [played, lambda samples: edits.overlap_add(samples, 1.05)])
def test_copies_of_one_take_are_not_each_others_rivals(word, again):
    copies = [through_codec(np.pad(word[0], (lead, 0)), codec) for lead, codec in ((9, "ulaw"), (700, "mp3"))]
    assert check(remember([*word[:3], *copies]), again(word[0])) is REPLAYED


def test_a_copy_is_sought_only_among_the_marks_that_are_given(word):
    first, second = (mark(Recording(samples)) for samples in word[:2])
    again, memory = Recording(through_codec(word[0], "ulaw")), remember(word[:2])
    assert memory.has_copy(again, among=[first]) and not memory.has_copy(again, among=[second])
    assert Memory().has_copy(Recording(word[0]), among=[first])  # Its fingerprint may have been pushed out.


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("speed", [1.0, 1.06])
def test_a_splice_needs_two_digits_that_were_heard(said, labelled, speed):
    def answer(digits, takes, speed=1.0):
        parts = [simulate.change_speed(said(*each), speed) for each in zip(digits, takes, strict=True)]
        times = np.cumsum([0, *map(len, parts)]) / RATE
        stretches = [Stretch(*times[at : at + 2], digit) for at, digit in enumerate(digits)]
        return Recording(np.concatenate(parts)), stretches

    heard = [answer(digits, [3] * 5) for digits in ("01234", "56789")]
    memory = Memory(fingerprint(recording, stretches if labelled else None) for recording, stretches in heard)
    for takes, verdict in (([3, 4, 4, 4, 3], REPLAYED), ([4, 4, 3, 4, 4], FRESH), ([4] * 5, FRESH)):
        assert memory.check(*answer("93517", takes, speed)) is verdict


def test_a_passwords_fingerprint_is_small_however_long_the_recording(speech):
    long = Recording(np.tile(speech, 15))
    assert len(fingerprint(long, WHOLE)) <= 2000 and len(fingerprint(long)) <= 7000


@pytest.mark.parametrize("length", [0, 1, 300, RATE])
def test_silence_matches_nothing(speech, memory, length):
    silence = np.zeros(length, np.float32)
    assert check(memory, silence) is check(remember([silence]), speech) is FRESH
    assert check(remember([np.zeros(99, np.float32)]), silence) is FRESH


@pytest.mark.parametrize(
    "damage",
    [
        lambda good: b"",
        lambda good: good[:-1],
        lambda good: b"\x09" + good[1:],
        lambda good: good[:9] + good[61:],
        lambda good: good[:113] + good[61:],
        lambda good: good + good[61:113],
        lambda good: good[:-52] + b"\3" + good[-51:],
        lambda good: good[:-50] + b"\xff\xff" + good[-48:],
    ],
)
def test_a_damaged_fingerprint_is_an_error_and_never_a_pass(speech, other_speech, damage):
    good = fingerprint(Recording(speech), WHOLE)
    with pytest.raises(FormatError, match="damaged"):
        check(Memory([good, damage(good)]), other_speech)


def test_a_fingerprint_that_was_stored_is_still_recognised():
    """If this fails, stored fingerprints have changed their meaning, and the new ones need a new format."""
    samples = np.frombuffer(hashlib.shake_128(b"a sound").digest(RATE // 2), np.int8) / np.float32(256)
    stored = Memory([Path(__file__).with_name("format-3.fingerprint").read_bytes()])
    # Only its movements outlast the first change, and only its phases the second.
    assert check(stored, simulate.change_speed(samples, 1.02)) is REPLAYED
    assert check(stored, samples + 0.4 * np.random.default_rng(0).standard_normal(len(samples))) is REPLAYED
