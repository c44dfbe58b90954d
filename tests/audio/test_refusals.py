"""Bad input gives one line that names the recording and the cause."""

import base64
import io
import random
import socket
import traceback
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from audio.encoders import LOSSY, ffmpeg, shorten_sphere, sndfile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from picasso.audio import load
from picasso.errors import AudioError

pytestmark = pytest.mark.filterwarnings("error")

CONTAINERS = ["WAV", "FLAC", "AIFF", "NIST", "AU", "CAF", "W64", "RF64"]


@pytest.fixture(scope="module")
def files(speech):
    return {
        **{container: sndfile(speech, container) for container in CONTAINERS},
        **{codec: ffmpeg(speech, *settings) for codec, settings in LOSSY.items()},
        "gsm wav": sndfile(speech, subtype="GSM610"),
        "gsm": sndfile(speech, "RAW", "GSM610"),
        "amr": Path(__file__).with_name("synthetic.amr").read_bytes(),
        "shorten": shorten_sphere(speech),
    }


def refusal(source, **options):
    with pytest.raises(AudioError) as caught:
        load(source, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (sndfile(np.zeros(0)), "is empty"),
        (b"name,text\nalice,hello\n" * 50, "not audio"),
        (b"\x89PNG\r\n\x1a\n" + bytes(500), "not audio"),
        (sndfile(np.array([0, np.nan, 0]), subtype="FLOAT"), "NaN"),
        (sndfile(np.array([0, np.inf, 0]), subtype="FLOAT"), "infinite"),
    ],
    ids=["no bytes", "no samples", "text", "image", "nan", "inf"],
)
def test_the_message_names_the_file_and_the_cause(tmp_path, content, cause):
    path = tmp_path / "take.wav"
    path.write_bytes(content)
    assert refusal(path).startswith(f"{path}: ") and cause in refusal(path)


def test_paths_that_are_no_file(tmp_path):
    assert "No such file" in refusal(tmp_path / "two\nlines.wav")
    assert "directory" in refusal(tmp_path)
    assert "cannot be opened" in refusal("a\0b")


@pytest.mark.parametrize("share", [0.5, 0.8, 0.97])
@pytest.mark.parametrize("kind", [*CONTAINERS, "mp3", "aac", "webm", "gsm wav", "shorten", "amr"])
def test_a_file_that_was_cut_off_gives_the_audio_that_it_holds(files, kind, share):
    whole, part = (load(files[kind][: int(len(files[kind]) * each)]) for each in (1, share))
    assert share * whole.seconds - 0.6 < part.seconds < whole.seconds
    assert np.corrcoef(part.samples, whole.samples[: len(part.samples)])[0, 1] > 0.999


def test_a_file_that_lost_its_index_or_is_damaged_inside_is_refused(files):
    assert "truncated" in refusal(files["m4a"][:5000])
    aac = bytearray(files["aac"])
    second = aac.index(b"\xff\xf1", 3000)  # A packet starts here, with a header of 7 bytes.
    aac[second + 7 : second + 100] = b"\x7f" * 93
    assert "damaged" in refusal(aac)


@pytest.mark.parametrize("kind", ["WAV", "AIFF", "m4a", "FLAC", "mp3", "ogg", "webm", "aac"])
def test_files_joined_end_to_end_never_give_the_first_alone(files, kind):
    if kind in ("WAV", "AIFF", "m4a"):
        assert "joined end to end" in refusal(files[kind] * 2)
    else:
        assert load(files[kind] * 2).seconds > 1.7 * load(files[kind]).seconds


def test_the_limit_is_on_what_is_decoded_and_not_on_what_is_claimed(files):
    wav, flac = bytearray(files["WAV"]), bytearray(files["FLAC"])
    wav[40:44] = flac[22:26] = b"\x70\x00\x00\x70"
    assert [load(wav).digest, load(flac).digest] == [load(files[kind]).digest for kind in ("WAV", "FLAC")]
    hour = sndfile(np.zeros(3600 * 8000, np.int16), "FLAC")
    tracemalloc.start()
    message = refusal(hour)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "120 s" in message and peak < 5_000_000


def test_a_failure_of_the_decoder_is_an_audio_error_that_blames_no_file(files, monkeypatch):
    monkeypatch.setattr("av.open", lambda: None)
    assert "report this as a bug" in refusal(files["WAV"]) and "damaged" not in refusal(files["WAV"])


def test_audio_given_as_text_stays_out_of_logs(files):
    for text in (base64.b64encode(files["WAV"]).decode(), base64.encodebytes(files["WAV"]).decode()):
        with pytest.raises(AudioError) as caught:
            load(text)
        logged = "".join(traceback.format_exception(caught.value))
        assert len(str(caught.value)) < 250 and len(logged) < 2500


def test_files_that_cannot_give_bytes(tmp_path):
    assert "'rb'" in refusal(io.StringIO("RIFF"))
    with (tmp_path / "take").open("wb") as file:
        file.write(b"RIFF")
        assert "cannot be read" in refusal(file)
    assert "closed" in refusal(file)


def test_a_long_stream_with_no_stated_length_is_refused(files):
    assert "120 s" in refusal(files["gsm"] * 62)
    assert load(files["gsm"] * 62, segment=(121, 122)).seconds == 1


def test_a_playlist_is_not_followed(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("secret.mp3").write_bytes(files["mp3"])
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.mp3"
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"
        for playlist in (
            "ffconcat version 1.0\nfile secret.mp3\n",
            hls.format("secret.mp3"),
            hls.format(url),
        ):
            Path("take.m3u8").write_text(playlist)
            assert "not audio" in refusal("take.m3u8")
        assert "cannot be opened" in refusal(url)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (np.zeros(100), {}, "(samples, rate)"),
        ((["a", "b"], 8000), {}, "real numbers"),
        (([[1], [1, 2]], 8000), {}, "real numbers"),
        *[((kind(bytes(800)), 8000), {}, "how wide") for kind in (bytes, bytearray, memoryview)],
        (([], 8000), {}, "empty"),
        ((np.zeros(100), 8), {}, "sample rate"),
        ((np.zeros(100), float("nan")), {}, "sample rate"),
        ((np.zeros((100, 100)), 8000), {}, "channels"),
        ((np.broadcast_to(0.0, 10**10), 8000), {}, "120 s"),
        ((np.zeros(100), 8000), {"segment": (2, 1)}, "impossible"),
        ((np.zeros(100), 8000), {"segment": (float("nan"), None)}, "impossible"),
        (bytes(100), {"raw_format": "mp3"}, "raw format 'mp3' is unknown"),
        (bytes(100), {"raw_format": "ulaw:0"}, "sample rate"),
    ],
)
def test_impossible_arguments(source, options, cause):
    assert cause in refusal(source, **options)


def loads_or_refuses(source, **options):
    with suppress(AudioError):
        recording = load(source, **options)
        assert recording.samples.ndim == 1 and np.isfinite(recording.samples).all()
        assert recording.seconds <= 120 and 0 <= recording.clipped <= 1


def damage(content, rng):
    content = bytearray(content[: rng.choice([len(content), len(content), rng.randrange(4, len(content))])])
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(min(len(content), rng.choice([64, 300, len(content)])))
        patch = rng.choice([rng.randbytes(1), rng.randbytes(4), bytes(4), b"\xff" * 4])
        content[at : at + len(patch)] = patch
    return bytes(content)


def test_damaged_files_load_or_are_refused_in_silence(files, capfd):
    rng = random.Random(0)
    for content in files.values():
        for _ in range(20):
            loads_or_refuses(damage(content, rng), segment=rng.choice([None, None, (0.5, 1), (5, None)]))
    assert capfd.readouterr() == ("", "")


@given(
    st.sampled_from([b"", b"RIFF", b"FORM", b"caff", b"NIST", b"OggS\0", b".snd", b"riff", b"RF64", b"fLaC"]),
    st.binary(max_size=80),
    st.sampled_from([None, "f32le", "ulaw"]) | st.text(max_size=8),
)
def test_any_bytes_load_or_are_refused(magic, rest, raw_format):
    loads_or_refuses(magic + rest, raw_format=raw_format)


@given(
    arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0, max_side=5)),
    st.sampled_from([8000, 44100.5]) | st.floats(),
)
def test_any_array_loads_or_is_refused(samples, rate):
    loads_or_refuses((samples, rate))
