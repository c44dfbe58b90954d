"""Files of format 1 open in every release, and give the answers that they gave when they were made."""

import json
import shutil
from pathlib import Path

import pytest

from picasso import Verifier

FIXTURE = Path(__file__).with_name("format-1")
TRIALS = json.loads((FIXTURE / "results.json").read_text())


def assert_as_before(verifier, trial):
    result = verifier.verify(trial["client"], FIXTURE / trial["audio"], prompt=trial["prompt"])
    # Processors add float32 in different orders.
    assert (result.llr, result.reliability) == pytest.approx((trial["llr"], trial["reliability"]), abs=0.01)
    assert result.decision == trial["decision"]


@pytest.mark.parametrize("trial", TRIALS, ids=lambda trial: f"{trial['client']}-{trial['audio']}")
def test_an_old_store_gives_the_same_answers_and_is_not_changed(trial, tmp_path):
    store = Path(shutil.copy(FIXTURE / "clients.db", tmp_path))
    with Verifier.open(store) as verifier:
        assert_as_before(verifier, trial)
    assert store.read_bytes() == (FIXTURE / "clients.db").read_bytes()


def test_an_old_export_gives_the_same_answers_and_can_be_reset_and_updated(tmp_path):
    with Verifier.open(tmp_path / "new.db") as verifier:
        assert verifier.import_client(FIXTURE / "updated.client") == "updated"
        for trial in TRIALS[2:4]:
            assert_as_before(verifier, trial)
        assert verifier.client("updated").takes == 4
        verifier.reset("updated")
        assert verifier.client("updated").takes == 3
        assert verifier.update("updated", [FIXTURE / "client.flac"]).takes == 4
