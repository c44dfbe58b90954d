"""Whether the takes of a password go together: one person, and the same words."""

from collections.abc import Iterator, Sequence

import numpy as np

from picasso.client import enrol
from picasso.engine.draft import Piece
from picasso.engine.judge import Judge
from picasso.engine.model import WorldModel
from picasso.engine.voiceprint import PASSWORD, Voiceprint
from picasso.errors import Fault
from picasso.world import Take, infer_phrase

# Below these ratios of `agreement` with the others, a take is another phrase, or another person.
MIN_PHRASE_AGREEMENT, MIN_VOICE_AGREEMENT = -3.1, -3.4
# Some people say nothing twice alike, so this share of the best pair's ratio is expected of every take.
# Two takes are the only pair, and are held to a usual one.
_EXPECTED, _USUAL_PAIR = 0.3, 4.0
# Talk in the room would become part of the phrase, so there the phrases must agree this much better.
_ROOM = 2.6
# The takes that another is held against. More would make the work grow as the square.
_REFERENCES = 3


def odd_passwords(model: WorldModel, pieces: Sequence[Piece], *, in_a_room: bool = False) -> Iterator[Fault]:
    """One odd take lowers the others' agreement too, so they are held together again without it."""
    rest = list(pieces)
    while len(rest) > 1:
        voices, phrases = agreement(model, [each.own for each in rest])
        if phrases.min() < MIN_PHRASE_AGREEMENT + _ROOM * in_a_room:
            odd, code, advice = rest.pop(phrases.argmin()), "other-phrase", "say the same each time"
        elif voices.min() < MIN_VOICE_AGREEMENT:
            odd, code, advice = rest.pop(voices.argmin()), "other-voice", "let one person say every take"
        else:
            break
        others = rest[0].own.name if len(rest) == 1 else "the other takes"
        what = code.removeprefix("other-")
        yield Fault(odd.number, code, f"{odd.own.name}: is not the same {what} as {others}; {advice}")


def agreement(model: WorldModel, takes: Sequence[Take]) -> np.ndarray:
    """(2, N): each take's mean speaker_llr and phrase_llr against a few others, less what is expected."""
    rows, extractor = [], model.extractor
    for reference in takes[:_REFERENCES]:
        phrase = infer_phrase(extractor, [reference], transcriber=model.calibration.transcriber)
        judge = Judge(model, Voiceprint({PASSWORD: enrol(extractor, phrase, [reference])}))
        heard = (judge.hear_password(take).judgement if take is not reference else None for take in takes)
        rows.append([(each.speaker_llr, each.phrase_llr) if each else (-20, -20) for each in heard])
    scores = np.clip(rows, -20, 20).transpose(2, 0, 1)
    # A breath or another word spoils a take as a model more than as a test, so the better direction counts.
    square = scores[..., : len(rows)]
    scores[..., : len(rows)] = np.maximum(square, square.transpose(0, 2, 1))
    best = scores.max(axis=(1, 2))[:, None] if len(takes) > 2 else _USUAL_PAIR
    return scores.mean(axis=1, where=np.eye(len(rows), len(takes)) == 0) - _EXPECTED * best
