"""What `picasso serve` can be told, and the limits that it keeps whatever it is told."""

import re
from dataclasses import dataclass
from ipaddress import ip_address

from picasso.errors import SettingError
from picasso.verifier import Limits

# Two minutes of 16-bit stereo at 48 kHz fit in one body.
MAX_AUDIO_BYTES, MAX_JSON_BYTES, MAX_MESSAGE_BYTES = 25_000_000, 16_000, 1_000_000
MAX_HEADER_BYTES = 32_000
# How long headers and a body may take to arrive, and a stream to send its token.
HEADER_SECONDS, BODY_SECONDS, GREETING_SECONDS = 10.0, 60.0, 5.0
# What each worker holds at most: HTTP connections, and streams that have not yet shown a token.
MAX_CONNECTIONS, MAX_GREETINGS = 4096, 500
# A session's uploads at a time, and the bytes of all uploads. One at less than this pace is falling behind.
UPLOADS_EACH, UPLOADED_BYTES, SLOW_BYTES_A_SECOND = 4, 200_000_000, 4000
# A token may send this many recordings a second, after a burst of this many.
TOKEN_RATE, TOKEN_BURST = 1.0, 30.0


@dataclass(frozen=True)
class Settings:
    """`rate`, `requests` and `streams` limit each worker. What is None follows the store's policy."""

    store: str | None = None
    world: str | None = None
    key_file: str | None = None
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    origins: tuple[str, ...] = ()  # of other sites whose pages may call the service
    audiosocket_port: int | None = None
    demo: bool = False  # a request with no secret counts as an application's
    log_json: bool = False
    rate: float = 500.0  # requests a second for one key
    requests: int = 200  # being worked on at a time, and as many being uploaded
    streams: int = 200  # open at a time
    limits: Limits | None = None
    history_days: float | None = None  # to write into the policy

    def __post_init__(self) -> None:
        for name in ("workers", "rate", "requests", "streams"):
            if not getattr(self, name) >= 1:
                raise SettingError(f"{name} is {getattr(self, name)}; give 1 or more", settings=[name])
        for name in ("port", "audiosocket_port"):
            if not 0 <= (port := getattr(self, name) or 0) <= 65535:
                raise SettingError(f"there is no port {port}; give one up to 65535", settings=[name])
        object.__setattr__(self, "origins", tuple(map(_origin, self.origins)))
        if self.demo and (self.origins or not is_loopback(self.host)):
            raise SettingError(
                "the demo needs no key, so it answers only its own page, on this machine",
                settings=["host", "origin"],
            )


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _origin(text: str) -> str:
    """An origin as browsers send it: in lower case, with no final slash and no default port."""
    match = re.fullmatch(r"(https?)://([\w.-]+|\[[\da-f:]+\])(:\d+)?/?", text.strip().lower())
    if not match:
        raise SettingError(f"{text!r} is no origin; give one like https://example.com", settings=["origin"])
    scheme, host, port = match.groups("")
    return f"{scheme}://{host}{'' if (scheme, port) in (('http', ':80'), ('https', ':443')) else port}"
