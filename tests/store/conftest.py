import hashlib
import random

import pytest

from picasso.store import Store


@pytest.fixture
def world():
    return random.Random("world").randbytes(20_000)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "clients.db") as store:
        yield store


@pytest.fixture
def add(store, world):
    """Adds a client with a random voiceprint, and returns its record."""
    rng = random.Random(0)

    def add(name, *, size=9000, world=world, replace=False):
        world_id = hashlib.sha256(world).hexdigest()
        return store.add(name, rng.randbytes(size), world, world_id=world_id, replace=replace)

    return add
