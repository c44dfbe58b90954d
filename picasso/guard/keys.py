"""The keys that let programs call the service."""

import builtins
import secrets
import time
from dataclasses import asdict

from picasso.errors import SettingError
from picasso.guard.ledger import Ledger, View
from picasso.store import Key
from picasso.store.records import iso_time

ROLES = ("app", "desk")
PREFIX = "pk_"
MAX_LABEL_LENGTH = 64


class Keys:
    """The store holds only a hash of each key, so a key is shown once."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._store = ledger, ledger.store

    def create(self, label: str, role: str) -> str:
        """Make a key, and return its secret. The `label` stands for it in the clients' history."""
        if role not in ROLES:
            raise SettingError(f"there is no role {role[:20]!r}; choose app or desk", settings=["role"])
        if not (label.strip() and label.isprintable() and len(label) <= MAX_LABEL_LENGTH):
            raise SettingError(f"a key's label needs 1 to {MAX_LABEL_LENGTH} printable characters")
        secret = PREFIX + secrets.token_urlsafe(32)
        with self._store.transaction("create") as tables:
            if any(key.label == label for key in tables.keys.all()):
                taken = f"a key is labelled {label!r} already; revoke it, or choose another label"
                raise SettingError(taken, code="key-exists")
            tables.keys.add(secret, Key(label, role, iso_time(time.time())))
        return secret

    def find(self, secret: str) -> Key | None:
        """The key that has this secret, unless it has been revoked."""
        with self._store.transaction() as tables:
            return tables.keys.find(secret)

    def list(self) -> builtins.list[Key]:
        """All keys, by their labels."""
        with self._store.transaction() as tables:
            return tables.keys.all()

    def revoke(self, label: str, *, by: str | None = None) -> None:
        """End a key at once, in every process."""
        with self._ledger.write() as view:
            revoke(view, label, by)


def revoke(view: View, label: str, by: str | None) -> None:
    if (key := next((key for key in view.tables.keys.all() if key.label == label), None)) is None:
        raise SettingError(f"no key is labelled {label[:100]!r}; list the keys", code="unknown-key")
    view.tables.keys.delete(label)
    view.note(None, "revocation", key=by, changes=asdict(key))
