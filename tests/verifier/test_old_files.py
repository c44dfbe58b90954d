"""Files of each format open in every release, and give the answers that they gave when they were made."""

import json
import math
import shutil
from dataclasses import fields, make_dataclass, replace
from pathlib import Path

import pytest
from verifier.pinned import PROMPT, presentations

from picasso import Verifier, archive
from picasso.audio import load
from picasso.client.words import Said
from picasso.engine.draft import Draft
from picasso.engine.judge import Judge
from picasso.errors import SettingError
from picasso.formats.earlier import with_raw_voices
from picasso.formats.files import load_calibration, read_judge, read_world, recalibrated
from picasso.store import Store, read_export
from picasso.world import Extractor
from picasso.world.strings import Answer

FORMATS = sorted(Path(__file__).parent.glob("format-*"))
AUDIO, CALIBRATIONS = FORMATS[0], Path(__file__).with_name("calibration-1")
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


@pytest.mark.parametrize("name", ["format-1", "format-2", "format-3"])
def test_a_calibration_file_of_version_1_still_fits_its_world_model_and_no_other(name, shipped, tmp_path):
    file, expected = (
        CALIBRATIONS / f"{name}.calibration",
        json.loads((CALIBRATIONS / "results.json").read_text()),
    )
    with Verifier.open(
        shutil.copy(AUDIO.with_name(name) / "clients.db", tmp_path), guarded=False
    ) as verifier:
        assert verifier.recalibrate(file) == 3
        assert verifier.verify("updated", AUDIO / "client.flac").llr == pytest.approx(
            expected[name], abs=0.01
        )
    with pytest.raises(SettingError, match="another world model"):
        recalibrated(shipped, load_calibration(file))


def test_one_for_the_model_that_was_shipped_fits_it_with_raw_vectors_too(demo, tmp_path):
    expected = json.loads((CALIBRATIONS / "results.json").read_text())["shipped"]
    with Verifier.open(tmp_path / "clients.db", guarded=False) as verifier:
        verifier.enroll("alice", [demo(f"client-{number}") for number in (1, 2, 3)])
        assert verifier.recalibrate(CALIBRATIONS / "shipped.calibration") == 1
        assert verifier.verify("alice", demo("client-4")).llr == pytest.approx(expected, abs=0.01)


def test_a_new_field_of_the_extractor_orphans_no_calibration(shipped):
    calibration = replace(shipped.calibration, extractor_id=shipped.extractor.id)
    later = make_dataclass("Later", [("added", int, 0)], bases=(Extractor,), frozen=True, eq=False)
    value = {each.name: getattr(shipped.extractor, each.name) for each in fields(Extractor)}
    assert later(**value).id != shipped.extractor.id
    stored = {"extractor": later(**value), "calibration": calibration}
    model = read_world(archive.dumps(stored, kind="world model", version=shipped.VERSION), name="later")
    assert model.extractor.added == 0
    assert recalibrated(model, calibration).calibration is calibration


def test_a_base_with_projections_in_its_extractor_gives_the_same_ratios_from_raw_vectors(demo):
    with (FORMATS[2] / "updated.client").open("rb") as file:
        projected = read_world(read_export(file).world, name="")
    raw, llrs = with_raw_voices(projected), []
    assert type(raw.extractor.voices["taught"]).__name__ == "FrameVoice"
    for model in (projected, read_world(raw.data, name="")):
        said = [Said(Answer(model.extractor, load(demo(f"client-{n}"))), ()) for n in (1, 2, 3, 4)]
        judge = Judge(model, Draft(model.extractor, said[:3], transcriber="hmm").voiceprint)
        llrs.append(judge.hear(*said[3]).judgement.llr)
    assert llrs[0] == pytest.approx(llrs[1], abs=0.01)


def differences(folder, tmp_path, change=lambda model: model):
    """Where today's measurements and ratios differ from those of the release that wrote the files."""
    recordings, found = presentations(), []
    with Store(shutil.copy(folder / "clients.db", tmp_path)) as store, store.transaction() as tables:
        model = change(read_world(tables.bundle("password").world, name="world"))
        names = [client.name for client in tables.clients.summaries()]
        judges = {name: read_judge(model, tables.client(name).voiceprint, name="") for name in names}
    for trial, pinned in json.loads((folder / "evidence.json").read_text()).items():
        client, name = trial.split(": ")
        judge, answer = judges[client], Answer(model.extractor, recordings[name])
        ours = judge.hear(answer, PROMPT if client == "prompted" else ()).judgement._asdict()
        if evidence := pinned.pop("evidence", {}):
            measured = (
                judge.strings.measure(answer, PROMPT).evidence
                if judge.strings
                else model.calibration.evidence(judge.scorers[""], answer.take)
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
        ("measuring", {"sharpness": 3.0}),
    ],
)
def test_the_stored_settings_are_the_ones_that_count(tmp_path, group, change):
    def changed(model):
        settings = model.extractor.settings
        settings = replace(settings, **{group: replace(getattr(settings, group), **change)})
        return replace(model, extractor=replace(model.extractor, settings=settings))

    assert differences(FORMATS[1], tmp_path, changed)


def test_plain_takes_keep_the_first_release_s_ratios_unless_a_sound_is_left_out(corpora, tmp_path):
    """`real-speech.json` has the ratios that 0.1.0 gave these takes, against its client "password"."""
    pinned = json.loads((FORMATS[1] / "real-speech.json").read_text())
    with Store(shutil.copy(FORMATS[1] / "clients.db", tmp_path)) as store, store.transaction() as tables:
        bundle = tables.bundle("password")

    def moves(model, paths):
        judge = read_judge(model, bundle.record.voiceprint, name="")
        heard = {path: judge.hear(Answer(model.extractor, load(corpora / path))) for path in paths}
        found = {path: abs(each.judgement.llr - pinned[path]) for path, each in heard.items()}
        return {path: move for path, move in found.items() if move > 0.01}

    model = read_world(bundle.world, name="")
    moved = moves(model, pinned)
    assert 0 < len(moved) <= len(pinned) / 5 and max(moved.values()) < 8

    # Without the tone remover, the sound network and the search for the phrase, they are as they were.
    settings = model.extractor.settings
    hearing = replace(settings.hearing, sound_frames=999, tones=replace(settings.hearing.tones, steps=999))
    settings = replace(settings, hearing=hearing, spotting=replace(settings.spotting, least_seconds=9))
    assert moves(replace(model, extractor=replace(model.extractor, settings=settings)), moved) == {}
