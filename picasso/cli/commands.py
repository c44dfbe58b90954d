"""How a function becomes a command, and how its result is printed."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import wraps
from inspect import Parameter, Signature, signature
from itertools import islice
from typing import Annotated, Any, NamedTuple

from typer import Exit, Option, Typer

from picasso.errors import PicassoError

Json = Annotated[bool, Option("--json", help="Print JSON.")]
_AT_ONCE = 1000  # items of a long list that are held and printed together


class Report(NamedTuple):
    """What a command answers: `value` with `--json`, and otherwise `text`.

    Either may be an iterator, of a list's items or of lines. It is then printed as it is read.
    """

    value: object
    text: str | Iterator[str]
    status: int = 0


class Made(NamedTuple):
    """In `Annotated`, it marks a parameter that is made `by` a function, whose own are the options."""

    by: Callable[..., Any]


class Commands(Typer):
    """A command that returns a `Report` gets `--json`, and may have parameters that are `Made`."""

    def __init__(self, help: str, **settings: Any) -> None:
        super().__init__(help=help, rich_markup_mode=None, **settings)

    def command(self, name: str | None = None, **settings: Any) -> Callable:
        register = super().command(name, **settings)
        return lambda run: register(_reporting(run) if run.__annotations__["return"] is Report else run)


def _reporting(run: Callable[..., Report]) -> Callable[..., None]:
    own, made = [], {}
    for each in signature(run).parameters.values():
        if isinstance(mark := getattr(each.annotation, "__metadata__", [None])[0], Made):
            made[each.name] = mark.by, signature(mark.by).parameters
        else:
            own.append(each)

    @wraps(run)
    def command(as_json: bool, **given: Any) -> None:
        with ExitStack() as stack:
            for name, (make, options) in made.items():
                given[name] = make(**{option: given.pop(option) for option in options})
                if isinstance(given[name], AbstractContextManager):
                    stack.enter_context(given[name])
            value, text, status = run(**given)
            report(as_json, value, text)
        raise Exit(status)

    shown = [*own, *(option for _, options in made.values() for option in options.values())]
    shown.append(Parameter("as_json", Parameter.KEYWORD_ONLY, default=False, annotation=Json))
    command.__annotations__ = {each.name: each.annotation for each in shown}
    vars(command)["__signature__"] = Signature([each.replace(kind=each.KEYWORD_ONLY) for each in shown])
    return command


def report(as_json: bool, value: object, text: str | Iterator[str]) -> None:
    if not as_json:
        for line in filter(None, [text]) if isinstance(text, str) else text:
            say(line)
    elif isinstance(value, Iterator):
        opening, items = "[", list(islice(value, _AT_ONCE))
        while following := list(islice(value, _AT_ONCE)):
            say(opening + json.dumps(items, allow_nan=False)[1:-1], end="")
            opening, items = ", ", following
        say(opening + json.dumps(items, allow_nan=False)[1:])
    else:
        say(json.dumps(value, allow_nan=False))


def say(text: str, end: str = "\n") -> None:
    try:
        print(text, end=end, flush=True)
    except OSError as error:
        # typer would answer a closed pipe with status 1, and Python would try the same bytes again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise PicassoError(f"standard output: cannot be written: {error.strerror}") from error
