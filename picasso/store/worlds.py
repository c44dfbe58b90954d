"""The world models that made the clients, each with the calibration that may replace its own."""

from dataclasses import dataclass

from picasso.formats.limits import MAX_CALIBRATION_BYTES, MAX_WORLD_BYTES
from picasso.store.database import Connection, DamagedRowError
from picasso.store.records import check_size, digest
from picasso.store.settings import Settings


@dataclass(frozen=True)
class Worlds:
    db: Connection
    settings: Settings

    def ids(self) -> list[str]:
        return [row[0] for row in self.db.execute("SELECT id FROM worlds ORDER BY id").fetchall()]

    def get(self, world_id: str) -> bytes:
        row = self.db.execute("SELECT content FROM worlds WHERE id = ?", (world_id,)).fetchone()
        if row is None or not isinstance(row[0], bytes) or digest(row[0]) != world_id:
            raise DamagedRowError("a world model")
        return row[0]

    def put(self, world_id: str, world: bytes, calibration: bytes | None) -> None:
        """Keep a world model, or check the copy that is kept already: a new client depends on it.

        `calibration` counts only if the store knows nothing of the model yet: other clients may rely on it.
        """
        check_size("the world model", world, MAX_WORLD_BYTES)
        row = self.db.execute("SELECT content FROM worlds WHERE id = ?", (world_id,)).fetchone()
        if row is None:
            self.db.execute("INSERT INTO worlds VALUES (?, ?)", (world_id, world))
            if self.calibration_id(world_id) is None:
                self.calibrate(world_id, calibration)
        elif row[0] != world:
            raise DamagedRowError("a world model")

    @property
    def chosen(self) -> str | None:
        """The id of the model for new clients, if one was chosen."""
        return self.settings.get("world")

    def choose(self, world: bytes | None) -> None:
        former = self.chosen
        if world:
            self.put(digest(world), world, None)
        self.settings.put("world", world and digest(world))
        if former:
            self.drop_if_unused(former)

    def drop_if_unused(self, world_id: str) -> None:
        """Its calibration stays, for the next client who enrols with it."""
        used = self.db.execute("SELECT 1 FROM clients WHERE world_id = ? LIMIT 1", (world_id,)).fetchone()
        if not used and world_id != self.chosen:
            self.db.execute("DELETE FROM worlds WHERE id = ?", (world_id,))

    def calibration_id(self, world_id: str) -> str | None:
        row = self.db.execute("SELECT id FROM calibrations WHERE world_id = ?", (world_id,)).fetchone()
        return row and row[0]

    def calibrated(self) -> dict[str, str]:
        """The id of each replaced calibration, by that of its world model."""
        return dict(self.db.execute("SELECT world_id, id FROM calibrations").fetchall())

    def calibration(self, world_id: str) -> bytes | None:
        query = "SELECT id, content FROM calibrations WHERE world_id = ?"
        if (row := self.db.execute(query, (world_id,)).fetchone()) is None:
            return None
        if not isinstance(row[1], bytes) or digest(row[1]) != row[0]:
            raise DamagedRowError("a calibration")
        return row[1]

    def calibrate(self, world_id: str, calibration: bytes | None) -> None:
        """Replace a world model's calibration. With None it has its own again."""
        self.db.execute("DELETE FROM calibrations WHERE world_id = ?", (world_id,))
        if calibration is not None:
            check_size("the calibration", calibration, MAX_CALIBRATION_BYTES)
            row = world_id, digest(calibration), calibration
            self.db.execute("INSERT INTO calibrations VALUES (?, ?, ?)", row)
