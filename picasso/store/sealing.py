"""Encryption: AES-256-GCM, with each value bound to its place, so that it cannot be moved to another."""

import hashlib
import json
import os
from functools import lru_cache
from pathlib import Path

from picasso.errors import SettingError
from picasso.formats.limits import NONCE_BYTES
from picasso.output import StrPath
from picasso.store.database import DamagedRowError

MIN_KEY_BYTES, MAX_KEY_BYTES = 16, 4096
SECRET_BYTES = 32


class Cipher:
    """Seals values under 32 random bytes. With None it leaves them as they are."""

    def __init__(self, secret: bytes | None) -> None:
        self.secret, self._aes = secret, None
        if secret is not None:
            from cryptography.hazmat.primitives.ciphers.aead import AESGCM

            self._aes = AESGCM(secret)

    def seal(self, value: bytes, *place: str) -> bytes:
        if self._aes is None:
            return value
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._aes.encrypt(nonce, value, json.dumps(place).encode())

    def open(self, sealed: bytes, *place: str, what: str) -> bytes:
        """Raises `DamagedRowError(what)` unless `sealed` was sealed with this secret for this place."""
        return self.open_all([sealed], *place, what=what)[0]

    def open_all(self, values: list[bytes], *place: str, what: str) -> list[bytes]:
        if not all(isinstance(each, bytes) for each in values):
            raise DamagedRowError(what)
        if self._aes is None:
            return values
        from cryptography.exceptions import InvalidTag

        decrypt, bound = self._aes.decrypt, json.dumps(place).encode()
        try:
            return [decrypt(each[:NONCE_BYTES], each[NONCE_BYTES:], bound) for each in values]
        except (InvalidTag, ValueError):
            raise DamagedRowError(what) from None


PLAIN = Cipher(None)


class MasterKey:
    """The text that a user keeps. Each store and each export stretches it with a salt of its own."""

    def __init__(self, text: bytes, file: StrPath | None = None) -> None:
        self._text, self.file = text.strip(), file
        self.cipher = lru_cache(8)(self._stretch)  # by salt; each transaction asks for its store's
        if not MIN_KEY_BYTES <= len(self._text) <= MAX_KEY_BYTES:
            raise SettingError(
                f"{file or '$PICASSO_KEY'}: a key has {MIN_KEY_BYTES} to {MAX_KEY_BYTES} characters; "
                "make one with `openssl rand -base64 32`",
                code="bad-key",
            )

    @staticmethod
    def find(file: StrPath | None = None) -> "MasterKey | None":
        """The key in `file`, or else in `$PICASSO_KEY`. An empty one is an error, and never means none."""
        if file is not None:
            return MasterKey.read(file)
        text = os.environ.get("PICASSO_KEY")
        return None if text is None else MasterKey(os.fsencode(text))

    @staticmethod
    def read(file: StrPath) -> "MasterKey":
        try:
            with Path(file).open("rb") as opened:
                return MasterKey(opened.read(2 * MAX_KEY_BYTES), file)
        except OSError as error:  # the path is left out, in case it is the key itself
            raise SettingError(f"the key file cannot be read: {error.strerror}", code="bad-key") from None

    def _stretch(self, salt: bytes) -> Cipher:
        return Cipher(hashlib.scrypt(self._text, salt=salt, n=2**14, r=8, p=1, dklen=32))
