"""The route that searches the events of all clients."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from picasso.service.access import AnyKey, ThisWorker
from picasso.service.paging import PAGED, Pages
from picasso.service.problems import documented
from picasso.service.schemas import Event

router = APIRouter(prefix="/v1", tags=["history"], responses=documented())


class Filters(BaseModel):
    # A misspelt filter must not give everyone's events in silence.
    model_config = ConfigDict(extra="forbid")

    name: str | None = None
    since: str | None = Field(None, description="ISO 8601, in UTC unless it says.", examples=["2026-01-31"])
    until: str | None = Field(None, description="The same. Only earlier events are given.")
    kind: str | None = Field(None, examples=["attempt"])
    decision: str | None = Field(None, examples=["reject"])
    line: str | None = None
    reference: str | None = None
    recording: str | None = Field(None, description="The SHA-256 of a file, in hexadecimal.")
    limit: int = Field(100, ge=1, le=1000)
    before: str | None = Field(None, description="Where the last page ended, as its `Link` gives it.")


@router.get("/history", responses=PAGED)
async def search_history(
    _: AnyKey, filters: Annotated[Filters, Query()], worker: ThisWorker, pages: Pages
) -> list[Event]:
    """Needs an `app` or a `desk` key. It gives the events that pass every filter, newest first."""
    page = await worker.ask(worker.verifier.events, **filters.model_dump())
    pages.link(before=page.next)
    return [Event(**vars(each)) for each in page.events]
