"""Whether the takes of an enrolment of digits say those digits, and all in one voice."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from picasso.client import enrol
from picasso.client.words import Said
from picasso.engine.draft import Draft, Piece
from picasso.engine.model import WorldModel
from picasso.errors import Fault
from picasso.hmm import NoPathError
from picasso.networks.projection import group_means
from picasso.scoring import Scorer
from picasso.scoring.back_end import Placed
from picasso.world import GARBAGE, Extractor, Take
from picasso.world.digits import meaning
from picasso.world.pronunciation import spellings_of
from picasso.world.strings import Joined

# A digit's text is wrong if its other takes fit it this much worse than another digit does.
MIN_LEAD = -6.5
# A take says no digits if its typical one has less than this phrase_llr against their other takes: for a
# string, and for a digit alone.
MIN_STRING_FIT, MIN_DIGIT_FIT = -2.5, -5.0
# The world model does not find a string's digits if these two add up to more: the nats by which any other
# units fit a frame of its speech better, and the share of its speech that is no digit.
MAX_MISFIT = 1.1
# Two groups of takes are two people if the cosine between them is less than this share of that within them.
# Each nat of the mean speaker_llr between their digits adds the second number to that share.
MIN_GROUP_LIKENESS, _PER_NAT = 0.47, 0.04
# They are two people in any case if that mean is below this.
MIN_GROUP_AGREEMENT = -3.0
_SHARED_DIGITS = 3  # the fewest that give such a mean
_GROUP_DIGITS = 4  # the fewest in a group
# The sayings of a digit that another is held against. More would make the work grow as the square.
_REFERENCES = 4


def odd_digits(model: WorldModel, draft: Draft) -> Iterator[Fault]:
    """Takes that do not say their digits or, failing that, those of a second person."""
    if faults := dict(_other_texts(model, draft)):
        yield from (Fault(n, "other-text", f"{draft.cuts[n].name}: {advice}") for n, advice in faults.items())
        return
    for number in _other_voice(model, draft):
        advice = "is not the same voice as the other takes; let one person say every take"
        yield Fault(number, "other-voice", f"{draft.cuts[number].name}: {advice}")


def finds_digits(extractor: Extractor, said: Said) -> bool:
    """Whether the world model finds a string's digits in it by itself, as phones or as whole words."""
    misfits, take = [], said.answer.whole
    for inventory, lexicon in (("hmm", extractor.lexicon), ("words", None)):
        if inventory in extractor.units:
            slots = [spellings_of(word, extractor.units[inventory], lexicon) for word in said.words]
            name = extractor.best if inventory == "hmm" else inventory
            with suppress(NoPathError):
                if all(slots):
                    path = (phrase := Joined.of(extractor, name, slots).phrase).decode(take)
                    lost = take.free_path(name).log_likelihood - path.log_likelihood
                    outside = np.average(phrase.mixtures_on(path) <= GARBAGE, weights=take.loud_speech + 1e-9)
                    misfits.append(lost / take.frames.speech.sum() + outside)
    return min(misfits, default=np.inf) <= MAX_MISFIT


def _other_texts(model: WorldModel, draft: Draft) -> Iterator[tuple[int, str]]:
    """A wrong text lowers the agreement of that digit's right takes too, so only its worst is blamed."""
    scorers = {word: model.scorer(each) for word, each in draft.models.items()}
    fits: dict[int, list[float]] = defaultdict(list)
    for word, pieces in draft.pieces.items():
        rivals, leads = [scorer for other, scorer in scorers.items() if meaning(other) != meaning(word)], []
        for piece in pieces if len(pieces) > 1 and rivals else ():
            own = _ratio(
                model, _scorer(model, draft, word, [p for p in pieces if p is not piece]), piece, "phrase"
            )
            fits[piece.number].append(own)
            # A digit that fits its own takes well is right, whatever else it fits.
            if own < 0:
                leads.append(
                    (own - max(_ratio(model, each, piece, "phrase") for each in rivals), piece.number)
                )
        if leads and min(leads)[0] < MIN_LEAD:
            yield min(leads)[1], f"its {word} is unlike the other takes'; check the text, or record it again"
    for number, found in fits.items():
        if np.median(found) < (MIN_STRING_FIT if len(found) > 2 else MIN_DIGIT_FIT):
            yield number, f"does not say {' '.join(draft.cuts[number].words)}; record it again"


def _other_voice(model: WorldModel, draft: Draft) -> list[int]:
    """The voice networks split the takes into the two most unlike groups, and the digits' ratios judge."""
    pieces = [(word, piece) for word, found in draft.pieces.items() for piece in found]
    numbers = np.array([piece.number for _, piece in pieces])
    group, cosine = _split(_directions(model, [piece.own for _, piece in pieces]), numbers)
    ratios = []
    for word, found in draft.pieces.items():
        sides = [[each for each in found if (each.number in group) == side] for side in (True, False)]
        for ours, theirs in (sides, sides[::-1]) if all(sides) else ():
            scorer = _scorer(model, draft, word, ours[:1])
            ratios.append(np.mean([_ratio(model, scorer, each, "speaker") for each in theirs[:_REFERENCES]]))
    llr = np.clip(ratios, -10, 10).mean() if len(ratios) >= 2 * _SHARED_DIGITS else 0.0
    return group if cosine + _PER_NAT * llr < MIN_GROUP_LIKENESS or llr < MIN_GROUP_AGREEMENT else []


def _split(vectors: NDArray, numbers: NDArray) -> tuple[list[int], float]:
    """The takes of the smaller group, and the mean cosine between the groups over that within them.

    `vectors` (N, E) are of digits, and `numbers` (N,) of their takes. The takes are cut in two along the
    direction in which they differ most.
    """
    takes, owners = np.unique(numbers, return_inverse=True)
    best: tuple[float, list[int], float] = (0.0, [], 1.0)
    if not vectors.size:
        return best[1:]
    means = group_means(vectors, owners)
    order = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[0][:, 0].argsort()
    cosines, others = vectors @ vectors.T, ~np.eye(len(vectors), dtype=bool)
    for count in range(1, len(takes)):
        inside = np.isin(owners, order[:count])
        if min(inside.sum(), (~inside).sum()) >= _GROUP_DIGITS:
            across = inside[:, None] != inside
            between, within = cosines[across].mean(), cosines[~across & others].mean()
            smaller = inside if (inside.sum(), inside[0]) < ((~inside).sum(), ~inside[0]) else ~inside
            # A small group differs more by chance.
            contrast = (between - within) * np.sqrt(across.mean())
            best = min(best, (contrast, np.unique(numbers[smaller]).tolist(), between / max(within, 1e-6)))
    return best[1:]


def _directions(model: WorldModel, takes: Sequence[Take]) -> NDArray:
    """(N, E): side by side, the unit vectors of the voices that have one for every take."""
    columns = [np.zeros((len(takes), 0), np.float32)]
    for name, back_end in model.calibration.back_ends.items():
        placed = [each.direction for take in takes if (each := Placed.take(back_end, name, take))]
        columns += [np.array(placed)] if len(placed) == len(takes) else []
    return np.hstack(columns)


def _scorer(model: WorldModel, draft: Draft, word: str, pieces: Sequence[Piece]) -> Scorer:
    takes = [each.own if each.own.has_speech else each.heard for each in pieces[:_REFERENCES]]
    return model.scorer(enrol(model.extractor, draft.models[word].phrase, takes))


def _ratio(model: WorldModel, scorer: Scorer, piece: Piece, name: str) -> float:
    hopeless, fusion = (
        model.extractor.settings.cutting.hopeless,
        model.calibration.fusion(scorer.phrase.transcriber),
    )
    try:
        evidence = model.calibration.evidence(
            scorer, piece.own if piece.own.has_speech else piece.heard, whole=True
        )
    except NoPathError:
        return hopeless
    return max(getattr(fusion, name)(evidence).item(), hopeless)
