import random

import pytest
from postgres import location, postgres  # noqa: F401 (they are fixtures)

from picasso.store import Bundle, MasterKey, Store


@pytest.fixture
def world():
    return random.Random("world").randbytes(20_000)


@pytest.fixture
def store(location):  # noqa: F811
    """Each kind of store in turn. A module that is about SQLite alone overrides `location`."""
    with Store(location, key=MasterKey.find()) as store:
        yield store


@pytest.fixture
def add(store, world):
    """Adds a client with a random voiceprint, and returns its record."""
    rng = random.Random(0)

    def add(name, *, size=9000, world=world, replace=False, fingerprints=(), store=store):
        with store.transaction("create") as tables:
            return tables.add(Bundle.new(name, rng.randbytes(size), world, fingerprints), overwrite=replace)

    return add


@pytest.fixture
def update(store):
    """Replaces a voiceprint by what `change` makes of it, and returns the record."""

    def update(name, change):
        with store.transaction("write") as tables:
            record = tables.client(name)
            return tables.update(record, change(record.voiceprint))

    return update


@pytest.fixture
def delete(store):
    def delete(name):
        with store.transaction("write") as tables:
            tables.delete(name)

    return delete


@pytest.fixture
def names(store):
    def names(store=store):
        with store.transaction() as tables:
            return [each.name for each in tables.clients.summaries()]

    return names
