"""Updates of a stored client, of which none is lost to another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from picasso.audio.fingerprints import Memory
from picasso.client.updating import Updating
from picasso.client.words import Said
from picasso.decision import Risk
from picasso.engine.updates import Update, learn_if_sure, learn_vouched
from picasso.engine.voiceprint import Voiceprint
from picasso.errors import EnrolmentError, SettingError
from picasso.formats.files import write_voiceprint
from picasso.formats.fingerprints import read_memory
from picasso.guard.history import History
from picasso.guard.roster import Roster
from picasso.store import ClientRecord, Fingerprint

# Gives the new voiceprint and the fingerprints to remember with it, or None if there is nothing to learn.
Lesson = Callable[[ClientRecord], tuple[Voiceprint, list[bytes]] | None]


@dataclass(frozen=True)
class Learner:
    roster: Roster
    history: History
    updating: Updating

    def update(self, record: ClientRecord, takes: Sequence[Said], by: str | None) -> Update:
        """Learn from takes that are known to be the client's."""
        if not takes:
            raise SettingError("there is nothing to update with; give a take")
        skipped: list[str] = []

        def learn(record: ClientRecord) -> tuple[Voiceprint, list[bytes]] | None:
            client, enrolled = self.roster.current(record), self.roster.enrolled(record)
            memory = self._memory(record)
            voiceprint, skipped[:], new = learn_vouched(
                client, enrolled.voiceprint, takes, self.updating, memory
            )
            return (voiceprint, new) if new else None

        stored, _ = self._change(record, learn, by, "supervised")
        rests_on = self.roster.current(stored).voiceprint.takes
        return Update(record.name, len(takes) - len(skipped), tuple(skipped), rests_on)

    def adapt(self, record: ClientRecord, said: Said, risk: Risk, by: str | None) -> bool:
        """Learn from an accepted presentation if it leaves no doubt. Returns whether it did."""

        def learn(record: ClientRecord) -> tuple[Voiceprint, list[bytes]] | None:
            client, enrolled = self.roster.current(record), self.roster.enrolled(record)
            if new := learn_if_sure(
                client, enrolled, said, self.updating, risk=risk, memory=self._memory(record)
            ):
                # The guard has remembered an accepted recording already.
                return new.voiceprint, [] if self.history.kept else new.fingerprints
            return None

        return self._change(record, learn, by, "adapted")[1]

    def _memory(self, record: ClientRecord) -> Memory:
        with self.history.store.transaction() as tables:
            known = tables.fingerprints.get(record.name)
        learned = (
            self.roster.current(record).voiceprint.learned + self.roster.enrolled(record).voiceprint.learned
        )
        return read_memory((each.content for each in known), learned)

    def _change(
        self, record: ClientRecord, learn: Lesson, by: str | None, reason: str
    ) -> tuple[ClientRecord, bool]:
        """Returns what is stored, and whether it is new. If another update came first, it learns again."""
        while lesson := learn(record):
            voiceprint = write_voiceprint(lesson[0])
            with self.history.store.transaction("write") as tables:
                stored = tables.client(record.name)
                if stored.version != record.version:
                    raise EnrolmentError(f"client {record.name!r} was enrolled anew meanwhile; try again")
                if stored.voiceprint == record.voiceprint:
                    tables.fingerprints.add(record.name, map(Fingerprint, lesson[1]))
                    self.history.note(tables, record.name, "update", by, reason=reason)
                    return tables.update(stored, voiceprint), True
            record = stored
        return record, False
