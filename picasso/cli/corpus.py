"""`picasso corpus`: make a manifest, check it, and make its lists."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from picasso.errors import SettingError

app = typer.Typer(
    help="Make and check manifests and trial lists.", no_args_is_help=True, rich_markup_mode=None
)

CorpusArgument = Annotated[Path, typer.Argument(help="A manifest, its folder, or a Kaldi data directory.")]
AllowCommands = Annotated[bool, typer.Option("--allow-commands", help="Allow the commands in a wav.scp.")]
Replace = Annotated[bool, typer.Option("--replace", help="Overwrite files that exist.")]


@app.command()
def scan(
    folder: Annotated[Path, typer.Argument(help="The folder of recordings.")],
    pattern: Annotated[str, typer.Option(help="Their paths, as in '{text}/{speaker}_{take}.wav'.")],
    out: Annotated[Path | None, typer.Option(help="The manifest. [default: FOLDER/utterances.tsv]")] = None,
    eval_share: Annotated[
        float | None, typer.Option(help="Give this share of the speakers the split eval, and the rest train.")
    ] = None,
    raw_format: Annotated[str | None, typer.Option(help="For headerless audio, as in s16le:16000.")] = None,
    seed: Annotated[int, typer.Option(help="Chooses the eval speakers.")] = 0,
    replace: Replace = False,
) -> None:
    """Make a manifest from a folder whose paths hold the labels."""
    from picasso.corpus import scan_folder, write_corpus

    out = out or folder
    out = out / "utterances.tsv" if out.is_dir() else out
    _refuse_existing(replace, out)
    found = scan_folder(folder, pattern, eval_share=eval_share, raw_format=raw_format, seed=seed)
    write_corpus(out, found.corpus)
    if found.unmatched:
        typer.echo(
            f"Left out {len(found.unmatched)} that do not fit, such as {found.unmatched[0]!r}.", err=True
        )
    if found.ambiguous:
        first = found.corpus[found.ambiguous[0]].columns
        labels = ", ".join(f"{name} {value!r}" for name, value in list(first.items())[2:] if value)
        typer.echo(f"{len(found.ambiguous)} fit in several ways: {first['path']!r} has {labels}.", err=True)
    speakers = {take.speaker for take in found.corpus.values()} - {""}
    texts = {take.text for take in found.corpus.values()} - {""}
    typer.echo(f"{out}: {len(found.corpus)} utterances, {len(speakers)} speakers, {len(texts)} texts")


@app.command()
def check(corpus: CorpusArgument, allow_commands: AllowCommands = False) -> None:
    """Find missing, unreadable, silent and duplicate files. Exits with 1 if there are any."""
    from rich.console import Console
    from rich.progress import track

    from picasso.corpus import check_corpus, read_corpus

    takes = list(read_corpus(corpus, allow_commands=allow_commands).values())
    console = Console(stderr=True)
    progress = track(takes, "Checking", console=console, transient=True, disable=not console.is_terminal)
    problems = list(check_corpus(progress))
    for problem in problems:
        typer.echo(f"{problem.kind}: {problem.utterance!r}: {problem.detail}")
    typer.echo(f"{len(takes)} utterances: {_tally([problem.kind for problem in problems]) or 'no problems'}")
    raise typer.Exit(1 if problems else 0)


@app.command()
def trials(
    corpus: CorpusArgument,
    out: Annotated[Path | None, typer.Option(help="The folder to write in. [default: the corpus's]")] = None,
    split: Annotated[
        str | None, typer.Option(help="Whom to test. [default: eval, or all with no splits]")
    ] = None,
    takes: Annotated[int, typer.Option(help="Takes to enrol a model from.")] = 3,
    min_takes: Annotated[int | None, typer.Option(help="The fewest that will do. [default: 2]")] = None,
    reserve: Annotated[int | None, typer.Option(help="Takes kept from the tests. [default: --takes]")] = None,
    nontargets: Annotated[int, typer.Option(help="The most IC, TW and IW trials a model, each.")] = 30,
    seed: Annotated[int, typer.Option(help="Chooses the non-targets.")] = 0,
    allow_commands: AllowCommands = False,
    replace: Replace = False,
) -> None:
    """Make enrol.tsv and trials.tsv, with a model for each speaker's each text."""
    from picasso.corpus import make_trials, read_corpus, select_test_split, write_enrolments, write_trials

    out = out or (corpus if corpus.is_dir() else corpus.parent)
    _refuse_existing(replace, out / "enrol.tsv", out / "trials.tsv")
    chosen = select_test_split(read_corpus(corpus, allow_commands=allow_commands), split)
    enrolments, made = make_trials(
        chosen, takes=takes, min_takes=min_takes, reserve=reserve, nontargets=nontargets, seed=seed
    )
    write_enrolments(out / "enrol.tsv", enrolments)
    write_trials(out / "trials.tsv", made)
    sizes = _tally([f"from {len(ids)} takes" for ids in enrolments.values()])
    typer.echo(f"{out / 'enrol.tsv'}: {len(enrolments)} models: {sizes}")
    typer.echo(f"{out / 'trials.tsv'}: {len(made)} trials: {_tally([trial.kind for trial in made])}")


def _tally(names: list[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in Counter(names).items())


def _refuse_existing(replace: bool, *paths: Path) -> None:
    for path in paths:
        if path.exists() and not replace:
            raise SettingError(f"{path} exists; pass --replace, or choose another place with --out")
