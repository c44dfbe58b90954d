"""Files of each format open in every release, and give the answers that they gave when they were made."""

import json
import math
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from verifier.pinned import PROMPT, presentations

from picasso import Verifier
from picasso.engine.judge import Judge
from picasso.engine.model import WorldModel
from picasso.scoring import Evidence
from picasso.store import Store
from picasso.world.strings import Answer

FORMATS = sorted(Path(__file__).parent.glob("format-*"))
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
    with Verifier.open(store, guarded=False) as verifier:
        for trial in trials(folder):
            assert_as_before(verifier, trial)
    assert store.read_bytes() == (folder / "clients.db").read_bytes()


@each_format
def test_an_old_export_gives_the_same_answers_and_can_be_reset_and_updated(folder, tmp_path):
    with Verifier.open(tmp_path / "new.db", guarded=False) as verifier:
        assert verifier.import_client(folder / "updated.client") == "updated"
        for trial in trials(folder)[2:4]:
            assert_as_before(verifier, trial)
        assert verifier.client("updated").takes == 4
        verifier.reset("updated")
        assert verifier.client("updated").takes == 3
        assert verifier.update("updated", [AUDIO / "client.flac"]).takes == 4


def differences(folder, tmp_path, change=lambda model: model):
    """Where today's measurements and ratios differ from those of the release that wrote the files."""
    recordings, found = presentations(), []
    with Store(shutil.copy(folder / "clients.db", tmp_path)) as store, store.transaction() as tables:
        model = change(WorldModel.from_bytes(tables.bundle("password").world, name="world"))
        names = [client.name for client in tables.clients.summaries()]
        judges = {name: Judge.from_bytes(model, tables.client(name).voiceprint, name="") for name in names}
    for trial, pinned in json.loads((folder / "evidence.json").read_text()).items():
        client, name = trial.split(": ")
        judge, answer = judges[client], Answer(model.extractor, recordings[name])
        ours = judge.hear(answer, PROMPT if client == "prompted" else ()).judgement._asdict()
        if evidence := pinned.pop("evidence", {}):
            measured = (
                judge.strings.measure(answer, PROMPT).evidence
                if judge.strings
                else Evidence(judge.scorers[""], answer.take)
            )
            found += [
                (trial, key)
                for key, value in evidence.items()
                if measured[key] != pytest.approx(value, abs=0.01)
            ]
        ours = {key: None if value == -math.inf else value for key, value in ours.items()}
        found += [
            (trial, key) for key, value in pinned.items() if ours[key] != pytest.approx(value, abs=0.01)
        ]
    return found


@each_format
def test_every_measurement_is_as_it_was_on_every_branch(folder, tmp_path):
    assert differences(folder, tmp_path) == []


def test_the_pinned_rows_notice_the_backwards_rule(tmp_path):
    def without(model):
        return replace(model, calibration=replace(model.calibration, sure_phrase=-math.inf))

    assert differences(FORMATS[1], tmp_path, without)


@pytest.mark.parametrize(
    ("group", "change"),
    [
        ("decoding", {"garbage_weight": 0.5}),
        ("hearing", {"voice_margin": 0}),
        ("cutting", {"hidden": 100}),
        ("measuring", {"word_states": 5}),
    ],
)
def test_the_stored_settings_are_the_ones_that_count(tmp_path, group, change):
    def changed(model):
        settings = model.extractor.settings
        settings = replace(settings, **{group: replace(getattr(settings, group), **change)})
        return replace(model, extractor=replace(model.extractor, settings=settings))

    assert differences(FORMATS[1], tmp_path, changed)
