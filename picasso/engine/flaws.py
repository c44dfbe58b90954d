"""What is wrong with a recording by itself, whoever the client is."""

import numpy as np

from picasso.decision import Repair
from picasso.engine import strangeness
from picasso.features import FRAMES_PER_SECOND, widen
from picasso.features.quality import overloaded
from picasso.world import Take

MAX_CLIPPED = 0.02
# The RMS of the loudest parts, of full scale, at which overload begins to lower a ratio, and spoils a model.
LOUD, RUINOUS = 0.6, 0.68
# Noise hides the voicing too, so below this SNR it is the cause that is named.
MIN_SNR_DB = 10.0
# Above the first `breathiness` a take may be a whisper, and above the second it never counts.
BREATHY, WHISPERED = 0.9, 1.0
# The bands from 250 to 1,600 Hz, which are narrow, and what a periodicity of 1 takes from their flicker.
_NARROW, _PERIODIC = slice(4, 24), 0.6
# The `repetition` of speech with clicks in it, and of a tone.
_CLICKING, _TONAL = 0.3, 0.9
# Talk in the room lies this far below the speech, and this many frames from it. A breath is less periodic.
_TALK_DB, _TALK_FRAMES, _TALK_VOICING = -8.0, 15, 0.7


def flaw(take: Take) -> str | None:
    """The reason to ask again, if its ratio does not pass."""
    if found := damage(take):
        return found
    if not take.surely_speech:
        return "no-speech"
    if take.frames.snr_db < Repair.noisy_db:
        return "noisy"
    return "too-short" if take.speech_seconds < Repair.short_seconds else None


def damage(take: Take, *, closely: bool = True) -> str | None:
    """The flaws that make even the client sound like somebody else. Distortions take looking `closely`."""
    if damage not in take.derived:
        take.derived[damage] = (
            "too-loud" if too_loud(take) else "whispered" if whispered(take, BREATHY) else None
        )
    if take.derived[damage] or not (closely and take.surely_speech):
        return take.derived[damage]
    return "unclear" if strangeness.of_sound([take]) > strangeness.DISTORTED else None


def too_loud(take: Take, loud: float = LOUD) -> bool:
    """A tone is as flat as clipped speech is, but it is not speech that was too loud."""
    flat = take.recording.clipped > MAX_CLIPPED or overloaded(take.recording.samples, loud)
    return flat and bool(take.frames.speech.any()) and take.repetition <= _TONAL


def whispered(take: Take, limit: float = WHISPERED) -> bool:
    """Clicks flicker as a whisper does, but they repeat."""
    breathy = take.surely_speech and take.frames.snr_db >= MIN_SNR_DB and breathiness(take) > limit
    return breathy and take.repetition < _CLICKING


def breathiness(take: Take) -> float:
    """Noise makes each narrow band flicker by itself. Even a creaky voice, with no pitch, does not."""
    if breathiness not in take.derived:
        bands = take.frames.spectrum[:, _NARROW]
        bends = bands[2:] + bands[:-2] - 2 * bands[1:-1]
        flicker = np.abs(bends - bends.mean(axis=1, keepdims=True)).mean(axis=1) @ take.weights[1:-1]
        take.derived[breathiness] = float(flicker - _PERIODIC * take.frames.pitch[:, 1] @ take.weights)
    return take.derived[breathiness]


def talk_seconds(take: Take) -> tuple[float, float]:
    """Of fainter speech before its own, and after it."""
    voiced, loud = (take.spoken > 0.5) & (take.frames.pitch[:, 1] > _TALK_VOICING), take.level_db > _TALK_DB
    if not loud.any():
        return 0.0, 0.0
    before, after = np.split(voiced & ~widen(loud, _TALK_FRAMES), [int(np.flatnonzero(loud).mean())])
    return before.sum() / FRAMES_PER_SECOND, after.sum() / FRAMES_PER_SECOND
