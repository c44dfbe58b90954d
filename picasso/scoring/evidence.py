"""What is measured of a take against a client."""

from typing import NamedTuple


class Evidence(NamedTuple):
    """A calibration names the measurements that it reads, so one that is added changes no stored model."""

    # What is said: see `PhraseScores`.
    misfit: float
    similarity: float
    weakest: float
    coverage: float
    unexplained: float
    pace: float
    rhythm: float
    # How far all of it can be trusted.
    seconds: float
    snr_db: float
    depth_db: float  # see `Take.depth_db`
    takes: float
    # Who speaks.
    ratio: float = 0.0  # the synchronous client/world log ratio, for each frame of the phrase
    cohort: float = 0.0  # the same for the cohort, whose share of the ratio says nothing of the voice
    voice: float = 0.0  # the cosine of the voice vectors
    distance: float = 0.0  # from the client's mean cepstra, state by state, however ill the world fits
    timbre: float = 0.0  # the same distance, between what the voice networks hear in each state


def column(name: str) -> int:
    """A measurement's place in a row of `Evidence`."""
    return Evidence._fields.index(name)
