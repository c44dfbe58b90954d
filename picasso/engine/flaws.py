"""What is wrong with a recording by itself, whoever the client is."""

import numpy as np

from picasso.decision import Repair
from picasso.engine import strangeness
from picasso.features import FRAMES_PER_SECOND, widen
from picasso.features.quality import overloaded
from picasso.world import Take

MAX_CLIPPED = 0.02
# Noise hides the voicing too, so below this SNR it is the cause that is named.
MIN_SNR_DB = 10.0
# With less `voicing` than the first a take may be a whisper, and with less than the second it never counts.
BREATHY, WHISPERED = 0.62, 0.52
# Talk in the room lies this far below the speech, this many frames from it, and lasts so many seconds.
_TALK_DB, _TALK_FRAMES, _TALK_SECONDS = -8.0, 15, 0.12


def flaw(take: Take) -> str | None:
    """The reason to ask again, if its ratio does not pass."""
    if found := damage(take):
        return found
    if not take.surely_speech:
        return "no-speech"
    if take.frames.snr_db < Repair.noisy_db:
        return "noisy"
    return "too-short" if take.speech_seconds < Repair.short_seconds else None


def damage(take: Take) -> str | None:
    """The flaws that make even the client sound like somebody else."""
    if damage not in take.derived:
        found = "too-loud" if too_loud(take) else "whispered" if whispered(take, BREATHY) else None
        distorted = take.surely_speech and strangeness.of_sound([take]) > strangeness.DISTORTED
        take.derived[damage] = found or ("unclear" if distorted else None)
    return take.derived[damage]


def too_loud(take: Take) -> bool:
    """A tone is as flat as clipped speech is, but it is not speech that was too loud."""
    if not take.frames.speech.any() or take.repetition > 0.9:
        return False
    return take.recording.clipped > MAX_CLIPPED or overloaded(take.recording.samples)


def whispered(take: Take, limit: float = WHISPERED) -> bool:
    return take.surely_speech and take.frames.snr_db >= MIN_SNR_DB and take.voicing < limit


def has_talk(take: Take) -> bool:
    """Whether there is fainter speech around its own."""
    near = widen(take.level_db > _TALK_DB, _TALK_FRAMES)
    return int(np.count_nonzero((take.spoken > 0.5) & ~near)) >= _TALK_SECONDS * FRAMES_PER_SECOND
