"""What one worker process holds: its verifier, its threads and its limits. Every protocol goes through it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Literal, NamedTuple, TypeVar

from picasso.audio import Source
from picasso.service.metrics import Metrics
from picasso.service.problems import Refusal
from picasso.service.rates import Buckets, Places
from picasso.service.schemas import Decision, Key, Step
from picasso.service.settings import TOKEN_BURST, TOKEN_RATE, Settings
from picasso.verifier import Verifier, for_caller

T = TypeVar("T")
Kind = Literal["attempt", "enrolment"]
KEY_PREFIX = "pk_"


class Session(NamedTuple):
    """An attempt or an enrolment that the sender may add audio to. `token` is None if it showed a key."""

    kind: str  # "attempt" or "enrolment"
    id: str
    token: str | None


class Worker:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.metrics = settings, Metrics()
        self.verifier = Verifier.open(
            settings.store, world=settings.world, key_file=settings.key_file, limits=settings.limits
        )
        self.requests, self.streams = Places(settings.requests), Places(settings.streams)
        self._keys, self._tokens = Buckets(settings.rate, 2 * settings.rate), Buckets(TOKEN_RATE, TOKEN_BURST)
        # Recordings have threads of their own, so that a queue of them holds up no other request.
        self._asking, self._hearing = ThreadPoolExecutor(4), ThreadPoolExecutor(2)

    def close(self) -> None:
        self._asking.shutdown()
        self._hearing.shutdown()
        self.verifier.close()

    async def ask(self, call: Callable[..., T], *arguments: object, **options: object) -> T:
        """Make a call that waits for the store."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._asking, partial(call, *arguments, **options))

    async def compute(self, call: Callable[..., T], *arguments: object, **options: object) -> T:
        """Make a call that works on audio."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._hearing, partial(call, *arguments, **options))

    async def admit_key(self, secret: str | None, *roles: str) -> Key:
        """The key, if it has one of the roles and is within its rate."""
        if secret is None:
            if not self.settings.demo:
                raise Refusal("no-secret")
            label, role = "demo", "app"
        elif not secret.startswith(KEY_PREFIX):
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

    async def admit_sender(self, secret: str | None, kind: Kind, id: str) -> Session:
        """The session, if the secret is its token or an application's key."""
        if secret is None or secret.startswith(KEY_PREFIX):
            await self.admit_key(secret, "app")
            return Session(kind, id, None)
        await self.ask(self.verifier.sessions.check_token, kind, id, secret)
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

    async def is_prompted(self, session: Session) -> bool:
        sessions = self.verifier.sessions
        read: Callable = sessions.attempt if session.kind == "attempt" else sessions.enrolment
        return (await self.ask(read, session.id, token=session.token)).prompt is not None

    async def hear(self, session: Session, audio: Source) -> Decision | Step:
        """Add one recording to a session. The answer is safe to show to the caller."""
        sessions = self.verifier.sessions
        if session.kind == "enrolment":
            step = await self.compute(sessions.add_take, session.id, audio, token=session.token)
            self.metrics.takes.labels(step.state, step.reason or "good").inc()
            return Step.model_validate(step, from_attributes=True)
        result = await self.compute(sessions.present, session.id, audio, token=session.token)
        self.metrics.decisions.labels(result.decision, result.reason).inc()
        return Decision.model_validate(for_caller(result))
