"""A recipe's corpus: one manifest or several directories, as recorded or joined into sequences."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from picasso.audio import Recording
from picasso.batch.cache import identity
from picasso.corpus import Corpus, Utterance, read_corpus
from picasso.errors import SettingError
from picasso.experiment.recipe.reading import Recipe
from picasso.experiment.recipe.settings import CorpusTable
from picasso.training.calibration.held_out import speaker_key
from picasso.training.calibration.renditions import Rendition


@dataclass(frozen=True, slots=True)
class Joined(Utterance):
    """Single words of one speaker and session, said one after another."""

    parts: tuple[Utterance, ...] = ()

    def load(self) -> Recording:
        return Rendition(self.parts).load(np.zeros(0, np.float32))


def audio_identity(utterance: Utterance) -> list[tuple]:
    return [identity(part) for part in (utterance.parts if isinstance(utterance, Joined) else [utterance])]


@dataclass(frozen=True, eq=False)
class Source:
    """A corpus under its name in the recipe."""

    name: str
    table: CorpusTable
    corpus: Corpus
    folder: Path  # where its lists and features are looked for
    speaker_keys: dict[str, set[str]]  # each speaker's names in `WorldModel.speakers`


def open_source(recipe: Recipe, name: str, corpora: Path | None, *, allow_commands: bool) -> Source:
    table = recipe.settings.corpora[name]
    # All of the recipe's corpora are looked for, so that one message names everything that is missing.
    wanted = [path for each in recipe.settings.corpora for path in _splits(recipe, each).values()]
    found = recipe.locate_corpora(wanted, corpora)
    paths = {split.lower(): found[path] for split, path in _splits(recipe, name).items()}
    utterances, keys = [], dict[str, set[str]]()
    for split, path in paths.items():
        corpus = read_corpus(path, allow_commands=allow_commands)
        for each in corpus.values():
            keys.setdefault(each.speaker, set()).add(speaker_key(corpus, each))
            labelled = replace(each, split=split, columns={**each.columns, "split": split}) if split else each
            utterances.append(labelled)
    if table.join:
        utterances = list(join_words(utterances))
        if not utterances:
            raise SettingError(f"{name}: join needs speakers who each say five different texts; leave it out")
    first = next(iter(paths.values()))
    return Source(name, table, Corpus(name, utterances), first if first.is_dir() else first.parent, keys)


def _splits(recipe: Recipe, name: str) -> dict[str, str]:
    """The path of each split of a corpus. One that holds its own splits has one path, under no name."""
    path = recipe.settings.corpora[name].path
    return path if isinstance(path, dict) and path else {"": str(path or name)}


def join_words(utterances: Sequence[Utterance]) -> Iterator[Joined]:
    """Phrases joined from one speaker's takes in one session.

    The phrases are near misses of one another: one word differs, or is missing.
    """
    takes = defaultdict(list)
    for utterance in utterances:
        takes[utterance.speaker, utterance.session, utterance.phrase].append(utterance)
    common = [text for text, _ in Counter(utterance.phrase for utterance in utterances).most_common(5)]
    patterns = [(0, 1, 2), (0, 3, 2), (4, 1, 2), (0, 1), (3, 4)] if len(common) == 5 else []
    for speaker, session in dict.fromkeys(key[:2] for key in list(takes)):
        for pattern in patterns:
            for parts in zip(*(takes[speaker, session, common[word]] for word in pattern), strict=False):
                id, text = "+".join(part.id for part in parts), " ".join(part.text for part in parts)
                first = Joined(**{each.name: getattr(parts[0], each.name) for each in fields(Utterance)})
                yield replace(first, id=id, text=text, columns={**first.columns, "text": text}, parts=parts)
