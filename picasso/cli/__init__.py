"""The `picasso` command: arguments in, text out.

A command imports what it needs when it runs, so that `picasso --help` starts at once.
"""

import io
import os
import sys
import traceback
from contextlib import suppress
from typing import Annotated

import typer

import picasso
from picasso import progress
from picasso.cli import clients, corpus, fuse, keys, policy, store
from picasso.cli.calibrate import calibrate
from picasso.cli.commands import Commands, say
from picasso.cli.enroll import enroll
from picasso.cli.evaluate import evaluate
from picasso.cli.extract import extract
from picasso.cli.history import history
from picasso.cli.prompt import prompt
from picasso.cli.run import run
from picasso.cli.score import score
from picasso.cli.serve import serve
from picasso.cli.train import train
from picasso.cli.update import update
from picasso.cli.verify import verify
from picasso.errors import PicassoError

app = Commands("Text-dependent speaker verification.", add_completion=False, pretty_exceptions_enable=False)
for each in (enroll, prompt, verify, update, history, serve, train, calibrate, score, evaluate, extract, run):
    app.command()(each)
for group in (clients, corpus, fuse, keys, policy, store):
    app.add_typer(group.app, name=group.__name__.rpartition(".")[2])


def _show_version(wanted: bool) -> None:
    if wanted:
        say(f"picasso {picasso.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """The options that come before a command."""


def main() -> None:
    """Run the command line. A wrong call or unusable input exits with status 2."""
    progress.shown.set(True)
    # numpy would start a spinning thread for each core as it loads. `--jobs` is the way to use more cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the terminal cannot show
    try:
        app(prog_name="picasso")
    except Exception as error:
        # Even for a bug: Python would exit with 1, which a caller of `verify` would take for a rejection.
        message = _explain(error) if isinstance(error, PicassoError) else traceback.format_exc()
        with suppress(OSError):
            print(message, end="", file=sys.stderr)
        sys.exit(2)


def _explain(error: PicassoError) -> str:
    """The message, with those flags of the running command that would mend the error."""
    command = typer.main.get_command(app)
    for word in sys.argv[1:]:
        command = getattr(command, "commands", {}).get(word, command)
    wanted = {"--" + setting.replace("_", "-") for setting in error.settings}
    flags = [flag for each in command.params for flag in (*each.opts, *each.secondary_opts) if flag in wanted]
    hint = f" (see {' and '.join(flags)})" if flags else ""
    return "".join(f"picasso: {line}\n" for line in f"{error}{hint}".split("\n"))
