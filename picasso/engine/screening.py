"""Takes that would make a bad model are refused while the person is still there to record again."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from picasso.audio.fingerprints import find_copies
from picasso.engine import flaws, strangeness
from picasso.engine.digit_agreement import finds_digits, odd_digits
from picasso.engine.draft import MAX_PASSWORD_SECONDS, Draft, Piece
from picasso.engine.model import WorldModel
from picasso.engine.password_agreement import odd_passwords
from picasso.engine.voiceprint import PASSWORD
from picasso.errors import EnrolmentError, Fault
from picasso.world import Take
from picasso.world.digits import DIGITS, meaning

MAX_TAKES = 100
MAX_DIGITS = 1000  # in all of an enrolment's takes
MIN_TAKE_SECONDS = 0.1
# One short word may have little voice in it. A take is whispered with more than the first `breathiness` or,
# if that is typical of its enrolment, with more than the second.
MAX_BREATHINESS, MAX_TYPICAL_BREATHINESS = 1.15, 0.97
# Takes are distorted if they would themselves lose this many nats to their strangeness, and so never get in.
MAX_CAUTION = 18.0
# With this many seconds of talk around an average take, others may be speaking in the room.
TALK_SECONDS = 0.05
# A take is cut off if it starts or ends this near the level of speech, and is this short beside the rest.
CUT_LEVEL_DB, CUT_LENGTH = -6.0, 0.65


def screen(model: WorldModel, draft: Draft, *, complete: bool = True) -> None:
    """Raise `EnrolmentError` unless the draft makes a good client or, if it is not `complete`, may yet."""
    texts = [cut.words for cut in draft.earlier] + [said.words for said in draft.takes.values()]
    words = [word for text in texts for word in text if word != PASSWORD]
    if complete:
        _check_enough(len(texts), words)
    _refuse(_unfit(draft))
    if not words:
        _refuse(_line_sounds(draft.pieces[PASSWORD]))
        cut_off = list(_cut_off(draft.pieces[PASSWORD]))
        rest = [each for each in draft.pieces[PASSWORD] if each.number not in {f.index for f in cut_off}]
        talk = list(_in_a_room(draft.pieces[PASSWORD]))
        if faults := [*cut_off, *odd_passwords(model, rest, in_a_room=bool(talk))]:
            _refuse(talk or faults)
    elif complete:
        faults = list(odd_digits(model, draft))
        if faults and faults[0].code == "other-text" and not draft.earlier:
            _check_language(draft)
        _refuse(faults)
    draft.models if complete else draft.cuts  # noqa: B018 (making them may fail too)


def take_fault(take: Take, *, breathy: float = flaws.WHISPERED) -> tuple[str, str] | None:
    """The code and the advice for a take that is unfit to learn from."""
    recording, snr_db = take.recording, take.frames.snr_db
    if flaws.too_loud(take, flaws.RUINOUS):
        return "clipped", "is too loud, and so is clipped; record it again, more softly or further away"
    if take.speech_seconds < MIN_TAKE_SECONDS or not take.surely_speech:
        return "no-speech", f"no speech found in {recording.seconds:.1f} s of audio; record it again"
    if snr_db < flaws.MIN_SNR_DB:
        return "noisy", f"too noisy, at an SNR of {snr_db:.0f} dB; record it again in a quieter place"
    if flaws.whispered(take, breathy):
        return "whispered", "is whispered, and whispers all sound alike; record it again in your normal voice"
    if take.frames.speech_seconds > MAX_PASSWORD_SECONDS:
        advice = f"has over {MAX_PASSWORD_SECONDS:.0f} s of speech; record the password alone, once a take"
        return "too-long", advice
    return None


def _check_enough(takes: int, words: Sequence[str]) -> None:
    if not words and takes < 2:
        raise EnrolmentError(
            f"enrolment needs at least two takes, and got {takes}; give three", code="too-few"
        )
    if words and (missing := sorted({*DIGITS} - {*map(meaning, words)})):
        advice = f"digits missing from the takes: {' '.join(missing)}; add takes that say them"
        raise EnrolmentError(advice, code="digits-missing")
    if len(words) > MAX_DIGITS:
        raise EnrolmentError(
            f"the takes have {len(words)} digits; give at most {MAX_DIGITS}", code="too-long"
        )


def _check_language(draft: Draft) -> None:
    strings = [said for said in draft.takes.values() if len(said.words) > 1]
    alone = {said.words[0] for said in draft.takes.values() if len(said.words) == 1}
    if len(alone) < len(DIGITS) and 2 * sum(finds_digits(draft.extractor, s) for s in strings) < len(strings):
        raise EnrolmentError(
            "the world model cannot find these digits in a string; if the texts are right, it does not "
            "know the language, so add a take of each digit alone",
            code="unknown-text",
        )


def _unfit(draft: Draft) -> Iterator[Fault]:
    takes = [said.answer.take for said in draft.takes.values()]
    copies = dict(find_copies(take.recording for take in takes))
    heard = [take for take in takes if take.surely_speech]
    whispering = np.median([*map(flaws.breathiness, heard)] or [0.0]) > MAX_TYPICAL_BREATHINESS
    strange = strangeness.of_enrolment(heard)
    distorted = strangeness.caution(strange, heard) > MAX_CAUTION
    for place, (number, take) in enumerate(zip(draft.takes, takes, strict=True)):
        if fault := take_fault(take, breathy=MAX_TYPICAL_BREATHINESS if whispering else MAX_BREATHINESS):
            yield Fault(number, fault[0], f"{take.name}: {fault[1]}")
        elif distorted and strangeness.caution(strange, [take]) > MAX_CAUTION:
            advice = "has clicks, a buzz or another distortion; check the line and the audio's format"
            yield Fault(number, "distorted", f"{take.name}: {advice}")
        elif place in copies:
            advice = f"is the same recording as {takes[copies[place]].name}; record it anew"
            yield Fault(number, "copy", f"{take.name}: {advice}")


def _line_sounds(pieces: Sequence[Piece]) -> Iterator[Fault]:
    for number, _, take in pieces:
        if not take.surely_speech or take.stale:
            advice = "holds a sound that other takes hold too; wait for the prompt to end, and record it anew"
            yield Fault(number, "line-sound", f"{take.name}: {advice}")


def _in_a_room(pieces: Sequence[Piece]) -> Iterator[Fault]:
    """Takes that disagree where others talk are not the speaker's fault.

    A faint syllable of the password is always on the same side of the loud ones, and talk is on both.
    """
    sides = np.array([flaws.talk_seconds(each.own) for each in pieces])
    for (number, take, _), seconds in zip(pieces, talk := sides.sum(axis=1), strict=True):
        if min(seconds, talk.mean()) >= TALK_SECONDS and sides.any(axis=0).all():
            yield Fault(
                number, "noisy", f"{take.name}: has talk in the background; record it in a quieter place"
            )


def _cut_off(pieces: Sequence[Piece]) -> Iterator[Fault]:
    for number, _, take in pieces if len(pieces) > 1 else ():
        usual = np.median([other.own.speech_seconds for other in pieces if other.number != number])
        edge_db = 10 * np.log10(take.energy[[0, -1]].max())
        if edge_db > CUT_LEVEL_DB and take.speech_seconds < CUT_LENGTH * usual:
            advice = "is cut off; record it again, with a moment's pause at each end"
            yield Fault(number, "cut-off", f"{take.name}: {advice}")


def _refuse(faults: Iterable[Fault]) -> None:
    if found := list(faults):
        raise EnrolmentError.of(found)
