"""`picasso train --embedder`, and how its model chooses between the two bands."""

import numpy as np
import pytest
import soundfile
import soxr
from onnx import parser

from picasso import Verifier
from picasso.audio import load
from picasso.batch.cache import Cache
from picasso.corpus import read_corpus, write_table
from picasso.formats.files import load_world
from picasso.networks.embedder import Embedder
from picasso.networks.graph import Graph
from picasso.parallel import Workers
from picasso.training.calibration import weighting
from picasso.training.calibration.embedder import add_embedder
from picasso.training.networks.distillation import _opened
from picasso.training.speech import seeded


def widened(path, speaker):
    """With a synthetic upper band that follows the speech, and has a colour of the speaker's own."""
    speech = soxr.resample(load(path).samples, 8000, 16000)
    spectrum = np.fft.rfft(seeded(path.name).standard_normal(len(speech)))
    colour = np.append(np.zeros(9), seeded(speaker).uniform(0.05, 0.5, 8))
    spectrum *= np.interp(np.linspace(0, 16, len(spectrum)), np.arange(17), colour)
    return speech + np.fft.irfft(spectrum, len(speech)) * np.convolve(
        np.abs(speech), np.ones(160) / 160, "same"
    )


@pytest.fixture(scope="module")
def strong(shared, corpora, shipped, tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("wide") / "telephone", []
    folder.mkdir()
    for u in read_corpus(corpora / "telephone").select(split="train", text=["wildfire"]).values():
        soundfile.write(folder / f"{u.id}.wav", widened(u.path, u.speaker), 16000, "FLOAT")
        rows.append((u.id, f"{u.id}.wav", u.speaker, u.text, u.session, u.gender))
    write_table(
        folder / "utterances.tsv", ["utterance", "path", "speaker", "text", "session", "gender"], rows
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(weighting, "FOR_PHRASES", weighting.SHARES.keys() - {"plain", "other lines"})
        embedder, corpus = Embedder.load(shared("peers/xvector.onnx")), read_corpus(folder)
        add_embedder(shipped, embedder, [corpus], workers=Workers(), cache=Cache()).save(folder / "x.world")
    return folder / "x.world"


def test_an_outside_network_joins_the_evidence_in_few_weights(strong, shared, demo, tmp_path):
    (check,) = load_world(strong).calibration.fusion("neural").speaker.checks
    assert check.weights[check.measures.index("embedding")].mean() > 0.5 and check.weights.size <= 40
    assert strong.read_bytes().count(shared("peers/xvector.onnx").read_bytes()) == 1
    with Verifier.open(tmp_path / "clients.db", world=strong, guarded=False) as verifier:
        verifier.enroll("alice", [demo(f"client-{number}") for number in (1, 2, 3)])
        assert verifier.verify("alice", demo("client-4")) and not verifier.verify("alice", demo("impostor-1"))
        assert verifier.update("alice", [demo("client-5")]).added == 1


def test_the_wide_band_counts_only_where_both_sides_have_it(strong, demo, tmp_path):
    *takes, own = (load((widened(demo(f"client-{n}"), "alice"), 16000)) for n in (1, 2, 3, 4))
    call = own.samples, 8000
    with Verifier.open(tmp_path / "clients.db", world=strong, guarded=False) as verifier:
        verifier.enroll("wide", takes)
        verifier.enroll("narrow", [(take.samples, 8000) for take in takes])

        def llr(name, audio):
            return verifier.verify(name, audio).speaker_llr

        by_telephone = llr("narrow", call)
        assert [llr("wide", call), llr("narrow", own)] == pytest.approx([by_telephone] * 2, abs=0.01)
        assert llr("wide", (soxr.resample(*call, 48000), 48000)) == pytest.approx(by_telephone, abs=0.3)
        assert abs(llr("wide", own) - by_telephone) > 0.3


def test_train_names_what_is_missing(command, tmp_path):
    for more, cause in ([], "name a corpus"), (["--embedder", "camplus"], "campplus or"):
        status, _, errors = command("train", "--out", tmp_path / "x.world", *more)
        assert (status, cause in " ".join(errors.split())) == (2, True)


def test_a_teachers_last_layer_may_be_clipped():
    graph = """<ir_version: 8, opset_import: ["" : 17]>
    g (float[1, T, 80] x) => (float[1, 80] y) <float low = {0}, float high = {20}> {
        turned = Transpose <perm = [0, 2, 1]> (x)
        first = Relu (turned)
        doubled = Add (first, first)
        last = Clip (doubled, low, high)
        y = ReduceMean <axes = [2], keepdims = 0> (last) }"""
    teacher = _opened(Embedder(Graph(parser.parse_model(graph).SerializeToString())))
    layer, _ = teacher.graph(np.full((1, 30, 80), 15, np.float32))
    assert (layer == 20).all()
