"""`picasso corpus list`, `get` and `path`: the public corpora."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from picasso.cli.commands import Json, Report, report, say

if TYPE_CHECKING:
    from picasso.corpus.public import Built

Names = Annotated[list[str], Argument(metavar="NAME...", help="As `picasso corpus list` shows them.")]
Corpora = Annotated[Path | None, Option(metavar="DIR", help="Look here before the usual places.")]


def list_(corpora: Corpora = None) -> Report:
    """Show each public corpus, with its size, speakers, licence and credit."""
    from picasso.corpus.public import SOURCES, MissingCorpusError, find_corpus

    rows, paragraphs = [], []
    for name, source in SOURCES.items():
        size, makers = source.size, source.makers
        try:
            folder = str(find_corpus(name, corpora))
        except MissingCorpusError:
            folder = None
        row = {"name": name, "about": source.about, "minutes": size.minutes, "estimated": size.estimated}
        row |= {
            "download_megabytes": size.megabytes,
            "train_speakers": size.train,
            "eval_speakers": size.eval,
        }
        row |= {"has_trials": source.has_trials, "licence": makers.licence, "credit": makers.credit}
        rows.append({**row, "addresses": [each.url for each in makers.downloads], "folder": folder})

        facts = [f"{'about ' * size.estimated}{size.minutes:,} min"]
        facts += [f"{size.train:,} train and {size.eval} eval speakers"] * bool(size.train or size.eval)
        facts += ["trial lists"] * source.has_trials + [f"about {size.megabytes:,} MB to download"]
        lines = [f"{name}: {source.about}", ", ".join(facts), f"Credit: {makers.credit}"]
        lines += [f"Licence: {makers.licence}"] + [f"It is in {folder}"] * bool(folder)
        paragraphs.append("\n    ".join(lines))
    return Report(rows, "\n\n".join(paragraphs))


def get(
    names: Names,
    into: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write DIR/NAME. Default: $PICASSO_CORPORA, else your data folder."),
    ] = None,
    copies: Annotated[
        list[Path] | None,
        Option("--from", metavar="COPY", help="A folder, git directory or archive, in place of a download."),
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Build a corpus again if it is there.")] = False,
    rate: Annotated[
        int, Option(metavar="8000|16000", help="In Hz. A source that was recorded at 8000 stays so.")
    ] = 8000,
    as_json: Json = False,
) -> None:
    """Download public corpora, and write their audio, manifests and lists."""
    from picasso.corpus.public import data_folder, get_corpora

    rows = []
    for built in get_corpora(names, into or data_folder(), copies=copies or (), replace=replace, rate=rate):
        row = {"name": built.source.name, "folder": str(built.folder), "utterances": len(built.corpus)}
        row |= {"built": built.dropped is not None, "dropped": built.dropped, "partial": built.partial}
        rows.append({**row, "rate": built.rate})
        if not as_json:
            say(_describe(built))
        if built.rate != rate and not built.source.makers.narrow:
            echo(f"{built.folder}: is at {built.rate} Hz. Build it at {rate} Hz with --replace.", err=True)
        if built.partial:
            warning = "is only a part of the corpus, so its figures will differ from the published ones"
            echo(f"{built.folder}: {warning}. Build it from the whole source with --replace.", err=True)
    report(as_json, rows, "")


def _describe(built: "Built") -> str:
    if built.dropped is None:
        return f"{built.folder}: is there already; --replace builds it again"
    dropped = ", ".join(f"{count} {fault}" for fault, count in built.dropped.items())
    left_out = f" ({dropped} left out)" if dropped else ""
    makers, size = built.source.makers, f"{len(built.corpus)} utterances at {built.rate // 1000} kHz"
    return f"{built.folder}: {size}{left_out}. {makers.credit}; {makers.licence}."


def path(names: Names, corpora: Corpora = None) -> Report:
    """Print where corpora are, for scripts. If one is missing, name the command that gets it."""
    from picasso.corpus.public import find_corpora

    found = {name: str(folder) for name, folder in find_corpora(names, corpora).items()}
    return Report(found, "\n".join(found.values()))
