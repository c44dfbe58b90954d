"""The routes that read and manage clients."""

from dataclasses import asdict
from itertools import islice
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Depends, Path, Query, Request

from picasso.service.access import AUDIO_BODY, AnyKey, AppKey, ThisWorker
from picasso.service.evidence import Evidence, gather_evidence
from picasso.service.problems import documented
from picasso.service.schemas import Client, Event, Listed

router = APIRouter(prefix="/v1/clients", tags=["clients"], responses=documented(404))


async def _name(name: Annotated[str, Path(description="Percent-encoded.", examples=["alice"])]) -> str:
    # The gate leaves this part of the path encoded, so that a name may hold a slash.
    return unquote(name)


Name = Annotated[str, Depends(_name)]


@router.get("")
async def find_clients(
    _: AnyKey,
    worker: ThisWorker,
    search: Annotated[str, Query(description="A part of the name, in any letter case.")] = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> list[Listed]:
    """Needs an `app` or a `desk` key."""

    def find() -> list[Listed]:
        part = search.casefold()
        found = (each for each in worker.verifier.clients() if part in each.name.casefold())
        return [Listed.model_validate(each, from_attributes=True) for each in islice(found, limit)]

    return await worker.ask(find)


@router.get("/{name}")
async def read_client(name: Name, _: AnyKey, worker: ThisWorker) -> Client:
    """Needs an `app` or a `desk` key."""
    return Client(**asdict(await worker.ask(worker.verifier.client, name)))


@router.delete("/{name}", status_code=204)
async def delete_client(name: Name, key: AppKey, worker: ThisWorker) -> None:
    """Needs an `app` key. It erases the voiceprint, the fingerprints and the history."""
    await worker.ask(worker.verifier.delete, name, by=key.label)


@router.post("/{name}/unlock")
async def unlock_client(name: Name, key: AnyKey, worker: ThisWorker) -> Client:
    """Needs an `app` or a `desk` key. It ends a lock, and clears the count of failures."""
    await worker.ask(worker.verifier.unlock, name, by=key.label)
    return await read_client(name, key, worker)


@router.get("/{name}/history")
async def read_history(
    name: Name, _: AnyKey, worker: ThisWorker, limit: Annotated[int, Query(ge=1, le=10_000)] = 1000
) -> list[Event]:
    """Needs an `app` or a `desk` key. It gives the newest `limit` events, oldest first."""
    return [Event(**asdict(each)) for each in await worker.ask(worker.verifier.history, name, limit=limit)]


@router.post("/{name}/evidence", responses=documented(408, 413), openapi_extra=AUDIO_BODY)
async def explain_recording(
    request: Request, name: Name, _: AppKey, worker: ThisWorker, prompt: str | None = None
) -> Evidence:
    """Needs an `app` key. It decides nothing, and is not counted as an attempt: never show it to a caller."""
    return await worker.compute(gather_evidence, worker.verifier, name, await request.body(), prompt)
