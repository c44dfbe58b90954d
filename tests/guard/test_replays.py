import hashlib

import numpy as np
import pytest

from picasso import Verifier
from picasso.audio import RATE, Recording, load, simulate
from picasso.audio.codecs import CODECS, through_codec
from picasso.engine.judge import Hearing
from picasso.engine.judgement import Digit, Judgement
from picasso.engine.replays import fingerprint, is_copy, is_replay
from picasso.errors import FormatError

# The fingerprint of the noise in the last test, at twice its level there.
STORED = (
    "02780e480f979ed31e01ff0000c4a0080370343e658ea574d838c799774c1ee947c27c6b47fc7a85f12e5f5d963af5415ef6"
    "f7574e7ca50894283cde1200ff0100a5d13c3579868cba0a97a0d81cd5262aa49b0e819120e4b2218da5cd3015a27b0229f3"
    "51d3d34b7438442ffe18aa6d0a00ff0200bc5b0c318d88ffffb1c6ff3ffb1b02002b5900009fdfdcffe0ddef036808f000b7"
    "95e6ff79f0ff7755ac0300a8610080"
)


@pytest.fixture(scope="module")
def word(corpora):
    """Ten real takes of one short word, by one speaker on one microphone."""
    return [load(corpora / f"digits-ar/audio/ara01/ara01-7-{take:02}.flac").samples for take in range(1, 11)]


def remember(takes):
    return [fingerprint(Recording(samples)) for samples in takes]


def found(start=None, end=None):
    return Hearing(Judgement(5, 5, 5, 30, 1, None, start, end))


def played(samples, seed=0):
    rng = np.random.default_rng(seed)
    heard = simulate.handset(simulate.reverberate(np.pad(samples, (777, 999)), rng), rng)
    return through_codec(simulate.add_noise(heard, simulate.coloured_noise(RATE, rng), 25, rng), "gsm")


def test_no_fresh_take_is_a_replay_or_a_copy_of_the_others(word):
    memory = remember(word)
    for index, samples in enumerate(word):
        others = memory[:index] + memory[index + 1 :]
        assert not is_replay(Recording(samples), others, found()) and not is_copy(Recording(samples), others)


@pytest.mark.parametrize("codec", CODECS)
def test_a_take_is_known_when_padded_and_re_encoded(word, codec):
    again = Recording(through_codec(np.pad(word[4], (1001, 50)) * 0.3, codec))
    assert is_replay(again, remember(word), found()) and is_copy(again, remember(word[3:5]))


def test_a_take_is_known_after_a_room_a_handset_noise_and_a_codec(word):
    memory = [fingerprint(Recording(samples), found()) for samples in word]
    assert all(is_replay(Recording(played(word[seed], seed)), memory, found()) for seed in range(5))


def test_a_take_is_known_when_trimmed_or_among_louder_words(word, takes):
    other, peak = 3 * takes[0].samples, np.abs(word[0]).argmax()
    for samples in (word[0][peak - 800 : peak + 1200], np.concatenate([other, word[0], other])):
        assert is_replay(Recording(samples), remember(word), found())


def test_only_the_phrase_counts(word):
    both, middle = Recording(np.concatenate([word[0], word[9]])), len(word[0]) / RATE
    assert is_replay(both, remember(word[:3]), found(0, middle))
    assert not is_replay(both, remember(word[:3]), found(middle, both.seconds))


@pytest.mark.parametrize("sound", ["beep", "echo"])
def test_a_sound_in_every_call_makes_no_replay_and_hides_none(word, takes, sound):
    line = takes[0].samples if sound == "echo" else np.sin(np.arange(RATE // 4), dtype=np.float32)
    line = line * np.float32(0.25 * np.sqrt(simulate.active_power(word[0]) / simulate.active_power(line)))
    calls = [np.pad(samples, (2000 + 300 * index, 2 * RATE)) for index, samples in enumerate(word)]
    calls = [samples + np.pad(line, (0, len(samples) - len(line))) for samples in calls]
    memory = remember(calls[:3])
    assert not any(is_replay(Recording(samples), memory, found()) for samples in calls[3:])
    assert not any(is_copy(Recording(samples), memory) for samples in calls[3:])
    assert is_replay(Recording(through_codec(calls[1], "opus")), memory, found())


def test_a_recording_that_is_remembered_twice_is_still_known(word):
    twice = [fingerprint(Recording(word[0]), found()), *remember(word[:3])]
    assert is_replay(Recording(played(word[0])), twice, found())


def test_an_answer_spliced_from_earlier_ones_is_rejected(amal, say, tmp_path):
    with Verifier.open(tmp_path / "clients.db") as verifier:
        verifier.import_client(amal)

        def answer(take, channel=np.asarray):
            prompt = verifier.prompt("amal")
            return verifier.verify("amal", (channel(say(prompt, take)[0]), RATE), prompt=prompt)

        assert answer(2, played).reason == "replayed"  # from the enrolment
        assert answer(5).reason != "replayed"


def test_a_splice_needs_two_digits_that_were_heard(say):
    def answer(digits, takes):
        parts = [say(digit, take)[0] for digit, take in zip(digits, takes, strict=True)]
        times = np.cumsum([0, *map(len, parts)]) / RATE
        spans = tuple(Digit(digit, *times[at : at + 2], 0, 0) for at, digit in enumerate(digits))
        return Recording(np.concatenate(parts)), found()._replace(digits=spans)

    memory = [fingerprint(*answer(digits, [4] * 5)) for digits in ("01234", "56789")]
    for takes, replayed in (([4, 5, 5, 5, 4], True), ([5, 5, 4, 5, 5], False), ([5] * 5, False)):
        recording, hearing = answer("93517", takes)
        assert is_replay(recording, memory, hearing) == replayed


def test_a_fingerprint_is_small_however_long_the_recording(takes):
    long = Recording(np.tile(takes[0].samples, 15))
    assert len(fingerprint(long)) < 4200 and len(fingerprint(long, found())) < 650


def test_silence_matches_nothing(takes):
    silence = Recording(np.zeros(RATE, np.float32))
    assert not is_replay(silence, remember([takes[0].samples, np.zeros(99, np.float32)]))
    assert not is_replay(takes[0], [fingerprint(silence)])


@pytest.mark.parametrize(
    "damage",
    [
        lambda good: b"",
        lambda good: good[:-1],
        lambda good: b"\x09" + good[1:],
        lambda good: good + good[-52:],
        lambda good: good[:-50] + b"\xff\xff" + good[-48:],
    ],
)
def test_a_damaged_fingerprint_is_an_error_and_never_a_pass(takes, damage):
    with pytest.raises(FormatError, match="damaged"):
        is_replay(takes[1], [damage(fingerprint(takes[0]))])


def test_a_fingerprint_that_was_stored_is_still_recognised():
    """If this fails, stored fingerprints have changed their meaning, and the new ones need a new format."""
    octets = hashlib.shake_128(b"a sound").digest(RATE // 8)
    assert is_copy(Recording(np.frombuffer(octets, np.int8) / np.float32(256)), [bytes.fromhex(STORED)])
