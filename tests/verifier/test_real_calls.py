"""What is no normal voice gains an impostor nothing, and a live take is the caller's whole password."""

import io
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from picasso import Verifier
from picasso.audio import RATE, Recording, damage, load, simulate
from picasso.audio.codecs import through_codec
from picasso.audio.endpointing import Listener
from picasso.client.words import Said
from picasso.engine import strangeness
from picasso.engine.draft import Draft
from picasso.engine.judge import Judge
from picasso.errors import EnrolmentError
from picasso.guard import decoys, presenting
from picasso.world.strings import Answer

FRAME = RATE // 50
DAMAGE = {
    "whisper": lambda samples: damage.whisper(samples, np.random.default_rng(len(samples))),
    "clicks": lambda samples: samples + np.resize(np.pad([0.7, -0.6, 0.5, 0.7] * 5, (0, 780)), len(samples)),
    "Opus": lambda samples: through_codec(damage.overload(samples), "opus"),
    "wrapped": lambda samples: damage.overload(samples, wrap=True),
}


@pytest.fixture(scope="module")
def say(corpora):
    """Two words on a quiet line, which ends where they do."""

    def said(take, speaker="wrd01", words=("project", "signal"), gap=0.1):
        parts = [np.zeros(RATE // 2, np.float32)]
        for word in words:
            samples = load(corpora / f"words/audio/{speaker}/{speaker}-{word}-{take:02}.flac").samples
            power = np.convolve(samples**2, np.ones(FRAME), "same")
            first, last = np.flatnonzero(power > power.max() / 100)[[0, -1]]
            parts += [samples[first:last], np.zeros(int(gap * RATE), np.float32)]
        return np.concatenate(parts[:-1])

    return said


def on_a_line(samples, after=0.5):
    samples = np.pad(samples, (0, int(after * RATE)))
    return samples + np.random.default_rng(len(samples)).normal(0, 3e-4, len(samples)).astype(np.float32)


@pytest.fixture
def verifier(say, tmp_path):
    with Verifier.open(tmp_path / "clients.db") as opened:
        opened.enroll("bo", [(on_a_line(say(take)), RATE) for take in (1, 2, 3)])
        yield opened


@pytest.fixture(scope="module")
def mimic(shipped, say):
    """An impostor's take whose words are clearly the password."""
    heard = [Said(Answer(shipped.extractor, Recording(on_a_line(say(n)))), ()) for n in (1, 2, 3)]
    judge = Judge(shipped, Draft(shipped.extractor, heard, transcriber="neural").voiceprint)
    takes = [say(take, f"wrd{number:02}") for number in range(2, 16) for take in (5, 6)]
    found = [judge.hear(Answer(shipped.extractor, Recording(on_a_line(each)))).judgement for each in takes]
    return takes[np.argmax([each.phrase_llr if each.llr < -2 else -np.inf for each in found])]


def stream(attempt, line):
    """The first result, and the samples that it took."""
    for end in range(FRAME, len(line), FRAME):
        if (result := attempt.feed(line[end - FRAME : end])) is not None:
            return result, end
    return None, len(line)


@pytest.mark.parametrize(
    ("how", "code", "reason"),
    [
        ("whisper", "whispered", "whispered"),
        ("clicks", "distorted", "unclear"),
        ("Opus", "clipped", "too-loud"),
        ("wrapped", "clipped", "too-loud"),
    ],
)
def test_damage_is_named_at_enrolment_and_in_a_test(verifier, say, how, code, reason):
    with pytest.raises(EnrolmentError) as raised:
        verifier.enroll("cy", [(DAMAGE[how](on_a_line(say(take))), RATE) for take in (1, 2, 3)])
    assert [fault.code for fault in raised.value.faults] == [code] * 3
    result = verifier.verify("bo", (DAMAGE[how](on_a_line(say(4, "wrd02"))), RATE))
    assert (result.decision, result.reason) == ("repeat", reason)


@pytest.mark.parametrize(
    ("case", "code"), [("clicks", "distorted"), ("whisper", "whispered"), ("room", "noisy")]
)
def test_the_cause_is_named_in_reported_enrolments(verifier, shared, case, code):
    with pytest.raises(EnrolmentError) as raised:
        verifier.enroll("cy", [shared(f"cases/{case}-enrol{number}.flac") for number in (1, 2)])
    assert {fault.code for fault in raised.value.faults} == {code}


def test_a_distortion_in_both_recordings_is_no_likeness(shipped, say):
    def heard(samples):
        chopped = on_a_line(samples) * (1 + 0.95 * np.sign(np.sin(np.arange(len(samples) + RATE // 2) / 60)))
        return Answer(shipped.extractor, Recording(chopped.astype(np.float32)))

    draft = Draft(shipped.extractor, [Said(heard(say(n)), ()) for n in (1, 2, 3)], transcriber="neural")
    judge, impostors = Judge(shipped, draft.voiceprint), [heard(say(4, f"wrd0{n}")) for n in range(2, 8)]
    fitted = [judge.hear_password(answer.take).judgement.speaker_llr for answer in impostors]
    assert max(fitted) > 2.3 > max(judge.hear(answer).judgement.llr for answer in impostors)


def test_notches_that_both_recordings_share_are_no_likeness(shipped, say):
    def heard(samples):
        return Answer(shipped.extractor, Recording(np.repeat(on_a_line(samples)[::5], 5)))

    draft = Draft(shipped.extractor, [Said(heard(say(n)), ()) for n in (1, 2, 3)], transcriber="neural")
    judge, impostors = Judge(shipped, draft.voiceprint), [heard(say(4, f"wrd{n:02}")) for n in range(2, 12)]
    fitted = [judge.hear_password(answer.take).judgement.speaker_llr for answer in impostors]
    assert np.median(fitted) > 2.3 > max(judge.hear(answer).judgement.llr for answer in impostors)
    assert judge.hear(heard(say(4, words=["open"]))).judgement.doubt == "unclear"


def test_a_spectrum_that_a_wrong_law_has_filled_is_no_likeness(shipped, say):
    def heard(samples):
        soundfile.write(
            coded := io.BytesIO(), 0.5 * samples / np.abs(samples).max(), RATE, "ULAW", format="RAW"
        )
        coded.seek(0)
        samples, _ = soundfile.read(coded, samplerate=RATE, channels=1, subtype="ALAW", format="RAW")
        return Answer(shipped.extractor, load((samples, RATE)))

    takes = [Said(heard(on_a_line(say(n))), ()) for n in (1, 2, 3)]
    judge = Judge(shipped, Draft(shipped.extractor, takes, transcriber="neural").voiceprint)
    impostors = [heard(on_a_line(say(4, f"wrd{n:02}"))) for n in range(2, 12)]
    fitted = [judge.hear_password(answer.take).judgement.speaker_llr for answer in impostors]
    assert max(fitted) > 2.3 > max(judge.hear(answer).judgement.llr for answer in impostors)


def test_a_buzz_is_strange_and_a_hum_is_not(shipped, say):
    plain, turns = on_a_line(say(1)), np.arange(len(say(1)) + RATE // 2) * 100 / RATE
    sounds = np.diff(turns % 1 < 0.125, prepend=0) * 1.0, np.sin(2 * np.pi * turns)
    buzz, hum = (plain + 0.3 * plain.std() * (each - each.mean()) / each.std() for each in sounds)
    buzz, hum = (
        strangeness.of_sound([Answer(shipped.extractor, load((each, RATE))).take]) for each in (buzz, hum)
    )
    assert buzz > strangeness.CAUTIOUS > hum


def test_plain_speech_calls_for_no_caution(shipped, say):
    for speaker in (f"wrd{number:02}" for number in range(1, 16)):
        takes = [Answer(shipped.extractor, Recording(on_a_line(say(n, speaker)))).take for n in (1, 2, 3, 4)]
        assert strangeness.caution(strangeness.of_enrolment(takes[:3]), takes[3:]) == 0


@pytest.mark.parametrize(("speaker", "word"), [("cmd082", "stop"), ("cmd098", "off")])
def test_a_short_creaky_word_is_no_whisper(verifier, corpora, speaker, word):
    takes = sorted((corpora / "commands/audio" / speaker).glob(f"{speaker}-{word}-*"))[:3]
    assert verifier.enroll("cy", takes).takes == 3


@pytest.mark.parametrize("name", ["cmd017-up-01", "cmd114-up-02"])
def test_a_short_word_that_sounds_like_a_noise_is_speech(verifier, corpora, name):
    assert verifier.verify("bo", corpora / f"commands/audio/{name[:6]}/{name}.flac").reason != "no-speech"


def test_mild_overload_enrols(verifier, say):
    for gain_db in (8, 4):
        takes = [through_codec(damage.overload(on_a_line(say(n)), gain_db), "opus") for n in (1, 2, 3)]
        verifier.enroll("cy", [(take, RATE) for take in takes], replace=True)
    assert verifier.verify("cy", (on_a_line(say(4)), RATE))


def test_a_softer_word_after_one_take_does_not_make_it_another_phrase(verifier, say):
    takes = [say(1, words=["print"]), say(2, words=["print"]), say(3, words=["print"])]
    takes[0] = np.concatenate([takes[0], 0.3 * say(3, words=["process"])[RATE // 4 :]])
    assert verifier.enroll("cy", [(on_a_line(take), RATE) for take in takes]).takes == 3


def test_a_faint_syllable_is_not_talk_in_the_room(verifier, say):
    def spoken(take, word):
        return np.concatenate([say(take, words=[word]), 0.15 * say(take, words=["open"])[RATE // 4 :]])

    takes = [spoken(1, "signal"), spoken(2, "signal"), spoken(3, "close")]
    with pytest.raises(EnrolmentError) as raised:
        verifier.enroll("cy", [(on_a_line(take), RATE) for take in takes])
    assert [fault[:2] for fault in raised.value.faults] == [(2, "other-phrase")]


def test_a_breath_is_not_talk_in_the_room(verifier, corpora):
    takes = [
        corpora / f"words/audio/wrd01/wrd01-{name}.flac" for name in ("close-01", "close-02", "project-01")
    ]
    with pytest.raises(EnrolmentError) as raised:
        verifier.enroll("cy", takes)
    assert [fault[:2] for fault in raised.value.faults] == [(2, "other-phrase")]


def test_talk_in_the_room_is_not_enrolled_nor_blamed_on_the_speaker(verifier, say, corpora):
    talk = load(sorted((corpora / "librispeech/audio/lib1088").iterdir())[0]).samples
    rng = np.random.default_rng(0)
    for words in (["signal"], ["project", "signal"]):
        takes = [simulate.add_noise(np.pad(say(n, words=words), RATE), talk, 14, rng) for n in (1, 2, 3)]
        with pytest.raises(EnrolmentError, match="talk in the background") as raised:
            verifier.enroll("cy", [(take, RATE) for take in takes])
        assert {fault.code for fault in raised.value.faults} == {"noisy"}


def test_a_stream_waits_through_a_pause_and_through_talk_before_the_caller(verifier, say):
    faint = 0.05 * say(9, "wrd02", ("open", "close"))
    for spoken in (say(4, gap=1.0), np.concatenate([faint, np.pad(say(5), (5 * RATE // 2, 0))])):
        result, taken = stream(verifier.attempt("bo"), on_a_line(spoken, after=3))
        assert (result.decision, result.presentations) == ("accept", 1)
        assert taken - len(spoken) < 0.8 * RATE
    assert verifier.client("bo").failures == 0


def test_talk_that_goes_on_after_the_caller_does_not_put_off_their_take(say):
    talk, spoken = say(9, "wrd02", ("open", "close", "print", "speech")), np.pad(say(4), (5 * RATE // 2, 0))
    talk = np.resize(talk[RATE // 2 :], len(spoken) + 3 * RATE) * 0.22 * np.ptp(spoken) / np.ptp(talk)
    line, listener = on_a_line(spoken, after=3) + talk, Listener()
    ends = [end for end in range(FRAME, len(line), FRAME) for _ in listener.hear(line[end - FRAME : end])]
    assert min(end for end in ends if end > len(spoken)) - len(spoken) < 0.8 * RATE


def test_the_words_that_end_a_take_depend_on_the_calibrations_own_shares(verifier, say, monkeypatch):
    def is_said():
        return verifier.attempt("bo").hear(load((on_a_line(wrong), RATE)), early=True).said

    wrong, judge = say(4, "wrd02", ("project", "print")), Judge.__init__
    assert not is_said()

    def with_no_wrong_words(self, *given):
        judge(self, *given)
        self.fusion = replace(self.fusion, rivals=(0.5, 1e-30, 0.5))

    monkeypatch.setattr(Judge, "__init__", with_no_wrong_words)
    verifier.enroll("bo", [(on_a_line(say(take)), RATE) for take in (5, 6, 7)], replace=True)
    assert is_said()


def test_no_flaw_is_sought_in_a_take_that_is_accepted(verifier, say, monkeypatch):
    sought, sessions = [], verifier.sessions
    monkeypatch.setattr(decoys, "flaw", sought.append)
    for speaker, count in (("wrd01", 0), ("wrd02", 1)):
        sessions.resume(sessions.start_attempt("bo").id).present((on_a_line(say(4, speaker)), RATE))
        assert len(sought) == count


def test_a_first_word_that_is_much_like_the_password_does_not_end_the_take(verifier, shared):
    verifier.enroll("cy", [shared(f"cases/pause-enrol{number}.flac") for number in (1, 2, 3)])
    line = np.pad(load(shared("cases/pause.flac")).samples, (0, 3 * RATE))
    assert stream(verifier.attempt("cy"), line)[0].accepted


def test_an_enrolments_take_is_the_whole_password(say):
    spoken = say(1, gap=1.0)
    ((take, early),) = Listener(early=False).hear(on_a_line(spoken, after=3))
    assert not early and take.seconds > len(spoken) / RATE - 0.3


def test_a_word_that_the_end_pointer_misses_is_still_in_the_take(say):
    spoken = np.concatenate(
        [say(1, words=["project"]), 0.03 * np.pad(say(1, words=["signal"]), (RATE // 2, 0))]
    )
    ((take, _),) = Listener(early=False).hear(on_a_line(spoken, after=4))
    assert take.seconds > len(spoken) / RATE - 0.3


def test_every_other_answer_waits_equally_long(verifier, say):
    waits = []
    for spoken in (say(4, "wrd02"), say(4, "wrd02", ("open", "signal")), say(4, words=("open", "signal"))):
        result, taken = stream(verifier.attempt("bo"), on_a_line(spoken, after=3))
        assert not result.accepted
        waits.append((taken - len(spoken)) / RATE)
    assert min(waits) > 1.5 and np.ptp(waits) < 0.15


def test_listening_on_gives_no_second_try_at_the_voice_and_hanging_up_counts(verifier, say, mimic):
    twice = np.concatenate([mimic, np.zeros(RATE // 2, np.float32), say(4)])
    assert not stream(verifier.attempt("bo"), on_a_line(twice, after=3))[0].accepted
    assert stream(verifier.attempt("bo"), on_a_line(say(5, "wrd02"), after=1))[0] is None
    assert verifier.client("bo").failures == 2


def test_a_take_that_ends_as_it_was_offered_is_judged_once(verifier, say, monkeypatch):
    judged, hear = [], presenting.hear
    monkeypatch.setattr(presenting, "hear", lambda *given, **named: judged.append(1) or hear(*given, **named))
    result, _ = stream(verifier.attempt("bo", limit=1), on_a_line(say(4, "wrd02", ["open"]), after=3))
    assert (result.decision, len(judged)) == ("reject", 1)


def test_early_takes_are_bounded_and_show_nothing_while_a_client_is_locked(verifier, say, mimic):
    ticket, sessions = verifier.sessions.start_attempt("bo"), verifier.sessions
    assert sessions.resume(ticket.id).hear(load((on_a_line(mimic), RATE)), early=True)[:2] == (None, True)
    assert sessions.resume(ticket.id).hear(load((on_a_line(say(4)), RATE)), early=True).result is None
    assert sessions.attempt(ticket.id).result is None
    for take in range(5, 10):
        verifier.verify("bo", (on_a_line(say(take, "wrd02")), RATE), limit=1)
    spoken = say(6)
    result, taken = stream(verifier.attempt("bo"), on_a_line(spoken, after=3))
    assert (result.reason, taken - len(spoken) > 1.5 * RATE) == ("locked", True)
