"""The pairs with pseudo-impostors that a system's normalisers need beside its trials."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from picasso.corpus import Categories, Corpus, Utterance
from picasso.errors import SettingError
from picasso.experiment.normalisers import Normaliser
from picasso.experiment.ratios import Pairs
from picasso.experiment.recipe.decoding import Model, Pair
from picasso.experiment.recipe.settings import Trained
from picasso.training.speech import seeded
from picasso.world.pronunciation import transcript_words

T = TypeVar("T")


class Block(NamedTuple):
    """Pairs that are decoded and cached together, and their flags in `Pairs`."""

    pairs: list[Pair]
    impostor: bool = False
    cohort: bool = False
    own: bool = False


def model_of(system: Trained, takes: Sequence[Utterance]) -> Model:
    texts = {_text(system, take) for take in takes}
    if system.mode == "fixed" and (len(texts) > 1 or texts == {""}):
        raise SettingError(
            f'the takes with {takes[0].id!r} need one text; fill it in, or give mode = "password"'
        )
    return Model(tuple(take.id for take in takes), texts.pop())


def references(
    trials: list[Pair], steps: Sequence[Normaliser], system: Trained, impostors: list[Utterance]
) -> Iterator[Block]:
    """In fixed mode pseudo-impostors say the client's text, if any do. A password's say anything."""
    needs = {need for step in steps for need in step.needs}
    clients = list(dict.fromkeys(pair.model for pair in trials))
    texts = dict.fromkeys(model.text for model in clients)
    if "impostor" in needs:
        said = [(_text(system, utterance), utterance) for utterance in impostors]
        takes = {text: _sample(said, text, system.cohort) for text in texts}
        yield Block([Pair(m, u.id, m.text) for m in clients for u in takes[m.text]], impostor=True)
    if "own" in needs:
        yield Block([Pair(m, id, m.text) for m in clients for id in m.takes], own=True)
    if "cohort" not in needs:
        return
    enrolled = list(_cohort(system, impostors, max(len(model.takes) for model in clients)))
    cohorts = {text: _sample(enrolled, text, system.cohort) for text in texts}
    tests: dict[str, dict[str, None]] = defaultdict(dict)
    for pair in trials:
        tests[pair.claim][pair.test] = None
    members = [(text, speaker, model) for text in texts for speaker, model in cohorts[text]]
    yield Block([Pair(m, id, text) for text, _, m in members for id in tests[text]], cohort=True)
    # One normaliser after another, as in zt-norm: the second one's references must pass the first too.
    if sum(bool(step.needs) for step in steps) > 1 and "impostor" in needs:
        pairs = [Pair(m, u.id, text) for text, who, m in members for u in takes[text] if u.speaker != who]
        yield Block(pairs, impostor=True, cohort=True)
    if "own" in needs:
        own = {text: [id for model in clients if model.text == text for id in model.takes] for text in texts}
        yield Block([Pair(m, id, text) for text, _, m in members for id in own[text]], cohort=True)
        yield Block([Pair(m, id, text) for text, _, m in members for id in m.takes], own=True)


def describe(blocks: Sequence[Block], corpus: Corpus, handsets: Mapping[str, str]) -> Pairs:
    pairs, sizes = [pair for block in blocks for pair in block.pairs], [len(block.pairs) for block in blocks]
    impostor, cohort, own = np.repeat([block[1:] for block in blocks], sizes, axis=0).T

    def numbered(keys: Iterable) -> np.ndarray:
        return Categories.of(keys).codes.astype(np.intp)

    genders = {id: utterance.gender for id, utterance in corpus.items()}
    differs = [{genders[pair.model.takes[0]], genders[pair.test]} == {"f", "m"} for pair in pairs]
    return Pairs(
        numbered((pair.model, pair.claim) for pair in pairs),
        numbered((pair.test, pair.claim) for pair in pairs),
        numbered(handsets.get(pair.test, "") for pair in pairs),
        ~(impostor & differs),
        impostor,
        cohort,
        own,
    )


def _text(system: Trained, utterance: Utterance) -> str:
    return " ".join(transcript_words(utterance.text)) if system.mode == "fixed" else ""


def _cohort(
    system: Trained, impostors: list[Utterance], count: int
) -> Iterator[tuple[str, tuple[str, Model]]]:
    """A model of each speaker's each text, from up to `count` takes of the session that has the most."""
    sessions = defaultdict(list)
    for utterance in impostors:
        if utterance.speaker and transcript_words(utterance.text):
            sessions[utterance.speaker, utterance.phrase, utterance.session].append(utterance)
    fullest = {key[:2]: takes for key, takes in sorted(sessions.items(), key=lambda entry: len(entry[1]))}
    for (speaker, _), takes in fullest.items():
        if len(takes) >= min(count, 2):
            model = model_of(system, takes[:count])
            yield model.text, (speaker, model)


def _sample(entries: list[tuple[str, T]], text: str, count: int) -> list[T]:
    pool = [entry for said, entry in entries if said == text]
    pool = pool if len(pool) > 1 else [entry for _, entry in entries]
    if len(pool) < 2:
        raise SettingError("the normaliser needs pseudo-impostors who repeat a text; widen their population")
    return [pool[index] for index in sorted(seeded(text).permutation(len(pool))[:count])]
