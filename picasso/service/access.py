"""What routes ask of a request: its worker, and the right kind of secret."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from picasso.service.schemas import Key
from picasso.service.worker import Kind, Session, Worker

_bearer = HTTPBearer(auto_error=False, scheme_name="secret", description="A key, or a session's token.")
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]


async def _worker(request: Request) -> Worker:
    return request.app.state.worker


def _key(*roles: str) -> Callable[..., Awaitable[Key]]:
    async def admit(request: Request, bearer: _Bearer) -> Key:
        key = await request.app.state.worker.admit_key(bearer and bearer.credentials, *roles)
        request.state.key = key.label
        return key

    return admit


def _sender(kind: Kind) -> Callable[..., Awaitable[Session]]:
    async def admit(request: Request, id: str, bearer: _Bearer) -> Session:
        return await request.app.state.worker.admit_sender(
            bearer and bearer.credentials, kind, id, decided=True
        )

    return admit


ThisWorker = Annotated[Worker, Depends(_worker)]
AppKey = Annotated[Key, Depends(_key("app"))]
AnyKey = Annotated[Key, Depends(_key("app", "desk"))]
ThisAttempt = Annotated[Session, Depends(_sender("attempt"))]
ThisEnrolment = Annotated[Session, Depends(_sender("enrolment"))]
