"""The routes that read and manage clients."""

from dataclasses import asdict
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Depends, Path, Query

from picasso.service.access import AnyKey, AppKey, ThisWorker
from picasso.service.evidence import Evidence, gather_evidence
from picasso.service.paging import PAGED, Before, Pages
from picasso.service.problems import BadRequest, documented
from picasso.service.schemas import Client, ClientData, Event, Listed, Update
from picasso.service.uploads import AUDIO_BODY, Upload

router = APIRouter(prefix="/v1/clients", tags=["clients"], responses=documented(404))


async def _name(
    name: Annotated[str, Path(description="Percent-encoded, or `-` with `?name=`.", examples=["alice"])],
    queried: Annotated[
        str | None, Query(alias="name", description="For a name that no path can hold.")
    ] = None,
) -> str:
    # The gate leaves this part of the path encoded, so that a name's slash is not taken for the route's.
    if queried is None:
        return unquote(name)
    if name != "-":
        raise BadRequest("the name is given twice; with ?name=, put - in the path")
    return queried


Name = Annotated[str, Depends(_name)]


@router.get("", responses=PAGED)
async def find_clients(
    _: AnyKey,
    worker: ThisWorker,
    pages: Pages,
    search: Annotated[
        str, Query(description="A part of the name, in any case, with or without accents.")
    ] = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0)] = 0,
) -> list[Listed]:
    """Needs an `app` or a `desk` key. Exact matches come first."""
    found = await worker.ask(worker.verifier.clients, search, offset=offset, limit=limit + 1)
    pages.link(offset=offset + limit if len(found) > limit else None)
    return [Listed.model_validate(each, from_attributes=True) for each in found[:limit]]


@router.post("/{name:path}/unlock")
async def unlock_client(name: Name, key: AnyKey, worker: ThisWorker) -> Client:
    """Needs an `app` or a `desk` key. It ends a lock, and clears the count of failures."""
    await worker.ask(worker.verifier.unlock, name, by=key.label)
    return await read_client(name, key, worker)


@router.get("/{name:path}/history", responses=PAGED)
async def read_history(
    name: Name,
    _: AnyKey,
    worker: ThisWorker,
    pages: Pages,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
    before: Before = None,
) -> list[Event]:
    """Needs an `app` or a `desk` key. It gives the newest `limit` events, oldest first. Older ones follow."""
    page = await worker.ask(worker.verifier.events, name=name, limit=limit, before=before)
    if not page.events:
        await worker.ask(worker.verifier.history, name, limit=1)  # which knows whether there is such a client
    pages.link(before=page.next)
    return [Event(**vars(each)) for each in reversed(page.events)]


@router.get("/{name:path}/data")
async def read_data(name: Name, key: AppKey, worker: ThisWorker) -> ClientData:
    """Needs an `app` key. It is for a person who asks what is held about them, and is itself an event."""
    return ClientData(**await worker.ask(worker.verifier.client_data, name, by=key.label))


@router.post("/{name:path}/updates", responses=documented(408, 409, 413), openapi_extra=AUDIO_BODY)
async def update_client(
    name: Name,
    key: AppKey,
    upload: Upload,
    worker: ThisWorker,
    prompt: str | None = None,
    reference: str | None = None,
    line: str | None = None,
) -> Update:
    """Needs an `app` key. The model learns from this recording, so you must know that it is the client's."""
    recording = await upload.read()
    update = await worker.lane_for(recording)(
        worker.verifier.update, name, [recording], prompt=prompt, by=key.label, reference=reference, line=line
    )
    return Update(**vars(update))


@router.post("/{name:path}/evidence", responses=documented(408, 413), openapi_extra=AUDIO_BODY)
async def explain_recording(
    name: Name, key: AppKey, upload: Upload, worker: ThisWorker, prompt: str | None = None
) -> Evidence:
    """Needs an `app` key. It decides nothing, and is not counted as an attempt: never show it to a caller."""
    recording = await upload.read()
    return await worker.lane_for(recording)(
        gather_evidence, worker.verifier, name, recording, prompt, key.label
    )


# These come last, since a name may hold the slashes that a proxy has decoded.
@router.get("/{name:path}")
async def read_client(name: Name, _: AnyKey, worker: ThisWorker) -> Client:
    """Needs an `app` or a `desk` key."""
    return Client(**asdict(await worker.ask(worker.verifier.client, name)))


@router.delete("/{name:path}", status_code=204)
async def delete_client(name: Name, key: AppKey, worker: ThisWorker) -> None:
    """Needs an `app` key. It erases the voiceprint, the fingerprints and the history."""
    await worker.ask(worker.verifier.delete, name, by=key.label)
