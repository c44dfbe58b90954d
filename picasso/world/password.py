"""A password's world HMM, inferred from the takes or looked up from its text."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import chain, pairwise

from picasso.errors import EnrolmentError
from picasso.hmm import NoPathError
from picasso.world.extractor import Extractor
from picasso.world.phrase import Phrase
from picasso.world.pronunciation import spellings_of, split_words, transcript_words
from picasso.world.take import Take
from picasso.world.units import GARBAGE, phrase_graph

Spelling = tuple[int, ...]

# Transcriptions that are tried against all takes. More would make the work grow as the square.
MAX_CANDIDATES = 8


def infer_phrase(
    extractor: Extractor, takes: Sequence[Take], *, transcriber: str | None = None, graph: bool = False
) -> Phrase:
    """The transcription that best explains all takes or, with `graph`, that and the others' variants."""
    name = transcriber or extractor.best
    spellings = [take.transcription(name) or _likeliest_unit(take, name) for take in takes[:MAX_CANDIDATES]]
    best, phrase = _best(extractor, name, takes, spellings)
    if not graph:
        return phrase
    slots = _alternatives(best, spellings)
    return Phrase.join(extractor, name, phrase_graph(slots, extractor.settings.decoding, pauses_within=True))


def look_up_phrase(
    extractor: Extractor, takes: Sequence[Take], text: str, *, transcriber: str | None = None
) -> Phrase:
    """The pronunciation of `text` that best explains all takes: as phones, or as whole "words"."""
    name = transcriber or (extractor.best if "hmm" in extractor.units else "words")
    units = extractor.transcriber(name).units
    if name == "alisp":
        raise EnrolmentError(
            "ALISP units have no spelling; leave out the text or choose another transcriber",
            code="unknown-text",
            settings=["text", "transcriber"],
        )
    slots, lexicon = [], None if name == "words" else extractor.lexicon
    words = ([w] if spellings_of(w, units, lexicon) else split_words(w) for w in transcript_words(text))
    for word in chain.from_iterable(words):
        slots.append(spellings_of(word, units, lexicon))
        if not slots[-1]:
            raise EnrolmentError(
                f"the world model does not know the word {word!r}; enrol without a text",
                code="unknown-text",
                settings=["text"],
            )
    if not slots:
        raise EnrolmentError(
            "the text has no words; give the password, or enrol without a text",
            code="unknown-text",
            settings=["text"],
        )
    choices = Phrase.join(extractor, name, phrase_graph(slots, extractor.settings.decoding))
    try:
        paths = [choices.decode(take) for take in takes[:MAX_CANDIDATES]]
    except NoPathError:
        raise EnrolmentError(
            "a take is too short for the text; check the text and the takes", code="unknown-text"
        ) from None
    return _best(
        extractor, name, takes, [units.spell(choices.origins[choices.mixtures_on(p)]) for p in paths]
    )[1]


def _likeliest_unit(take: Take, transcriber: str) -> Spelling:
    """For speech so short or faint that pause and garbage explain all of it."""
    owners = take.extractor.transcriber(transcriber).units.owners[GARBAGE + 1 :]
    return (int(owners[take.scores(transcriber)[:, GARBAGE + 1 :].max(axis=0).argmax()]),)


def _best(
    extractor: Extractor, transcriber: str, takes: Sequence[Take], spellings: Iterable[Spelling]
) -> tuple[Spelling, Phrase]:
    rated = []
    for spelling in sorted(set(spellings)):
        graph = phrase_graph([[spelling]], extractor.settings.decoding, pauses_within=True)
        phrase = Phrase.join(extractor, transcriber, graph)
        try:
            rated.append((sum(phrase.decode(take).log_likelihood for take in takes), spelling, phrase))
        except NoPathError:
            continue
    if not rated:
        raise EnrolmentError(
            "no phrase fits all the takes; record them again, saying the same each time",
            code="different-phrase",
        )
    return max(rated, key=lambda entry: entry[0])[1:]


def _alternatives(best: Spelling, spellings: Iterable[Spelling]) -> list[list[Spelling]]:
    """Slots: the units on which all spellings agree, and between them what each one has there."""
    places = []  # for each spelling, where in it each matched unit of `best` stands
    for spelling in spellings:
        blocks = SequenceMatcher(None, best, spelling, autojunk=False).get_matching_blocks()
        matched = {a + i: b + i for a, b, size in blocks for i in range(size)}
        places.append((spelling, matched | {-1: -1, len(best): len(spelling)}))
    anchors = sorted(set.intersection(*(set(matched) for _, matched in places)))
    slots = []
    for before, after in pairwise(anchors):
        between = {spelling[matched[before] + 1 : matched[after]] for spelling, matched in places}
        slots += [sorted(between)] if any(between) else []
        slots += [[best[after : after + 1]]] if after < len(best) else []
    return slots
