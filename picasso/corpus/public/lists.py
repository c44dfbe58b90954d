"""The enrolment and trial lists of the public corpora.

Published figures rest on these very trials, so the order of the random draws must never change.
`protocol.py` makes lists for any other corpus.
"""

import random
from collections import defaultdict
from collections.abc import Iterable

from picasso.corpus.enrolments import Enrolments
from picasso.corpus.trials import Trial
from picasso.corpus.utterance import Utterance

_ENROLMENT_TAKES = 3
_MOST = {"TC": 120, "IC": 120, "TW": 30, "IW": 30}  # trials of each kind for one model


def public_lists(utterances: Iterable[Utterance]) -> tuple[Enrolments, list[Trial]]:
    """A model of each `eval` speaker's each password, and its trials."""
    takes = [take for take in utterances if take.split == "eval" and _password(take)]
    groups = defaultdict(list)
    for take in takes:
        groups[f"{take.speaker}-{_password(take).replace(' ', '_')}"].append(take)
    if any(take.session != "1" for take in takes):
        # Calls: the first one's two takes enrol. A word that was cut from its sentence is never tested.
        held = {model: [take for take in group if take.session == "1"] for model, group in groups.items()}
        held = {model: group for model, group in held.items() if len(group) == 2}
        later = (take for group in groups.values() for take in group if take.session != "1")
        tests = [take for take in later if not take.id.endswith("-cut")]
    else:
        held = {model: group[:_ENROLMENT_TAKES] for model, group in groups.items()}
        tests = [take for group in groups.values() for take in group[_ENROLMENT_TAKES:]]

    enrolments: Enrolments = {}
    trials, rng = [], random.Random(0)
    for model, group in held.items():
        pools = defaultdict(list)
        for test in tests:
            if test.gender == group[0].gender:
                voice = "T" if test.speaker == group[0].speaker else "I"
                pools[voice + ("C" if _password(test) == _password(group[0]) else "W")].append(test.id)
        if not pools["TC"]:
            continue
        enrolments[model] = tuple(take.id for take in group)
        for kind, most in _MOST.items():
            drawn = rng.sample(pools[kind], min(most, len(pools[kind])))
            trials += [Trial(model, test, "target" if kind == "TC" else "nontarget", kind) for test in drawn]
    return enrolments, sorted(trials)


def _password(take: Utterance) -> str:
    return take.columns.get("password", take.text)
