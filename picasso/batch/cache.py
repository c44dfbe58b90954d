"""The results of slow stages, kept on disk under a hash of all that went into them, code included."""

import ast
import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

from picasso import archive
from picasso.corpus import Utterance
from picasso.errors import FormatError
from picasso.output import write_whole

T = TypeVar("T")
_ROOT = Path(__file__).parents[2]


def digest(*inputs: object) -> str:
    """A key for values of the kinds that an archive holds."""
    return hashlib.sha256(archive.dumps(inputs, kind="key")).hexdigest()[:20]


def identity(utterance: Utterance) -> tuple:
    """What a stage's key must know of an utterance. It changes when the audio file does."""
    try:
        status = utterance.path.stat()
        state = status.st_size, status.st_mtime_ns
    except OSError:
        state = -1, -1
    where = utterance.segment, utterance.channel, utterance.raw_format, utterance.command, utterance.offset
    return utterance.id, str(utterance.path.resolve()), state, where


@dataclass(frozen=True)
class Cache:
    """Keeps nothing without a `folder`. Files appear whole, so a killed run resumes where it was."""

    folder: Path | None = None

    def fetch(self, stage: str, key: str, shape: type[T], compute: Callable[[], T]) -> T:
        """The stored value of type `shape`, or else `compute()`, which is then stored."""
        if self.folder is None:
            return compute()
        path = self.folder / stage / digest(key, _code(compute))
        with suppress(OSError, FormatError):
            return archive.loads(path.read_bytes(), shape, kind="stage", name=str(path))
        value = compute()
        # Stages hold features and voiceprints.
        write_whole(path, archive.dumps(value, kind="stage"), private=True)
        return value


def _code(compute: Callable) -> str:
    """A hash of the module that defines `compute`, and of all the package's modules that it can import."""
    return _reach(getattr(compute, "func", compute).__module__)


@cache
def _reach(module: str) -> str:
    trees: dict[Path, str] = {}
    waiting = [module]
    while waiting:
        stem = _ROOT.joinpath(*waiting.pop().split("."))
        for path in (stem.with_suffix(".py"), stem / "__init__.py"):
            if path not in trees and path.is_relative_to(_ROOT / "picasso") and path.is_file():
                # The tree leaves out comments and layout, so changing those retrains nothing.
                trees[path] = ast.dump(tree := ast.parse(path.read_bytes()))
                for node in ast.walk(tree):
                    if isinstance(node, ast.ImportFrom) and node.module:
                        waiting += [node.module, *(f"{node.module}.{name.name}" for name in node.names)]
    return digest(sorted(trees.values()))
