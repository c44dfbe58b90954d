"""The commands of the guard and of the store, and the files that no command may destroy."""

import json
import os
from pathlib import Path

import pytest

import picasso


@pytest.fixture
def store(command, demo):
    assert command("enroll", "alice", *(demo(f"client-{number}") for number in (1, 2, 3)))[0] == 0
    return Path(os.environ["PICASSO_STORE"])


def test_the_version_is_printed(command):
    assert command("--version")[:2] == (0, f"picasso {picasso.__version__}\n")


def test_a_replay_a_lock_the_history_and_an_unlock(command, store, demo):
    assert command("verify", "alice", demo("client-1"))[:2] == (1, "reject (replayed)\n")
    assert command("verify", "alice", demo("client-1"), "--unguarded")[0] == 0
    for _ in range(4):
        command("verify", "alice", demo("impostor-1"))
    status, output, _ = command("verify", "alice", demo("client-4"), "--json")
    assert (status, json.loads(output)["reason"]) == (1, "locked") and 0 < json.loads(output)[
        "retry_after"
    ] <= 30
    assert command("clients", "unlock", "alice")[0] == command("verify", "alice", demo("client-4"))[0] == 0
    kinds = [event["kind"] for event in json.loads(command("clients", "history", "alice", "--json")[1])]
    assert kinds == ["enrolment", *["attempt"] * 5, "lock", "attempt", "unlock", "attempt"]
    assert "attempt     accept (match) llr " in command("clients", "history", "alice", "--limit", 1)[1]


@pytest.mark.parametrize("touched", [False, True])
def test_a_store_that_is_missing_or_empty_is_an_error_and_is_not_made(command, demo, tmp_path, touched):
    if touched:
        (tmp_path / "command.db").touch()
    for arguments in (
        *(["clients", verb, "alice"] for verb in ("show", "history", "delete", "unlock")),
        ["clients", "list"],
        ["clients", "export", "alice", tmp_path / "alice.client"],
        ["keys", "list"],
        ["prompt", "alice"],
        ["verify", "alice", demo("client-4")],
        ["store", "copy", tmp_path / "command.db", tmp_path / "copy.db"],
    ):
        status, output, errors = command(*arguments)
        assert (status, output, "no store here" in errors) == (2, "", True), arguments
    assert [path.stat().st_size for path in tmp_path.iterdir()] == [0] * touched


def test_outputs_replace_only_their_own_kind_and_are_checked_before_any_work(command, store, demo, tmp_path):
    other, take, before = tmp_path / "other.png", tmp_path / "take.png", store.read_bytes()
    other.write_bytes(before)
    take.write_bytes(demo("client-4").read_bytes())
    for arguments in (
        ["clients", "export", "alice", other],
        ["clients", "export", "alice", store, "--replace"],
        ["verify", "alice", take, "--adapt", "--plot", tmp_path / "x.jpg"],
        ["verify", "alice", take, "--plot", other],
        ["verify", "alice", take, "--plot", take, "--replace"],
    ):
        assert command(*arguments)[:2] == (2, ""), arguments
    assert (store.read_bytes(), other.read_bytes(), take.read_bytes()) == (
        before,
        before,
        demo("client-4").read_bytes(),
    )
    assert command("clients", "export", "alice", other, "--replace")[0] == 0
    assert (command("clients", "export", "alice", other)[0], other.stat().st_mode & 0o777) == (0, 0o600)


def test_a_key_is_printed_once_and_stored_hashed(command, tmp_path):
    secret = json.loads(command("keys", "create", "shop", "--role", "app", "--json")[1])["key"]
    assert secret[3:].encode() not in (tmp_path / "command.db").read_bytes()
    assert command("keys", "list")[1].endswith("  app   shop\n")
    assert command("keys", "create", "other", "--role", "root")[0] == 2
    assert (command("keys", "revoke", "shop")[0], command("keys", "list", "--json")[1]) == (0, "[]\n")


def test_a_store_is_copied_encrypted_and_rotated_and_old_exports_need_the_old_key(
    command, store, demo, tmp_path
):
    old, new, copy, export = (tmp_path / name for name in ("old.key", "new.key", "copy.db", "alice.client"))
    old.write_text("the key that came first\n")
    new.write_text("the key that came next\n")
    assert command("store", "copy", store, copy, "--new-key-file", old)[0] == 0
    assert "(see --key-file)" in command("clients", "list", "--store", copy)[2]
    assert command("clients", "export", "alice", export, "--store", copy, "--key-file", old)[0] == 0
    assert command("clients", "export", "alice", old, "--replace", "--store", copy, "--key-file", old)[0] == 2
    assert command("store", "rotate", "--store", copy, "--key-file", old, "--new-key-file", new)[0] == 0
    assert "another key" in command("clients", "list", "--store", copy, "--key-file", old)[2]
    rotated = "--store", copy, "--key-file", new
    assert "--export-key-file" in command("clients", "import", export, "--replace", *rotated)[2]
    assert command("clients", "import", export, "--replace", "--export-key-file", old, *rotated)[0] == 0
    assert command("verify", "alice", demo("client-4"), *rotated)[0] == 0
