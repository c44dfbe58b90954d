"""Picasso's own stream: a WebSocket of 16-bit samples, with an answer for each take."""

from contextlib import suppress
from functools import partial
from typing import Literal, TypeVar

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import BaseModel, Field, ValidationError

from picasso.audio.endpointing import MAX_RATE, MIN_RATE
from picasso.service.problems import BadRequest, Problem
from picasso.service.samples import SampleReader
from picasso.service.streams import HungUp, Sound, greeted, hear_stream, open_stream
from picasso.service.worker import Kind, Worker

M = TypeVar("M", bound=BaseModel)
router = APIRouter(prefix="/v1")


class _Greeting(BaseModel):
    token: str
    rate: int = Field(ge=MIN_RATE, le=MAX_RATE)


class _Key(BaseModel):
    key: Literal["#"]


class _SampleLine:
    def __init__(self, socket: WebSocket, rate: int) -> None:
        self._socket, self._rate, self._samples = socket, rate, SampleReader()

    async def receive(self) -> Sound | str:
        message = await receive_message(self._socket)
        if isinstance(message, bytes):
            return Sound(self._samples.read(message, self._rate), self._rate)
        return parse(_Key, message, 'send samples in binary messages, or {"key": "#"} to end a take').key


@router.websocket("/attempts/{id}/stream")
async def stream_attempt(socket: WebSocket, id: str) -> None:
    await _stream(socket, "attempt", id)


@router.websocket("/enrolments/{id}/stream")
async def stream_enrolment(socket: WebSocket, id: str) -> None:
    await _stream(socket, "enrolment", id)


async def _stream(socket: WebSocket, kind: Kind, id: str) -> None:
    worker: Worker = socket.app.state.worker
    await socket.accept()
    with open_stream(worker, "websocket") as ending:
        first = await greeted(worker, partial(receive_message, socket))
        wanted = f'first send the text {{"token", "rate"}}, with a rate from {MIN_RATE} to {MAX_RATE}'
        greeting = parse(_Greeting, first, wanted)
        session = await worker.admit_sender(greeting.token, kind, id)
        await hear_stream(worker, session, _SampleLine(socket, greeting.rate), partial(_send, socket))
    if ending.problem:
        with suppress(HungUp):
            await _send(socket, ending.problem)
    await close(socket, ending.problem)


async def receive_message(socket: WebSocket) -> str | bytes:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise HungUp
    return message["bytes"] if message.get("text") is None else message["text"]


def parse(form: type[M], message: str | bytes, wanted: str) -> M:
    try:
        return form.model_validate_json(message)
    except ValidationError:
        raise BadRequest(wanted) from None


async def close(socket: WebSocket, problem: Problem | None) -> None:
    """Close with RFC 6455's code for a normal end, a refusal or a failure, and ours as the reason."""
    code = 1000 if problem is None else 1008 if problem.status < 500 else 1011
    with suppress(WebSocketDisconnect, RuntimeError):  # the other end may have closed first
        await socket.close(code, problem.code if problem else None)


async def _send(socket: WebSocket, body: BaseModel) -> None:
    try:
        await socket.send_text(body.model_dump_json())
    except (WebSocketDisconnect, RuntimeError):
        raise HungUp from None
