"""Enrolment and trial lists for any corpus whose speakers and texts are known."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from picasso.corpus.enrolments import Enrolments
from picasso.corpus.trials import Trial
from picasso.corpus.utterance import Corpus, Utterance
from picasso.errors import SettingError


@dataclass(frozen=True)
class _Model:
    speaker: str
    text: str
    held: list[Utterance]  # set aside for enrolment
    targets: list[Utterance]


def natural_order(name: str) -> list[str | tuple[int, str]]:
    """A sort key that puts `take2` before `take10`."""
    parts = re.split(r"0*([0-9]+)", name)
    return [(len(part), part) if index % 2 else part for index, part in enumerate(parts)]


def select_test_split(corpus: Corpus, split: str | None = None) -> Corpus:
    """The named split. By default it is `eval`, or everything in a corpus that has no splits."""
    splits = {take.split for take in corpus.values()} - {""}
    split = (split or ("eval" if splits else "all")).lower()
    if split in splits:
        return corpus.select(split=split)
    if split != "all":
        raise SettingError(
            f"{corpus.name}: no split {split!r}; give {' or '.join([*sorted(splits), 'all'])}",
            settings=["split"],
        )
    return corpus


def make_trials(
    utterances: Iterable[Utterance] | Mapping[str, Utterance],
    *,
    takes: int = 3,
    min_takes: int | None = None,
    reserve: int | None = None,
    nontargets: int = 30,
    seed: int = 0,
) -> tuple[Enrolments, list[Trial]]:
    """Make a model of each speaker's each text, and its TC, IC, TW and IW trials.

    A model enrols from its first `takes` takes, or from as few as `min_takes` (by default 2) where no more
    can be spared. A speaker with several sessions enrols from the first and is tested on the others. The
    first `reserve` takes (by default `takes`) are never tested, so lists made with one `reserve` and one
    `min_takes` hold the same trials whatever `takes` is. Each model gets at most `nontargets` trials of each
    other kind. An impostor is never known to be of another gender. Unlabelled utterances are left out.
    """
    min_takes = min(takes, 2) if min_takes is None else min_takes
    reserve = takes if reserve is None else reserve
    if not 1 <= min_takes <= takes <= reserve or nontargets < 0:
        raise SettingError(
            f"need 1 ≤ min takes ({min_takes}) ≤ takes ({takes}) ≤ reserve ({reserve}), "
            f"and non-targets ({nontargets}) ≥ 0"
        )
    given = utterances.values() if isinstance(utterances, Mapping) else utterances
    labelled = [utterance for utterance in given if utterance.speaker and utterance.text]
    models = list(_models(labelled, min_takes, reserve))
    if not models:
        raise SettingError(
            f"no trials can be made: no speaker has {min_takes} takes of a text and a later one to test; "
            "check the columns speaker, text and session, or ask for fewer takes"
        )
    held = {take.id for model in models for take in model.held}
    tests = _Tests([utterance for utterance in labelled if utterance.id not in held], labelled)

    enrolments: Enrolments = {}
    trials: list[Trial] = []
    for model in models:
        name = f"{model.speaker}-{model.text.replace(' ', '_')}"
        while name in enrolments:
            name += "+"
        enrolments[name] = tuple(take.id for take in model.held[:takes])
        chosen = {"TC": model.targets}
        for kind, candidates in tests.against(model, random.Random(f"{seed}/{name}")).items():
            chosen[kind] = list(islice(candidates, nontargets))
        for kind, utterances in chosen.items():
            for utterance in utterances:
                cells = name, utterance.id, "target" if kind == "TC" else "nontarget", kind
                trials.append(Trial(*cells, cells=cells, line=len(trials) + 2))
    return enrolments, trials


def _models(utterances: list[Utterance], min_takes: int, reserve: int) -> Iterator[_Model]:
    groups, sessions = defaultdict(list), defaultdict(set)
    for utterance in utterances:
        groups[utterance.speaker, utterance.phrase].append(utterance)
        sessions[utterance.speaker].add(utterance.session)
    for (speaker, text), group in groups.items():
        if len(sessions[speaker]) > 1:
            first = min((take.session for take in group), key=natural_order)
            held = [take for take in group if take.session == first][:reserve]
            targets = [take for take in group if take.session != first]
        else:
            cut = min(reserve, len(group) - 1)
            held, targets = group[:cut], group[cut:]
        if len(held) >= min_takes and targets:
            yield _Model(speaker, text, held, targets)


class _Tests:
    """The takes that may be tested, indexed so that drawing a few does not visit them all."""

    def __init__(self, tests: list[Utterance], labelled: list[Utterance]) -> None:
        self._genders = {take.speaker: take.gender for take in labelled if take.gender}
        self._by_speaker = defaultdict(list)
        self._by_gender = defaultdict(list)
        self._by_text = defaultdict(list)
        genders = {"", *self._genders.values()}
        for take in tests:
            self._by_speaker[take.speaker].append(take)
            for gender in {"", self._genders[take.speaker]} if take.speaker in self._genders else genders:
                self._by_gender[gender].append(take)
                self._by_text[gender, take.phrase].append(take)
        self._mostly_other_texts = cache(self._find_mostly_other_texts)

    def _find_mostly_other_texts(self, gender: str, text: str) -> list[Utterance]:
        pool = self._by_gender[gender]
        if 2 * len(self._by_text[gender, text]) > len(pool):  # true of one text at most
            return [take for take in pool if take.phrase != text]
        return pool

    def against(self, model: _Model, rng: random.Random) -> dict[str, Iterator[Utterance]]:
        """The model's possible non-targets of each kind, in random order."""
        speaker, text, gender = model.speaker, model.text, self._genders.get(model.speaker, "")
        enrolled_in = {model.held[0].session} - {model.targets[0].session}  # empty with one session
        own = _shuffled(self._by_speaker[speaker], rng)
        same_text = _shuffled(self._by_text[gender, text], rng)
        other_text = _shuffled(self._mostly_other_texts(gender, text), rng)
        return {
            "IC": (take for take in same_text if take.speaker != speaker),
            "TW": (take for take in own if take.phrase != text and take.session not in enrolled_in),
            "IW": (take for take in other_text if take.speaker != speaker and take.phrase != text),
        }


def _shuffled(pool: Sequence[Utterance], rng: random.Random) -> Iterator[Utterance]:
    """A Fisher-Yates shuffle that costs only as much as is taken from it."""
    moved: dict[int, int] = {}
    for done in range(len(pool)):
        pick = done + int(rng.random() * (len(pool) - done))  # random() is the same in every Python release
        yield pool[moved.get(pick, pick)]
        moved[pick] = moved.get(done, done)
