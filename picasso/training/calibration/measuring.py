"""Takes the measurements of development trials, by the code that `enroll` and `verify` run."""

import gc
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

from picasso.audio.recording import Samples
from picasso.batch.cache import Cache, digest, identity
from picasso.client.words import Said
from picasso.engine.draft import Draft
from picasso.engine.screening import take_fault
from picasso.engine.voiceprint import PASSWORD
from picasso.errors import EnrolmentError
from picasso.hmm import NoPathError
from picasso.numerics.logistic import Floats
from picasso.parallel import Workers
from picasso.scoring import BackEnd, Evidence, Scorer, tabulate
from picasso.training.calibration.conditions import AS_RECORDED, Condition
from picasso.training.calibration.renditions import Rendition
from picasso.world import Extractor
from picasso.world.strings import Answer

# Takes are large, so only this many are kept. That is enough for those of one text.
KEPT_TAKES = 200


class Bench(NamedTuple):
    """What trials are made and measured with."""

    crowd: Samples  # babble
    workers: Workers
    cache: Cache


class Probe(NamedTuple):
    """What is measured, and by which model."""

    extractor: Extractor
    back_ends: dict[str, BackEnd]
    evidence: type[Evidence]
    measures: Iterable[str]
    transcribers: Iterable[str]


@dataclass(frozen=True, eq=False)
class Measured:
    """A condition's trials with, for each transcriber, their measurements by name: NaN if not scored."""

    condition: Condition
    evidence: dict[str, dict[str, Floats]]


def measure_conditions(probe: Probe, conditions: Sequence[Condition], bench: Bench) -> list[Measured]:
    """Also takes the measurements by which trials are weighed and their reliability is fitted."""
    names = sorted({*probe.measures, "snr_db", *probe.extractor.voices.keys() & {"voice"}})
    probe = probe._replace(measures=names, transcribers=list(probe.transcribers))
    key = digest(probe.extractor, probe.back_ends, bench.crowd, names, probe.transcribers)
    # Conditions that leave a corpus's recordings as they are share them, and so are one task.
    tasks = defaultdict(list)
    for number, each in enumerate(conditions):
        tasks[each.corpus if each.name in AS_RECORDED else number].append(each)
    shared = probe, bench.crowd, bench.cache, key
    results = bench.workers.tracked(_fetch, shared, tasks.values(), "development trials")
    return list(map(Measured, chain(*tasks.values()), chain(*results)))


_Tables = tuple[dict[str, dict[str, Floats]], ...]


def _fetch(shared: tuple[Probe, Samples, Cache, str], conditions: Sequence[Condition]) -> _Tables:
    probe, crowd, cache, key = shared
    used = [r for c in conditions for takes in c.enrolments.values() for r in takes]
    used += [c.tests[trial.utterance] for c in conditions for trial in c.trials]
    inputs = [
        ([identity(u) for u in (*each.parts, *each.others)], repr(replace(each, parts=(), others=())))
        for each in used
    ]
    key = digest(key, inputs, [trial.model for c in conditions for trial in c.trials])
    gc.collect()  # The takes of the task before are large, and may be held by reference cycles.
    return cache.fetch("development", key, _Tables, partial(_measure, probe, crowd, conditions))


def _measure(probe: Probe, crowd: Samples, conditions: Sequence[Condition]) -> _Tables:
    extractor, wide = probe.extractor, conditions[0].name in AS_RECORDED

    @lru_cache(KEPT_TAKES)
    def hear(rendition: Rendition) -> Said:
        # Simulated noise leaves the upper band clean, and would flatter it.
        recording = rendition.load(crowd)
        return Said(Answer(extractor, recording if wide else replace(recording, wide=None)), ())

    def measure(condition: Condition, model: str, tables: dict[str, dict[str, Floats]]) -> None:
        takes = list(map(hear, renditions := condition.enrolments[model]))
        # `enroll` refuses such takes. Whether takes agree is not known before there is a calibration.
        if any(take_fault(each.answer.take) for each in takes):
            return
        own = {n: condition.tests[t.utterance] for n, t in enumerate(condition.trials) if t.model == model}
        for transcriber, table in tables.items():
            text = " ".join(part.text for part in renditions[0].parts) if transcriber == "words" else None
            draft = Draft(extractor, takes, transcriber=transcriber, text=text)
            try:
                scorer = Scorer(extractor, draft.models[PASSWORD], probe.back_ends)
            except EnrolmentError:
                continue
            for number, rendition in own.items():
                if (take := hear(rendition).answer.take).has_speech:
                    with suppress(NoPathError):
                        evidence = probe.evidence(scorer, take)
                        for name in table if evidence.take.surely_speech else ():
                            table[name][number] = evidence[name]

    found = {
        each: {name: tabulate([None] * len(each.trials), probe.measures) for name in probe.transcribers}
        for each in conditions
    }
    models = [(condition, model) for condition in conditions for model in condition.enrolments]
    for condition, model in sorted(models, key=lambda each: each[0].enrolments[each[1]][0].parts[0].text):
        measure(condition, model, found[condition])
    return tuple(found.values())
