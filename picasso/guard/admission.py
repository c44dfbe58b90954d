"""The start of an attempt. Anyone may ask for many, and must neither shut others out nor choose a prompt.

An attempt that nobody answers is a small row that expires. What is limited is the number of prompts that a
name is shown: after a few unanswered ones the last is repeated, until one is answered and so counted.
"""

import json

from picasso.engine.prompts import draw_prompt
from picasso.errors import SettingError
from picasso.guard import locks
from picasso.guard.events import Origin
from picasso.guard.ledger import View
from picasso.store import Session
from picasso.store.records import canonical_name

FRESH_PROMPTS = 3
# For so many seconds a name's unanswered attempts are counted, and so many of them make an event.
UNANSWERED_SECONDS, NOTED_AT = 3600, 10


def check_room(view: View, name: str) -> None:
    """Raise if the policy limits open sessions, and there is no room for one more."""
    for whose, most in ((name, view.limits.open_per_name), (None, view.limits.open_sessions)):
        if most and view.tables.sessions.count_open(view.now, whose) >= most:
            crowd = f"{most} attempts, prompts or enrolments are open{' for this name' * bool(whose)}"
            raise SettingError(f"{crowd}; finish some, or let them expire", code="too-many-sessions")


def admit(view: View, name: str, origin: Origin, digits: int | None) -> tuple[str, ...]:
    """Count one more attempt as unanswered. Returns its prompt, of so many `digits`, if it needs one."""
    check_room(view, name)
    id = _id("unanswered", name)
    row = view.tables.sessions.get(id, view.now)
    count, shown, was_locked = json.loads(row.content) if row else (0, [], False)
    # While a name is locked an answer costs nothing, so none of the prompts of that time may serve later.
    if not (locked := bool(locks.retry_after(view, name))) and was_locked:
        shown = []
    alike = [prompt for prompt in shown if len(prompt) == digits]
    if digits is not None and len(alike) < FRESH_PROMPTS:
        alike.append(draw_prompt(digits).split())
        shown.append(alike[-1])
    expires = min(row.expires if row else float("inf"), view.now + UNANSWERED_SECONDS)
    view.tables.sessions.put(
        id, name, Session("unanswered", 0, expires, json.dumps([count + 1, shown, locked]).encode())
    )
    if count + 1 == NOTED_AT and name in view.tables.clients:
        view.note(name, "unanswered", **vars(origin))
    return tuple(alike[-1]) if alike else ()


def answered(view: View, name: str) -> None:
    """The name's next prompts are new ones."""
    view.tables.sessions.delete(_id("unanswered", name))


def spend(view: View, name: str, prompt: tuple[str, ...]) -> None:
    """Other open attempts may have this prompt too, and whoever overheard its answer must not use them."""
    expires = view.now + max(view.limits.attempt_seconds, view.policy.attempt_seconds, UNANSWERED_SECONDS)
    view.tables.sessions.put(
        _id("spent", name, *prompt), name, Session("spent", 0, expires, b"%f" % view.now)
    )


def is_spent(view: View, name: str, prompt: tuple[str, ...], started: float) -> bool:
    row = view.tables.sessions.get(_id("spent", name, *prompt), view.now) if prompt else None
    return row is not None and float(row.content) > started


def _id(kind: str, name: str, *words: str) -> str:
    return json.dumps([kind, canonical_name(name), *words])
