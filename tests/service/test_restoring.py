"""The backups of docs/running.md, made with the same commands."""

import subprocess
from pathlib import Path

from serving import program

from picasso import Verifier


def test_a_restore_gives_back_the_clients_but_not_the_deleted(
    request, location, command, enrolling, demo, tmp_path
):
    with Verifier.open(location) as verifier:
        for name in ("alice", "bob"):
            verifier.enroll(name, enrolling)
        kept, leaked = verifier.keys.create("shop", "app"), verifier.keys.create("leaked", "app")
        verifier.set_policy(history_days=2555)
        verifier.verify("alice", demo("client-4"), reference="call-1")

    if location.startswith("postgresql"):
        folder, dump = (
            Path(program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).resolve().parent,
            tmp_path / "dump",
        )
        restored = request.getfixturevalue("postgres").new_database()
        subprocess.run([folder / "pg_dump", "-Fc", "--schema=picasso", "-f", dump, location], check=True)
        subprocess.run(
            [folder / "pg_restore", "--single-transaction", "--no-owner", "-d", restored, dump], check=True
        )
    else:
        restored = tmp_path / "backup.db"
        assert command("store", "copy", location, restored)[0] == 0

    assert command("clients", "delete", "bob", "--store", location)[0] == 0
    assert command("keys", "revoke", "leaked", "--store", location)[0] == 0
    with Verifier.open(restored) as verifier:
        assert (len(verifier.clients()), bool(verifier.keys.find(leaked))) == (2, True)
        assert command("store", "catch-up", location, "--store", restored)[0] == 0
        assert [each.name for each in verifier.clients()] == ["alice"]
        assert (verifier.keys.find(kept).label, verifier.keys.find(leaked)) == ("shop", None)
        assert verifier.policy().history_days == 2555
        assert verifier.events(reference="call-1").events[0].decision == "accept"
        assert verifier.verify("alice", demo("client-4")).reason == "replayed"
        assert verifier.verify("alice", demo("client-5")).accepted
