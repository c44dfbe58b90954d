"""`picasso corpus scan`, `check` and `trials`: make a manifest, check it, and make its lists."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from picasso.cli import options as o
from picasso.cli.commands import Report


def scan(
    folder: Annotated[Path, Argument(help="The folder of recordings.")],
    pattern: Annotated[
        str, Option(help="As in '{text}/{speaker}_{take}.wav'. A * skips part of a name, **/ any folders.")
    ],
    out: Annotated[Path | None, Option(help="The manifest. [default: FOLDER/utterances.tsv]")] = None,
    eval_share: Annotated[
        float | None, Option(help="Give this share of the speakers the split eval, and the rest train.")
    ] = None,
    raw_format: Annotated[str | None, Option(help="For headerless audio, as in s16le:16000.")] = None,
    seed: Annotated[int, Option(help="Chooses the eval speakers.")] = 0,
    replace: o.ReplaceAny = False,
) -> Report:
    """Make a manifest from a folder whose paths hold the labels."""
    from picasso.corpus import scan_folder, write_corpus
    from picasso.output import EDITABLE, check_writable

    out = out or folder
    out = out / "utterances.tsv" if out.is_dir() else out
    check_writable((out, EDITABLE), replace=replace)
    found = scan_folder(folder, pattern, eval_share=eval_share, raw_format=raw_format, seed=seed)
    check_writable((out, EDITABLE), inputs=[take.path for take in found.corpus.values()], replace=replace)
    write_corpus(out, found.corpus)
    if found.unmatched:
        echo(f"Left out {len(found.unmatched)} that do not fit, such as {found.unmatched[0]!r}.", err=True)
    if found.ambiguous:
        first = found.corpus[found.ambiguous[0]].columns
        labels = ", ".join(f"{name} {value!r}" for name, value in list(first.items())[2:] if value)
        echo(f"{len(found.ambiguous)} fit in several ways: {first['path']!r} has {labels}.", err=True)
    speakers = {take.speaker for take in found.corpus.values()} - {""}
    texts = {take.phrase for take in found.corpus.values()} - {""}
    counts = {"utterances": len(found.corpus), "speakers": len(speakers), "texts": len(texts)}
    result = {"manifest": str(out), **counts, "unmatched": found.unmatched, "ambiguous": found.ambiguous}
    return Report(result, f"{out}: {_listed(counts)}")


def check(corpus: o.CorpusPath, allow_commands: o.AllowCommands = False) -> Report:
    """Find bad files, copies, and labels that look mistyped. Exits with 1 if there are any."""
    from picasso.corpus import check_corpus, read_corpus

    takes = read_corpus(corpus, allow_commands=allow_commands).values()
    problems = list(check_corpus(takes))
    lines = [f"{problem.kind}: {problem.utterance!r}: {problem.detail}" for problem in problems]
    lines.append(
        f"{len(takes)} utterances: {_listed(Counter(each.kind for each in problems)) or 'no problems'}"
    )
    result = {"utterances": len(takes), "problems": [problem._asdict() for problem in problems]}
    return Report(result, "\n".join(lines), status=1 if problems else 0)


def trials(
    corpus: o.CorpusPath,
    out: Annotated[Path | None, Option(help="The folder to write in. [default: the corpus's]")] = None,
    split: Annotated[str | None, Option(help="Whom to test. [default: eval, or all with no splits]")] = None,
    takes: Annotated[int, Option(help="Takes to enrol a model from.")] = 3,
    min_takes: Annotated[int | None, Option(help="The fewest that will do. [default: 2]")] = None,
    reserve: Annotated[int | None, Option(help="Takes kept from the tests. [default: --takes]")] = None,
    nontargets: Annotated[int, Option(help="The most IC, TW and IW trials a model, each.")] = 30,
    seed: Annotated[int, Option(help="Chooses the non-targets.")] = 0,
    allow_commands: o.AllowCommands = False,
    replace: o.ReplaceAny = False,
) -> Report:
    """Make enrol.tsv and trials.tsv, with a model for each speaker's each text."""
    from picasso.corpus import make_trials, read_corpus, select_test_split, write_enrolments, write_trials
    from picasso.output import EDITABLE, check_writable

    out = out or folder_of(corpus)
    enrol_file, trials_file = out / "enrol.tsv", out / "trials.tsv"
    inputs = [corpus, corpus / "utterances.tsv"]
    check_writable((enrol_file, EDITABLE), (trials_file, EDITABLE), inputs=inputs, replace=replace)
    chosen = select_test_split(read_corpus(corpus, allow_commands=allow_commands), split)
    enrolments, made = make_trials(
        chosen, takes=takes, min_takes=min_takes, reserve=reserve, nontargets=nontargets, seed=seed
    )
    write_enrolments(enrol_file, enrolments)
    write_trials(trials_file, made)
    sizes = Counter(f"from {len(ids)} takes" for ids in enrolments.values())
    kinds = Counter(trial.kind for trial in made)
    result = {"enrol": str(enrol_file), "trials": str(trials_file), "models": len(enrolments), "kinds": kinds}
    lines = [f"{enrol_file}: {len(enrolments)} models: {_listed(sizes)}"]
    lines.append(f"{trials_file}: {len(made)} trials: {_listed(kinds)}")
    return Report(result, "\n".join(lines))


def folder_of(corpus: Path) -> Path:
    return corpus if corpus.is_dir() else corpus.parent


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())
