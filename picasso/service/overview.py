"""The route of the help desk's overview."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Query

from picasso.guard.drift import Overview, overview
from picasso.service.access import AnyKey, ThisWorker
from picasso.service.problems import documented

# One request reads no more events than this, shared evenly among its days.
MAX_EVENTS = 30_000

router = APIRouter(prefix="/v1", tags=["history"])


@router.get("/overview", responses=documented())
async def read_overview(
    _: AnyKey,
    worker: ThisWorker,
    weeks: Annotated[int, Query(ge=1, le=53, description="With the present one.")] = 5,
) -> Overview:
    """Needs an `app` or a `desk` key. It says how attempts went, and which lines have moved beyond chance."""
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    days = [today - timedelta(ago) for ago in range(7 * (weeks - 1) + today.weekday() + 1)]
    # A day at a time, so that other requests get their turn.
    pages = [
        await worker.ask(
            worker.verifier.events, since=day, until=day + timedelta(1), limit=MAX_EVENTS // len(days)
        )
        for day in days
    ]
    found = await worker.ask(overview, (event for page in pages for event in page.events))
    return replace(found, sampled=any(page.next for page in pages))
