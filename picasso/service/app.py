"""Puts the routes, the page and the telephone port together as one ASGI application."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException

from picasso.errors import PicassoError
from picasso.service import clients, demo, history, overview, sessions, sockets, twilio
from picasso.service.access import AnyKey, ThisWorker
from picasso.service.audiosocket import answer_call
from picasso.service.gate import Gate
from picasso.service.logs import log
from picasso.service.problems import Problem, documented, respond
from picasso.service.schemas import Key
from picasso.service.settings import Settings
from picasso.service.worker import Worker

_SWEEP_SECONDS = 30
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_DESCRIPTION = """Text-dependent speaker verification. Send `Authorization: Bearer SECRET`, with a key from
`picasso keys create` or the token of one enrolment or attempt.

Live audio goes to the WebSockets `/v1/attempts/{id}/stream`, `/v1/enrolments/{id}/stream` and `/v1/twilio`,
which docs/live.md describes."""

operations = APIRouter(tags=["operations"])


@operations.get("/healthz", responses={503: documented()[503]})
async def check_health(worker: ThisWorker) -> dict[str, str]:
    """Needs no secret. It succeeds while the store answers and can be written, however busy the worker is."""
    await worker.check()
    return {"status": "ok"}


@operations.get(
    "/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}, **documented()}
)
async def read_metrics(_: AnyKey, worker: ThisWorker) -> Response:
    """Needs any key. It answers in Prometheus's text format."""
    text = await worker.ask(lambda: worker.metrics.text(worker.verifier.sessions.count_open()))
    return Response(text, media_type=CONTENT_TYPE_LATEST)


@operations.get("/v1/key", responses=documented())
async def read_key(key: AnyKey) -> Key:
    """Needs any key, and says which one it is."""
    return key


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        schema = super().openapi()
        schema["components"]["schemas"]["Problem"] = Problem.model_json_schema()
        return schema


def create_app(settings: Settings) -> FastAPI:
    app = _App(
        title="Picasso",
        version=version("picasso-sv"),
        description=_DESCRIPTION,
        docs_url=None,  # FastAPI's pages for the schema load their scripts from elsewhere
        redoc_url=None,
        redirect_slashes=False,
        lifespan=_lifespan,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _refuse, RequestValidationError: _refuse},
    )
    app.state.worker = worker = Worker(settings)
    for router in (
        sessions.router,
        sockets.router,
        twilio.router,
        clients.router,
        history.router,
        overview.router,
        operations,
    ):
        app.include_router(router)
    if settings.demo:
        app.include_router(demo.router)
    _add_page(app, settings)
    app.add_middleware(Gate, worker=worker)
    if settings.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "Content-Type"],
            expose_headers=["Link", "Retry-After"],
        )
    return app


async def _refuse(_: Request, error: Exception) -> Response:
    return respond(error)


def _add_page(app: FastAPI, settings: Settings) -> None:
    def serve(content: bytes, media_type: str) -> Callable[[], Awaitable[Response]]:
        async def read_file() -> Response:
            return Response(content, media_type=media_type)

        return read_file

    served = {"/page.json": serve(json.dumps({"demo": settings.demo}).encode(), "application/json")}
    for file in files("picasso.service").joinpath("page").iterdir():
        if media_type := _MEDIA_TYPES.get(file.name.rpartition(".")[2]):
            served["/" + file.name.removesuffix("index.html")] = serve(file.read_bytes(), media_type)
    for path, route in served.items():
        app.add_api_route(path, route, methods=["GET", "HEAD"], include_in_schema=False)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    worker: Worker = app.state.worker
    settings = worker.settings
    async with AsyncExitStack() as stack:
        stack.callback(worker.close)
        await worker.compute(demo.warm_up)
        stack.callback(asyncio.create_task(_sweep(worker)).cancel)
        if settings.audiosocket_port:
            address, shared = (settings.host, settings.audiosocket_port), settings.workers > 1
            server = await asyncio.start_server(partial(answer_call, worker), *address, reuse_port=shared)
            stack.callback(server.close)
        log.info("ready")
        yield


async def _sweep(worker: Worker) -> None:
    """Erase what has expired, even while nobody calls."""
    while True:
        try:
            await worker.tidy(worker.verifier.sessions.sweep)
        except PicassoError as error:
            log.error("expired sessions could not be erased: %s", error)
        await asyncio.sleep(_SWEEP_SECONDS)
