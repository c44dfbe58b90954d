"""Files of each format open in every release, and give the answers that they gave when they were made."""

import json
import shutil
from pathlib import Path

import pytest

from picasso import Verifier
from picasso.verifier.model import FORMAT_VERSION

FORMATS = [Path(__file__).with_name(f"format-{version}") for version in range(1, FORMAT_VERSION + 1)]
AUDIO = FORMATS[0]
each_format = pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)


def trials(folder):
    return json.loads((folder / "results.json").read_text())


def assert_as_before(verifier, trial):
    result = verifier.verify(trial["client"], AUDIO / trial["audio"], prompt=trial["prompt"])
    # Processors add float32 in different orders.
    assert (result.llr, result.reliability) == pytest.approx((trial["llr"], trial["reliability"]), abs=0.01)
    assert result.decision == trial["decision"]


@each_format
def test_an_old_store_gives_the_same_answers_and_is_not_changed(folder, tmp_path):
    store = Path(shutil.copy(folder / "clients.db", tmp_path))
    with Verifier.open(store) as verifier:
        for trial in trials(folder):
            assert_as_before(verifier, trial)
    assert store.read_bytes() == (folder / "clients.db").read_bytes()


@each_format
def test_an_old_export_gives_the_same_answers_and_can_be_reset_and_updated(folder, tmp_path):
    with Verifier.open(tmp_path / "new.db") as verifier:
        assert verifier.import_client(folder / "updated.client") == "updated"
        for trial in trials(folder)[2:4]:
            assert_as_before(verifier, trial)
        assert verifier.client("updated").takes == 4
        verifier.reset("updated")
        assert verifier.client("updated").takes == 3
        assert verifier.update("updated", [AUDIO / "client.flac"]).takes == 4
