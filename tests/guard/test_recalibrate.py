"""A calibration that replaces a stored world model's own."""

import io
import json
from dataclasses import replace

import pytest

from picasso import Verifier


@pytest.fixture(scope="module")
def halving(shipped):
    """A calibration under which the speaker's ratio is half of the shipped one's."""

    def halved(ratio):
        return replace(
            ratio, checks=tuple(replace(check, weights=check.weights / 2) for check in ratio.checks)
        )

    passwords = {
        name: replace(each, speaker=halved(each.speaker))
        for name, each in shipped.calibration.passwords.items()
    }
    return replace(shipped.calibration, extractor_id=shipped.extractor.id, passwords=passwords)


def test_a_running_verifier_notices_it_and_an_export_carries_it(
    verifier, location, impostor, halving, tmp_path
):
    def ratio(opened):
        return opened.verify("alice", impostor, limit=1).speaker_llr

    before = ratio(verifier)
    halving.save(tmp_path / "half.calibration")
    with Verifier.open(location) as other, Verifier.open(tmp_path / "new.db") as new:
        assert other.recalibrate(tmp_path / "half.calibration") == 1
        other.export_client("alice", file := io.BytesIO())
        new.import_client(io.BytesIO(file.getvalue()))
        assert [ratio(verifier), ratio(new)] == pytest.approx([before / 2] * 2)
        other.recalibrate(None)
    assert ratio(verifier) == before


def test_the_command_refuses_what_does_not_fit(command, demo, halving, tmp_path):
    command("enroll", "alice", demo("client-1"), demo("client-2"))
    default = halving.transcriber
    files = {
        "no client in": replace(halving, extractor_id="0" * 64),
        "has no weights for the transcriber": replace(
            halving, passwords={default: halving.passwords[default]}
        ),
    }
    for message, calibration in files.items():
        calibration.save(tmp_path / "file")
        status, _, errors = command("clients", "recalibrate", tmp_path / "file")
        assert (status, message in errors) == (2, True)
    assert command("clients", "recalibrate")[0] == command("clients", "recalibrate", demo("client-1"))[0] == 2
    halving.save(tmp_path / "file")
    assert json.loads(command("clients", "recalibrate", tmp_path / "file", "--json")[1]) == {"clients": 1}
    assert command("clients", "recalibrate", "--undo")[:2] == (0, "recalibrated 1 client\n")


def test_a_calibration_is_kept_for_clients_to_come_and_an_undone_one_is_not_cached(
    takes, impostor, halving, tmp_path
):
    halving.save(file := tmp_path / "half.calibration")
    with Verifier.open(tmp_path / "clients.db", guarded=False) as verifier:
        assert verifier.recalibrate(file) == 0
        verifier.enroll("alice", takes[:3]), verifier.delete("alice"), verifier.enroll("alice", takes[:3])
        halved = verifier.verify("alice", impostor).speaker_llr
        assert verifier.policy().calibration == verifier.client("alice").calibration_id is not None
        verifier.recalibrate(None)
        record = verifier.store.get("alice")
    with Verifier.open(tmp_path / "clients.db", guarded=False) as verifier:
        verifier.recalibrate(file)  # after this call has read its client, and before it reads the model
        verifier._roster.current(record)
        verifier.recalibrate(None)
        assert verifier.verify("alice", impostor).speaker_llr == pytest.approx(2 * halved)
