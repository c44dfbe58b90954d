"""`picasso run`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from picasso.cli import options as o


def run(
    recipe: Annotated[Path, Argument(metavar="RECIPE.toml", help="The experiment.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where the results go. Default: exp/ and the recipe's name.")
    ] = None,
    corpora: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where corpora are. Default: $PICASSO_CORPORA, else ../shared/corpora."),
    ] = None,
    cache: Annotated[
        Path | None, Option(metavar="DIR", help="Where stages are kept. Default: cache/ in --out.")
    ] = None,
    allow_commands: o.AllowCommands = False,
    jobs: o.Jobs = 1,
    scheduler: o.Scheduler = None,
) -> None:
    """Run an experiment: train, score and compare systems, and write a report."""
    from picasso.experiment.cache import Cache
    from picasso.experiment.recipe import read_recipe, run_recipe
    from picasso.parallel import Workers

    workers, read = Workers(jobs, scheduler), read_recipe(recipe)
    out = out or Path("exp", read.name)
    results = run_recipe(
        read,
        out,
        corpora=corpora,
        workers=workers,
        cache=Cache(cache) if cache else None,
        allow_commands=allow_commands,
    )
    o.say(f"{results.summary}\n\nThe report is {out / 'report.html'}; results.md and scores/ are beside it.")
