"""Whether the takes of an enrolment go together: one person, and the same words."""

from collections.abc import Iterator, Sequence

import numpy as np

from picasso.client import enrol
from picasso.engine.draft import Draft, Piece
from picasso.engine.judge import Judge
from picasso.engine.model import WorldModel
from picasso.engine.voiceprint import PASSWORD, Voiceprint
from picasso.errors import Fault
from picasso.hmm import NoPathError
from picasso.scoring import Scorer
from picasso.world import Take, infer_phrase
from picasso.world.digits import meaning

# Below these ratios of `agreement` with the others, a take is another phrase, or another person.
MIN_PHRASE_AGREEMENT, MIN_VOICE_AGREEMENT = -2.0, -2.5
# A digit's text is wrong if its other takes fit it this much worse than another digit does.
MIN_LEAD = -5.0
# The takes that another is held against. More would make the work grow as the square.
_REFERENCES = 3


def odd_passwords(model: WorldModel, pieces: Sequence[Piece]) -> Iterator[Fault]:
    """One odd take lowers the others' agreement too, so they are held together again without it."""
    rest = list(pieces)
    while len(rest) > 1:
        voices, phrases = agreement(model, [each.own for each in rest])
        if phrases.min() < MIN_PHRASE_AGREEMENT:
            odd, code, advice = rest.pop(phrases.argmin()), "other-phrase", "say the same each time"
        elif voices.min() < MIN_VOICE_AGREEMENT:
            odd, code, advice = rest.pop(voices.argmin()), "other-voice", "let one person say every take"
        else:
            break
        others = rest[0].own.name if len(rest) == 1 else "the other takes"
        what = code.removeprefix("other-")
        yield Fault(odd.number, code, f"{odd.own.name}: is not the same {what} as {others}; {advice}")


def agreement(model: WorldModel, takes: Sequence[Take]) -> np.ndarray:
    """(2, N): each take's mean speaker_llr and phrase_llr against the first few others, one take each."""
    rows, extractor = [], model.extractor
    for reference in takes[:_REFERENCES]:
        phrase = infer_phrase(extractor, [reference], transcriber=model.calibration.transcriber)
        judge = Judge(model, Voiceprint({PASSWORD: enrol(extractor, phrase, [reference])}))
        heard = (judge.hear_password(take).judgement if take is not reference else None for take in takes)
        rows.append([(each.speaker_llr, each.phrase_llr) if each else (0, 0) for each in heard])
    scores = np.clip(rows, -20, 20).transpose(2, 0, 1)
    # Where both of a pair have a model, both directions count.
    square = scores[..., : len(rows)]
    scores[..., : len(rows)] = (square + square.transpose(0, 2, 1)) / 2
    return scores.mean(axis=1, where=np.eye(len(rows), len(takes)) == 0)


def odd_digits(model: WorldModel, draft: Draft) -> Iterator[Fault]:
    """A wrong text lowers the agreement of that digit's right takes too, so only its worst is blamed."""
    scorers = {word: model.scorer(each) for word, each in draft.models.items()}
    hopeless, fusion = model.extractor.settings.cutting.hopeless, model.calibration.fusion(draft.transcriber)

    def fit(scorer: Scorer, take: Take) -> float:
        try:
            return max(fusion.phrase(model.calibration.evidence(scorer, take, whole=True)).item(), hopeless)
        except NoPathError:
            return hopeless

    for word, pieces in draft.pieces.items():
        rivals = [scorer for other, scorer in scorers.items() if meaning(other) != meaning(word)]
        takes, leads = {id(each): each.own for each in pieces if len(each.own.frames)}, []
        for piece in pieces if len(takes) > 1 and rivals else ():
            others = [take for take in takes.values() if take is not piece.own][: _REFERENCES + 1]
            own = fit(model.scorer(enrol(model.extractor, scorers[word].phrase, others)), piece.own)
            leads.append((own - max(fit(rival, piece.own) for rival in rivals), piece.number))
        if leads and min(leads)[0] < MIN_LEAD:
            advice = f"its {word} is unlike the other takes'; check the text, or record it again"
            yield Fault(min(leads)[1], "other-text", f"{draft.cuts[min(leads)[1]].name}: {advice}")
