"""Moves clients to the policy's world model as they call, so that nobody is called back to enrol."""

from collections.abc import Iterable

from picasso.client.words import Said
from picasso.engine.judge import Hearing
from picasso.engine.moving import advance, is_ready
from picasso.engine.updates import Gate
from picasso.formats.files import read_voiceprint, write_voiceprint
from picasso.guard import population
from picasso.guard.events import Origin
from picasso.guard.guard import Guard
from picasso.guard.ledger import View
from picasso.guard.state import Terms
from picasso.store import ClientRecord

# A take counts if its ratio passes the threshold by this margin. It is less than for an update, since
# nothing changes until several such takes agree with each other. It was chosen on `train` speakers.
_GATE = Gate(margin=1.5)
# With less trust than this, most of the name's recent attempts failed or were unsure, as impostors' are.
_LEAST_TRUST = -3


def is_due(view: View, record: ClientRecord) -> bool:
    """Whether an acceptance may now bring the client nearer to the policy's model."""
    is_waiting = view.tables.worlds.chosen not in (None, record.world_id)
    return is_waiting and view.tables.tallies.get(record.name).trust >= _LEAST_TRUST


def after_acceptance(guard: Guard, record: ClientRecord, said: Said, hearing: Hearing, terms: Terms) -> None:
    llr, enrolled = hearing.judgement.llr, guard.roster.enrolled(record)
    if _GATE.is_sure(llr, terms.risk) and _GATE.opens(llr, enrolled.hear(*said).judgement.llr, terms.risk):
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
