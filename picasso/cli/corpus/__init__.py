"""`picasso corpus`: get public corpora, make and check manifests, and write a corpus again."""

import typer

from picasso.cli.corpus.manifests import check, scan, trials
from picasso.cli.corpus.public import get, list_, path
from picasso.cli.corpus.rewriting import degrade, export

app = typer.Typer(
    help="Get public corpora, and make and check your own.", no_args_is_help=True, rich_markup_mode=None
)
app.command("list")(list_)
for command in (get, path, scan, check, trials, degrade, export):
    app.command()(command)
