"""A session's caller must not learn whether the name exists, is locked, or has this password.

So unless a voice comes near to being accepted, its answer depends on the recording alone: it is asked
again for a flaw that anyone would hear in it, and is otherwise rejected.
"""

import math

from picasso.engine.flaws import flaw
from picasso.engine.result import Judgement, Result
from picasso.store import ClientRecord, Transaction
from picasso.world import Take

# A take with more speech than this holds more than a usual password.
_LONG_SECONDS = 3.0
# Above this ratio the voice is very likely the client's, even if the words are in doubt.
_SURE_VOICE = 3.0


def stand_in(tables: Transaction, name: str) -> ClientRecord | None:
    """The client whose mode an unknown name shows, and against whom it is scored so as to take as long.

    A keyed hash picks it, since the order of names would let a caller search for the real ones.
    """
    chosen = tables.profiles.following(tables.settings.keyed("stand-in", name).hex()[:32])
    return None if chosen is None else tables.clients.get(chosen)


def flaw_of(take: Take, prompted: bool) -> str | None:
    return flaw(take) or ("extra-speech" if take.speech_seconds > _LONG_SECONDS and not prompted else None)


def comes_near(judgement: Judgement, result: Result) -> bool:
    """Whether the latest presentation, or all together, are more likely the client's than not."""
    pooled = -math.inf if result.llr is None else result.llr
    return max(judgement.llr, pooled) > min(0, result.threshold) or judgement.speaker_llr > _SURE_VOICE
