"""What one worker process holds: its verifier, its threads and its limits. Every protocol goes through it."""

import asyncio
import contextvars
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeVar

from picasso.audio import Recording, load
from picasso.audio.limits import BRIEF_SECONDS, NotBriefError, brief_only
from picasso.guard import keys
from picasso.service.metrics import Metrics
from picasso.service.problems import Refusal
from picasso.service.rates import Buckets, Places, Room
from picasso.service.schemas import Decision, Key, Step
from picasso.service.settings import (
    MAX_GREETINGS,
    TOKEN_BURST,
    TOKEN_RATE,
    UPLOADED_BYTES,
    UPLOADS_EACH,
    Settings,
)
from picasso.verifier import Attempt, Verifier, for_caller

T = TypeVar("T")
Kind = Literal["attempt", "enrolment"]
_BRIEF_BYTES, _LONG_WAITING = 4_000_000, 8


@dataclass
class Session:
    """An attempt or an enrolment that the sender may add audio to. `token` is None if it showed a key."""

    kind: str  # "attempt" or "enrolment"
    id: str
    token: str | None
    attempt: Attempt | None = None  # once it has had audio


class _Lane:
    """Threads, with room for so many calls to wait for them."""

    def __init__(self, threads: int, room: Room) -> None:
        self.threads, self._room = ThreadPoolExecutor(threads), room

    async def __call__(self, call: Callable[..., T], *arguments: object, **options: object) -> T:
        with self._room.taken():
            job = partial(contextvars.copy_context().run, call, *arguments, **options)
            return await asyncio.get_running_loop().run_in_executor(self.threads, job)


class Worker:
    """`ask` makes a call to the store, `compute` one on audio, and `tidy` one that no caller waits for."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.metrics = settings, Metrics()
        self.verifier = Verifier.open(
            settings.store, world=settings.world, key_file=settings.key_file, limits=settings.limits
        )
        self.requests, self.streams = Room(settings.requests), Places(settings.streams)
        self.uploads = Places(settings.requests, each=UPLOADS_EACH, size=UPLOADED_BYTES)
        self.greetings = Places(MAX_GREETINGS, grace=0)
        self._keys, self._tokens = Buckets(settings.rate, 2 * settings.rate), Buckets(TOKEN_RATE, TOKEN_BURST)
        # Each kind of work has threads of its own, so that a queue of one kind holds up no other.
        self.ask, self.compute = _Lane(4, self.requests), _Lane(2, self.requests)
        self._compute_long, self._check = _Lane(1, Room(_LONG_WAITING)), _Lane(1, Room(1))
        self.tidy = _Lane(1, Room(1))
        self._checking: asyncio.Task[None] | None = None

    def close(self) -> None:
        for lane in (self.ask, self.compute, self.tidy, self._compute_long, self._check):
            lane.threads.shutdown()
        self.verifier.close()

    async def check(self) -> None:
        """Raise unless the store can be written. Those who ask meanwhile share the answer."""
        if self._checking is None or self._checking.done():
            self._checking = asyncio.create_task(self._check(self.verifier.check, writable=True))
        await asyncio.shield(self._checking)

    async def decode(self, content: bytes, channel: int | None) -> Recording:
        """A small file can hold minutes of audio. Once decoding shows that, it waits with the long ones."""
        if len(content) <= _BRIEF_BYTES:
            with brief_only(), suppress(NotBriefError):
                return await self.compute(load, content, channel=channel)
        return await self._compute_long(load, content, channel=channel)

    def lane_for(self, recording: Recording) -> _Lane:
        return self.compute if recording.seconds <= BRIEF_SECONDS else self._compute_long

    async def admit_key(self, secret: str | None, *roles: str) -> Key:
        """The key, if it has one of the roles and is within its rate."""
        if secret is None:
            if not self.settings.demo:
                raise Refusal("no-secret")
            label, role = "demo", "app"
        elif not secret.startswith(keys.PREFIX):
            await self.ask(self.verifier.sessions.locate, secret)
            raise Refusal("wrong-role")
        elif key := await self.ask(self.verifier.keys.find, secret):
            label, role = key.label, key.role
        else:
            raise Refusal("bad-key")
        self._keys.use(label)
        if role not in roles:
            raise Refusal("wrong-role")
        return Key(label=label, role=role)

    async def admit_sender(
        self, secret: str | None, kind: Kind, id: str, *, decided: bool = False
    ) -> Session:
        """The session, if the secret is its token or an application's key. It may be `decided` already."""
        if secret is None or secret.startswith(keys.PREFIX):
            await self.admit_key(secret, "app")
            return Session(kind, id, None)
        await self.ask(self.verifier.sessions.check_token, kind, id, secret, decided=decided)
        self._tokens.use(id)
        return Session(kind, id, secret)

    async def admit_call(self, token: str) -> Session:
        """The session of a telephone call, which shows only a token."""
        kind, id = await self.ask(self.verifier.sessions.locate, token)
        self._tokens.use(id)
        return Session(kind, id, token)

    def count_take(self, session: Session) -> None:
        """A stream's takes count towards its token's rate, as requests would."""
        self._tokens.use(session.id)

    async def seconds_left(self, session: Session) -> float | None:
        """Of its token, if it has one. Raises if there is no such session."""
        sessions = self.verifier.sessions

        def read() -> float | None:
            (sessions.attempt if session.kind == "attempt" else sessions.enrolment)(
                session.id, token=session.token
            )
            return None if session.token is None else sessions.deadline(session.token) - time.time()

        return await self.ask(read)

    async def offer(self, session: Session, take: Recording) -> tuple[Decision | None, bool]:
        """An attempt's take that has not ended: the answer if it is accepted, and if it holds the words."""
        return await self.lane_for(take)(self._present, session, take, early=True)

    async def hear(self, session: Session, audio: Recording) -> Decision | Step:
        """Add one recording to a session. The answer is safe to show to the caller."""
        sessions, compute = self.verifier.sessions, self.lane_for(audio)
        if session.kind == "enrolment":
            step = await compute(sessions.add_take, session.id, audio, token=session.token)
            self.metrics.takes.labels(step.state, step.reason or "good").inc()
            return Step.model_validate(step, from_attributes=True)
        decision, _ = await compute(self._present, session, audio, early=False)
        assert decision is not None
        return decision

    def _present(self, session: Session, audio: Recording, *, early: bool) -> tuple[Decision | None, bool]:
        session.attempt = session.attempt or self.verifier.sessions.resume(session.id, token=session.token)
        result, said, resent = session.attempt.hear(audio, early=early)
        if result is None:
            return None, said
        if not resent:
            self.metrics.count(result, session.attempt.line)
        return Decision.model_validate(for_caller(result)), said
