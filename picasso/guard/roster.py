"""The store's clients and world models, laid out for scoring and kept for the next call."""

from functools import lru_cache

from picasso.audio.fingerprints import Memory
from picasso.engine.judge import Judge
from picasso.engine.model import WorldModel
from picasso.engine.population import Population
from picasso.errors import StoreError
from picasso.formats.files import load_world, read_judge, read_world
from picasso.formats.fingerprints import inherited, read_memory
from picasso.output import StrPath
from picasso.store import ClientRecord, Fingerprint, Store
from picasso.store.records import digest


class Roster:
    """Everything is kept by its content, so a change by another process is seen at once.

    Call it outside a transaction: it may read a world model from the store.
    """

    def __init__(self, store: Store, own_world: StrPath | None) -> None:
        self._store, self._own_world = store, own_world
        self._files: dict[StrPath | None, WorldModel] = {}
        self.world = lru_cache(4)(self._read_world)
        self._population = lru_cache(4)(self._read_population)
        self.judge = lru_cache(32)(self._read_client)

    def current(self, record: ClientRecord) -> Judge:
        return self._judge(record, record.voiceprint)

    def enrolled(self, record: ClientRecord) -> Judge:
        return self._judge(record, record.enrolled)

    def memory(self, record: ClientRecord, known: list[Fingerprint], *, to_learn: bool = False) -> Memory:
        """Of a client's `known` fingerprints and its voiceprints' own. `to_learn`, it needs all of those."""
        voiceprints = (judge(record).voiceprint for judge in (self.current, self.enrolled))
        own = inherited(voiceprints, () if to_learn else known)
        return read_memory([*(each.content for each in known), *own])

    def enrolling_world(self) -> WorldModel:
        """This process's own model for new clients, or else the policy's, with its live calibration."""
        return self.world(*self.enrolling_ids(self._own_world))

    def enrolling_ids(self, own_world: StrPath | None = None) -> tuple[str, str | None]:
        with self._store.transaction() as tables:
            chosen, calibrations = tables.worlds.chosen, tables.worlds.calibrated()
        world_id = self.file(own_world).id if own_world or not chosen else chosen
        return world_id, calibrations.get(world_id)

    def file(self, path: StrPath | None) -> WorldModel:
        """A model that the store need not hold yet: the shipped one, or this process's own."""
        if path not in self._files:
            self._files[path] = load_world(path)
        return self._files[path]

    def unstored(self) -> list[WorldModel]:
        return [self.file(path) for path in {None, self._own_world}]

    def forget_clients(self) -> None:
        self.judge.cache_clear()
        self._population.cache_clear()

    def _judge(self, record: ClientRecord, voiceprint: bytes) -> Judge:
        return self.judge(
            record.world_id, record.calibration_id, record.population_id, voiceprint, record.name
        )

    def _read_world(self, world_id: str, calibration_id: str | None) -> WorldModel:
        loaded = next((model for model in list(self._files.values()) if model.id == world_id), None)
        if loaded and calibration_id is None:
            return loaded
        with self._store.transaction() as tables:
            world = loaded.data if loaded else tables.worlds.get(world_id)
            calibration = tables.worlds.calibration(world_id) if calibration_id else None
        if (calibration and digest(calibration)) != calibration_id:  # and it must not be kept under this id
            raise StoreError(
                f"{self._store.name}: a calibration was replaced just now; try again", code="store-busy"
            )
        return read_world(world, calibration, name=self._store.name)

    def _read_population(self, world_id: str, population_id: str) -> Population | None:
        """An id is never used again, so the next cohort may be kept under this one."""
        with self._store.transaction() as tables:
            content = tables.populations.get(world_id)
        return Population.from_bytes(content) if content else None

    def _read_client(
        self,
        world_id: str,
        calibration_id: str | None,
        population_id: str | None,
        voiceprint: bytes,
        name: str,
    ) -> Judge:
        population = self._population(world_id, population_id) if population_id else None
        return read_judge(
            self.world(world_id, calibration_id), voiceprint, name=f"client {name!r}", population=population
        )
