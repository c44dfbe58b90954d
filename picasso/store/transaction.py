"""One transaction's view of a store: its tables, and the changes that span several of them."""

import secrets
import time
from contextlib import suppress
from dataclasses import replace

from picasso.errors import ClientExistsError, StoreError, UnknownClientError
from picasso.store.access import KeyRows, SessionRows
from picasso.store.clients import Clients
from picasso.store.database import Connection, DamagedRowError
from picasso.store.derived import Populations, Successors
from picasso.store.events import Events
from picasso.store.fingerprints import Fingerprints
from picasso.store.profiles import Profile, Profiles
from picasso.store.records import Bundle, ClientRecord, canonical_name, iso_time, world_digest
from picasso.store.sealing import Cipher
from picasso.store.settings import Settings
from picasso.store.tallies import Tallies, Tally
from picasso.store.worlds import Worlds


class Transaction:
    def __init__(self, db: Connection, master: Cipher, store_name: str) -> None:
        self.db, self.store_name = db, store_name
        self.settings, self.clients = Settings(db, master), Clients(db, master)
        self.worlds, self.profiles = Worlds(db, self.settings), Profiles(db, self.clients)
        self.fingerprints = Fingerprints(db, self.clients)
        self.events = Events(db, self.profiles, self.settings)
        self.successors, self.populations = Successors(db, self.clients), Populations(db, self.clients)
        self.tallies, self.sessions, self.keys = Tallies(db), SessionRows(db, master), KeyRows(db)

    def prepare(self) -> None:
        """Make the store's secret, and with it the profiles and the index of any clients and events.

        A damaged client does not stop that, or it could not be deleted.
        """
        self.settings.renew_secret()
        for name in self.clients.names():
            with suppress(DamagedRowError):
                self.profiles.put(Profile(name, None, time.time()))
        for tag in self.events.tags():
            with suppress(DamagedRowError):
                for number, entry in self.events.of(tag).items():
                    self.events.index(tag, number, entry)

    def client(self, name: str) -> ClientRecord:
        record = self.clients.get(name)
        if record is None:
            raise self.unknown(name)
        return record

    def bundle(self, name: str, *, with_world: bool = True) -> Bundle:
        record = self.client(name)
        world = self.worlds.get(record.world_id) if with_world else b""
        calibration = self.worlds.calibration(record.world_id)
        fingerprints = tuple(self.fingerprints.get(name))
        return Bundle(record, world, calibration, fingerprints, self.profiles.get(name).consent)

    def check_free(self, name: str) -> None:
        if name in self.clients:
            raise ClientExistsError(f"client {name!r} exists already", settings=["replace"])

    def add(self, bundle: Bundle, *, overwrite: bool = False) -> ClientRecord:
        """Keep a client. That ends the name's sessions and its lock; its history and fingerprints stay."""
        name = canonical_name(bundle.record.name)
        if world_digest(bundle.world) != bundle.record.world_id:
            raise StoreError(f"client {name!r} was not made with this world model; enrol it again")
        if not overwrite:
            self.check_free(name)
        former_world = self.clients.world_id(name)
        self.worlds.put(bundle.record.world_id, bundle.world, bundle.calibration)
        self.clients.put(replace(bundle.record, name=name))
        self.clients.renew(name, secrets.token_hex(16))
        self.profiles.put(Profile(name, bundle.consent, time.time()))
        self.fingerprints.demote(name)
        self.fingerprints.add(name, bundle.fingerprints)
        self.tallies.put(name, Tally())
        self.sessions.erase(name)
        if former_world is not None:
            self._leave(name, former_world)
        return self.client(name)

    def update(self, record: ClientRecord, voiceprint: bytes) -> ClientRecord:
        """Replace the voiceprint of a record that this transaction has read."""
        record = replace(record, voiceprint=voiceprint, updated=iso_time(time.time()))
        self.clients.put(record)
        return record

    def delete(self, name: str) -> None:
        """Erase a client, even a damaged one, and its world model if no other client uses that."""
        if (world_id := self.clients.world_id(name)) is None:
            raise self.unknown(name)
        self.clients.delete(name)
        for table in (self.profiles, self.fingerprints, self.events, self.sessions):
            table.erase(name)
        self.tallies.put(name, Tally())
        self._leave(name, world_id)

    def move(self, name: str, world_id: str, voiceprint: bytes) -> None:
        """Give a client a voiceprint of another world model, as if it had enrolled with it."""
        record = self.client(name)
        moved = replace(record, world_id=world_id, voiceprint=voiceprint, enrolled=voiceprint)
        self.update(moved, voiceprint)
        self._leave(name, record.world_id)

    def _leave(self, name: str, world_id: str) -> None:
        """Erase all that was made from the voiceprint which a client had with this model."""
        self.successors.erase(name)
        self.populations.erase(world_id)
        self.worlds.drop_if_unused(world_id)

    def unknown(self, name: str) -> UnknownClientError:
        return UnknownClientError(
            f"no client {name!r} in {self.store_name}; enrol it, or check the name", settings=["store"]
        )
