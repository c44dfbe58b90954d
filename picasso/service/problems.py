"""Errors as RFC 9457 problem details. They carry Picasso's codes, and never a path or a secret."""

from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from picasso.errors import AudioError, EnrolmentError, PicassoError, SettingError, StoreError
from picasso.service.logs import log

MEDIA_TYPE = "application/problem+json"

# Each code's status and words. The engine's own messages for these can name the store's path or a client.
_KNOWN = {
    "no-secret": (401, "send a key or a token, in the header `Authorization: Bearer SECRET`"),
    "bad-key": (401, "this key is unknown or revoked"),
    "bad-token": (401, "this token is wrong, has expired, or belongs elsewhere; start again"),
    "wrong-role": (403, "this secret may not make this call"),
    "foreign-origin": (403, "pages of this origin may not call the service"),
    "unknown-client": (404, "no client has this name"),
    "unknown-session": (404, "no attempt or enrolment has this id"),
    "too-slow": (408, "the rest did not arrive in time; send it again"),
    "client-exists": (409, "a client has this name already; set `replace` to enrol it anew"),
    "session-over": (409, "this attempt or enrolment is over; start a new one"),
    "stream-replaced": (409, "a newer stream has taken over this attempt or enrolment"),
    "session-expired": (410, "this attempt or enrolment has expired; start a new one"),
    "too-large": (413, "the body is past the limit of 25 MB for audio, or 16 kB for JSON"),
    "headers-too-large": (431, "the headers are past the limit of 32 kB"),
    "too-many-requests": (429, "this secret is used too often; wait a moment"),
    "too-many-sessions": (429, "too many attempts or enrolments are open; wait until some end"),
    "busy": (429, "this worker is full; try again in a moment"),
}


class Refusal(PicassoError):
    """The service's own refusal of a request, with one of the codes above."""

    def __init__(self, code: str) -> None:
        super().__init__(_KNOWN[code][1], code=code)


class BadRequest(SettingError):
    """A body or a stream's message has the wrong form."""

    code = "bad-request"


class Problem(BaseModel):
    """Why a request failed. Programs should act on `code`."""

    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    code: str = Field(examples=["unknown-client"])
    detail: str = Field(examples=["no client has this name"])

    @classmethod
    def of(cls, error: Exception) -> "Problem":
        """What a caller may know of an error. The service's own failures are logged in full."""
        status, code, detail = _describe(error)
        if status >= 500:
            log.error("%s: %s", code, error, exc_info=None if isinstance(error, PicassoError) else error)
        return cls(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)


def respond(error: Exception) -> JSONResponse:
    problem = Problem.of(error)
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if problem.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if problem.status in (429, 503):
        headers["Retry-After"] = "1"
    return JSONResponse(problem.model_dump(), problem.status, headers, MEDIA_TYPE)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's `responses` for OpenAPI: those that any secret can meet, and these."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        status: {"description": HTTPStatus(status).phrase, "content": content}
        for status in sorted({401, 403, 422, 429, 503, *statuses})
    }


def _describe(error: Exception) -> tuple[int, str, str]:
    if isinstance(error, HTTPException):
        phrase = HTTPStatus(error.status_code).phrase.lower()
        return error.status_code, phrase.replace(" ", "-"), f"{phrase}; /openapi.json describes every call"
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
        return 422, BadRequest.code, "; ".join(faults).encode(errors="replace").decode()
    if isinstance(error, PicassoError) and error.code in _KNOWN:
        return _KNOWN[error.code][0], error.code, _KNOWN[error.code][1]
    if isinstance(error, AudioError | EnrolmentError | SettingError):
        # A request cannot give a raw format, and chooses a channel in its query.
        words = str(error).replace("give its raw format", "send it as a WAV file")
        return 422, error.code, words + " with ?channel=N" * (error.code == "different-channels")
    if isinstance(error, StoreError):
        if error.code == "bad-name":
            return 422, error.code, str(error)
        return 503, error.code, "the store cannot be used now, and nothing was accepted; the log says why"
    return 500, "internal-error", "the service failed, and nothing was accepted; the log says why"
