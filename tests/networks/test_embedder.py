"""An outside network's front end, against Kaldi's own, and its download from a hub on loopback."""

import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import kaldi_native_fbank as kaldi
import numpy as np
import pytest
import soxr
from onnx import TensorProto, helper

from picasso.audio import load
from picasso.errors import FormatError, PicassoError, SettingError
from picasso.networks.catalogue import NETWORKS, find_network
from picasso.networks.embedder import Embedder
from picasso.networks.filterbank import Filterbank
from picasso.networks.projection import unit_length


def network(path, shape=(1, "T", 80), **metadata):
    """Its vector is each band's maximum."""
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    graph = helper.make_graph([helper.make_node("ReduceMax", "x", "y", axes=[1], keepdims=0)], "g", [x], [y])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, metadata)
    path.write_bytes(model.SerializeToString())
    return path


@pytest.mark.parametrize(("rate", "bands"), [(16000, 80), (8000, 80), (8000, 40)])
@pytest.mark.parametrize("window", ["hamming", "povey"])
def test_the_filterbanks_are_kaldis(demo, rate, bands, window):
    speech = soxr.resample(load(demo("client-1")).samples, 8000, rate)
    samples = speech + np.random.default_rng(0).normal(0, 1e-3, len(speech)).astype(np.float32)
    options = kaldi.FbankOptions()
    options.frame_opts.samp_freq, options.frame_opts.window_type, options.frame_opts.dither = rate, window, 0
    options.mel_opts.num_bins = bands
    theirs = kaldi.OnlineFbank(options)
    theirs.accept_waveform(rate, (32768 * samples).tolist())
    expected = [theirs.get_frame(t) for t in range(theirs.num_frames_ready)]
    np.testing.assert_allclose(Filterbank(rate, bands, window)(samples, rate), expected, atol=0.01)


def test_the_front_end_follows_the_metadata(tmp_path):
    def read(**said):
        embedder = Embedder.load(network(tmp_path / "n.onnx", **said))
        return embedder.rate, embedder.filterbank

    assert read() == read(framework="wespeaker", normalize_samples="0") == (16000, Filterbank())
    assert read(framework="3D-Speaker") == (16000, Filterbank(window="povey", dithered=True))
    assert read(shape=("B", "T", 40), sample_rate="8000") == (8000, Filterbank(8000, 40))


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ({"framework": "nemo"}, "framework is 'nemo'"),
        ({"sample_rate": "22050"}, "22050 Hz"),
        ({"sample_rate": "high"}, "sample_rate"),
        ({"feature_normalize_type": "per_feature"}, "per_feature"),
        ({"window_type": "hann"}, "hann"),
        ({"shape": (1, 80, "T")}, "any number of frames"),
        ({"shape": (1, "samples")}, "any number of frames"),
    ],
)
def test_what_cannot_be_followed_is_refused(tmp_path, said, cause):
    with pytest.raises(FormatError, match=cause):
        Embedder.load(network(tmp_path / "n.onnx", **said))


@pytest.mark.parametrize("name", ["xvector", "campplus"])
def test_a_real_network_tells_the_demo_voices_apart_at_any_level(shared, demo, name):
    embedder = Embedder.load(shared(f"peers/{name}.onnx"))
    takes = [load(demo(each)).samples for each in ("client-1", "client-wrong-phrase", "impostor-1")]
    first, same, other, faint = (unit_length(embedder.embed(t, 8000).vector) for t in (*takes, takes[0] / 20))
    assert first @ same > first @ other + 0.1 and first @ faint > 0.98
    assert np.isfinite(embedder.embed(np.ones(10, np.float32), 8000).vector).all()
    with pytest.raises(FormatError, match="is no ONNX network"):
        Embedder.load(demo("client-1"))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Serves one network. Gives its entry, and the paths of the downloads."""
    from huggingface_hub import constants

    content, downloads = network(tmp_path / "n.onnx").read_bytes(), []
    entry = replace(NETWORKS["campplus"], sha256=hashlib.sha256(content).hexdigest())

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            known = self.path == f"/{entry.repository}/resolve/{entry.revision}/{entry.file}"
            self.send_response(200 if known else 404)
            self.send_header("X-Repo-Commit", entry.revision)
            self.send_header("ETag", f'"{entry.sha256}"')
            self.send_header("Content-Length", str(len(content) * known))
            self.end_headers()
            return known

        def do_GET(self):
            if self.do_HEAD():
                downloads.append(self.path)
                self.wfile.write(content)

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield entry, downloads
        server.shutdown()


def test_a_network_is_downloaded_once_and_held_to_its_checksum(hub):
    entry, downloads = hub
    with pytest.raises(PicassoError, match="SHA-256"):
        replace(entry, sha256="0" * 64).download()
    assert Embedder.load(entry.download()).rate == 16000
    assert entry.download().is_file() and len(downloads) == 2
    with pytest.raises(PicassoError, match=r"cannot be downloaded.*404"):
        replace(entry, file="other.onnx").download()


def test_a_name_is_a_file_or_in_the_catalogue(tmp_path):
    assert find_network("CAM++") is find_network("campplus") is NETWORKS["campplus"]
    assert find_network(network(tmp_path / "campplus")) == tmp_path / "campplus"
    with pytest.raises(SettingError, match="campplus or"):
        find_network("camplus")
