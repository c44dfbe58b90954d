"""The option of the commands that write files."""

from typing import Annotated

from typer import Option

ReplaceFiles = Annotated[bool, Option("--replace", help="Overwrite files that are not earlier outputs.")]
