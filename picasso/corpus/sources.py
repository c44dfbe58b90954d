"""The audio that a Kaldi `wav.scp` names in place of a file: a command's output, or a part of an archive."""

import re
import subprocess
import threading
from collections import OrderedDict
from os.path import lexists
from pathlib import Path
from typing import IO, TYPE_CHECKING

from picasso.errors import AudioError

if TYPE_CHECKING:
    from picasso.audio.files import Window

MAX_KEPT_BYTES = 500_000_000  # In each process. That is over eight hours of 16-bit audio at 8 kHz.

_kept: OrderedDict[tuple[str, str], bytes | str] = OrderedDict()  # The oldest comes first.
_keeping = threading.Lock()


def command_output(command: str, reading: str = "") -> bytes:
    """What a shell command prints.

    `reading` names one reading of a data directory. With it, the output or the failure is remembered, so
    that a recording's many segments do not each run its command again.
    """
    if not reading:
        outcome = _run(command)
    else:
        with _keeping:
            key = reading, command
            if key not in _kept:
                _kept[key] = _run(command)
                held = sum(map(len, _kept.values()))
                while held > MAX_KEPT_BYTES and len(_kept) > 1:
                    held -= len(_kept.popitem(last=False)[1])
            _kept.move_to_end(key)
            outcome = _kept[key]
    if isinstance(outcome, str):
        raise AudioError(outcome)
    return outcome


def _run(command: str) -> bytes | str:
    """The output, or else what went wrong."""
    done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True)
    said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return f"its command exited with {done.returncode}: {said:.200}" if done.returncode else done.stdout


def split_offset(name: str, folder: Path) -> tuple[str, int | None]:
    """`wav.ark:1234` is the entry that starts at that byte, unless a file really has that name."""
    parts = re.fullmatch(r"(.+):(\d{1,18})", name)
    return (parts[1], int(parts[2])) if parts and not lexists(folder / name) else (name, None)


def archive_entry(file: IO[bytes], offset: int) -> "Window":
    """One recording of an archive: a WAV from Kaldi's `wav-copy`, or any audio file from kaldiio."""
    from picasso.audio.files import Window

    head = Window(file, offset).at(0, 16)
    if head.startswith(b"RIFF"):
        return Window(file, offset, 8 + int.from_bytes(head[4:8], "little"))
    if head.startswith(b"AUDIO") and len(head) == 16:
        end = 6 + head[5]  # One byte gives the width of the length that follows it.
        return Window(file, offset + end, int.from_bytes(head[6:end], "little"))
    raise AudioError("no recording starts at this byte; make wav.scp again with its archive")
