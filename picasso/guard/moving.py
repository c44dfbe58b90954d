"""Moves clients to the policy's world model as they call, so that nobody is called back to enrol."""

from collections.abc import Iterable

from picasso.client.words import Said
from picasso.engine.judge import Hearing
from picasso.engine.moving import advance, is_ready
from picasso.engine.updates import GATE
from picasso.formats.files import read_voiceprint, write_voiceprint
from picasso.guard import population
from picasso.guard.events import Origin
from picasso.guard.guard import Guard
from picasso.guard.ledger import View
from picasso.guard.state import Terms
from picasso.store import ClientRecord


def is_due(view: View, record: ClientRecord) -> bool:
    return view.tables.worlds.chosen not in (None, record.world_id)


def after_acceptance(guard: Guard, record: ClientRecord, said: Said, hearing: Hearing, terms: Terms) -> None:
    """Only a presentation that leaves no doubt counts, as for an update without supervision."""
    llr = hearing.judgement.llr
    if GATE.is_sure(llr, terms.risk) and GATE.opens(
        llr, guard.roster.enrolled(record).hear(*said).judgement.llr, terms.risk
    ):
        move(guard, record, [(said, hearing)], terms.origin, vouched=False)


def move(
    guard: Guard,
    record: ClientRecord,
    takes: Iterable[tuple[Said, Hearing]],
    origin: Origin,
    *,
    vouched: bool,
) -> ClientRecord:
    """Add takes to the client's successor, and let that take over once it is ready. Returns the client.

    If another call changes the client or the policy meanwhile, these takes are left out.
    """
    name = record.name
    with guard.ledger.read() as view:
        world_id = view.tables.worlds.chosen
        if world_id in (None, record.world_id):
            return record
        stored = view.tables.successors.get(name, world_id)
        calibration_id = view.tables.worlds.calibration_id(world_id)
    model, present = guard.roster.world(world_id, calibration_id), guard.roster.current(record)
    successor = read_voiceprint(stored, name=f"client {name!r}") if stored else None
    for said, hearing in takes:
        successor = advance(model, successor, present, said, hearing, vouched=vouched)
    if successor is None:
        return record
    content = write_voiceprint(successor)
    with guard.ledger.write() as view:
        tables = view.tables
        now = tables.clients.version(name), tables.clients.world_id(name), tables.worlds.chosen
        if (
            now != (record.version, record.world_id, world_id)
            or tables.successors.get(name, world_id) != stored
        ):
            return record
        if not is_ready(successor, present.voiceprint):
            tables.successors.put(name, world_id, content)
            return record
        tables.move(name, world_id, content)
        view.note(name, "move", **vars(origin), world_id=world_id, calibration_id=calibration_id)
        moved = tables.client(name)
    return population.refit(guard, moved)
