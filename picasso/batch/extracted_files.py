"""The files that `picasso extract` writes, in each of its formats."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np

from picasso.batch.extraction import Extracted
from picasso.corpus import write_ark, write_htk, write_table
from picasso.corpus.textgrid import write_textgrid
from picasso.features import FRAMES_PER_SECOND
from picasso.output import whole_file
from picasso.world import Units
from picasso.world.htk import unit_models, write_hmms

# For each format: the suffix of an utterance's own file, if it has one, and the files that all share.
FILES = {
    "numpy": (".npz", ["states.tsv"]),
    "kaldi": (
        "",
        [
            "states.tsv",
            "ali.txt",
            *(f"{a}.{b}" for a in ("feats", "times", "voices") for b in ("ark", "scp")),
        ],
    ),
    "textgrid": (".TextGrid", []),
    "htk": (".htk", ["hmmdefs"]),
}


@dataclass(frozen=True)
class Folder:
    path: Path
    format: str
    units: Units

    def files(self, ids: Sequence[str]) -> list[Path]:
        """All that `write` may write."""
        suffix, shared = FILES[self.format]
        return [*(self.path / name for name in shared), *(self._own(id) for id in ids if suffix)]

    def write(self, results: Iterable[Extracted]) -> None:
        # Features and voice vectors are personal data.
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if "states.tsv" in FILES[self.format][1]:
            names = (self.units.names[owner] for owner in self.units.owners)
            write_table(self.path / "states.tsv", ["state", "unit"], enumerate(names))
        if self.format == "htk":
            write_hmms(self.path / "hmmdefs", unit_models(self.units))
        if self.format == "kaldi":
            self._write_archives(results)
        else:
            for each in results:
                self._write_own(self._own(each.id), each)

    def _own(self, id: str) -> Path:
        """An identifier may hold slashes, and must not lead out of the folder."""
        name = "".join(each if each.isalnum() else quote(each, safe="") for each in id)
        return self.path / (name + FILES[self.format][0])

    def _write_own(self, path: Path, each: Extracted) -> None:
        if self.format == "textgrid":
            write_textgrid(path, {"units": each.intervals(self.units)}, each.seconds)
        elif self.format == "htk":
            write_htk(path, each.features, period=1 / FRAMES_PER_SECOND, kind="USER")
        else:
            with whole_file(path) as draft:
                np.savez(
                    draft, features=each.features, times=each.times, voice=each.voice, states=each.states
                )

    def _write_archives(self, results: Iterable[Extracted]) -> None:
        times, voices = {}, {}
        with whole_file(self.path / "ali.txt") as draft, draft.open("w", encoding="utf-8") as alignments:

            def features() -> Iterator[tuple[str, np.ndarray]]:
                """They are too large to keep, so the rest is gathered as they pass."""
                for each in results:
                    times[each.id], voices[each.id] = each.times, each.voice
                    print(each.id, *each.states.tolist(), file=alignments)
                    yield each.id, each.features

            for name, items in (("feats", features()), ("times", times), ("voices", voices)):
                write_ark(self.path / f"{name}.ark", items, scp=self.path / f"{name}.scp")
