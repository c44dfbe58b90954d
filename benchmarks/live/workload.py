"""The clients, the claims and the running service that the timed benchmarks share."""

import asyncio
import json
import random
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from picasso import PicassoError, Verifier
from picasso.corpus import read_corpus, read_enrolments, read_trials
from picasso.corpus.public import require_corpora
from picasso.service.running import serve
from picasso.service.settings import Settings
from picasso.verifier import Limits
from tests.serving import Served

# A locked client is not scored, which would make attempts look cheaper than they are.
NO_LOCKS = Limits(failures=10**9)


@contextmanager
def enrolled(clients, store=None, world=None):
    """A new store of `telephone` clients, its app key, and claims: a name and a recording of its word."""
    folder = require_corpora(["telephone"])["telephone"]
    corpus = read_corpus(folder)
    enrolments = read_enrolments(folder / "enrol.tsv", corpus)
    with TemporaryDirectory() as scratch:
        store, names = store or str(Path(scratch) / "clients.db"), set()
        with Verifier.open(store, world=world) as verifier:
            key = verifier.keys.create("benchmark", "app")
            for name in enrolments:
                if len(names) < clients:
                    with suppress(PicassoError):
                        names.add(verifier.enroll(name, [corpus[id].load() for id in enrolments[name]]).name)
        trials = read_trials(folder / "trials.tsv", corpus=corpus, enrolments=enrolments)
        claims = [
            (t.model, corpus[t.utterance]) for t in trials if t.model in names and t.kind in ("TC", "IC")
        ]
        random.Random(0).shuffle(claims)
        yield store, key, claims


def service(store, workers):
    return Served(store, workers=workers, program=("-m", __name__))


class Connection:
    """The least of an HTTP client, since it shares the cores with the service that it measures."""

    def __init__(self, url):
        self._address = urlsplit(url)

    async def __aenter__(self):
        self._reader, self._writer = await asyncio.open_connection(self._address.hostname, self._address.port)
        return self

    async def __aexit__(self, *exception):
        self._writer.close()

    async def call(self, method, path, secret, body=b""):
        headers = (
            f"Host: {self._address.netloc}\r\nAuthorization: Bearer {secret}\r\nContent-Length: {len(body)}"
        )
        self._writer.write(f"{method} {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + body)
        head = await self._reader.readuntil(b"\r\n\r\n")
        answer = await self._reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        if not head.startswith(b"HTTP/1.1 20"):
            raise RuntimeError(f"{method} {path}: {answer.decode()}")
        return json.loads(answer)

    async def start_attempt(self, key, name):
        return await self.call("POST", "/v1/attempts", key, json.dumps({"name": name, "limit": 1}).encode())


if __name__ == "__main__":
    # This is `picasso serve` with no locks, which the command does not offer.
    *_, workers, store = sys.argv
    settings = Settings(store, port=0, workers=int(workers.split("=")[1]), rate=10_000, limits=NO_LOCKS)
    serve(settings, lambda url: print(json.dumps({"url": url}), flush=True))
