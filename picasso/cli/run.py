"""`picasso run`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from picasso.cli import options as o
from picasso.cli.commands import Report


def run(
    recipe: Annotated[Path, Argument(metavar="RECIPE.toml", help="The experiment.")],
    workers: o.Parallel,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where the results go. Default: exp/ and the recipe's name.")
    ] = None,
    corpora: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Where to look for corpora before $PICASSO_CORPORA, ../shared/corpora and your data folder.",
        ),
    ] = None,
    cache: Annotated[
        Path | None, Option(metavar="DIR", help="Where stages are kept. Default: cache/ in --out.")
    ] = None,
    allow_commands: o.AllowCommands = False,
    replace: o.ReplaceFile = False,
) -> Report:
    """Run an experiment: train, score and compare systems, and write a report."""
    from picasso.batch.cache import Cache
    from picasso.experiment.recipe import read_recipe, run_recipe
    from picasso.experiment.recipe.outputs import check_folder

    read = read_recipe(recipe)
    out = out or Path("exp", read.name)
    check_folder(out, read, source=recipe, replace=replace)
    stages = Cache(cache) if cache else None
    results = run_recipe(
        read, out, corpora=corpora, workers=workers, cache=stages, allow_commands=allow_commands
    )
    sections = [
        {
            "corpus": section.corpus,
            "takes": section.takes,
            "role": section.role,
            "systems": {name: system.to_dict() for name, system in section.systems.items()},
        }
        for section in results.sections
    ]
    text = f"{results.summary}\n\nThe report is {out / 'report.html'}; results.md and scores/ are beside it."
    return Report({"out": str(out), "report": str(out / "report.html"), "sections": sections}, text)
