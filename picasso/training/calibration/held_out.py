"""Chooses the development speakers, whom nothing but the calibration may learn from."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from statistics import median

from picasso.corpus import Corpus, Trial, Utterance, make_trials
from picasso.engine.model import WorldModel
from picasso.errors import SettingError
from picasso.world.pronunciation import split_words

# A corpus gives development trials only if this many of its speakers repeat a text, and from at most so many.
MIN_SPEAKERS, MAX_SPEAKERS = 4, 48
# Texts of more words are sentences. A shorter word in a sentence is mostly slurred into its neighbours.
PASSWORD_WORDS, WORD_LETTERS = 3, 4
CHILD_YEARS = 15


def speaker_key(corpus: Corpus, utterance: Utterance) -> str:
    return f"{corpus.name}/{utterance.speaker}"


def speaker_keys(corpora: Sequence[Corpus]) -> set[str]:
    return {speaker_key(corpus, u) for corpus in corpora for u in corpus.values() if u.speaker}


def unheard(corpora: Sequence[Corpus], model: WorldModel) -> list[Corpus]:
    """Each corpus without the speakers that `model` was fitted on."""
    known = set(model.speakers)
    return [Corpus(c.name, (u for u in c.values() if speaker_key(c, u) not in known)) for c in corpora]


def hold_out(corpora: Sequence[Corpus], *, unseen: Collection[str] = ()) -> list[Corpus]:
    """The development speakers of each corpus that has any: a quarter of them, or up to half of a few.

    A name means one person in all corpora. Children go first, then speakers of several sessions, and
    among those the ones with the most target trials. The corpora named in `unseen` are held out whole.
    """
    chosen: set[str] = set()
    for corpus in corpora:
        said = repeatable(corpus)
        speakers = {u.id: u.speaker for u in said}
        targets = Counter(speakers[trial.utterance] for trial in trials_of(said, nontargets=0)[1])
        everyone, sessions = {u.speaker for u in corpus.values()}, sessions_of(corpus.values())
        children = {u.speaker for u in corpus.values() if is_child(u)}
        ranked = sorted(
            targets,
            key=lambda name: (name in chosen, name in children, len(sessions[name]) > 1, targets[name]),
            reverse=True,
        )
        count = min(max(len(everyone) // 4, min(8, len(everyone) // 2)), MAX_SPEAKERS)
        if corpus.name in unseen:
            chosen |= everyone
        elif len(ranked[:count]) >= MIN_SPEAKERS:
            chosen.update(ranked[:count])
    held = (Corpus(c.name, (u for u in c.values() if u.speaker in chosen)) for c in corpora)
    return [corpus for corpus in held if len({u.speaker for u in corpus.values()}) >= MIN_SPEAKERS]


def of_sentences(corpus: Corpus) -> bool:
    """Whether its texts are sentences, whose words must be cut out to make trials."""
    lengths = [len(u.text.split()) for u in corpus.values() if u.text]
    return bool(lengths) and median(lengths) > PASSWORD_WORDS


def of_passwords(corpora: Iterable[Corpus]) -> list[Corpus]:
    """Those of short texts. Words that are cut out of sentences are no reason to change a calibration."""
    return [corpus for corpus in corpora if not of_sentences(corpus)]


def repeatable(corpus: Corpus) -> list[Utterance]:
    """Its utterances or, if they are sentences, each of their longer words, not yet with its own segment."""
    if not of_sentences(corpus):
        return list(corpus.values())
    return [
        replace(utterance, id=f"{utterance.id}#{place}", text=word)
        for utterance in corpus.values()
        for place, word in enumerate(split_words(utterance.text))
        if len(word) >= WORD_LETTERS
    ]


def is_child(utterance: Utterance) -> bool:
    """By the manifest's column `age`, in years."""
    age = utterance.columns.get("age", "")
    return age.isdecimal() and int(age) <= CHILD_YEARS


def sessions_of(utterances: Iterable[Utterance]) -> dict[str, set[str]]:
    sessions = defaultdict(set)
    for utterance in utterances:
        sessions[utterance.speaker].add(utterance.session)
    return sessions


def trials_of(
    utterances: Sequence[Utterance], **options: int
) -> tuple[dict[str, tuple[str, ...]], list[Trial]]:
    """As `make_trials`, but with none if nobody repeats a text often enough."""
    try:
        return make_trials(utterances, **options)
    except SettingError:
        return {}, []
