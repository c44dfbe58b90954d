"""The synthetic takes that are installed with Picasso: for the demo's page, and to warm a worker up."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, HTTPException, Response

from picasso.audio import load
from picasso.audio.endpointing import EndPointer
from picasso.verifier import Verifier

router = APIRouter(prefix="/demo", include_in_schema=False)


@cache
def takes() -> dict[str, bytes]:
    found = (each for each in files("picasso.takes").iterdir() if each.name.endswith(".flac"))
    return {each.name.removesuffix(".flac"): each.read_bytes() for each in found}


@router.get("/takes/{name}")
async def read_take(name: str) -> Response:
    if name not in takes():
        raise HTTPException(404)
    return Response(takes()[name], media_type="audio/flac")


@cache
def warm_up() -> None:
    """Load or compile the kernels, so that the first caller does not wait for that."""
    with TemporaryDirectory() as folder, Verifier.open(Path(folder) / "warm.db") as verifier:
        verifier.enroll("warm", [takes()[f"client-{number}"] for number in (1, 2, 3)])
        verifier.verify("warm", takes()["client-4"])
    EndPointer().feed(load(takes()["client-4"]).samples)
