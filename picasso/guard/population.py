"""When the store fits a cohort to its own clients: as they grow, and after one of them has left."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from picasso.engine.population import MAX_CLIENTS, MIN_CLIENTS, fit_population
from picasso.engine.voiceprint import Voiceprint
from picasso.errors import FormatError
from picasso.formats.files import read_voiceprint
from picasso.guard.guard import Guard
from picasso.guard.ledger import View
from picasso.store import ClientRecord
from picasso.store.database import DamagedRowError

# It is fitted again once there are this many times the clients.
GROWTH = 1.2


def is_due(view: View, world_id: str) -> bool:
    if not view.ledger.guarded or view.policy.population == "off":
        return False
    fitted = view.tables.populations.fitted(world_id)
    if fitted and fitted.clients >= MAX_CLIENTS:
        return False
    needed = min(int(GROWTH * fitted.clients), MAX_CLIENTS) if fitted else MIN_CLIENTS
    return len(view.tables.clients.oldest(world_id, needed)) == needed


def refit(guard: Guard, record: ClientRecord) -> ClientRecord:
    """Fit the cohort of a client's world model if that is due. Returns the record, which names it.

    It is fitted inside the write, so that no client can be deleted meanwhile and stay in it. The oldest
    clients make it, so that nobody can change it at will by enrolling many.
    """
    with guard.ledger.read() as view:
        if not is_due(view, record.world_id):
            return record
    model = guard.roster.world(record.world_id, record.calibration_id)
    with guard.ledger.write() as view:
        tables, world_id = view.tables, record.world_id
        if is_due(view, world_id) and tables.worlds.calibration_id(world_id) == record.calibration_id:
            names = tables.clients.oldest(world_id, MAX_CLIENTS)
            cohort = fit_population(model, _voiceprints(view, names))
            tables.populations.put(world_id, len(names), cohort.to_bytes() if cohort else b"")
            if cohort:
                view.note(
                    None,
                    "population",
                    world_id=world_id,
                    changes={"clients": cohort.clients, "people": cohort.people},
                )
        fitted = tables.populations.fitted(world_id)
    return replace(record, population_id=fitted.id if fitted else None)


def _voiceprints(view: View, names: list[str]) -> Iterator[Voiceprint]:
    for name in names:
        with suppress(DamagedRowError, FormatError):  # it must not shut the others out
            yield read_voiceprint(view.tables.client(name).enrolled, name=name)
