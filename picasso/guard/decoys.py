"""Attempts for names that do not exist, which a caller must not be able to tell from real ones."""

import random

from picasso.audio import Recording
from picasso.engine.judge import Hearing
from picasso.engine.judgement import Judgement
from picasso.guard.state import AttemptState
from picasso.store import ClientRecord, Transaction

# The mean and the spread of the made-up llr, which is as low as a stranger's.
DECOY_LLR = -8.0, 4.0


def scored_as(tables: Transaction, state: AttemptState) -> ClientRecord | None:
    """A name that does not exist is scored as another client, so that it takes as long as a real one."""
    return tables.clients.neighbour(state.name) if state.version is None else tables.client(state.name)


def made_up(hearing: Hearing, name: str, recording: Recording) -> Hearing:
    """Keeps what was found of the recording's quality, and no ratio.

    A real ratio would let a caller probe the other client under ever new names, and so escape its lock.
    """
    real = hearing.judgement
    llr = min(random.Random(recording.digest + name.encode()).gauss(*DECOY_LLR), 0.0)
    return Hearing(Judgement(llr, llr, llr, real.snr_db, real.speech_seconds, real.fault))
