"""The `picasso` command: arguments in, text out.

A command imports what it needs when it runs, so that `picasso --help` starts at once.
"""

import os
import sys
import traceback

import typer

from picasso import progress
from picasso.cli import clients, corpus
from picasso.cli.enroll import enroll
from picasso.cli.evaluate import evaluate
from picasso.cli.prompt import prompt
from picasso.cli.run import run
from picasso.cli.score import score
from picasso.cli.train import train
from picasso.cli.update import update
from picasso.cli.verify import verify
from picasso.errors import PicassoError

app = typer.Typer(
    help="Text-dependent speaker verification.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (enroll, prompt, verify, update, train, score, evaluate, run):
    app.command()(command)
app.add_typer(clients.app, name="clients")
app.add_typer(corpus.app, name="corpus")


def main() -> None:
    """Run the command line. A wrong call or unusable input exits with status 2."""
    progress.shown.set(True)
    # numpy would start a spinning thread for each core as it loads. `--jobs` is the way to use more cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="picasso")
    except PicassoError as error:
        print(f"picasso: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        # A bug. Python would exit with 1, which a caller of `verify` would take for a rejection.
        traceback.print_exc()
        sys.exit(2)
