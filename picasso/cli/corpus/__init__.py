"""`picasso corpus`: get public corpora, make and check manifests, and write a corpus again."""

from picasso.cli.commands import Commands
from picasso.cli.corpus.manifests import check, scan, trials
from picasso.cli.corpus.public import get, list_, path
from picasso.cli.corpus.rewriting import degrade, export

app = Commands("Get public corpora, and make and check your own.", no_args_is_help=True)
app.command("list")(list_)
for command in (get, path, scan, check, trials, degrade, export):
    app.command()(command)
