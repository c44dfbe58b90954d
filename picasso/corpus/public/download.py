"""Where makers keep a source: a pinned commit, or an archive with its checksum. Both downloads resume."""

import hashlib
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO

from picasso.corpus.public.tree import Commit, DownloadError, Files, Folder, fetch_objects, git, has_commit
from picasso.errors import FormatError
from picasso.progress import track

_MEGABYTE = 1_000_000
_PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Repository:
    url: str
    commit: str

    def download(self, folder: Path, stack: ExitStack) -> Files:
        """Fetch the commit's list of files. Their contents follow later, and only those that are used."""
        git(folder, "init", "--quiet", "--bare")
        git(folder, "config", "remote.origin.url", self.url)
        if not has_commit(folder, self.commit):
            fetch_objects(folder, self.url, [self.commit], "--depth=1")
        return Commit(folder, self.commit, stack, remote=self.url)


@dataclass(frozen=True)
class Archive:
    url: str
    checksum: str  # the algorithm and the digest, as in "sha256:1f0c..."

    def download(self, folder: Path, stack: ExitStack) -> Files:
        archive, files = folder / "archive", folder / "files"
        if not files.exists():
            self._receive(archive)
            algorithm, _, expected = self.checksum.partition(":")
            with archive.open("rb") as file:
                found = hashlib.file_digest(file, algorithm).hexdigest()
            if found != expected:
                archive.unlink()
                raise DownloadError.of(self.url, f"its {algorithm} checksum is {found}, and not {expected}")
            unpack(archive, folder / "unpacking").rename(files)
            archive.unlink()
        return Folder(files)

    def _receive(self, archive: Path) -> None:
        from http import HTTPStatus
        from http.client import HTTPException
        from urllib.error import HTTPError
        from urllib.request import Request, urlopen

        held = archive.stat().st_size if archive.exists() else 0
        request = Request(self.url, headers={"Range": f"bytes={held}-"} if held else {})
        try:
            with urlopen(request, timeout=_PATIENCE_SECONDS) as answer:
                resumed = answer.status == HTTPStatus.PARTIAL_CONTENT
                megabytes = answer.length and -(-answer.length // _MEGABYTE)
                pieces = iter(partial(answer.read, _MEGABYTE), b"")
                with archive.open("ab" if resumed else "wb") as file:
                    file.writelines(track(pieces, "Downloading megabytes", total=megabytes))
                if answer.length:
                    raise DownloadError.of(self.url, f"the connection closed {answer.length:,} bytes early")
        except HTTPError as error:
            error.close()
            if error.code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # which means that all of it is here
                raise DownloadError.of(self.url, error) from error
        except (OSError, HTTPException) as error:
            raise DownloadError.of(self.url, getattr(error, "reason", error)) from error


def unpack(archive: Path, folder: Path) -> Path:
    """Write the plain files of a tar or zip archive into `folder`. Links and devices are never made."""
    try:
        for name, content in track(_members(archive), "Unpacking"):
            path = PureWindowsPath(name)  # which knows both separators, and drives
            if path.anchor or any(part == ".." or ":" in part for part in path.parts):
                raise FormatError(f"{archive}: its member {name!r} would land outside its folder")
            target = folder.joinpath(*path.parts)
            target.parent.mkdir(parents=True, exist_ok=True)
            with content, target.open("wb") as file:
                shutil.copyfileobj(content, file)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise FormatError(f"{archive}: is no whole tar or zip archive; download it again") from error
    folder.mkdir(exist_ok=True)
    return folder


def _members(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    yield member.name, content
    else:
        with zipfile.ZipFile(archive) as zipped:
            yield from ((each.filename, zipped.open(each)) for each in zipped.infolist() if not each.is_dir())
