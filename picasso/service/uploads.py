"""A request's recording: a file's bytes, or a form that holds one file."""

from collections.abc import AsyncGenerator
from typing import Annotated, Any

from fastapi import Depends, Query, Request
from python_multipart.exceptions import FormParserError
from starlette.formparsers import MultiPartException, MultiPartParser

from picasso.audio import Recording
from picasso.service.problems import BadRequest
from picasso.service.settings import MAX_AUDIO_BYTES, SLOW_BYTES_A_SECOND
from picasso.service.worker import Worker

_FILE = {"type": "string", "format": "binary"}
_ONE_FILE = "a form must hold exactly one file, as `curl -F audio=@take.wav` sends it"

# For OpenAPI: the body of a route that reads a recording.
AUDIO_BODY: dict[str, Any] = {
    "requestBody": {
        "description": "An audio file in any format that Picasso reads: its bytes, or a form with one file.",
        "required": True,
        "content": {
            "application/octet-stream": {"schema": _FILE},
            "multipart/form-data": {
                "schema": {"type": "object", "properties": {"audio": _FILE}, "required": ["audio"]}
            },
        },
    }
}


class _FormParser(MultiPartParser):
    spool_max_size = MAX_AUDIO_BYTES  # so that no audio is written to disk


class _Upload:
    """The body is left unread until a route asks for it, which is after its secret has been checked."""

    def __init__(self, request: Request, channel: int | None) -> None:
        self._request, self._channel = request, channel

    async def read(self, session: str | None = None) -> Recording:
        worker: Worker = self._request.app.state.worker
        async with worker.uploads.held(session) as place:

            async def pieces() -> AsyncGenerator[bytes, None]:
                async for piece in self._request.stream():
                    place.pay(len(piece) / SLOW_BYTES_A_SECOND)
                    worker.uploads.grow(place, len(piece))
                    yield piece

            if self._request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
                content = await self._file_in(pieces())
            else:
                content = b"".join([piece async for piece in pieces()])
            with place.served():
                return await worker.decode(content, self._channel)

    async def _file_in(self, pieces: AsyncGenerator[bytes, None]) -> bytes:
        try:
            form = await _FormParser(self._request.headers, pieces, max_files=1, max_fields=20).parse()
        except (MultiPartException, FormParserError):
            raise BadRequest(_ONE_FILE) from None
        try:
            for _, value in form.multi_items():
                if not isinstance(value, str):
                    return await value.read()
            raise BadRequest(_ONE_FILE)
        finally:
            await form.close()


async def _upload(
    request: Request,
    channel: Annotated[int | None, Query(ge=1, description="Use only this channel, counted from 1.")] = None,
) -> _Upload:
    return _Upload(request, channel)


Upload = Annotated[_Upload, Depends(_upload)]
