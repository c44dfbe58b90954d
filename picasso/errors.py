"""The errors that a user can cause. Each message names the input, what is wrong, and what to do."""

import copy
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self

# Input that is too long to quote, with quotation marks or without: it may be audio, and messages reach logs.
_LONG = re.compile(r"""(?<!\w)'[^'\n]{199,}'(?!\w)|(?<!\w)"[^"\n]{199,}"|\S{201,}""")


def _shortened(message: str) -> str:
    return _LONG.sub(lambda long: f"{long[0][:40]}…{long[0][-100:]}", message)


class PicassoError(Exception):
    """The base of every error below.

    `code` is a fixed word for programs to act on: the class's own, or a narrower one. `settings` names
    the arguments that would mend the error, as in "raw_format". A message never names a command's
    flags: the command adds those from `settings`.
    """

    code = "error"

    def __init__(self, message: str, *, code: str | None = None, settings: Iterable[str] = ()) -> None:
        super().__init__(_shortened(message))
        self.code, self.settings = code or self.code, tuple(settings)

    def about(self, subject: str) -> Self:
        """The same error, with the name of its input in front."""
        error = copy.copy(self)
        error.args = (_shortened(f"{subject}: {self}"),)
        return error


class AudioError(PicassoError):
    """A recording cannot be read, or is past a limit."""

    code = "bad-audio"


class FormatError(PicassoError):
    """A table, model or other file is unreadable, damaged, ambiguous or from a newer release."""

    code = "bad-file"


class SettingError(PicassoError, ValueError):
    """An option, an argument or a recipe value is impossible."""

    code = "bad-setting"


class Fault(NamedTuple):
    """What is wrong with one take."""

    index: int  # type: ignore[assignment]  # its place among the takes, from 0
    code: str
    message: str


class EnrolmentError(PicassoError):
    """The takes cannot make or update a client. `faults` lists every take that is to blame."""

    code = "bad-enrolment"
    faults: tuple[Fault, ...] = ()

    @classmethod
    def of(cls, faults: Iterable[Fault]) -> Self:
        """The error for some bad takes, with a line for each."""
        found = tuple(sorted(faults))
        error = cls("\n".join(fault.message for fault in found), code="bad-takes")
        error.faults = found
        return error


class StoreError(PicassoError):
    """The client store cannot do what was asked."""

    code = "bad-store"


class UnknownClientError(StoreError):
    """No client has this name."""

    code = "unknown-client"


class ClientExistsError(StoreError):
    """A client has this name already."""

    code = "client-exists"


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Put the name of an input in front of the errors that the block raises."""
    try:
        yield
    except PicassoError as error:
        raise error.about(str(subject)) from error.__cause__


@contextmanager
def reading(path: object, kind: type[PicassoError] = FormatError) -> Iterator[None]:
    """Turn the system's failure to read this file into an error of ours."""
    try:
        yield
    except OSError as error:
        raise kind(f"{path}: cannot be read: {error.strerror or error}; check the path") from error
