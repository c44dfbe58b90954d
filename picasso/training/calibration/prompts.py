"""Development trials of prompted strings, joined from held-out speakers' words, and their calibration."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from picasso.audio.recording import Samples
from picasso.batch.cache import Cache, digest, identity
from picasso.client.words import Said
from picasso.corpus import Corpus
from picasso.engine.draft import Draft
from picasso.engine.judge import Judge
from picasso.engine.model import Calibration, WorldModel
from picasso.errors import EnrolmentError
from picasso.hmm import NoPathError
from picasso.numerics.logistic import Floats
from picasso.progress import track
from picasso.scoring import Axis, Fusion, PromptFusion, Regression
from picasso.scoring.prompted import WHOLE, answer_signs
from picasso.training.calibration.callers import Caller, callers
from picasso.training.calibration.fitting import Prior, fit_regression
from picasso.training.calibration.measuring import Bench
from picasso.training.calibration.renditions import Rendition
from picasso.training.calibration.weighting import ACROSS_CALLS
from picasso.training.speech import seeded
from picasso.world.strings import Answer

# The lengths of one speaker's answers.
LENGTHS = (5, 3, 5, 1, 6, 4, 2, 5, 5, 5)
CALLERS = 14  # of one corpus, at most
IMPOSTORS = 4  # clients that each answer is also played to
NOISY, NOISY_SNR_DB = 0.25, (5.0, 30.0)
# With fewer trials of any kind, the calibration is left unfitted.
MIN_TRIALS = 20
# What a new calibration for prompts reads: of each word, and of the voice and the words of a whole answer.
WORD = Regression.blank(("unexplained", "shortfall", "phrase", "phrase_lead", "speaker_lead"))
SPEAKER, SPEAKER_AXES = (
    ("speaker", "speaker_lead"),
    (Axis("words", (1, 6), logarithmic=True), Axis("snr_db", (5, 25))),
)
PHRASE = Regression.blank(
    ("every_word",),
    ("most_unexplained", "most_surplus"),
    ("most_other_speech", "most_other_word"),
    ("added", "every_word"),
)
# An answer with a word too many or too few can serve several prompts, so it counts this many times.
WRONG_LENGTH = 8.0
VOICE_TIE = 3e-4

Words = dict[str, Floats]  # the measurements of an answer's words
Example = tuple[Mapping[str, float], bool, float]  # measurements, whether they are a target's, and a weight


class PromptTrial(NamedTuple):
    speaker: str  # who is claimed
    answer: Rendition
    prompt: tuple[str, ...]
    kind: str  # TC, IC or TW
    suspects: tuple[int, ...] = ()  # for TW: one of these words of the prompt, at least, was not said so


def prompt_trials(people: dict[str, Caller]) -> list[PromptTrial]:
    """Each answer with its own prompt, with near misses of it, and against others of the same gender."""
    known = {speaker: sorted({u.text for u in caller.enrolment}) for speaker, caller in people.items()}
    trials = []
    for speaker, caller in people.items():
        rng, gender = seeded("prompts", speaker), caller.enrolment[0].gender
        peers = [
            other for other in people if other != speaker and people[other].enrolment[0].gender == gender
        ]
        for number, length in enumerate(LENGTHS):
            call = caller.calls[number % len(caller.calls)]
            parts = tuple(call[index] for index in rng.permutation(len(call))[:length])
            answer = Rendition(parts, rng.uniform(*NOISY_SNR_DB) if rng.random() < NOISY else None)
            prompt = tuple(part.text for part in parts)
            trials.append(PromptTrial(speaker, answer, prompt, "TC"))
            misses = _near_misses(prompt, known[speaker], rng)
            trials += (PromptTrial(speaker, answer, asked, "TW", suspects) for asked, suspects in misses)
            claimable = [other for other in peers if {*prompt} <= {*known[other]}]
            trials += (
                PromptTrial(str(o), answer, prompt, "IC") for o in rng.permutation(claimable)[:IMPOSTORS]
            )
    return trials


def _near_misses(
    said: tuple[str, ...], vocabulary: Sequence[str], rng: np.random.Generator
) -> Iterator[tuple[tuple[str, ...], tuple[int, ...]]]:
    """Prompts with a word changed, added or left out, or two swapped, and where they go wrong."""
    for at in rng.permutation(len(said))[:2].tolist():
        other = str(rng.choice([word for word in vocabulary if word != said[at]]))
        yield (*said[:at], other, *said[at + 1 :]), (at,)
    at = int(rng.integers(len(said) + 1))
    other = str(rng.choice([word for word in vocabulary if word not in said[max(at - 1, 0) : at + 1]]))
    yield (*said[:at], other, *said[at:]), tuple(range(max(at - 1, 0), min(at + 1, len(said)) + 1))
    if len(said) > 2 and said[at := int(rng.integers(1, len(said) - 1))] != said[at - 1]:
        yield (*said[: at - 1], said[at], said[at - 1], *said[at + 1 :]), (at - 1, at)
        yield (*said[:at], *said[at + 1 :]), (at - 1, at)


def calibrate_prompts(model: WorldModel, development: Sequence[Corpus], bench: Bench) -> Calibration:
    """`development` holds speakers whom `model.extractor` has never heard."""
    groups = [dict(islice(people.items(), CALLERS)) for corpus in development if (people := callers(corpus))]
    results = bench.workers.map(measure_prompts, (model, bench.crowd, bench.cache), groups)
    weighted = []
    for measured, people in zip(track(results, "prompted trials", total=len(groups)), groups, strict=True):
        across_calls = any(c.calls[0][0].session != c.enrolment[0].session for c in people.values())
        share, counts = ACROSS_CALLS if across_calls else 1, Counter(trial.kind for trial, _ in measured)
        weighted += [(trial, rows, share / counts[trial.kind]) for trial, rows in measured]
    # An outside network hears the answer in one piece, and our own hear it word by word too.
    back_ends, voices = model.calibration.back_ends, model.extractor.voices
    stand_ins = {each.stand_in.voice for each in back_ends.values() if each.stand_in}
    measures = [name for name, voice in voices.items() if not voice.needs_audio]
    measures += [name + WHOLE for name in voices if name not in stand_ins]
    prompts = fit_prompts(weighted, measures) or model.calibration.prompts
    return replace(model.calibration, prompts=prompts)


def fit_prompts(
    trials: Sequence[tuple[PromptTrial, Words, float]], voices: Iterable[str]
) -> PromptFusion | None:
    """From trials with their evidence and weights. None if they are too few."""
    counts, fusion = Counter(trial.kind for trial, _, _ in trials), PromptFusion()
    if min(counts[kind] for kind in ("TC", "IC", "TW")) < MIN_TRIALS:
        return None
    # Which suspect of a wrong answer shows its fault is known only once the words can be weighed.
    for _ in range(3):
        examples: list[Example] = []
        for trial, words, weight in trials:
            if (
                trial.kind != "IC"
                and len(trial.answer.parts) <= len(trial.prompt)
                and words["possible"].all()
            ):
                right, ratios = trial.kind == "TC", fusion.words(words)
                chosen = range(len(ratios)) if right else [min(trial.suspects, key=ratios.__getitem__)]
                examples += (({name: words[name][at] for name in words}, right, weight) for at in chosen)
        fusion = PromptFusion(_fit(WORD, examples))

    def against(rival: str, start: Regression) -> Regression:
        examples = [
            (
                fusion.summarise(words),
                t.kind == "TC",
                weight * (WRONG_LENGTH if len(t.answer.parts) != len(t.prompt) else 1),
            )
            for t, words, weight in trials
            if t.kind in ("TC", rival)
        ]
        return _fit(start, examples)

    speaker = Regression.blank((*SPEAKER, *voices), axes=SPEAKER_AXES)
    return replace(fusion, answer=Fusion(against("IC", speaker), against("TW", PHRASE)))


def _fit(start: Regression, examples: Sequence[Example]) -> Regression:
    rows, right, weights = zip(*examples, strict=True)
    evidence = {name: np.array([row[name] for row in rows], np.float64) for name in start.reads}
    # The prior has a deviation of 3, against as many trials of each class as the rarer one has.
    ridge = 1 / (36 * max(min(right.count(True), right.count(False)), 1))
    prior = Prior(ridge, VOICE_TIE)
    return fit_regression(start, evidence, np.array(right), np.array(weights), prior, signs=answer_signs(()))


def measure_prompts(
    shared: tuple[WorldModel, Samples, Cache], people: dict[str, Caller]
) -> list[tuple[PromptTrial, Words]]:
    """The trials that can be scored, each with the measurements of its words."""
    model, crowd, cache = shared
    extractor, transcriber, trials = model.extractor, model.calibration.transcriber, prompt_trials(people)
    fusion = model.calibration.fusion(transcriber)

    def measure() -> tuple[Words, ...]:
        scorers, heard, evidence = {}, {}, []
        for speaker, caller in people.items():
            takes = [
                Said(Answer(extractor, replace(u.load(), wide=None)), (u.text,)) for u in caller.enrolment
            ]
            with suppress(EnrolmentError):
                scorers[speaker] = Judge(
                    model, Draft(extractor, takes, transcriber=transcriber).voiceprint
                ).strings
        for speaker, rendition, prompt, *_ in trials:
            if rendition not in heard:
                heard = {rendition: Answer(extractor, replace(rendition.load(crowd), wide=None))}
            rows: Words = {}
            if (scorer := scorers.get(speaker)) and heard[rendition].take.has_speech:
                with suppress(NoPathError):
                    rows = scorer.measure(heard[rendition], prompt).evidence
            evidence.append(rows)
        return tuple(evidence)

    inputs = [[identity(u) for u in caller.enrolment] for caller in people.values()]
    asked = [(t.speaker, t.prompt, t.answer.snr_db, [identity(u) for u in t.answer.parts]) for t in trials]
    key = digest(extractor, model.calibration.back_ends, fusion, transcriber, crowd, inputs, asked)
    evidence = cache.fetch("prompts", key, tuple[Words, ...], measure)
    return [(trial, rows) for trial, rows in zip(trials, evidence, strict=True) if len(rows)]
