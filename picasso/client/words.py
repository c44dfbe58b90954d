"""Takes of word strings, with their text but no time marks, to the takes of each word."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from picasso.client.separating import separate
from picasso.errors import EnrolmentError, Fault
from picasso.hmm import NoPathError
from picasso.world import Extractor, Phrase, Take, infer_phrase, look_up_phrase
from picasso.world.pronunciation import spellings_of
from picasso.world.strings import Answer, Joined, Spelling, check_length, spelling_of


class Said(NamedTuple):
    answer: Answer
    words: tuple[str, ...]


class Word(NamedTuple):
    """A word's world HMM, and the client's takes of it."""

    phrase: Phrase
    takes: list[Take]


def learn_words(extractor: Extractor, takes: Sequence[Said], *, transcriber: str) -> dict[str, Word]:
    """Cut the takes at a first guess, infer each word's HMM like a password's, and cut again with those.

    The first guess comes from the world's phones, from its whole words, or from the words that the
    client said alone, which need no lexicon: whichever leads to HMMs that explain the takes best.
    """
    alone = [said for said in takes if len(said.words) == 1]
    strings = [said for said in takes if len(said.words) > 1]
    singles = defaultdict(list)
    for answer, (word,) in alone:
        singles[word].append(answer.take)
    if not strings:
        return infer_words(extractor, transcriber, singles)

    def cut(name: str, spellings: Mapping[str, Sequence[Spelling]]) -> dict[str, Word]:
        pieces = defaultdict(list, {word: list(found) for word, found in singles.items()})
        for answer, words in strings:
            try:
                check_length(answer, len(words))
                parts = Joined.of(extractor, name, [spellings[word] for word in words]).cut(answer)
            except NoPathError:
                index = [said.answer for said in takes].index(answer)
                fault = Fault(index, "other-text", f"{answer.take.name}: is too short for its text; check it")
                raise EnrolmentError.of([fault]) from None
            for word, part in zip(words, parts, strict=True):
                pieces[word].append(part.take)
        return infer_words(extractor, transcriber, pieces)

    def spelled(words: Mapping[str, Word]) -> dict[str, list[Spelling]]:
        return {word: [spelling_of(extractor, each.phrase)] for word, each in words.items()}

    def fit(spellings: Mapping[str, Sequence[Spelling]]) -> float:
        joined = (
            Joined.of(extractor, transcriber, [spellings[word] for word in said.words]) for said in takes
        )
        try:
            return sum(
                j.phrase.decode(s.answer.take).log_likelihood for j, s in zip(joined, takes, strict=True)
            )
        except NoPathError:
            return -float("inf")

    needed = sorted({word for said in strings for word in said.words})
    guides: list[tuple[str, dict[str, list[Spelling]]]]
    guides = [
        (name, _look_up(extractor, name, needed)) for name in ("hmm", "words") if name in extractor.units
    ]
    guides.append((transcriber, spelled(infer_words(extractor, transcriber, singles))))
    unknown = min(([word for word in needed if not known.get(word)] for _, known in guides), key=len)
    guesses = []
    fault = EnrolmentError(
        f"the world model cannot find {' '.join(unknown)} in a string; add takes of each alone",
        code="unknown-text",
    )
    for name, known in guides:
        if all(known.get(word) for word in needed):
            try:
                guesses.append(spelled(cut(extractor.best if name == "hmm" else name, known)))
            except EnrolmentError as error:
                fault = error
    if not guesses:
        raise fault
    return cut(transcriber, max(guesses, key=fit))


def _look_up(extractor: Extractor, inventory: str, words: Sequence[str]) -> dict[str, list[Spelling]]:
    lexicon = extractor.lexicon if inventory == "hmm" else None
    return {word: spellings_of(word, extractor.units[inventory], lexicon) for word in words}


def infer_words(extractor: Extractor, transcriber: str, pieces: Mapping[str, list[Take]]) -> dict[str, Word]:
    """Each word's world HMM, from its takes."""
    words = {}
    for word, found in sorted(pieces.items()):
        heard = [take for take in found if len(take.frames)]
        takes = [take for take in separate(heard) if take.has_speech or take in heard] or heard
        try:
            if transcriber == "words":
                phrase = look_up_phrase(extractor, takes, word, transcriber=transcriber)
            else:
                phrase = infer_phrase(extractor, takes, transcriber=transcriber)
        except EnrolmentError:
            names = ", ".join(dict.fromkeys(take.name for take in found))
            raise EnrolmentError(
                f"{names}: no one word fits every {word!r}; check the texts", code="other-text"
            ) from None
        words[word] = Word(phrase, takes)
    return words
