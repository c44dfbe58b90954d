"""Development trials: held-out speakers, in the conditions that a calibration must hold in."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from picasso.audio import RATE, Recording, simulate
from picasso.audio.recording import Samples
from picasso.corpus import Corpus, Trial, Utterance, make_trials
from picasso.corpus.protocol import natural_order
from picasso.errors import SettingError
from picasso.training.speech import seeded

# A corpus gives development trials only if this many of its speakers repeat a text.
MIN_SPEAKERS = 4
# Of noisy trials: in babble or steady noise, and beside a machine, which masks less at one SNR.
NOISY_SNR_DB, MACHINE_SNR_DB = (-2.0, 28.0), (-5.0, 20.0)


@dataclass(frozen=True)
class Rendition:
    """A recording made of one or more utterances, with pauses between them and perhaps noise over them."""

    parts: tuple[Utterance, ...]
    snr_db: float | None = None
    tight: bool = False  # with its quiet ends cut off, as by a noise gate or an eager endpointer
    machine: bool = False  # whether the noise is a machine's

    def load(self, crowd: Samples) -> Recording:
        name = "+".join(part.id for part in self.parts)
        if self == Rendition(self.parts[:1]):
            return replace(self.parts[0].load(), name=name)
        rng = seeded(name, self.snr_db)
        first, *rest = (part.load().samples for part in self.parts)
        pauses = [np.zeros(int(rng.uniform(0, 0.3) * RATE), np.float32) for _ in rest]
        samples = np.concatenate([first, *(each for pair in zip(pauses, rest, strict=True) for each in pair)])
        if self.tight:
            power = np.convolve(samples**2, np.ones(RATE // 50), "same")
            loud = np.flatnonzero(power >= power.max() * 10 ** (-rng.uniform(25, 35) / 10))
            samples = samples[loud[0] : loud[-1] + 1]
            samples = np.pad(samples, (0, max(0, RATE // 4 - len(samples))))
        if self.snr_db is not None:
            steady = simulate.machine_noise if self.machine else simulate.coloured_noise
            noise = steady(len(samples), rng) if self.machine or rng.random() < 0.25 else crowd
            samples = simulate.add_noise(samples, noise, self.snr_db, rng)
        return Recording(samples, name)


@dataclass(frozen=True, eq=False)
class Condition:
    """The trials of one corpus in one condition."""

    corpus: str
    name: str
    across_calls: bool
    enrolments: dict[str, tuple[Rendition, ...]]
    trials: list[Trial]
    tests: dict[str, Rendition]


def hold_out(corpora: Sequence[Corpus], *, unseen: Collection[str] = ()) -> list[Corpus]:
    """The development speakers of each corpus that has any: a quarter of them, or up to half of a few.

    Those with the most target trials go first. The corpora named in `unseen` are held out whole.
    """
    held = []
    for corpus in corpora:
        speakers = {utterance.speaker for utterance in corpus.values()}
        targets = Counter(
            corpus[t.utterance].speaker for t in _trials(list(corpus.values()), nontargets=0)[1]
        )
        count = max(len(speakers) // 4, min(8, len(speakers) // 2))
        chosen = speakers if corpus.name in unseen else {speaker for speaker, _ in targets.most_common(count)}
        if len(chosen & targets.keys()) >= MIN_SPEAKERS:
            held.append(Corpus(corpus.name, (u for u in corpus.values() if u.speaker in chosen)))
    return held


def conditions(corpus: Corpus, *, nontargets: int = 12, wrong_phrases: bool = True) -> Iterator[Condition]:
    """Plain trials; with other numbers of takes and calls; in noise; cut tight; and of several words."""
    utterances = list(corpus.values())
    plain = {utterance.id: Rendition((utterance,)) for utterance in utterances}
    noisy = {id: replace(each, snr_db=seeded(id).uniform(*NOISY_SNR_DB)) for id, each in plain.items()}
    machine = {
        id: replace(each, snr_db=seeded(id, 1).uniform(*MACHINE_SNR_DB), machine=True)
        for id, each in plain.items()
    }
    tight = {id: replace(each, tight=True) for id, each in plain.items()}
    phrases, joined = join_words(utterances)
    across_calls = len({(u.speaker, u.session) for u in utterances}) > len({u.speaker for u in utterances})
    for name, said, takes, enrolled, tested in (
        ("plain", utterances, 3, plain, plain),
        ("two takes", _backwards(utterances), 2, plain, plain),
        ("six takes", utterances, 6, plain, plain),
        ("two calls", _two_calls(utterances), 4, plain, plain),
        ("noisy", utterances, 3, plain, noisy),
        ("machine", _backwards(utterances), 3, plain, machine),
        ("tight", utterances, 3, tight, tight),
        ("phrases", phrases, 3, joined, joined),
    ):
        models, trials = _trials(said, takes=takes, min_takes=max(2, takes - 1), nontargets=nontargets)
        if trials:
            enrolments = {model: tuple(enrolled[id] for id in ids) for model, ids in models.items()}
            # Another voice saying other words is too easy to teach anything.
            trials = [trial for trial in trials if trial.kind in ("TC", "IC", "TW" if wrong_phrases else "")]
            yield Condition(corpus.name, name, across_calls, enrolments, trials, tested)


def join_words(utterances: Sequence[Utterance]) -> tuple[list[Utterance], dict[str, Rendition]]:
    """Phrases joined from one speaker's takes in one session, and how to make each.

    The phrases are near misses of one another: one word differs, or is missing.
    """
    takes = defaultdict(list)
    for utterance in utterances:
        takes[utterance.speaker, utterance.session, utterance.text].append(utterance)
    common = [text for text, _ in Counter(utterance.text for utterance in utterances).most_common(5)]
    patterns = [(0, 1, 2), (0, 3, 2), (4, 1, 2), (0, 1), (3, 4)] if len(common) == 5 else []
    phrases, renditions = [], {}
    for speaker, session in dict.fromkeys(key[:2] for key in list(takes)):
        for pattern in patterns:
            for parts in zip(*(takes[speaker, session, common[word]] for word in pattern), strict=False):
                id, text = "+".join(part.id for part in parts), " ".join(part.text for part in parts)
                phrases.append(replace(parts[0], id=id, text=text))
                renditions[id] = Rendition(parts)
    return phrases, renditions


def _backwards(utterances: Sequence[Utterance]) -> list[Utterance]:
    """The last takes and sessions first, so that other takes enrol."""
    sessions = sorted({utterance.session for utterance in utterances}, key=natural_order, reverse=True)
    ranks = {session: str(rank) for rank, session in enumerate(sessions)}
    return [replace(utterance, session=ranks[utterance.session]) for utterance in reversed(utterances)]


def _two_calls(utterances: Sequence[Utterance]) -> list[Utterance]:
    """The speakers of three sessions or more, with their first two as one."""
    sessions = defaultdict(set)
    for utterance in utterances:
        sessions[utterance.speaker].add(utterance.session)
    firsts = {name: sorted(each, key=natural_order)[:2] for name, each in sessions.items() if len(each) > 2}
    return [
        replace(u, session=firsts[u.speaker][0]) if u.session in firsts[u.speaker] else u
        for u in utterances
        if u.speaker in firsts
    ]


def _trials(
    utterances: Sequence[Utterance], **options: int
) -> tuple[dict[str, tuple[str, ...]], list[Trial]]:
    try:
        return make_trials(utterances, **options)
    except SettingError:  # nobody repeats a text often enough
        return {}, []
