"""Development trials: held-out speakers, in the conditions that a calibration must hold in."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from picasso.corpus import Corpus, Trial, Utterance
from picasso.corpus.protocol import natural_order
from picasso.training.calibration.callers import by_phrase, callers, passwords
from picasso.training.calibration.held_out import sessions_of, trials_of
from picasso.training.calibration.renditions import LINE_SOUNDS, TALK_DB, Rendition
from picasso.training.speech import seeded

# Of noisy trials: in babble or steady noise, and beside a machine, which masks less at one SNR.
NOISY_SNR_DB, MACHINE_SNR_DB = (-2.0, 28.0), (-5.0, 20.0)
# What a test may hold beside the phrase. A take at a wrong rate and a list of guesses are never scored.
AMONG = (
    "words",
    "words",
    "twice",
    "television",
    "television",
    "talk",
    "music",
    "late start",
    "lost packets",
    *LINE_SOUNDS,
)
PHRASE_LENGTHS = (2, 3, 5)
IN_TALK = 0.15  # the share of those phrases which have faint talk under them
# The conditions that leave the recordings as they are.
AS_RECORDED = ("plain", "two takes", "six takes", "two calls")


@dataclass(frozen=True, eq=False)
class Condition:
    """The trials of one corpus in one condition."""

    corpus: str
    name: str
    across_calls: bool
    enrolments: dict[str, tuple[Rendition, ...]]
    trials: list[Trial]
    tests: dict[str, Rendition]
    cut: bool = False  # whether its words were cut out of sentences

    def speaker_of(self, model: str) -> str:
        return self.enrolments[model][0].parts[0].speaker


def conditions(corpus: Corpus, *, nontargets: int = 12) -> Iterator[Condition]:
    """Plain trials; with other numbers of takes and calls; noisy, tight or disturbed; of several words."""
    utterances = by_phrase(corpus)
    plain = {utterance.id: Rendition((utterance,)) for utterance in utterances}
    noisy = {id: replace(each, snr_db=seeded(id).uniform(*NOISY_SNR_DB)) for id, each in plain.items()}
    machine = {
        id: replace(each, snr_db=seeded(id, 1).uniform(*MACHINE_SNR_DB), machine=True)
        for id, each in plain.items()
    }
    tight = {id: replace(each, tight=True) for id, each in plain.items()}
    among = {u.id: disturbed(u, str(seeded(u.id, 2).choice(AMONG)), utterances) for u in utterances}
    # All takes of one text are on one line, so that impostors have the client's sound too.
    on_a_line = {
        u.id: disturbed(u, str(seeded(u.text).choice(list(LINE_SOUNDS))), utterances, line=u.text)
        for u in utterances
    }
    # Each text has its own room, noise and line, as when a relative picks up the client's telephone.
    one_room = {u.id: Rendition((u,), disturbance="call", line=u.text) for u in utterances}
    other_lines = {
        u.id: Rendition((u,), disturbance="call", line=f"{u.speaker}/{u.session}") for u in utterances
    }
    across_calls = len({(u.speaker, u.session) for u in utterances}) > len({u.speaker for u in utterances})
    for name, said, takes, enrolled, tested in (
        ("plain", utterances, 3, plain, plain),
        ("two takes", _backwards(utterances), 2, plain, plain),
        ("six takes", utterances, 6, plain, plain),
        ("two calls", _two_calls(utterances), 4, plain, plain),
        ("noisy", utterances, 3, plain, noisy),
        ("machine", _backwards(utterances), 3, plain, machine),
        ("tight", utterances, 3, tight, tight),
        ("among others", _backwards(utterances), 3, plain, among),
        ("on a line", utterances, 3, on_a_line, on_a_line),
        ("one room", _backwards(utterances), 3, one_room, one_room),
        ("other lines", utterances, 3, plain, other_lines),
        ("backwards", utterances, 3, plain, _some_noisy(plain)),
    ):
        models, trials = trials_of(said, takes=takes, min_takes=max(2, takes - 1), nontargets=nontargets)
        if trials:
            enrolments = {model: tuple(enrolled[id] for id in ids) for model, ids in models.items()}
            # Another voice saying other words is too easy to teach anything.
            trials = [trial for trial in trials if trial.kind in ("TC", "IC", "TW")]
            # A test that has the password among its other words is no wrong phrase.
            texts = {model: takes[0].parts[0].text for model, takes in enrolments.items()}
            trials = [
                t
                for t in trials
                if t.kind != "TW" or texts[t.model] not in {u.text for u in tested[t.utterance].others}
            ]
            if name in ("on a line", "one room"):
                # The client's wrong words come over the client's line too.
                heard = {
                    t: replace(enrolments[t.model][0], parts=tested[t.utterance].parts)
                    for t in trials
                    if t.kind == "TW"
                }
                tested = tested | {f"{t.utterance}@{t.model}": each for t, each in heard.items()}
                trials = [
                    t._replace(utterance=f"{t.utterance}@{t.model}") if t in heard else t for t in trials
                ]
            if name == "backwards":
                tested = tested | {f"{id}<": replace(each, disturbance=name) for id, each in tested.items()}
                trials = [t for t in trials if t.kind == "TC"]
                trials += [t._replace(utterance=f"{t.utterance}<", kind="TW") for t in trials]
            yield Condition(corpus.name, name, across_calls, enrolments, trials, tested)
    yield from _phrases(corpus, across_calls)


def thinned(condition: Condition, models: int, trials: int, wrong: int | None = None) -> Condition:
    """With at most so many `models`, spread over the speakers, and `trials` of each kind for each.

    Of wrong phrases each has `wrong`, if that is given. Hearing a take costs far more than a trial, so
    takes that are heard anyway go first.
    """
    turns: Counter[object] = Counter()

    def turn(key: object) -> int:
        turns[key] += 1
        return turns[key]

    shuffled = sorted(condition.enrolments, key=lambda model: seeded(condition.name, model).random())
    by_turn = sorted(shuffled, key=lambda model: turn(condition.speaker_of(model)))
    kept = {model: condition.enrolments[model] for model in by_turn[:models]}
    own = [trial for trial in condition.trials if trial.model in kept]
    drawn = [own[index] for index in seeded(condition.name).permutation(len(own))]
    chosen = [t for t in drawn if t.kind == "TC" and turn((t.model, t.kind)) <= trials]
    heard, most = {t.utterance for t in chosen}, {"IC": trials, "TW": trials if wrong is None else wrong}
    for trial in sorted(drawn, key=lambda t: t.utterance not in heard):
        if turn((trial.model, trial.kind)) <= most.get(trial.kind, 0):
            chosen.append(trial)
    return replace(condition, enrolments=kept, trials=chosen)


def disturbed(
    utterance: Utterance, disturbance: str, speech: Sequence[Utterance], *, line: str = ""
) -> Rendition:
    """Other words are the same speaker's, from that session. An echo and talk are other people's."""
    rng = seeded(line or utterance.id, disturbance, "others")
    if disturbance in ("echo", *TALK_DB):
        pool = [u for u in speech[:: 1 + len(speech) // 200] if line or u.speaker != utterance.speaker]
        pool, count = [u for u in pool if u.text != utterance.text] or pool, 6
    else:
        call = [u for u in speech if u.speaker == utterance.speaker and u.session == utterance.session]
        pool = [
            u for u in call if u is not utterance and (u.text == utterance.text) == (disturbance == "twice")
        ]
        count = {"words": int(rng.integers(1, 3)), "twice": 1, "guesses": 6}.get(disturbance, 0)
    others = tuple(pool[index] for index in rng.permutation(len(pool))[:count])
    return Rendition((utterance,), disturbance=disturbance, line=line, others=others)


def _phrases(corpus: Corpus, across_calls: bool) -> Iterator[Condition]:
    """Passwords of several words, half of them fluent. Most wrong phrases differ in one word, or lack it."""
    people, kinds, speech = callers(corpus), {"right": "TC", "impostor": "IC"}, list(corpus.values())
    enrolments, tests, trials = {}, {}, []
    for number, made in enumerate(p for length in PHRASE_LENGTHS for p in passwords(people, length, each=3)):
        model, fluent = str(number), bool(number % 2)
        enrolments[model] = tuple(replace(take, fluent=fluent) for take in made.takes)
        right = next((test for kind, test in made.tests if kind == "right"), None)
        other = [("reordered", Rendition(right.parts[::-1]))] if right else []
        for n, (kind, test) in enumerate(made.tests + other):
            tests[f"{model}-{n}"] = replace(test, fluent=fluent)
            trials.append(Trial(model, f"{model}-{n}", "", kinds.get(kind, "TW")))
    for id, test in (tests := _some_noisy(tests)).items():
        if test.snr_db is None and seeded(id, 5).random() < IN_TALK:
            tests[id] = replace(
                test, disturbance="talk", others=disturbed(test.parts[0], "talk", speech).others
            )
    if trials:
        yield Condition(corpus.name, "phrases", across_calls, enrolments, trials, tests)


def _some_noisy(renditions: dict[str, Rendition]) -> dict[str, Rendition]:
    """A quarter of them, so that no corner of a calibration goes without such trials."""
    snrs = {id: seeded(id, 3).uniform(*NOISY_SNR_DB) for id in renditions if seeded(id, 4).random() < 0.25}
    return {id: replace(each, snr_db=snrs.get(id)) for id, each in renditions.items()}


def _backwards(utterances: Sequence[Utterance]) -> list[Utterance]:
    """The last takes and sessions first, so that other takes enrol."""
    sessions = sorted({utterance.session for utterance in utterances}, key=natural_order, reverse=True)
    ranks = {session: str(rank) for rank, session in enumerate(sessions)}
    return [replace(utterance, session=ranks[utterance.session]) for utterance in reversed(utterances)]


def _two_calls(utterances: Sequence[Utterance]) -> list[Utterance]:
    """The speakers of three sessions or more, with their first two as one."""
    sessions = sessions_of(utterances)
    firsts = {name: sorted(each, key=natural_order)[:2] for name, each in sessions.items() if len(each) > 2}
    return [
        replace(u, session=firsts[u.speaker][0]) if u.session in firsts[u.speaker] else u
        for u in utterances
        if u.speaker in firsts
    ]
