"""From a source's files to a corpus: audio, a manifest, and its lists."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from picasso.audio.recording import RATE, WIDE_RATE
from picasso.corpus.check import check_corpus
from picasso.corpus.enrolments import write_enrolments
from picasso.corpus.manifest import MANIFEST, read_corpus, write_corpus
from picasso.corpus.public.catalogue import SOURCES
from picasso.corpus.public.download import Repository, unpack
from picasso.corpus.public.lists import public_lists
from picasso.corpus.public.source import Source
from picasso.corpus.public.tree import Commit, Files, Folder, Tree, git_directory, has_commit
from picasso.corpus.trials import write_trials
from picasso.corpus.utterance import Corpus
from picasso.errors import FormatError, PicassoError, SettingError
from picasso.output import EDITABLE, check_writable

# This file is written first and the manifest last, so a folder with only this one is a build to finish.
CREDITS = "CREDITS.txt"


@dataclass(frozen=True)
class Built:
    source: Source
    folder: Path
    corpus: Corpus
    dropped: dict[str, int] | None  # clips by their fault; None if the corpus was there already

    @property
    def rate(self) -> int:
        import soundfile

        return soundfile.info(next(iter(self.corpus.values())).path).samplerate

    @property
    def partial(self) -> bool:
        """Whether it is smaller than the whole source makes it, which changes its figures."""
        speakers = {take.speaker for take in self.corpus.values()} - {""}
        size = self.source.size
        return len(self.corpus) < size.utterances or len(speakers) < size.train + size.eval


def get_corpora(
    names: Sequence[str],
    into: Path,
    *,
    copies: Sequence[Path] = (),
    replace: bool = False,
    rate: int = RATE,
    train_only: bool = False,
) -> Iterator[Built]:
    """Build each public corpus in `into/NAME`, from its makers' address or from `copies` on disk.

    A copy is a folder, a git directory or an archive. A corpus that is there already is left alone without
    `replace`. Downloads are kept in `into/.downloads` until every corpus is built, so a second call resumes.
    A source that was recorded at 8 kHz stays so, whatever the `rate`. With `train_only`, no other speaker's
    file is fetched, and there are no lists.
    """
    if rate not in (RATE, WIDE_RATE):
        raise SettingError(f"the rate is {rate}; give {RATE} or {WIDE_RATE}", settings=["rate"])
    try:
        _check(names, into, copies, replace)
        downloads = _Downloads(into / ".downloads")
        for source in (SOURCES[name] for name in dict.fromkeys(names)):
            folder = into / source.name
            if (folder / MANIFEST).exists() and not replace:
                yield Built(source, folder, read_corpus(folder), None)
                continue
            with ExitStack() as stack:
                parts = [_open_copy(copy, source, downloads, stack) for copy in copies] or [
                    each.download(downloads.folder_for(each), stack) for each in source.makers.downloads
                ]
                wanted = source.training_part if train_only else source
                built = _build(wanted, Tree(parts), folder, RATE if source.makers.narrow else rate)
            yield built
        downloads.remove()
    except OSError as error:
        raise PicassoError(f"{error.filename or into}: {error.strerror or error}") from error


def _check(names: Sequence[str], into: Path, copies: Sequence[Path], replace: bool) -> None:
    for name in names:
        if name not in SOURCES:
            raise SettingError(f"no public corpus is named {name!r}; choose from {', '.join(SOURCES)}")
        folder = into / name
        ours = (folder / CREDITS).exists() or (folder / MANIFEST).exists()
        if folder.exists() and any(folder.iterdir()) and not (ours or replace):
            raise SettingError(f"{folder}: holds other files; choose another folder", settings=["into"])
        if replace or not (folder / MANIFEST).exists():
            check_writable((folder / MANIFEST, EDITABLE), inputs=copies, replace=replace)
    for copy in copies:
        if not copy.exists():
            raise FormatError(f"{copy}: no such folder, git directory or archive", settings=["from"])


class _Downloads:
    """A folder for each thing that one call downloads or unpacks."""

    def __init__(self, root: Path) -> None:
        self._root, self._used = root, set[Path]()

    def folder_for(self, thing: object) -> Path:
        folder = self._root / hashlib.sha256(repr(thing).encode()).hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        self._used.add(folder)
        return folder

    def remove(self) -> None:
        for folder in self._used:
            shutil.rmtree(folder, ignore_errors=True)
        if self._used and not any(self._root.iterdir()):
            self._root.rmdir()


def _open_copy(copy: Path, source: Source, downloads: _Downloads, stack: ExitStack) -> Files:
    if not copy.is_dir():
        return Folder(unpack(copy, downloads.folder_for(copy.resolve())))
    if not (directory := git_directory(copy)):
        return Folder(copy)
    pinned = (each.commit for each in source.makers.downloads if isinstance(each, Repository))
    return Commit(directory, next((each for each in pinned if has_commit(directory, each)), "HEAD"), stack)


def _build(source: Source, tree: Tree, folder: Path, rate: int) -> Built:
    from picasso.corpus.public.converting import convert

    clips = list({clip.id: clip for clip in source.clips(tree)}.values())
    if not clips:
        address = source.makers.downloads[0].url
        raise FormatError(f"{source.name}: none of its files is in the copy; give a copy of {address}")
    tree.fetch([clip.file for clip in clips])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / CREDITS).write_text(_credits(source, rate), encoding="utf-8")
    (folder / MANIFEST).unlink(missing_ok=True)
    for ours, theirs in source.makers.files.items():
        for _, text in sorted(tree.texts(theirs), key=lambda each: len(each[0]))[:1]:
            (folder / ours).write_bytes(text.encode())

    dropped = Counter[str]()
    corpus = Corpus(source.name, convert(source, clips, tree, folder.resolve(), rate, dropped))
    if not corpus:
        raise FormatError(f"{source.name}: no file of the copy holds usable audio; is it a whole copy?")
    if source.drop_copies:
        copies = {problem.utterance for problem in check_corpus(corpus.values()) if problem.kind == "copy"}
        for name in copies:
            corpus[name].path.unlink()
            dropped["copy"] += 1
        corpus = Corpus(source.name, (take for take in corpus.values() if take.id not in copies))
    if source.has_trials:
        enrolments, trials = public_lists(corpus.values())
        write_enrolments(folder / "enrol.tsv", enrolments)
        write_trials(folder / "trials.tsv", trials)
    write_corpus(folder / MANIFEST, corpus)
    return Built(source, folder, corpus, dict(dropped))


def _credits(source: Source, rate: int) -> str:
    lines = [f"{source.name}: {source.about}", f"Source: {source.makers.credit}"]
    lines += [
        f"Licence: {source.makers.licence}",
        *(f"Address: {each.url}" for each in source.makers.downloads),
    ]
    return "\n".join([*lines, f"Changes: selected, renamed, and converted to {rate // 1000} kHz mono.", ""])
