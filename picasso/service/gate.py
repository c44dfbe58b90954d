"""What every request passes: the check of its origin, its limits, its headers and its log line."""

import asyncio
import re
import secrets
import time
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from picasso.service.logs import log, request_id
from picasso.service.problems import Refusal, respond
from picasso.service.settings import (
    BODY_SECONDS,
    MAX_AUDIO_BYTES,
    MAX_HEADER_BYTES,
    MAX_JSON_BYTES,
    Settings,
    is_loopback,
)
from picasso.service.worker import Worker

_AUDIO_ROUTES = ("/takes", "/presentations", "/evidence", "/updates")
_REQUEST_ID, _PREFIX = re.compile(r"[\w.:-]{1,64}", re.ASCII), re.compile(r"(/[\w~-][\w.~-]*)+", re.ASCII)
_METHODS = {"GET", "HEAD", "POST", "DELETE", "OPTIONS"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "media-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class Gate:
    def __init__(self, app: ASGIApp, worker: Worker) -> None:
        self._app, self._worker = app, worker

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        given = headers.get("x-request-id", "")
        request_id.set(given if _REQUEST_ID.fullmatch(given) else secrets.token_hex(16))
        _find_path(scope, headers.get("x-forwarded-prefix", "").rstrip("/"))
        if scope["type"] == "http":
            await self._answer(scope, receive, send)
        elif _is_foreign(scope, self._worker.settings):
            await send({"type": "websocket.close"})
        else:
            await self._app(scope, receive, send)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 0

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
                if self._worker.settings.log_json:
                    MutableHeaders(scope=message)["x-request-id"] = str(request_id.get())
            await send(message)

        try:
            if _is_foreign(scope, self._worker.settings):
                raise Refusal("foreign-origin")
            # The parser stops headers that go on and on, but not those that arrive in one piece.
            if sum(len(name) + len(value) for name, value in scope["headers"]) > MAX_HEADER_BYTES:
                raise Refusal("headers-too-large")
            if scope["path"].endswith(_AUDIO_ROUTES):
                limited = _limited(scope, receive, MAX_AUDIO_BYTES)
            else:
                limited = await _read_json(scope, _limited(scope, receive, MAX_JSON_BYTES))
            await self._app(scope, limited, send_with_headers)
        except ClientDisconnect:
            status = 499  # as nginx logs it
        except Exception as error:
            if status:
                raise
            await respond(error)(scope, receive, send_with_headers)
        self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # A route's template stands for its path, which holds a client's name or a session's id.
        route = getattr(scope.get("route"), "path_format", None) or "other"
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self._worker.metrics.requests.labels(method, route, status).inc()
        self._worker.metrics.seconds.labels(route).observe(seconds)
        key = scope.get("state", {}).get("key")
        fields = {
            "method": method,
            "route": route,
            "status": status,
            "ms": round(seconds * 1000, 1),
            "key": key,
        }
        line = f"{method} {route} {status} {seconds * 1000:.0f} ms" + (f" key={key!r}" if key else "")
        log.info("%s", line, extra={"fields": fields})


def _find_path(scope: Scope, prefix: str) -> None:
    """Take off a proxy's prefix, if the proxy has not, and leave a client's name encoded."""
    scope["prefix"] = prefix = prefix if _PREFIX.fullmatch(prefix) else ""
    raw = scope["raw_path"].decode("latin-1")
    if prefix and raw.startswith(f"{prefix}/"):
        raw, scope["path"] = raw.removeprefix(prefix), scope["path"].removeprefix(prefix)
    if raw.startswith("/v1/clients/"):
        scope["path"] = raw


def _is_foreign(scope: Scope, settings: Settings) -> bool:
    """Whether a page of another site made this request, and is not allowed to."""
    headers = Headers(scope=scope)
    host, origin = headers.get("host", "").lower(), headers.get("origin")
    if origin is not None and origin not in settings.origins:
        own = origin.partition("://")[2]
        # nginx's `$host` has no port. Without a proxy, only a request to port 80 has none.
        portless = (scope.get("server") or ("", 80))[1] != 80 and re.sub(r":\d+$", "", own) == host
        if own != host and not portless:
            return True
    if not settings.demo:
        return False
    # The demo has no key to stop two more ways in: a site whose name was pointed at this machine, and
    # a request without an origin, such as an image's. A link to the page may come from anywhere.
    try:
        local = is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return True
    elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    return not local or (elsewhere and scope["path"] != "/")


async def _read_json(scope: Scope, receive: Receive) -> Receive:
    """Wait for a small body here, so that a slow sender with no secret takes no place among the requests."""
    body = await Request(scope, receive).body()
    MutableHeaders(scope=scope)["content-type"] = "application/json"  # which `curl -d` does not say

    async def receive_whole() -> Message:
        return {"type": "http.request", "body": body}

    return receive_whole


def _limited(scope: Scope, receive: Receive, limit: int) -> Receive:
    """A `receive` that refuses a body once it is too large or too slow."""
    if int(Headers(scope=scope).get("content-length", 0)) > limit:
        raise Refusal("too-large")
    deadline = asyncio.get_running_loop().time() + BODY_SECONDS

    async def receive_some() -> Message:
        nonlocal limit
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            raise Refusal("too-slow") from None
        limit -= len(message.get("body", b""))
        if limit < 0:
            raise Refusal("too-large")
        return message

    return receive_some
