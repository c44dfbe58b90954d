"""Takes of word strings, with their text but no time marks, to the takes of each word."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from picasso.errors import EnrolmentError, Fault
from picasso.hmm import NoPathError
from picasso.world import Extractor, Phrase, Take, infer_phrase, look_up_phrase
from picasso.world.pronunciation import spellings_of
from picasso.world.strings import Answer, Joined, Spelling, check_length, spelling_of

Spellings = Mapping[str, Sequence[Spelling]]


class Said(NamedTuple):
    answer: Answer
    words: tuple[str, ...]  # none for a password


def cut_strings(
    extractor: Extractor,
    strings: Mapping[int, Said],
    known: Mapping[str, Sequence[Take]],
    *,
    transcriber: str,
) -> dict[int, list[Take]]:
    """Cut the strings at a first guess, infer each word's HMM like a password's, and cut again with those.

    The first guess comes from the world's phones, from its whole words, or from the `known` takes of single
    words, which need no lexicon: whichever leads to HMMs that explain the strings best. The strings are
    numbered for the faults of an `EnrolmentError`.
    """
    needed = sorted({word for said in strings.values() for word in said.words})
    singles = {word: list(known[word]) for word in needed if known.get(word)}

    def join(name: str, spellings: Spellings, said: Said) -> Joined:
        return Joined.of(extractor, name, [spellings[word] for word in said.words])

    def cut(name: str, spellings: Spellings) -> dict[int, list[Take]]:
        pieces = {}
        for index, said in strings.items():
            try:
                check_length(said.answer, len(said.words))
                pieces[index] = [piece.take for piece in join(name, spellings, said).cut(said.answer)]
            except NoPathError:
                short = f"{said.answer.take.name}: is too short for its text; check it"
                raise EnrolmentError.of([Fault(index, "other-text", short)]) from None
        return pieces

    def spelled(pieces: Mapping[int, list[Take]]) -> Spellings:
        takes = defaultdict(list, {word: list(found) for word, found in singles.items()})
        for index, found in pieces.items():
            for word, piece in zip(strings[index].words, found, strict=True):
                takes[word].append(piece)
        return {w: [spelling_of(extractor, infer_word(extractor, w, takes[w], transcriber))] for w in takes}

    def fit(spellings: Spellings) -> float:
        try:
            paths = (join(transcriber, spellings, s).phrase.decode(s.answer.take) for s in strings.values())
            return sum(path.log_likelihood for path in paths)
        except NoPathError:
            return -float("inf")

    guides: list[tuple[str, Spellings]] = [
        (name, _look_up(extractor, name, needed)) for name in ("hmm", "words") if name in extractor.units
    ]
    guides.append((transcriber, spelled({})))
    unknown = min(([word for word in needed if not guide.get(word)] for _, guide in guides), key=len)
    guesses = []
    fault = EnrolmentError(
        f"the world model cannot find {' '.join(unknown)} in a string; add takes of each alone",
        code="unknown-text",
    )
    for name, guide in guides:
        if all(guide.get(word) for word in needed):
            try:
                guesses.append(spelled(cut(extractor.best if name == "hmm" else name, guide)))
            except EnrolmentError as error:
                fault = error
    if not guesses:
        raise fault
    return cut(transcriber, max(guesses, key=fit))


def infer_word(extractor: Extractor, word: str, takes: Sequence[Take], transcriber: str) -> Phrase:
    """A word's world HMM, from its takes."""
    heard = [take for take in takes if len(take.frames)]
    try:
        if transcriber == "words":
            return look_up_phrase(extractor, heard, word, transcriber=transcriber)
        return infer_phrase(extractor, heard, transcriber=transcriber)
    except EnrolmentError:
        names = ", ".join(dict.fromkeys(take.name for take in takes))
        raise EnrolmentError(
            f"{names}: no one word fits every {word!r}; check the texts", code="other-text"
        ) from None


def _look_up(extractor: Extractor, inventory: str, words: Sequence[str]) -> Spellings:
    lexicon = extractor.lexicon if inventory == "hmm" else None
    return {word: spellings_of(word, extractor.units[inventory], lexicon) for word in words}
