"""The `picasso` command: arguments in, text out.

A command imports what it needs when it runs, so that `picasso --help` starts at once.
"""

import sys

import typer

from picasso.errors import PicassoError

app = typer.Typer(
    help="Text-dependent speaker verification.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def main() -> None:
    """Run the command line. A wrong call or unusable input exits with status 2."""
    try:
        app(prog_name="picasso")
    except PicassoError as error:
        print(f"picasso: {error}", file=sys.stderr)
        sys.exit(2)
