"""Measures development trials of prompted answers, and fits their calibration."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from picasso.audio.recording import Samples
from picasso.batch.cache import Cache, digest, identity
from picasso.client.vectors import gathered, heard_by
from picasso.client.words import Said
from picasso.corpus import Corpus
from picasso.engine.draft import Draft
from picasso.engine.judge import Judge
from picasso.engine.model import Calibration, WorldModel
from picasso.errors import EnrolmentError
from picasso.hmm import NoPathError
from picasso.numerics.logistic import Floats
from picasso.scoring import Axis, Fusion, PromptFusion, Regression
from picasso.scoring.prompted import WHOLE, answer_signs
from picasso.training.calibration.answers import Answers, PromptTrial, connected_answers, joined_answers
from picasso.training.calibration.fitting import Prior, fit_regression
from picasso.training.calibration.measuring import Bench
from picasso.training.calibration.renditions import Rendition
from picasso.world.strings import Answer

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


def calibrate_prompts(
    model: WorldModel, development: Sequence[Corpus], words: Sequence[Corpus], bench: Bench
) -> Calibration:
    """`development` holds speakers whom `model.extractor` has never heard, and `words` their words."""
    groups = [joined_answers(each) for each in words]
    groups = [g for g in (*groups, *(connected_answers(c, model.extractor) for c in development)) if g.trials]
    results = bench.workers.tracked(
        measure_prompts, (model, bench.crowd, bench.cache), groups, "prompted trials"
    )
    weighted = []
    for measured, group in zip(results, groups, strict=True):
        counts = Counter(trial.kind for trial, _ in measured)
        weighted += [(t, rows, group.share / max(counts[t.kind], MIN_TRIALS)) for t, rows in measured]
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
            if trial.kind != "IC" and trial.said <= len(trial.prompt) and words["possible"].all():
                right, ratios = trial.kind == "TC", fusion.words(words)
                chosen = range(len(ratios)) if right else [min(trial.suspects, key=ratios.__getitem__)]
                examples += (({name: words[name][at] for name in words}, right, weight) for at in chosen)
        fusion = PromptFusion(_fit(WORD, examples))

    def against(rival: str, start: Regression) -> Regression:
        examples = [
            (
                fusion.summarise(words),
                t.kind == "TC",
                weight * (WRONG_LENGTH if t.said != len(t.prompt) else 1),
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
    shared: tuple[WorldModel, Samples, Cache], answers: Answers
) -> list[tuple[PromptTrial, Words]]:
    """The trials that can be scored, each with the measurements of its words."""
    model, crowd, cache = shared
    extractor, transcriber, trials = model.extractor, model.calibration.transcriber, answers.trials
    fusion = model.calibration.fusion(transcriber)

    def hear(rendition: Rendition) -> Answer:
        return Answer(extractor, replace(rendition.load(crowd), wide=None))

    def measure() -> tuple[Words, ...]:
        scorers, heard, evidence = {}, {}, []
        for speaker, said in answers.enrolments.items():
            takes = [Said(hear(Rendition((utterance,))), words) for utterance, words in said]
            strings = gathered([heard_by(hear(each).take) for each in answers.strings.get(speaker, ())])
            with suppress(EnrolmentError):
                voiceprint = Draft(extractor, takes, transcriber=transcriber).voiceprint
                voiceprint = replace(voiceprint, strings=strings or voiceprint.strings)
                scorers[speaker] = Judge(model, voiceprint).strings
        for speaker, rendition, prompt, *_ in trials:
            if rendition not in heard:
                heard = {rendition: hear(rendition)}
            rows: Words = {}
            if (scorer := scorers.get(speaker)) and heard[rendition].take.has_speech:
                with suppress(NoPathError):
                    rows = scorer.measure(heard[rendition], prompt).evidence
            evidence.append(rows)
        return tuple(evidence)

    inputs = [[(identity(u), words) for u, words in said] for said in answers.enrolments.values()]
    asked = [(t.speaker, t.prompt, t.answer.snr_db, [identity(u) for u in t.answer.parts]) for t in trials]
    key = digest(extractor, model.calibration.back_ends, fusion, transcriber, crowd, inputs, asked)
    evidence = cache.fetch("prompts", key, tuple[Words, ...], measure)
    return [(trial, rows) for trial, rows in zip(trials, evidence, strict=True) if len(rows)]
