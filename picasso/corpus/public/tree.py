"""A source's files, read in place from folders or from git, with no checkout."""

import os
import subprocess
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

from picasso.corpus.scan import list_files, match_names
from picasso.errors import FormatError, PicassoError
from picasso.progress import track

_BATCH = 250  # files to a fetch: an interrupted download loses no more than these
# Nothing is negotiated or tidied away, and a connection that is silent for a minute counts as broken.
_FETCH_SETTINGS = ["fetch.negotiationAlgorithm=noop", "gc.auto=0", "maintenance.auto=false"]
_FETCH_SETTINGS += ["http.lowSpeedLimit=1", "http.lowSpeedTime=60"]


class Files(Protocol):
    @property
    def names(self) -> Collection[str]: ...

    def fetch(self, names: Sequence[str]) -> None:
        """Download those that are not on disk yet."""

    def read(self, name: str) -> bytes: ...


class Folder:
    """Names start with the folder's own, which may be a label, as `dev-clean` is."""

    def __init__(self, path: Path) -> None:
        self._path = path.resolve()
        self.names = {f"{self._path.name or '.'}/{name}" for name in list_files(self._path)}

    def fetch(self, names: Sequence[str]) -> None:
        """A folder holds all of its files already."""

    def read(self, name: str) -> bytes:
        try:
            return (self._path / name.partition("/")[2]).read_bytes()
        except OSError as error:
            raise FormatError(f"{error.filename}: cannot be read: {error.strerror}") from error


class Commit:
    """The files of one commit. With `remote`, they are downloaded from there as they are asked for."""

    def __init__(self, directory: Path, commit: str, stack: ExitStack, *, remote: str | None = None) -> None:
        self._directory, self._commit, self._remote = directory, commit, remote
        entries = (entry.partition("\t") for entry in git(directory, "ls-tree", "-rz", commit).split("\0"))
        self.names = {name: about.split()[2] for about, _, name in entries if about.startswith("100")}
        command = ["git", f"--git-dir={directory}", "cat-file", "--batch"]
        pipe = subprocess.PIPE
        self._reader = stack.enter_context(
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=_environment())
        )

    def fetch(self, names: Sequence[str]) -> None:
        if not self._remote:
            return
        objects = git(self._directory, "rev-list", "--objects", "--missing=print", self._commit).splitlines()
        missing = {line[1:] for line in objects if line.startswith("?")}
        wanted = sorted(missing & {self.names[name] for name in names})
        for start in track(range(0, len(wanted), _BATCH), f"Downloading {len(wanted)} files"):
            fetch_objects(self._directory, self._remote, wanted[start : start + _BATCH])

    def read(self, name: str) -> bytes:
        assert self._reader.stdin and self._reader.stdout
        self._reader.stdin.write(f"{self.names[name]}\n".encode())
        self._reader.stdin.flush()
        about = self._reader.stdout.readline().split()
        if len(about) != 3:
            raise FormatError(f"{self._directory}: lists {name}, but does not hold it; clone it again")
        return self._reader.stdout.read(int(about[2]) + 1)[:-1]


class Tree:
    """One or more sets of files as one. A source may lie at any depth in them."""

    def __init__(self, parts: Iterable[Files]) -> None:
        self._parts = list(parts)
        self._holders = {name: part for part in self._parts for name in part.names}
        self.names = sorted(self._holders)

    def match(self, pattern: str) -> Iterator[tuple[str, dict[str, str]]]:
        """In sorted order, each name whose end fits a pattern of `corpus scan`, with its fields."""
        return match_names(self.names, f"**/{pattern}")

    def texts(self, pattern: str) -> Iterator[tuple[str, str]]:
        """The name and content of each text file that fits."""
        names = [name for name, _ in self.match(pattern)]
        self.fetch(names)
        return ((name, self.read(name).decode(errors="replace")) for name in names)

    def fetch(self, names: Sequence[str]) -> None:
        for part in self._parts:
            part.fetch([name for name in names if self._holders[name] is part])

    def read(self, name: str) -> bytes:
        return self._holders[name].read(name)


def git_directory(path: Path) -> Path | None:
    """The git directory that `path` is, or that is all it holds. A checkout counts as a plain folder."""
    if (path / "HEAD").is_file() and (path / "objects").is_dir():
        return path
    return path / ".git" if [each.name for each in path.iterdir()] == [".git"] else None


def has_commit(directory: Path, commit: str) -> bool:
    # Unlike most commands, `rev-list --missing` never goes to the network for what a partial clone lacks.
    try:
        return bool(git(directory, "rev-list", "--missing=allow-any", "--max-count=1", commit, "--"))
    except GitError:  # Older releases fail on a missing commit, and newer ones print nothing.
        return False


def fetch_objects(directory: Path, remote: str, objects: Sequence[str], *options: str) -> None:
    """Fetch a commit without its files' contents, or some of those contents."""
    settings = [word for setting in _FETCH_SETTINGS for word in ("-c", setting)]
    fetch = ["fetch", "--quiet", "--no-tags", "--filter=blob:none", *options, "origin", *objects]
    try:
        git(directory, *settings, *fetch)
    except GitError as error:
        raise DownloadError.of(remote, error.said) from error


class DownloadError(PicassoError):
    """A source cannot be fetched from its makers."""

    code = "download-failed"

    @classmethod
    def of(cls, address: str, cause: object) -> "DownloadError":
        advice = "run the command again to resume, or give a copy that is on disk"
        return cls(f"{address}: cannot be downloaded: {cause}; {advice}", settings=["from"])


class GitError(FormatError):
    said = ""


def git(directory: Path, *arguments: str) -> str:
    command = ["git", f"--git-dir={directory}", *arguments]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=_environment())
    except OSError as error:
        raise PicassoError(f"git cannot be run: {error.strerror}; install it", code="no-git") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        failure = GitError(f"{directory}: git cannot read it: {said}")
        failure.said = said
        raise failure
    return done.stdout.decode(errors="replace")


def _environment() -> dict[str, str]:
    """A repository that has gone would make git ask for a password."""
    return {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
