"""Whether the takes of a password go together: one person, and the same words.

The calibration expects a model of several takes and a test from another call, so its ratios do not answer
this alone. Two small regressions do, which `recipes/disturbances/agreement.py` fits.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from picasso.client import enrol
from picasso.engine.draft import Piece
from picasso.engine.model import WorldModel
from picasso.errors import Fault
from picasso.hmm import NoPathError
from picasso.numerics.logistic import Floats
from picasso.scoring import Scorer
from picasso.world import Take, infer_phrase

# For the columns of `agreement`. Below 0, a take is another phrase by the first row, and another person by
# the second. A careless take differs in both voice and words, so each is held against the other.
WEIGHTS = np.array(
    [
        [0.31, 0.97, -3.75, -0.12, -0.26, 6.57],
        [0.9, -0.06, 7.13, -0.38, 0.2, -0.05],
    ]
)
_CAUSES = ("phrase", "say the same each time"), ("voice", "let one person say every take")
# Talk in the room would become part of the phrase, so there the phrases must agree this much better.
_ROOM = 2.6
# What `_compared` usually gives for two honest takes, and gives for two that cannot be compared.
_USUAL, _UNLIKE = (5.2, 5.3, 0.73), (-12.0, -12.0, 0.3)
_MOST = 12.0  # that a ratio counts for
# The takes that another is held against. More would make the work grow as the square.
_REFERENCES = 3


def odd_passwords(model: WorldModel, pieces: Sequence[Piece], *, in_a_room: bool = False) -> Iterator[Fault]:
    """One odd take lowers the others' agreement too, so they are held together again without it."""
    rest = list(pieces)
    while len(rest) > 1:
        scores = agreement(model, [each.own for each in rest]) @ WEIGHTS.T - (_ROOM * in_a_room, 0)
        if scores.min() >= 0:
            break
        place, cause = divmod(int(scores.argmin()), len(_CAUSES))
        odd, (what, advice) = rest.pop(place), _CAUSES[cause]
        others = rest[0].own.name if len(rest) == 1 else "the other takes"
        yield Fault(
            odd.number, f"other-{what}", f"{odd.own.name}: is not the same {what} as {others}; {advice}"
        )


def agreement(model: WorldModel, takes: Sequence[Take]) -> Floats:
    """(N, 6): how each take compares with a few others, the two ratios of those among themselves, and 1.

    Some people say nothing twice alike, so less is expected of a take where the others differ too.
    """
    rows, extractor = [], model.extractor
    for reference in takes[:_REFERENCES]:
        phrase = infer_phrase(extractor, [reference], transcriber=model.calibration.transcriber)
        scorer = model.scorer(enrol(extractor, phrase, [reference]))
        rows.append(
            [_USUAL if take is reference else _compared(model, scorer, reference, take) for take in takes]
        )
    pairs, count = np.clip(rows, -_MOST, _MOST), len(rows)
    # A breath or another word spoils a take as a model more than as a test, so the better direction counts.
    pairs[:, :count] = np.maximum(pairs[:, :count], pairs[:, :count].transpose(1, 0, 2))
    found = []
    for place in range(len(takes)):
        others = [each for each in range(count) if each != place]
        among = [pairs[one, other] for one in others for other in others if one < other] or [_USUAL]
        found.append([*pairs[others, place].mean(axis=0), *np.mean(among, axis=0)[:2], 1])
    return np.array(found)


def _compared(model: WorldModel, scorer: Scorer, reference: Take, take: Take) -> tuple[float, ...]:
    """speaker_llr, phrase_llr, and the cosine of their embeddings, or else the one that is usual there."""
    if not take.has_speech:
        return _UNLIKE
    try:
        evidence = model.calibration.evidence(scorer, take)
        _, speaker, phrase = (each.item() for each in model.calibration.weigh(evidence))
    except NoPathError:
        return _UNLIKE
    ours, theirs = reference.embedding, evidence.take.embedding
    if ours is None or theirs is None:
        return speaker, phrase, np.interp(speaker, (_UNLIKE[0], _USUAL[0]), (_UNLIKE[2], _USUAL[2])).item()
    return speaker, phrase, float(ours @ theirs)
