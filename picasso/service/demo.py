"""The synthetic speech that is installed with Picasso: for the demo's page, and to warm a worker up."""

import io
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import numpy as np
import soundfile
from fastapi import APIRouter, HTTPException, Query, Response
from numpy.typing import NDArray

from picasso.audio import RATE, load
from picasso.audio.endpointing import EndPointer
from picasso.errors import UnknownClientError
from picasso.service.access import ThisWorker
from picasso.shipped import TAKES
from picasso.verifier import Verifier

# A reel holds takes in slots of this many seconds. The first rounds of the client's digits enrol.
_PASSWORD_SLOT, _DIGIT_SLOT, _ENROLLING_ROUNDS = 2, 1, 3
_PAUSE, _GAP, _NOISE = RATE // 4, RATE // 8, 3e-4

router = APIRouter(prefix="/demo", include_in_schema=False)
Prompt = Annotated[str, Query(pattern=r"^(\d ?){0,40}$")]


@router.get("/take")
async def read_take(worker: ThisWorker, turn: Annotated[int, Query(ge=0)], prompt: Prompt = "") -> Response:
    """The client's take for an enrolment that has heard `turn` takes."""
    if not prompt:
        return _audio(_file(f"client-{turn % 5 + 1}.flac"))
    return _audio(await worker.compute(_digits, "client", prompt, turn // 2))


@router.get("/answer")
async def read_answer(
    worker: ThisWorker, name: str, who: Literal["client", "impostor", "wrong-words"], prompt: Prompt = ""
) -> Response:
    """An answer to an attempt. The client's is one that this name has not heard, so it is no replay."""
    return _audio(await worker.compute(_answer, worker.verifier, name, who, prompt))


def _answer(verifier: Verifier, name: str, who: str, prompt: str) -> bytes:
    try:
        attempts = [event for event in verifier.history(name) if event.kind == "attempt"]
    except UnknownClientError:
        attempts = []
    if who != "impostor":  # A rejected take is not remembered.
        attempts = [event for event in attempts if event.decision != "reject"]
    turn = sum(event.presentations or 0 for event in attempts)
    if prompt and who == "impostor":
        return _digits("impostor", prompt, turn)
    if prompt:
        if who == "client" and _ENROLLING_ROUNDS + turn >= len(_reel("client-digits", _DIGIT_SLOT)) // 10:
            raise HTTPException(410)
        others = prompt.translate(str.maketrans("0123456789", "3456789012"))
        return _digits("client", prompt if who == "client" else others, _ENROLLING_ROUNDS + turn)
    if who != "client":
        return _file(f"impostor-{turn % 3 + 1}.flac" if who == "impostor" else "client-wrong-phrase.flac")
    if turn >= len(passwords := _reel("client-passwords", _PASSWORD_SLOT)):
        raise HTTPException(410)
    return _joined([passwords[turn]], turn)


def _digits(voice: str, prompt: str, turn: int) -> bytes:
    reel = _reel(f"{voice}-digits", _DIGIT_SLOT)
    return _joined([reel[(10 * turn + int(digit)) % len(reel)] for digit in prompt if digit != " "], turn)


def _joined(pieces: list[NDArray], seed: int) -> bytes:
    """A FLAC file of the pieces in a quiet room."""
    samples = np.pad(np.concatenate([np.pad(piece, (0, _GAP)) for piece in pieces]), _PAUSE)
    samples = samples + np.random.default_rng(seed).normal(0, _NOISE, len(samples))
    soundfile.write(file := io.BytesIO(), samples, RATE, format="FLAC")
    return file.getvalue()


@cache
def _reel(name: str, seconds: int) -> list[NDArray]:
    """Each slot's take, without the silence after it."""
    slots = soundfile.read(io.BytesIO(_file(f"{name}.opus")))[0].reshape(-1, seconds * RATE)
    return [slot[: np.flatnonzero(np.abs(slot) > 3 * _NOISE)[-1]] for slot in slots]


def _file(name: str) -> bytes:
    return (TAKES / name).read_bytes()


def _audio(content: bytes) -> Response:
    return Response(content, media_type="audio/flac")


@cache
def warm_up() -> None:
    """Load or compile the kernels, so that the first caller does not wait for that."""
    *takes, test = (_file(f"client-{number}.flac") for number in (1, 2, 3, 4))
    with TemporaryDirectory() as folder, Verifier.open(Path(folder) / "warm.db") as verifier:
        verifier.enroll("warm", takes)
        verifier.verify("warm", test)
    EndPointer().feed(load(test).samples)
