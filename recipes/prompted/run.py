"""Prompted digits: impostors, wrong answers and attacks, through `picasso score --mode prompted`."""

import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import numpy as np
import soundfile
import typer

from picasso.audio import RATE
from picasso.corpus import read_corpus, read_table, write_enrolments, write_table
from picasso.corpus.public import require_corpora
from picasso.decision import DEFAULT_RISK
from picasso.evaluation import eer
from picasso.features import FrontEnd
from picasso.training.calibration.callers import callers
from picasso.training.calibration.renditions import Rendition
from picasso.training.speech import seeded
from picasso.world.digits import DIGITS, meaning, read_words

ROOT = Path(__file__).parents[2]


def random_prompt(rng):
    """As `picasso prompt` draws it, but repeatable: no digit follows itself."""
    return [DIGITS[number] for number in np.cumsum([rng.integers(10), *rng.integers(1, 10, 4)]) % 10]


def wrong_prompts(said, known, rng):
    """The prompts for which a recording of `said` is a wrong answer, by attack."""
    at, pair = rng.integers(len(said)), rng.choice(len(said), min(2, len(said)), replace=False)
    changed, swapped = list(said), np.array(said)
    changed[at] = rng.choice([digit for digit in known if digit != said[at]])
    swapped[pair] = swapped[pair[::-1]]
    prompts = {
        "replay": list(rng.choice(known, len(said))),
        "one changed": changed,
        "two swapped": list(swapped),
        "one too many": [*said[:at], *said[at + 1 :]],
        "one too few": [
            *said[:at],
            rng.choice([d for d in known if d not in said[max(at - 1, 0) : at + 1]] or known),
            *said[at:],
        ],
    }
    return {attack: prompt for attack, prompt in prompts.items() if prompt and prompt != list(said)}


def splice(takes):
    """What an attacker makes of recorded digits: each cut down to its speech, end to end."""
    parts = []
    for take in takes:
        frames = FrontEnd().analyse(samples := take.load().samples)
        start, end = frames.times[frames.speech][[0, -1]] + [-0.05, 0.05]
        parts.append(samples[max(0, int(start * RATE)) : int(end * RATE)])
    return np.concatenate(parts)


def joined_trials(corpus, folder, answers, impostors):
    """Three takes of each digit enrol. Five-digit answers are joined from the later takes."""
    people, paths, trials = callers(corpus), {}, []

    def keep(name, samples):
        paths[name] = folder / f"{name}.flac"
        soundfile.write(paths[name], np.clip(samples, -1, 1), RATE)
        return name

    for speaker, caller in people.items():
        rng, later = seeded("recipe", speaker), defaultdict(list)
        for take in caller.calls[0]:
            later[read_words(take.text)[0]].append(take)

        def say(digits, later=later, rng=rng):
            return tuple(later[digit][rng.integers(len(later[digit]))] for digit in digits)

        for number in range(answers):
            said, name = random_prompt(rng), f"{speaker}-answer-{number}"
            keep(name, Rendition(say(said)).load(None).samples)
            trials.append((speaker, name, said, "right"))
            trials += [(speaker, name, p, attack) for attack, p in wrong_prompts(said, DIGITS, rng).items()]
            others = rng.permutation([other for other in people if other != speaker])[:impostors]
            trials += [(other, name, said, "impostor") for other in others]
            if number % 4 == 0:
                asked = random_prompt(rng)
                trials.append((speaker, keep(f"{name}-spliced", splice(say(asked))), asked, "spliced"))
        counted = keep(f"{speaker}-counting", splice(say(DIGITS * 5)))
        trials += [(speaker, counted, random_prompt(rng), "counting") for _ in range(2)]
    return {speaker: [u.id for u in caller.enrolment] for speaker, caller in people.items()}, paths, trials


def connected_trials(corpus, impostors):
    """Each digit string is an answer. The speaker's other utterances enrol, if they hold all its digits."""
    words = {id: read_words(utterance.text) for id, utterance in corpus.items()}
    numeric = {id: [meaning(word) in DIGITS for word in said] for id, said in words.items()}
    strings = [id for id in corpus if len(words[id]) > 2 and all(numeric[id])]
    enrolments, trials = {}, []
    for id in strings:
        rng, own = seeded("recipe", id), corpus[id]
        takes = [
            u.id for u in corpus.values() if u.speaker == own.speaker and u is not own and any(numeric[u.id])
        ]
        known = {word for take in takes for word in words[take]}
        if not known >= {*words[id]}:
            continue
        enrolments[id], said = takes, [meaning(word) for word in words[id]]
        trials.append((id, id, said, "right"))
        digits = sorted({meaning(word) for word in known} & {*DIGITS})
        trials += [(id, id, prompt, attack) for attack, prompt in wrong_prompts(said, digits, rng).items()]
        others = [o for o in strings if corpus[o].speaker != own.speaker and known >= {*words[o]}]
        others = [other for other in others if corpus[other].gender == own.gender]
        trials += [(id, other, words[other], "impostor") for other in rng.permutation(others)[:impostors]]
    return enrolments, {}, trials


def score(corpus, enrolments, paths, trials, folder, options):
    """The llrs of each kind of answer."""
    rows = [(u.id, u.path.resolve(), u.text) for u in corpus.values()] + [
        (*each, "") for each in paths.items()
    ]
    write_table(folder / "utterances.tsv", ("utterance", "path", "text"), rows)
    write_enrolments(folder / "enrol.tsv", enrolments)
    unique = {(model, name, " ".join(prompt)): attack for model, name, prompt, attack in trials}
    rows = [(*key, "target" if attack == "right" else "nontarget", attack) for key, attack in unique.items()]
    write_table(folder / "trials.tsv", ("model", "utterance", "prompt", "label", "attack"), rows)
    files = [
        "--enrol",
        folder / "enrol.tsv",
        "--trials",
        folder / "trials.tsv",
        "--out",
        folder / "scores.tsv",
    ]
    command = [sys.executable, "-m", "picasso", "score", folder, "--mode", "prompted", *files, *options]
    subprocess.run(command, check=True, stdout=sys.stderr)
    table, llrs = read_table(folder / "scores.tsv", required=("attack", "llr")), defaultdict(list)
    for _, cells in table:
        llrs[cells[table.columns.index("attack")]].append(float(cells[table.columns.index("llr")]))
    return llrs


def main(
    names: Annotated[list[str], typer.Argument(help="digits-ar, digits-en or an4.")],
    corpora: Path | None = None,
    split: str = "eval",
    world: Path | None = None,
    answers: Annotated[int, typer.Option(help="In all, shared out among the speakers.")] = 240,
    impostors: Annotated[int, typer.Option(help="Other clients that each answer claims to be.")] = 4,
    out: Path = ROOT / "exp/prompted",
    jobs: int = 1,
):
    for name, path in require_corpora(names, corpora).items():
        corpus, folder = read_corpus(path).select(split=split), out.resolve() / f"{name}-{split}"
        folder.mkdir(parents=True, exist_ok=True)
        if any(len(read_words(utterance.text)) > 1 for utterance in corpus.values()):
            protocol = connected_trials(corpus, impostors)
        else:
            protocol = joined_trials(corpus, folder, answers // len(callers(corpus)), impostors)
        llrs = score(corpus, *protocol, folder, ["--jobs", str(jobs), *(["--world", world] if world else [])])
        print(f"\n{name}, {split}: EER against impostors {eer(llrs['right'], llrs['impostor']):.2%}")
        for attack, values in llrs.items():
            accepted = np.count_nonzero(np.array(values) > DEFAULT_RISK.threshold)
            print(
                f"  {attack:13}{accepted / len(values):7.1%} over the threshold ({accepted} of {len(values)})"
            )


if __name__ == "__main__":
    typer.run(main)
