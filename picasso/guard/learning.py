"""Updates of a stored client, of which none is lost to another."""

from collections.abc import Callable, Sequence

from picasso.audio.fingerprints import Memory
from picasso.client.words import Said
from picasso.engine.updates import Learned, Update, learn_if_sure, learn_vouched
from picasso.errors import EnrolmentError, SettingError
from picasso.formats.files import write_voiceprint
from picasso.guard.events import Origin
from picasso.guard.guard import Guard
from picasso.guard.moving import move
from picasso.guard.state import Terms
from picasso.store import ClientRecord, Fingerprint

# Gives None if there is nothing to learn.
Lesson = Callable[[ClientRecord], Learned | None]


def update(guard: Guard, record: ClientRecord, takes: Sequence[Said], origin: Origin) -> Update:
    """Learn from takes that are known to be the client's."""
    if not takes:
        raise SettingError("there is nothing to update with; give a take")
    skipped: list[str] = []

    def learn(record: ClientRecord) -> Learned | None:
        client, enrolled = guard.roster.current(record), guard.roster.enrolled(record)
        learned = learn_vouched(client, enrolled.voiceprint, takes, guard.updating, _memory(guard, record))
        skipped[:] = learned.skipped
        return None if len(skipped) == len(takes) else learned

    files = tuple(sha256 for said in takes if (sha256 := said.answer.recording.file_sha256))
    stored, _ = _change(guard, record, learn, **vars(origin), reason="supervised", recordings=files)
    client = guard.roster.current(stored)
    new = (said for said in takes if said.answer.take.name not in skipped)
    stored = move(guard, stored, ((said, client.hear(*said)) for said in new), origin, vouched=True)
    rests_on = guard.roster.current(stored).voiceprint.takes
    return Update(record.name, len(takes) - len(skipped), tuple(skipped), rests_on)


def adapt(guard: Guard, record: ClientRecord, said: Said, terms: Terms) -> bool:
    """Learn from an accepted presentation if it leaves no doubt. Returns whether it did."""

    def learn(record: ClientRecord) -> Learned | None:
        client, enrolled = guard.roster.current(record), guard.roster.enrolled(record)
        learned = learn_if_sure(
            client, enrolled, said, guard.updating, risk=terms.risk, memory=_memory(guard, record)
        )
        # The guard has remembered an accepted recording already.
        return learned._replace(fingerprints=[]) if learned and guard.ledger.guarded else learned

    try:
        return _change(guard, record, learn, **vars(terms.origin), reason="adapted")[1]
    except EnrolmentError:  # the client has been replaced since it was accepted
        return False


def _memory(guard: Guard, record: ClientRecord) -> Memory:
    with guard.ledger.read() as view:
        known = view.tables.fingerprints.get(record.name)
    return guard.roster.memory(record, known, to_learn=True)


def _change(
    guard: Guard, record: ClientRecord, learn: Lesson, **details: object
) -> tuple[ClientRecord, bool]:
    """Returns what is stored, and whether it is new. If another update came first, it learns again."""
    while lesson := learn(record):
        voiceprint = write_voiceprint(lesson.voiceprint)
        with guard.ledger.write() as view:
            stored = view.tables.client(record.name)
            if (stored.version, stored.world_id) != (record.version, record.world_id):
                raise EnrolmentError(f"client {record.name!r} was enrolled anew meanwhile; try again")
            if stored.voiceprint == record.voiceprint:
                view.tables.fingerprints.add(record.name, map(Fingerprint, lesson.fingerprints))
                view.note(record.name, "update", 0, **details, world_id=record.world_id)
                view.touch(record.name)
                return view.tables.update(stored, voiceprint), True
        record = stored
    return record, False
