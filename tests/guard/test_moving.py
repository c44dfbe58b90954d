"""Clients move to the policy's world model as they call."""

import json

import pytest

from picasso import Verifier


@pytest.fixture
def said(corpora):
    return lambda number, speaker="wrd05": (
        corpora / f"words/audio/{speaker}/{speaker}-speaker-{number:02}.flac"
    )


@pytest.fixture
def changed(tmp_path, said, renamed):
    with Verifier.open(tmp_path / "clients.db") as verifier:
        verifier.enroll("bo", map(said, (1, 2, 3)))
        verifier.set_policy(world=renamed)
        yield verifier


def moved(verifier):
    return verifier.clients()[0].moved


def test_three_sure_acceptances_move_a_client_and_its_old_takes_stay_replays(changed, said):
    assert [(changed.verify("bo", said(n)).accepted, moved(changed)) for n in (4, 5, 6)] == [
        (1, 0),
        (1, 0),
        (1, 1),
    ]
    assert (changed.client("bo").world_id, changed.history("bo")[-1].kind) == (changed.policy().world, "move")
    assert [changed.verify("bo", said(n)).reason for n in (1, 4, 7)] == ["replayed", "replayed", "match"]
    assert not changed.verify("bo", said(4, "wrd03"))
    with changed.store.transaction() as tables:
        assert (len(tables.worlds.ids()), tables.successors.world_id("bo")) == (1, None)


def test_supervised_updates_move_a_client_across_a_new_key_and_a_reset_starts_again(changed, said):
    changed.update("bo", [said(4), said(5)])
    changed.reset("bo")
    changed.update("bo", [said(6), said(7)])
    changed.update("bo", [said(7)])
    changed.store.decrypt()
    assert not moved(changed)
    assert changed.update("bo", [said(8)]).takes == 3 and moved(changed)


def test_after_a_run_of_failures_even_sure_acceptances_move_nobody_at_first(changed, said):
    for number in (1, 2, 3, 4):
        changed.verify("bo", said(number, "wrd03"), limit=1)
    assert all(changed.verify("bo", said(number)) for number in (4, 5, 6)) and not moved(changed)


def test_a_prompted_client_moves_once_every_digit_has_three_takes(tmp_path, amal, say, renamed):
    with Verifier.open(tmp_path / "clients.db") as verifier:
        verifier.import_client(amal)
        verifier.set_policy(world=renamed)
        for take in (4, 5, 6):
            assert not moved(verifier)
            verifier.update_prompted("amal", [(say(text, take), text) for text in ("01234", "56789")])
        assert moved(verifier)
    with Verifier.open(tmp_path / "clients.db", guarded=False) as verifier:
        answers = say("47329", 7), say("47329", 7, "ara05")
        assert [verifier.verify("amal", each, prompt="47329").accepted for each in answers] == [True, False]


def test_a_list_is_enrolled_but_for_those_who_are_refused(command, demo, tmp_path, renamed):
    names = "client-1", "client-2", "client-3", "client-wrong-phrase"
    (corpus := tmp_path / "utterances.tsv").write_text(
        "utterance\tpath\tspeaker\n" + "".join(f"{name}\t{demo(name)}\tone\n" for name in names)
    )
    rows = [("bad", names[0]), ("bad", names[3]), *(("good", name) for name in names[:3])]
    (enrol := tmp_path / "enrol.csv").write_text("Model;Utterance\n" + "".join(f"{m};{u}\n" for m, u in rows))
    status, output, _ = command("clients", "enroll", corpus, "--enrol", enrol, "--json")
    assert (status, [each["code"] for each in json.loads(output)["refused"]]) == (1, ["other-phrase"])
    assert command("clients", "list")[1] == "good\n"
    command("policy", "set", "--world", renamed)
    assert command("clients", "list")[1] == "good\twaiting\n"
    command("clients", "enroll", corpus, "--enrol", enrol, "--replace")
    assert command("clients", "list")[1] == "good\tmoved\n"
