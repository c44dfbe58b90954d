"""The few named values that belong to the whole store, such as its policy."""

import hmac
import json
import os
import zlib
from dataclasses import dataclass
from typing import Any

from picasso.lazy import cached_property
from picasso.store.database import Connection, DamagedRowError
from picasso.store.sealing import SECRET_BYTES, Cipher


@dataclass(frozen=True)
class Settings:
    db: Connection
    master: Cipher

    def get(self, name: str) -> Any:
        """A value of JSON's kinds, or None."""
        row = self.db.execute("SELECT crc, content FROM settings WHERE name = ?", (name,)).fetchone()
        if row and not (isinstance(row[1], str) and row[0] == zlib.crc32(row[1].encode())):
            raise DamagedRowError(f"the {name}")
        return row and json.loads(row[1])

    def put(self, name: str, value: Any) -> None:
        content = json.dumps(value)
        self.db.execute("DELETE FROM settings WHERE name = ?", (name,))
        self.db.execute(
            "INSERT INTO settings VALUES (?, ?, ?)", (name, zlib.crc32(content.encode()), content)
        )

    @cached_property
    def secret(self) -> bytes | None:
        """The store's own, which `keyed` uses. The first write to a store makes it."""
        sealed = self.get("secret")
        return sealed and self.master.open(bytes.fromhex(sealed), "store", what="the store's secret")

    def renew_secret(self) -> None:
        secret = vars(self)["secret"] = os.urandom(SECRET_BYTES)
        self.put("secret", self.master.seal(secret, "store").hex())

    def keyed(self, *values: str) -> bytes:
        """A hash that only this store can compute."""
        return hmac.digest(self.secret or b"", json.dumps(values).encode(), "sha256")
