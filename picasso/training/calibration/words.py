"""Cuts the words that a speaker repeats out of sentences, so that they can stand for passwords."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from picasso.batch.cache import Cache, digest, identity
from picasso.corpus import Corpus, Utterance
from picasso.hmm import NoPathError
from picasso.parallel import Workers
from picasso.training.calibration.held_out import of_sentences, repeatable
from picasso.world import Extractor, Take
from picasso.world.pronunciation import spellings_of, split_words
from picasso.world.strings import Joined

# A word is kept if it lasts this long, its margin on each side included.
MIN_SECONDS, MARGIN_SECONDS = 0.33, 0.03
# The words that are cut from one corpus, and the letters of a word that is seldom too short.
MAX_WORDS, _LONG = 60, 6

Spans = tuple[tuple[float, float], ...]


def cut_words(corpus: Corpus, extractor: Extractor, *, workers: Workers, cache: Cache) -> Corpus:
    """A corpus of sentences as one of words, by aligning their transcripts. Any other is left as it is."""
    if not of_sentences(corpus) or "hmm" not in extractor.units:
        return corpus
    words = repeatable(corpus)
    takes = Counter((word.speaker, word.text) for word in words)
    speakers = Counter(text for (_, text), count in takes.items() if count > 2)
    ranked = sorted(speakers, key=lambda text: (len(text) >= _LONG and speakers[text] > 1, speakers[text]))
    chosen = set(ranked[-MAX_WORDS:])
    wanted = {word: word.id.rsplit("#", 1) for word in words if word.text in chosen}
    sentences = [corpus[id] for id in dict.fromkeys(id for id, _ in wanted.values())]
    found = workers.batched(_fetch, (extractor, cache), sentences, "words in sentences", size=200)
    spans = {sentence.id: each for sentence, each in zip(sentences, found, strict=True)}
    cut = []
    for word, (id, place) in wanted.items():
        start, end = spans[id][int(place)] if spans[id] else (0, 0)
        if end - start >= MIN_SECONDS:
            offset = word.segment[0] if word.segment else 0
            cut.append(replace(word, segment=(offset + start, offset + end)))
    return Corpus(corpus.name, cut)


def _fetch(shared: tuple[Extractor, Cache], sentences: Sequence[Utterance]) -> tuple[Spans, ...]:
    extractor, cache = shared
    key = digest(extractor.units["hmm"], extractor.phone_network, [(identity(u), u.text) for u in sentences])
    return cache.fetch("words", key, tuple[Spans, ...], partial(align_words, extractor, sentences))


def align_words(extractor: Extractor, sentences: Sequence[Utterance]) -> tuple[Spans, ...]:
    """Each word's start and end, and none for a sentence with a word that cannot be pronounced."""
    found: list[Spans] = [()] * len(sentences)
    for number, sentence in enumerate(sentences):
        slots = [
            spellings_of(w, extractor.units["hmm"], extractor.lexicon) for w in split_words(sentence.text)
        ]
        recording = sentence.load()
        take = Take(extractor, extractor.front_end.analyse(recording.samples))
        with suppress(NoPathError):
            if all(slots) and len(take.frames):
                times = take.frames.times[Joined.of(extractor, extractor.best, slots).spans(take)].tolist()
                found[number] = tuple(
                    (max(start - MARGIN_SECONDS, 0), min(end + MARGIN_SECONDS, recording.seconds))
                    for start, end in times
                )
    return tuple(found)
