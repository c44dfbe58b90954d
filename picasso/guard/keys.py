"""The keys that let programs call the service."""

import secrets
import time

from picasso.errors import SettingError
from picasso.store import Key, Store
from picasso.store.records import iso_time

ROLES = ("app", "desk")
PREFIX = "pk_"
MAX_LABEL_LENGTH = 64


class Keys:
    """The store holds only a hash of each key, so a key is shown once."""

    def __init__(self, store: Store) -> None:
        self._store = store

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
        with self._store.transaction() as tables:
            return tables.keys.find(secret)

    def list(self) -> list[Key]:
        with self._store.transaction() as tables:
            return tables.keys.all()

    def revoke(self, label: str) -> None:
        with self._store.transaction("write") as tables:
            if not any(key.label == label for key in tables.keys.all()):
                raise SettingError(f"no key is labelled {label[:100]!r}; list the keys", code="unknown-key")
            tables.keys.delete(label)
