"""The store's clients and world models, laid out for scoring and kept for the next call."""

import os
from functools import lru_cache

from picasso.engine.judge import Judge
from picasso.engine.model import WorldModel
from picasso.errors import SettingError
from picasso.formats.files import fits, load_calibration, load_world, read_judge, read_world
from picasso.store import ClientRecord, Store


class Roster:
    """Everything is kept by its content, so a change by another process is seen at once.

    Call it outside a transaction: it may read a world model from the store.
    """

    def __init__(self, store: Store, enrolling_world: str | os.PathLike[str] | None) -> None:
        self._store = store
        self.enrolling_world = lru_cache(1)(lambda: load_world(enrolling_world))
        self._world = lru_cache(4)(self._read_world)
        self._laid_out = lru_cache(32)(self._read_client)

    def current(self, record: ClientRecord) -> Judge:
        return self._laid_out(record.world_id, record.calibration_id, record.voiceprint, record.name)

    def enrolled(self, record: ClientRecord) -> Judge:
        return self._laid_out(record.world_id, record.calibration_id, record.enrolled, record.name)

    def forget_clients(self) -> None:
        self._laid_out.cache_clear()

    def _read_world(self, world_id: str, calibration_id: str | None) -> WorldModel:
        with self._store.transaction() as tables:
            world, calibration = tables.worlds.get(world_id), tables.worlds.calibration(world_id)
        return read_world(world, calibration, name=self._store.name)

    def _read_client(self, world_id: str, calibration_id: str | None, voiceprint: bytes, name: str) -> Judge:
        return read_judge(self._world(world_id, calibration_id), voiceprint, name=f"client {name!r}")


def recalibrate(store: Store, file: str | os.PathLike[str] | None) -> int:
    """Returns how many clients have a world model that the calibration fits."""
    calibration = None if file is None else load_calibration(file)
    with store.transaction("write") as tables:
        fitting = tables.worlds.ids()
        if calibration:
            models = ((id, read_world(tables.worlds.get(id), name=store.name)) for id in fitting)
            fitting = [id for id, model in models if fits(calibration, model, name=str(file))]
            if not fitting:
                foreign = f"{file}: was fitted for a world model that no client in {store.name} uses"
                raise SettingError(f"{foreign}; calibrate theirs", code="wrong-calibration")
        for id in fitting:
            tables.worlds.calibrate(id, calibration.data if calibration else None)
        return sum(map(tables.clients.count, fitting))
