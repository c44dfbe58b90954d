"""The world models that made the clients, each with the calibration that may replace its own."""

from dataclasses import dataclass

from picasso.store.database import Connection, DamagedRowError
from picasso.store.records import MAX_CALIBRATION_BYTES, MAX_WORLD_BYTES, check_size, digest


@dataclass(frozen=True)
class Worlds:
    db: Connection

    def ids(self) -> list[str]:
        return [row[0] for row in self.db.execute("SELECT id FROM worlds ORDER BY id").fetchall()]

    def get(self, world_id: str) -> bytes:
        row = self.db.execute("SELECT content FROM worlds WHERE id = ?", (world_id,)).fetchone()
        if row is None or not isinstance(row[0], bytes) or digest(row[0]) != world_id:
            raise DamagedRowError("a world model")
        return row[0]

    def put(self, world_id: str, world: bytes, calibration: bytes | None) -> None:
        """Keep a world model, or check the copy that is kept already: a new client depends on it.

        A kept one stays with its own calibration, since other clients rely on that.
        """
        check_size("the world model", world, MAX_WORLD_BYTES)
        row = self.db.execute("SELECT content FROM worlds WHERE id = ?", (world_id,)).fetchone()
        if row is None:
            self.db.execute("INSERT INTO worlds VALUES (?, ?)", (world_id, world))
            self.calibrate(world_id, calibration)
        elif row[0] != world:
            raise DamagedRowError("a world model")

    def drop_if_unused(self, world_id: str) -> None:
        if not self.db.execute("SELECT 1 FROM clients WHERE world_id = ? LIMIT 1", (world_id,)).fetchone():
            self.db.execute("DELETE FROM worlds WHERE id = ?", (world_id,))
            self.calibrate(world_id, None)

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
